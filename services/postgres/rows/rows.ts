import type { NamedColumn } from "../../language/answer.ts";
import { modifierOf, type PostgresType, postgresTypeOf } from "../../sql/postgres/types.ts";
import { type Field, viewOf } from "../wire/output.ts";

/** Where the cells of one row lie in `bytes`. A start of -1 is NULL. One object serves row after row. */
export interface Row {
  bytes: Buffer;
  /** Of `bytes`. */
  view: DataView;
  /** Set if no cell is empty, or has a comma, a quote or a line break. */
  isPlain: boolean;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

/** Whole lines of the engine's CSV, from `at` to `end`. Four more bytes can be read after that. */
export interface Lines {
  readonly bytes: Buffer;
  readonly view: DataView;
  at: number;
  readonly end: number;
}

/** Writes up to `most` rows, moves `at` past them and tells how many. It stops before one with a quote or an unusual value. */
export type LinesWriter = (lines: Lines, most: number) => number;

export interface RowWriter {
  (row: Row): void;
  /** A quicker way for the same. */
  lines?: LinesWriter;
}

/** A result that is read once, from front to back. */
export interface Rows {
  readonly fields: readonly Field[];
  /** In which the cells come, as in a Bind. */
  readonly formats: readonly number[];
  /** Gives `write` the next few rows, but no more than `most`. Tells how many, which is 0 only at the end. */
  next(write: RowWriter, most: number): Promise<number>;
  close(): void;
}

export function emptyRow(width: number): Row {
  const bytes = Buffer.alloc(0);
  return {
    bytes,
    view: viewOf(bytes),
    isPlain: false,
    starts: new Int32Array(width).fill(-1),
    ends: new Int32Array(width),
  };
}

export function moveTo(row: Row, bytes: Buffer): void {
  row.bytes = bytes;
  row.view = viewOf(bytes);
}

export function rowOf(cells: readonly (string | null)[]): Row {
  const row = emptyRow(cells.length);
  moveTo(row, Buffer.from(cells.join("")));
  let end = 0;
  for (const [at, cell] of cells.entries()) {
    row.starts[at] = cell === null ? -1 : end;
    end += Buffer.byteLength(cell ?? "");
    row.ends[at] = end;
  }
  return row;
}

export function fieldOf(name: string, { oid, size }: PostgresType, modifier = -1): Field {
  return { name, oid, size, modifier };
}

export function fieldsOf(columns: readonly NamedColumn[]): Field[] {
  return columns.map(({ name, type }) => fieldOf(name, postgresTypeOf(type), modifierOf(type)));
}

/** For the few rows that the connection itself answers with. */
export function listedRows(fields: readonly Field[], texts: readonly (readonly (string | null)[])[]): Rows {
  const left = [...texts];
  async function next(write: RowWriter): Promise<number> {
    const cells = left.shift();
    if (cells) write(rowOf(cells));
    return cells ? 1 : 0;
  }
  return { fields, formats: [], next, close: () => undefined };
}
