import type { Span } from "./ast.ts";

export type TokenKind =
  /** A keyword or a bare name. */
  | "word"
  | "quoted_name"
  | "string"
  | "whole"
  | "fraction"
  | "parameter"
  | "symbol"
  /** An unquoted index or dataset pattern. */
  | "source"
  /** One dot-free part of a column pattern, with its backticks. */
  | "name_pattern"
  | "invalid"
  | "end";

export interface Token extends Span {
  readonly kind: TokenKind;
  /** The content of a string or quoted name, what is wrong with an invalid token, and otherwise the text itself. */
  readonly value: string;
}

/** What text means depends on the command: `logs-*` is one token after FROM, and three in an expression. */
export type LexerMode = "expression" | "source" | "name_pattern";

type Rule = readonly [TokenKind, RegExp];

const EXPRESSION_RULES: readonly Rule[] = [
  ["word", /[A-Za-z]\w*|[_@]\w+/y],
  ["fraction", /(?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+/iy],
  ["whole", /\d+/y],
  ["parameter", /\?\??(?:[A-Za-z_]\w*|\d+)?/y],
  ["symbol", /::|[=!<>]=|<>|=~|\|\||&&|./suy],
];

const RULES: Readonly<Record<LexerMode, readonly Rule[]>> = {
  expression: EXPRESSION_RULES,
  source: [["source", /(?![`'?])(?:[^ \t\r\n"=|,[\]()/;]|\/(?![/*])|;(?![ \t\r\n]|$))+/y], ...EXPRESSION_RULES],
  name_pattern: [["name_pattern", /(?:[A-Za-z*][\w*]*|[_@][\w*]+|`(?:[^`]|``)+`)+/y], ...EXPRESSION_RULES],
};

const ESCAPES: Readonly<Record<string, string>> = { '"': '"', "\\": "\\", n: "\n", r: "\r", t: "\t" };

/** The first token at or after `offset`. It never throws: a mistake is an `invalid` token. */
export function readToken(text: string, offset: number, mode: LexerMode = "expression"): Token {
  const start = skipBlanksAndComments(text, offset);
  if (start >= text.length) return { kind: "end", value: "", start, end: start };
  if (text.startsWith("/*", start)) return invalid(start, text.length, "this comment is never closed; end it with */");
  if (text.startsWith('"""', start)) return readTripleQuoted(text, start);
  if (text[start] === '"') return readString(text, start);
  for (const [kind, pattern] of RULES[mode]) {
    const value = matchAt(pattern, text, start);
    if (value === "`") break;
    if (value !== undefined) return { kind, value, start, end: start + value.length };
  }
  return readQuotedName(text, start);
}

function matchAt(pattern: RegExp, text: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0];
}

function invalid(start: number, end: number, problem: string): Token {
  return { kind: "invalid", value: problem, start, end };
}

/** Stops at a comment that is never closed. A byte-order mark counts as a blank. */
function skipBlanksAndComments(text: string, offset: number): number {
  let at = offset;
  for (;;) {
    const skipped = matchAt(/[ \t\r\n\uFEFF]+|\/\/[^\r\n]*/y, text, at)?.length ?? blockCommentLength(text, at);
    if (skipped === 0) return at;
    at += skipped;
  }
}

function blockCommentLength(text: string, start: number): number {
  if (!text.startsWith("/*", start)) return 0;
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let open = 0;
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    open += mark[0] === "/*" ? 1 : -1;
    if (open === 0) return marks.lastIndex - start;
  }
  return 0;
}

function readString(text: string, start: number): Token {
  let value = "";
  let at = start + 1;
  for (; at < text.length && text[at] !== "\n" && text[at] !== "\r"; at++) {
    if (text[at] === '"') return { kind: "string", value, start, end: at + 1 };
    const character = text[at] === "\\" ? ESCAPES[text.charAt(++at)] : text[at];
    if (character === undefined) {
      const problem = `unknown escape [${text.slice(at - 1, at + 1)}] in a string; double the backslash, or use """triple quotes"""`;
      return invalid(at - 1, Math.min(at + 1, text.length), problem);
    }
    value += character;
  }
  return invalid(start, at, 'this string is not closed on its line; end it with ", and write a line break as \\n');
}

function readTripleQuoted(text: string, start: number): Token {
  const quoted = matchAt(/"""[^\r\n]*?"{3,5}/y, text, start);
  if (quoted === undefined) return invalid(start, start + 3, 'this string is not closed on its line; end it with """');
  return { kind: "string", value: quoted.slice(3, -3), start, end: start + quoted.length };
}

function readQuotedName(text: string, start: number): Token {
  let close = text.indexOf("`", start + 1);
  while (close >= 0 && text[close + 1] === "`") close = text.indexOf("`", close + 2);
  if (close < 0) return invalid(start, text.length, "this name is never closed; end it with `");
  if (close === start + 1) return invalid(start, close + 1, "a name cannot be empty");
  return { kind: "quoted_name", value: text.slice(start + 1, close).replaceAll("``", "`"), start, end: close + 1 };
}
