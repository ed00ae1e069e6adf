import { type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import {
  DAY,
  floorMod,
  HOUR,
  type InstantType,
  MAX_MILLIS,
  MINUTE,
  NANOS_PER_MILLI,
  nanosPerUnit,
  SECOND,
  TICKS,
} from "../../../../connectors/values/dates/instant.ts";
import { fixedOffset } from "../../../../connectors/values/dates/zone.ts";
import { once } from "../../../../connectors/values/once.ts";
import { scalarSql } from "../../../../connectors/values/scalar.ts";
import { bucketStartFrom, type EvenGrid, type Grid, longestBucket, stepOf } from "../../../language/dates/grid.ts";
import { bucketStartSql } from "../../../language/dates/grid-sql.ts";
import type { CallContext } from "../definition.ts";
import { type InstantOperand, instantTypeOf, millisSql, outOfRangeSql } from "./instant-operand.ts";

/** Files may hold a date_nanos before 1970, back to about this. */
const FIRST_NANOS_MILLI = Date.parse("1677-09-23");
/** Three such lengths still fit a BIGINT of nanoseconds. */
const LONGEST_TICK_STEP = 30_000 * DAY;
/** The units of DuckDB's `date_trunc`, by their length in milliseconds and in months. */
const EVEN_UNITS: Readonly<Record<number, string>> = {
  [SECOND]: "second",
  [MINUTE]: "minute",
  [HOUR]: "hour",
  [DAY]: "day",
};
const MONTH_UNITS: Readonly<Record<number, string>> = { 1: "month", 3: "quarter", 12: "year" };

/** The first instant whose bucket starts within the type's range, in epoch milliseconds. */
export function firstTruncatable(grid: Grid, type: InstantType, zone: string): number {
  return type !== "date_nanos" ? longestBucket(grid) - MAX_MILLIS : bucketStartFrom(grid, FIRST_NANOS_MILLI, zone);
}

/** The start of the operand's bucket, in the operand's type. */
export function truncateSql(operand: InstantOperand, grid: Grid, context: CallContext): Sql {
  const type = instantTypeOf(operand);
  const first = BigInt(firstTruncatable(grid, type, context.timeZone));
  const nanos = first * NANOS_PER_MILLI;
  const failing = sql`WHEN ${operand.sql} IS NOT NULL THEN ${outOfRangeSql(type, context)}`;
  if (type === "date_nanos" && nanos >= 2n ** 63n) return sql`CASE ${failing} END`;
  return sql`CASE WHEN ${operand.sql} >= ${scalarSql(nanos / nanosPerUnit(type), type)}
    THEN ${uncheckedSql(operand, grid, context.timeZone)} ${failing} END`;
}

function uncheckedSql(operand: InstantOperand, grid: Grid, zone: string): Sql {
  const type = instantTypeOf(operand);
  const offset = fixedOffset(zone);
  const unit = grid.kind === "months" ? MONTH_UNITS[grid.months] : EVEN_UNITS[stepOf(grid).length];
  const native = unit && offset === 0 ? text(unit) : undefined;
  if (native && type !== "date_nanos") return sql`date_trunc(${native}, ${operand.sql})`;
  if (grid.kind !== "months" && offset !== undefined && longestBucket(grid) <= LONGEST_TICK_STEP) {
    return byTicksSql(operand, grid, offset);
  }
  if (native) return sql`make_timestamp_ns(epoch_us(date_trunc(${native}, epoch_ms(${millisSql(operand)}))) * 1000)`;
  const start = once(millisSql(operand), (millis) => bucketStartSql(grid, millis, zone));
  return type !== "date_nanos" ? sql`epoch_ms(${start})` : sql`make_timestamp_ns(${start} * 1000000)`;
}

/** The usual case, as two remainders on the number that DuckDB stores. */
function byTicksSql(operand: InstantOperand, grid: EvenGrid, offset: number): Sql {
  const { of, instant, perMilli } = TICKS[instantTypeOf(operand)];
  const { length, origin } = stepOf(grid);
  const step = BigInt(length) * perMilli;
  const shift = BigInt(floorMod(offset - origin, length)) * perMilli + step;
  const ticks = of(operand.sql);
  return instant(sql`${ticks} - (${ticks} % ${step} + ${shift}) % ${step}`);
}
