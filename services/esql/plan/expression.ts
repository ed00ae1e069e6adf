import type { ColumnType, Days } from "../../../connectors/contract/column.ts";
import type { FieldSearch } from "../../../connectors/contract/search.ts";
import type { Position } from "../../language/position.ts";
import type { ScalarFunction } from "../functions/definition.ts";
import type { Constant, EsqlType } from "../types.ts";

/** A column of the plan. Its identity is the object; KEEP, DROP and RENAME only change which names point at it. */
export interface Attribute {
  readonly id: number;
  /** For explained plans. */
  readonly label: string;
  readonly type: ColumnType;
  readonly days?: Days | undefined;
}

/** The place in the query that a warning points at. */
export interface Site {
  readonly text: string;
  position(): Position;
  /** For a search whose text does not name its field. */
  readonly fieldChosenBy?: FieldSearch["chosenBy"];
}

export interface Reference {
  readonly kind: "reference";
  readonly type: ColumnType;
  readonly constant: undefined;
  readonly attribute: Attribute;
}

export interface Literal {
  readonly kind: "literal";
  readonly type: EsqlType;
  readonly constant: Constant;
  /** Set if the query named a column that has this value on every row. */
  readonly column?: Attribute;
}

export interface Call {
  readonly kind: "call";
  readonly type: EsqlType;
  readonly constant: undefined;
  readonly definition: ScalarFunction;
  readonly args: readonly Expression[];
  readonly site: Site;
}

export type Expression = Reference | Literal | Call;

export function reference(attribute: Attribute): Reference {
  return { kind: "reference", type: attribute.type, constant: undefined, attribute };
}

export function literal(type: EsqlType, constant: Constant): Literal {
  return { kind: "literal", type, constant };
}

/** A call whose arguments already have the types that it takes. */
export function call(definition: ScalarFunction, type: EsqlType, args: readonly Expression[], site: Site): Call {
  return { kind: "call", type, constant: undefined, definition, args, site };
}

export function isCall<Name extends string>(
  expression: Expression,
  ...names: readonly Name[]
): expression is Call & { readonly definition: { readonly name: Name } } {
  return expression.kind === "call" && (names as readonly string[]).includes(expression.definition.name);
}

/** The expression and all that is inside it. */
export function nodesOf(expression: Expression): Expression[] {
  const nodes = [expression];
  for (const node of nodes) if (node.kind === "call") for (const argument of node.args) nodes.push(argument);
  return nodes;
}

export function attributesIn(...expressions: readonly (Expression | undefined)[]): Set<Attribute> {
  const nodes = expressions.flatMap((expression) => (expression ? nodesOf(expression) : []));
  return new Set(nodes.filter((node) => node.kind === "reference").map(({ attribute }) => attribute));
}

export function readsOnly(expression: Expression, allowed: { has(attribute: Attribute): boolean }): boolean {
  return [...attributesIn(expression)].every((attribute) => allowed.has(attribute));
}

export function conjunctsOf(condition: Expression): Expression[] {
  return isCall(condition, "AND") ? condition.args.flatMap(conjunctsOf) : [condition];
}

/** Puts other expressions in place of references. A call that thereby gets a null it does not handle becomes null. */
export function substitute(expression: Expression, replacements: ReadonlyMap<Attribute, Expression>): Expression {
  if (expression.kind === "literal") return expression;
  if (expression.kind === "reference") return replacements.get(expression.attribute) ?? expression;
  const args = expression.args.map((argument) => substitute(argument, replacements));
  if (args.every((argument, at) => argument === expression.args[at])) return expression;
  const isNull = !expression.definition.handlesNull && args.some(({ constant }) => constant === null);
  return isNull ? literal(expression.type, null) : { ...expression, args };
}
