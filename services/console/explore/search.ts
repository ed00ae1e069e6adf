import { parse, stringify } from "lossless-json";
import type { TimeRange } from "../../../catalog/time-range.ts";
import { linkTo } from "../route.ts";
import { rangeInLink } from "../time/time-range.ts";
import { stored } from "../ui/stored.ts";

export interface Filter {
  readonly field: string;
  /** As text, whatever the field's type. Null stands for no value. */
  readonly value: string | null;
  readonly isNegated: boolean;
}

export interface Sort {
  readonly field: string;
  readonly isDescending: boolean;
}

/** All that Explore shows follows from this, and the address holds it. */
export interface Search {
  readonly source: string;
  readonly kql: string;
  readonly range: TimeRange;
  /** Empty leaves the choice to the source's columns. */
  readonly timeField: string;
  readonly filters: readonly Filter[];
  readonly columns: readonly string[];
  /** Undefined is the newest first. */
  readonly sort: Sort | undefined;
}

const DEFAULT_RANGE: TimeRange = { from: "now-24h", to: "now" };

/** The address of this tab's last search, to come back to from another page. */
export const lastSearch = stored("tab", "explore", linkTo(["explore"]));

export function searchLink({ source, kql, range, timeField, filters, columns, sort }: Search): string {
  const listed = (items: readonly unknown[]): string => (items.length > 0 ? (stringify(items) as string) : "");
  const tuples = filters.map(({ field, value, isNegated }) => [field, isNegated ? "not" : "is", value]);
  const order = listed(sort ? [[sort.field, sort.isDescending ? "desc" : "asc"]] : []);
  // The range comes last, so that a link that was cut short shows it.
  const parameters = {
    source,
    kql,
    time: timeField,
    filters: listed(tuples),
    columns: listed(columns),
    sort: order,
    ...range,
  };
  return linkTo(["explore"], Object.fromEntries(Object.entries(parameters).filter(([, text]) => text !== "")));
}

export function searchInLink(parameters: URLSearchParams): { readonly search: Search; readonly warnings: string[] } {
  const warnings: string[] = [];
  function listed<Item>(name: string, read: (item: unknown) => Item): Item[] {
    try {
      return (parse(parameters.get(name) ?? "[]") as unknown[]).map(read);
    } catch {
      warnings.push(`The link's ${name} cannot be read, so none are used. It may have been cut short.`);
      return [];
    }
  }
  const range = rangeInLink(parameters);
  if (typeof range === "string") warnings.push(range);
  const search: Search = {
    source: parameters.get("source") ?? "",
    kql: parameters.get("kql") ?? "",
    range: typeof range === "object" ? range : DEFAULT_RANGE,
    timeField: parameters.get("time") ?? "",
    columns: listed("columns", String),
    sort: listed("sort", (pair) => {
      const [field, direction] = pair as unknown[];
      return { field: String(field), isDescending: direction === "desc" };
    })[0],
    filters: listed("filters", (tuple) => {
      const [field, verb, value = null] = tuple as unknown[];
      return { field: String(field), value: value === null ? null : String(value), isNegated: verb === "not" };
    }),
  };
  return { search, warnings };
}

/** It takes the place of an earlier filter on the same value. */
export function withFilter(filters: readonly Filter[], added: Filter): Filter[] {
  return [...filters.filter(({ field, value }) => field !== added.field || value !== added.value), added];
}
