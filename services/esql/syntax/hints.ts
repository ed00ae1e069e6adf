import { isProcessingCommand, RESERVED_WORDS } from "./keywords.ts";
import type { Token } from "./lexer.ts";

const DOUBLE_QUOTES = 'Strings take straight double quotes: "text"';
const NAME_WITH_EQUALS = "Name a column with [name = expression], or use RENAME; sources have no aliases";
const JOINS = "The joins are LOOKUP JOIN, LEFT OUTER JOIN and INNER JOIN, each after a pipe";
const COMMENTS = "Comments start with // or stand between /* and */";

/** Habits from SQL and other query languages, by the token at which they stop the parser. */
const HINT_AT: ReadonlyMap<string, string> = new Map([
  ["=", "Use [==] to compare"],
  ["<>", "Use [!=] for unequal"],
  ["=~", 'Use RLIKE for a regular expression, or TO_LOWER(x) == "text" to ignore case'],
  ["||", "Use CONCAT(a, b) to join strings, or OR for logic"],
  ["&&", "Use AND"],
  ["!", "Use NOT"],
  ["'", DOUBLE_QUOTES],
  ["“", DOUBLE_QUOTES],
  ["”", DOUBLE_QUOTES],
  ["‘", DOUBLE_QUOTES],
  ["\u00a0", "That is a no-break space; replace it with an ordinary one"],
  [";", "A query does not end with a semicolon"],
  ["#", COMMENTS],
  ["SELECT", "ES|QL starts with the source: FROM logs | WHERE status >= 500 | KEEP host. Send SQL to /_sql"],
  ["AS", `${NAME_WITH_EQUALS}. Cast with [value::type]`],
  ["BETWEEN", "Write [x >= low AND x <= high]"],
  ["ILIKE", 'Write [TO_LOWER(x) LIKE "pattern"]'],
  ["WHEN", "Write CASE(condition, value, otherwise)"],
  ["OVER", "Use INLINE STATS … BY for an aggregate on every row"],
  ["OFFSET", "There is no OFFSET; filter on the sort key instead"],
  ["GROUP", "Group with [| STATS aggregate BY key]"],
  ["ORDER", "Sort with [| SORT key]"],
  ["HAVING", "Put [| WHERE condition] after STATS"],
  ["UNION", "List the sources in one FROM: FROM a, b"],
  ["DISTINCT", "Use COUNT_DISTINCT(x) to count different values, or [STATS BY x] to list them"],
  ["JOIN", JOINS],
  ["RIGHT", JOINS],
  ["FULL", JOINS],
  ["CROSS", JOINS],
]);

/** The same, for words that pass as a column name, so that the parser stops one token later. */
const HINT_AFTER: ReadonlyMap<string, string | undefined> = new Map([
  ["DISTINCT", HINT_AT.get("DISTINCT")],
  ["SELECT", "A subquery starts with FROM: (FROM hosts | KEEP name)"],
  ["INTERVAL", "Write a time span as [1 day]"],
]);

/** Whether a word belongs to another language's syntax or starts a command, and so is no time unit. */
export function isMisplacedKeyword(word: string): boolean {
  return HINT_AT.has(word) || isProcessingCommand(word);
}

/** Advice for a token that does not fit. `before` is the token ahead of it. */
export function hintFor(text: string, found: Token, before: Token | undefined): string | undefined {
  const word = keyOf(found);
  const line = text.slice(text.lastIndexOf("\n", found.start - 1) + 1, found.end + 1);
  if (/(^|\s)--(\s|$)/.test(line)) return COMMENTS;
  const hint = HINT_AFTER.get(keyOf(before)) ?? HINT_AT.get(word);
  if (hint) return hint;
  if (isProcessingCommand(word) && before && keyOf(before) !== "|") return `Put a pipe before ${word}`;
  if (RESERVED_WORDS.has(word)) return `As a column name, it needs backticks: \`${found.value}\``;
  if (before?.end === found.start && /^(-|\.\d|\p{L})/u.test(found.value) && /\w$/.test(before.value)) {
    return "A name with such characters needs backticks";
  }
  return undefined;
}

/** What a token is compared by: a word in upper case, a symbol as it is, and nothing for the rest. */
export function keyOf(token: Token | undefined): string {
  return token?.kind === "word" || token?.kind === "symbol" ? token.value.toUpperCase() : "";
}
