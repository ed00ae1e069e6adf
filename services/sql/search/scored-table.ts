import { type Column, distinctColumns, indexOfColumn } from "../../../connectors/contract/column.ts";
import { type Cell, columnsOf, type Predicate } from "../../../connectors/contract/predicate.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Scan, ScanRequest, Table } from "../../../connectors/contract/table.ts";
import { mapBatches } from "../../../connectors/support/map-batches.ts";
import { mapRequest } from "../../../connectors/support/map-request.ts";
import { requiredBy } from "../../../connectors/support/omissions.ts";
import { cellsOfBatch } from "../../../connectors/values/batch-cells.ts";
import type { Scoring } from "./scoring.ts";

const SCORE: Column = { role: "data", name: "score", type: "double", singleValued: true, list: false };
/** What a table's own `score` is called beside the search's. */
const OWN_SCORE = "source_score";

/** The rows of a table that a search finds, with their `score`. A cluster works that out; elsewhere each batch is scanned. */
export function scoredTable(table: Table, scoring: Scoring): Table {
  const own = table.columns.find(({ name }) => name.toLowerCase() === SCORE.name);
  const shown = (name: string): string => (name === own?.name ? OWN_SCORE : name);
  const isText = scoring.fields.every(({ type }) => type === "text");
  const delegated =
    table.capabilities.has("search") || (isText && table.capabilities.has("text_search"))
      ? scoring.delegated
      : undefined;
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
    open: table.open,
    metadata: table.metadata,
    capabilities: table.capabilities,
    volatile: table.volatile,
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

/** Lets a dataset leave out what has none of the words. */
function foundRows({ fields, need, scoreSql }: Scoring): Predicate[] {
  const keep = (rows: Sql, cells: readonly Cell[]): Sql =>
    sql`SELECT * FROM (${rows}) WHERE ${scoreSql((field) => cells[indexOfColumn(fields, field)] as Cell)} IS NOT NULL`;
  const optional = fields.map(() => true);
  return need ? [{ kind: "computed", columns: fields, optional, description: "text_search", keep, need }] : [];
}

function localScan(table: Table, request: ScanRequest, scoring: Scoring): Scan {
  const { fields, scoreSql } = scoring;
  const columns = distinctColumns([...request.columns.filter((column) => column !== SCORE), ...fields]);
  const sendable = (filters: readonly Predicate[]): Predicate[] =>
    filters.filter((each) => !columnsOf(each).includes(SCORE));
  const expectedRows = request.limit?.order.length === 0 ? request.limit.count : request.expectedRows;
  const scan = table.scan({
    columns,
    required: (requiredBy(request) ?? request.columns).filter((column) => column !== SCORE),
    filters: sendable(request.filters),
    keyFilters: [...sendable(request.keyFilters), ...foundRows(scoring)],
    expectedRows,
  });

  return mapBatches(scan, (batch) => {
    const cellOf = cellsOfBatch(columns, batch);
    const wanted = request.columns.map(
      (column): Cell => (column === SCORE ? { sql: sql`score`, list: false } : cellOf(column)),
    );
    const given = wanted.flatMap((cell, at) => (cell.isEmpty ? [] : sql`scored.${cell.sql} AS c${at}`));
    const items = [...given, sql`true AS placeholder`];
    const scored = sql`SELECT *, ${scoreSql(cellOf)} AS score FROM (${batch.sql})`;
    return {
      ...batch,
      sql: sql`SELECT ${items} FROM (${scored}) AS scored WHERE scored.score IS NOT NULL`,
      lists: wanted.map(({ list }) => list),
      omitted: wanted.map(({ isEmpty }) => isEmpty === true),
    };
  });
}
