const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const MOST_TICKS = 8;

const STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 4, 7, 14].map((count) => count * DAY),
].sort((a, b) => a - b);

const DATE = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });

/**
 * Evenly spaced labels, by instant, since ECharts' own bunch up at the turn of a month. There are none for a span of
 * many months or of a moment, where its own serve.
 */
export function timeTicks(from: number, to: number): Map<number, string> {
  const ticks = new Map<number, string>();
  const step = STEPS.find((each) => to - from <= each * MOST_TICKS);
  if (step === undefined || to - from < 2 * SECOND) return ticks;
  for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) {
    ticks.set(
      tick,
      tick % DAY === 0 ? DATE.format(tick) : new Date(tick).toISOString().slice(11, step < MINUTE ? 19 : 16),
    );
  }
  return ticks;
}
