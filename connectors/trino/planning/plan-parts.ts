import type { Settings } from "../../../config/settings.ts";
import type { Scalar } from "../../contract/column.ts";
import { type Column, typeName } from "../../contract/column.ts";
import { canFail } from "../../files/conversion/convert-value.ts";
import type { FileScan, FileSource } from "../../files/file-format.ts";
import { PATH, pinSql, whyUnreachable, witnessSql } from "../statements/pinned-files.ts";
import { type ScanStatement, scanStatement } from "../statements/scan-statement.ts";
import { fromJson, quoted, type TrinoSql, trino, varchar } from "../trino-sql.ts";
import { clashingName, type ExternalTable, externalTable } from "./external-table.ts";
import type { Extent, Family, PinnedFile } from "./families.ts";
import { Declined, storedColumn, type TrinoColumn, trinoTypeOf, trinoValue } from "./trino-column.ts";

/** As many files of one schema as fit in a statement. */
export interface Part {
  readonly table: ExternalTable;
  readonly files: readonly PinnedFile[];
  readonly statement: ScanStatement;
  sql(): TrinoSql;
  witness(): TrinoSql;
}

/** Past its default hive.domain-compaction-threshold, Trino would also open what lies between the listed paths. */
const MAX_FILES_IN_STATEMENT = 1000;

/** Throws `Declined` unless Trino would read these files just as Sluice does. */
export async function planParts(
  family: Family,
  scan: FileScan,
  source: FileSource,
  settings: Settings["trino"],
): Promise<Part[]> {
  checkFiles(family);
  if (family.files.length === 0) return [];
  const { layout, extents } = family;
  const table = externalTable(source.dataset, layout.schema);
  const inputs = scan.origins.map((origin, at): Input => {
    const [column, extent] = [scan.request.columns[at] as Column, extents[at] as Extent];
    const reading = origin.kind === "stored" ? layout.readings.get(origin.path) : undefined;
    if (reading) {
      const stored = storedColumn(column, reading, extent, { table, layout, source, scan });
      return { ...stored, cell: trino`c${at}`, read: () => stored.cell };
    }
    const type = trinoTypeOf(column);
    const valueIn = ({ data }: PinnedFile): Scalar | null => {
      const value = origin.kind === "constant" ? (data.constants[origin.index] ?? null) : null;
      return value === null ? null : trinoValue(value, column.type);
    };
    const read = (files: readonly PinnedFile[]): TrinoSql => trino`CAST(${perFileText(files, valueIn)} AS ${type})`;
    return { column, extent, cell: trino`c${at}`, list: false, value: (value) => value, read };
  });

  const { catalog, schema, max_statement_length: longest } = settings;
  const name = quoted(catalog, schema, table.name);
  const statement = await scanStatement(scan, inputs, longest / 2, source.context.database);
  const over = (files: readonly PinnedFile[]): TrinoSql => {
    const cells = inputs.map(({ cell, read }) => trino`${read(files)} AS ${cell}`);
    const selected = cells.length > 0 ? cells : trino`true AS present`;
    return statement.over(trino`SELECT ${selected} FROM ${name} WHERE ${pinSql(files)}`);
  };
  const fits = (files: readonly PinnedFile[]): boolean =>
    files.length <= MAX_FILES_IN_STATEMENT && Math.max(over(files).length, witnessSql(name, files).length) <= longest;
  return halvedUntil(fits, family.files).map((files) => ({
    table,
    files,
    statement,
    sql: () => over(files),
    witness: () => witnessSql(name, files),
  }));
}

interface Input extends TrinoColumn {
  /** What the statement selects as `cell` from these files. */
  read(files: readonly PinnedFile[]): TrinoSql;
}

function checkFiles({ layout, first, files }: Family): void {
  const example = first.object.uri;
  const clash = clashingName(layout.schema.root);
  if (clash !== undefined) throw new Declined(`[${example}] has two columns that Trino would both call [${clash}]`);
  const readings = [...layout.readings.values(), ...layout.unconvertible];
  const faulty = readings.find(
    (reading) =>
      layout.unconvertible.includes(reading) ||
      canFail(reading.conversion) ||
      (reading.instant && reading.stored.format !== undefined),
  );
  if (faulty) {
    const { name, type } = faulty.stored.column;
    throw new Declined(
      `column [${name}] of [${example}] may not convert to [${typeName(type)}], and [error_mode] must then decide`,
    );
  }
  for (const { data } of files) {
    const why = whyUnreachable(data.object);
    if (why) throw new Declined(why);
  }
}

/** A partition or metadata value, which Sluice has worked out for each file. */
function perFileText(files: readonly PinnedFile[], valueIn: (file: PinnedFile) => Scalar | null): TrinoSql {
  const texts = files.map((file) => [file.data.object.uri, valueIn(file)?.toString() ?? null] as const);
  const first = texts[0]?.[1] ?? null;
  if (texts.every(([, text]) => text === first)) return first === null ? trino`NULL` : varchar(first);
  return trino`element_at(${fromJson(Object.fromEntries(texts), trino`map(varchar, varchar)`)}, ${PATH})`;
}

function halvedUntil(
  fits: (files: readonly PinnedFile[]) => boolean,
  files: readonly PinnedFile[],
): (readonly PinnedFile[])[] {
  if (fits(files)) return [files];
  if (files.length === 1) throw new Declined("the statement for one file does not fit in [trino.max_statement_length]");
  const half = Math.ceil(files.length / 2);
  return [...halvedUntil(fits, files.slice(0, half)), ...halvedUntil(fits, files.slice(half))];
}
