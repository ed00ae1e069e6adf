import { stringify } from "lossless-json";
import { momentText } from "../time/clock.ts";
import { zone } from "../time/zone.ts";

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const SMALL = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });

/** A value in full, as the server sent it. */
export function exactText(value: unknown): string {
  return typeof value === "object" ? (stringify(value) as string) : String(value);
}

/** For reading at a glance. Whole numbers keep every digit, and no fraction is rounded to look like one. */
export function formatNumber(value: number | bigint): string {
  let text = (value > -1 && value < 1 ? SMALL : GROUPED).format(value);
  // Sums of doubles are off in their last digits, which say nothing.
  const isFraction = !Number.isInteger(Number(Number(value).toPrecision(12)));
  for (let digits = 3; isFraction && !text.includes(".") && digits <= 12; digits++) {
    text = new Intl.NumberFormat("en-US", { maximumFractionDigits: digits }).format(value);
  }
  return text;
}

export function formatCompact(value: number | bigint): string {
  return COMPACT.format(value);
}

export function formatBytes(bytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(Math.abs(bytes), 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${units[power]}`;
}

export function formatDuration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

export function counted(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Puts a panel's unit on a number. `bytes` is scaled, and any other unit is a suffix. */
export function withUnit(value: number | bigint, unit = ""): string {
  if (unit === "bytes") return formatBytes(Number(value));
  return `${formatNumber(value)}${unit === "" || unit === "%" ? "" : " "}${unit}`;
}

export function formatMoment(instant: number): string {
  return momentText(instant, zone.value);
}
