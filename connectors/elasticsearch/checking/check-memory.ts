import { LRUCache } from "lru-cache";
import { anyClause, type Clause, everyClause, MATCH_ALL, notClause, termsClause } from "../dsl/clause.ts";
import { keyOfCheck, type SourceCheck, type Span, writtenIn } from "../dsl/source-check.ts";
import type { IndexIdentity } from "../mapping/index-group.ts";

/**
 * What one check showed of one index: it finds nothing among the documents of `scope` that were written in `spans`, but
 * for those numbered `odd`. That stays true, since a document that changes gets a new sequence number.
 */
export interface Clearance {
  readonly scope: Clause;
  readonly spans: readonly Span[];
  readonly odd: readonly number[];
  /** From `performance.now()`. It says nothing of an earlier point in time, which may hold documents that were gone by then. */
  readonly made: number;
}

/** Each is spelled out in every request that depends on the check. */
const MOST_CLEARANCES = 4;
const MOST_CHARACTERS = 16_000_000;

/** What checks have shown, by index uuid and field. */
export class CheckMemory {
  readonly #clearances = new LRUCache<string, readonly Clearance[]>({
    maxSize: MOST_CHARACTERS,
    sizeCalculation: (clearances) => JSON.stringify(clearances).length,
  });

  add(index: IndexIdentity, check: SourceCheck, clearance: Clearance): void {
    const key = keyOf(index, check);
    const scope = JSON.stringify(clearance.scope);
    const kept = (this.#clearances.get(key) ?? []).filter(
      (other) => clearance.scope !== MATCH_ALL && JSON.stringify(other.scope) !== scope,
    );
    // That of the whole index serves every query, so it outlasts the others.
    const widestFirst = kept.sort((a, b) => Number(b.scope === MATCH_ALL) - Number(a.scope === MATCH_ALL));
    this.#clearances.set(key, [clearance, ...widestFirst].slice(0, MOST_CLEARANCES));
  }

  /** Whether one of the checks was cleared under a filter. */
  hasNarrow(indices: readonly IndexIdentity[], checks: readonly SourceCheck[]): boolean {
    return indices
      .flatMap((index) => checks.flatMap((check) => this.#clearances.get(keyOf(index, check)) ?? []))
      .some(({ scope }) => scope !== MATCH_ALL);
  }

  /** All documents but those in which the check was known to find nothing at `moment`. */
  uncleared(indices: readonly IndexIdentity[], check: SourceCheck, moment: number, maxTerms: number): Clause {
    const whole: string[] = [];
    const left: Clause[] = [];
    const byScope = new Map<string, { readonly scope: Clause; readonly documents: Clause[] }>();
    for (const index of indices) {
      for (const { scope, spans, odd, made } of this.#clearances.get(keyOf(index, check)) ?? []) {
        if (made > moment) continue;
        // Naming the few documents that are left costs the cluster far less than passing over all the others.
        if (scope === MATCH_ALL) {
          const numbers = anyClause([writtenIn(gapsBetween(spans)), termsClause("_seq_no", odd, maxTerms)]);
          left.push(everyClause([{ term: { _index: index.name } }, numbers]));
          whole.push(index.name);
          continue;
        }
        const key = JSON.stringify(scope);
        const group = byScope.get(key) ?? { scope, documents: [] };
        const others = notClause(termsClause("_seq_no", odd, maxTerms));
        group.documents.push(everyClause([{ term: { _index: index.name } }, writtenIn(spans), others]));
        byScope.set(key, group);
      }
    }
    const cleared = [...byScope.values()].map(({ scope, documents }) => everyClause([scope, anyClause(documents)]));
    const elsewhere = notClause(termsClause("_index", whole, maxTerms));
    return everyClause([anyClause([...left, elsewhere]), notClause(anyClause(cleared))]);
  }
}

/** The numbers that are in none of the spans, which are in order. */
function gapsBetween(spans: readonly Span[]): Span[] {
  const starts = [0, ...spans.map(([, to]) => to + 1)];
  return starts
    .map((from, at): Span => [from, (spans[at]?.[0] ?? Number.MAX_SAFE_INTEGER) - 1])
    .filter(([from, to]) => from <= to);
}

function keyOf({ uuid, reachedBy }: IndexIdentity, check: SourceCheck): string {
  return JSON.stringify([uuid, reachedBy, keyOfCheck(check)]);
}
