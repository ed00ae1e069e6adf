import type { Column } from "./column.ts";
import type { Json, JsonObject } from "./json.ts";
import type { Predicate } from "./predicate.ts";
import type { Sql } from "./sql.ts";

export type { Json, JsonObject };

/**
 * A source as one query sees it. All its scans, however many, read one listing or one point in time.
 * It is opened with that query's `QueryContext`, and frees what it holds through `onClose`.
 */
export interface Table {
  /** The name that messages and profiles use. */
  readonly name: string;
  readonly class: "dataset" | "index" | "view";
  /** Role `data`, in the source's own order. */
  readonly columns: readonly Column[];
  /** For a source that may hold more than `columns`: a sentence on how to get at the rest. */
  readonly unknownColumnHint?: string;
  /** For a source whose `columns` are only what is known so far. */
  readonly open?: OpenSchema;
  /** The names from `METADATA_TYPES` that this source fills. */
  readonly metadata: ReadonlySet<string>;
  readonly capabilities: ReadonlySet<Capability>;
  /** Whether two scans may find different rows, as those of a view with a LIMIT or a SAMPLE may. */
  readonly volatile?: boolean;
  /** Set for the part of a source that a tiered view takes. */
  readonly tier?: Tier;
  /** For a source whose schema does not say which columns are lists: those that are in a sample of its rows. */
  sampleLists?(): Promise<ReadonlySet<string>>;
  /** Does no I/O; the scan's methods do. */
  scan(request: ScanRequest): Scan;
  profile(): SourceProfile;
}

export interface Tier {
  /** The same for all the tables of one use of the view. */
  readonly view: object;
  readonly timeField: string;
  /** A row's latest time is before that of every row of a lower rank. Only rank 0 has rows without a time. */
  readonly rank: number;
  /** Whether the filters leave only times that another tier has. */
  isRuledOut(filters: readonly Predicate[]): boolean;
}

/** What a source does beyond delivering rows. */
export type Capability =
  /** Scans may ask for columns of role `search` and `nearness`. */
  | "search"
  /** Scans may ask for columns of role `search` that take the best `match` of some columns of type `text`. */
  | "text_search"
  /** Scans may ask for columns of role `unmapped`. */
  | "unmapped_fields"
  /** It works out an aggregate where the rows are, so that only groups travel. */
  | "aggregation"
  /** It keeps the partials of an aggregate that comes again. */
  | "remembered_partials"
  /** It has a use for the `test` of a computed predicate. */
  | "cell_tests"
  /** Its partials take in every value of a cell, even in a column that is not known to hold lists. */
  | "multi_valued_measures"
  /** Every value fits its column's `native` type, so a cast to that type needs no check. */
  | "enforced_types"
  /** A view whose rows all come from files, so that an estimate asks no cluster. */
  | "over_files";

/** The literal pieces of a name around its wildcards. An exact name has one. */
export type NamePattern = readonly string[];

export const EVERY_NAME: NamePattern = ["", ""];

/**
 * A schema that was guessed from a sample. A scan throws `ReplanError` when it meets a value that needs a wider type,
 * and the next attempt gets a table with that type. Other columns are found only if the front end asks for them.
 */
export interface OpenSchema {
  /** Whether the source may hold a column of this name that `columns` lacks. */
  mayHide(name: string): boolean;
  /** The table with the types and multi-fields of the other sources in a union. The same table if that changes nothing. */
  beside(others: readonly Pick<Table, "name" | "columns">[]): Table;
  /** The table for a language that takes names in any case. */
  ignoringCase(): Table;
  /** Has every scan look out for new columns with these names among the rows that it reads. */
  watch(names: readonly NamePattern[]): void;
  /** Throws `ReplanError` if it finds more of those columns. Otherwise it may give a sentence on why it gave up. */
  lookFor(search: ColumnSearch): Promise<string | undefined>;
}

export interface ColumnSearch {
  readonly names: readonly NamePattern[];
  /** Parts of the source in which no row passes these need not be searched. */
  readonly filters: readonly Predicate[];
  /** The query fails unless something is found. The search then goes beyond the filters, but only as far as a budget. */
  readonly lastResort: boolean;
}

/**
 * Only `columns` is binding. Whatever else a connector declines, the engine does: it checks `filters` again on every
 * batch of rows, and sorts, limits and aggregates for itself.
 */
export interface ScanRequest {
  /** Delivered as `c0`, `c1`, … Includes all that the other fields name. May be empty, when only the row count matters. */
  readonly columns: readonly Column[];
  /** If set, a batch may omit a column that is null in all its rows, unless this or another field needs it. */
  readonly required?: readonly Column[] | undefined;
  /** Every row for which all of these hold must be delivered. Other rows may be. */
  readonly filters: readonly Predicate[];
  /** A row with several values, of which one passes a filter, is wanted too. SQL must learn that the column is a list. */
  readonly wantsLists?: boolean;
  /** `Batch.natives` are welcome. */
  readonly wantsNatives?: boolean;
  /** Join keys. Rows that fail one are of no use, but unlike `filters` they never need to be applied exactly. */
  readonly keyFilters: readonly Predicate[];
  /** Only the first `count` rows that pass `filters` are needed. They may be delivered in any order. */
  readonly limit?: { readonly count: number; readonly order: readonly SortKey[] };
  /** The query may well stop after about this many rows, so start with small batches and do not read far ahead. */
  readonly expectedRows?: number;
  /** All batches will be read by one statement, so they may be as large as this. */
  readonly batchBytes?: number;
  /** Batches of kind `partials` are welcome. Never set together with `limit`. */
  readonly aggregate?: AggregateRequest;
  /** A sorted `limit` and `aggregate` may be taken only if the rows that pass `filters` have no value outside these. */
  readonly assumed?: readonly AssumedRange[];
}

/** Of a column of whole numbers or instants. Both ends are included. */
export interface AssumedRange {
  readonly column: Column;
  readonly least: bigint;
  readonly greatest: bigint;
}

/** A multi-valued cell sorts by its least value ascending and its greatest descending. */
export interface SortKey {
  readonly column: Column;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/**
 * Partial rows summarise exactly the rows that pass `filters`, and only where every group column is single-valued
 * or its group says what to do with `several` values.
 * A group may appear any number of times; one that holds no row must not appear, unless `groups` is empty.
 */
export interface AggregateRequest {
  readonly groups: readonly Group[];
  readonly measures: readonly Measure[];
}

/** With a bucket, the delivered value may be any value of the column's type that lies in the same bucket. */
export interface Group {
  readonly column: Column;
  readonly bucket?: Bucket;
  /**
   * `each`: a row with several values, none of them repeated, may count once in the group of each value.
   * `all`: only which values occur matters, so rows that differ here may share a partial row, which lists all their values.
   */
  readonly several?: "each" | "all";
}

export type Bucket =
  /** Multiples of `millis` from 1970-01-01T00:00Z. */
  | { readonly kind: "fixed"; readonly millis: number }
  /** Weeks start on Monday. */
  | { readonly kind: "calendar"; readonly unit: "day" | "week" | "month" | "quarter" | "year"; readonly zone: string }
  /** `floor(value / width)`, worked out in doubles. */
  | { readonly kind: "number"; readonly width: number };

/**
 * Over every value of every cell. `count` without a column counts rows, and is a BIGINT, never null. `sum` is a HUGEINT
 * for whole numbers and a DOUBLE otherwise; `min` and `max` have the column's type. Those three are null without values.
 */
export interface Measure {
  readonly function: "count" | "sum" | "min" | "max";
  readonly column?: Column;
  /** Only rows for which this holds take part. */
  readonly filter?: Predicate;
}

export interface Scan {
  /** About how many rows `batches` would deliver, and what reading them costs. Reads no rows. */
  estimate(): Promise<Estimate>;
  /** Reads no rows. */
  explain(): Promise<ScanExplanation>;
  /** Called at most once. The engine may stop early; the connector then stops fetching. No rows may mean no batch. */
  batches(): AsyncIterable<Batch>;
}

export interface Estimate {
  readonly rows: number;
  /** Reading a row from a cluster costs far more than reading one from a columnar file. Files are about 1. */
  readonly costPerRow: number;
  /** The most join keys worth sending; past it a plain scan is cheaper. */
  readonly maxKeys: number;
  /** About how much is fetched into the spool. Set only where batches are columnar files, which DuckDB can join where they lie. */
  readonly bytes?: number;
  /** For one of the request's columns, where join keys save nothing unless they rule out whole splits. */
  scatterOf?(column: Column): Scatter | undefined;
}

/** How a column's values lie over the parts of a source that can be skipped. The numbers are rough. */
export interface Scatter {
  /** Whether the splits hold ranges of values that mostly lie apart. */
  readonly isClustered: boolean;
  /** How many different ones. */
  readonly values: number;
  readonly splits: number;
  /** Whether DuckDB gets the files themselves, and can skip their splits by the keys that it meets in a join. */
  readonly isSkippedInPlace: boolean;
}

export interface ScanExplanation {
  /** The exact requests, or the selection of files. */
  readonly asked: JsonObject;
  /** What the source was offered and left to the engine. */
  readonly local: readonly { readonly what: string; readonly why: string }[];
}

export interface Batch {
  /** `rows` has the request's columns as `c0`, `c1`, … `partials` has its groups and then its measures, named likewise. */
  readonly kind: "rows" | "partials";
  /** A SELECT, which may be run more than once until `release`. Each column has its type from `SQL_TYPES`. */
  readonly sql: Sql;
  /** Per column, whether it is a list of that type in this batch (see `Cell`). */
  readonly lists: readonly boolean[];
  /** Per column, whether it is null in every row and `sql` lacks it. See `ScanRequest.required`. */
  readonly omitted?: readonly boolean[] | undefined;
  /**
   * The same rows with only the columns that the request requires or filters by, which DuckDB plans sooner. It holds only while `sql` is
   * still `of`, so whoever changes that need not know of it.
   */
  readonly narrow?: { readonly of: Sql; readonly sql: Sql } | undefined;
  /** Per column, whether `n0`, `n1`, … has the same values in its `native` type. DuckDB filters best on what is stored. */
  readonly natives?: readonly boolean[] | undefined;
  /** True if it is known that no batch follows, which spares a small scan the copy into a table. */
  readonly last: boolean;
  /** How many of the rows that `estimate` counts were read for this batch. It serves only to show progress. */
  readonly rowsRead?: number;
  /** Frees the files or tables behind it. The engine may call it after the iteration has ended. */
  release(): Promise<void>;
  /** Turns an error that DuckDB raised while reading this batch into one that names the file and the cause. */
  explainFailure?(error: Error): Promise<Error | undefined>;
}

/** Totals over everything this query asked of the source, schema reads included. */
export interface SourceProfile extends JsonObject {
  readonly requests: number;
  readonly bytes: number;
  readonly cache_hits: number;
  /** What was asked of Trino in the source's place, beside `requests` and `bytes`. */
  readonly trino?: JsonObject & { readonly requests: number; readonly bytes_received: number };
}
