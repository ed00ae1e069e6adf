import { greatestCommonDivisor } from "../../../connectors/support/greatest-common-divisor.ts";
import { DAY, HOUR } from "../../../connectors/values/dates/instant.ts";
import { instantOfLocal, offsetAt, offsetText } from "../../../connectors/values/dates/zone.ts";
import { clockOfCell, instantOfCell, instantText } from "../time/clock.ts";

/** Past this, the times are not buckets of one width. */
const MAX_BUCKETS = 5000;

const gapsOf = (points: readonly number[]): number[] =>
  points.slice(1).map((point, at) => point - (points[at] as number));
const stepOf = (gaps: readonly number[]): number => gaps.map(Math.abs).reduce(greatestCommonDivisor, 0);

/** The buckets that lie between these, which are in order. Undefined if the times are too uneven to tell. */
export function bucketsBetween(times: readonly string[], zone: string): string[] | undefined {
  const instants = times.map((time) => instantOfCell(time, zone));
  const shown = times.map(clockOfCell);
  // A bucket whose start the clocks skipped starts when they did.
  const unskipped = instants.map(
    (instant, at) => (shown[at] as number) - Math.max(0, offsetAt(instant, zone) - offsetAt(instant - 1, zone)),
  );
  const clocks = stepOf(gapsOf(unskipped)) > stepOf(gapsOf(shown)) ? unskipped : shown;
  const clockGaps = gapsOf(clocks);
  const isMonthly = clockGaps.every((gap) => gap >= 27 * DAY) && times.every((time) => time.slice(8, 10) === "01");
  // Buckets of up to an hour follow each other evenly whatever the clocks do. Longer ones go by the clock.
  const isByClock = stepOf(clockGaps) > HOUR;
  const lengths = isMonthly
    ? clockGaps.map((gap) => Math.round(gap / (30.437 * DAY)))
    : isByClock
      ? clockGaps
      : gapsOf(instants);
  const step = stepOf(lengths);
  if (lengths.reduce((sum, length) => sum + length / step, 0) > MAX_BUCKETS) return undefined;
  return lengths.flatMap((length, at) => {
    const [written, instant, clock] = [times[at] as string, instants[at] as number, clocks[at] as number];
    // A query may have set a zone of its own, of which only this offset is known.
    const offset = clockOfCell(written) - instant;
    const own = offset === offsetAt(instant, zone) ? zone : offsetText(offset);
    return Array.from({ length: length / step - 1 }, (_, skipped) => {
      const units = (skipped + 1) * step;
      const later = isMonthly ? new Date(clock).setUTCMonth(new Date(clock).getUTCMonth() + units) : clock + units;
      if (!written.includes("T")) return new Date(later).toISOString().slice(0, -14);
      return instantText(isByClock ? instantOfLocal(later, own) : instant + units, own);
    });
  });
}
