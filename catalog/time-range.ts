import { DAY, floorMod } from "../connectors/values/dates/instant.ts";
import { instantOfLocal, offsetAt } from "../connectors/values/dates/zone.ts";

/**
 * Each end is `now`, `now-15m` (in s, m, h, d or w) or an ISO 8601 time, which is in UTC unless it says otherwise. After
 * a relative one, `/d` or `/w` goes back to the start of the day or the week in the viewer's zone.
 */
export interface TimeRange {
  readonly from: string;
  readonly to: string;
}

const UNITS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

const FIRST_MONDAY = 4 * DAY;

/** In epoch milliseconds, or NaN for text that names no time. */
export function instantOf(text: string, now: number, zone = "UTC"): number {
  const [relative, count = 0, unit = "", start] = /^now(?:([+-]\d{1,5})([smhdw]))?(?:\/([dw]))?$/.exec(text) ?? [];
  const shift = Number(count) * (UNITS[unit] ?? 0);
  if (start) {
    // Days are counted on the clock, since one of them may have 23 or 25 hours.
    const clock = now + shift + offsetAt("dw".includes(unit) ? now : now + shift, zone);
    return instantOfLocal(clock - floorMod(clock - FIRST_MONDAY, UNITS[start] as number), zone);
  }
  if (relative) return now + shift;
  const [, day, time = "00:00", offset = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  // `Date` would read the 31st of February as a day in March.
  const exists = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  return exists ? Date.parse(`${day}T${time}${offset}`) : Number.NaN;
}

export function rangeProblem({ from, to }: TimeRange, now: number, zone = "UTC"): string | undefined {
  const unreadable = [from, to].find((text) => Number.isNaN(instantOf(text, now)));
  if (unreadable !== undefined) return `[${unreadable}] is not a time such as now, now-6h, now/d or 2025-03-01 14:30`;
  return instantOf(from, now, zone) < instantOf(to, now, zone) ? undefined : "the start must come before the end";
}
