import { type Answer, type Cell, type Column, type Rows, type RunOptions, runQuery } from "../api/queries.ts";
import type { Filter, Search } from "./search.ts";
import type { SearchQueries } from "./search-queries.ts";

/** A row's fields that have a value. */
export type Fields = ReadonlyMap<string, Cell>;

/** What the parts of the page share. It is made anew for each search and each refresh. */
export interface Exploring {
  readonly search: Search;
  readonly queries: SearchQueries;
  readonly fields: ReadonlyMap<string, Column>;
  /** All queries of one search have the same time range. */
  ask(query: string, options?: RunOptions): Promise<Answer>;
  /** Set if the same search was asked for again, which lists the sources' files anew. */
  readonly isFresh: boolean;
  /** Finds the words that the search looks for in a field. */
  wordsIn(field: string): RegExp | undefined;
  change(changes: Partial<Search>): void;
  filter(filter: Filter): void;
  toggleColumn(field: string): void;
}

export function asker(parameters: ReadonlyMap<string, string>): Exploring["ask"] {
  return (query, options) => runQuery({ language: "esql", query, parameters }, options);
}

/** Lines and columns are those of a query that the user does not see. */
export function warningsWithoutPlaces(...answers: readonly (Answer | undefined)[]): string[] {
  const warnings = answers.flatMap((answer) => answer?.warnings ?? []);
  return [...new Set(warnings.map((text) => text.replace(/^Line -?\d+:-?\d+: /, "")))];
}

export function fieldsOfRows({ columns, rows }: Rows): Fields[] {
  return rows.map(
    (row) => new Map(columns.flatMap(({ name }, at) => (row[at] === null ? [] : [[name, row[at] as Cell]]))),
  );
}
