import { is, isName, type Token } from "../../sql/syntax/tokens.ts";
import { PostgresError, positionIn, STATE } from "../errors.ts";

/** Walks the tokens of one statement. */
export class TokenCursor {
  readonly source: string;
  readonly #tokens: readonly Token[];
  #at = 0;

  constructor(source: string, tokens: readonly Token[]) {
    this.source = source;
    this.#tokens = tokens;
  }

  peek(ahead = 0): Token | undefined {
    return this.#tokens[this.#at + ahead];
  }

  next(): Token {
    const token = this.peek() ?? this.fail();
    this.#at++;
    return token;
  }

  /** Takes all of these words in a row, or none. */
  accept(...words: readonly string[]): boolean {
    const isThere = words.every((word, at) => is(this.peek(at), word));
    if (isThere) this.#at += words.length;
    return isThere;
  }

  acceptOne(...words: readonly string[]): string | undefined {
    return is(this.peek(), ...words) ? this.next().value : undefined;
  }

  expect(...words: readonly string[]): void {
    if (!this.accept(...words)) this.fail();
  }

  name(): string {
    return isName(this.peek()) ? this.next().value : this.fail();
  }

  /** Takes what lies between a pair of parentheses. */
  enclosed(): readonly Token[] {
    this.expect("(");
    const start = this.#at;
    for (let depth = 1; depth > 0; ) {
      const token = this.next();
      depth += Number(is(token, "(")) - Number(is(token, ")"));
    }
    return this.#tokens.slice(start, this.#at - 1);
  }

  rest(): readonly Token[] {
    const rest = this.#tokens.slice(this.#at);
    this.#at = this.#tokens.length;
    return rest;
  }

  /** Gives `result` if nothing is left. */
  end<Result>(result: Result): Result {
    return this.peek() ? this.fail() : result;
  }

  fail(): never {
    const token = this.peek();
    const where = token
      ? `or near "${this.source.slice(token.start, Math.min(token.end, token.start + 100))}"`
      : "end of input";
    throw this.error(STATE.syntax, `syntax error at ${where}`);
  }

  error(code: string, message: string): PostgresError {
    return new PostgresError(
      code,
      message,
      positionIn({ source: this.source, offset: this.peek()?.start ?? this.#tokens.at(-1)?.end ?? 0 }),
    );
  }
}
