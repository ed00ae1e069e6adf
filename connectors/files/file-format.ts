import type { Column, ColumnType, Scalar, Shaped } from "../contract/column.ts";
import type { Predicate } from "../contract/predicate.ts";
import type { QueryContext } from "../contract/query-context.ts";
import type { Batch, Estimate, JsonObject, NamePattern, ScanExplanation, ScanRequest } from "../contract/table.ts";
import type { Access, ObjectStore, StoredObject } from "../storage/object-store.ts";
import type { Mappings } from "../values/mappings.ts";
import type { DatasetSettings } from "./dataset-settings.ts";

/** Reads one kind of file. Finding the files, their partitions and the dataset's schema is not its job. */
export interface FileFormat {
  open(source: FileSource): FormatReader;
}

/** One dataset in one query. */
export interface FileSource {
  readonly dataset: string;
  readonly dataSource?: string;
  readonly store: ObjectStore;
  readonly access: Access;
  readonly settings: DatasetSettings;
  readonly mappings: Mappings;
  readonly context: QueryContext;
}

export interface FormatReader {
  /** Undefined for a file with neither columns nor rows. The caller caches the result by object version. */
  readSchema(object: StoredObject, sampleRows: number): Promise<FileSchema | undefined>;
  /** What the whole file holds of the sought columns. It may stop early once each name has shown a value. */
  findColumns(object: StoredObject, sought: SoughtColumns): Promise<readonly FileColumn[]>;
  estimate(scan: FileScan): Promise<Pick<Estimate, "rows" | "bytes" | "scatterOf">>;
  /** What would be fetched, beyond the choice of files. */
  explain(scan: FileScan): Promise<JsonObject>;
  /** For a reader that leaves other work to the engine than `usual`, the filters that paths do not settle. */
  explainLocal?(scan: FileScan, usual: ScanExplanation["local"]): Promise<ScanExplanation["local"]>;
  batches(scan: FileScan): AsyncIterable<Batch>;
  /** This format's part of the source's profile, such as row groups kept. */
  profile(): JsonObject;
}

/** Plain data. */
export interface FileSchema {
  readonly columns: readonly FileColumn[];
  /** Repeated on every query that uses this schema, cached or not. */
  readonly warnings: readonly string[];
  /** Whether it comes from all of the file, and not from a sample. */
  readonly isWhole?: boolean;
  /** For a file that `sluice archive` wrote, the time field. */
  readonly archivedBy?: string;
}

export interface FileColumn extends Pick<Shaped, "native" | "list" | "days"> {
  readonly name: string;
  /** `null` when the sample held no value, so that another file may decide. */
  readonly type: ColumnType;
  /** For text: the type that every value spells, as `"200"` does an integer. */
  readonly spells?: ColumnType;
  /** For a file that states the type, but has no value of it. Any file that has one comes first. */
  readonly isEmpty?: boolean;
  /** For text whose values were not looked at. */
  readonly unread?: boolean;
  /** Whether the file itself marks the type, as Parquet does, and JSON for numbers and booleans. */
  readonly marked?: boolean;
  /** For instants: whether one lies outside the range of `date_nanos`. */
  readonly farOff?: boolean;
  /** Whether the type cannot keep every digit of some value, which `warning` then says. */
  readonly rounds?: boolean;
  /** A doubt about the inferred type. Like the schema's warnings, but dropped when the mappings declare the column. */
  readonly warning?: string;
}

export interface FileScan {
  readonly request: ScanRequest;
  /** Where each of `request.columns` comes from, in the same order. */
  readonly origins: readonly ColumnOrigin[];
  /** Every column that the dataset takes from inside its files, asked for or not. */
  readonly schema: readonly StoredColumn[];
  /** Already pruned by path. Never empty, unless all have copies. */
  readonly files: readonly DataFile[];
  /** The request's filters and key filters, less those that hold for every row of every file in `files`. */
  readonly openFilters: readonly Predicate[];
  readonly drift: Drift;
  /** Whether the mappings are the whole schema (`dynamic: false`). */
  readonly declaredOnly?: boolean;
  /** Of the scan's other files, whose copies are read: their rows, and the paths of declared columns with a value. */
  readonly copied?: { readonly rows: number; readonly filled: readonly string[] };
}

/** Columns about which a file may have news. Plain data. */
export interface SoughtColumns {
  /** Of columns that the schema lacks. */
  readonly names: readonly NamePattern[];
  /** The names that the schema has already, or leaves out on purpose. */
  readonly known: ReadonlySet<string>;
  readonly ignoresCase: boolean;
  /** The names of known columns that have shown no value yet. */
  readonly untyped: readonly string[];
  /** The names of known columns whose text all spells numbers or booleans, which a marked one, or an instant, would settle. */
  readonly spelled: readonly string[];
  /** The names of known columns for which a name in another case would stand. */
  readonly respelled: readonly string[];
}

/** A scan that has outdated its plan goes on until it has read this many times as much, so that few plans are made. */
export const READ_ON = 4;

/** How a scan tells its dataset where the files differ from the schema. */
export interface Drift {
  readonly sought: SoughtColumns;
  /** Whether the query is to be planned again. The scan goes on for a while to find more, but its rows are not used. */
  readonly outdated: boolean;
  /** Whether it is known that the file holds nothing that is sought. */
  isCleared(object: StoredObject): boolean;
  /** Says so, after all of the file was looked at. */
  clear(object: StoredObject): void;
  /** Whether `report` has a use for a column of that name. */
  matters(name: string): boolean;
  /** Whether `report` would outdate the schema. */
  wouldChange(columns: readonly FileColumn[]): boolean;
  report(object: StoredObject, columns: readonly FileColumn[]): void;
  /** Whether the error is that of an unreadable file that the dataset skips. That outdates the plan too. */
  skips(error: unknown): boolean;
}

export type ColumnOrigin =
  | StoredColumn
  /** A partition or metadata column: `DataFile.constants[index]`. */
  | { readonly kind: "constant"; readonly index: number };

export interface StoredColumn {
  readonly kind: "stored";
  readonly column: Column;
  /** The name inside the files. */
  readonly path: string;
  /** Whether the type comes from the dataset's mappings rather than from inference. */
  readonly declared: boolean;
  /** Declared by an index's mapping, so that it is no surprise if a file lacks it or spells its dates otherwise. */
  readonly borrowed?: boolean;
  /** Its type is that of a view's first tier. */
  readonly followsTier?: boolean;
  /** The declared date format. */
  readonly format?: string;
  /** Other names inside the files, which differ from `path` only in case. */
  readonly aliases?: readonly string[];
  /** For JSON: `path` is in lower case, and its keys may be in any. It is set for all of a schema or for none. */
  readonly anyCase?: boolean | undefined;
  /** For JSON: an array is one value, its JSON text, as an object is. */
  readonly arraysAsText?: boolean | undefined;
  readonly inference?: Inference;
  /** In a table, where a name may pass from one field to another: which field it is. */
  readonly identity?: string | undefined;
}

/** How a column that is not declared came by its type. */
export interface Inference {
  /** The file or the other source that gave it. Undefined while the column has shown no value. */
  readonly typedBy?: string;
  /** Whether another source declares it, so that values are read as that source would read them. */
  readonly yields?: boolean;
  readonly spells?: ColumnType;
  readonly rounds?: boolean;
}

export interface DataFile {
  readonly object: StoredObject;
  readonly constants: readonly (Scalar | null)[];
}

export function storedBytes(files: readonly DataFile[]): number {
  return files.reduce((total, { object }) => total + object.size, 0);
}

export function mayStopEarly({ limit, expectedRows }: ScanRequest): boolean {
  return expectedRows !== undefined || limit?.order.length === 0;
}
