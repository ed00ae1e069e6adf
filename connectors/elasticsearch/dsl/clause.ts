import type { Json, JsonObject } from "../../contract/table.ts";

/** One query in Query DSL. */
export type Clause = JsonObject;

export const MATCH_ALL: Clause = { match_all: {} };
export const MATCH_NONE: Clause = { match_none: {} };

const CLAUSES_IN_FUNCTION = 100;

export function everyClause(clauses: readonly Clause[]): Clause {
  if (clauses.includes(MATCH_NONE)) return MATCH_NONE;
  const filter = clauses.filter((clause) => clause !== MATCH_ALL);
  return filter.length > 1 ? { bool: { filter } } : (filter[0] ?? MATCH_ALL);
}

export function anyClause(clauses: readonly Clause[]): Clause {
  if (clauses.includes(MATCH_ALL)) return MATCH_ALL;
  const should = clauses.filter((clause) => clause !== MATCH_NONE);
  return should.length > 1 ? { bool: { should, minimum_should_match: 1 } } : (should[0] ?? MATCH_NONE);
}

/** The clauses that `anyClause` was given. */
export function alternativesOf(clause: Clause): readonly Clause[] {
  const { should, minimum_should_match: least, ...rest } = (clause.bool ?? {}) as Clause;
  return Array.isArray(should) && least === 1 && Object.keys(rest).length === 0 ? should : [clause];
}

/**
 * Like `anyClause`, with the highest of their `weights` as its score. A cluster limits the clauses of a query, but takes each
 * function's filter as a query of its own. It tests every document that the rest of the request leaves.
 */
export function anyOfMany(clauses: readonly Clause[], weights: readonly number[] = []): Clause {
  const functions = [...new Set(clauses.map((_, at) => weights[at] ?? 1))].flatMap((weight) => {
    const alike = clauses.filter((_, at) => (weights[at] ?? 1) === weight);
    return chunksOf(alike, CLAUSES_IN_FUNCTION).map((chunk) => ({ filter: anyClause(chunk), weight }));
  });
  const min_score = Math.min(...functions.map(({ weight }) => weight));
  // A document that no function matches would score 1.
  const all = [...functions, { filter: MATCH_ALL, weight: 0 }];
  return { function_score: { functions: all, score_mode: "max", boost_mode: "replace", min_score } };
}

export function notClause(clause: Clause): Clause {
  if (clause === MATCH_ALL) return MATCH_NONE;
  return clause === MATCH_NONE ? MATCH_ALL : { bool: { must_not: [clause] } };
}

export function exists(field: string): Clause {
  return { exists: { field } };
}

/** An index limits the length of each list, but not the number of lists. */
export function termsClause(field: string, terms: readonly Json[], maxTerms: number): Clause {
  if (terms.length === 1) return { term: { [field]: terms[0] } };
  return anyClause(chunksOf(terms, maxTerms).map((list) => ({ terms: { [field]: list } })));
}

export function chunksOf<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
