import type { Cell } from "../../../connectors/contract/predicate.ts";
import { allOf, type Sql, sql } from "../../../connectors/contract/sql.ts";
import { cellOf, type Relation, select } from "../../engine/relation.ts";
import { parametersOf } from "../functions/parameters.ts";
import type { Aggregate, AggregateCall } from "../plan/plan.ts";
import { type Emitter, nameOf } from "./emitter.ts";
import { ExpressionSql, toCell } from "./expression-sql.ts";

export function stateNameOf(call: AggregateCall): Sql {
  return sql`state_${call.attribute.id}`;
}

export function isStateName(name: Sql): boolean {
  return name.startsWith("state_");
}

/** One row per group, with each aggregate's state. The batch holds rows, or states that a source has computed. */
export function statesSql(batch: Relation, plan: Aggregate, emitter: Emitter): Relation {
  const expressions = new ExpressionSql(emitter, (attribute) => cellOf(batch, nameOf(attribute)));
  const states = plan.calls.map((call) =>
    batch.columns.has(stateNameOf(call)) ? mergedState(call) : stateOfRows(call, expressions),
  );
  let rows = expressions.layers.over(batch.sql, states);
  // One subquery for each key, as several `unnest` calls side by side would be zipped instead of combined.
  for (const { from, to } of plan.keys) {
    const key = cellOf(batch, nameOf(from));
    const value = key.list ? sql`unnest(coalesce(list_distinct(${key.sql}), [NULL]))` : key.sql;
    rows = sql`SELECT *, ${value} AS ${nameOf(to)} FROM (${rows})`;
  }
  return grouped(rows, plan, states);
}

/** The same, from the states of several batches. */
export function mergedStatesSql(states: Relation, plan: Aggregate): Relation {
  return grouped(states.sql, plan, plan.calls.map(mergedState));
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
  return definition.state(operands, {
    ...expressions.context(attribute.type, site, passes),
    over: (aggregate, condition) => {
      const conditions = [passes, condition].filter((each) => each !== undefined);
      return conditions.length === 0 ? aggregate : sql`${aggregate} FILTER (WHERE ${allOf(conditions)})`;
    },
  });
}

function mergedState(call: AggregateCall): Sql {
  if (!call.definition.merge) throw new Error(`${call.definition.name} has no way to merge states`);
  return call.definition.merge(stateNameOf(call), call.args);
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
