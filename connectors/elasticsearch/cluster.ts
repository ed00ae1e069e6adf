import { LRUCache } from "lru-cache";
import type { Settings } from "../../config/settings.ts";
import type { Column } from "../contract/column.ts";
import { SluiceError, SourceChangedError } from "../contract/errors.ts";
import type { QueryContext } from "../contract/query-context.ts";
import type { JsonObject, Table } from "../contract/table.ts";
import { memoized } from "../support/memoized.ts";
import { unlessAborted } from "../support/unless-aborted.ts";
import type { Mappings } from "../values/mappings.ts";
import { ClusterChecks } from "./checking/source-checker.ts";
import { AnswerCache } from "./client/answer-cache.ts";
import { type Call, type Caller, ClusterClient, type Traffic } from "./client/cluster-client.ts";
import { describeByFields } from "./client/describe-by-fields.ts";
import { type Dialect, pathOf, readDialect } from "./client/dialect.ts";
import { refusedFor, refusedWith } from "./client/refusal.ts";
import type { ClusterSettings } from "./cluster-settings.ts";
import { MATCH_ALL } from "./dsl/clause.ts";
import { isIndexExpression } from "./index-dataset.ts";
import { IndexListing, type IndexName } from "./index-listing.ts";
import { columnsOfFields, IndexTable } from "./index-table.ts";
import { DescriptionParser, type IndexDescription } from "./mapping/descriptions.ts";
import { asIndexed } from "./mapping/field.ts";
import { sampleArrays } from "./mapping/field-shape.ts";
import {
  fittingUrls,
  groupIndices,
  type IndexGroup,
  isClosed,
  isPiecedTogether,
  sameGroup,
} from "./mapping/index-group.ts";
import { declareFields, type Schema } from "./mapping/schema.ts";
import { conceal } from "./reading/request-log.ts";
import type { SearcherParts } from "./reading/searcher.ts";

/** What some expressions stand for. */
interface Layout {
  readonly groups: readonly IndexGroup[];
  readonly closed: readonly string[];
  /** What the cluster was asked to describe, and the uuids that it gave. */
  readonly asked: readonly string[];
  readonly uuids: string;
  /** Its indices are searched by name, or their shards are not known, so no answer would show that another has joined them. */
  readonly missesNewcomers: boolean;
}

/** Milliseconds for which a privilege that was missing is taken to stay so. */
const FORBIDDEN_TTL = 600_000;

/** One Elasticsearch or OpenSearch cluster. Nothing is sent until a method needs it. */
export class Cluster {
  readonly #client: ClusterClient;
  readonly #names: IndexListing;
  readonly #layouts: AnswerCache<Layout>;
  readonly #columns = new WeakMap<Layout, (readonly Column[])[]>();
  readonly #descriptions = new DescriptionParser();
  readonly #samples: AnswerCache<ReadonlySet<string>>;
  readonly #dialect: AnswerCache<Dialect>;
  readonly #values: Schema["values"];
  /** Without a cache, each query has its own. */
  readonly #checks: ClusterChecks | undefined;
  readonly #forbiddenPoints = new LRUCache<string, true>({ max: 200, ttl: FORBIDDEN_TTL });
  readonly #forbiddenDescriptions = new LRUCache<string, true>({ max: 200, ttl: FORBIDDEN_TTL });
  readonly #forbiddenSettings = new LRUCache<string, true>({ max: 200, ttl: FORBIDDEN_TTL });

  constructor(sourceName: string, settings: ClusterSettings, { cache, elasticsearch }: Settings) {
    const ttl = cache.enabled ? cache.mapping_ttl : 0;
    this.#client = new ClusterClient(sourceName, settings, elasticsearch.request_timeout);
    this.#names = new IndexListing(this.#client, ttl);
    this.#layouts = new AnswerCache(ttl, { agesAsListing: true });
    this.#samples = new AnswerCache(ttl);
    this.#dialect = new AnswerCache(ttl);
    this.#values = settings.values ?? "written";
    this.#checks = cache.enabled ? new ClusterChecks(ttl) : undefined;
  }

  names({ fresh = false }: { readonly fresh?: boolean } = {}): Promise<IndexName[]> {
    if (fresh) this.#names.clear();
    return this.#names.all();
  }

  get refusesListing(): boolean {
    return this.#names.forbidden;
  }

  namesMatching(patterns: readonly string[]): Promise<IndexName[]> {
    return this.#names.matching(patterns);
  }

  /** One table for each group of indices that agree on their fields. Nearly always that is one. */
  async open(
    expressions: readonly string[],
    context: QueryContext,
    { name = expressions.join(","), mappings }: { readonly name?: string; readonly mappings?: Mappings } = {},
  ): Promise<Table[]> {
    context.signal.throwIfAborted();
    const traffic = { requests: 0, bytes: 0, cache_hits: 0 };
    // Other queries may be waiting for the same answers, so a cancelled one only stops waiting.
    const answers = Promise.all([
      this.#dialect.get("", () => readDialect(this.#client, { traffic })),
      this.#currentLayout(expressions, traffic),
    ]);
    const [dialect, layout] = await unlessAborted(answers, context.signal);

    if (layout.closed.length > 0) {
      const closed = `data source [${this.#client.source}] has closed [${layout.closed.join(", ")}]`;
      if (layout.groups.length === 0)
        throw new SluiceError("external_client_exception", `Cannot read [${name}]: ${closed}`);
      context.warn(`[${name}] was read without some indices: ${closed}`);
    }
    const checks = this.#checks ?? new ClusterChecks(0);
    const values = this.#values;
    let confirmation: Promise<void> | undefined;
    return layout.groups.map((group, at) => {
      const mapped = values === "written" ? group.fields : indexedFields(group.fields);
      const fields = mappings ? declareFields(mapped, mappings) : mapped;
      const declaredOnly = mappings?.dynamic === false;
      // It may name undeclared fields and their values. The copy is this table's own.
      const filter = declaredOnly && group.filter !== MATCH_ALL ? { ...group.filter } : group.filter;
      if (filter !== group.filter) conceal(filter);
      // Messages about conflicting types have to tell the groups apart.
      const label = layout.groups.length === 1 ? name : abridged(group.indices);
      const sample = (): Promise<ReadonlySet<string>> =>
        this.#samples.get(JSON.stringify([expressions, group.indices]), () =>
          sampleArrays(group, this.#client, { traffic }),
        );
      const parts: SearcherParts = {
        schema: {
          ...group,
          // What is checked is remembered by each shard's sequence numbers.
          identities: dialect.serverless ? [] : group.identities,
          fields,
          recordsLongStrings: dialect.recordsLongStrings,
          values,
          declaredOnly,
          closed: layout.closed,
          filter,
        },
        checks,
        forbiddenPoints: this.#forbiddenPoints,
        client: this.#client,
        dialect,
        context,
        traffic: at === 0 ? traffic : { requests: 0, bytes: 0, cache_hits: 0 },
        checkUnchanged: () => this.#checkUnchanged(expressions, layout, traffic),
        confirmIdentities: () => {
          confirmation ??= this.#confirmIdentities(expressions, layout, traffic);
          return confirmation;
        },
      };
      return new IndexTable(label, parts, () => unlessAborted(sample(), context.signal));
    });
  }

  /** Those of each table that `open` would give. It is the same list for as long as the mapping is cached. */
  async columns(expressions: readonly string[]): Promise<readonly (readonly Column[])[]> {
    const layout = await this.#layout(expressions, { requests: 0, bytes: 0, cache_hits: 0 });
    const columns = this.#columns.get(layout) ?? layout.groups.map(({ fields }) => columnsOfFields(fields));
    this.#columns.set(layout, columns);
    return columns;
  }

  /** Throws unless the cluster answers and accepts the credentials. */
  async test(signal: AbortSignal): Promise<JsonObject> {
    const { distribution, version } = await readDialect(this.#client, { signal });
    const names = await this.#names.read({ signal });
    return {
      distribution,
      version,
      indices: this.refusesListing ? undefined : names.filter(({ hidden }) => !hidden).length,
    };
  }

  /** Drops the cached names and mappings. */
  forget(): void {
    this.#names.clear();
    this.#layouts.clear();
    this.#samples.clear();
  }

  /** Closes a search context that a killed engine left open. */
  pay(request: object): Promise<void> {
    return this.#client.free(request as Call);
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #currentLayout(expressions: readonly string[], traffic: Traffic): Promise<Layout> {
    const wasKnown = this.#layouts.has(expressions.join(","));
    const layout = await this.#layout(expressions, traffic);
    if (!wasKnown || !layout.missesNewcomers || (await this.#hasSameIndices(layout, traffic))) return layout;
    this.forget();
    return this.#layout(expressions, traffic);
  }

  async #hasSameIndices({ asked, uuids }: Layout, traffic: Traffic): Promise<boolean> {
    return uuidsOf(await this.#describe(asked, traffic, "*.settings.*uuid")) === uuids;
  }

  async #confirmIdentities(expressions: readonly string[], layout: Layout, traffic: Traffic): Promise<void> {
    const asksSettings = fittingUrls(layout.asked).length === 1 && !this.#forbiddenSettings.has(pathOf(layout.asked));
    if (asksSettings && (await this.#hasSameUuidSettings(layout, traffic))) return;
    if (await this.#hasSameIndices(layout, traffic)) {
      if (asksSettings) this.#forbiddenSettings.set(pathOf(layout.asked), true);
      return;
    }
    this.forget();
    throw this.#changed(expressions);
  }

  /** To describe an index, a cluster goes through its whole mapping even if that is filtered out. False if it will not say. */
  async #hasSameUuidSettings({ asked, uuids }: Layout, traffic: Traffic): Promise<boolean> {
    const call = {
      purpose: `describe [${abridged(asked)}]`,
      method: "GET",
      path: `${pathOf(asked)}/_settings/index.uuid`,
      query: { flat_settings: "true", expand_wildcards: "open,closed" },
    } as const;
    try {
      const answer = await this.#client.json<Record<string, IndexDescription>>(call, { traffic });
      return uuidsOf(new Map(Object.entries(answer))) === uuids;
    } catch (error) {
      if (!refusedWith(error, 400, 401, 403, 404, 405)) throw error;
      return false;
    }
  }

  #layout(expressions: readonly string[], traffic: Traffic): Promise<Layout> {
    const key = expressions.join(",");
    if (this.#layouts.has(key)) traffic.cache_hits++;
    return this.#layouts.get(key, async () => {
      const asWritten = await this.#describe(expressions, traffic);
      const asked = asWritten.size > 0 ? expressions : await this.#withoutIdleExclusions(expressions, traffic);
      const described = asked.length === expressions.length ? asWritten : await this.#describe(asked, traffic);
      if (described.size === 0) {
        this.#names.clear();
        throw new SluiceError(
          "verification_exception",
          `Unknown index [${key}] in data source [${this.#client.source}]`,
        );
      }
      const closed = [...described].filter(([, index]) => isClosed(index)).map(([name]) => name);
      const groups = await groupIndices(expressions, described, { byName: described !== asWritten });
      const showsNewcomers = groups[0]?.targets === expressions && !isPiecedTogether(described);
      const missesNewcomers = !showsNewcomers && !expressions.every((each) => described.has(each));
      return { groups, closed, asked, uuids: uuidsOf(described), missesNewcomers };
    });
  }

  /** A cluster refuses to exclude a name that it does not have. */
  async #withoutIdleExclusions(expressions: readonly string[], traffic: Traffic): Promise<readonly string[]> {
    const exclusions = expressions.filter((each) => each.startsWith("-") && !each.includes("*"));
    if (exclusions.length === 0) return expressions;
    const all = await this.#names.read({ traffic });
    const names = this.refusesListing ? await this.#names.matching(exclusions.map((each) => each.slice(1))) : all;
    const existing = new Set(names.map(({ name }) => name));
    return expressions.filter((each) => !exclusions.includes(each) || existing.has(each.slice(1)));
  }

  /** Empty if a name does not exist. With `only`, nothing but those paths of each description. */
  async #describe(
    expressions: readonly string[],
    traffic: Traffic,
    only?: string,
  ): Promise<Map<string, IndexDescription>> {
    if (expressions.length === 0 || !expressions.every(isIndexExpression)) return new Map();
    const purpose = `describe [${abridged(expressions)}]`;
    const query = { flat_settings: "true", expand_wildcards: "open,closed", ...(only && { filter_path: only }) };
    // An exclusion acts on what precedes it, so a list that has one cannot be cut.
    const lists = expressions.some((each) => each.startsWith("-")) ? [expressions] : fittingUrls(expressions);
    try {
      const answers = lists.map(async (list) => {
        const call = { purpose, method: "GET", path: pathOf(list), query } as const;
        const answer = await this.#askDescriptions(call, list, only === undefined, { traffic });
        return this.#descriptions.parse(answer).catch((error) => {
          throw error instanceof SyntaxError ? this.#client.notACluster(call) : error;
        });
      });
      return new Map((await Promise.all(answers)).flat());
    } catch (error) {
      if (refusedFor(error, /index_not_found/)) return new Map();
      throw error;
    }
  }

  /** OpenSearch's `read` permission, and so its `readall` role, does not let a user ask for an index's description. */
  async #askDescriptions(call: Call, names: readonly string[], withMappings: boolean, caller: Caller): Promise<Buffer> {
    if (!this.#forbiddenDescriptions.has(call.path)) {
      try {
        return await this.#client.send(call, caller);
      } catch (error) {
        if (!refusedFor(error, /no permissions for \[indices:admin\/get\]/)) throw error;
        this.#forbiddenDescriptions.set(call.path, true);
      }
    }
    return describeByFields(this.#client, { names, purpose: call.purpose, withMappings }, caller).catch((error) => {
      this.#forbiddenDescriptions.delete(call.path);
      throw error;
    });
  }

  async #checkUnchanged(expressions: readonly string[], known: Layout, traffic: Traffic): Promise<void> {
    this.forget();
    const { groups } = await this.#layout(expressions, traffic);
    if (groups.length === known.groups.length && groups.every((group, at) => sameGroup(group, known.groups[at])))
      return;
    throw this.#changed(expressions);
  }

  #changed(expressions: readonly string[]): SourceChangedError {
    return new SourceChangedError(
      `The indices behind [${abridged(expressions)}] in data source [${this.#client.source}] changed during the query`,
    );
  }
}

const indexedFields = memoized(
  (fields: Schema["fields"]): Schema["fields"] => new Map([...fields].map(([key, field]) => [key, asIndexed(field)])),
);

function uuidsOf(described: ReadonlyMap<string, IndexDescription>): string {
  return [...described.values()]
    .flatMap(({ settings }) => settings?.["index.uuid"] ?? [])
    .sort()
    .join();
}

function abridged(names: readonly string[]): string {
  return names.length > 4 ? `${names.slice(0, 3).join(",")} and ${names.length - 3} more` : names.join(",");
}
