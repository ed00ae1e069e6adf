import { type ColumnType, SQL_TYPES } from "../contract/column.ts";
import { type Sql, sql } from "../contract/sql.ts";
import type { Batch } from "../contract/table.ts";
import type { RawColumn } from "../files/conversion/convert-rows.ts";
import { convertValueSql, strictnessOf } from "../files/conversion/convert-value.ts";
import type { DataFile, FileScan, FileSource, StoredColumn } from "../files/file-format.ts";
import { Omissions } from "../support/omissions.ts";
import { once } from "../values/once.ts";
import { scalarSql } from "../values/scalar.ts";
import type { ExtractPlan } from "./extraction/extract.ts";
import { finishSql } from "./extraction/kinds.ts";
import type { ParseState } from "./parse-pieces.ts";
import type { SyntaxScan } from "./text-syntax.ts";

/** The columns that DuckDB gets to see of some pieces. */
export interface Shown extends Pick<Batch, "omitted"> {
  /** By a column's place among those that are read. */
  has(column: number): boolean;
}

export const EVERY_COLUMN: Shown = { has: () => true };

/** How the cells `t0`, `t1`, … were made: by the kernel, or as text. */
type Form = ExtractPlan | ParseState;

/** The SQL that gives a scan's columns from the cells of its pieces. */
export class PieceColumns {
  /** For each column of the request, its place among those that are read. A constant has none. */
  readonly places: readonly (number | undefined)[];
  readonly #source: FileSource;
  readonly #scan: FileScan;
  readonly #read: readonly StoredColumn[];
  readonly #syntax: SyntaxScan;
  readonly #omissions: Omissions;

  constructor(source: FileSource, scan: FileScan, read: readonly StoredColumn[], syntax: SyntaxScan) {
    this.#source = source;
    this.#scan = scan;
    this.#read = read;
    this.#syntax = syntax;
    this.#omissions = new Omissions(scan.request);
    let place = 0;
    this.places = scan.origins.map(({ kind }) => (kind === "stored" ? place++ : undefined));
  }

  shown(isFilled: (column: number) => boolean): Shown {
    const places = this.places;
    const omitted = this.#omissions.next((at) => places[at] === undefined || isFilled(places[at]));
    if (!omitted) return EVERY_COLUMN;
    const given = new Set(places.filter((_, at) => !omitted[at]));
    return { omitted, has: (column) => given.has(column) || isFilled(column) };
  }

  /** By their places in the request. */
  delivered(files: readonly DataFile[], form: Form, shown: Shown): Map<number, RawColumn> {
    const { origins, request } = this.#scan;
    const columns = new Map<number, RawColumn>();
    for (const [at, origin] of origins.entries()) {
      if (shown.omitted?.[at]) continue;
      if (origin.kind === "stored") columns.set(at, this.stored(this.places[at] as number, form));
      else columns.set(at, this.#constantColumn(files, origin.index, request.columns[at]?.type ?? "null"));
    }
    return columns;
  }

  /** By its place among those that are read. */
  stored(at: number, form: Form): RawColumn {
    const kind = "kinds" in form ? form.kinds[at] : undefined;
    const finished = kind && finishSql(sql`t${at}`, kind);
    if (finished) return { sql: finished, list: false };
    return this.#textColumn(this.#read[at] as StoredColumn, at, !("kinds" in form) && form.lists[at] === true);
  }

  #textColumn(stored: StoredColumn, at: number, list: boolean): RawColumn {
    const { settings } = this.#source;
    const clean = (value: Sql): Sql => this.#syntax.cleanSql(value, stored);
    const conversion = {
      from: "keyword",
      to: stored.column.type,
      format: stored.format ?? settings.datetime_format,
      decimalSeparator: settings.decimal_separator,
      ...strictnessOf(stored),
    } as const;
    const cell = list ? sql`list_transform(t${at}, lambda raw: ${clean(sql`raw`)})` : clean(sql`t${at}`);
    return { sql: cell, list, convert: { stored, conversion } };
  }

  #constantColumn(files: readonly DataFile[], index: number, type: ColumnType): RawColumn {
    const values = files.map(({ constants }) => scalarSql(constants[index] ?? null, type));
    const uniform = values.every((value) => value === values[0]);
    return { sql: uniform ? (values[0] as Sql) : sql`([${values}]::${SQL_TYPES[type]}[])[part + 1]`, list: false };
  }
}

/** A list in its final type, with the nulls that keep it in step with its siblings. Its values are checked apart. */
export function withNulls({ sql: cell, convert }: RawColumn): RawColumn {
  const member = convert ? convertValueSql(sql`member`, convert.conversion) : sql`member`;
  const list = sql`list_transform(${cell}, lambda member: ${member})`;
  return { sql: once(list, (values) => sql`CASE WHEN list_count(${values}) > 0 THEN ${values} END`), list: false };
}
