import { type ColumnType, SQL_TYPES } from "../../../connectors/contract/column.ts";
import type { Cell } from "../../../connectors/contract/predicate.ts";
import { allOf, type Sql, sql } from "../../../connectors/contract/sql.ts";
import { greatestOfListSql, leastOfListSql } from "../../../connectors/values/ordering.ts";
import { cellOf, cellsOf, type Hold, type Relation, select } from "../../engine/relation.ts";
import { sameKeysSql } from "../../language/percentiles.ts";
import type { Operand } from "../functions/definition.ts";
import { parametersOf } from "../functions/parameters.ts";
import { attributesIn, type Expression } from "../plan/expression.ts";
import type { Aggregate, AggregateCall } from "../plan/plan.ts";
import { type Emitter, nameOf } from "./emitter.ts";
import { ExpressionSql, toCell } from "./expression-sql.ts";
import { overRows } from "./sparse-searches.ts";

/** What `COUNT(*)` counts. */
const EVERY_ROW: Operand = { type: "boolean", constant: true, sql: sql`true`, list: false };

/** For how many rows a row of partial aggregates stands. It passes through a plan as the states do. */
export const WEIGHT = sql`state_weight`;

export function stateNameOf(call: AggregateCall): Sql {
  return sql`state_${call.attribute.id}`;
}

export function isStateName(name: Sql): boolean {
  return name.startsWith("state_");
}

/** One row per group, with each aggregate's state. The batch holds rows, or states that a source has computed. */
export function statesSql(batch: Relation, plan: Aggregate, emitter: Emitter): Relation {
  const expressions = new ExpressionSql(emitter, (attribute) => cellOf(batch, nameOf(attribute)));
  for (const { from, to } of plan.keys) emitter.inlining.alias(nameOf(to), nameOf(from));
  const states = callsOver(batch, plan).map((call) => stateIn(batch, call, expressions));
  return grouped(withKeysSql(expressions.layers.over(batch.sql, states), batch, plan), plan, states);
}

/** Rows and partial aggregates in one shape: the keys, the states of the measures, and all that the other calls read. */
export function measuredSql(batch: Relation, plan: Aggregate, emitter: Emitter): Relation {
  const [{ keys }, calls] = [plan, callsOver(batch, plan)];
  const expressions = new ExpressionSql(emitter, (attribute) => cellOf(batch, nameOf(attribute)));
  const read = calls.flatMap(({ definition, args, filter }) => (definition.measure ? [] : args.concat(filter ?? [])));
  const names = [...keys.map(({ from }) => from), ...attributesIn(...read)].map(nameOf);
  const cells = new Map(names.map((name) => [name, cellOf(batch, name)]));
  for (const call of calls.filter(({ definition }) => definition.measure)) {
    const name = stateNameOf(call);
    cells.set(name, { sql: batch.columns.has(name) ? name : weighedState(batch, call, expressions), list: false });
  }
  if (calls.some(({ definition }) => definition.takesWeights))
    cells.set(WEIGHT, { sql: batch.columns.has(WEIGHT) ? WEIGHT : sql`1::BIGINT`, list: false });
  const values = [...cells.values()].map((cell) => cell.sql);
  return select(cells, sql`FROM (${expressions.layers.over(batch.sql, values)})`);
}

/** Of a measure, over the equal rows that one row stands for. */
function weighedState(batch: Relation, call: AggregateCall, expressions: ExpressionSql): Sql {
  const state = stateOfRow(call, expressions);
  const adds = call.definition.measure === "count" || call.definition.measure === "sum";
  return adds && batch.columns.has(WEIGHT) ? sql`(${state} * ${WEIGHT})` : state;
}

/** For calls that ignore repeats: one of the `measured` rows for all that differ only in the states of the measures. */
export function withoutRepeatsSql(measured: Relation, { calls }: Aggregate): Relation {
  const cells = new Map(cellsOf(measured));
  const kept = [...cells.keys()].filter((name) => !isStateName(name));
  for (const call of calls.filter(({ definition }) => definition.measure))
    cells.set(stateNameOf(call), { sql: mergedState(call), list: false });
  return select(cells, sql`FROM (${measured.sql}) GROUP BY ${kept.length > 0 ? kept : sql`()`}`);
}

/** Of a measure, over one row. Rows are not grouped here, since many groups would be worked out twice. */
function stateOfRow(call: AggregateCall, expressions: ExpressionSql): Sql {
  const { definition, args, filter, site } = call;
  const passes = filter && expressions.layers.bind(expressions.condition(filter, site));
  const field = args[0] ? expressions.operand(args[0], "any", site, passes) : EVERY_ROW;
  const cell = passes ? expressions.layers.bind(sql`CASE WHEN ${passes} THEN ${field.sql} END`) : field.sql;
  if (definition.measure === "count")
    return field.list ? sql`coalesce(len(${cell}), 0)` : sql`(${cell} IS NOT NULL)::BIGINT`;
  const ofList = definition.measure === "min" ? leastOfListSql : greatestOfListSql;
  const ofCell = definition.measure === "sum" ? sql`list_sum(${cell})` : ofList(cell, field.type as ColumnType);
  return sql`(${field.list ? ofCell : cell})::${stateTypeOf(call)}`;
}

export function stateTypeOf({ definition, attribute, args }: AggregateCall): Sql {
  if (definition.measure !== "sum") return SQL_TYPES[attribute.type];
  return args[0]?.type === "double" ? sql`DOUBLE` : sql`HUGEINT`;
}

function stateIn(batch: Relation, call: AggregateCall, expressions: ExpressionSql): Sql {
  if (batch.columns.has(stateNameOf(call))) return mergedState(call);
  const isWeighed = call.definition.measure && batch.columns.has(WEIGHT);
  return isWeighed ? mergedState(call, weighedState(batch, call, expressions)) : stateOfRows(call, expressions);
}

/** The same from rows that are held, by slower SQL that keeps no group's values in memory, or that weighs them. */
export function spillingStatesSql(
  held: Relation,
  plan: Aggregate,
  emitter: Emitter,
  hold: Hold,
  weight?: Sql,
): Relation {
  const keys = [...keyCells(plan).keys()];
  const plain = statesSql(held, { ...plan, calls: plan.calls.filter((call) => !call.definition.spilling) }, emitter);
  let states = hold(plain.sql);
  for (const call of callsOver(held, plan)) {
    const { definition, args, filter, site } = call;
    if (!definition.spilling) continue;
    const expressions = new ExpressionSql(emitter, (attribute) => cellOf(held, nameOf(attribute)));
    const passes = filter && expressions.layers.bind(expressions.condition(filter, site));
    const field = expressions.operand(args[0] as Expression, "any", site, passes);
    const keyed = withKeysSql(expressions.layers.over(held.sql, [field.sql, passes ?? sql``]), held, plan);
    const value = sql`${field.list ? sql`unnest(${field.sql})` : field.sql} AS value`;
    const rows = sql`SELECT ${[...keys, value, ...(weight ? [weight] : [])]} FROM (${keyed}) WHERE ${passes ?? sql`true`}`;
    const ranked = hold(definition.spilling({ rows, keys, weight }, args, hold));
    states = hold(sql`SELECT ${states}.*, percentile_0 AS ${stateNameOf(call)}
      FROM ${states} LEFT JOIN ${ranked} ON ${sameKeysSql(keys, states, ranked)}`);
  }
  return { sql: sql`FROM ${states}`, columns: plain.columns };
}

function callsOver(rows: Relation, { calls }: Aggregate): AggregateCall[] {
  return calls.map((call) => ({ ...call, filter: call.filter && overRows(call.filter, rows) }));
}

/** Each row once for each of its groups. */
function withKeysSql(given: Sql, batch: Relation, plan: Aggregate): Sql {
  let rows = given;
  // One subquery for each key, as several `unnest` calls side by side would be zipped instead of combined.
  for (const { from, to } of plan.keys) {
    const key = cellOf(batch, nameOf(from));
    const value = key.list ? sql`unnest(coalesce(list_distinct(${key.sql}), [NULL]))` : key.sql;
    rows = sql`SELECT *, ${value} AS ${nameOf(to)} FROM (${rows})`;
  }
  return rows;
}

/** One row per group, from the states of several batches. */
export function mergedStatesSql(states: Relation, plan: Aggregate): Relation {
  return grouped(
    states.sql,
    plan,
    plan.calls.map((call) => mergedState(call)),
  );
}

export function resultsSql(states: Relation, plan: Aggregate, emitter: Emitter): Relation {
  const expressions = new ExpressionSql(emitter, (attribute) => cellOf(states, nameOf(attribute)));
  const cells = keyCells(plan);
  for (const call of plan.calls) {
    const context = expressions.context(call.attribute.type, call.site);
    const state = stateNameOf(call);
    cells.set(nameOf(call.attribute), toCell(call.definition.finish?.(state, call.args, context) ?? state));
  }
  const values = [...cells.values()].map((cell) => cell.sql);
  return select(cells, sql`FROM (${expressions.layers.over(states.sql, values)})`);
}

export function stateOfRows(
  { definition, args, filter, site, attribute }: AggregateCall,
  expressions: ExpressionSql,
): Sql {
  const passes = filter && expressions.layers.bind(expressions.condition(filter, site));
  const parameters = parametersOf(definition, args);
  const operands = args.map((argument, at) =>
    expressions.operand(argument, parameters[at]?.values ?? "any", site, passes),
  );
  // Each FILTER copies the inputs of all the aggregates. Those over one column skip its nulls, and so need none.
  const skipsNulls = definition.parameters.every((parameter, at) => at === 0 || parameter.constant);
  const [field = EVERY_ROW, ...others] = operands;
  const masked = passes && skipsNulls && sql`CASE WHEN ${passes} THEN ${field.sql} END`;
  const given = masked ? [{ ...field, sql: expressions.layers.bind(masked) }, ...others] : operands;
  return definition.state(given, {
    ...expressions.context(attribute.type, site, passes),
    over: (aggregate, condition) => {
      const conditions = [masked ? undefined : passes, condition].filter((each) => each !== undefined);
      return conditions.length === 0 ? aggregate : sql`${aggregate} FILTER (WHERE ${allOf(conditions)})`;
    },
  });
}

function mergedState(call: AggregateCall, state = stateNameOf(call)): Sql {
  if (!call.definition.merge) throw new Error(`${call.definition.name} has no way to merge states`);
  return call.definition.merge(state, call.args);
}

function grouped(rows: Sql, plan: Aggregate, states: readonly Sql[]): Relation {
  const cells = keyCells(plan);
  const groupBy = sql`GROUP BY ${cells.size > 0 ? [...cells.keys()] : sql`()`}`;
  for (const [at, call] of plan.calls.entries()) cells.set(stateNameOf(call), { sql: states[at] as Sql, list: false });
  return select(cells, sql`FROM (${rows}) ${groupBy}`);
}

function keyCells({ keys }: Aggregate): Map<Sql, Cell> {
  return new Map(keys.map(({ to }) => [nameOf(to), { sql: nameOf(to), list: false }]));
}
