import { type Attribute, attributesIn, type Expression, reference } from "../../plan/expression.ts";
import type { Aggregate, AggregateCall } from "../../plan/plan.ts";
import type * as ast from "../../syntax/ast.ts";
import { isOneOf, ORDERED } from "../../types.ts";
import { type Aggregation, Calls } from "../calls.ts";
import {
  argumentsOf,
  definitionOf,
  type Override,
  resolve,
  resolveAll,
  resolveCondition,
  textsOf,
} from "../expressions.ts";
import { type NamedColumn, Pipeline, valueOf } from "../pipeline.ts";
import { INVALID } from "../problems.ts";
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
  pipeline.order = [];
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
    keys.set(name, { field, from, to: { attribute: analysis.attribute(name, type), constant } });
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
  const results = new Map<string, { readonly item: ast.Field; readonly value: Expression }>();
  for (const item of items) {
    const name = nameOfField(item, input);
    const value = await resolveItem(item, keys, calls, input);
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

/** The item as an expression over keys and the results of aggregate calls, which it adds to `calls`. */
async function resolveItem(
  item: ast.AggregateField,
  keys: ReadonlyMap<string, Key>,
  calls: AggregateCall[],
  input: Pipeline,
): Promise<Expression> {
  const { analysis } = input;
  const filter = item.filter && (await resolveCondition(item.filter, input));
  const aggregation: Aggregation = {
    column: (name, span) => input.read({ name, span }),
    add: (call) => {
      const added = { ...call, filter };
      const same = calls.find((other) => isSameCall(other, added));
      if (!same) calls.push(added);
      return reference((same ?? added).attribute);
    },
  };

  const aggregateCall = async (
    node: ast.Call,
    definition: NonNullable<ReturnType<typeof definitionOf>>,
  ): Promise<Expression> => {
    const nodes = argumentsOf(node);
    const nested = nodes.map(firstAggregateIn).find((each) => each !== undefined);
    if (nested) {
      const problem = `nested aggregations [${analysis.textOf(nested.span)}] not allowed inside other aggregations [${analysis.textOf(node.span)}]`;
      return analysis.problems.add(nested.span, problem);
    }
    return new Calls(analysis, node.span, aggregation).make(
      definition,
      await resolveAll(nodes, input),
      textsOf(nodes, input),
    );
  };

  const outsideAggregates: Override = (node) => {
    const named = node.kind === "name" ? keys.get(node.name) : undefined;
    const key = named ?? [...keys.values()].find(({ field }) => isSameSyntax(field.expression, node));
    if (key && node.kind !== "literal") return valueOf(key.to);
    const definition = node.kind === "call" ? definitionOf(node) : undefined;
    if (node.kind === "call" && definition && definition.kind !== "scalar") return aggregateCall(node, definition);
    if (node.kind === "in_subquery")
      return analysis.problems.add(node.span, "an IN subquery must stand inside the aggregate function");
    if (node.kind !== "name") return undefined;
    const value = input.read(node);
    if (value.kind === "literal") return value;
    return analysis.problems.add(
      node.span,
      `column [${node.name}] must appear in the STATS BY clause or be used in an aggregate function`,
    );
  };

  const value = await resolve(item.expression, input, outsideAggregates);
  if (
    item.filter &&
    value !== INVALID &&
    !readsAny(
      value,
      calls.map(({ attribute }) => attribute),
    ) &&
    value.kind !== "literal"
  ) {
    return analysis.problems.add(
      item.span,
      `WHERE clause allowed only for aggregate functions, none found in [${analysis.textOf(item.span)}]`,
    );
  }
  return filter === INVALID ? INVALID : value;
}

function readsAny(expression: Expression, attributes: readonly Attribute[]): boolean {
  const read = attributesIn(expression);
  return attributes.some((attribute) => read.has(attribute));
}

function firstAggregateIn(node: ast.Expression): ast.Call | undefined {
  if (node.kind === "cast") return firstAggregateIn(node.operand);
  if (node.kind !== "call") return undefined;
  if ((definitionOf(node)?.kind ?? "scalar") !== "scalar") return node;
  return node.args.map(firstAggregateIn).find((each) => each !== undefined);
}

/** Only calls on the same plain columns are worth telling apart from the rest. */
function isSameCall(a: AggregateCall, b: AggregateCall): boolean {
  const sameArgument = (argument: Expression, at: number): boolean => {
    const other = b.args[at];
    return argument.kind === "reference" && other?.kind === "reference" && argument.attribute === other.attribute;
  };
  return (
    a.definition === b.definition &&
    a.filter === b.filter &&
    a.args.length === b.args.length &&
    a.args.every(sameArgument)
  );
}

function isSameSyntax(a: ast.Expression, b: ast.Expression): boolean {
  const shape = (node: ast.Expression): string =>
    JSON.stringify(node, (key, value) => {
      if (key === "span") return undefined;
      return typeof value === "bigint" ? `${value}n` : value instanceof Map ? [...value] : value;
    });
  return a.kind === b.kind && shape(a) === shape(b);
}

function warnIfShadowed(name: string, hidden: ast.Field | undefined, winner: ast.Field, { analysis }: Pipeline): void {
  if (!hidden) return;
  const { line, column } = analysis.siteOf(winner.span).position();
  analysis.warn(hidden.span, `Field '${name}' shadowed by field at line ${line}:${column}`);
}
