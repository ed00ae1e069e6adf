/** Each end is `now`, `now-15m` (in s, m, h, d or w) or an ISO 8601 time, which is in UTC unless it says otherwise. */
export interface TimeRange {
  readonly from: string;
  readonly to: string;
}

const UNITS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** In epoch milliseconds, or NaN for text that names no time. */
export function instantOf(text: string, now: number): number {
  const relative = /^now(?:([+-]\d{1,5})([smhdw]))?$/.exec(text);
  if (relative) return now + Number(relative[1] ?? 0) * (UNITS[relative[2] ?? ""] ?? 0);
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  // `Date` would read the 31st of February as a day in March.
  const exists = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  return exists ? Date.parse(`${day}T${time}${zone}`) : Number.NaN;
}

export function rangeProblem({ from, to }: TimeRange, now: number): string | undefined {
  const unreadable = [from, to].find((text) => Number.isNaN(instantOf(text, now)));
  if (unreadable !== undefined) return `[${unreadable}] is not a time such as now, now-6h or 2025-03-01 14:30`;
  return instantOf(from, now) < instantOf(to, now) ? undefined : "the start must come before the end";
}
