import type { Expression } from "../../plan/expression.ts";
import type { Aggregate, AggregateCall } from "../../plan/plan.ts";
import type * as ast from "../../syntax/ast.ts";
import { isOneOf, ORDERED } from "../../types.ts";
import { AggregateItem } from "../aggregate-item.ts";
import { expressionOf, type NamedColumn, Pipeline } from "../pipeline.ts";
import { computeField, nameOfField } from "./rows.ts";

export interface Key {
  readonly field: ast.Field;
  /** The cell of an input row. */
  readonly from: NamedColumn;
  /** The one value of a group. */
  readonly to: NamedColumn;
}

export async function stats(command: ast.CommandOf<"stats">, pipeline: Pipeline): Promise<void> {
  const keys = await computeKeys(command.keys, pipeline);
  const groups = await aggregate(command.aggregates, keys, pipeline);
  pipeline.plan = groups.plan;
  pipeline.columns = groups.columns;
  pipeline.flows = [];
  pipeline.order = [];
  pipeline.sort = undefined;
  pipeline.sourceRows = undefined;
  pipeline.hasUnknownColumns = false;
}

/** By name. From here on a key's name hides an input column of that name. */
export async function computeKeys(fields: readonly ast.Field[], pipeline: Pipeline): Promise<Map<string, Key>> {
  const { analysis } = pipeline;
  const keys = new Map<string, Key>();
  for (const field of fields) {
    const name = nameOfField(field, pipeline);
    const from = await computeField(field, pipeline);
    const { type } = from.attribute;
    if (!isOneOf(type, [...ORDERED, "null"]))
      analysis.problems.add(field.span, `cannot group by on [${type}] type for grouping [${name}]`);
    const constant = Array.isArray(from.constant?.constant) ? undefined : from.constant;
    warnIfShadowed(name, keys.get(name)?.field, field, pipeline);
    keys.delete(name);
    keys.set(name, { field, from, to: { attribute: analysis.attribute(name, type, from.attribute.days), constant } });
  }
  for (const [name, { from }] of keys) pipeline.append(name, from);
  return keys;
}

/** One row per group of the input: the aggregates, then the keys. */
export async function aggregate(
  items: readonly ast.AggregateField[],
  keys: ReadonlyMap<string, Key>,
  input: Pipeline,
): Promise<Pipeline> {
  const calls: AggregateCall[] = [];
  const groupValues = [...keys].map(([name, { field, to }]) => ({
    name,
    syntax: field.expression,
    value: expressionOf(to),
  }));
  const results = new Map<string, { readonly item: ast.Field; readonly value: Expression }>();
  for (const item of items) {
    const name = nameOfField(item, input);
    const value = await new AggregateItem(item, groupValues, calls, input).resolve();
    const key = keys.get(name);
    warnIfShadowed(name, results.get(name)?.item, item, input);
    results.delete(name);
    if (key) warnIfShadowed(name, item, key.field, input);
    else results.set(name, { item, value });
  }
  const plan: Aggregate = {
    kind: "aggregate",
    input: input.plan,
    keys: [...keys.values()].map(({ from, to }) => ({ from: from.attribute, to: to.attribute })),
    calls,
  };
  const groups = new Pipeline(input.analysis, plan);
  for (const [name, { item, value }] of results) groups.append(name, groups.compute(value, name, item.span));
  for (const [name, { to }] of keys) groups.append(name, to);
  return groups;
}

function warnIfShadowed(name: string, hidden: ast.Field | undefined, winner: ast.Field, { analysis }: Pipeline): void {
  if (!hidden) return;
  const { line, column } = analysis.siteOf(winner.span).position();
  analysis.warn(hidden.span, `Field '${name}' shadowed by field at line ${line}:${column}`);
}
