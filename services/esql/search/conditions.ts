import type { ScalarFunction } from "../functions/definition.ts";
import { SCORE_FUNCTIONS } from "../functions/full-text.ts";
import { scoreIf, totalScore } from "../functions/scoring.ts";
import { FUNCTIONS_BY_NAME } from "../functions/table.ts";
import { call, type Expression, isCall, literal, type Site } from "../plan/expression.ts";

export const NO_SCORE = literal("double", 0);

/** What the searches in a condition add to a row's score. `holds` if only rows that meet the condition are scored. */
export function scoresIn(condition: Expression, holds: boolean): Expression[] {
  if (condition.kind !== "call") return [];
  const { definition, args, site } = condition;
  const scorer = SCORE_FUNCTIONS.get(definition.name);
  if (scorer) return [call(scorer, "double", args, site)];
  if (definition.name === "$SCORED") return args.slice(1);
  if (definition.name === "OR") return args.flatMap((each) => scoresIn(each, false));
  const parts = isCall(condition, "AND") ? args.flatMap((each) => scoresIn(each, true)) : [];
  return holds || parts.length === 0 ? parts : [call(scoreIf, "double", [condition, sumOf(parts, site)], site)];
}

export function sumOf(scores: readonly Expression[], site: Site): Expression {
  const parts = scores.filter(({ constant }) => constant !== 0);
  return parts.length > 1 ? call(totalScore, "double", parts, site) : (parts[0] ?? NO_SCORE);
}

export function junctionOf(name: "AND" | "OR", conditions: readonly Expression[], site: Site): Expression {
  if (conditions.length > 1) return named(name, "boolean", conditions, site);
  return conditions[0] ?? literal("boolean", name === "AND");
}

/** A call of a function from the table, with arguments that already fit it. */
export function named(name: string, type: Expression["type"], args: readonly Expression[], site: Site): Expression {
  return call(FUNCTIONS_BY_NAME.get(name) as ScalarFunction, type, args, site);
}
