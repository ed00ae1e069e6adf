import type { ColumnType, Shaped } from "../../contract/column.ts";
import { SluiceError } from "../../contract/errors.ts";
import { sql } from "../../contract/sql.ts";
import { widenTypes } from "../conversion/widen-types.ts";
import type { FileColumn, FileSchema } from "../file-format.ts";

export interface InspectedFile {
  readonly uri: string;
  readonly schema: FileSchema;
}

/** Thousands of files could each have a warning of their own. */
const MAX_WARNINGS = 10;

/** Merges columns by name, in the order first met, and widens types that differ. */
export function mergeSchemas(files: readonly InspectedFile[]): FileSchema {
  const merged = new Map<string, FileColumn & { readonly from: string }>();
  const shapes = new Map<string, Shaped>();
  const warnings = new Set<string>();
  for (const { uri, schema } of files) {
    for (const warning of schema.warnings) warnings.add(warning);
    for (const column of schema.columns) {
      const earlier = merged.get(column.name);
      if (column.type !== "null") shapes.set(column.name, mergeShapes(shapes.get(column.name) ?? column, column));
      if (earlier === undefined || earlier.type === "null") merged.set(column.name, { ...column, from: uri });
      else if (earlier.type !== column.type) {
        const { type, loss } = widenTypes(earlier.type, column.type);
        const clash = `Column [${column.name}] is [${earlier.type}] in [${earlier.from}] and [${column.type}] in [${uri}]`;
        const outcome = loss === "precision" ? ", which may round large whole numbers" : "";
        const warning =
          earlier.warning ?? (loss && `${clash}, so it is read as [${type}]${outcome}.`) ?? column.warning;
        merged.set(column.name, { name: column.name, type, warning, from: type === earlier.type ? earlier.from : uri });
      } else if (column.warning && !earlier.warning) merged.set(column.name, { ...earlier, warning: column.warning });
    }
  }
  const unshown = warnings.size - MAX_WARNINGS;
  return {
    columns: [...merged.values()].map(({ name, type, warning }) => ({ name, type, warning, ...shapes.get(name) })),
    warnings: [
      ...[...warnings].slice(0, MAX_WARNINGS),
      ...(unshown > 0 ? [`Its files gave ${unshown} more warnings.`] : []),
    ],
  };
}

/** Where native types differ, SQL sees the ordinary type, except that decimals stay exact. */
function mergeShapes(a: Shaped, b: Shaped): Shaped {
  const list = a.list || b.list;
  if (!a.native || !b.native) return { list };
  if (a.native.type === b.native.type) return { list, native: a.native.stored ? a.native : b.native };
  const scale = Math.max(...[a.native, b.native].map(({ type }) => Number(/^DECIMAL\(\d+,(\d+)\)$/.exec(type)?.[1])));
  return Number.isNaN(scale) ? { list } : { list, native: { type: sql`DECIMAL(38,${scale})`, stored: true } };
}

/** Throws unless every file has the same columns, in the same order and of the same types. */
export function checkSameSchemas(files: readonly InspectedFile[]): void {
  const [first] = files;
  const typeAt: { type: ColumnType; uri: string }[] = [];
  for (const { uri, schema } of first ? files : []) {
    const expected = first?.schema.columns ?? [];
    for (let at = 0; at < Math.max(expected.length, schema.columns.length); at++) {
      const [wanted, found] = [expected[at], schema.columns[at]];
      if (found === undefined || found.name !== wanted?.name) {
        throw difference(`column ${at + 1} is ${nameOf(wanted)} in [${first?.uri}] and ${nameOf(found)} in [${uri}]`);
      }
      if (found.type === "null") continue;
      const known = typeAt[at] ?? { type: found.type, uri };
      typeAt[at] = known;
      if (known.type === found.type) continue;
      throw difference(`column [${found.name}] is [${known.type}] in [${known.uri}] and [${found.type}] in [${uri}]`);
    }
  }
}

function nameOf(column: FileColumn | undefined): string {
  return column ? `[${column.name}]` : "absent";
}

function difference(cause: string): SluiceError {
  return new SluiceError(
    "external_client_exception",
    `The files' schemas differ, which [schema_resolution] [strict] does not allow: ${cause}. Use [union_by_name] to merge them`,
  );
}
