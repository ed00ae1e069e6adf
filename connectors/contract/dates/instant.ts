import { type Sql, sql } from "../sql.ts";
import { once } from "../values/once.ts";

// Dates are worked on as BIGINT epoch milliseconds, which have room to spare, and become timestamps last.

export type InstantType = "date" | "date_nanos";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const NANOS_PER_MILLI = 1_000_000n;

/** A `date` lies within this many milliseconds of 1970, about 285,000 years: safe in DuckDB and as a `number`. */
export const MAX_MILLIS = 9e15;
/** The greatest `date_nanos`. DuckDB keeps the next value for infinity. */
export const MAX_NANOS = 2n ** 63n - 2n;

export function floorMod(value: number, divisor: number): number {
  return ((value % divisor) + divisor) % divisor;
}

export function floorDiv(value: number, divisor: number): number {
  return (value - floorMod(value, divisor)) / divisor;
}

export function millisOfNanos(nanos: bigint): bigint {
  return nanos / NANOS_PER_MILLI - (nanos % NANOS_PER_MILLI < 0n ? 1n : 0n);
}

/** Epoch nanoseconds as a `Scalar` of the type, or undefined if the type cannot hold them. */
export function instantScalar(nanos: bigint, type: InstantType): bigint | undefined {
  if (type === "date_nanos") return nanos >= 0n && nanos <= MAX_NANOS ? nanos : undefined;
  const millis = millisOfNanos(nanos);
  return millis >= -MAX_MILLIS && millis <= MAX_MILLIS ? millis : undefined;
}

/** A multiple of `divisor` that makes any count of milliseconds positive, since DuckDB divides toward zero. */
function lift(divisor: number): bigint {
  return (10n ** 17n / BigInt(divisor) + 1n) * BigInt(divisor);
}

export function floorModSql(value: Sql, divisor: number): Sql {
  return sql`((${value} + ${lift(divisor)}) % ${divisor})`;
}

export function floorDivSql(value: Sql, divisor: number): Sql {
  return sql`((${value} + ${lift(divisor)}) // ${divisor} - ${lift(divisor) / BigInt(divisor)})`;
}

/** Floors. DuckDB's own conversions from TIMESTAMP_NS round to the nearest. */
export function epochMillisSql(instant: Sql, type: InstantType): Sql {
  if (type === "date") return sql`epoch_ms(${instant})`;
  return sql`(epoch_ns(${instant}) // 1000000 - (epoch_ns(${instant}) % 1000000 < 0)::BIGINT)`;
}

export function nanoOfMilliSql(instant: Sql, type: InstantType): Sql {
  return type === "date" ? sql`0` : sql`((epoch_ns(${instant}) % 1000000 + 1000000) % 1000000)`;
}

/** The value of the type, or NULL outside its range. */
export function instantSql(epochMillis: Sql, type: InstantType, nanoOfMilli: Sql = sql`0`): Sql {
  return once(epochMillis, (millis) =>
    type === "date"
      ? sql`CASE WHEN ${millis} BETWEEN ${-MAX_MILLIS} AND ${MAX_MILLIS} THEN epoch_ms(${millis}::BIGINT) END`
      : sql`CASE WHEN ${millis} BETWEEN 0 AND (${MAX_NANOS} - ${nanoOfMilli}) // 1000000
          THEN make_timestamp_ns(${millis}::BIGINT * 1000000 + ${nanoOfMilli}) END`,
  );
}

/** The DATE that holds some epoch milliseconds. DATE's range is far wider than TIMESTAMP's. */
export function dateOfMillisSql(millis: Sql): Sql {
  return sql`(DATE '1970-01-01' + ${floorDivSql(millis, DAY)}::INTEGER)`;
}

export function epochDaySql(date: Sql): Sql {
  return sql`(${date} - DATE '1970-01-01')`;
}
