import type { LRUCache } from "lru-cache";
import { SluiceError, SourceChangedError } from "../../contract/errors.ts";
import { ReplanError } from "../../contract/findings.ts";
import type { QueryContext } from "../../contract/query-context.ts";
import type { JsonObject, SourceProfile } from "../../contract/table.ts";
import { type ClusterChecks, SourceChecker } from "../checking/source-checker.ts";
import { type Call, type Caller, type ClusterClient, isPassing, type Traffic } from "../client/cluster-client.ts";
import { closeScroll, type Dialect, KEEP_ALIVE, pathOf } from "../client/dialect.ts";
import type { Received, ReceivedObject } from "../client/json.ts";
import { describeCause, LOST_CONTEXT, refusedFor, refusedWith } from "../client/refusal.ts";
import { type Clause, MATCH_NONE } from "../dsl/clause.ts";
import { readsDocValues, withChecksAs } from "../dsl/source-check.ts";
import type { Schema } from "../mapping/schema.ts";
import { checksOf, queriesOf, type ScanPlan } from "../scan-plan.ts";
import { type LastWanted, MISFIT, type PlainForm, type PlainHits } from "./plain-hits.ts";
import { type Outcome, PointInTime } from "./point-in-time.ts";
import { RequestLog } from "./request-log.ts";
import { batchBytesOf } from "./spool-batch.ts";

export interface SearcherParts {
  readonly schema: Schema;
  readonly client: ClusterClient;
  readonly dialect: Dialect;
  readonly context: QueryContext;
  readonly traffic: Traffic;
  /** Reads the mappings again, and throws `SourceChangedError` if they are not those of `schema`. */
  checkUnchanged(): Promise<void>;
  /** Likewise, but asks only for the indices' uuids. */
  confirmIdentities(): Promise<void>;
  readonly checks: ClusterChecks;
  /** The paths whose points in time could lately be opened but not searched. */
  readonly forbiddenPoints: LRUCache<string, true>;
}

export type SearchBody = Readonly<Record<string, unknown>>;

export interface PlannedRequest {
  readonly body: SearchBody;
  readonly paged: boolean;
}

export interface Hit {
  readonly _index: string;
  readonly _id?: string;
  readonly _routing?: string;
  readonly _version?: Received;
  readonly _source?: ReceivedObject;
  readonly _ignored?: readonly string[];
  readonly fields?: Readonly<Record<string, readonly Received[]>>;
  readonly sort?: readonly Received[];
  readonly _score?: Received;
  /** With their scores, if those were asked for. */
  readonly matched_queries?: readonly string[] | ReceivedObject;
}

interface Response extends Outcome {
  readonly terminated_early?: boolean;
  readonly pit_id?: string;
  readonly _scroll_id?: string;
  readonly hits?: { readonly total?: { readonly value: number }; readonly hits: readonly Hit[] };
  readonly aggregations?: ReceivedObject;
}

export interface Answer {
  /** Empty if `plain` has them. */
  readonly hits: readonly Hit[];
  readonly plain?: PlainHits;
  readonly hitCount: number;
  /** Counted as far as `track_total_hits` asked. */
  readonly total: number;
  readonly aggregations: ReceivedObject;
  readonly bytes: Buffer;
}

export interface Parsing {
  /** Hits that all have this form are left unparsed. */
  readonly plain?: Pick<PlainForm, "extract">;
  readonly lastWanted?: LastWanted;
  readonly verbatim?: boolean;
  /** Each hit gives the score of every named clause that it matches. */
  readonly namedScores?: boolean;
}

/** Any such word has a cluster choose the same copy of a shard each time. */
const SAME_COPY = "sluice";

function parametersFor({ namedScores }: Parsing): Record<string, string> {
  return { allow_partial_search_results: "false", ...(namedScores && { include_named_queries_score: "true" }) };
}

/** Sends one table's searches, from one point in time once that is needed, and accepts only complete answers. */
export class Searcher {
  readonly schema: Schema;
  readonly context: QueryContext;
  readonly dialect: Dialect;
  readonly source: string;
  /** Several scans may read the table, so even a scan of one request needs the point in time. */
  shared = false;
  readonly #name: string;
  readonly #parts: SearcherParts;
  readonly #path: string;
  readonly #log = new RequestLog();
  readonly #notes = new Set<string>();
  readonly #counts = new Map<string, number>();
  readonly checker: SourceChecker;
  readonly #preparing: Promise<void>[] = [];
  readonly #point: PointInTime;
  #confirmation: Promise<void> | undefined;
  #documents = 0;

  constructor(name: string, parts: SearcherParts) {
    this.schema = parts.schema;
    this.context = parts.context;
    this.dialect = parts.dialect;
    this.source = parts.client.source;
    this.#name = name;
    this.#parts = parts;
    this.#path = pathOf(parts.schema.targets);
    this.#point = new PointInTime(name, this.#path, parts, {
      checksDone: () => Promise.allSettled(this.#preparing),
      search: (body) => this.#ask({ method: "POST", path: "/_search", body }, {}),
      checkComplete: (outcome) => this.#checkComplete(outcome),
      confirmSchema: () => this.confirmSchema(),
      note: (note) => this.note(note),
    });
    this.checker = new SourceChecker({
      ...parts,
      source: this.source,
      shared: parts.checks,
      searchNow: (body, shard) => this.#searchNow(body, shard),
      inContext: (context) =>
        new Searcher(name, { ...parts, context, traffic: { requests: 0, bytes: 0, cache_hits: 0 } }).checker,
    });
  }

  get pinned(): boolean {
    return this.#point.id !== undefined;
  }

  /** Whether pages follow the documents' numbers within their shards, and so can be shared out by ranges of those. */
  get numbersDocuments(): boolean {
    return this.pinned && !this.dialect.addsShardOrder && this.expectedTies < this.schema.maxPage;
  }

  /** How many hits may have the same place in the order of the pages. It is 0 only where none can. */
  get expectedTies(): number {
    if (!this.pinned || this.dialect.addsShardOrder) return 0;
    return this.#point.shards === 1 && !this.dialect.serverless ? 0 : this.#point.shards || 1;
  }

  /** Has many documents checked once, and not by each request. Join keys leave too few for that to pay. */
  async prepare(plan: ScanPlan, checks = checksOf(plan)): Promise<void> {
    if (checks.length === 0 || plan.limit?.count === 0) return;
    const fields = [...new Set(checks.map(({ field }) => field))].join(", ");
    if (!checks.every(readsDocValues))
      this.note(
        this.checker.usesScripts
          ? `The cluster compared [${fields}] with _source, in the documents that had not been checked before`
          : `No script compared [${fields}] with _source, so the documents that might differ were fetched`,
      );
    // What is found now would not hold for a point in time that is already open.
    if (this.#point.isAskedFor || queriesOf(plan)[0] !== plan.filter.clause) return;
    const enough = plan.limit?.sort.length === 0 ? plan.limit.count : undefined;
    const preparing = this.checker.prepare(checks, plan.filter.clause, enough);
    this.#preparing.push(preparing);
    await preparing;
  }

  /** Opens the point in time, unless the cluster has none to offer. */
  pin(): Promise<void> {
    return this.#point.open();
  }

  async search(body: SearchBody, parsing: Parsing = {}): Promise<Answer> {
    const pit = this.#point.clause;
    this.#log.record(pit ? { ...body, pit: { ...pit, id: "…" } } : body);
    const path = `${pit ? "" : this.#path}/_search`;
    return this.checker.send(body, this.#point.moment, (spelled) =>
      this.#ask({ method: "POST", path, query: parametersFor(parsing), body: { ...spelled, pit } }, parsing).catch(
        (error) => {
          // Opening one takes privileges on an alias or a data stream, but searching it takes them on its indices.
          if (!pit || !refusedWith(error, 403) || !error.detail.includes("[indices:data/read/search")) throw error;
          this.#parts.forbiddenPoints.set(this.#path, true);
          throw new ReplanError();
        },
      ),
    );
  }

  /** These requests are not logged, since they can hold the filters of other queries. */
  async #searchNow(body: SearchBody, shard: number | undefined): Promise<Answer> {
    const preference = shard === undefined ? SAME_COPY : `_shards:${shard}`;
    const query = { ...parametersFor({}), preference };
    const answer = await this.#ask({ method: "POST", path: `${this.#path}/_search`, query, body }, {});
    // Their hits are only numbers.
    this.#documents -= answer.hitCount;
    return answer;
  }

  /** Each call of the result gives the next page. A lost answer would skip a page, so the query then starts again. */
  scroll(body: SearchBody): (parsing: Parsing) => Promise<Answer> {
    if (this.shared) {
      this.context.warn(
        `Data source [${this.source}] cannot page through a point in time, so the parts of this query may see [${this.#name}] at different moments`,
      );
    }
    let id: string | undefined;
    let opening: Promise<unknown> | undefined;
    this.context.onClose(async () => {
      await opening?.catch(() => {});
      if (id) await this.#parts.client.free(closeScroll(id));
    });
    const remember = (response: Response): void => {
      if (!id && response._scroll_id)
        this.context.owe({ source: this.source, request: closeScroll(response._scroll_id) });
      id = response._scroll_id ?? id;
    };
    return (parsing) => {
      this.context.signal.throwIfAborted();
      this.#log.record(body);
      if (id) {
        const body = { scroll: KEEP_ALIVE, scroll_id: id };
        const next = { method: "POST", path: "/_search/scroll", body, repeats: "never" } as const;
        return this.#ask(next, parsing, remember).catch((error) => {
          throw isPassing(error) ? new SourceChangedError(error.message) : error;
        });
      }
      const query = { ...parametersFor(parsing), scroll: KEEP_ALIVE };
      const first = (spelled: SearchBody): Promise<Answer> => {
        const path = `${this.#path}/_search`;
        const asked = this.#ask(
          { method: "POST", path, query, body: spelled, repeats: "if-throttled" },
          parsing,
          remember,
        );
        opening = asked;
        return asked;
      };
      return this.checker.send(body, Number.POSITIVE_INFINITY, first);
    };
  }

  /** An estimate, without the few documents that a script might add. Without scripts, the checks add many. */
  async count(query: Clause): Promise<number> {
    const counted = this.checker.usesScripts ? withChecksAs(query, () => MATCH_NONE) : query;
    const body = { size: 0, track_total_hits: true, query: counted };
    const count = this.knownCount(query) ?? (await this.search(body)).total;
    this.rememberCount(query, count);
    return count;
  }

  /** A guide to how to read, never to what was read: it may be from another point in time. */
  knownCount(query: Clause): number | undefined {
    return this.#counts.size === 0 ? undefined : this.#counts.get(JSON.stringify(query));
  }

  rememberCount(query: Clause, count: number): void {
    this.#counts.set(JSON.stringify(query), count);
  }

  /** A request as `explain` shows it. */
  describe({ body, paged }: PlannedRequest): object {
    const pinned = paged || this.shared;
    return {
      request: `POST ${pinned ? "" : this.#path}/_search`,
      point_in_time: pinned ? this.#path : undefined,
      body,
    };
  }

  note(note: string): void {
    this.#notes.add(note);
  }

  /** For when the cluster's answer does not fit the schema. Throws if that is because the indices changed. */
  confirmSchema(): Promise<void> {
    this.#confirmation ??= this.#parts.checkUnchanged();
    return this.#confirmation;
  }

  /** DuckDB can only fail to decode hits if a field is not of the type that the cached mapping gave. */
  async explainMisfit(error: Error): Promise<Error | undefined> {
    if (!error.message.includes("JSON transform error") && !error.message.includes(MISFIT)) return undefined;
    const misfit = this.failure("a value does not have its field's type");
    return this.confirmSchema().then(
      () => misfit,
      (changed) => changed,
    );
  }

  failure(cause: string): SluiceError {
    return new SluiceError(
      "external_server_exception",
      `Data source [${this.source}] failed to search [${this.#name}]: ${cause}`,
    );
  }

  profile(): SourceProfile {
    const notes = [...this.#notes, ...this.#log.notes];
    const query_dsl: JsonObject[] = this.#log.bodies;
    return { ...this.#parts.traffic, documents: this.#documents, query_dsl, notes };
  }

  async #ask(
    request: Omit<Call, "purpose"> & { readonly body: SearchBody },
    parsing: Parsing,
    observe?: (response: Response) => void,
  ): Promise<Answer> {
    const { client, traffic } = this.#parts;
    const call = { ...request, purpose: `search [${this.#name}]` };
    // The first answer of a scroll holds the id to close, so it is awaited even by a cancelled query.
    const signal = request.query?.scroll ? undefined : this.context.signal;
    const bytes = await this.#send(call, { signal, traffic }).catch(async (error) => {
      // It expired, or its shard moved or restarted. The pages so far cannot be continued from a new one.
      if (refusedFor(error, LOST_CONTEXT)) throw new SourceChangedError(error.message);
      if (refusedFor(error, /index_not_found|index_closed|query_shard_exception|illegal_argument/))
        await this.confirmSchema();
      throw error;
    });
    const fitsBatch = bytes.length <= batchBytesOf(this.context.spool);
    const plain = fitsBatch ? parsing.plain?.extract(bytes, parsing.lastWanted) : undefined;
    const response = client.parse<Response>(call, plain?.envelope ?? bytes.toString(), parsing.verbatim);
    observe?.(response);
    this.context.scanned.add(bytes.length);
    if (this.#point.id) this.#point.id = response.pit_id ?? this.#point.id;
    if (!response.hits) throw client.notACluster(call);
    this.#checkComplete(response);

    const { hits, total } = response.hits;
    const shards = this.dialect.serverless ? 1 : (response._shards?.total ?? 1);
    const stranger = hits[0] && !this.schema.indices.includes(hits[0]._index);
    if (shards === 0 || shards > this.schema.shards || stranger) await this.confirmSchema();
    const hitCount = plain?.count ?? hits.length;
    // OpenSearch also says this of a complete aggregation, once it has all the hits that were asked for: none.
    if (response.terminated_early && hitCount < Number(request.body.size ?? 1))
      throw this.failure("the cluster stopped the search early");
    this.#documents += hitCount;
    return { hits, plain, hitCount, total: total?.value ?? 0, aggregations: response.aggregations ?? {}, bytes };
  }

  /** A cluster that does not know how to be asked for vectors gives them unasked. */
  async #send(call: Call & { readonly body: SearchBody }, caller: Caller): Promise<Buffer> {
    const { client } = this.#parts;
    try {
      return await client.send(call, caller);
    } catch (error) {
      const source = call.body._source as { includes?: string[]; exclude_vectors?: boolean } | undefined;
      if (source?.exclude_vectors === undefined || !refusedFor(error, /exclude_vectors/)) throw error;
      this.dialect.hidesVectors = false;
      return client.send({ ...call, body: { ...call.body, _source: { includes: source.includes } } }, caller);
    }
  }

  #checkComplete({ timed_out, _shards: shards }: Outcome): void {
    if (timed_out) throw this.failure("the search timed out in the cluster, which gave only part of the answer");

    if (!shards?.failed) return;
    throw this.failure(
      `${shards.failed} of ${shards.total} shards failed: ${describeCause(shards.failures?.[0]?.reason ?? {})}`,
    );
  }
}
