import stringWidth from "string-width";
import { harmlessLines } from "./harmless-text.ts";

const MARGIN = "  ";

/** Puts the query's line, and a caret, under each line of a reason that starts with `line L:C:`. */
export function withCarets(reason: string, query: string, width = Number.POSITIVE_INFINITY): string {
  const lines = query.split(/\r?\n/);
  return reason.replace(/^line (\d+):(\d+): .*$/gm, (problem, line: string, column: string) => {
    const text = lines[Number(line) - 1];
    if (text === undefined) return problem;
    const characters = [...text].map((character) => (character === "\t" ? " " : harmlessLines(character)));
    const [before, after] = around(characters, Number(column) - 1, width - MARGIN.length);
    return `${problem}\n${MARGIN}${before}${after}\n${MARGIN}${" ".repeat(stringWidth(before))}^`;
  });
}

/** A line that the terminal would wrap is cut around the place, or the caret would stand under something else. */
function around(characters: readonly string[], at: number, width: number): [before: string, after: string] {
  for (let reach = Math.min(width, characters.length); ; reach--) {
    const before = (at > reach ? "…" : "") + characters.slice(Math.max(0, at - reach), at).join("");
    const after = characters.slice(at, at + reach).join("") + (at + reach < characters.length ? "…" : "");
    if (reach <= 1 || stringWidth(before + after) <= width) return [before, after];
  }
}
