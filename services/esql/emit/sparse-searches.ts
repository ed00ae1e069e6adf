// A search without a field tests thousands of columns, of which a batch fills few. It finds nothing in the others.
import type { Relation } from "../../engine/relation.ts";
import { type Attribute, type Call, type Expression, isCall, literal } from "../plan/expression.ts";
import { isFieldSearch } from "../pushdown/search.ts";
import type { OptionMap } from "../types.ts";
import { nameOf } from "./emitter.ts";

/** The attributes that the expressions cannot do without. They may read others, but only to search them. */
export function attributesNeededBy(expressions: readonly (Expression | undefined)[]): Set<Attribute> {
  const needed = new Set<Attribute>();
  function visit(expression: Expression | undefined): void {
    if (expression?.kind === "reference") needed.add(expression.attribute);
    else if (expression?.kind === "call" && !searchedBy(expression)) expression.args.forEach(visit);
  }
  expressions.forEach(visit);
  return needed;
}

/** The same expression for rows in which only the attributes that `hasValues` have any. */
export function withoutFutileSearches(
  expression: Expression,
  hasValues: (attribute: Attribute) => boolean,
): Expression {
  if (expression.kind !== "call") return expression;
  const nothing = (): Expression => literal(expression.type, expression.type === "double" ? 0 : false);
  const field = searchedBy(expression);
  if (field) return field.kind === "reference" && hasValues(field.attribute) ? expression : nothing();
  const args = expression.args.map((argument) => withoutFutileSearches(argument, hasValues));
  if (args.every((argument, at) => argument === expression.args[at])) return expression;
  if (!isCall(expression, "OR", "$BEST_SCORE")) return { ...expression, args };
  // No score is below 0.
  const left = args.filter(({ constant }) => constant !== false && constant !== 0);
  return left.length === 0 ? nothing() : { ...expression, args: left.length > 1 ? left : [...left, nothing()] };
}

/** The same expression for rows that may lack the columns that it only searches. */
export function overRows(expression: Expression, { columns }: Relation): Expression {
  return withoutFutileSearches(expression, (attribute) => columns.has(nameOf(attribute)));
}

/** The column or the null that a search looks in, unless it may hold where there is no value. */
function searchedBy(expression: Call): Expression | undefined {
  if (!isFieldSearch(expression)) return undefined;
  const [field, , options] = expression.args;
  const mayMatchAll = (options?.constant as OptionMap | undefined)?.has("zero_terms_query");
  return mayMatchAll ? undefined : field;
}
