import type { Batch, ScanRequest } from "../../contract/table.ts";
import { refusedFor } from "../client/refusal.ts";
import { anyClause, type Clause, everyClause, MATCH_NONE, notClause } from "../dsl/clause.ts";
import { type Doubt, describeDoubt, documentsOf, Probes } from "../dsl/doubt.ts";
import { ALARM, alarmAt, checksIn, readsDocValues } from "../dsl/source-check.ts";
import type { Aggregation } from "../dsl/translate-aggregate.ts";
import { doubtsOf, queriesOf, type ScanPlan } from "../scan-plan.ts";
import { GroupPages, type Outcome } from "./group-pages.ts";
import { Irregularities } from "./irregularities.ts";
import type { Page } from "./one-page-groups.ts";
import type { RowReader } from "./row-reader.ts";
import type { PlannedRequest, Searcher } from "./searcher.ts";
import { batchBytesOf, chunksOfRows, spoolBatch } from "./spool-batch.ts";

const NO_POINT_IN_TIME = "it takes several requests and the cluster gave no point in time";

/** The requests for the documents that the cluster is trusted with. Those that match `apart` are read as rows. */
interface Attempt {
  readonly pages: GroupPages;
  readonly apart: Clause;
  /** The doubts whose probes visit every match. */
  readonly probed: readonly Doubt[];
}

/** Delivers a scan as partial aggregates, and as rows whatever the probes show that the cluster would get wrong. */
export class PartialReader {
  readonly #plan: ScanPlan;
  readonly #searcher: Searcher;
  readonly #rows: RowReader;
  readonly #known: Irregularities;

  constructor(request: ScanRequest, plan: ScanPlan, searcher: Searcher, rows: RowReader) {
    this.#plan = plan;
    this.#searcher = searcher;
    this.#rows = rows;
    this.#known = new Irregularities(request, plan, searcher);
  }

  firstRequests(): PlannedRequest[] {
    const plan = this.#plan;
    const pages = new GroupPages(plan.aggregation as Aggregation, queryOf(plan), doubtsOf(plan), this.#searcher);
    return [{ body: pages.firstBody(), paged: false }];
  }

  async *batches(): AsyncGenerator<Batch> {
    const settled = await this.#settle();
    if (typeof settled === "string") {
      this.#searcher.note(`The aggregate was computed locally, as ${settled}`);
      return yield* this.#rows.batches();
    }
    const { pages, apart, page } = settled;
    yield* this.#deliver(pages, page, apart === MATCH_NONE);
    yield* this.#rows.batches(apart);
  }

  /** Asks until the probes find nothing new. Gives the first page, or the reason why the cluster cannot be trusted. */
  async #settle(): Promise<(Attempt & { readonly page: Page }) | string> {
    for (let isQuick = true; ; ) {
      const attempt = await this.#attempt();
      if (typeof attempt === "string") return attempt;
      const { pages } = attempt;
      const outcome: Outcome | undefined = await pages.first(isQuick).catch((error) => {
        if (refusedFor(error, ALARM)) this.#known.noteAlarm();
        else if (pages.gathers && refusedFor(error, /too_many_buckets|circuit_breaking/))
          this.#known.confirmManyValues();
        else throw error;
        return undefined;
      });
      if (!outcome) continue;
      this.#known.noteMatches(outcome.matches);
      if (pages.overflows(outcome.page)) {
        this.#known.confirmManyValues();
        continue;
      }
      const { page, confirmed, obstacle, isPinned }: Outcome = outcome;
      if (obstacle) return obstacle;
      const hopeless = confirmed.find((doubt) => !this.#known.confirm(doubt));
      if (hopeless) return describeDoubt(hopeless);
      isQuick = page.after === undefined;
      if (confirmed.length > 0) continue;
      if (!page.after) {
        await this.#known.retireProbes(attempt.probed, outcome.matches);
        return { ...attempt, page };
      }
      // Nothing can be taken back once a page is delivered, so the later pages are vouched for now.
      if (isPinned) return (await pages.roundingOverAll()) ?? { ...attempt, page };
      if (!(await this.#pin())) return NO_POINT_IN_TIME;
    }
  }

  async #attempt(): Promise<Attempt | string> {
    const plan = this.#known.plan();
    if (!plan.aggregation) return "the cluster cannot allow for what the probes found";
    const { doubts } = new Probes(doubtsOf(plan));
    const odd = doubts.filter((doubt) => this.#known.isOdd(doubt));
    if (plan !== this.#plan) {
      const checks = checksIn([plan.filter.clause, plan.aggregation]).filter(readsDocValues);
      await this.#searcher.prepare(this.#plan, checks);
    }
    const unsettled = doubts.filter((doubt) => !odd.some((each) => each === doubt));
    // The counts of its groups show for nothing whether a key has several values.
    const { keywordGroups } = plan.aggregation;
    const costly = unsettled.filter((doubt) => doubt.kind !== "several" || !keywordGroups.includes(doubt.field));
    const guarded = await this.#known.guardable(costly);
    const needsRows = odd.length > 0 || this.#known.tested.length > 0;
    if (this.#searcher.shared) await this.#searcher.pin();
    if (needsRows && !(await this.#pin())) return NO_POINT_IN_TIME;

    for (const doubt of odd) this.#searcher.note(`Rows were fetched beside the aggregate, as ${describeDoubt(doubt)}`);
    const query = queryOf(plan);
    const apart = anyClause([documentsOf(odd), await this.#known.witnesses(queryOf(this.#plan), query)]);
    const open = unsettled.filter((doubt) => !guarded.has(doubt));
    // A document that is read as a row must not set it off.
    const alarm = guarded.size > 0 ? alarmAt(anyClause([...guarded.values()]), apart) : MATCH_NONE;
    const pages = new GroupPages(
      plan.aggregation,
      everyClause([query, notClause(apart), notClause(alarm)]),
      open,
      this.#searcher,
    );
    return { pages, apart, probed: costly.filter((doubt) => !guarded.has(doubt)) };
  }

  async #pin(): Promise<boolean> {
    await this.#searcher.pin();
    return this.#searcher.pinned;
  }

  async *#deliver(pages: GroupPages, first: Page, endsScan: boolean): AsyncGenerator<Batch> {
    const probed =
      doubtsOf(this.#plan).length > 0 ? "; the probes found no multi-values or skipped values in what it covers" : "";
    this.#searcher.note(`The cluster computed the aggregate${probed}`);
    const { columns } = pages.aggregation;
    const { spool } = this.#searcher.context;
    const types = columns.map(({ type }) => type);
    for (let page: Page | undefined = first; page; ) {
      const { after, buckets }: Page = page;
      const next: Promise<Page> | undefined = after && pages.next(after);
      // Nobody waits for it once the scan has stopped.
      next?.catch(() => {});
      const rows = buckets.map((bucket) =>
        columns.map(({ read }) => {
          const cell = read(bucket);
          return Array.isArray(cell) ? cell : cell === null ? [] : [cell];
        }),
      );
      const chunks = chunksOfRows(rows, types, batchBytesOf(spool));
      for (const chunk of chunks) {
        const last = endsScan && !next && chunk === chunks.at(-1);
        yield { kind: "partials", ...(await spoolBatch([chunk], types, spool)), last };
      }
      page = await next;
    }
  }
}

/** Aggregating everything once is cheaper than doing so for each batch of keys. */
function queryOf(plan: ScanPlan): Clause {
  const queries = queriesOf(plan);
  return queries.length > 1 ? plan.filter.clause : (queries[0] ?? MATCH_NONE);
}
