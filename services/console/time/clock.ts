import { instantOfLocal, offsetAt, offsetText } from "../../../connectors/values/dates/zone.ts";

/** What the zone's clocks show at the instant, as `2025-03-01T14:30:00.000`. */
export function clockText(instant: number, zone: string): string {
  return new Date(instant + offsetAt(instant, zone)).toISOString().slice(0, -1);
}

/** As the server writes an instant. */
export function instantText(instant: number, zone: string): string {
  const offset = offsetAt(instant, zone);
  return clockText(instant, zone) + (offset === 0 ? "Z" : offsetText(offset));
}

/** What the clock of a cell shows, counted as if it were UTC. */
export function clockOfCell(cell: string): number {
  return cell.includes("T") ? Date.parse(`${cell.replace(/(?:Z|[+-][\d:]+)$/, "")}Z`) : Date.parse(cell);
}

/** In epoch milliseconds, or NaN. A date stands for its start in the zone. */
export function instantOfCell(cell: string, zone: string): number {
  const clock = clockOfCell(cell);
  if (Number.isNaN(clock)) return clock;
  // `Date` does not read an offset with seconds, such as zones had before they were standard.
  return instantOfLocal(clock, cell.includes("T") ? (/(?:Z|[+-][\d:]+)$/.exec(cell)?.[0] ?? zone) : zone);
}

/** With the day only if that is not today. */
export function momentText(instant: number, zone: string): string {
  const [day = "", time = ""] = clockText(instant, zone).slice(0, 19).split("T");
  return clockText(Date.now(), zone).startsWith(day) ? time : `${day} ${time}`;
}

/** Of a range's ends, with each named once. */
export function offsetsLabel(ends: readonly number[], zone: string): string {
  return [...new Set(ends.map((end) => offsetLabel(end, zone)))].join(" to ");
}

/** As `UTC+05:30`, at that instant. */
export function offsetLabel(instant: number, zone: string): string {
  const offset = offsetAt(instant, zone);
  return offset === 0 ? "UTC" : `UTC${offsetText(offset)}`;
}
