import { type Column, indexOfColumn } from "../../../connectors/contract/column.ts";
import { mapBatches } from "../../../connectors/contract/map-batches.ts";
import { columnsOf, type Predicate } from "../../../connectors/contract/predicate.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { AggregateRequest, Scan, ScanRequest, Table } from "../../../connectors/contract/table.ts";
import { cellOf, select } from "../../engine/relation.ts";
import { type Emitter, nameOf } from "../../esql/emit/emitter.ts";
import { evalSql } from "../../esql/emit/row-sql.ts";
import type { Attribute, Call } from "../../esql/plan/expression.ts";
import { searchColumn } from "../../esql/pushdown/search.ts";

export interface Scoring {
  readonly score: Call;
  /** The columns that `score` reads. */
  readonly fields: ReadonlyMap<Attribute, Column>;
  readonly emitter: Emitter;
}

const SCORE: Column = { role: "data", name: "score", type: "double", singleValued: true, list: false };
/** What a table's own `score` is called beside the search's. */
const OWN_SCORE = "source_score";

/** The rows of a table that a search finds, with their `score`. A cluster works that out; elsewhere each batch is scanned. */
export function scoredTable(table: Table, scoring: Scoring): Table {
  const own = table.columns.find(({ name }) => name.toLowerCase() === SCORE.name);
  const shown = (name: string): string => (name === own?.name ? OWN_SCORE : name);
  const delegated = table.searchable ? searchColumn(scoring.score, SCORE.name, scoring.fields) : undefined;
  const underlying = (column: Column): Column => {
    if (column.role !== "data") return column;
    if (column.name === SCORE.name) return delegated ?? SCORE;
    return own && column.name === OWN_SCORE ? { ...column, name: own.name } : column;
  };
  // An index sorts a list of numbers, but gives a vector in its order.
  const isVector = ({ name, type }: Column): boolean =>
    delegated?.role === "nearness" && delegated.nearness.field === name && type === "double";
  const columns = table.columns.map((column): Column => {
    const name = shown(column.name);
    return isVector(column) ? { role: "data", name, type: "dense_vector", list: false } : { ...column, name };
  });
  return {
    name: table.name,
    class: table.class,
    columns: [...columns, SCORE],
    metadata: table.metadata,
    searchable: table.searchable,
    sampleLists: async () => new Set([...((await table.sampleLists?.()) ?? [])].map(shown)),
    profile: () => table.profile(),
    scan(request) {
      const mapped = mapRequest(request, underlying);
      return delegated ? clusterScan(table, mapped, delegated) : localScan(table, mapped, scoring);
    },
  };
}

function clusterScan(table: Table, request: ScanRequest, score: Column): Scan {
  if (score.role === "search") {
    const verdict: Column = { ...score, name: "match", type: "boolean" };
    const filters: Predicate[] = [
      ...request.filters,
      { kind: "compare", column: verdict, comparison: "=", value: true },
    ];
    return table.scan({ ...request, columns: [...request.columns, verdict], filters });
  }
  const columns = request.columns.includes(score) ? request.columns : [...request.columns, score];
  const scan = table.scan({ ...request, columns, aggregate: undefined });
  return mapBatches(scan, (batch) => ({
    ...batch,
    sql: sql`FROM (${batch.sql}) WHERE c${columns.indexOf(score)} IS NOT NULL`,
  }));
}

function localScan(table: Table, request: ScanRequest, { score, fields, emitter }: Scoring): Scan {
  const columns = request.columns.filter((column) => column !== SCORE);
  const placeOf = (wanted: Column): number => {
    const at = indexOfColumn(columns, wanted);
    return at < 0 ? columns.push(wanted) - 1 : at;
  };
  const places = new Map([...fields].map(([attribute, column]) => [nameOf(attribute), placeOf(column)]));
  const sendable = (filters: readonly Predicate[]): Predicate[] =>
    filters.filter((each) => !columnsOf(each).includes(SCORE));
  const expectedRows = request.limit?.order.length === 0 ? request.limit.count : request.expectedRows;
  const scan = table.scan({
    columns,
    filters: sendable(request.filters),
    keyFilters: sendable(request.keyFilters),
    expectedRows,
  });

  const attribute: Attribute = { id: emitter.nextId(), label: SCORE.name, type: "double" };
  return mapBatches(scan, (batch) => {
    const names = [...places, ...columns.map((_, at): [Sql, number] => [sql`c${at}`, at])];
    const cells = new Map(
      names.map(([name, at]) => [name, { sql: sql`delivered.c${at}`, list: batch.lists[at] === true }]),
    );
    const rows = evalSql(
      select(cells, sql`FROM (${batch.sql}) AS delivered`),
      [{ attribute, expression: score }],
      emitter,
    );
    const wanted = request.columns.map((column) =>
      cellOf(rows, column === SCORE ? nameOf(attribute) : sql`c${columns.indexOf(column)}`),
    );
    // Words that are not found score 0, but a vector that points the other way may too.
    const isFound = score.definition.name === "$NEARNESS" ? sql`IS NOT NULL` : sql`> 0`;
    const found = select(
      new Map(wanted.map((cell, at) => [sql`c${at}`, cell])),
      sql`FROM (${rows.sql}) AS scored WHERE scored.${nameOf(attribute)} ${isFound}`,
    );
    return { ...batch, sql: found.sql, lists: wanted.map(({ list }) => list) };
  });
}

function mapRequest(request: ScanRequest, map: (column: Column) => Column): ScanRequest {
  const withColumn = <Holder extends { readonly column: Column }>(holder: Holder): Holder => ({
    ...holder,
    column: map(holder.column),
  });
  const predicate = (each: Predicate): Predicate => {
    if ("operands" in each) return { ...each, operands: each.operands.map(predicate) };
    return each.kind === "computed" ? { ...each, columns: each.columns.map(map) } : withColumn(each);
  };
  const aggregate = ({ groups, measures }: AggregateRequest): AggregateRequest => ({
    groups: groups.map(withColumn),
    measures: measures.map((each) => ({
      ...each,
      column: each.column && map(each.column),
      filter: each.filter && predicate(each.filter),
    })),
  });
  return {
    ...request,
    columns: request.columns.map(map),
    filters: request.filters.map(predicate),
    keyFilters: request.keyFilters.map(predicate),
    limit: request.limit && { ...request.limit, order: request.limit.order.map(withColumn) },
    aggregate: request.aggregate && aggregate(request.aggregate),
    assumed: request.assumed?.map(withColumn),
  };
}
