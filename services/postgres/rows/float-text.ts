import { typeWithOid } from "../../sql/postgres/types.ts";
import type { Field } from "../wire/output.ts";
import { type Row, type RowWriter, rowOf } from "./rows.ts";

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
/** With more before the point, PostgreSQL prints an exponent. */
const MOST_WHOLE_DIGITS: Readonly<Record<string, number>> = { float4: 6, float8: 15 };

/**
 * Turns DuckDB's text of floats into PostgreSQL's on the way to `write`. In SQL that takes a millisecond to plan for each
 * column. Nearly always it only drops a `.0`.
 */
export function withFloatText(fields: readonly Field[], write: RowWriter): RowWriter {
  const limits = fields.map(mostWholeDigits);
  const places = limits.flatMap((limit, at) => (limit ? at : []));
  if (places.length === 0) return write;
  return (row) => {
    let unusual: number[] | undefined;
    for (const place of places) if (!trim(row, place, limits[place] as number)) unusual = [...(unusual ?? []), place];
    write(unusual ? respelled(row, unusual) : row);
  };
}

/** Undefined for what is no float. */
export function mostWholeDigits({ oid }: Field): number | undefined {
  return MOST_WHOLE_DIGITS[typeWithOid(oid)?.name ?? ""];
}

/** Where PostgreSQL's text of it ends, or -1 if that is not a part of DuckDB's. */
export function endOfFloat(bytes: Buffer, start: number, end: number, limit: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  if ((bytes[first] as number) > NINE) return -1;
  for (let at = first + limit + 1; at < end; at++) if (bytes[at] === POINT) return -1;
  return bytes[end - 2] === POINT && bytes[end - 1] === ZERO ? end - 2 : end;
}

/** False if that is not enough. */
function trim({ bytes, starts, ends }: Row, place: number, limit: number): boolean {
  const start = starts[place] as number;
  if (start < 0) return true;
  const end = endOfFloat(bytes, start, ends[place] as number, limit);
  if (end >= 0) ends[place] = end;
  return end >= 0;
}

function respelled({ bytes, starts, ends }: Row, places: readonly number[]): Row {
  const cells = Array.from(starts, (start, at) => (start < 0 ? null : bytes.toString("utf8", start, ends[at])));
  for (const place of places) {
    const value = Number(cells[place]?.replace("inf", "Infinity"));
    cells[place] = value.toExponential().replace(/\+(\d)$/, "+0$1");
  }
  return rowOf(cells);
}
