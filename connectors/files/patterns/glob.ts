import { SluiceError } from "../../contract/errors.ts";
import type { Token } from "./wildcards.ts";

export const METACHARACTER = /[*?[{]/;
/** A `]` in first place is one of the class's characters. */
export const CHARACTER_CLASS = /\[(?:[!^]|(?![!^]))[\s\S][^\]]*\]/u;

const SLASH = 47;
const MAX_RANGE_VALUES = 1024;
const PIECE = new RegExp(`${CHARACTER_CLASS.source}|\\*+|.`, "gsu");

/** `shown` is what error messages call the pattern. */
export function parseGlob(pattern: string, shown: string = pattern): Token[] {
  const fail = (cause: string): never => {
    throw new SluiceError("illegal_argument_exception", `Invalid glob pattern [${shown}]: ${cause}`);
  };
  const pieces: string[] = pattern.match(PIECE) ?? [];
  const tokens: Token[] = [];
  for (let at = 0; at < pieces.length; ) {
    const open = pieces.indexOf("{", at);
    const end = open < 0 ? pieces.length : open;
    tokens.push(...tokensOf(pieces.slice(at, end), { before: pieces[at - 1], after: pieces[end] }, fail));
    if (open < 0) break;
    const close = pieces.indexOf("}", open);
    if (close < 0) fail("a [{] is not closed. Write [[{]] for the character itself");
    const inside = pieces.slice(open + 1, close);
    if (inside.includes("{")) fail("braces cannot be nested");
    const neighbours = { before: pieces[open - 1], after: pieces[close + 1] };
    const options = rangeValues(inside.join(""), fail)?.map((text) => [text]) ?? splitAtCommas(inside);
    tokens.push({ kind: "alternatives", options: options.map((option) => tokensOf(option, neighbours, fail)) });
    at = close + 1;
  }
  return tokens;
}

type Fail = (cause: string) => never;

/** The pieces on either side; undefined at an end of the pattern. */
interface Neighbours {
  readonly before: string | undefined;
  readonly after: string | undefined;
}

function tokensOf(pieces: readonly string[], neighbours: Neighbours, fail: Fail): Token[] {
  const tokens: Token[] = [];
  let text = "";
  const add = (...more: Token[]): void => {
    tokens.push(...(text === "" ? [] : [literal(text)]), ...more);
    text = "";
  };
  for (let at = 0; at < pieces.length; at++) {
    const piece = pieces[at] as string;
    const startsSegment = (pieces[at - 1] ?? neighbours.before ?? "/") === "/";
    const next = pieces[at + 1] ?? neighbours.after;
    if (piece === "**" && startsSegment && pieces[at + 1] === "/") {
      add({ kind: "folders" });
      at++;
    } else if (piece === "**" && startsSegment && next === undefined && text.endsWith("/")) {
      // `x/**` matches `x` too.
      text = text.slice(0, -1);
      add({ kind: "alternatives", options: [[], [literal("/"), { kind: "anything" }]] });
    } else if (piece === "**" && startsSegment && (next ?? "/") === "/") add({ kind: "anything" });
    else if (piece.startsWith("*")) add({ kind: "run" });
    else if (piece === "?") add({ kind: "character", accepts: (codePoint) => codePoint !== SLASH });
    else if (piece === "[") fail("a character class is not closed. Write [[[]] for a bracket itself");
    else if (piece.startsWith("[")) add(characterClass(piece, fail));
    else text += piece;
  }
  add();
  return tokens;
}

function literal(text: string): Token {
  return { kind: "literal", text };
}

function characterClass(piece: string, fail: Fail): Token {
  const negated = /^\[[!^]/.test(piece);
  const body = piece.slice(negated ? 2 : 1, -1);
  if (body.includes("/")) fail("a character class cannot hold [/]");
  if (/\[:[a-z]+:$/.test(body)) fail("POSIX character classes are not supported");
  const ranges = [...body.matchAll(/(.)(?:-(.))?/gsu)].map(([written, from = "", to = from]) => {
    const [low = 0, high = 0] = [from.codePointAt(0), to.codePointAt(0)];
    return low <= high ? { low, high } : fail(`the range [${written}] is reversed`);
  });
  return {
    kind: "character",
    accepts: (point) => point !== SLASH && ranges.some(({ low, high }) => low <= point && point <= high) !== negated,
  };
}

function splitAtCommas(pieces: readonly string[]): string[][] {
  const options: string[][] = [[]];
  for (const piece of pieces) {
    if (piece === ",") options.push([]);
    else options.at(-1)?.push(piece);
  }
  return options;
}

function rangeValues(inside: string, fail: Fail): string[] | undefined {
  const [, first, last] = /^(\d+)\.\.(\d+)$/.exec(inside) ?? [];
  if (first === undefined || last === undefined) return undefined;
  const [from, to] = [Number(first), Number(last)];
  if (!Number.isSafeInteger(Math.max(from, to))) fail(`the numbers in {${inside}} are too large`);
  const length = Math.abs(to - from) + 1;
  if (length > MAX_RANGE_VALUES) fail(`{${inside}} has more than ${MAX_RANGE_VALUES} values`);
  const width = /^0\d/.test(first) || /^0\d/.test(last) ? Math.max(first.length, last.length) : 0;
  return Array.from({ length }, (_, at) => String(from + at * Math.sign(to - from)).padStart(width, "0"));
}

/** Whether the tokens hold no wildcard, and so name their matches one by one. */
export function namesItsMatches(tokens: readonly Token[]): boolean {
  return tokens.every((token) =>
    token.kind === "alternatives" ? token.options.every(namesItsMatches) : token.kind === "literal",
  );
}

/** Every way to write out the braces, with `*` for each wildcard. Undefined if there are more than `limit`. */
export function spellings(tokens: readonly Token[], limit: number): string[] | undefined {
  let found = [""];
  for (const token of tokens) {
    const endings =
      token.kind === "alternatives"
        ? token.options.flatMap((option) => spellings(option, limit) ?? [])
        : [token.kind === "literal" ? token.text : "*"];
    if (found.length * endings.length > limit) return undefined;
    found = found.flatMap((start) => endings.map((ending) => start + ending));
  }
  return found;
}
