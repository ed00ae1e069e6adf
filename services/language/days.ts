import type { Column, Days } from "../../connectors/contract/column.ts";

/** Text that names a day, or the first day of a month or a year, and no time. */
export function isDayText(text: unknown): text is string {
  return typeof text === "string" && /^\d{4}(?:-\d\d){0,2}$/.test(text);
}

/** The instant that a column of days has for that text. */
export function midnightOf(day: string): string {
  return `${day}${"-01-01".slice(day.length - "yyyy".length)}T00:00:00Z`;
}

export function daysIn(column: Column): Days | undefined {
  if (column.role !== "data") return undefined;
  return column.native?.type === "DATE" ? "known" : column.days;
}

/** For a column that takes its values from several. */
export function sharedDays(parts: readonly (Days | undefined)[]): Days | undefined {
  if (!parts.some(Boolean)) return undefined;
  return parts.every((days) => days === "known") ? "known" : "seen";
}

/** Says that the values of a column in which days were seen are instants. */
export function seenDaysWarning(name: string, zone: string, remedy: string): string {
  return `[${name}] has days without a time. They are read as midnight in UTC, which is not where days start in [${zone}]. ${remedy}, or set [time_zone] to [UTC]`;
}
