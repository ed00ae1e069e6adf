import type { DuckDBListValue } from "@duckdb/node-api";
import type { Cell } from "../../contract/predicate.ts";
import { allOf, anyOf, identifier, joinSql, type Sql, sql } from "../../contract/sql.ts";
import type { Batch } from "../../contract/table.ts";
import { once } from "../../values/once.ts";
import { valueTextSql } from "../../values/value-text.ts";
import type { Drift, FileColumn, FileScan, FileSource, StoredColumn } from "../file-format.ts";
import { spellingReader } from "../schema/value-kinds.ts";
import { type Conversion, canFail, convertValueSql } from "./convert-value.ts";
import { describeBadValue } from "./describe-bad-value.ts";
import type { ErrorPolicy, RowProblem } from "./error-policy.ts";

/** DuckDB takes milliseconds to plan each conversion, so many columns with the same one go through it as one list. */
const LEAST_SHARING_COLUMNS = 4;

/** One column of the rows. Without `convert` the cell has its final type already. A list may be empty or hold nulls. */
export interface RawColumn extends Cell {
  readonly convert?: { readonly stored: StoredColumn; readonly conversion: Conversion };
  /** Has each different value converted only once. The rows then come in any order. Never set for a list. */
  readonly repeats?: boolean;
}

export interface RawRows {
  /** What follows FROM. */
  readonly from: Sql;
  readonly columns: readonly RawColumn[];
  /** The places in the batch of the first of `columns`. The rest are only checked. */
  readonly delivered: readonly number[];
  /** Whole numbers that locate a row, such as its file's index and its line. Problems are listed in their order. */
  readonly place: readonly Sql[];
  /** Words them for `RowProblem.place`. */
  describePlace(place: readonly number[]): string;
}

/** Converted rows in a temporary table. The caller passes the counts and problems on to its `ErrorPolicy`. */
export interface ConvertedRows extends Pick<Batch, "sql" | "lists" | "release"> {
  /** Before any is skipped. */
  readonly rows: number;
  readonly errors: number;
  /** As many as the policy wants. */
  readonly problems: readonly PlacedProblem[];
  /** What the bad values of inferred columns show of their types. Empty unless that would widen one. */
  readonly wider: readonly PlacedColumn[];
  /** Per delivered column, whether any row has a value. */
  readonly filled: readonly boolean[];
}

export interface PlacedColumn {
  /** The values of `RawRows.place`. */
  readonly position: readonly number[];
  readonly column: FileColumn;
}

export interface PlacedProblem extends RowProblem {
  /** The values of `RawRows.place`. */
  readonly position: readonly number[];
}

/** The columns that a scan does not deliver but must still check, since a bad value in them drops the row. */
export function uncheckedColumns(scan: FileScan, policy: ErrorPolicy): StoredColumn[] {
  if (!policy.skipsRows) return [];
  const delivered = new Set(scan.origins.map((origin) => origin.kind === "stored" && origin.path));
  return scan.schema.filter((stored) => !delivered.has(stored.path));
}

/** Reads `raw` once. Bad values become null, or drop their row under `skip_row`. */
export async function convertRows(
  raw: RawRows,
  source: FileSource,
  policy: ErrorPolicy,
  drift: Drift,
): Promise<ConvertedRows> {
  const { database } = source.context;
  const table = database.temporaryName();
  const rows = await database.run(sql`CREATE TEMP TABLE ${table} AS ${conversionSql(raw)}`);
  const release = async (): Promise<void> => database.discard(table);

  const delivered = raw.columns.slice(0, raw.delivered.length);
  const mostValues = delivered.map(({ list }, at) =>
    list ? sql`max(len(${named("c", at)}))` : sql`least(count(${named("c", at)}), 1)`,
  );
  const [summary = []] = await database.rows(sql`SELECT ${[sql`count(bad_values)`, ...mostValues]} FROM ${table}`);
  const [errors = 0, ...widths] = summary.map(Number);
  const lists = widths.map((width) => width > 1);
  const cells = delivered.map(({ list }, at) => {
    const name = sql`${table}.${named("c", at)}`;
    const cell = !list ? name : lists[at] ? sql`CASE WHEN len(${name}) > 0 THEN ${name} END` : sql`${name}[1]`;
    return sql`${cell} AS c${raw.delivered[at] as number}`;
  });
  const kept = errors && policy.skipsRows ? sql`WHERE bad_values IS NULL` : sql``;
  return {
    sql: sql`SELECT ${cells.length > 0 ? cells : sql`true AS present`} FROM ${table} ${kept}`,
    lists,
    release,
    rows,
    errors,
    wider: errors ? await readWiderTypes(table, raw, source, drift) : [],
    filled: widths.map((width) => width > 0),
    problems: errors && policy.wantedProblems > 0 ? await readProblems(table, raw, source, policy.wantedProblems) : [],
  };
}

function named(prefix: string, at: number): Sql {
  return identifier(`${prefix}${at}`);
}

function mayFail(column: RawColumn): boolean {
  return column.convert !== undefined && canFail(column.convert.conversion);
}

/** Gives `c0`, `c1`, … and, only for a bad row, its place and each column's first bad value. */
function conversionSql(raw: RawRows): Sql {
  const inputs = raw.columns.map((column, at) => sql`${column.sql} AS ${named("r", at)}`);
  const places = raw.place.map((part, at) => sql`${part} AS ${named("p", at)}`);
  const read = sql`SELECT ${[sql`true AS present`, ...inputs, ...places]} FROM ${raw.from}`;
  const checks = raw.columns.map(checkSql);
  const failed = anyOf(checks.flatMap((check) => check?.failed ?? []));
  const results = raw.columns.slice(0, raw.delivered.length).map(({ list }, at) => {
    const value = named("v", at);
    return sql`${list ? sql`list_filter(${value}, lambda member: member IS NOT NULL)` : value} AS ${named("c", at)}`;
  });
  return sql`SELECT ${[
    ...results,
    sql`CASE WHEN failed THEN [${checks.map((check) => check?.value ?? sql`NULL`)}]::VARCHAR[] END AS bad_values`,
    sql`CASE WHEN failed THEN [${raw.place.map((_, at) => named("p", at))}]::BIGINT[] END AS place`,
  ]} FROM (SELECT *, ${failed} AS failed FROM (${withValuesSql(read, raw)}))`;
}

/** Adds the converted `v0`, `v1`, … to rows that have the raw `r0`, `r1`, … */
function withValuesSql(rows: Sql, { columns, from }: RawRows): Sql {
  const converted = (value: Sql, { convert }: RawColumn): Sql =>
    convert ? convertValueSql(value, convert.conversion) : value;
  const eachConverted = (list: Sql, column: RawColumn): Sql =>
    sql`list_transform(${list}, lambda member: ${converted(sql`member`, column)})`;
  const alike = new Map<string, number[]>();
  const shared = new Map<number, Sql>();
  const lookUps: Sql[] = [];
  for (const [at, column] of columns.entries()) {
    if (column.list || !mayFail(column)) continue;
    if (column.repeats) {
      const [written, value] = [named("w", at), named("d", at)];
      const different = sql`SELECT DISTINCT ${column.sql} AS ${written} FROM ${from}`;
      lookUps.push(sql`JOIN (SELECT ${written}, ${converted(written, column)} AS ${value} FROM (${different}))
        ON ${named("r", at)} IS NOT DISTINCT FROM ${written}`);
      shared.set(at, value);
    } else {
      const key = JSON.stringify(column.convert?.conversion);
      alike.set(key, [...(alike.get(key) ?? []), at]);
    }
  }
  const groups = [...alike.values()]
    .filter((members) => members.length >= LEAST_SHARING_COLUMNS)
    .map((members, group) => {
      for (const [nth, at] of members.entries()) shared.set(at, sql`${named("g", group)}[${nth + 1}]`);
      const inputs = sql`[${members.map((at) => named("r", at))}]`;
      return sql`${eachConverted(inputs, columns[members[0] as number] as RawColumn)} AS ${named("g", group)}`;
    });
  const values = columns.map((column, at) => {
    const value = shared.get(at) ?? (column.list ? eachConverted : converted)(named("r", at), column);
    return sql`${value} AS ${named("v", at)}`;
  });
  return sql`SELECT ${[sql`*`, ...values]} FROM (SELECT ${[sql`*`, ...groups]} FROM (${rows}) ${joinSql(lookUps, sql``)})`;
}

function checkSql(column: RawColumn, at: number): { failed: Sql; value: Sql } | undefined {
  if (column.convert === undefined || !mayFail(column)) return undefined;
  const { from } = column.convert.conversion;
  const [input, output] = [named("r", at), named("v", at)];
  const lost = (before: Sql, after: Sql): Sql => allOf([sql`${after} IS NULL`, sql`${before} IS NOT NULL`]);
  const failed = column.list ? sql`list_count(${output}) < list_count(${input})` : lost(input, output);
  const value = column.list
    ? sql`list_filter(${input}, lambda member, nth: ${lost(sql`member`, sql`${output}[nth]`)})[1]`
    : input;
  return { failed, value: sql`CASE WHEN ${failed} THEN ${once(value, (name) => valueTextSql(name, from))} END` };
}

async function readWiderTypes(
  table: Sql,
  raw: RawRows,
  { context, settings }: FileSource,
  drift: Drift,
): Promise<PlacedColumn[]> {
  const inferred = raw.columns.flatMap(({ convert }, at) => (convert?.stored.inference ? at + 1 : []));
  if (inferred.length === 0) return [];
  const found = await context.database.rows(
    sql`SELECT nth, value, min(place) AS first FROM (SELECT place, unnest([${inferred.map((nth) => sql`${nth}`)}]) AS nth,
      bad_values[nth] AS value FROM ${table} WHERE bad_values IS NOT NULL) WHERE value IS NOT NULL GROUP BY ALL ORDER BY first`,
  );
  const spelling = spellingReader(settings);
  const kinds = new Map<string, PlacedColumn>();
  for (const [nth, value, place] of found as [number, string, DuckDBListValue][]) {
    const column = spelling(value, raw.columns[nth - 1]?.convert?.stored as StoredColumn);
    const kind = JSON.stringify({ ...column, warning: undefined });
    if (!kinds.has(kind)) kinds.set(kind, { position: place.items.map(Number), column });
  }
  return [...kinds.values()].filter(({ column }) => drift.wouldChange([column]));
}

async function readProblems(
  table: Sql,
  raw: RawRows,
  { context, settings }: FileSource,
  count: number,
): Promise<PlacedProblem[]> {
  const found = await context.database.rows(
    sql`SELECT place, bad_values FROM ${table} WHERE bad_values IS NOT NULL ORDER BY place LIMIT ${count}`,
  );
  const csv = settings.format === "csv" || settings.format === "tsv";
  return (found as [DuckDBListValue, DuckDBListValue][]).flatMap(([place, values]) => {
    const position = place.items.map(Number);
    return raw.columns.flatMap(({ convert }, at) => {
      const value = values.items[at];
      if (convert === undefined || typeof value !== "string") return [];
      const cause = describeBadValue(value, convert.stored, convert.conversion, csv);
      return [{ position, place: raw.describePlace(position), cause, scope: "value" as const }];
    });
  });
}
