import type { Field, Output } from "../wire/output.ts";
import { LONGEST_SHORTCUT, writeShortcut } from "./binary-shortcuts.ts";
import { bytesOfCell, COMMA, NEWLINE, QUOTE } from "./cell-ends.ts";
import { endOfFloat, mostWholeDigits } from "./float-text.ts";
import type { Lines, LinesWriter } from "./rows.ts";

/**
 * Turns lines of the engine's CSV into messages of `type` in one pass, which is several times as quick as finding each row's
 * cells first. With `shortcuts`, which has one for each column, cells have their sizes before them. Without, they stay CSV.
 */
export function plainLines(
  output: Output,
  fields: readonly Field[],
  type: string,
  shortcuts?: readonly number[],
): LinesWriter {
  const layout: Layout = {
    type: type.charCodeAt(0),
    isSized: shortcuts !== undefined,
    shortcuts: Uint8Array.from(fields, (_, at) => shortcuts?.[at] ?? 0),
    floats: Uint8Array.from(fields, (field) => mostWholeDigits(field) ?? 0),
  };
  const mostAdded = 7 + (4 + LONGEST_SHORTCUT) * fields.length;
  return (lines, most) => {
    const size = lines.end - lines.at;
    output.reserve(size + 4 + mostAdded * Math.min(most, Math.ceil(size / fields.length)));
    return writeLines(lines, most, layout, output);
  };
}

interface Layout {
  readonly type: number;
  readonly isSized: boolean;
  readonly shortcuts: Uint8Array;
  /** For a float, the most digits before its point. */
  readonly floats: Uint8Array;
}

function writeLines(lines: Lines, most: number, { type, isSized, shortcuts, floats }: Layout, output: Output): number {
  const { bytes, view, end } = lines;
  const target = output.view;
  const width = shortcuts.length;
  let count = 0;
  for (; count < most && lines.at < end; count++) {
    const head = output.length;
    let at = lines.at;
    let to = head + (isSized ? 7 : 5);
    for (let cell = 0; cell < width; cell++) {
      if (bytes[at] === QUOTE) return count;
      const start = at;
      const first = isSized ? to + 4 : to;
      // What is copied past the cell's end is written over.
      for (let taken = 4; taken === 4; at += taken) {
        const word = view.getInt32(at, true);
        target.setInt32(first + at - start, word, true);
        taken = bytesOfCell(word);
      }
      let size = at - start;
      const isNull = size === 0;
      if (!isNull) {
        if (shortcuts[cell] !== 0) size = writeShortcut(shortcuts[cell] as number, bytes, start, at, target, first);
        else if (floats[cell] !== 0) size = endOfFloat(bytes, start, at, floats[cell] as number) - start;
        if (size <= 0) return count;
      }
      if (isSized) target.setInt32(to, isNull ? -1 : size);
      to = first + size;
      if (!isSized) target.setUint8(to++, cell + 1 < width ? COMMA : NEWLINE);
      at++;
    }
    target.setUint8(head, type);
    target.setInt32(head + 1, to - head - 1);
    if (isSized) target.setInt16(head + 5, width);
    output.length = to;
    lines.at = at;
  }
  return count;
}
