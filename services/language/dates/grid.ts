import { LocalDate } from "@js-joda/core";
import type { Bucket } from "../../../connectors/contract/table.ts";
import { greatestCommonDivisor } from "../../../connectors/support/greatest-common-divisor.ts";
import { DAY, floorDiv, floorMod, HOUR, MINUTE, SECOND } from "../../../connectors/values/dates/instant.ts";
import { fixedOffset, instantOfLocal, offsetAt } from "../../../connectors/values/dates/zone.ts";
import { learnedZones } from "../../../connectors/values/dates/zone-rules.ts";
import { CallProblem } from "../call-problem.ts";
import type { TimeSpan } from "./time-span.ts";

/** Where buckets start on the wall clock. */
export type Grid =
  /** Multiples of `millis` from 1970-01-01. A time that happens twice starts two buckets. */
  | { readonly kind: "fixed"; readonly millis: number }
  /** The first midnight of every day, or of every Monday. */
  | { readonly kind: "days"; readonly days: 1 | 7 }
  /** Multiples of `months` from January of year 1. */
  | { readonly kind: "months"; readonly months: number };

export type EvenGrid = Exclude<Grid, { kind: "months" }>;

const MAX_YEARS = 100_000;
const FIRST_MONDAY = 4 * DAY;

export function gridOf({ months, days, millis }: TimeSpan): Grid {
  if (Math.min(months, days, millis) < 0 || Math.max(months, days, millis) === 0) {
    throw new CallProblem("Zero or negative time interval is not supported");
  }
  if (months > 0 && days > 0) throw new CallProblem("Time interval with multiple periods is not supported");
  let grid: Grid = { kind: "fixed", millis: days * DAY + millis };
  if (months > 0) grid = { kind: "months", months };
  if (days === 1 || days === 7) grid = { kind: "days", days };
  if (longestBucket(grid) > MAX_YEARS * 366 * DAY) {
    throw new CallProblem(`Time interval longer than ${MAX_YEARS} years is not supported`);
  }
  return grid;
}

/** The length of a bucket on the wall clock, and one time at which a bucket starts. */
export function stepOf(grid: EvenGrid): { length: number; origin: number } {
  if (grid.kind === "fixed") return { length: grid.millis, origin: 0 };
  return { length: grid.days * DAY, origin: FIRST_MONDAY };
}

export function longestBucket(grid: Grid): number {
  return grid.kind === "months" ? Math.ceil(grid.months * 30.5 + 3) * DAY : stepOf(grid).length;
}

/** The wall-clock start of the bucket that holds `local`, or of the one `ahead` buckets later. */
function localStart(grid: Grid, local: number, ahead = 0): number {
  if (grid.kind !== "months") {
    const { length, origin } = stepOf(grid);
    return local - floorMod(local - origin, length) + ahead * length;
  }
  const date = LocalDate.ofEpochDay(floorDiv(local, DAY));
  const sinceYearOne = (date.year() - 1) * 12 + date.monthValue() - 1;
  const months = sinceYearOne - floorMod(sinceYearOne, grid.months) + ahead * grid.months;
  return LocalDate.of(1, 1, 1).plusMonths(months).toEpochDay() * DAY;
}

/** The start of the bucket that holds an instant, in epoch milliseconds. grid-sql.ts has the same rules in SQL. */
export function bucketStart(grid: Grid, millis: number, zone: string): number {
  const offset = offsetAt(millis, zone);
  const local = localStart(grid, millis + offset);
  if (grid.kind !== "fixed") return instantOfLocal(local, zone);
  const earlier = offsetAt(local - offset, zone);
  if (earlier === offset) return local - offset;
  // The clocks changed inside the bucket. If they skipped its start, it starts when they did.
  const change = firstWhere(local - offset, millis, (instant) => offsetAt(instant, zone) === offset);
  return local >= change + earlier ? change : localStart(grid, change - 1 + earlier) - earlier;
}

/** The first start of a bucket at or after an instant. */
export function bucketStartFrom(grid: Grid, millis: number, zone: string): number {
  const latest = millis + longestBucket(grid) * 2 + 2 * DAY;
  return firstWhere(millis - 1, latest, (instant) => bucketStart(grid, instant, zone) >= millis);
}

/** Where `count` buckets end, starting with the one that holds `millis`. */
export function endOfBuckets(grid: Grid, millis: number, count: number, zone: string): number {
  // Short buckets follow each other evenly whatever the clocks do.
  if (grid.kind === "fixed" && grid.millis <= HOUR) return bucketStart(grid, millis, zone) + count * grid.millis;
  return instantOfLocal(localStart(grid, millis + offsetAt(millis, zone), count), zone);
}

/** Bisects for the first instant after `from` that passes a test, which `to` does. */
function firstWhere(from: number, to: number, passes: (instant: number) => boolean): number {
  let [failing, passing] = [from, to];
  while (passing - failing > 1) {
    const middle = failing + Math.floor((passing - failing) / 2);
    if (passes(middle)) passing = middle;
    else failing = middle;
  }
  return passing;
}

/** A `regional` one is of use only once it is known how far back the instants go. */
export type SourceBucket = Bucket | { readonly kind: "regional"; readonly millis: number; readonly zone: string };

/** For instants from `since` on. Regions have had offsets of any number of seconds, but not lately. */
export function bucketSince(bucket: SourceBucket, since: number | undefined): Bucket | undefined {
  if (bucket.kind !== "regional") return bucket;
  const rules = learnedZones.get(bucket.zone);
  if (!rules || since === undefined) return undefined;
  // Later years repeat the last of those that were learned.
  const from = Math.min(since - bucket.millis, Date.UTC(2100, 0));
  const past = rules.changes.filter((change) => change < from).length;
  const edges = [...rules.offsets.slice(past), ...rules.changes.slice(past)];
  const millis = edges.map(Math.abs).reduce(greatestCommonDivisor, greatestCommonDivisor(bucket.millis, DAY));
  return millis >= MINUTE || millis === bucket.millis ? { kind: "fixed", millis } : undefined;
}

/** A grid that a source can group by, none of whose buckets spans two of these. */
export function sourceBucketOf(grid: Grid, zone: string): SourceBucket {
  if (grid.kind === "days") return { kind: "calendar", unit: grid.days === 7 ? "week" : "day", zone };
  if (grid.kind === "months") {
    const unit = grid.months % 12 === 0 ? "year" : grid.months % 3 === 0 ? "quarter" : "month";
    return { kind: "calendar", unit, zone };
  }
  const offset = fixedOffset(zone);
  if (offset === undefined) return SECOND % grid.millis === 0 ? grid : { kind: "regional", millis: grid.millis, zone };
  if (offset !== 0 && grid.millis % DAY === 0) return { kind: "calendar", unit: "day", zone };
  return { kind: "fixed", millis: greatestCommonDivisor(grid.millis, Math.abs(offset)) };
}
