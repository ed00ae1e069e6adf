import type { ColumnType } from "../../connectors/contract/column.ts";
import { MAX_MILLIS, MAX_NANOS, NANOS_PER_MILLI } from "../../connectors/contract/dates/instant.ts";
import type { Scalar } from "../../connectors/contract/scalar.ts";

export interface WholeRange {
  readonly least: bigint;
  readonly greatest: bigint;
}

export const WHOLE_RANGES: Readonly<Record<"integer" | "long" | "unsigned_long", WholeRange>> = {
  integer: { least: -(2n ** 31n), greatest: 2n ** 31n - 1n },
  long: { least: -(2n ** 63n), greatest: 2n ** 63n - 1n },
  unsigned_long: { least: 0n, greatest: 2n ** 64n - 1n },
};

export function rangeOf(type: ColumnType): WholeRange | undefined {
  if (type === "date") return { least: -BigInt(MAX_MILLIS), greatest: BigInt(MAX_MILLIS) };
  if (type === "date_nanos") return { least: -MAX_NANOS, greatest: MAX_NANOS };
  return type === "integer" || type === "long" || type === "unsigned_long" ? WHOLE_RANGES[type] : undefined;
}

/** The whole numbers of a column's type on either side of a value of a wider type. They are equal if it is one. */
export function neighbours(
  value: Scalar,
  from: ColumnType,
  to: ColumnType,
): { floor: bigint; ceiling: bigint } | undefined {
  if (typeof value === "number") {
    return Number.isFinite(value) ? { floor: BigInt(Math.floor(value)), ceiling: BigInt(Math.ceil(value)) } : undefined;
  }
  if (typeof value !== "bigint") return undefined;
  if (from === "date" && to === "date_nanos")
    return { floor: value * NANOS_PER_MILLI, ceiling: value * NANOS_PER_MILLI };
  if (from !== "date_nanos" || to !== "date") return { floor: value, ceiling: value };
  const rest = ((value % NANOS_PER_MILLI) + NANOS_PER_MILLI) % NANOS_PER_MILLI;
  const floor = (value - rest) / NANOS_PER_MILLI;
  return { floor, ceiling: rest === 0n ? floor : floor + 1n };
}

/** The value of a column's type that equals a value of a wider type, if there is one. */
export function narrowed(value: Scalar, from: ColumnType, to: ColumnType): Scalar | undefined {
  const range = rangeOf(to);
  if (!range) return value;
  const near = neighbours(value, from, to);
  return near && near.floor === near.ceiling && near.floor >= range.least && near.floor <= range.greatest
    ? near.floor
    : undefined;
}
