import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { SluiceError } from "../../contract/errors.ts";
import { ReplanError } from "../../contract/findings.ts";
import type { QueryContext } from "../../contract/query-context.ts";
import { AnswerCache } from "../client/answer-cache.ts";
import { numberOf } from "../client/json.ts";
import { refusedFor, refusedWith } from "../client/refusal.ts";
import { anyClause, type Clause, everyClause, MATCH_ALL, MATCH_NONE } from "../dsl/clause.ts";
import {
  ALARM,
  keyOfCheck,
  NO_SOURCE,
  readsDocValues,
  type SourceCheck,
  type Span,
  scriptClause,
  suspectsOf,
  withChecksAs,
} from "../dsl/source-check.ts";
import type { Schema } from "../mapping/schema.ts";
import { CheckMemory } from "./check-memory.ts";
import { type Backlog, backlogsOf, inIndex, type SearchNow, type Settled, settledNumbers } from "./sequence-numbers.ts";

/** So few are checked within each request that needs it, sooner than the requests that remember them could be sent. */
const FEW_DOCUMENTS = 2000;
/** One request checks about this many, which takes it a second or less. */
const DOCUMENTS_IN_PIECE = 100_000;
const PARALLEL_REQUESTS = 4;
/** In spare time one request runs at once, and a query that arrives shares the cluster with no more than this. */
const DOCUMENTS_IN_SPARE_PIECE = 25_000;
/** A query waits for the check of the whole index if that reads at most this many times the documents that it needs… */
const LITTLE_MORE = 1.25;
/** …or so few that it takes some tens of milliseconds. */
const QUICK_TO_CHECK = { source: 5000, docValues: 100_000 };
/** A probe costs about as much for a match as a check of doc values does for a document, and every query pays it again. */
const DOCUMENTS_PER_PROBED_MATCH = 10;
/** For one index. Past them nothing is remembered, as each would be named in every request. */
const MOST_ODD = 10_000;
/** Likewise, where reading doc values again costs little more than naming a document. */
const MOST_ODD_IN_DOC_VALUES = 1000;
/** A check that is wanted under this many filters will be wanted under more, so spare time is spent on the whole index… */
const MANY_SCOPES = 3;
/** …unless more documents than this would have to be read. */
const MOST_FOR_WHOLE = 2_000_000;
const FINDINGS_TTL = 300_000;
const LONGEST_SCOPE = 20_000;
/** Clauses that can match a document today which they did not match yesterday, or the other way round. */
const VOLATILE =
  /\bnow\b|"(?:index|indexed_shape|script|more_like_this|wrapper|has_child|has_parent|function_score|knn|fuzz\w+|match_\w+_prefix)":|~/;

/** What the queries on one cluster share. */
export class ClusterChecks {
  readonly memory = new CheckMemory();
  /** Whether some indices are too small for anything to be worth remembering. */
  readonly small: AnswerCache<boolean>;
  /** The queries whose matches have lately been checked. That is only a guide to what is worth asking. */
  readonly done: AnswerCache<boolean>;
  /** What the probes of recent queries found. That too is only a guide. */
  readonly found = new LRUCache<string, true>({ max: 1000, ttl: FINDINGS_TTL });
  /** The checks of whole indices that wait for spare time, or are under way in it. */
  readonly deferred = new Set<string>();
  readonly #scopes = new LRUCache<string, readonly string[]>({ max: 1000 });
  readonly #ttl: number;
  #scriptsRefused = Number.NEGATIVE_INFINITY;

  constructor(ttl: number) {
    this.small = new AnswerCache(ttl);
    this.done = new AnswerCache(ttl);
    this.#ttl = ttl;
  }

  /** Notes that a check is wanted under a filter, and tells whether it has been under many. */
  isCommon(check: string, scope: string): boolean {
    const scopes = [...new Set([...(this.#scopes.get(check) ?? []), scope])].slice(0, MANY_SCOPES);
    this.#scopes.set(check, scopes);
    return scopes.length === MANY_SCOPES;
  }

  get refusesScripts(): boolean {
    return performance.now() - this.#scriptsRefused < this.#ttl;
  }

  noteRefusal(): void {
    this.#scriptsRefused = performance.now();
  }
}

export interface CheckerParts {
  readonly schema: Schema;
  readonly context: QueryContext;
  readonly source: string;
  readonly shared: ClusterChecks;
  readonly searchNow: SearchNow;
  /** A checker of the same indices that outlives the query. */
  inContext(context: QueryContext): SourceChecker;
  /** Throws `SourceChangedError` unless the indices still have the uuids that `schema` gives them. */
  confirmIdentities(): Promise<void>;
}

interface Pace {
  readonly atMost?: number;
  /** Given for work in spare time. */
  readonly giveWay?: () => Promise<void>;
}

/**
 * Spells out the checks in one table's requests. A request itself checks whatever has not been cleared, so what is
 * remembered changes its cost and never its answer.
 */
export class SourceChecker {
  /** Without scripts, every suspect counts as found, and is fetched. */
  readonly usesScripts: boolean;
  readonly #parts: CheckerParts;
  readonly #refusals: Set<string>;
  #confirmation: Promise<void> | undefined;

  constructor(parts: CheckerParts) {
    const { context, schema, shared, source } = parts;
    this.#parts = parts;
    this.#refusals = context.findings.of("scripts refused", () => new Set<string>());
    this.usesScripts = schema.values === "written" && !shared.refusesScripts && !this.#refusals.has(source);
  }

  wasFound(what: string): boolean {
    return this.#parts.shared.found.has(this.#indices + what);
  }

  noteFound(what: string): void {
    this.#parts.shared.found.set(this.#indices + what, true);
  }

  /** Sends a request that sees the indices as they were at `moment`, with its checks as Query DSL. */
  async send<Body, Answer>(body: Body, moment: number, send: (body: Body) => Promise<Answer>): Promise<Answer> {
    let remembers = false;
    const spelled = withChecksAs(body, (check) => {
      if (!this.usesScripts) return suspectsOf(check);
      const uncleared = this.#uncleared(check, moment);
      remembers ||= uncleared !== MATCH_ALL;
      return check.isSkipped ? uncleared : scriptClause(check, everyClause([suspectsOf(check), uncleared]));
    });
    if (spelled === body || !this.usesScripts) return send(spelled);
    // An index of the same name may have taken the place of the one that was checked.
    if (remembers) this.#confirmation ??= this.#parts.confirmIdentities();
    const [answer] = await Promise.all([
      send(spelled).catch((error) => this.#withoutScripts(error)),
      this.#confirmation,
    ]);
    return answer;
  }

  /** Checks the matches of `query` ahead of the requests that depend on it, if they are many, and remembers the outcome. */
  async prepare(checks: readonly SourceCheck[], query: Clause, enough?: number): Promise<void> {
    if (checks.length === 0 || !this.usesScripts || query === MATCH_NONE) return;
    const { schema, shared } = this.#parts;
    const scope = withChecksAs(query, suspectsOf);
    const spelled = JSON.stringify([scope, schema.identities.map(({ reachedBy }) => reachedBy)]);
    if (schema.identities.length === 0) return;
    const indices = this.#indices;
    const work = async (open: readonly SourceCheck[]): Promise<boolean> => {
      // A request that needs only the first hits stops checking when it has them.
      if (
        enough !== undefined &&
        (await this.#hasMore(
          withChecksAs(query, () => MATCH_NONE),
          enough,
        ))
      )
        return false;
      return this.#clear(open, scope);
    };
    try {
      if (await shared.small.get(indices, async () => !(await this.#hasMore(MATCH_ALL, FEW_DOCUMENTS)))) return;
      const open: SourceCheck[] = [];
      for (const check of checks) if (enough !== undefined || !(await this.clearWhole(check, scope))) open.push(check);
      if (open.length === 0 || spelled.length > LONGEST_SCOPE || VOLATILE.test(spelled)) return;
      await shared.done.get(JSON.stringify([indices, spelled, open.map(keyOfCheck), enough]), () => work(open));
    } catch (error) {
      this.#parts.context.signal.throwIfAborted();
      // The scan's own requests need none of this, and will meet any fault that matters. It may be another query's, too.
      if (!(error instanceof SluiceError)) throw error;
    }
  }

  /**
   * Notes that the check is wanted under `query`. Once that is common it runs on all documents, in spare time
   * unless it is quick, or worth it to a query that has just `probed` so many matches. True when that is done.
   */
  async clearWhole(check: SourceCheck, query: Clause, probed?: number): Promise<boolean> {
    const { schema, shared, context } = this.#parts;
    const key = this.#indices + keyOfCheck(check);
    const reach = JSON.stringify(schema.identities.map(({ reachedBy }) => reachedBy));
    const scope = JSON.stringify(withChecksAs(query, suspectsOf)).slice(0, LONGEST_SCOPE);
    if (!this.usesScripts || schema.identities.length === 0 || VOLATILE.test(reach)) return false;
    if (!shared.isCommon(key, scope)) return false;
    const work = (): Promise<boolean> =>
      probed === undefined ? this.#clearOrDefer(check, key) : this.#clearInPlaceOfProbes(check, key, probed);
    return shared.done
      .get(probed === undefined ? key : `${key} ${Math.round(Math.log2(probed))}`, () =>
        work().catch((error) => {
          if (context.signal.aborted || !(error instanceof SluiceError)) throw error;
          return false;
        }),
      )
      .catch((error) => {
        // The query that started it may have been cancelled.
        context.signal.throwIfAborted();
        if (!(error instanceof SluiceError)) throw error;
        return false;
      });
  }

  async #clearOrDefer(check: SourceCheck, key: string): Promise<boolean> {
    const { shared, context, inContext } = this.#parts;
    if (shared.deferred.has(key)) return false;
    const atMost = readsDocValues(check) ? QUICK_TO_CHECK.docValues : QUICK_TO_CHECK.source;
    if (await this.#clear([check], MATCH_ALL, { atMost })) return true;
    const isQueued = context.later?.(async (own, giveWay) => {
      try {
        if (await inContext(own).#clear([check], MATCH_ALL, { atMost: MOST_FOR_WHOLE, giveWay }))
          shared.done.delete(key);
      } finally {
        shared.deferred.delete(key);
      }
    });
    if (isQueued) shared.deferred.add(key);
    return false;
  }

  /** A server that is never idle would otherwise keep its probes for long. */
  async #clearInPlaceOfProbes(check: SourceCheck, key: string, probed: number): Promise<boolean> {
    const { shared } = this.#parts;
    const atMost = Math.min(DOCUMENTS_PER_PROBED_MATCH * probed, MOST_FOR_WHOLE);
    if (!(await this.#clear([check], MATCH_ALL, { atMost }))) return false;
    shared.deferred.delete(key);
    shared.done.delete(key);
    return true;
  }

  async #hasMore(query: Clause, than: number): Promise<boolean> {
    return (await this.#parts.searchNow({ size: 0, track_total_hits: than + 1, query })).total > than;
  }

  get #indices(): string {
    const { targets, identities } = this.#parts.schema;
    return JSON.stringify([targets, identities.map(({ uuid }) => uuid)]);
  }

  #uncleared(check: SourceCheck, moment: number): Clause {
    const { schema, shared } = this.#parts;
    return shared.memory.uncleared(schema.identities, check, moment, schema.maxTerms);
  }

  /** False if that would take more than `atMost` documents. */
  async #clear(checks: readonly SourceCheck[], scope: Clause, pace: Pace = {}): Promise<boolean> {
    const { atMost = Number.POSITIVE_INFINITY, giveWay } = pace;
    const { schema, shared, searchNow } = this.#parts;
    const now = performance.now();
    const open = checks.map((check) => everyClause([suspectsOf(check), this.#uncleared(check, now)]));
    let all = await backlogsOf(everyClause([scope, anyClause(open)]), schema.identities, searchNow);
    const documents = documentsIn(all);
    if (documents > atMost) return false;
    // Narrow clearances may leave little to check, but each request pays for their filters until a whole one replaces them.
    if (scope === MATCH_ALL && documents <= FEW_DOCUMENTS && shared.memory.hasNarrow(schema.identities, checks))
      all = await backlogsOf(anyClause(checks.map(suspectsOf)), schema.identities, searchNow);
    if (documentsIn(all) <= FEW_DOCUMENTS) return true;
    if (scope !== MATCH_ALL && !(await this.#hasMore(anyClause(open), Math.floor(LITTLE_MORE * documents))))
      return this.#clear(checks, MATCH_ALL, pace);
    const lateFields = checks.flatMap(({ field, onlyBeforeMapping }) => (onlyBeforeMapping ? field : []));
    const settled = await settledNumbers(all, lateFields, searchNow);
    const limit = pLimit(giveWay ? 1 : PARALLEL_REQUESTS);
    const cleared = all.map(async (backlog, at) => {
      const { spans, mappedBy } = settled[at] as Settled;
      const found = checks.map((check, nth) => {
        const lte = (check.onlyBeforeMapping && mappedBy.get(check.field)) || Number.POSITIVE_INFINITY;
        const early = Number.isFinite(lte) ? { range: { _seq_no: { lte } } } : MATCH_ALL;
        return scriptClause(check, everyClause([open[nth] as Clause, early]));
      });
      const query = everyClause([scope, anyClause(found)]);
      // Documents may have come since the backlog was counted, so the pieces cover all that is settled.
      const pieces = piecesOf(
        backlog,
        spans.at(-1)?.[1] ?? -1,
        giveWay ? DOCUMENTS_IN_SPARE_PIECE : DOCUMENTS_IN_PIECE,
      );
      const most = Math.min(checks.every(readsDocValues) ? MOST_ODD_IN_DOC_VALUES : MOST_ODD, schema.maxPage);
      const odd: number[] = [];
      let end = Number.POSITIVE_INFINITY;
      await limit.map(pieces, async ([gte, lte]) => {
        await giveWay?.();
        const numbers =
          odd.length < most ? await this.#numbersOf(query, inIndex(backlog.index, { gte, lte }), most) : undefined;
        if (!numbers || numbers.length === most) end = Math.min(end, (numbers?.at(-1) ?? gte) - 1);
        odd.push(...(numbers ?? []));
      });
      const known = spans.flatMap(([from, to]): Span[] => (from <= end ? [[from, Math.min(to, end)]] : []));
      const clearance = {
        scope,
        spans: known,
        odd: [...new Set(odd)].filter((each) => each <= end),
        made: performance.now(),
      };
      if (known.length > 0) for (const check of checks) shared.memory.add(backlog.index, check, clearance);
    });
    await Promise.all(cleared);
    return true;
  }

  /** The lowest sequence numbers of the matches. */
  async #numbersOf(query: Clause, piece: Clause, size: number): Promise<number[]> {
    const { hits } = await this.#parts.searchNow({
      size,
      track_total_hits: false,
      stored_fields: "_none_",
      query: { bool: { filter: [piece, query] } },
      sort: [{ _seq_no: "asc" }],
    });
    return hits.map(({ sort }) => numberOf(sort?.[0]));
  }

  /** What was read so far relied on the script, so the query starts again. */
  #withoutScripts(error: unknown): never {
    if (refusedFor(error, ALARM)) throw error;
    if (!refusedWith(error, 403) && !refusedFor(error, /(?<![a-z])script/i)) throw error;
    this.#refusals.add(this.#parts.source);
    // A script that ran, and failed on some document, says nothing of other fields and indices.
    if (!refusedFor(error, /runtime error/) || refusedFor(error, NO_SOURCE)) this.#parts.shared.noteRefusal();
    throw new ReplanError();
  }
}

function documentsIn(backlogs: readonly Backlog[]): number {
  return backlogs.reduce((sum, { documents }) => sum + documents, 0);
}

/** Spans that cover the numbers up to `end`, each with about an equal share of the backlog. */
function piecesOf({ documents, span: [first, last] }: Backlog, end: number, size: number): Span[] {
  const least = Math.ceil(documents / size);
  // A last piece that runs alone would leave most of the cluster idle.
  const count = least > PARALLEL_REQUESTS ? Math.ceil(least / PARALLEL_REQUESTS) * PARALLEL_REQUESTS : least;
  const start = (nth: number): number => (nth === 0 ? 0 : first + Math.floor(((last - first) * nth) / count));
  const pieces = Array.from(
    { length: count },
    (_, nth): Span => [start(nth), nth + 1 < count ? Math.min(start(nth + 1) - 1, end) : end],
  );
  return pieces.filter(([from, to]) => from <= to);
}
