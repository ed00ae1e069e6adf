import { type Column, distinctColumns, indexOfColumn } from "../../../connectors/contract/column.ts";
import { ALWAYS, type ComputedPredicate, columnsOf, type Predicate } from "../../../connectors/contract/predicate.ts";
import { allOf, identifier, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { ScanRequest, Table } from "../../../connectors/contract/table.ts";
import { describePredicate } from "../../../connectors/values/describe-predicate.ts";
import { type Relation, refine } from "../../engine/relation.ts";
import type { ScanStep } from "../../engine/step.ts";
import { conjunctsOf } from "../pushdown/conditions.ts";
import { columnsRead, type Fetch } from "../pushdown/fetches.ts";
import type { OwnCondition } from "../pushdown/own-conditions.ts";
import { isTranslated, translate } from "../pushdown/predicates.ts";
import type { FirstRows } from "../pushdown/read-plan.ts";
import { givesWeights } from "../pushdown/summaries.ts";
import { deliveredColumn, faithfulOrigin, isStored, isSuspect, type SqlColumn } from "../sources/columns.ts";
import { type CellOf, cellsIn, checkingSingleValues, mayPassSql, valueSql } from "./cells.ts";
import { relationOf } from "./relations.ts";
import { offerSummary, summarySql } from "./summary-sql.ts";

type Delivered = Parameters<ScanStep["read"]>[0];

export interface ScanOptions {
  readonly pushdown: boolean;
  /** Rows with several values in a column that may become a list are known to be of no use, and are left out. */
  readonly skipsSeveral: boolean;
  /** The statement for rows that have weights, if it has such a form. */
  readonly weighed?: Sql;
}

/** The plan's limit, if every row that the scans let through counts toward it. */
export function firstRowsOf({ first, conditions, reference }: Fetch): FirstRows | undefined {
  return isTranslated(conditions, reference) ? first : undefined;
}

export function filtersOf({ conditions, own, implied = [] }: Fetch, table: Table): Predicate[] {
  const all = [...conditions, ...own.map(({ condition }) => condition), ...implied];
  return distinctPredicates(all.flatMap(conjunctsOf).map((condition) => translate(condition, table).predicate));
}

/** Reads one of a reference's tables. Its batches have the columns of the fetch, and the states of its summary. */
export function scanStep(fetch: Fetch, table: Table, { pushdown, skipsSeveral, weighed }: ScanOptions): ScanStep {
  const { reference, own, summary } = fetch;
  const filters = filtersOf(fetch, table);
  const local = own.filter(({ condition }) => !translate(condition, table).exact);
  const read = columnsRead(fetch);
  const delivered = read.map((column) => deliveredColumn(column, table));
  const columns = distinctColumns([
    ...delivered.filter((column) => column !== undefined),
    ...filters.flatMap(columnsOf),
  ]);
  // The others are members of stand-ins, or there is a summary.
  const named = new Set(summary ? read : reference.columns);
  const required = delivered.filter((column, at): column is Column => !!column && named.has(read[at] as SqlColumn));

  const isFetched = new Set(fetch.columns);

  const skipping = skipsSeveral && read.some(isSuspect) ? "rows with several values are left out" : undefined;
  const hindrance = local[0] ? `the condition ${local[0].sql} is checked row by row` : skipping;
  const ranking = summary?.weight && !(weighed && givesWeights(table)) ? "a percentile needs every value" : undefined;
  const offer = summary && (hindrance ?? ranking ?? offerSummary(fetch, summary, table, filters));
  const first = pushdown ? firstRowsOf(fetch) : undefined;
  const limit = first && (hindrance ?? limitOf(first, table));
  const request: ScanRequest = {
    columns,
    required: [...required, ...filters.flatMap(columnsOf)],
    filters: pushdown ? [...filters, ...local.flatMap((each) => computed(each, reference.alias, table))] : [],
    wantsLists: true,
    wantsNatives: true,
    keyFilters: [],
    aggregate: typeof offer === "object" ? offer.request : undefined,
    limit: typeof limit === "object" ? limit : undefined,
    expectedRows: typeof limit === "string" && first?.order.length === 0 ? first.count : undefined,
  };

  function rows(batch: Delivered): Relation {
    const given = read.filter((column, at) => {
      const origin = delivered[at];
      return named.has(column) || (origin && !batch.omitted?.[indexOfColumn(columns, origin)]);
    });
    const hasLists = batch.lists.includes(true);
    const reduced = rowsPassing(batch, given, pushdown || hasLists ? filters : []);
    // The statement has these filters too, and DuckDB would take them to leave out as much again.
    const isRepeated = !summary && own.length === 0 && !hasLists;
    return isRepeated ? { ...reduced, unreduced: rowsPassing(batch, given, []) } : reduced;
  }

  function rowsPassing(batch: Delivered, given: readonly SqlColumn[], applied: readonly Predicate[]): Relation {
    const shown = given.length === read.length ? fetch.columns : given.filter((column) => isFetched.has(column));
    const cellOf = cellsIn(columns, batch.lists, batch.natives);
    const tests = mayPassSql({ kind: "and", operands: applied }, cellOf);
    const condition = checkingSingleValues(tests, given, table, cellOf, skipsSeveral);
    const from = sql`FROM (${batch.sql}) WHERE ${condition}`;
    // Each subquery costs DuckDB time to plan.
    if (!summary && local.length === 0) return namedValues(shown, table, cellOf, from);
    const values = namedValues(given, table, cellOf, from);
    const passing =
      local.length > 0
        ? refine(values, sql`AS ${identifier(reference.alias)} WHERE ${allOf(local.map((each) => each.sql))}`)
        : values;
    return summary
      ? summarySql(passing, fetch, summary)
      : relationOf(shown, ({ name }) => identifier(name), sql`FROM (${passing.sql})`);
  }

  return {
    kind: "scan",
    get description() {
      return [`SCAN ${table.name}`, request.filters.map(describePredicate).join(" AND ")]
        .filter(Boolean)
        .join(" WHERE ");
    },
    table,
    request,
    withheld: [
      ...(typeof offer === "string" ? [{ what: "aggregation", why: offer }] : []),
      ...(typeof limit === "string" ? [{ what: "limit", why: limit }] : []),
    ],
    read: (batch) => (typeof offer === "object" && batch.kind === "partials" ? offer.read(batch) : rows(batch)),
  };
}

function namedValues(columns: readonly SqlColumn[], table: Table, cellOf: CellOf, rest: Sql): Relation {
  return relationOf(columns, (column) => valueSql(column, table, cellOf), rest);
}

function limitOf({ count, order }: FirstRows, table: Table): ScanRequest["limit"] | string {
  const present = order.filter(({ column }) => column.origins.has(table));
  const unlike = present.find(({ column }) => !faithfulOrigin(column, table));
  if (unlike) return `the source does not order [${unlike.column.name}] as SQL does`;
  return { count, order: present.map((key) => ({ ...key, column: key.column.origins.get(table) as Column })) };
}

/** Lets a dataset skip files by a condition on its partition columns that only DuckDB can judge. */
function computed({ sql: condition, columns }: OwnCondition, alias: string, table: Table): ComputedPredicate[] {
  const origins = columns.flatMap((column) => column.origins.get(table) ?? []);
  // A view hands it on only for the columns that hold single values in its sources.
  const isHint = table.class === "view" && !columns.some(({ list }) => list);
  if (origins.length === 0 || !origins.every((origin) => (isHint || origin.singleValued) && !isStored(origin)))
    return [];
  const keep: ComputedPredicate["keep"] = (rows, cells) => {
    const values = namedValues(
      columns,
      table,
      (origin) => cells[origins.indexOf(origin)] as (typeof cells)[number],
      sql``,
    );
    return sql`SELECT * FROM (${rows}) WHERE (SELECT ${condition} FROM (${values.sql}) AS ${identifier(alias)})`;
  };
  return [{ kind: "computed", columns: origins, description: condition, keep, isHint }];
}

function distinctPredicates(predicates: readonly Predicate[]): Predicate[] {
  const keyOf = (predicate: Predicate): string =>
    JSON.stringify(predicate, (_key, value) => (typeof value === "bigint" ? String(value) : value));
  return [...new Map(predicates.filter((each) => each !== ALWAYS).map((each) => [keyOf(each), each])).values()];
}
