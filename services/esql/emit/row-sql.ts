import type { Cell } from "../../../connectors/contract/predicate.ts";
import { allOf, type Sql, sql } from "../../../connectors/contract/sql.ts";
import { cellOf, cellsOf, project, type Relation, select } from "../../engine/relation.ts";
import { type Attribute, attributesIn, type Expression } from "../plan/expression.ts";
import type { Expand, Field } from "../plan/plan.ts";
import { type Emitter, nameOf } from "./emitter.ts";
import { ExpressionSql } from "./expression-sql.ts";
import { overRows, withoutFutileSearches } from "./sparse-searches.ts";

/** Fields whose inputs are absent are left out: a batch of partial aggregates lacks what only the aggregates read. */
export function evalSql(input: Relation, fields: readonly Field[], emitter: Emitter): Relation {
  const cells = cellsOf(input);
  const readLater = attributesIn(...fields.map(({ expression }) => expression));
  const expressions = new ExpressionSql(emitter, (attribute) => cells.get(nameOf(attribute)) as Cell);
  for (const { attribute, expression: written } of fields) {
    const expression = withoutFutileSearches(written, (read) => cells.has(nameOf(read)));
    if (![...attributesIn(expression)].every((read) => cells.has(nameOf(read)))) continue;
    const cell = expressions.cell(expression);
    const value = readLater.has(attribute) ? expressions.layers.bind(cell.sql) : cell.sql;
    cells.set(nameOf(attribute), { sql: emitter.inlining.define(nameOf(attribute), value), list: cell.list });
  }
  const values = [...cells.values()].map((cell) => cell.sql);
  const layered = expressions.layers.over(input.sql, values);
  return layered === input.sql ? project(cells, input) : select(cells, sql`FROM (${layered})`);
}

export function filterSql(input: Relation, conditions: readonly Expression[], emitter: Emitter): Relation {
  if (conditions.length === 0) return input;
  const left = conditions.map((condition) => overRows(condition, input));
  const rows = keepSql(input.sql, left, emitter, (attribute) => cellOf(input, nameOf(attribute)));
  return { sql: rows, columns: input.columns };
}

/** The rows that pass, with all their columns and perhaps more. */
export function keepSql(
  rows: Sql,
  conditions: readonly Expression[],
  emitter: Emitter,
  cells: (attribute: Attribute) => Cell,
): Sql {
  const expressions = new ExpressionSql(emitter, cells);
  const tests = conditions.map((condition) => expressions.condition(condition));
  return sql`SELECT * FROM (${expressions.layers.over(rows, tests)}) WHERE ${allOf(tests)}`;
}

export function expandSql(input: Relation, { from, to, place }: Expand, emitter: Emitter): Relation {
  emitter.inlining.alias(nameOf(to), nameOf(from));
  const source = cellOf(input, nameOf(from));
  const cells = cellsOf(input);
  // A null cell keeps its row.
  const values = sql`coalesce(${source.sql}, [NULL])`;
  cells.set(nameOf(to), { sql: source.list ? sql`unnest(${values})` : source.sql, list: false });
  if (!place) return select(cells, sql`FROM (${input.sql})`);

  const row = nameOf(place.row);
  const position = source.list ? sql`unnest(range(len(${values})))` : sql`0::BIGINT`;
  cells.set(row, { sql: row, list: false }).set(nameOf(place.position), { sql: position, list: false });
  return select(cells, sql`FROM (SELECT *, row_number() OVER () AS ${row} FROM (${input.sql}))`);
}
