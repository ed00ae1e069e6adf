import { type FileHandle, open } from "node:fs/promises";
import type { RowFile } from "../../runtime/jobs/postgres-jobs.ts";
import type { Field } from "../wire/output.ts";
import { bytesOfCell, COMMA, NEWLINE, QUOTE } from "./cell-ends.ts";
import { withFloatText } from "./float-text.ts";
import { emptyRow, moveTo, type Row, type Rows, type RowWriter } from "./rows.ts";

const CHUNK_BYTES = 256 * 1024;
const FEW_BYTES = 16;
const MOST_MISSES = 16;

/** The rows in the engine's CSV files, found byte by byte. Only a chunk of them is in memory at a time. */
export class FileRows implements Rows {
  readonly fields: readonly Field[];
  readonly formats = [];
  readonly #files: RowFile[];
  readonly #release: () => void;
  readonly #row: Row;
  /** The cells of the current row that have doubled quotes. */
  readonly #escaped: number[] = [];
  #handle: FileHandle | undefined;
  /** Each chunk is read into it, since fresh memory costs as much as the reading. */
  #buffer = Buffer.alloc(0);
  #unread = 0;
  #places: readonly number[] = [];
  #at = 0;

  constructor(fields: readonly Field[], parts: readonly RowFile[], release: () => void) {
    this.fields = fields;
    this.#files = parts.filter(({ rowCount }) => rowCount > 0);
    this.#release = release;
    this.#row = emptyRow(fields.length);
  }

  async next(write: RowWriter, most: number): Promise<number> {
    // Nulls take no room in a file, but four bytes each in a message.
    const limit = Math.min(most, Math.ceil(CHUNK_BYTES / 4 / this.fields.length));
    const writeRow = withFloatText(this.fields, write);
    do {
      let count = 0;
      const { bytes, view } = this.#row;
      const writeLines =
        this.#places.length === this.fields.length && bytes.length > FEW_BYTES ? write.lines : undefined;
      const lines = { bytes, view, at: 0, end: writeLines ? bytes.lastIndexOf(NEWLINE, -5) + 1 : 0 };
      // Where most rows have quotes, trying each twice would cost more than it saves.
      for (let misses = 0; count < limit; count++) {
        if (writeLines && misses < MOST_MISSES && this.#at < lines.end) {
          lines.at = this.#at;
          const written = writeLines(lines, limit - count);
          misses = written > 0 ? 0 : misses + 1;
          count += written;
          this.#at = lines.at;
        }
        if (count === limit || !this.#findRow()) break;
        writeRow(this.#row);
      }
      if (count > 0) return count;
    } while (await this.#readMore());
    this.close();
    return 0;
  }

  close(): void {
    this.#files.length = 0;
    this.#unread = 0;
    this.#buffer = Buffer.alloc(0);
    moveTo(this.#row, this.#buffer);
    this.#at = 0;
    this.#closeFile();
    this.#release();
  }

  #closeFile(): void {
    void this.#handle?.close().catch(() => undefined);
    this.#handle = undefined;
  }

  async #readMore(): Promise<boolean> {
    const rest = this.#row.bytes.subarray(this.#at);
    if (this.#unread === 0) {
      if (rest.length > 0) throw new Error("A result's file ends within a row");
      const file = this.#files.shift();
      if (!file) return false;
      this.#closeFile();
      this.#places = file.places;
      this.#row.starts.fill(-1);
      if (file.content) {
        // A copy, since other connections may share the result and cells are unquoted in place.
        moveTo(this.#row, Buffer.from(file.content));
        this.#at = 0;
        return true;
      }
      this.#handle = await open(file.file.path);
      this.#unread = file.bytes;
    }
    // Doubling keeps a very long row from being searched again and again.
    const size = Math.min(rest.length + this.#unread, Math.max(CHUNK_BYTES, 2 * rest.length));
    if (this.#buffer.length < size) this.#buffer = Buffer.allocUnsafe(size);
    const bytes = this.#buffer.subarray(0, size);
    const { bytesRead } = await (this.#handle as FileHandle).read(bytes, rest.copy(bytes));
    if (bytesRead === 0) throw new Error("A result's file is shorter than it was");
    this.#unread -= bytesRead;
    moveTo(this.#row, bytes.subarray(0, rest.length + bytesRead));
    this.#at = 0;
    return true;
  }

  /** False if the chunk ends first. */
  #findRow(): boolean {
    const { bytes, view, starts, ends } = this.#row;
    const { length } = bytes;
    const places = this.#places;
    const escaped = this.#escaped;
    let isPlain = true;
    let at = this.#at;
    if (at >= length) return false;
    if (escaped.length > 0) escaped.length = 0;
    for (let cell = 0; cell < places.length; cell++) {
      const place = places[cell] as number;
      const start = at;
      if (at < length && bytes[at] === QUOTE) {
        isPlain = false;
        for (at++; at < length && (bytes[at] !== QUOTE || bytes[at + 1] === QUOTE); at++) {
          if (bytes[at] !== QUOTE) continue;
          at++;
          if (escaped.at(-1) !== place) escaped.push(place);
        }
        starts[place] = start + 1;
        ends[place] = at++;
      } else {
        at = endOfCell(view, at, length);
        starts[place] = at === start ? -1 : start;
        ends[place] = at;
      }
      if (at++ >= length) return false;
    }
    this.#at = at;
    this.#row.isPlain = isPlain;
    for (const place of escaped) ends[place] = undouble(bytes, starts[place] as number, ends[place] as number);
    return true;
  }
}

/** Looks at four bytes at a time for a comma or a line break. */
function endOfCell(view: DataView, start: number, length: number): number {
  let at = start;
  for (; at + 4 <= length; at += 4) {
    const taken = bytesOfCell(view.getInt32(at, true));
    if (taken < 4) return at + taken;
  }
  while (at < length && view.getUint8(at) !== COMMA && view.getUint8(at) !== NEWLINE) at++;
  return at;
}

/** In place. Gives the new end. */
function undouble(bytes: Buffer, start: number, end: number): number {
  let to = start;
  for (let from = start; from < end; from += bytes[from] === QUOTE ? 2 : 1) bytes[to++] = bytes[from] as number;
  return to;
}
