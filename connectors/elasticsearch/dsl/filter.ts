import { alternativesOf, anyClause, type Clause, everyClause, MATCH_ALL } from "./clause.ts";
import type { Doubt } from "./doubt.ts";

/** A predicate in Query DSL. `clause` matches at least the documents for which the predicate holds. */
export interface Filter {
  readonly clause: Clause;
  /** Why it can match others whatever a probe finds. Without this it is exact wherever no doubt is confirmed. */
  readonly loose?: string;
  readonly doubts: readonly Doubt[];
}

export function exact(clause: Clause): Filter {
  return { clause, doubts: [] };
}

export function superset(clause: Clause, why: string): Filter {
  return { clause, loose: why, doubts: [] };
}

export function declined(why: string): Filter {
  return superset(MATCH_ALL, why);
}

export function everyFilter(filters: readonly Filter[]): Filter {
  return combined(filters, everyClause(withRangesJoined(filters.map(({ clause }) => clause))));
}

export function anyFilter(filters: readonly Filter[]): Filter {
  return combined(filters, anyClause(filters.map(({ clause }) => clause)));
}

function combined(filters: readonly Filter[], clause: Clause): Filter {
  const loose = filters.find((filter) => filter.loose !== undefined)?.loose;
  return { clause, loose, doubts: filters.flatMap(({ doubts }) => doubts) };
}

/** One range with two bounds is far cheaper than two ranges, and means the same for a single value. */
function withRangesJoined(clauses: readonly Clause[]): Clause[] {
  const joined: Clause[] = [];
  for (const clause of clauses) {
    const range = rangeOf(clause);
    const at = range ? joined.findIndex((other) => areComplements(range, rangeOf(other))) : -1;
    if (range && at >= 0) {
      const bounds = { ...rangeOf(joined[at] as Clause)?.bounds, ...range.bounds };
      joined[at] = anyClause([{ range: { [range.field]: bounds } }, ...range.others]);
    } else joined.push(clause);
  }
  return joined;
}

interface Range {
  readonly field: string;
  readonly bounds: Clause;
  /** What matches beside it, such as the documents whose strings were too long to index. */
  readonly others: readonly Clause[];
}

function rangeOf(clause: Clause): Range | undefined {
  const [first, ...others] = alternativesOf(clause);
  const [entry] = Object.entries((first?.range ?? {}) as Record<string, Clause>);
  return entry && { field: entry[0], bounds: entry[1], others };
}

function areComplements(one: Range, other: Range | undefined): boolean {
  return (
    one.field === other?.field &&
    !sidesOf(one.bounds).some((side) => sidesOf(other.bounds).includes(side)) &&
    JSON.stringify(one.others) === JSON.stringify(other.others)
  );
}

function sidesOf(bounds: Clause): string[] {
  return Object.keys(bounds).flatMap((key) => (key === "format" ? [] : key.slice(0, 2)));
}
