import type { Column } from "../../../connectors/contract/column.ts";
import type { FieldSearch, Search } from "../../../connectors/contract/search.ts";
import { formatIsoInstant } from "../../../connectors/values/dates/iso.ts";
import { formatIp } from "../../../connectors/values/ip.ts";
import { epochNanosOf } from "../functions/date/instant-operand.ts";
import { matchOptions, phraseOptions } from "../functions/full-text/match-options.ts";
import { termSearchOf } from "../functions/full-text.ts";
import { nearnessOf } from "../functions/scoring.ts";
import type { Attribute, Call, Expression } from "../plan/expression.ts";
import { INSTANT, isOneOf, type OptionMap } from "../types.ts";

type Columns = ReadonlyMap<Attribute, Column>;

const MATCHES = ["MATCH", ":", "$MATCH_SCORE"];
const PHRASES = ["MATCH_PHRASE", "$PHRASE_SCORE"];
const NESTED = ["$NESTED", "$NESTED_SCORE"];
const LEAVES = [...MATCHES, ...PHRASES, ...NESTED, "$TERMS", "$TERMS_SCORE"];
const JOINERS = ["AND", "OR", "NOT", "$AT_LEAST", "$TOTAL_SCORE", "$BEST_SCORE", "$SCORE_IF"];

const EVERYTHING: Search = { kind: "bool", least: 0 };
const NOTHING: Search = { kind: "bool", least: 1 };

/** Whether it is a verdict or a score that comes from searches of columns, and from nothing else. */
export function isSearch(expression: Expression): expression is Call {
  if (expression.kind !== "call") return false;
  const { definition, args } = expression;
  if (definition.name === "$NEARNESS") return args.every(({ kind }) => kind !== "call");
  if (LEAVES.includes(definition.name)) return isFieldSearch(expression);
  const operands = args.filter(({ kind, type }) => kind !== "literal" || type === "double");
  return JOINERS.includes(definition.name) && operands.length > 0 && operands.every(isSearch);
}

/** Whether it is the verdict or the score of a search of one column. */
export function isFieldSearch({ definition, args }: Call): boolean {
  return LEAVES.includes(definition.name) && (args[0]?.kind === "reference" || args[0]?.constant === null);
}

/** A search as a column for a cluster to fill. Undefined unless it reads only fields of the index. */
export function searchColumn(search: Call, name: string, columns: Columns): Column | undefined {
  const common = { name, type: search.type === "double" ? "double" : "boolean", singleValued: true } as const;
  if (search.definition.name !== "$NEARNESS") {
    const translated = translate(search, columns);
    return translated && { ...common, role: "search", search: translated };
  }
  const [vector, options, ...fields] = search.args as [Expression, Expression, ...Expression[]];
  const [only, second] = fields.filter(({ constant }) => constant !== null);
  const field = only && !second ? fieldName(only, columns) : undefined;
  return field === undefined
    ? undefined
    : { ...common, role: "nearness", nearness: { ...nearnessOf(vector, options), field } };
}

function translate(expression: Expression, columns: Columns): Search | undefined {
  if (expression.kind !== "call")
    return expression.constant === null ? undefined : expression.constant ? EVERYTHING : NOTHING;
  const { name } = expression.definition;
  if (LEAVES.includes(name)) return leafOf(expression, columns);
  if (!JOINERS.includes(name)) return undefined;
  const operands = expression.args.slice(name === "$AT_LEAST" ? 1 : 0).map((each) => translate(each, columns));
  if (!operands.every((each) => each !== undefined)) return undefined;
  switch (name) {
    case "AND":
      return { kind: "bool", filter: operands, least: 0 };
    case "NOT":
      return { kind: "bool", mustNot: operands, least: 0 };
    case "$BEST_SCORE":
      return { kind: "best", searches: operands };
    case "$SCORE_IF":
      return { kind: "bool", filter: operands.slice(0, 1), should: operands.slice(1), least: 0 };
    default:
      return { kind: "bool", should: operands, least: name === "$AT_LEAST" ? Number(expression.args[0]?.constant) : 1 };
  }
}

function leafOf(leaf: Call, columns: Columns): Search | undefined {
  const searched = leaf.args[0] as Expression;
  if (searched.constant === null) return NOTHING;
  const field = fieldName(searched, columns);
  if (field === undefined) return undefined;
  if (!NESTED.includes(leaf.definition.name)) return { ...testOf(leaf), field, chosenBy: leaf.site.fieldChosenBy };
  const [, search, options] = leaf.args as [Expression, Expression, Expression];
  const boost = (options.constant as OptionMap).get("boost") as number;
  return { kind: "nested", field, search: JSON.parse(String(search.constant)), boost };
}

function testOf(leaf: Call): Omit<FieldSearch, "field"> {
  const [, query, given] = leaf.args as [Expression, Expression, Expression?];
  const options = (given?.constant ?? new Map()) as OptionMap;
  const { name } = leaf.definition;
  if (MATCHES.includes(name)) return { kind: "match", query: queryText(query), options: matchOptions(options) };
  if (PHRASES.includes(name)) return { kind: "match_phrase", query: queryText(query), options: phraseOptions(options) };
  return termSearchOf(leaf.args);
}

function fieldName(expression: Expression, columns: Columns): string | undefined {
  const column = expression.kind === "reference" ? columns.get(expression.attribute) : undefined;
  return column?.role === "data" ? column.name : undefined;
}

function queryText({ type, constant }: Expression): string {
  if (constant instanceof Uint8Array) return formatIp(constant);
  return isOneOf(type, INSTANT) ? formatIsoInstant(epochNanosOf(constant as bigint, type), type) : String(constant);
}
