/** A piece of SQL, which DuckDB and PostgreSQL split alike. Blanks and comments make none. */
export interface Token {
  readonly kind: "word" | "quoted" | "string" | "number" | "parameter" | "symbol";
  /** A word in lower case, or a quoted name or string without its quotes and escapes. */
  readonly value: string;
  readonly start: number;
  readonly end: number;
}

const BLANK = /[ \t\n\r\f\v]+|--[^\n\r]*/y;
const WORD = /[A-Za-z_\u0080-\uffff][\w$\u0080-\uffff]*/y;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;
const PARAMETER = /\$\d+/y;
const DOLLAR_QUOTE = /\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/y;
const SYMBOL = /::|[-#]>>?|\|\||\/\/(?!\*)|[<>!]=|<>|!?~~?\*?|[\s\S]/y;
const COMMENT_EDGE = /\/\*|\*\//g;
const ESCAPE =
  /''|\\(?:((?:x[\da-fA-F]{1,2}|[0-7]{1,3})(?:\\(?:x[\da-fA-F]{1,2}|[0-7]{1,3}))*)|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|([\s\S]))/g;
const CONTROLS: Readonly<Record<string, string>> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

/** Never fails: a quote or a comment that is left open becomes one symbol, for the parser to refuse. */
export function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  for (let token = tokenFrom(text, 0); token; token = tokenFrom(text, token.end)) tokens.push(token);
  return tokens;
}

/** The first that starts at `offset` or after it. */
export function tokenFrom(text: string, offset: number): Token | undefined {
  let start = offset;
  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = start;
    return pattern.exec(text)?.[0];
  }
  const token = (kind: Token["kind"], value: string, end = start + value.length): Token =>
    end < 0 ? token("symbol", text.slice(start)) : { kind, value, start, end };
  while (true) {
    const end = text.startsWith("/*", start) ? endOfComment(text, start) : start + (take(BLANK)?.length ?? 0);
    if (end < 0) return token("symbol", "", end);
    if (end === start) break;
    start = end;
  }
  const first = text[start];
  if (first === undefined) return undefined;
  if (first === "'" || first === '"') {
    const end = endOfQuote(text, start, false);
    return token(
      first === "'" ? "string" : "quoted",
      text.slice(start + 1, end - 1).replaceAll(first + first, first),
      end,
    );
  }
  if ((first === "e" || first === "E") && text[start + 1] === "'") {
    const end = endOfQuote(text, start + 1, true);
    return token("string", unescaped(text.slice(start + 2, end - 1)), end);
  }
  const tag = take(DOLLAR_QUOTE);
  if (tag) {
    const close = text.indexOf(tag, start + tag.length);
    return token("string", text.slice(start + tag.length, close), close < 0 ? close : close + tag.length);
  }
  const word = take(WORD);
  if (word)
    return token(
      "word",
      word.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
    );
  const number = take(NUMBER);
  if (number) return token("number", number);
  const parameter = take(PARAMETER);
  return parameter ? token("parameter", parameter) : token("symbol", take(SYMBOL) as string);
}

/** Whether it is one of these keywords or symbols, and not a string or a quoted name that reads like one. */
export function is(token: Token | undefined, ...values: readonly string[]): boolean {
  return (token?.kind === "word" || token?.kind === "symbol") && values.includes(token.value);
}

export function isName(token: Token | undefined): token is Token {
  return token?.kind === "word" || token?.kind === "quoted";
}

function endOfQuote(text: string, start: number, hasEscapes: boolean): number {
  const quote = text[start];
  for (let at = start + 1; at < text.length; at++) {
    if (hasEscapes && text[at] === "\\") at++;
    else if (text[at] === quote && text[++at] !== quote) return at;
  }
  return -1;
}

function endOfComment(text: string, start: number): number {
  let depth = 0;
  COMMENT_EDGE.lastIndex = start;
  for (let edge = COMMENT_EDGE.exec(text); edge; edge = COMMENT_EDGE.exec(text)) {
    depth += edge[0] === "/*" ? 1 : -1;
    if (depth === 0) return COMMENT_EDGE.lastIndex;
  }
  return -1;
}

function unescaped(written: string): string {
  return written.replace(ESCAPE, (_, bytes?: string, short?: string, long?: string, other = "'") => {
    const point = short ?? long;
    if (point) return String.fromCodePoint(Number.parseInt(point, 16));
    if (!bytes) return CONTROLS[other] ?? other;
    return Buffer.from(bytes.split("\\").map((byte) => Number(byte[0] === "x" ? `0${byte}` : `0o${byte}`))).toString();
  });
}
