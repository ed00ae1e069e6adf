import type { Column } from "../../contract/column.ts";
import { SluiceError } from "../../contract/errors.ts";
import { folded } from "../../support/folded.ts";
import type { DeclaredColumn, Mappings } from "../../values/mappings.ts";
import { isConvertible } from "../conversion/convert-value.ts";
import type { FileDataset } from "../dataset-definition.ts";
import type { FileColumn, StoredColumn } from "../file-format.ts";
import type { PartitionLayout } from "../partitions/partition-layout.ts";
import type { DatasetFindings, MultiField } from "./dataset-findings.ts";
import type { KnownColumn } from "./known-columns.ts";

export interface DatasetSchema {
  /** The files' columns, then the partition columns, then the multi-fields. */
  readonly columns: readonly Column[];
  readonly stored: readonly StoredColumn[];
  /** For each multi-field, the column that it repeats. */
  readonly bases: ReadonlyMap<string, Column>;
  /** The names in the files that are read, or left out on purpose. */
  readonly known: ReadonlySet<string>;
  readonly warnings: readonly string[];
  /** Whether a file's column of that name would be a new one. */
  mayHide(name: string, ignoresCase: boolean): boolean;
}

/** Lays the mappings and the partition columns over what the files hold. */
export function datasetSchema(
  dataset: FileDataset,
  inFiles: readonly KnownColumn[],
  layout: PartitionLayout,
  { multiFields }: DatasetFindings,
  maxFields: number,
): DatasetSchema {
  const { columns: declared, dynamic } = dataset.mappings;
  const warnings: string[] = [];
  const fromPath = new Set(
    layout.columns.flatMap(({ key, column }) => (column.name === `_partition.${key}` ? [] : key)),
  );
  const unplaced = new Map(declared.filter(({ path }) => !fromPath.has(path)).map((column) => [column.path, column]));
  const takenNames = new Set([...declared.map(({ name }) => name), ...layout.columns.map(({ column }) => column.name)]);
  const stored = inFiles.flatMap((found): StoredColumn | [] => {
    const declaration = unplaced.get(found.name);
    if (declaration) {
      unplaced.delete(found.name);
      if (dataset.settings.format === "parquet" && found.typedBy && !declaration.borrowed)
        checkConvertible(found, declaration);
      return declaredColumn({ ...declaration, list: declaration.list ?? found.list });
    }
    if (fromPath.has(found.name)) {
      warnings.push(`Column [${found.name}] is both in the files and a partition key; the value in the path is used.`);
    } else if (takenNames.has(found.name)) {
      warnings.push(`The files' column [${found.name}] is not read, because [mappings] gives its name to another.`);
    } else {
      if (found.warning) warnings.push(found.warning);
      return inferredColumn(found);
    }
    return [];
  });
  for (const declaration of unplaced.values()) stored.push(declaredColumn(declaration));
  const counted = stored.filter(({ borrowed }) => !borrowed).length;
  if (counted > maxFields) {
    throw new SluiceError(
      "illegal_argument_exception",
      `The schema has [${counted}] columns, more than [schema_max_fields] [${maxFields}] allows. Raise it, or declare the columns you need in [mappings] with [dynamic] false`,
    );
  }
  const own = new Map(
    [...stored, ...layout.columns.filter(({ isHidden }) => !isHidden)].map(({ column }) => [column.name, column]),
  );
  const repeats = repeatsOf(own, dataset.mappings, multiFields);
  const bases = new Map(repeats.map(({ column, base }) => [column.name, base]));
  const columns = dynamic ? [...own.values()] : inDeclaredOrder([...own.values()], declared);
  const paths = stored.flatMap(({ path, aliases = [] }) => [path, ...aliases]);
  const known = new Set([...paths, ...fromPath, ...takenNames]);
  const repeated = (dataset.mappings.multiFields ?? []).map(({ name }) => name).filter((name) => bases.has(name));
  const settled = repeated.length === 0 ? known : new Set([...known, ...repeated]);
  const inLowerCase = new Set([...settled].map(folded));
  return {
    columns: [...columns, ...repeats.map(({ column }) => column)],
    stored,
    bases,
    known,
    warnings,
    mayHide: (name, ignoresCase) => dynamic && !(ignoresCase ? inLowerCase.has(folded(name)) : settled.has(name)),
  };
}

/** The multi-fields that the mappings or a union give, each with the column that it repeats. */
export function repeatsOf(
  own: ReadonlyMap<string, Column>,
  mappings: Mappings,
  ofUnion: DatasetFindings["multiFields"] = new Map(),
): { readonly column: Column; readonly base: Column }[] {
  const declared = new Map((mappings.multiFields ?? []).map((field) => [field.name, field]));
  return [...new Map<string, Partial<MultiField> & Pick<MultiField, "type">>([...ofUnion, ...declared])].flatMap(
    ([name, { of = "", type }]) => {
      const base = own.get(of);
      if (base?.role !== "data" || own.has(name) || !isConvertible(base.type, type)) return [];
      const { list, singleValued } = base;
      const column: Column = { role: "data", name, type, list, singleValued, multiFieldOf: declared.get(name)?.of };
      return { column, base };
    },
  );
}

function inferredColumn(found: KnownColumn): StoredColumn {
  const { name, type, native, list, days, format, aliases, typedBy, yields, spells, rounds } = found;
  const column: Column = { role: "data", name, type, native, list, days, inferred: true };
  const inference = { typedBy, yields, spells, rounds };
  return { kind: "stored", column, path: name, aliases, declared: false, format, inference };
}

function declaredColumn({ name, type, list, ...reading }: DeclaredColumn): StoredColumn {
  return { kind: "stored", column: { role: "data", name, type, list }, declared: true, ...reading };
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
