import { identifier, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Measure, Table } from "../../../connectors/contract/table.ts";
import { folded } from "../../../connectors/support/folded.ts";
import type { Compilation } from "../compilation.ts";
import type { Planner } from "../planner.ts";
import { columnNamed } from "../sources/column-names.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { BoundStatement, Reference } from "../sources/references.ts";
import { givesRows, isAggregate, isPercentile, isVolatile } from "../syntax/functions.ts";
import {
  columnPath,
  descendants,
  functionName,
  hasStar,
  isQuery,
  type Node,
  operandsOf,
  ownNodes,
  replace,
} from "../syntax/tree.ts";
import { familyOf, scaleOf } from "../types.ts";
import { type Branch, branchesOf, columnRef, type Select, seenFromAbove, valueIn } from "./branches.ts";
import { type CoarseKeys, coarseKeys } from "./coarse-keys.ts";
import { computedColumns } from "./computed-columns.ts";
import { columnOf, keepsEveryRow, namesOwnColumn, plainColumn, standsRowByRow } from "./from-clause.ts";

/**
 * Rows that agree on every column that a query reads outside its aggregates pass through it alike, so one row with
 * their partial aggregates can go in their place.
 */
export interface PartialAggregates extends CoarseKeys {
  readonly states: readonly State[];
  /** The lists that the query reads only item by item. */
  readonly unnested: ReadonlySet<SqlColumn>;
  /**
   * Set if the query has a percentile. Its rows then stay single, and only a source's partials have this column, which
   * says for how many rows each stands.
   */
  readonly weight?: SqlColumn;
}

/** A partial aggregate, which the statement reads as one more column. */
export interface State extends SqlColumn {
  readonly function: Measure["function"];
  readonly argument: SqlColumn | undefined;
}

export function isState(column: SqlColumn): column is State {
  return "function" in column;
}

/** Aggregates that give the same whether a row comes once or many times. */
const IGNORE_REPEATS = new Set(["min", "max", "bool_and", "bool_or", "bit_and", "bit_or", "approx_count_distinct"]);

/**
 * Rewrites the aggregates of the source's query to merge states, if they all can. It gives a summary for each of the
 * references beneath the source.
 */
export async function summarise(
  source: Reference,
  { root, references }: BoundStatement,
  { planner, names }: Compilation,
): Promise<Map<Reference, PartialAggregates> | undefined> {
  const { query } = source;
  const own = ownNodes(query);
  const isCall = (node: Node): boolean => isAggregate(node, planner.functions);
  const calls = own.filter(isCall);
  const readsOwnColumn = (part: Node): boolean =>
    ownNodes(part).some((node) => namesOwnColumn(node, query, [source, ...references]));
  // An aggregate that reads only columns of an outer query belongs to that query.
  const ownCalls = calls.filter(
    (call) => query === root || readsOwnColumn(call) || ownNodes(call).every((node) => columnPath(node).length === 0),
  );
  // GROUP BY ALL does nothing where it finds no key.
  const groupsByAll = query.aggregate_handling === "FORCE_AGGREGATES" && query.select_list?.some(readsOwnColumn);
  const isGrouped = ownCalls.length > 0 || query.group_expressions?.length || groupsByAll;
  const isDistinct =
    query.modifiers?.some(({ type }) => type === "DISTINCT_MODIFIER") && !own.some((node) => node.class === "WINDOW");
  if (!(isGrouped || isDistinct) || !standsRowByRow(source)) return undefined;
  const branches = branchesOf(source);
  const selects = new Set(branches.flatMap((branch) => branch.selects));
  const passages = new Map([...selects].map((select) => [select.source.query, select]));
  for (const [inner, { items }] of passages) inner.select_list = [...items];
  if ([source, ...[...passages.values()].map((each) => each.source)].some(seesSingleRows)) return undefined;

  /** Each has a state for every branch, all of one name and type. */
  const shared: State[][] = [];
  const stateSql = (name: Measure["function"], measured: readonly SqlColumn[] | undefined): Sql => {
    const isSame = (state: State, at: number): boolean => state.function === name && state.argument === measured?.[at];
    let states = shared.find((each) => each.every(isSame));
    if (!states) {
      const column = { name: names.add(`${name}(${measured?.[0]?.name ?? "*"})`), list: false, origins: new Map() };
      const type = stateType(name, measured?.[0]);
      states = branches.map((_, at) => ({ ...column, type, function: name, argument: measured?.[at] }));
      shared.push(states);
    }
    return qualified(source, states[0] as State);
  };
  const found = await Promise.all(branches.map((branch) => argumentColumns(calls, source, branch, planner)));
  const measuredBy = (call: Node): SqlColumn[] | undefined => {
    const columns = found.flatMap((each) => each.get(call) ?? []);
    return columns.length === found.length && columns.every(({ type }) => type === columns[0]?.type)
      ? columns
      : undefined;
  };
  const merges = new Map<Node, Sql>();
  // Weighed rows are read several times, and a subquery may give other rows each time.
  const mayWeigh = descendants(root).filter(isQuery).length === 1 && source.tables.some(givesWeights);
  let weight: SqlColumn | undefined;
  for (const call of calls) {
    const measured = measuredBy(call);
    const merge =
      ownCalls.includes(call) && mergeSql(call, measured?.[0], (name, column) => stateSql(name, column && measured));
    if (merge) merges.set(call, merge);
    else if (mayWeigh && isPercentile(call))
      weight ??= { name: names.add("weight"), type: sql`BIGINT`, list: false, origins: new Map() };
    else if (!ignoresRepeats(call)) return undefined;
  }

  await planner.keepNames(query, [...merges.keys()]);
  const merged = await planner.expressions([...merges.values()]);
  for (const [at, call] of [...merges.keys()].entries()) {
    for (const part of descendants(merged[at] as Node).filter(isCall)) part.filter = call.filter;
    replace(call, merged[at] as Node);
  }
  const summaries = new Map<Reference, PartialAggregates>();
  for (const [at, branch] of branches.entries()) {
    const { reference } = branch;
    const states = shared.map((each) => each[at] as State);
    const unnested = unnestedColumns(reference, reference !== source);
    const keys = await coarseKeys(seenFromAbove(source, branch, planner.functions), planner);
    summaries.set(reference, { states, unnested, weight, ...keys });
  }
  for (const [inner, select] of passages)
    inner.select_list?.push(...shared.map(([state]) => columnRef(select.source, state as State)));
  return summaries;
}

function qualified({ node }: Reference, { name }: State): Sql {
  return node.alias ? sql`${identifier(node.alias)}.${identifier(name)}` : identifier(name);
}

/** Values with their counts are cheap where they are remembered, but a cluster would always page through them. */
export function givesWeights({ capabilities }: Table): boolean {
  return capabilities.has("remembered_partials") && !capabilities.has("aggregation");
}

/** Those that stand once in the query, in an `unnest` that its FROM joins each row to or, for a subquery, that it selects. */
function unnestedColumns(reference: Reference, isSubquery: boolean): Set<SqlColumn> {
  const nodes = descendants({ ...reference.query, cte_map: undefined });
  if (nodes.some(({ using_columns }) => using_columns?.length)) return new Set();
  const named = (node: Node | undefined): SqlColumn | undefined => columnOf(node?.column_names ?? [], reference);
  const joined = ownNodes(reference.query).map(({ type, join_type, left, right }) => {
    const isJoined = type === "JOIN" && join_type === "INNER" && left && descendants(left).includes(reference.node);
    return isJoined && right?.with_ordinality !== "WITH_ORDINALITY" && !right?.sample ? right?.function : undefined;
  });
  const selected = (isSubquery ? (reference.query.select_list ?? []) : [])
    .flatMap((item) => descendants(item))
    .filter(givesRows);
  // Several in one SELECT pair their items by position.
  const unnested = [...joined, ...(selected.length === 1 ? selected : [])].flatMap((call) => {
    const [list, option] = call && functionName(call) === "unnest" ? operandsOf(call) : [];
    return (!option && named(list)) || [];
  });
  const mentions = ({ name }: SqlColumn): number =>
    nodes.filter((node) => columnPath(node).some((part) => folded(part) === folded(name))).length;
  return new Set(unnested.filter((column) => mentions(column) === 1));
}

/** Whether the query could tell a summary from the rows, by a random number, by its columns or in a subquery. */
function seesSingleRows(reference: Reference): boolean {
  const { query, alias } = reference;
  const { from_table, where_clause, cte_map, ...afterGrouping } = query;
  const isAlias = (name = ""): boolean => folded(name) === folded(alias);
  return (
    descendants(afterGrouping).some(isQuery) ||
    hasStar(query) ||
    ownNodes(query).some((node) => node.class === "LAMBDA") ||
    isVolatile({ ...query, cte_map: undefined }) ||
    descendants({ ...query, cte_map: undefined }).some(
      (node) =>
        node.class === "POSITIONAL_REFERENCE" ||
        isAlias(node.relation_name) ||
        (columnPath(node).length === 1 && isAlias(columnPath(node)[0]) && !columnNamed(reference, alias)),
    )
  );
}

function countsRows(call: Node): boolean {
  const [argument] = operandsOf(call);
  // The parser has made `count(*)` a call without operands. `count(t.*)` skips the rows that an outer join pads.
  const isAnything = !argument || argument.literal?.kind === "INTEGER";
  return ["count", "count_star"].includes(functionName(call) ?? "") && isAnything;
}

function ignoresRepeats(call: Node): boolean {
  // With a second operand, `max` gives that many of the greatest values.
  const operands = (call.arguments?.length ?? 0) + Math.sign(columnPath(call).length);
  return call.distinct || (operands === 1 && IGNORE_REPEATS.has(functionName(call) ?? ""));
}

/** By call, what it measures, if that is a column of the branch's reference or can be made one. */
async function argumentColumns(
  calls: readonly Node[],
  source: Reference,
  branch: Branch,
  planner: Planner,
): Promise<Map<Node, SqlColumn | undefined>> {
  const { reference, selects } = branch;
  const values = new Map(calls.map((call) => [call, valueIn(operandsOf(call)[0] ?? {}, source, branch)]));
  const plain = (call: Node): SqlColumn | undefined => plainColumn(values.get(call), reference);
  // An expression could fail on a row that a FILTER, a join or a WHERE would have kept from it.
  const others = calls.filter((call) => !plain(call) && !countsRows(call) && !call.distinct && !call.filter);
  const keepsRows = ({ source, items }: Select): boolean =>
    keepsEveryRow(source) && !items.flatMap((item) => ownNodes(item)).some(givesRows);
  // Extremes alone can do with a group for each value of their columns, which a source may be able to give.
  const wanted =
    others.every(ignoresRepeats) || !keepsEveryRow(source) || !selects.every(keepsRows)
      ? []
      : others.flatMap((call) => (call.arguments?.length === 1 && values.get(call)) || []);
  const computed = await computedColumns(wanted, reference, planner);
  const column = (call: Node): SqlColumn | undefined =>
    others.includes(call) ? computed.get(values.get(call) ?? {}) : plain(call);
  return new Map(calls.map((call) => [call, column(call)]));
}

function mergeSql(
  call: Node,
  column: SqlColumn | undefined,
  state: (name: Measure["function"], argument: SqlColumn | undefined) => Sql,
): Sql | undefined {
  const [first, second] = call.arguments ?? [];
  const isModified = call.distinct || call.export_state || call.order_bys?.orders.length || first?.name;
  if (isModified || second || call.qualified_name?.path.length !== 1) return undefined;
  const count = (counted: SqlColumn | undefined): Sql => sql`coalesce(sum(${state("count", counted)}), 0)::BIGINT`;
  if (countsRows(call)) return count(undefined);
  if (!column) return undefined;
  const isNumber = ["whole", "decimal", "float"].includes(familyOf(column.type));
  switch (functionName(call)) {
    case "count":
      return count(column);
    case "min":
      return sql`min(${state("min", column)})`;
    case "max":
      return sql`max(${state("max", column)})`;
    case "sum":
      return isNumber ? sql`sum(${state("sum", column)})` : undefined;
    case "avg":
    case "mean":
      return isNumber ? sql`sum(${state("sum", column)})::DOUBLE / sum(${state("count", column)})::DOUBLE` : undefined;
    default:
      return undefined;
  }
}

function stateType(name: Measure["function"], argument: SqlColumn | undefined): Sql {
  if (name === "count" || !argument) return sql`BIGINT`;
  if (name !== "sum") return argument.type;
  const scale = scaleOf(argument.type);
  if (scale !== undefined) return sql`DECIMAL(38,${scale})`;
  // DuckDB adds up the one whole type that HUGEINT cannot hold as doubles.
  return familyOf(argument.type) === "whole" && argument.type !== "UHUGEINT" ? sql`HUGEINT` : sql`DOUBLE`;
}
