import type { Column } from "../../contract/column.ts";
import { SluiceError } from "../../contract/errors.ts";
import { isConvertible } from "../conversion/convert-value.ts";
import type { FileDataset } from "../dataset-definition.ts";
import type { FileColumn, FileSchema, StoredColumn } from "../file-format.ts";
import type { DeclaredColumn } from "../mappings.ts";
import type { PartitionLayout } from "../partitions/partition-layout.ts";

export interface DatasetSchema {
  /** The files' columns, then the partition columns. */
  readonly columns: readonly Column[];
  readonly stored: readonly StoredColumn[];
  /** Names that are not read from the files even if they are there. */
  readonly hidden: readonly string[];
  readonly warnings: readonly string[];
}

/** Lays the mappings and the partition columns over what the files hold. */
export function datasetSchema(
  dataset: FileDataset,
  inFiles: FileSchema,
  layout: PartitionLayout,
  maxFields: number,
): DatasetSchema {
  const { columns: declared, dynamic } = dataset.mappings;
  const warnings = [...inFiles.warnings];
  const fromPath = new Set(
    layout.columns.flatMap(({ key, column }) => (column.name === `_partition.${key}` ? [] : key)),
  );
  const unplaced = new Map(declared.filter(({ path }) => !fromPath.has(path)).map((column) => [column.path, column]));
  const takenNames = new Set([...declared.map(({ name }) => name), ...layout.columns.map(({ column }) => column.name)]);
  const hidden = [...fromPath];
  const stored = inFiles.columns.flatMap((found): StoredColumn | [] => {
    const declaration = unplaced.get(found.name);
    if (declaration) {
      unplaced.delete(found.name);
      if (dataset.settings.format === "parquet") checkConvertible(found, declaration);
      return declaredColumn({ ...declaration, list: declaration.list ?? found.list });
    }
    if (fromPath.has(found.name)) {
      warnings.push(`Column [${found.name}] is both in the files and a partition key; the value in the path is used.`);
    } else if (takenNames.has(found.name)) {
      hidden.push(found.name);
      warnings.push(`The files' column [${found.name}] is not read, because [mappings] gives its name to another.`);
    } else {
      if (found.warning) warnings.push(found.warning);
      const { name, type, native, list } = found;
      const column: Column = { role: "data", name, type: type === "null" ? "keyword" : type, native, list };
      return { kind: "stored", column, path: found.name, declared: false };
    }
    return [];
  });
  for (const declaration of unplaced.values()) stored.push(declaredColumn(declaration));
  if (stored.length > maxFields) {
    throw new SluiceError(
      "illegal_argument_exception",
      `The schema has [${stored.length}] columns, more than [schema_max_fields] [${maxFields}] allows. Raise it, or declare the columns you need in [mappings] with [dynamic] false`,
    );
  }
  const columns = [...stored, ...layout.columns].map(({ column }) => column);
  return { columns: dynamic ? columns : inDeclaredOrder(columns, declared), stored, hidden, warnings };
}

function declaredColumn({ name, type, path, format, list }: DeclaredColumn): StoredColumn {
  return { kind: "stored", column: { role: "data", name, type, list }, path, declared: true, format };
}

/** A text file's values are all text to begin with, so only Parquet has types that rule a declaration out. */
function checkConvertible(found: FileColumn, { name, type }: DeclaredColumn): void {
  if (isConvertible(found.type, type)) return;
  throw new SluiceError(
    "external_client_exception",
    `[mappings] declares [${name}] as [${type}], but the files' column [${found.name}] is [${found.type}], which cannot be converted to it. Declare it as [${found.type}] or [keyword]`,
  );
}

function inDeclaredOrder(columns: readonly Column[], declared: readonly DeclaredColumn[]): Column[] {
  const position = new Map(declared.map(({ name }, at) => [name, at]));
  return columns.toSorted(
    (a, b) => (position.get(a.name) ?? declared.length) - (position.get(b.name) ?? declared.length),
  );
}
