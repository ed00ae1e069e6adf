import { type Need, NO_NEED } from "../../../connectors/contract/predicate.ts";
import { parseIp } from "../../../connectors/values/ip.ts";
import { matchNeed, phraseNeed } from "../../language/search/word-needs.ts";
import { matchOptions, phraseOptions } from "../functions/full-text/match-options.ts";
import type { Attribute, Call, Expression } from "../plan/expression.ts";
import { type EsqlType, isOneOf, type OptionMap, STRING } from "../types.ts";
import { faithfulView } from "./column-view.ts";
import { isFieldSearch } from "./search.ts";

/** Numbers of so many digits fit the type. */
const WHOLE_NUMBERS: Partial<Record<EsqlType, RegExp>> = {
  integer: /^-?\d{1,9}$/,
  long: /^-?\d{1,18}$/,
  unsigned_long: /^\d{1,19}$/,
};

/** What the searches in a condition need of a row for it to be true. `places` numbers the attributes that it reads. */
export function needOf(condition: Expression, places: ReadonlyMap<Attribute, number>): Need {
  if (condition.kind !== "call") return condition.constant === false ? { least: 1, of: [] } : NO_NEED;
  const { definition, args } = condition;
  if (isFieldSearch(condition) && args[0]?.constant === null) return { least: 1, of: [] };
  const each = (operands: readonly Expression[]): Need[] => operands.map((operand) => needOf(operand, places));
  switch (definition.name) {
    case "AND":
      return { least: args.length, of: each(args) };
    case "OR":
      return { least: 1, of: each(args) };
    case "$AT_LEAST":
      return { least: Number(args[0]?.constant), of: each(args.slice(1)) };
    case "$SCORED":
    case "$IS_TRUE":
      return needOf(args[0] as Expression, places);
    case ":":
    case "MATCH":
    case "MATCH_PHRASE":
      return searchNeed(condition, places);
    default:
      return NO_NEED;
  }
}

function searchNeed({ definition, args }: Call, places: ReadonlyMap<Attribute, number>): Need {
  const [field, query, given] = args as [Expression, Expression, Expression?];
  const attribute = faithfulView(field)?.attribute;
  if (!attribute || query.kind !== "literal" || (given && given.kind !== "literal")) return NO_NEED;
  const [at, written] = [places.get(attribute) as number, String(query.constant)];
  const options = (given?.constant ?? new Map()) as OptionMap;
  if (isOneOf(field.type, STRING)) {
    if (definition.name !== "MATCH_PHRASE") return matchNeed(at, field.type, written, matchOptions(options));
    return field.type === "text" ? phraseNeed(at, written, phraseOptions(options)) : { at, value: written };
  }
  if (field.type !== attribute.type) return NO_NEED;
  if (field.type === "ip") {
    const value = query.constant instanceof Uint8Array ? query.constant : parseIp(written);
    return value ? { at, value } : NO_NEED;
  }
  return WHOLE_NUMBERS[field.type]?.test(written) ? { at, value: BigInt(written) } : NO_NEED;
}
