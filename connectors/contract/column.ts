import type { Nearness, Search } from "./search.ts";
import { type Sql, sql } from "./sql.ts";

export type ColumnType =
  | "boolean"
  | "integer"
  | "long"
  | "unsigned_long"
  | "double"
  | "keyword"
  | "text"
  | "date"
  /** Microseconds, with the range of a `date`. Users know it as `date_nanos`: see `typeName`. */
  | "date_micros"
  | "date_nanos"
  | "ip"
  | "version"
  | "dense_vector"
  | "_source"
  | "null"
  | "unsupported";

/** How one value of each type is held in DuckDB. Instants are UTC; a `date` has whole milliseconds. */
export const SQL_TYPES: Readonly<Record<ColumnType, Sql>> = {
  boolean: sql`BOOLEAN`,
  integer: sql`INTEGER`,
  long: sql`BIGINT`,
  unsigned_long: sql`UBIGINT`,
  double: sql`DOUBLE`,
  keyword: sql`VARCHAR`,
  text: sql`VARCHAR`,
  date: sql`TIMESTAMP`,
  date_micros: sql`TIMESTAMP`,
  date_nanos: sql`TIMESTAMP_NS`,
  // 16 bytes, IPv4 mapped into IPv6, so that byte order is address order.
  ip: sql`BLOB`,
  version: sql`VARCHAR`,
  // One value, not a multi-value.
  dense_vector: sql`FLOAT[]`,
  _source: sql`VARCHAR`,
  null: sql`BOOLEAN`,
  unsupported: sql`BOOLEAN`,
};

/** What results, messages and field lists call a type. */
export function typeName<Type extends string>(type: Type): Type | "date_nanos" {
  return type === "date_micros" ? "date_nanos" : type;
}

interface Typed {
  readonly name: string;
  readonly type: ColumnType;
  /** Set where no cell can hold several values, as in a partition column. */
  readonly singleValued?: boolean;
}

/** Of a column of instants whose values are days, each held as midnight in UTC: all are `known` to be, or some were `seen` to be. */
export type Days = "known" | "seen";

/** How SQL, which has more types than `ColumnType` and no multi-values, sees a data column. */
export interface Shaped {
  /** Left out where it is the entry in `SQL_TYPES`. */
  readonly native?: NativeType;
  /** The schema, a sample or a declaration shows that cells hold several values. */
  readonly list?: boolean;
  /** Its values were sorted on the way here, so a list of numbers is no longer a vector. */
  readonly reordered?: boolean;
  /** In a request: deliver the whole cell in `native.type`. No filter, order or aggregate names such a column. */
  readonly asStored?: boolean;
  /** In a request: an index is to give an array in the document's order, with its repeats. */
  readonly asWritten?: boolean;
  /** Its type is only what the values seen so far need, so a later value may be of a wider one. */
  readonly inferred?: boolean;
  /** For a multi-field of an index, such as `cmd.text`, or for an alias, the column that it repeats. */
  readonly multiFieldOf?: string;
  /** A range in Query DSL sees exactly its values. */
  readonly indexedAsWritten?: boolean;
  /** Set where the source says which columns a search without a field looks at: whether this is one. */
  readonly searchedByDefault?: boolean;
  /** The `format` that an index's mapping gives a date field. */
  readonly dateFormat?: string;
  /** A `native` DATE need not say so. */
  readonly days?: Days;
}

export interface NativeType {
  /** A DuckDB type. Unless `stored`, it is that of one value, and a cast to it loses nothing. */
  readonly type: Sql;
  /** Only the source has the exact cell, and gives it to a scan that asks for the column `asStored`. */
  readonly stored?: boolean;
}

/** Something a scan can deliver. The role tells a file's own `_id` column from the metadata of that name. */
export type Column =
  | (Typed & Shaped & { readonly role: "data" })
  | (Typed & { readonly role: "metadata" })
  /** A field outside the schema, read from the stored document as keyword. */
  | (Typed & { readonly role: "unmapped" })
  /** Never null: as a boolean whether the row matches, as a double its score or else 0. The name is unique within a request. */
  | (Typed & { readonly role: "search"; readonly search: Search })
  /** A double that is higher the nearer the row is, and null if it has no vector or is not near enough. */
  | (Typed & { readonly role: "nearness"; readonly nearness: Nearness });

export function sameColumn(a: Column, b: Column): boolean {
  return a.role === b.role && a.name === b.name && storedTypeOf(a) === storedTypeOf(b);
}

/** Rows with more columns are wide, and likely to have values in few of them. */
export const MANY_COLUMNS = 100;

/** A longer list of columns is searched through a map. */
const FEW_COLUMNS = 50;
/** Where each name first stands in a long list. */
const firstPlaces = new WeakMap<readonly Column[], ReadonlyMap<string, number>>();

/** Its position among `columns`, or -1. */
export function indexOfColumn(columns: readonly Column[], wanted: Column): number {
  if (columns.length > FEW_COLUMNS) {
    const places = firstPlaces.get(columns) ?? new Map(columns.map(({ name }, at) => [name, at] as const).reverse());
    firstPlaces.set(columns, places);
    const at = places.get(wanted.name) ?? -1;
    if (columns[at] && sameColumn(columns[at], wanted)) return at;
  }
  return columns.findIndex((column) => sameColumn(column, wanted));
}

export function distinctColumns(columns: readonly Column[]): Column[] {
  return columns.filter((column, at) => indexOfColumn(columns, column) === at);
}

export function isInferred(column: Column): boolean {
  return column.role === "data" && column.inferred === true;
}

/** The type in which the column is to be delivered, if it is asked for `asStored`. */
export function storedTypeOf(column: Column): Sql | undefined {
  return column.role === "data" && column.asStored ? column.native?.type : undefined;
}

/** Every metadata column. A source that has no such thing leaves it out of `Table.metadata`, and it reads as null. */
export const METADATA_TYPES: ReadonlyMap<string, ColumnType> = new Map<string, ColumnType>([
  ["_class", "keyword"],
  ["_name", "keyword"],
  ["_index", "keyword"],
  ["_id", "keyword"],
  ["_version", "long"],
  ["_source", "_source"],
  ["_score", "double"],
  ["_ignored", "keyword"],
  ["_index_mode", "keyword"],
  ["_tsid", "keyword"],
  ["_size", "integer"],
  ["_file.path", "keyword"],
  ["_file.name", "keyword"],
  ["_file.directory", "keyword"],
  ["_file.size", "long"],
  ["_file.modified", "date"],
]);

/**
 * One value outside DuckDB. Whole numbers of every width are `bigint`, as are `date` (epoch milliseconds), and
 * `date_micros` and `date_nanos` (epoch nanoseconds). A double is a `number`, an ip its 16 bytes, a vector a
 * `Float32Array`.
 */
export type Scalar = boolean | bigint | number | string | Uint8Array | Float32Array;
