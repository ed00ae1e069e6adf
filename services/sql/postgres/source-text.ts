import { text as quoted } from "../../../connectors/contract/sql.ts";
import { ownLocation, problemAt } from "../syntax/problems.ts";
import { is, type Token, tokensOf } from "../syntax/tokens.ts";
import { descendants, type Node, operandsOf } from "../syntax/tree.ts";

/** DuckDB lacks the last two, and gives `->` the low precedence of a lambda. All parse as `||`, which has the right one. */
const READ_AS_CONCATENATION = ["||", "->", "#>", "#>>"];

/** DuckDB has no `LIKE ANY (…)`, so the word is respelled as the name of a function. */
export const QUANTIFIED = "l$k";
const LIKES = ["like", "ilike", "~~", "~~*", "!~~", "!~~*"];

/** A statement as it was written, for what DuckDB's tree no longer tells apart. */
export class SourceText {
  /** For DuckDB's parser. Every token keeps its offset in bytes. */
  readonly respelled: string;
  readonly #tokens = new Map<number, Token>();
  readonly #fixedLengths = new Set<number>();
  readonly #operators: { readonly offset: number; readonly name: string }[] = [];

  constructor(text: string) {
    const pieces: string[] = [];
    let [done, offset] = [0, 0];
    const tokens = tokensOf(text);
    for (const [at, token] of tokens.entries()) {
      const [gap, written] = [text.slice(done, token.start), text.slice(token.start, token.end)];
      offset += Buffer.byteLength(gap);
      const lacking = lackingSyntax(token, tokens[at - 1], text.slice(token.end, token.end + 2));
      if (lacking) throw problemAt(text, offset, lacking, "parsing_exception");
      const length = Buffer.byteLength(written);
      const spelling = spellingOf(token, written, tokens[at - 1]);
      this.#tokens.set(offset, token);
      if (is(token, ...READ_AS_CONCATENATION)) this.#operators.push({ offset, name: token.value });
      if (is(token, "char", "character") && !is(tokens[at + 1], "varying")) this.#fixedLengths.add(offset);
      // DuckDB wants a column in `EXISTS (SELECT FROM …)`.
      const lacksColumn =
        gap[0] === " " && ["exists", "(", "select", "from"].every((word, place) => is(tokens[at - 3 + place], word));
      pieces.push(
        lacksColumn ? `*${gap.slice(1)}` : gap,
        spelling,
        " ".repeat(Math.max(0, length - Buffer.byteLength(spelling))),
      );
      [done, offset] = [token.end, offset + length];
    }
    this.respelled = pieces.join("");
  }

  /** The unquoted word with which the node starts. */
  wordAt(node: Node): string | undefined {
    const token = this.#tokens.get(ownLocation(node) ?? -1);
    return token?.kind === "word" ? token.value : undefined;
  }

  hasWord(pattern: RegExp): boolean {
    return [...this.#tokens.values()].some(({ kind, value }) => kind === "word" && pattern.test(value));
  }

  /** Whether a type was written as `char(n)`, which the parser reads as VARCHAR. */
  isFixedLength(type: Node): boolean {
    return this.#fixedLengths.has(ownLocation(type) ?? -1);
  }

  /** The name with which a call was written. The parser also makes calls of operators, which have none. */
  callName(call: Node): string | undefined {
    const start = ownLocation(call);
    const isInfix = operandsOf(call).some((operand) => start !== undefined && startOf(operand) <= start);
    return call.is_operator || (isInfix && call.function_name !== "date_part") ? undefined : this.wordAt(call);
  }

  /** For a `||` of the tree. */
  operatorOf(call: Node): string {
    const start = startOf(operandsOf(call)[1] ?? {});
    let [low, high] = [0, this.#operators.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#operators[middle]?.offset as number) < start) low = middle + 1;
      else high = middle;
    }
    return this.#operators[low - 1]?.name ?? "||";
  }
}

function startOf(node: Node): number {
  return descendants(node).reduce(
    (least, each) => Math.min(least, ownLocation(each) ?? least),
    Number.POSITIVE_INFINITY,
  );
}

function lackingSyntax(token: Token, previous: Token | undefined, after: string): string | undefined {
  if (is(token, "u") && /^&['"]/.test(after)) return "U& is not supported. Write the characters themselves";
  if (is(token, "symmetric") && is(previous, "between")) return "BETWEEN SYMMETRIC is not supported";
  if (is(token, "overlaps") && is(previous, ")")) return "OVERLAPS is not supported. Compare the ends";
  if (token.kind === "number" && token.value === "0" && /^[box]\w/i.test(after))
    return "A number that is not decimal is not supported";
  if (is(token, "#")) return "The operator # is not supported. Use xor(a, b)";
  if (token.kind === "number" && /^[\d.]+$/.test(token.value) && token.value.replace(/^0+|\./g, "").length > 38)
    return "A numeric of more than 38 digits is not supported";
  return undefined;
}

function spellingOf(token: Token, written: string, previous: Token | undefined): string {
  // A string straight after a word would be taken for its suffix.
  if (token.kind === "string")
    return /^e/i.test(written) && previous?.end !== token.start ? quoted(token.value) : written;
  if (is(token, "any", "some", "all") && is(previous, ...LIKES)) return QUANTIFIED;
  if (token.kind === "word") return token.value;
  return is(token, ...READ_AS_CONCATENATION) ? "||" : written;
}
