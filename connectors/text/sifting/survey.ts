import type { Column } from "../../contract/column.ts";
import type { Need, Predicate } from "../../contract/predicate.ts";
import { type ColumnFacts, constantFacts, keyOf } from "../../files/pruning/column-facts.ts";
import { judge } from "../../files/pruning/judge.ts";
import { parseIp } from "../../values/ip.ts";
import { Kernel, type Splitter } from "../extraction/kernel.ts";
import { KINDS } from "../extraction/kinds.ts";
import { ADDRESS, type Sifting } from "./plan-sifting.ts";

// As in ../kernel/survey.ts.
const ENTRY_WORDS = 4;
const FILLED = 1;
const SEVERAL = 4;
const PLAIN_LINE = -1;
/** How many different marks a cell can have. */
export const MARKS = 8;

const NO_SHAPES: readonly number[] = [];
const NULL_FACTS = constantFacts(null);

/** What the kernel found on one line. */
export interface LineFacts {
  /** With its line feed. */
  readonly length: number;
  /**
   * `kept` unless the line is one record that has no bad value and earns no warning, and is either known to fail, or
   * known to pass and to have a rank.
   */
  readonly verdict: "passes" | "fails" | "kept";
  /** Of a line that passes. The greater sorts first. */
  readonly rank: bigint;
  /**
   * A shape tells a cell's column, and whether it has a value, an array or several values. These are the ones that no
   * earlier line of the piece had with this verdict.
   */
  readonly shapes: readonly number[];
}

/** Undefined if the kernel cannot take the bytes. */
export function surveyLines(bytes: Buffer, survey: Splitter, sifting: Sifting): LineFacts[] | undefined {
  const { codes, places, top } = sifting;
  const kernel = Kernel.shared;
  if (!kernel.setInput(bytes)) return undefined;
  kernel.region("LITERALS", codes.length).set(codes);
  const entries = survey(kernel, bytes.length);
  if (entries < 0) return undefined;
  const { buffer, byteOffset } = kernel.region("SPANS", 0);
  const words = new Int32Array(buffer, byteOffset, entries * ENTRY_WORDS);
  const values = new BigInt64Array(buffer, byteOffset, entries * 2);
  const entryOf = new Int32Array(codes.length).fill(-1);
  const seen = { passes: new Uint8Array(codes.length * MARKS), fails: new Uint8Array(codes.length * MARKS) };
  const isMet = new Uint8Array(codes.length);
  for (let at = 0; at < words.length; at += ENTRY_WORDS) if ((words[at] as number) >= 0) isMet[words[at] as number] = 1;
  const filter = withNeedsAmong(sifting.filter, (column) => isMet[places.get(column) as number] === 1);
  const lines: LineFacts[] = [];
  let [first, start] = [0, 0];

  const marksOf = (column: number): number => {
    const entry = entryOf[column] as number;
    return entry < first ? 0 : (words[entry * ENTRY_WORDS + 1] as number);
  };
  const numberAt = (column: number): bigint => values[2 * (entryOf[column] as number) + 1] as bigint;
  const factsOf = (judged: Column): ColumnFacts => {
    const column = places.get(judged) as number;
    const marks = marksOf(column);
    if (!(marks & FILLED)) return NULL_FACTS;
    if (marks & SEVERAL) return {};
    if (codes[column] !== KINDS.text.code && codes[column] !== ADDRESS) return constantFacts(numberAt(column));
    const at = (entryOf[column] as number) * ENTRY_WORDS;
    const written = bytes.toString("latin1", words[at + 2], words[at + 3]);
    return codes[column] === ADDRESS ? constantFacts(parseIp(written) as Uint8Array) : textFacts(written);
  };
  const judgeLine = (): LineFacts["verdict"] => {
    const verdict = judge(filter, factsOf);
    if (verdict === "none") return "fails";
    return verdict === "all" && top && (marksOf(top.column) & (FILLED | SEVERAL)) === FILLED ? "passes" : "kept";
  };
  const newShapes = (known: Uint8Array, end: number): readonly number[] => {
    let shapes: number[] | undefined;
    for (let at = first * ENTRY_WORDS; at < end * ENTRY_WORDS; at += ENTRY_WORDS) {
      const shape = (words[at] as number) * MARKS + (words[at + 1] as number);
      if (known[shape] === 1) continue;
      known[shape] = 1;
      shapes ??= [];
      shapes.push(shape);
    }
    return shapes ?? NO_SHAPES;
  };

  for (let entry = 0; entry < entries; entry++) {
    const what = words[entry * ENTRY_WORDS] as number;
    if (what >= 0) {
      entryOf[what] = entry;
      continue;
    }
    const end = words[entry * ENTRY_WORDS + 1] as number;
    const verdict = what === PLAIN_LINE ? judgeLine() : "kept";
    const value = top && verdict === "passes" ? numberAt(top.column) : 0n;
    const shapes = verdict === "kept" ? NO_SHAPES : newShapes(seen[verdict], entry);
    lines.push({ length: end - start, verdict, rank: top?.descending ? value : -value, shapes });
    [first, start] = [entry + 1, end];
  }
  return lines;
}

/** Without what a search needs of the columns that no line has, which for one without a field is nearly all. */
function withNeedsAmong(predicate: Predicate, isMet: (column: Column) => boolean): Predicate {
  if ("operands" in predicate)
    return { ...predicate, operands: predicate.operands.map((operand) => withNeedsAmong(operand, isMet)) };
  if (predicate.kind !== "computed" || !predicate.need) return predicate;
  const possible = (need: Need): Need[] => {
    if (!("of" in need)) return isMet(predicate.columns[need.at] as Column) ? [need] : [];
    const of = need.of.flatMap(possible);
    return of.length >= need.least ? [{ least: need.least, of }] : [];
  };
  return { ...predicate, need: { least: 1, of: possible(predicate.need) } };
}

/** `written` has the bytes between the quotes, as latin1. */
function textFacts(written: string): ColumnFacts {
  const key = written.includes("\\") ? keyOf(JSON.parse(`"${Buffer.from(written, "latin1")}"`)) : written;
  return {
    nulls: "none",
    bounds: { min: key, max: key },
    mayHoldValue: (value) => value === key,
    // Beyond ASCII, only the analyzer knows how case is folded.
    mayHoldWord: (word) => /[\x80-\xff]/.test(key as string) || (key as string).toLowerCase().includes(word),
  };
}
