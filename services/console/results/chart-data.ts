import { LosslessNumber } from "lossless-json";
import type { Axes, Panel } from "../../../catalog/dashboard.ts";
import type { Column, Row, Rows } from "../api/queries.ts";
import { instantOfCell } from "../time/clock.ts";
import { zone } from "../time/zone.ts";
import { exactText } from "../ui/format.ts";
import { defaultAxes } from "./axes.ts";
import { isNumeric, isTime } from "./column-kinds.ts";
import { bucketsBetween } from "./empty-buckets.ts";

export type Display = Panel["type"];
/** A decimal too long for a double is a `LosslessNumber`, which compares and formats as the nearest one. */
export type Amount = number | bigint;

export interface ChartData {
  readonly isOverTime: boolean;
  /** The places are every bucket of time from the first to the last, so a line has a gap where it has no value. */
  readonly isBucketed: boolean;
  /** The places along the axis. Times are in order, and other places as the rows have them. */
  readonly places: readonly string[];
  readonly series: readonly { readonly name: string; readonly values: ReadonlyMap<string, Amount> }[];
  /** The series are shares of one measure, so stacking them means something. */
  readonly isSplit: boolean;
}

const MAX_SERIES = 50;

export function isAmount(cell: unknown): cell is Amount {
  return typeof cell === "number" || typeof cell === "bigint" || cell instanceof LosslessNumber;
}

export function isChart(display: Display): display is "line" | "bar" | "pie" {
  return display !== "table" && display !== "number";
}

const inTimeOrder = (times: Iterable<string>): string[] =>
  [...times]
    .map((time) => ({ time, instant: instantOfCell(time, zone.value) }))
    .sort((a, b) => a.instant - b.instant)
    .map(({ time }) => time);

/** The rows as series, or why they cannot be drawn. Rows are never merged or left out to make them fit. */
export function chartData(result: Rows, axes: Axes = defaultAxes(result)): ChartData | string {
  const { columns, rows, roles = [] } = result;
  const names = columns.map(({ name }) => name);
  const missing = [...axes.axis, ...axes.measures, ...axes.series].find((name) => !names.includes(name));
  if (missing !== undefined) return `The result has no column ${missing}. Choose the axes again.`;
  const drawn = [...axes.axis, ...axes.measures, ...axes.series];
  const twice = drawn.find((name) => names.indexOf(name) !== names.lastIndexOf(name));
  if (twice !== undefined) return `Two columns are named ${twice}. Give each a name of its own.`;
  if (axes.measures.length === 0 || axes.axis.length === 0)
    return "A chart needs a column of numbers, and one of times or labels.";

  const placesOf = (some: readonly string[]): number[] => some.map((name) => names.indexOf(name));
  const [axis, measures, splits] = [placesOf(axes.axis), placesOf(axes.measures), placesOf(axes.series)];
  const texts = (row: Row, some: readonly number[]): string[] => some.map((at) => exactText(row[at]));
  const isOverTime = axis.length === 1 && axis.every((at) => isTime(columns[at] as Column));
  const series = new Map<string, { readonly values: Map<string, Amount>; readonly isCount: boolean }>();
  const places = new Set<string>();
  for (const row of rows) {
    const place = texts(row, axis).join(" · ");
    if (isOverTime && Number.isNaN(instantOfCell(place, zone.value)))
      return `A row has no single time in ${axes.axis}. Filter such rows out.`;
    places.add(place);
    for (const measure of measures) {
      const measureName = measures.length > 1 || splits.length === 0 ? [names[measure]] : [];
      const name = [...texts(row, splits), ...measureName].join(" · ");
      const one = series.get(name) ?? { values: new Map(), isCount: roles[measure] === "count" };
      const value = row[measure];
      if (one.values.has(place)) return `Several rows have the same ${axes.axis.join(" and ")}. Aggregate them first.`;
      if (isAmount(value)) one.values.set(place, value);
      else if (value !== null) return `${names[measure]} holds a value that is not one number.`;
      if (series.set(name, one).size > MAX_SERIES)
        return `That would be more than ${MAX_SERIES} series. Group by fewer values.`;
    }
  }

  const isGrouped = isOverTime && axis.every((at) => roles[at] === "key");
  const empty = isGrouped ? bucketsBetween(inTimeOrder(places), zone.value) : undefined;
  const all = isOverTime ? inTimeOrder([...places, ...(empty ?? [])]) : [...places];
  const named = [...series].map(([name, { values, isCount }]) => ({
    name,
    values: empty && isCount ? new Map(all.map((place) => [place, values.get(place) ?? 0])) : values,
  }));
  return {
    isOverTime,
    isBucketed: empty !== undefined,
    places: all,
    // In name order, so that a series keeps its colour from one refresh to the next.
    series: splits.length > 0 ? named.sort((a, b) => a.name.localeCompare(b.name)) : named,
    isSplit: splits.length > 0 && measures.length === 1,
  };
}

export function suggestDisplay(result: Rows): Display {
  const { columns, rows, roles = [] } = result;
  if (rows.length === 1 && columns.length <= 6 && columns.every(isNumeric) && !roles.includes("key")) return "number";
  const axes = defaultAxes(result);
  if (rows.length < 2 || axes.axis.length + axes.series.length > 2) return "table";
  const data = chartData(result, axes);
  if (typeof data === "string") return "table";
  if (data.isOverTime) return "line";
  return data.places.length <= 100 ? "bar" : "table";
}
