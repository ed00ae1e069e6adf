import { folded } from "../../../connectors/support/folded.ts";
import { is, isName, type Token, tokenFrom, tokensOf } from "./tokens.ts";

const QUERY_START = /^(?:select|from|with|values|table|describe|desc|summarize|show|unpivot|[(;])$/;

/** What a message speaks of, and the word or sign that begins it. */
const SUBJECTS: readonly (readonly [message: RegExp, token: RegExp])[] = [
  [/in EXCLUDE list/, /^exclude$/],
  [/in REPLACE list/, /^replace$/],
  [/was selected but/, /^columns$/],
  [/side of join/, /^using$/],
  [/^GROUP BY/, /^group$/],
  [/ORDER BY/, /^order$/],
  [/QUALIFY/, /^qualify$/],
  [/ASOF/, /^asof$/],
  [/^Set operations/, /^(?:union|intersect|except)$/],
  [/^Collation/, /^collate$/],
  [/^window/, /^over$/],
  [/^Sample/, /sample$/],
  [/^QUANTILE/, /^(?:quantile|percentile)/],
  [/^Positional reference/, /^#$/],
  [/^Mixing named/, /^(?:\$\d*|\?)$/],
  [/A PIVOT must/, /^pivot/],
  [/^(?:\*|STAR) expression|star expression|Overflow in multiplication/, /^\*$/],
  [/^Overflow in addition/, /^\+$/],
  [/^Overflow in subtraction/, /^-$/],
  [/^Division by zero/, /^(?:\/\/?|%)$/],
];

/**
 * For an error that DuckDB gives no position: the offset of the name, clause or string that its message speaks of.
 * Failing those, where the statement begins.
 */
export function placeOf(query: string, message: string): number {
  const tokens = tokensOf(query);
  const [sentence = ""] = message.split("\n");
  const subject = SUBJECTS.find(([about]) => about.test(sentence))?.[1];
  const subjects = tokens.filter((token) => isBare(token, subject));
  const [, inQuotes, inBrackets] = /"([^"]+)"|\[([^\]]+)\]/.exec(sentence) ?? [];
  const name = folded(inQuotes ?? inBrackets ?? "");
  const after = tokens.filter(({ start }) => start >= (subjects[0]?.start ?? 0));
  const named = [name, name.split(".")[0]].flatMap((wanted) =>
    after.filter(({ value }) => value && folded(value) === wanted),
  );
  const strings = tokens.filter(
    ({ kind, value }) => kind === "string" && value && folded(sentence).includes(folded(value)),
  );
  const starts = tokens.filter((_, at) => at === 0 || is(tokens[at - 1], ";"));
  const start = starts.find((token) => !isBare(token, QUERY_START)) ?? starts[0];
  return (named[0] ?? only(subjects) ?? only(strings) ?? start)?.start ?? 0;
}

/** Where the token at `start` ends, with the further parts of a name such as `t.host."first name"`. */
export function endOfName(query: string, start: number): number {
  let token = tokenFrom(query, start);
  if (token?.start !== start) return start;
  while (isName(token) && query[token.end] === ".") {
    const next = tokenFrom(query, token.end + 1);
    if (next?.start !== token.end + 1) break;
    token = next;
  }
  return token.end;
}

function isBare({ kind, value }: Token, pattern: RegExp | undefined): boolean {
  return kind !== "string" && kind !== "quoted" && pattern?.test(value) === true;
}

function only(tokens: readonly Token[]): Token | undefined {
  return tokens.length === 1 ? tokens[0] : undefined;
}
