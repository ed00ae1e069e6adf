import type { Column } from "../../contract/column.ts";
import { columnsOf, type Predicate } from "../../contract/predicate.ts";
import type { Database } from "../../contract/query-context.ts";
import { ComputedVerdicts } from "./computed-verdicts.ts";
import { differsByFile, type Place } from "./facts.ts";
import { type Leaf, leafVerdict } from "./leaf-verdict.ts";
import type { SpecFacts } from "./spec-facts.ts";
import { Verdict } from "./verdict.ts";

type Judge = (place: Place) => Verdict;

export interface PathFilterOptions {
  /** All that paths can tell of a column. */
  factsOf(column: Column): readonly SpecFacts[];
  readonly database: Database;
  warn(message: string): void;
}

/** Judges filters by paths alone. A place is ruled out only on proof. */
export class PathFilter {
  /** Whether files in one folder can get different verdicts. */
  readonly judgesEachFile: boolean;
  readonly #options: PathFilterOptions;
  readonly #computed: ComputedVerdicts[] = [];
  readonly #judges: readonly Judge[];

  constructor(filters: readonly Predicate[], options: PathFilterOptions) {
    this.#options = options;
    this.#judges = filters.map((filter) => this.#compile(filter));
    this.judgesEachFile = filters.some((filter) => columnsOf(filter).some(differsByFile));
  }

  /** For each place, the verdict on each filter. */
  async judge(places: readonly Place[]): Promise<Verdict[][]> {
    for (const computed of this.#computed) await computed.prepare(places);
    return places.map((place) => this.#judges.map((judge) => judge(place)));
  }

  #compile(predicate: Predicate): Judge {
    switch (predicate.kind) {
      case "and":
        return least(
          predicate.operands.map((operand) => this.#compile(operand)),
          Verdict.all,
        );
      case "or": {
        const judges = predicate.operands.map((operand) => this.#compile(operand));
        return (place) =>
          judges.reduce<number>((verdict, judge) => Math.max(verdict, judge(place)), Verdict.none) as Verdict;
      }
      case "computed": {
        const sources = predicate.columns.flatMap((column) => this.#options.factsOf(column).slice(0, 1));
        if (sources.length < predicate.columns.length) return () => Verdict.rows;
        const computed = new ComputedVerdicts(predicate, sources, this.#options.database);
        this.#computed.push(computed);
        return (place) => computed.verdictAt(place);
      }
      default:
        return this.#compileLeaf(predicate);
    }
  }

  #compileLeaf(leaf: Leaf): Judge {
    const verdictOn = leafVerdict(leaf);
    const sources = this.#options.factsOf(leaf.column).filter((source) => !this.#doubts(source, leaf));
    const best = sources.some(({ certain }) => certain) ? Verdict.all : Verdict.rows;
    return least(
      sources.map((source) => (place) => verdictOn(source.factAt(place))),
      best,
    );
  }

  #doubts(source: SpecFacts, leaf: Leaf): boolean {
    const value = leaf.kind === "compare" ? leaf.value : leaf.kind === "in" ? leaf.values[0] : undefined;
    const doubt = value === undefined ? undefined : source.doubt?.(value);
    if (doubt) this.#options.warn(doubt);
    return doubt !== undefined;
  }
}

function least(judges: readonly Judge[], best: Verdict): Judge {
  return (place) => judges.reduce<number>((verdict, judge) => Math.min(verdict, judge(place)), best) as Verdict;
}
