import { PostgresError, STATE } from "../errors.ts";
import { formatAt } from "../wire/frontend.ts";
import type { Field, Output } from "../wire/output.ts";
import { LONGEST_SHORTCUT, shortcutFor, writeShortcut } from "./binary-shortcuts.ts";
import { binaryWriter, writeSized } from "./binary-values.ts";
import { plainLines } from "./plain-lines.ts";
import type { Row, Rows, RowWriter } from "./rows.ts";

/** Below this a loop is quicker than a call of `copy`. */
const SHORT_CELL = 256;
const [BACKSLASH, NEWLINE, RETURN] = [0x5c, 0x0a, 0x0d];
const CONTROL_LETTERS: Readonly<Record<number, string>> = { 8: "b", 9: "t", 10: "n", 11: "v", 12: "f", 13: "r" };

export const COPY_SIGNATURE = Buffer.from("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", "latin1");

export interface CopyOptions {
  readonly format: "text" | "csv" | "binary";
  readonly header: boolean;
  readonly delimiter: string;
  readonly null: string;
  readonly quote: string;
  readonly escape: string;
  readonly quotesAll: boolean;
}

/** Writes a DataRow of each, or with `type` "d" a tuple of a binary COPY. `prefix` goes into the first message. */
export function sizedCells(
  output: Output,
  rows: Rows,
  formats: readonly number[],
  type = "D",
  prefix?: Buffer,
): RowWriter {
  const encoders = rows.fields.map(({ oid }, at) => {
    const [given, wanted] = [formatAt(rows.formats, at), formatAt(formats, at)];
    if (given > wanted)
      throw new PostgresError(STATE.notSupported, "These rows were bound as binary, and cannot be read as text");
    return given < wanted ? binaryWriter(oid) : undefined;
  });
  const { fields } = rows;
  const shortcuts = fields.map(({ oid }, at) => (encoders[at] ? shortcutFor(oid) : 0));
  const isQuick = encoders.every((encode, at) => !encode || shortcuts[at]);
  const lines = isQuick ? plainLines(output, fields, type, shortcuts) : undefined;
  let head = prefix;
  if (!prefix && !encoders.some(Boolean))
    return Object.assign((row: Row) => writeAsGiven(output, row, type.charCodeAt(0)), { lines });
  const write: RowWriter = (row) => {
    const { bytes, starts, ends } = row;
    output.begin(type);
    if (head) output.raw(head);
    head = undefined;
    output.int16(encoders.length);
    for (let cell = 0; cell < encoders.length; cell++) {
      const start = starts[cell] as number;
      const end = ends[cell] as number;
      const encode = encoders[cell];
      if (start < 0) output.int32(-1);
      else if (!encode) append(output.int32(end - start), row, start, end);
      else if (!appendShortcut(output, shortcuts[cell] as number, bytes, start, end))
        writeSized(encode, bytes.toString("utf8", start, end), output);
    }
    output.end();
  };
  write.lines = lines && ((given, most) => (head ? 0 : lines(given, most)));
  return write;
}

function appendShortcut(output: Output, shortcut: number, bytes: Buffer, start: number, end: number): boolean {
  output.reserve(4 + LONGEST_SHORTCUT);
  const size = writeShortcut(shortcut, bytes, start, end, output.view, output.length + 4);
  if (size > 0) output.int32(size).length += size;
  return size > 0;
}

/** The common case, with room made once for the whole row. */
function writeAsGiven(output: Output, row: Row, type: number): void {
  const { starts, ends } = row;
  let size = 6 + 4 * starts.length;
  for (let cell = 0; cell < starts.length; cell++)
    if ((starts[cell] as number) >= 0) size += (ends[cell] as number) - (starts[cell] as number);
  output.reserve(1 + size);
  const { view, length } = output;
  view.setUint8(length, type);
  view.setInt32(length + 1, size);
  view.setInt16(length + 5, starts.length);
  let to = length + 7;
  for (let cell = 0; cell < starts.length; cell++) {
    const start = starts[cell] as number;
    const end = ends[cell] as number;
    view.setInt32(to, start < 0 ? -1 : end - start);
    to = start < 0 ? to + 4 : copy(row, start, end, output, to + 4);
  }
  output.length = to;
}

function append(output: Output, row: Row, start: number, end: number): void {
  output.reserve(end - start);
  output.length = copy(row, start, end, output, output.length);
}

/** Four bytes at a time, of which the last four may overlap those before. Gives where the copy ends. */
function copy({ bytes, view }: Row, start: number, end: number, output: Output, to: number): number {
  const length = end - start;
  const target = output.view;
  if (length > SHORT_CELL) bytes.copy(output.bytes, to, start, end);
  else if (length < 4) for (let at = 0; at < length; at++) target.setUint8(to + at, view.getUint8(start + at));
  else {
    for (let at = 0; at < length - 4; at += 4) target.setInt32(to + at, view.getInt32(start + at, true), true);
    target.setInt32(to + length - 4, view.getInt32(end - 4, true), true);
  }
  return to + length;
}

/** Writes a line of COPY's text or CSV of each. */
export function copyLines(output: Output, fields: readonly Field[], options: CopyOptions): RowWriter {
  const [delimiter, quote, escaping] = [options.delimiter, options.quote, options.escape].map((each) =>
    each.charCodeAt(0),
  ) as [number, number, number];
  const nullText = Buffer.from(options.null);

  function writeText({ bytes }: Row, start: number, end: number): void {
    for (let at = start; at < end; at++) {
      const byte = bytes[at] as number;
      const letter = byte <= RETURN ? CONTROL_LETTERS[byte]?.charCodeAt(0) : undefined;
      if (letter || byte === BACKSLASH || byte === delimiter) output.byte(BACKSLASH);
      output.byte(letter ?? byte);
    }
  }

  function writeCsv(row: Row, start: number, end: number, isAlone: boolean): void {
    const { bytes } = row;
    // `\.` on a line of its own would end the data.
    let isQuoted =
      options.quotesAll ||
      (end - start === nullText.length && nullText.compare(bytes, start, end) === 0) ||
      (isAlone && end - start === 2 && bytes.toString("latin1", start, end) === "\\.");
    for (let at = start; at < end && !isQuoted; at++) {
      const byte = bytes[at];
      isQuoted = byte === delimiter || byte === quote || byte === NEWLINE || byte === RETURN;
    }
    if (isQuoted) writeQuoted(bytes, start, end);
    else append(output, row, start, end);
  }

  function writeQuoted(bytes: Buffer, start: number, end: number): void {
    output.byte(quote);
    for (let at = start; at < end; at++) {
      if (bytes[at] === quote || bytes[at] === escaping) output.byte(escaping);
      output.byte(bytes[at] as number);
    }
    output.byte(quote);
  }

  const writeCell = options.format === "csv" ? writeCsv : writeText;
  const isUsualCsv =
    options.format === "csv" && !options.quotesAll && options.delimiter + options.quote + options.null === ',"';
  const write: RowWriter = (row) => {
    const { starts, ends } = row;
    const needsNoQuotes = isUsualCsv && row.isPlain && starts.length > 1;
    output.begin("d");
    for (let cell = 0; cell < starts.length; cell++) {
      if (cell > 0) output.byte(delimiter);
      const start = starts[cell] as number;
      if (start < 0) output.raw(nullText);
      else if (needsNoQuotes) append(output, row, start, ends[cell] as number);
      else writeCell(row, start, ends[cell] as number, starts.length === 1);
    }
    output.byte(NEWLINE).end();
  };
  if (isUsualCsv && fields.length > 1) write.lines = plainLines(output, fields, "d");
  return write;
}
