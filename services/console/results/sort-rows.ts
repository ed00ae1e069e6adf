import type { Cell, Row, Rows } from "../api/queries.ts";
import { instantOfCell } from "../time/clock.ts";
import { isNumeric, isTime } from "./column-kinds.ts";

export interface Order {
  readonly column: number;
  readonly direction: "ascending" | "descending";
}

/** NaN and then nulls come last either way. */
export function sortedRows({ columns, rows }: Rows, order: Order | undefined): readonly Row[] {
  const column = order && columns[order.column];
  if (!column) return rows;
  const sign = order.direction === "ascending" ? 1 : -1;
  const hasNumbers = isNumeric(column);
  const hasTimes = isTime(column);
  function key(row: Row): Cell {
    const cell = row[order?.column ?? 0] ?? null;
    const first: Cell = Array.isArray(cell) ? (cell[0] ?? null) : cell;
    // Where the clocks go back, the text of a later time may sort first.
    if (hasTimes && typeof first === "string") return timeKey(first);
    // JSON has NaN and the infinities as strings.
    return hasNumbers && typeof first === "string" ? Number(first) : first;
  }
  const rank = (cell: Cell): number => (cell === null ? 2 : Number(Number.isNaN(cell)));
  return rows.toSorted((left, right) => {
    const [a, b] = [key(left), key(right)];
    return rank(a) - rank(b) || (a === null || b === null ? 0 : sign * (Number(a > b) - Number(a < b)));
  });
}

/** In nanoseconds. */
function timeKey(cell: string): bigint | number {
  const instant = instantOfCell(cell, "UTC");
  if (Number.isNaN(instant)) return Number(cell.replace("inf", "Inf"));
  return BigInt(instant) * 1_000_000n + BigInt((/\.\d{3}(\d+)/.exec(cell)?.[1] ?? "").padEnd(6, "0"));
}
