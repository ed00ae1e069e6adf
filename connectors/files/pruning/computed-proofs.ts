import type { Scalar } from "../../contract/column.ts";
import type { ComputedPredicate } from "../../contract/predicate.ts";
import type { Database } from "../../contract/query-context.ts";
import { sql } from "../../contract/sql.ts";
import { scalarListSql } from "../../values/scalar.ts";
import type { Proof } from "./domain.ts";
import type { FactSource, Place } from "./path-facts.ts";

type Tuple = readonly (Scalar | null)[];

/** Has DuckDB judge a condition over columns that paths give, once for each distinct set of values. */
export class ComputedProofs {
  readonly #predicate: ComputedPredicate;
  readonly #sources: readonly FactSource[];
  readonly #database: Database;
  readonly #known = new Map<string, Proof>();

  /** `sources` has one entry for each of the predicate's columns. */
  constructor(predicate: ComputedPredicate, sources: readonly FactSource[], database: Database) {
    this.#predicate = predicate;
    this.#sources = sources;
    this.#database = database;
  }

  async prepare(places: readonly Place[]): Promise<void> {
    const fresh = new Map<string, Tuple>();
    for (const place of places) {
      const tuple = this.#tupleAt(place);
      if (tuple && !this.#known.has(keyOf(tuple))) fresh.set(keyOf(tuple), tuple);
    }
    if (fresh.size === 0) return;
    const passing = await this.#passing([...fresh.values()]).catch((error) => {
      if (!this.#predicate.isHint) throw error;
    });
    const passes = this.#sources.every(({ certain }) => certain) ? true : undefined;
    for (const [at, key] of [...fresh.keys()].entries())
      this.#known.set(key, passing ? passing.has(at) && passes : undefined);
  }

  /** For a place that has been prepared. */
  proofAt(place: Place): Proof {
    const tuple = this.#tupleAt(place);
    return tuple && this.#known.get(keyOf(tuple));
  }

  awaitsMore(place: Place): boolean {
    const missing = this.#sources.map((source) => source.factsAt(place)).filter(({ value }) => value === undefined);
    return missing.length > 0 && missing.every(({ isProvisional }) => isProvisional);
  }

  #tupleAt(place: Place): Tuple | undefined {
    const values = this.#sources.map((source) => source.factsAt(place).value);
    return values.every((value) => value !== undefined) ? values : undefined;
  }

  async #passing(tuples: readonly Tuple[]): Promise<Set<number>> {
    const { columns } = this.#predicate;
    const selected = columns.map(
      ({ type }, at) =>
        sql`unnest(${scalarListSql(
          tuples.map((tuple) => tuple[at] ?? null),
          type,
        )}) AS c${at}`,
    );
    const rows = sql`SELECT ${[sql`unnest(range(${tuples.length})) AS tuple_index`, ...selected]}`;
    const kept = this.#predicate.keep(
      rows,
      columns.map((_, at) => ({ sql: sql`c${at}`, list: false })),
    );
    const found = await this.#database.rows(sql`SELECT tuple_index FROM (${kept})`);
    return new Set(found.map(([index]) => Number(index)));
  }
}

function keyOf(tuple: Tuple): string {
  return JSON.stringify(tuple.map((value) => (value === null ? null : Object.is(value, -0) ? "-0" : String(value))));
}
