import { once } from "node:events";
import type { Settings } from "../../config/settings.ts";
import { SluiceError, SourceChangedError } from "../contract/errors.ts";
import type { QueryContext } from "../contract/query-context.ts";
import type { JsonObject, Table } from "../contract/table.ts";
import { unlessAborted } from "../contract/unless-aborted.ts";
import type { Mappings } from "../files/mappings.ts";
import { AnswerCache } from "./client/answer-cache.ts";
import { type Call, type Caller, ClusterClient, type Traffic } from "./client/cluster-client.ts";
import { type Dialect, pathOf, readDialect } from "./client/dialect.ts";
import { refusedFor } from "./client/refusal.ts";
import type { ClusterSettings } from "./cluster-settings.ts";
import { isIndexExpression } from "./index-dataset.ts";
import { IndexTable } from "./index-table.ts";
import { sampleArrays } from "./mapping/field-shape.ts";
import { fittingUrls, groupIndices, type IndexDescription, type IndexGroup, isClosed } from "./mapping/index-group.ts";
import { declareFields } from "./mapping/schema.ts";
import type { SearcherParts } from "./reading/searcher.ts";

export interface IndexName {
  readonly name: string;
  readonly kind: "index" | "alias" | "data_stream";
  readonly hidden: boolean;
  readonly members?: readonly string[];
}

interface Resolved {
  readonly name: string;
  readonly attributes?: readonly string[];
  readonly indices?: readonly string[];
  readonly backing_indices?: readonly string[];
}

/** What some expressions stand for. */
interface Layout {
  readonly groups: readonly IndexGroup[];
  readonly closed: readonly string[];
}

/** Queries that read no index wait for names too. */
const NAMES_TIMEOUT = 10_000;

/** One Elasticsearch or OpenSearch cluster. Nothing is sent until a method needs it. */
export class Cluster {
  readonly #client: ClusterClient;
  readonly #names: AnswerCache<IndexName[]>;
  readonly #layouts: AnswerCache<Layout>;
  readonly #samples: AnswerCache<ReadonlySet<string>>;
  readonly #dialect: AnswerCache<Dialect>;

  constructor(sourceName: string, settings: ClusterSettings, { cache, elasticsearch }: Settings) {
    const ttl = cache.enabled ? cache.mapping_ttl : 0;
    this.#client = new ClusterClient(sourceName, settings, elasticsearch.request_timeout);
    this.#names = new AnswerCache(ttl, { keepsFailures: true });
    this.#layouts = new AnswerCache(ttl);
    this.#samples = new AnswerCache(ttl);
    this.#dialect = new AnswerCache(ttl);
  }

  names({ fresh = false }: { readonly fresh?: boolean } = {}): Promise<IndexName[]> {
    if (fresh) this.#names.clear();
    return this.#names.get("", () => this.#readNames({}));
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
    const cancelled = once(context.signal, "abort").then(() => Promise.reject(context.signal.reason));
    const answers = Promise.all([
      this.#dialect.get("", () => readDialect(this.#client, { traffic })),
      this.#layout(expressions, traffic),
    ]);
    const [dialect, layout] = await Promise.race([answers, cancelled]);

    if (layout.closed.length > 0) {
      const closed = `data source [${this.#client.source}] has closed [${layout.closed.join(", ")}]`;
      if (layout.groups.length === 0)
        throw new SluiceError("external_client_exception", `Cannot read [${name}]: ${closed}`);
      context.warn(`[${name}] was read without some indices: ${closed}`);
    }
    return layout.groups.map((group, at) => {
      const fields = mappings ? declareFields(group.fields, mappings) : group.fields;
      // Messages about conflicting types have to tell the groups apart.
      const label = layout.groups.length === 1 ? name : abridged(group.indices);
      const sample = (): Promise<ReadonlySet<string>> =>
        this.#samples.get(JSON.stringify([expressions, group.indices]), () =>
          sampleArrays(group, this.#client, { traffic }),
        );
      const parts: SearcherParts = {
        schema: { ...group, fields, recordsLongStrings: dialect.recordsLongStrings },
        client: this.#client,
        dialect,
        context,
        traffic: at === 0 ? traffic : { requests: 0, bytes: 0, cache_hits: 0 },
        checkUnchanged: () => this.#checkUnchanged(expressions, layout, traffic),
      };
      return new IndexTable(label, parts, () => unlessAborted(sample(), context.signal));
    });
  }

  /** Throws unless the cluster answers and accepts the credentials. */
  async test(signal: AbortSignal): Promise<JsonObject> {
    const { distribution, version } = await readDialect(this.#client, { signal });
    const names = await this.#readNames({ signal });
    return { distribution, version, indices: names.filter(({ hidden }) => !hidden).length };
  }

  /** Drops the cached names and mappings. */
  forget(): void {
    this.#names.clear();
    this.#layouts.clear();
    this.#samples.clear();
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #readNames(caller: Caller): Promise<IndexName[]> {
    const call: Call = {
      purpose: "list its indices",
      method: "GET",
      path: "/_resolve/index/*",
      query: { expand_wildcards: "all" },
      timeout: NAMES_TIMEOUT,
    };
    const found = await this.#client.json<Partial<Record<"indices" | "aliases" | "data_streams", Resolved[]>> | null>(
      call,
      caller,
    );
    if (!Array.isArray(found?.indices)) throw this.#client.notACluster(call);
    const named = (kind: IndexName["kind"], entries: readonly Resolved[] = []): IndexName[] =>
      entries.map(({ name, attributes, indices, backing_indices }) => ({
        name,
        kind,
        hidden: attributes?.includes("hidden") ?? name.startsWith("."),
        members: indices ?? backing_indices,
      }));
    return [
      ...named("index", found.indices),
      ...named("alias", found.aliases),
      ...named("data_stream", found.data_streams),
    ];
  }

  #layout(expressions: readonly string[], traffic: Traffic): Promise<Layout> {
    const key = expressions.join(",");
    if (this.#layouts.has(key)) traffic.cache_hits++;
    return this.#layouts.get(key, async () => {
      const asWritten = await this.#describe(expressions, traffic);
      const described =
        asWritten.size > 0 ? asWritten : await this.#describeWithoutIdleExclusions(expressions, traffic);
      if (described.size === 0) {
        this.#names.clear();
        throw new SluiceError(
          "verification_exception",
          `Unknown index [${key}] in data source [${this.#client.source}]`,
        );
      }
      const closed = [...described].filter(([, index]) => isClosed(index)).map(([name]) => name);
      return { groups: groupIndices(expressions, described, { byName: described !== asWritten }), closed };
    });
  }

  /** A cluster refuses to exclude a name that it does not have. Empty if the expressions hold no such exclusion. */
  async #describeWithoutIdleExclusions(
    expressions: readonly string[],
    traffic: Traffic,
  ): Promise<Map<string, IndexDescription>> {
    const exclusions = expressions.filter((each) => each.startsWith("-") && !each.includes("*"));
    if (exclusions.length === 0) return new Map();
    const existing = new Set((await this.#readNames({ traffic })).map(({ name }) => name));
    const needed = expressions.filter((each) => !exclusions.includes(each) || existing.has(each.slice(1)));
    return needed.length === 0 || needed.length === expressions.length ? new Map() : this.#describe(needed, traffic);
  }

  /** Empty if a name does not exist. */
  async #describe(expressions: readonly string[], traffic: Traffic): Promise<Map<string, IndexDescription>> {
    if (!expressions.every(isIndexExpression)) return new Map();
    const purpose = `describe [${abridged(expressions)}]`;
    const query = { flat_settings: "true", expand_wildcards: "open,closed" };
    // An exclusion acts on what precedes it, so a list that has one cannot be cut.
    const lists = expressions.some((each) => each.startsWith("-")) ? [expressions] : fittingUrls(expressions);
    try {
      const answers = lists.map((list) =>
        this.#client.json<Record<string, IndexDescription>>(
          { purpose, method: "GET", path: pathOf(list), query },
          { traffic },
        ),
      );
      return new Map((await Promise.all(answers)).flatMap((answer) => Object.entries(answer)));
    } catch (error) {
      if (refusedFor(error, /index_not_found/)) return new Map();
      throw error;
    }
  }

  async #checkUnchanged(expressions: readonly string[], known: Layout, traffic: Traffic): Promise<void> {
    this.forget();
    const spelled = ({ groups }: Layout): string =>
      JSON.stringify(groups.map((group) => [group.targets, group.indices, [...group.fields]]));
    if (spelled(await this.#layout(expressions, traffic)) === spelled(known)) return;
    throw new SourceChangedError(
      `The indices behind [${abridged(expressions)}] in data source [${this.#client.source}] changed during the query`,
    );
  }
}

function abridged(names: readonly string[]): string {
  return names.length > 4 ? `${names.slice(0, 3).join(",")} and ${names.length - 3} more` : names.join(",");
}
