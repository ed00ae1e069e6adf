import type { ColumnType } from "../../../connectors/contract/column.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { type EsqlType, INSTANT, isOneOf, NUMERIC, type OptionMap, ORDERED, STRING } from "../types.ts";
import {
  type Argument,
  type CallContext,
  CallProblem,
  defineFunction,
  type Operand,
  type Parameter,
  type ScalarFunction,
} from "./definition.ts";
import { matchOptions } from "./full-text/match-options.ts";
import { valueTest } from "./full-text/match-value.ts";
import { matchWordsSql } from "./full-text/match-words.ts";
import { anyValueSql } from "./pattern-operators.ts";

export { matchOptions };

const FIELD_AND_QUERY: readonly Parameter[] = [
  { name: "field", accepts: ORDERED, values: "any" },
  { name: "query", accepts: ORDERED, constant: true },
];

function canSearch(field: EsqlType, query: EsqlType): boolean {
  if (field === query || field === "null" || isOneOf(query, STRING)) return true;
  return [NUMERIC, INSTANT].some((family) => isOneOf<EsqlType>(field, family) && isOneOf<EsqlType>(query, family));
}

/** What holds wherever the search runs, on a cluster or here. */
function checkMatch(args: readonly Argument[]): EsqlType {
  const [field, query, options] = args as readonly [Argument, Argument, Argument?];
  if (query.constant === null || Array.isArray(query.constant)) {
    throw new CallProblem("the query of a search must be one value, and not null");
  }
  if (!canSearch(field.type, query.type)) {
    throw new CallProblem(`a field of type [${field.type}] cannot be searched with a query of type [${query.type}]`);
  }
  if (options?.constant) matchOptions(options.constant as OptionMap);
  return "boolean";
}

function matchSql([field, query, given]: readonly [Operand, Operand, ...Operand[]], context: CallContext): Sql {
  if (field.constant === null) return sql`false`;
  const options = given?.constant ? matchOptions(given.constant as OptionMap) : {};
  // Any analyzer will do if the search goes to a cluster, and that is not yet decided.
  if (context.rehearsal && options.analyzer !== undefined) return sql`false`;
  if (isOneOf(field.type, STRING)) {
    return sql`coalesce(${matchWordsSql(field, String(query.constant), options, context)}, false)`;
  }
  const test = valueTest(field.type as ColumnType, query, context.timeZone);
  if (test) return anyValueSql(field, test);
  if (options.lenient) return sql`false`;
  throw new CallProblem(
    `Cannot convert string [${query.constant}] to [${field.type.toUpperCase()}]; set {"lenient": true} to match nothing instead`,
  );
}

const traits = { returns: checkMatch, handlesNull: true, toSql: matchSql } as const;

export const fullTextFunctions: readonly ScalarFunction[] = [
  defineFunction({
    ...traits,
    name: "MATCH",
    group: "full-text",
    summary:
      "Whether text holds any word of the query, whatever the case, or a value of another type equals it. Any value of a multi-value counts, and null gives false.",
    parameters: [...FIELD_AND_QUERY, { name: "options", accepts: ["map"], optional: true, constant: true }],
    examples: [
      { call: 'MATCH(TO_TEXT("Connection timed out"), "connection refused")', result: true },
      { call: 'MATCH(TO_TEXT("Connection timed out"), "connection refused", {"operator": "AND"})', result: false },
      { call: 'MATCH(TO_TEXT("Connection timed out"), "conection", {"fuzziness": "AUTO"})', result: true },
    ],
  }),
  defineFunction({
    ...traits,
    name: ":",
    group: "operator",
    summary: "MATCH without options.",
    parameters: FIELD_AND_QUERY,
    examples: [{ call: "[200, 404] : 404", result: true }],
  }),
];
