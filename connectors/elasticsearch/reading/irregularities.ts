import type { ScanRequest } from "../../contract/table.ts";
import { type Clause, everyClause, MATCH_NONE, notClause } from "../dsl/clause.ts";
import { type DocumentsDoubt, type Doubt, keyOfDoubt } from "../dsl/doubt.ts";
import { checksIn, withSeveral } from "../dsl/source-check.ts";
import { doubtsOf, planScan, type ScanPlan } from "../scan-plan.ts";
import type { Searcher } from "./searcher.ts";

/** Documents that are fetched only so that a condition can warn of their several values. */
const WITNESSES = 3;
/** From here on, a probe takes longer than the request that makes sure of what is remembered. */
const MANY_MATCHES = 20_000;

/**
 * What is known to stand between the cluster's plain aggregate and the right one. It starts with what recent queries found,
 * which spares the request that would find it again. Taking something for true that is not costs only time.
 */
export class Irregularities {
  readonly #request: ScanRequest;
  readonly #plain: ScanPlan;
  readonly #searcher: Searcher;
  /** By `keyOfDoubt`. */
  readonly #confirmed = new Set<string>();
  readonly #multiValued = new Set<string>();
  #hasManyValues: boolean;
  #wasAlarmed = false;

  constructor(request: ScanRequest, plain: ScanPlan, searcher: Searcher) {
    this.#request = request;
    this.#plain = plain;
    this.#searcher = searcher;
    this.#hasManyValues = searcher.checker.wasFound(this.#valuesKey);
    for (const doubt of doubtsOf(plain))
      if (doubt.kind === "several" && searcher.checker.wasFound(keyOfDoubt(doubt))) this.#add(doubt);
  }

  /** The plan that allows for them. */
  plan(): ScanPlan {
    if (this.#multiValued.size === 0 && !this.#hasManyValues) return this.#plain;
    const known = { multiValued: this.#multiValued, hasManyValues: this.#hasManyValues };
    return planScan(this.#request, { ...this.#plain.schema, ...known });
  }

  /** Whether its documents are to be read as rows. */
  isOdd(doubt: Doubt): doubt is DocumentsDoubt {
    if (doubt.kind !== "documents") return false;
    const key = keyOfDoubt(doubt);
    return this.#confirmed.has(key) || this.#searcher.checker.wasFound(key);
  }

  /** False if no aggregate in the cluster can allow for it. */
  confirm(doubt: Doubt): boolean {
    if (!this.#add(doubt)) return false;
    this.#searcher.checker.noteFound(keyOfDoubt(doubt));
    return true;
  }

  /** For when the values of a column do not fit one answer. */
  confirmManyValues(): void {
    this.#hasManyValues = true;
    this.#searcher.checker.noteFound(this.#valuesKey);
  }

  noteMatches(count: number): void {
    if (count >= MANY_MATCHES) this.#searcher.checker.noteFound("many matches");
  }

  /** Has the fields that these probes found single-valued checked in the whole index, so that later queries need none. */
  async retireProbes(doubts: readonly Doubt[], matches: number): Promise<void> {
    const { checker, pinned } = this.#searcher;
    if (pinned || matches < MANY_MATCHES) return;
    const checks = checksIn(doubts.map((doubt) => doubt.kind === "several" && withSeveral(doubt.field)));
    await Promise.all(checks.map((check) => checker.clearWhole(check, this.#plain.filter.clause, matches)));
  }

  /** For when an alarm went off, which does not say which doubt it was about. */
  noteAlarm(): void {
    this.#wasAlarmed = true;
    this.#searcher.checker.noteFound(this.#alarmKey);
  }

  /**
   * The doubts that an alarm can stand guard over, each with its documents. A probe visits every match, and an alarm only
   * the documents that were written since the whole index was checked.
   */
  async guardable(doubts: readonly Doubt[]): Promise<Map<Doubt, Clause>> {
    const { checker, pinned } = this.#searcher;
    const guarded = new Map<Doubt, Clause>();
    if (pinned || this.#wasAlarmed || !checker.wasFound("many matches") || checker.wasFound(this.#alarmKey))
      return guarded;
    for (const doubt of doubts) {
      const documents = doubt.kind === "several" ? withSeveral(doubt.field) : doubt.clause;
      const cleared = await Promise.all(
        checksIn(documents).map((check) => checker.clearWhole(check, this.#plain.filter.clause)),
      );
      if (cleared.length > 0 && cleared.every(Boolean)) guarded.set(doubt, documents);
    }
    return guarded;
  }

  /** The fields with several values that a condition wants one of. */
  get tested(): string[] {
    return [...this.#multiValued].filter((field) => this.#isTested(field));
  }

  /** A few matches of `loose` with several values in each tested field, by preference those that `exact` leaves out. */
  async witnesses(loose: Clause, exact: Clause): Promise<Clause> {
    const idsIn = async (...clauses: Clause[]): Promise<string[]> => {
      const body = { size: WITNESSES, track_total_hits: false, _source: false, sort: ["_doc"] };
      const { hits } = await this.#searcher.search({ ...body, query: everyClause([loose, ...clauses]) });
      return hits.flatMap(({ _id }) => _id ?? []);
    };
    const found = this.tested.map(async (field) => {
      this.#searcher.note(`The cluster left out of a condition the documents that hold several values in [${field}]`);
      const failing = await idsIn(withSeveral(field), notClause(exact));
      return failing.length > 0 ? failing : idsIn(withSeveral(field));
    });
    const values = (await Promise.all(found)).flat();
    return values.length > 0 ? { ids: { values } } : MATCH_NONE;
  }

  #add(doubt: Doubt): boolean {
    if (doubt.kind === "documents") this.#confirmed.add(keyOfDoubt(doubt));
    else if (this.#multiValued.has(doubt.field)) return false;
    else if (this.#isTested(doubt.field) && (this.#request.wantsLists || !this.#searcher.checker.usesScripts))
      return false;
    else this.#multiValued.add(doubt.field);
    return true;
  }

  #isTested(field: string): boolean {
    return doubtsOf(this.#plain).some((doubt) => doubt.kind === "several" && doubt.isTested && doubt.field === field);
  }

  get #alarmKey(): string {
    const open = doubtsOf(this.#plain).filter((doubt) =>
      doubt.kind === "several" ? !this.#multiValued.has(doubt.field) : !this.isOdd(doubt),
    );
    return JSON.stringify(open.map(keyOfDoubt));
  }

  get #valuesKey(): string {
    const { sources, gathered } = this.#plain.aggregation ?? {};
    return JSON.stringify([sources, gathered]);
  }
}
