import { esqlColumn, esqlSource, esqlString, kqlName, kqlPrefix } from "../../completion/quote-name.ts";
import type { Column } from "../api/queries.ts";
import { isTime } from "../results/column-kinds.ts";
import type { Filter, Search, Sort } from "./search.ts";

/** Where a row came from. */
export const ORIGIN = ["_name", "_id", "_file.path"];

const BUCKETS = 100;
const TOP_VALUES = 10;
const TEXT_TYPES = new Set(["keyword", "text"]);
const CAST_TYPES = /^(?:integer|long|unsigned_long|double|boolean|date|date_nanos|ip|version)$/;

export function canFilter({ type }: Column): boolean {
  return TEXT_TYPES.has(type) || CAST_TYPES.test(type);
}

function literal(value: string, { type }: Column): string {
  return CAST_TYPES.test(type) ? `${esqlString(value)}::${type}` : esqlString(value);
}

/** The ES|QL of one search of a source that has these columns. */
export class SearchQueries {
  readonly time: Column | undefined;
  /** The one in effect. */
  readonly sort: Sort | undefined;
  readonly #search: Search;
  readonly #columns: ReadonlyMap<string, Column>;

  /** `ownTimeField` is the one that the source's definition names. */
  constructor(search: Search, columns: readonly Column[], ownTimeField?: string) {
    const times = columns.filter(isTime);
    const named = [search.timeField, ownTimeField, "@timestamp"].flatMap((name) =>
      times.filter((each) => each.name === name),
    );
    this.time = named[0] ?? times[0];
    this.sort = search.sort ?? (this.time && { field: this.time.name, isDescending: true });
    this.#search = search;
    this.#columns = new Map(columns.map((column) => [column.name, column]));
  }

  /** With every field and where each row came from. */
  rows(limit: number): string {
    return this.#matching(this.#fromWithOrigin, ...this.#inOrder, `LIMIT ${limit}`);
  }

  /** With the columns that the user chose, for the editor or a panel. */
  table(): string {
    const { columns } = this.#search;
    const kept = [...new Set([...(this.time ? [this.time.name] : []), ...columns])].map(esqlColumn);
    const keep = columns.length > 0 ? [`KEEP ${kept.join(", ")}`] : [];
    return this.#matching(this.#from, ...this.#inOrder, ...keep, "LIMIT 100");
  }

  /** Without a time field it is one count. */
  histogram(): string {
    if (!this.time) return this.#matching(this.#from, "STATS rows = COUNT(*)", "LIMIT 1");
    const bucket = `BUCKET(${esqlColumn(this.time.name)}, ${BUCKETS}, ?_tstart, ?_tend)`;
    return this.#matching(this.#from, `STATS rows = COUNT(*) BY time = ${bucket}`, "SORT time", "LIMIT 10000");
  }

  topValues(field: string): string {
    return this.#matching(this.#from, ...mostFrequent(field));
  }

  /** Whatever the search says, since it is being rewritten. */
  valuesStarting(field: string, start: string): string {
    const search = `WHERE KQL(${esqlString(`${kqlName(field)}: ${kqlPrefix(start)}`)})`;
    const kept = start ? `STARTS_WITH(value, ${esqlString(start)})` : "value IS NOT NULL";
    return piped(this.#from, ...this.#inRange, ...(start ? [search] : []), ...mostFrequent(field, `WHERE ${kept}`));
  }

  /** Of all times, so that an empty range can lead somewhere. */
  latest(time: Column): string {
    const name = esqlColumn(time.name);
    return piped(
      this.#from,
      ...this.#conditions,
      `WHERE ${name} IS NOT NULL`,
      ...this.#newestFirst,
      `KEEP ${name}`,
      "LIMIT 1",
    );
  }

  /** The rows after an instant and those up to it, the nearest first. No filter applies. */
  around(time: Column, instant: string, rows: number): [after: string, upTo: string] {
    const name = esqlColumn(time.name);
    const side = (comparison: string, direction: string, limit: number): string =>
      piped(
        this.#fromWithOrigin,
        `WHERE ${name} ${comparison} ${literal(instant, time)}`,
        `SORT ${name} ${direction}`,
        `LIMIT ${limit}`,
      );
    return [side(">", "ASC", rows), side("<=", "DESC", rows + 1)];
  }

  get #from(): string {
    return `FROM ${esqlSource(this.#search.source)}`;
  }

  /** A column of the source's own would be replaced by the metadata of its name. */
  get #fromWithOrigin(): string {
    const free = ORIGIN.filter((name) => !this.#columns.has(name));
    return free.length > 0 ? `${this.#from} METADATA ${free.join(", ")}` : this.#from;
  }

  get #newestFirst(): string[] {
    return this.time ? [`SORT ${esqlColumn(this.time.name)} DESC`] : [];
  }

  /** Rows without a value come last either way, and equal ones newest first. */
  get #inOrder(): string[] {
    const { sort } = this.#search;
    if (!sort) return this.#newestFirst;
    const first = `${esqlColumn(sort.field)} ${sort.isDescending ? "DESC NULLS LAST" : "ASC"}`;
    const then = this.time && this.time.name !== sort.field ? `, ${esqlColumn(this.time.name)} DESC` : "";
    return [`SORT ${first}${then}`];
  }

  get #inRange(): string[] {
    const name = this.time && esqlColumn(this.time.name);
    return name ? [`WHERE ${name} >= ?_tstart AND ${name} < ?_tend`] : [];
  }

  get #conditions(): string[] {
    const { kql, filters } = this.#search;
    const searched = kql.trim() ? [`KQL(${esqlString(kql)})`] : [];
    return [...searched, ...filters.map((filter) => this.#condition(filter))].map((condition) => `WHERE ${condition}`);
  }

  /** `==` would be null for a row with several values, and its opposite would drop the rows with none. */
  #condition({ field, value, isNegated }: Filter): string {
    const name = esqlColumn(field);
    if (value === null) return `${name} IS ${isNegated ? "NOT " : ""}NULL`;
    const column = this.#columns.get(field) ?? { name: field, type: "keyword" };
    return `${isNegated ? "NOT " : ""}MV_CONTAINS(${name}, ${literal(value, column)})`;
  }

  #matching(from: string, ...commands: readonly string[]): string {
    return piped(from, ...this.#inRange, ...this.#conditions, ...commands);
  }
}

function mostFrequent(field: string, ...conditions: readonly string[]): string[] {
  const stats = `STATS rows = COUNT(*) BY value = ${esqlColumn(field)}`;
  return [stats, ...conditions, "SORT rows DESC, value", `LIMIT ${TOP_VALUES}`];
}

function piped(...commands: readonly string[]): string {
  return commands.join("\n| ");
}
