import { instantOf, rangeProblem, type TimeRange } from "../../../catalog/time-range.ts";
import { instantOfLocal, offsetAt, offsetText } from "../../../connectors/values/dates/zone.ts";
import { mentions } from "../api/queries.ts";
import { clockText } from "./clock.ts";
import { zone } from "./zone.ts";

export const PRESETS: readonly (readonly [from: string, to: string, label: string])[] = [
  ["now/d", "now+1d/d", "Today"],
  ["now-1d/d", "now/d", "Yesterday"],
  ["now/w", "now+1w/w", "This week"],
  ["now-15m", "now", "Last 15 minutes"],
  ["now-1h", "now", "Last hour"],
  ["now-6h", "now", "Last 6 hours"],
  ["now-24h", "now", "Last 24 hours"],
  ["now-7d", "now", "Last 7 days"],
  ["now-30d", "now", "Last 30 days"],
  ["now-90d", "now", "Last 90 days"],
  ["now-365d", "now", "Last 365 days"],
];

export const NO_RANGE_IN_LINK = "The link has no whole time range, so the default is used. It may have been cut short.";

export function rangeBetween(from: number, to: number): TimeRange {
  const text = (instant: number): string => new Date(instant).toISOString().replace(".000", "");
  const step = to - from > 60_000 ? 1000 : 1;
  return { from: text(Math.floor(from / step) * step), to: text(Math.ceil(to / step) * step) };
}

/** In epoch milliseconds. The range must be a valid one. */
export function boundsOf({ from, to }: TimeRange, now: number): [from: number, to: number] {
  return [instantOf(from, now, zone.value), instantOf(to, now, zone.value)];
}

export function timeParameters(range: TimeRange, now: number): Map<string, string> {
  const [from, to] = boundsOf(range, now);
  return new Map([
    ["_tstart", new Date(from).toISOString()],
    ["_tend", new Date(to).toISOString()],
  ]);
}

export function usesTime(query: string): boolean {
  return mentions(query, "_tstart") || mentions(query, "_tend");
}

export function zoomedOut(range: TimeRange, now: number): TimeRange {
  const [from, to] = boundsOf(range, now);
  const end = Math.min(to + (to - from) / 2, Math.max(to, now));
  return rangeBetween(Math.max(end - 2 * (to - from), Math.min(from, 0)), end);
}

export function describeRange({ from, to }: TimeRange): string {
  const preset = PRESETS.find(([start, end]) => start === from && end === to);
  return preset?.[2] ?? `${shownEnd(from)} to ${shownEnd(to)}`;
}

/** An end of a range on the zone's clock. It has an offset only where the clock alone would mean an earlier instant. */
export function shownEnd(end: string): string {
  const instant = instantOf(end, 0);
  if (end.startsWith("now") || Number.isNaN(instant)) return end;
  const offset = offsetAt(instant, zone.value);
  const clock = clockText(instant, zone.value)
    .replace("T", " ")
    .replace(/(?::00)?\.000$/, "");
  return instantOfLocal(instant + offset, zone.value) === instant ? clock : clock + offsetText(offset);
}

/** The reverse. A range keeps instants, so that a link or a dashboard means the same times in every zone. */
export function typedEnd(typed: string): string {
  const clock = instantOf(typed, 0);
  if (Number.isNaN(clock) || /^now|:.*[Z+-]/.test(typed)) return typed;
  return new Date(instantOfLocal(clock, zone.value)).toISOString().replace(".000", "");
}

/** The range that a link names. It is text if the link has one that cannot be read, as when it was cut short. */
export function rangeInLink(parameters: URLSearchParams): TimeRange | string | undefined {
  if (!parameters.has("from") && !parameters.has("to")) return undefined;
  const range = { from: parameters.get("from") ?? "", to: parameters.get("to") ?? "" };
  return rangeProblem(range, Date.now(), zone.value) ? NO_RANGE_IN_LINK : range;
}
