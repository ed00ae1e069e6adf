import type { Constant, OptionMap } from "../../types.ts";
import { CallProblem } from "../definition.ts";
import { readOptions } from "../read-options.ts";

type OptionValue = string | number | boolean;
export type MatchOptions = Readonly<Record<string, OptionValue>>;

interface Rule {
  readonly expected: string;
  readonly shape: RegExp;
  readonly read: (written: string) => OptionValue;
}

const FLAG: Rule = { expected: "true or false", shape: /^(?:true|false)$/i, read: (written) => /^t/i.test(written) };
const NAME: Rule = { expected: "a name", shape: /./, read: String };

const RULES: Readonly<Record<string, Rule>> = {
  analyzer: NAME,
  auto_generate_synonyms_phrase_query: FLAG,
  boost: { expected: "a number that is not negative", shape: /^\d*\.?\d+(?:e[+-]?\d+)?$/i, read: Number },
  fuzziness: {
    expected: "0, 1, 2, AUTO or AUTO:low,high",
    shape: /^(?:[012]|auto(?::\d+,\d+)?)$/i,
    read: (written) => written.toUpperCase(),
  },
  fuzzy_rewrite: NAME,
  fuzzy_transpositions: FLAG,
  lenient: FLAG,
  max_expansions: { expected: "a whole number above 0", shape: /^[1-9]\d{0,8}$/, read: Number },
  minimum_should_match: {
    expected: "a count or a percentage, such as 2, -1, 75% or 3<90%",
    shape: /^(?:-?\d+%?|\d+<-?\d+%?(?: +\d+<-?\d+%?)*)$/,
    read: String,
  },
  operator: { expected: "AND or OR", shape: /^(?:and|or)$/i, read: (written) => written.toUpperCase() },
  prefix_length: { expected: "a whole number", shape: /^\d{1,9}$/, read: Number },
  zero_terms_query: { expected: "none or all", shape: /^(?:none|all)$/i, read: (written) => written.toLowerCase() },
};

/** Checks the options of MATCH, and gives them as the Query DSL takes them. Throws `CallProblem`. */
export function matchOptions(given: OptionMap): MatchOptions {
  const options = readOptions({ type: "map", constant: given }, Object.keys(RULES));
  return Object.fromEntries([...options].map(([name, value]) => [name, readOption(name, value)]));
}

function readOption(name: string, value: Constant): OptionValue {
  const { expected, shape, read } = RULES[name] as Rule;
  const written = typeof value === "object" ? "" : String(value).trim();
  if (shape.test(written)) return read(written);
  throw new CallProblem(`Invalid option [${name}]: expected ${expected}${written && `, found [${written}]`}`);
}

/** How many of a query's words must occur. */
export function requiredWords({ operator, minimum_should_match: rule }: MatchOptions, words: number): number {
  if (operator === "AND") return words;
  if (rule === undefined || words === 1) return 1;
  // In `3<90%`, the part after the sign applies to queries of more than 3 words. Shorter ones need every word.
  const applying = [...String(rule).matchAll(/(?:(\d+)<)?(-?)(\d+)(%?)/g)].findLast(
    ([, above]) => words > Number(above ?? 0),
  );
  if (!applying) return words;
  const [, , negative, amount, percent] = applying;
  const count = percent ? Math.floor((words * Number(amount)) / 100) : Number(amount);
  return Math.max(1, negative ? words - count : count);
}

/** How many edits may lie between a query's word and one that it matches. */
export function allowedEdits({ fuzziness = "0" }: MatchOptions, word: string): number {
  if (!String(fuzziness).startsWith("AUTO")) return Number(fuzziness);
  const [low = 3, high = 6] = String(fuzziness).match(/\d+/g)?.map(Number) ?? [];
  const { length } = [...word];
  return length < low ? 0 : length < high ? 1 : 2;
}
