import type { FunctionDefinition } from "../functions/definition.ts";
import { type Attribute, attributesIn, type Expression, literal, reference, substitute } from "../plan/expression.ts";
import type { AggregateCall } from "../plan/plan.ts";
import type * as ast from "../syntax/ast.ts";
import { type Aggregation, Calls } from "./calls.ts";
import { argumentsOf, definitionOf, type Override, resolve, resolveCondition, textsOf } from "./expressions.ts";
import type { Pipeline } from "./pipeline.ts";
import { INVALID } from "./problems.ts";

/** A grouping key, which an item may use by its name or by repeating its expression. */
export interface GroupValue {
  readonly name: string;
  readonly syntax: ast.Expression;
  readonly value: Expression;
}

/** One item of STATS, such as `MAX(x) - MIN(x) WHERE ok`. Its aggregate calls are added to `calls`. */
export class AggregateItem implements Aggregation {
  readonly #item: ast.AggregateField;
  readonly #keys: readonly GroupValue[];
  readonly #calls: AggregateCall[];
  readonly #input: Pipeline;
  #filter: Expression | undefined;
  #hasAggregate = false;

  constructor(item: ast.AggregateField, keys: readonly GroupValue[], calls: AggregateCall[], input: Pipeline) {
    this.#item = item;
    this.#keys = keys;
    this.#calls = calls;
    this.#input = input;
  }

  /** The item as an expression over the keys and the results of the calls. */
  async resolve(): Promise<Expression> {
    const { expression, filter, span } = this.#item;
    this.#filter = filter && (await resolveCondition(filter, this.#input));
    const value = await resolve(expression, this.#input, this.#outsideAggregates);
    if (filter && value !== INVALID && !this.#hasAggregate) {
      return this.#problem(
        span,
        `WHERE clause allowed only for aggregate functions, none found in [${this.#text(span)}]`,
      );
    }
    return value;
  }

  column(name: string, span: ast.Span): Expression {
    return this.#input.read({ name, span });
  }

  add(call: Omit<AggregateCall, "filter">): Expression {
    const added = { ...call, filter: this.#filter };
    const same = this.#calls.find((other) => isSameCall(other, added));
    if (!same) this.#calls.push(added);
    return reference((same ?? added).attribute);
  }

  async restrict(aggregated: Expression, condition: Expression): Promise<Expression> {
    const { analysis } = this.#input;
    const filter = this.#filter
      ? await new Calls(analysis, this.#item.span).named("AND", this.#filter, condition)
      : condition;
    const read = attributesIn(aggregated);
    const copies = new Map<Attribute, Expression>();
    for (const call of this.#calls.filter(({ attribute }) => read.has(attribute))) {
      const attribute = analysis.attribute(call.attribute.label, call.attribute.type);
      this.#calls.push({ ...call, attribute, filter });
      copies.set(call.attribute, reference(attribute));
    }
    return substitute(aggregated, copies);
  }

  readonly #outsideAggregates: Override = { isOverGroups: true, resolve: (node) => this.#overGroups(node) };

  #overGroups(node: ast.Expression): ReturnType<Override["resolve"]> {
    if (node.kind === "literal") return undefined;
    const key =
      this.#keys.find(({ name }) => node.kind === "name" && node.name === name) ??
      this.#keys.find(({ syntax }) => isSameSyntax(syntax, node));
    if (key) return key.value;
    if (node.kind === "call") {
      const definition = definitionOf(node);
      return definition && definition.kind !== "scalar" ? this.#aggregate(node, definition) : undefined;
    }
    if (node.kind === "in_subquery")
      return this.#problem(node.span, "an IN subquery must stand inside the aggregate function");
    if (node.kind !== "name") return undefined;
    const value = this.#input.read(node);
    // The constant outlives the grouping, but its column does not.
    if (value.kind === "literal") return value.column ? literal(value.type, value.constant) : value;
    return this.#problem(
      node.span,
      `column [${node.name}] must appear in the STATS BY clause or be used in an aggregate function`,
    );
  }

  async #aggregate(node: ast.Call, definition: FunctionDefinition): Promise<Expression> {
    this.#hasAggregate = true;
    const refuseNested = (inner: ast.Expression): Expression | undefined => {
      if (inner.kind !== "call" || (definitionOf(inner)?.kind ?? "scalar") === "scalar") return undefined;
      const problem = `nested aggregations [${this.#text(inner.span)}] not allowed inside other aggregations [${this.#text(node.span)}]`;
      return this.#problem(inner.span, problem);
    };
    const nodes = argumentsOf(node);
    const args: Expression[] = [];
    for (const [at, argument] of nodes.entries()) {
      const override = definition.parameters[at]?.aggregated
        ? this.#outsideAggregates
        : { isOverGroups: false, resolve: refuseNested };
      args.push(await resolve(argument, this.#input, override));
    }
    return new Calls(this.#input.analysis, node.span, this).make(definition, args, textsOf(nodes, this.#input));
  }

  #text(span: ast.Span): string {
    return this.#input.analysis.textOf(span);
  }

  #problem(span: ast.Span, message: string): Expression {
    return this.#input.analysis.problems.add(span, message);
  }
}

/** Finds the common repeats, such as the count inside AVG beside a COUNT of the same column. */
function isSameCall(a: AggregateCall, b: AggregateCall): boolean {
  const isSameArgument = (argument: Expression, at: number): boolean => {
    const other = b.args[at];
    return argument.kind === "reference" && other?.kind === "reference" && argument.attribute === other.attribute;
  };
  return (
    a.definition === b.definition &&
    a.filter === b.filter &&
    a.args.length === b.args.length &&
    a.args.every(isSameArgument)
  );
}

function isSameSyntax(a: ast.Expression, b: ast.Expression): boolean {
  const shape = (node: ast.Expression): string =>
    JSON.stringify(node, (key, value) => {
      if (key === "span") return undefined;
      if (typeof value === "bigint") return `${value}n`;
      return value instanceof Map ? [...value] : value;
    });
  return a.kind === b.kind && shape(a) === shape(b);
}
