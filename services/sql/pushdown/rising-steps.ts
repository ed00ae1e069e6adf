import { familyOf, NANOS_PER_TICK } from "../types.ts";
import { NEAR_BY_A_ZONE } from "../zone/clock-sql.ts";
import { constantOf, type Expression, typeName } from "./plan.ts";

/** A whole number or an instant's nanoseconds, a DOUBLE, or text. */
export type Point = bigint | number | string;

/** The least (-1) or the greatest (1) that a function gives for a value. Neither falls when the value rises. */
export type Step = (value: never, side: -1 | 1) => Point;

/** Stands for the text of a year with five digits, which sorts among that of earlier years. */
export const FAR_TEXT = "\uffff";

const MILLI = 1_000_000n;
const SECOND = 1000n * MILLI;
const HOUR = 3600n * SECOND;
const DAY = 24n * HOUR;
const FIXED_UNITS = new Map(
  Object.entries({ millisecond: MILLI, second: SECOND, minute: 60n * SECOND, hour: HOUR, day: DAY }),
);
const MONTHS_IN = new Map(Object.entries({ month: 1, quarter: 3, year: 12 }));
/** No zone has ever been further from UTC. */
const WIDEST_OFFSET = 16n * HOUR;
const [YEAR_1000, YEAR_10000] = [1000, 10_000].map((year) => BigInt(Date.UTC(year, 0)) * MILLI) as [bigint, bigint];
/** Fields from the year down, between which stands only ASCII. */
const SORTING_FORMAT = /^%Y(?:[ -$&-~]*%m(?:[ -$&-~]*%d(?:[ -$&-~]*%H(?:[ -$&-~]*%M(?:[ -$&-~]*%S)?)?)?)?)?[ -$&-~]*$/;

const floorTo = (value: bigint, unit: bigint): bigint => value - (((value % unit) + unit) % unit);
const roundTo = (value: bigint, unit: bigint, side: -1 | 1): bigint =>
  floorTo(side < 0 ? value : value + unit - 1n, unit);
const wholeBeside = (value: number, side: -1 | 1): bigint => BigInt(side < 0 ? Math.floor(value) : Math.ceil(value));
const dateOf = (nanos: bigint): Date => new Date(Number(floorTo(nanos, MILLI) / MILLI));

/** The one operand that is no constant, and what the expression does to it, if that keeps its order. */
export function risingStep(expression: Expression): { operand: Expression; step: Step } | undefined {
  const { children = [] } = expression;
  if (expression.qname?.path.at(-1) === "struct_extract" && constantOf(children[1]?.value)?.value === NEAR_BY_A_ZONE) {
    const near = children[0]?.children?.at(-1)?.children?.[1];
    // A bucket may start before a change of the clocks, by up to as much again.
    return near && { operand: near, step: (nanos: bigint, side) => nanos + BigInt(side) * 2n * WIDEST_OFFSET };
  }
  const [operand, second] = children.filter(({ value }) => !value);
  const step = operand && !second && children.length <= 2 && stepOf(expression, operand);
  return step ? { operand, step } : undefined;
}

/** `date_diff(unit, time, constant)` falls as the time rises, so this gives its negative. */
export function ageStep({ qname, children = [] }: Expression): { operand: Expression; step: Step } | undefined {
  const [name, operand, until] = children;
  const [unit, end] = [FIXED_UNITS.get(String(constantOf(name?.value)?.value)), constantOf(until?.value)];
  if (qname?.path.at(-1) !== "date_diff" || !operand || !unit || end?.type !== "date_nanos" || end.value < 0n)
    return undefined;
  // Before 1970, DuckDB may count from either end of a unit.
  const step = (nanos: bigint, side: -1 | 1): bigint =>
    floorTo(nanos, unit) / unit + (nanos < 0n ? BigInt(side) : 0n) - end.value / unit;
  return { operand, step };
}

function stepOf({ type, return_type, qname, children = [] }: Expression, operand: Expression): Step | undefined {
  const [from, to] = [typeName(operand.return_type), typeName(return_type)];
  if (type === "OPERATOR_CAST") return castStep(from, to);
  const name = qname?.path.at(-1) ?? "";
  const other = children.find((child) => child !== operand)?.value;
  const constant = constantOf(other)?.value;
  const isInstant = familyOf(from) === "instant";
  if (["+", "-", "*", "/", "//"].includes(name)) {
    if (!other || other.is_null || (children[0] !== operand && name !== "+" && name !== "*")) return undefined;
    if (isInstant) return other.type.id === "INTERVAL" ? intervalStep(other.value, name === "-" ? -1n : 1n) : undefined;
    if (from === "DOUBLE" && to === from && typeof constant === "number") return doubleStep(name, constant);
    return familyOf(from) === "whole" && familyOf(to) === "whole" && typeof constant === "bigint"
      ? wholeStep(name, constant)
      : undefined;
  }
  switch (name) {
    case "floor":
      return from === "DOUBLE" ? Math.floor : undefined;
    case "to_timestamp":
      return from === "DOUBLE" ? (seconds: number, side) => wholeBeside(seconds * 1e6, side) * 1000n : undefined;
    case "epoch_ms":
      return isInstant
        ? (nanos: bigint, side) => roundTo(nanos, MILLI, side) / MILLI
        : familyOf(from) === "whole"
          ? (millis: bigint) => millis * MILLI
          : undefined;
    case "epoch_ns":
      return isInstant ? (nanos: bigint) => nanos : undefined;
    case "make_timestamp":
      return familyOf(from) === "whole" ? (micros: bigint) => micros * 1000n : undefined;
    case "year":
      return isInstant && from !== "TIMESTAMP_NS" ? yearStep : undefined;
    case "epoch":
      return from === "TIMESTAMP" ? (nanos: bigint) => Number(nanos / 1000n) / 1e6 : undefined;
    case "timezone":
      if (!isInstant || familyOf(to) !== "instant") return undefined;
      return (nanos: bigint, side) => nanos + (constant === "UTC" ? 0n : BigInt(side) * WIDEST_OFFSET);
    case "date_trunc":
      return isInstant && from !== "TIMESTAMP_NS" ? truncationStep(String(constant).toLowerCase()) : undefined;
    case "strftime":
      return isInstant && SORTING_FORMAT.test(String(constant)) ? formatStep(String(constant)) : undefined;
    default:
      return undefined;
  }
}

function castStep(from: string, to: string): Step | undefined {
  const tick = NANOS_PER_TICK.get(to);
  // DuckDB rounds in some casts, and cuts in others.
  if (tick && familyOf(from) === "instant")
    return (nanos: bigint, side) =>
      to === "DATE" ? floorTo(roundTo(nanos, 1000n, side), DAY) : roundTo(nanos, tick, side);
  if (familyOf(from) === "whole" && to === "DOUBLE") return (whole: bigint) => Number(whole);
  if (familyOf(to) !== "whole") return undefined;
  return from === "DOUBLE" ? wholeBeside : familyOf(from) === "whole" ? (whole: bigint) => whole : undefined;
}

function doubleStep(operator: string, by: number): Step | undefined {
  // Within these, no chain of steps reaches infinity.
  if (!(Math.abs(by) > 1e-18 && Math.abs(by) < 1e18)) return undefined;
  if (operator === "+" || operator === "-") return (value: number) => (operator === "+" ? value + by : value - by);
  if (by < 0 || operator === "//") return undefined;
  return (value: number) => (operator === "*" ? value * by : value / by);
}

function wholeStep(operator: string, by: bigint): Step | undefined {
  if (by > 10n ** 18n || by < -(10n ** 18n)) return undefined;
  if (operator === "+" || operator === "-") return (value: bigint) => (operator === "+" ? value + by : value - by);
  return by > 0n ? (value: bigint) => (operator === "*" ? value * by : value / by) : undefined;
}

function intervalStep(interval: unknown, sign: bigint): Step {
  const given = interval as Partial<Record<"months" | "days" | "micros", number | string>>;
  const [months, days, micros] = [given.months, given.days, given.micros].map((each) => sign * BigInt(each ?? 0)) as [
    bigint,
    bigint,
    bigint,
  ];
  const fixed = days * DAY + micros * 1000n;
  if (months === 0n) return (nanos: bigint) => nanos + fixed;
  // A month has 28 to 31 days, and a day that the last one lacks becomes up to 3 earlier.
  return (nanos: bigint, side) =>
    nanos + fixed + (months * (months > 0n === side > 0 ? 31n : 28n) - (side < 0 ? 3n : 0n)) * DAY;
}

function truncationStep(unit: string): Step | undefined {
  const fixed = FIXED_UNITS.get(unit);
  if (fixed) return (nanos: bigint) => floorTo(nanos, fixed);
  // 1970 began on a Thursday.
  if (unit === "week") return (nanos: bigint) => floorTo(nanos + 3n * DAY, 7n * DAY) - 3n * DAY;
  const months = MONTHS_IN.get(unit);
  if (!months) return undefined;
  return (nanos: bigint, side) => {
    if (nanos < YEAR_1000) return side < 0 ? nanos - 366n * DAY : nanos;
    if (nanos >= YEAR_10000) return side < 0 ? YEAR_10000 : nanos;
    const date = dateOf(nanos);
    return BigInt(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() - (date.getUTCMonth() % months))) * MILLI;
  };
}

function yearStep(nanos: bigint, side: -1 | 1): bigint {
  if (nanos < YEAR_1000) return side < 0 ? -(10n ** 9n) : 999n;
  if (nanos >= YEAR_10000) return side < 0 ? 10_000n : 10n ** 9n;
  return BigInt(dateOf(nanos).getUTCFullYear());
}

function formatStep(format: string): Step {
  return (nanos: bigint, side) => {
    if (nanos >= YEAR_10000) return FAR_TEXT;
    if (nanos < YEAR_1000 && side < 0) return "";
    const fields = dateOf(nanos < YEAR_1000 ? YEAR_1000 : nanos)
      .toISOString()
      .split(/\D/);
    return format.replace(/%./g, () => fields.shift() as string);
  };
}
