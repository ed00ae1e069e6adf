import { anyClause, type Clause, everyClause, MATCH_ALL } from "./clause.ts";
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
    const [field, bounds] = rangeOf(clause);
    const at = joined.findIndex((other) => {
      const [otherField, otherBounds] = rangeOf(other);
      return (
        field !== undefined &&
        field === otherField &&
        !sidesOf(bounds).some((side) => sidesOf(otherBounds).includes(side))
      );
    });
    if (at < 0) joined.push(clause);
    else joined[at] = { range: { [field as string]: { ...rangeOf(joined[at] as Clause)[1], ...bounds } } };
  }
  return joined;
}

function rangeOf(clause: Clause): [field: string | undefined, bounds: Clause] {
  return Object.entries((clause.range ?? {}) as Record<string, Clause>)[0] ?? [undefined, {}];
}

function sidesOf(bounds: Clause): string[] {
  return Object.keys(bounds).flatMap((key) => (key === "format" ? [] : key.slice(0, 2)));
}
