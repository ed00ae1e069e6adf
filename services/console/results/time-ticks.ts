import { DAY, HOUR, MINUTE, SECOND } from "../../../connectors/values/dates/instant.ts";
import { instantOfLocal, offsetAt } from "../../../connectors/values/dates/zone.ts";
import { clockText } from "../time/clock.ts";

const MOST_TICKS = 8;
const MONTH = 30.437 * DAY;

const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 4, 7, 14].map((count) => count * DAY),
].sort((a, b) => a - b);
const MONTH_STEPS = [1, 2, 3, 6, ...[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].map((years) => 12 * years)];

const CLOCK_DATE = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });

/**
 * Evenly spaced labels on the zone's clock, by instant. ECharts knows only UTC and the browser's zone, and its own
 * labels bunch up at the turn of a month.
 */
export function timeTicks(from: number, to: number, zone: string): Map<number, string> {
  const step = STEPS.find((each) => to - from <= each * MOST_TICKS);
  const ticks = step === undefined ? monthTicks(from, to, zone) : evenTicks(from, to, step, zone);
  return new Map(ticks.filter(([tick]) => tick >= from && tick <= to));
}

function evenTicks(from: number, to: number, step: number, zone: string): [number, string][] {
  const offset = offsetAt(from, zone);
  const first = Math.floor((from + offset) / step);
  return Array.from({ length: Math.ceil((to - from) / step) + 2 }, (_, at) => {
    const clock = (first + at) * step;
    // An hour that happens twice gets two labels.
    const tick = step <= HOUR ? clock - offset : instantOfLocal(clock, zone);
    const shown = clockText(tick, zone);
    if (step >= DAY || shown.endsWith("T00:00:00.000")) return [tick, CLOCK_DATE.format(Date.parse(`${shown}Z`))];
    return [tick, shown.slice(-12, step < SECOND ? undefined : step < MINUTE ? -4 : -7)];
  });
}

function monthTicks(from: number, to: number, zone: string): [number, string][] {
  const step = MONTH_STEPS.find((each) => to - from <= each * MONTH * MOST_TICKS) ?? 120_000;
  const start = new Date(from);
  const first = Math.floor((start.getUTCFullYear() * 12 + start.getUTCMonth()) / step);
  return Array.from({ length: MOST_TICKS + 2 }, (_, at): [number, number] => {
    const months = (first + at) * step;
    return [months, new Date(0).setUTCFullYear(0, months)];
  })
    .filter(([, clock]) => !Number.isNaN(clock))
    .map(([months, clock]) => [
      instantOfLocal(clock, zone),
      months % 12 === 0 ? `${months / 12}` : CLOCK_DATE.format(clock).slice(0, 3),
    ]);
}
