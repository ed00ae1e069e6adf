import type { Column } from "../../../connectors/contract/column.ts";
import type { Predicate } from "../../../connectors/contract/predicate.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Bucket, Table } from "../../../connectors/contract/table.ts";
import { greatestCommonDivisor } from "../../../connectors/support/greatest-common-divisor.ts";
import { DAY, millisOfNanos } from "../../../connectors/values/dates/instant.ts";
import { fixedOffset } from "../../../connectors/values/dates/zone.ts";
import { bucketSince, sourceBucketOf } from "../../language/dates/grid.ts";
import { END, rangeOf } from "../../language/tiers/time-range.ts";
import type { ClockStep } from "../pushdown/coarse-keys.ts";

/** Since then, every region's offset has been a whole number of quarter hours. */
const EVEN_OFFSETS = Date.UTC(1980, 0, 8);

function evenBucket({ millis, zone }: ClockStep, since: number | undefined): Bucket | undefined {
  const offset = fixedOffset(zone);
  if (offset !== undefined) return { kind: "fixed", millis: greatestCommonDivisor(millis, Math.abs(offset)) };
  return bucketSince(sourceBucketOf({ kind: "fixed", millis }, zone), since);
}

/** What a source can group an instant by, under these filters. */
export function bucketOfStep(
  step: ClockStep,
  column: Column,
  filters: readonly Predicate[],
  table: Table,
): Bucket | undefined {
  const { from } = rangeOf({ kind: "and", operands: filters }, column.name);
  const even = evenBucket(step, from > -END && from < END ? Number(millisOfNanos(from)) : undefined);
  if (step.millis < DAY) return even;
  const days: Bucket = { kind: "calendar", unit: "day", zone: step.zone };
  // A cluster's copy of the zone's rules may not be DuckDB's, so it is left to them only for want of an even bucket.
  return table.capabilities.has("aggregation") ? (even ?? days) : days;
}

/** An instant in the same step of the clock. It takes no look at the zone's rules, which is slow for every row. */
export function stepKeySql(instant: Sql, step: ClockStep): Sql {
  const bucket = evenBucket(step, EVEN_OFFSETS);
  if (bucket?.kind !== "fixed") return instant;
  const start = sql`time_bucket(to_microseconds(${bucket.millis * 1000}), ${instant})`;
  return sql`CASE WHEN ${instant} >= epoch_ms(${EVEN_OFFSETS}) THEN ${start} ELSE ${instant} END`;
}
