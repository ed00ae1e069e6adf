import { isSqlKeyword } from "../../completion/quote-name.ts";
import { closestNames } from "../../language/closest-names.ts";
import { is, type Token, tokensOf } from "./tokens.ts";

const CLAUSE_WORDS = "SELECT FROM WHERE GROUP HAVING QUALIFY ORDER LIMIT OFFSET JOIN UNION BETWEEN DESC".split(" ");

export interface Misspelling {
  /** In bytes, as in DuckDB's errors. */
  readonly offset: number;
  readonly message: string;
}

/** The parser takes the `WHER` of `FROM t WHER a` for an alias, and so fails only at the word after it. */
export function misspeltKeyword(query: string, errorOffset: number): Misspelling | undefined {
  const failedAt = Buffer.from(query).subarray(0, errorOffset).toString().length;
  const tokens = tokensOf(query).filter(({ start }) => start <= failedAt);
  for (const [place, { kind, value, start, end }] of [...tokens.entries()].slice(-2)) {
    const mayBeClause = kind === "word" && !isSqlKeyword(value) && !needsOperand(tokens[place - 1]);
    const [meant] = mayBeClause ? closestNames(value, CLAUSE_WORDS) : [];
    if (meant === undefined || meant.toLowerCase() === value) continue;
    const message = `syntax error at or near "${query.slice(start, end)}", did you mean [${meant}]?`;
    return { offset: Buffer.byteLength(query.slice(0, start)), message };
  }
  return undefined;
}

function needsOperand(token: Token | undefined): boolean {
  if (token?.kind === "symbol") return !is(token, ")", "*");
  return (
    token?.kind === "word" &&
    isSqlKeyword(token.value) &&
    !is(token, "all", "asc", "desc", "end", "false", "null", "true")
  );
}
