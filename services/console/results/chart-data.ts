import { LosslessNumber } from "lossless-json";
import type { Panel } from "../../../catalog/dashboard.ts";
import type { Language, Rows } from "../api/queries.ts";
import { exactText } from "../ui/format.ts";
import { isNumeric, isTime } from "./column-kinds.ts";

export type Display = Panel["type"];
/** A decimal too long for a double is a `LosslessNumber`, which compares and formats as the nearest one. */
export type Amount = number | bigint;

export interface ChartData {
  readonly isOverTime: boolean;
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

/** Which columns are measures. STATS puts them before its keys, so a number that follows a key is a key too. */
function measuresOf({ columns }: Rows, language: Language): number[] {
  const numbers = columns.flatMap((column, at) => (isNumeric(column) ? at : []));
  if (numbers.length === columns.length) return language === "sql" ? numbers.slice(1) : numbers.slice(0, -1);
  return language === "esql" && numbers[0] === 0 ? numbers.filter((column, at) => column === at) : numbers;
}

/** The rows as series, or why they cannot be drawn. Rows are never merged or left out to make them fit. */
export function chartData(result: Rows, language: Language): ChartData | string {
  const { columns, rows } = result;
  const measures = measuresOf(result, language);
  const keys = columns.flatMap((_, at) => (measures.includes(at) ? [] : at));
  const timeKey = keys.find((at) => columns[at] && isTime(columns[at]));
  const axis = timeKey ?? keys[0];
  if (measures.length === 0 || axis === undefined)
    return "A chart needs a column of numbers, and one of times or labels.";

  const splits = keys.filter((at) => at !== axis);
  const series = new Map<string, Map<string, Amount>>();
  const places = new Set<string>();
  for (const row of rows) {
    const place = exactText(row[axis]);
    if (timeKey !== undefined && Number.isNaN(Date.parse(place)))
      return `A row has no single time in ${columns[axis]?.name}. Filter such rows out.`;
    places.add(place);
    for (const measure of measures) {
      const measureName = measures.length > 1 || splits.length === 0 ? [columns[measure]?.name] : [];
      const name = [...splits.map((at) => exactText(row[at])), ...measureName].join(" · ");
      const values = series.get(name) ?? new Map<string, Amount>();
      const value = row[measure];
      if (values.has(place)) return `Several rows have the same ${columns[axis]?.name}. Aggregate them first.`;
      if (isAmount(value)) values.set(place, value);
      else if (value !== null) return `${columns[measure]?.name} holds a value that is not one number.`;
      if (series.set(name, values).size > MAX_SERIES)
        return `That would be more than ${MAX_SERIES} series. Group by fewer values.`;
    }
  }
  const named = [...series].map(([name, values]) => ({ name, values }));
  return {
    isOverTime: timeKey !== undefined,
    places: timeKey === undefined ? [...places] : [...places].sort((a, b) => Date.parse(a) - Date.parse(b)),
    // In name order, so that a series keeps its colour from one refresh to the next.
    series: splits.length > 0 ? named.sort((a, b) => a.name.localeCompare(b.name)) : named,
    isSplit: splits.length > 0 && measures.length === 1,
  };
}

export function suggestDisplay(result: Rows, language: Language): Display {
  const { columns, rows } = result;
  if (rows.length === 1 && columns.length <= 6 && columns.every(isNumeric)) return "number";
  if (rows.length < 2 || columns.length - measuresOf(result, language).length > 2) return "table";
  const data = chartData(result, language);
  if (typeof data === "string") return "table";
  if (data.isOverTime) return "line";
  return data.places.length <= 100 ? "bar" : "table";
}
