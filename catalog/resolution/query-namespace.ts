import { SluiceError } from "../../connectors/contract/errors.ts";
import { queryTime } from "../../connectors/contract/findings.ts";
import type { QueryContext } from "../../connectors/contract/query-context.ts";
import type { Table } from "../../connectors/contract/table.ts";
import { hasNoVersions } from "../../connectors/files/time-travel.ts";
import { unlessAborted } from "../../connectors/support/unless-aborted.ts";
import { matchesWildcard } from "../../connectors/support/wildcard.ts";
import { within } from "../../connectors/support/within.ts";
import type { Mappings } from "../../connectors/values/mappings.ts";
import { parseMappings } from "../../connectors/values/mappings.ts";
import type { DataSourceDefinition, DatasetDefinition, Definitions } from "../definitions.ts";
import { asSecondTier, unlikeFields } from "../mappings/borrowing.ts";
import type { TierMemory } from "../mappings/known-tiers.ts";
import { findNamed, isWildcard } from "../names.ts";
import {
  type ListedName,
  type Moment,
  type Namespace,
  type ResolveOptions,
  UnknownSourceError,
  type View,
} from "../namespace.ts";
import type { IndexName, Indices, Source } from "../sources/source.ts";
import { sourceType } from "../sources/source-types.ts";
import { withoutCovered } from "./covered-names.ts";
import { openLater } from "./deferred-dataset.ts";
import { freshNames, namesToList, namesWithin } from "./index-names.ts";
import type { KnownTables } from "./known-tables.ts";
import { tierOrLastKnown } from "./missing-tier.ts";
import { ReadableNames } from "./readable-names.ts";
import { type ClusterTarget, matchesIndex, reachesSource, selectNames, type Target } from "./select-names.ts";
import { parseSourcePattern, type SourcePattern } from "./source-pattern.ts";
import { TableNames } from "./table-names.ts";

/** Why a comma list needs one cluster's names, from the least reason to the greatest. */
const NEEDS = [
  "none",
  // Only to notice an index that has a dataset's name.
  "clash",
  // A bare name may be here or in another cluster.
  "candidate",
  // The answer would be incomplete without them.
  "required",
] as const;

type Need = (typeof NEEDS)[number];
/** A listing takes fresh names if they come soon. */
type Age = "cached" | "fresh" | "listing";

/** Milliseconds to wait for names that the query can do without. */
export const PATIENCE = { clash: 200, candidate: 2000 };

/** Sees the definitions as they were when the query began and, given `names`, only what those patterns allow. */
export class QueryNamespace implements Namespace {
  readonly #definitions: Definitions;
  readonly #connect: (source: DataSourceDefinition) => Source;
  readonly #context: QueryContext;
  readonly #readable: ReadableNames | undefined;
  readonly #withMapping: (dataset: DatasetDefinition) => Promise<DatasetDefinition>;
  readonly #memoryOf: (tier: string) => TierMemory;
  readonly #now: number;
  readonly #tables: TableNames;
  readonly #opened = new Map<string, Promise<readonly Table[]>>();

  constructor(
    definitions: Definitions,
    connect: (source: DataSourceDefinition) => Source,
    withMapping: (dataset: DatasetDefinition) => Promise<DatasetDefinition>,
    memoryOf: (tier: string) => TierMemory,
    context: QueryContext,
    names?: readonly string[],
  ) {
    this.#readable = names && new ReadableNames(names, definitions.datasets.values());
    this.#definitions = this.#readable?.definitions(definitions) ?? definitions;
    this.#connect = connect;
    this.#withMapping = withMapping;
    this.#memoryOf = memoryOf;
    this.#context = context;
    this.#now = queryTime(context.findings);
    this.#tables = new TableNames(this.#definitions, connect, this.#readable, context);
  }

  resolve(texts: readonly string[], options: ResolveOptions): Promise<readonly Table[]> {
    const resolving = this.#resolve(texts, options);
    if (!options.asTier) return resolving;
    const tier = texts.join(",");
    const { after } = options.asTier;
    // A second tier's types depend on the first.
    const memory = this.#memoryOf(after ? `${tier} after ${after.map(({ name }) => name)}` : tier);
    return tierOrLastKnown(tier, resolving, memory, this.#context);
  }

  async #resolve(texts: readonly string[], options: ResolveOptions): Promise<readonly Table[]> {
    const patterns = texts.map((text) => parseSourcePattern(text, this.#now));
    const targets = await this.#select(patterns, options).catch(async (error) => {
      if (!(error instanceof UnknownSourceError)) throw error;
      const known = [...error.known, ...(await this.#tables.suggestions(patterns))];
      throw new UnknownSourceError(error.pattern, known, error.hint);
    });
    if (options.at) checkVersioned(targets, this.#definitions);
    const tables = await Promise.all(
      targets.map((target) =>
        "view" in target ? openView(target.view, options) : this.#open(target, patterns, options),
      ),
    );
    return tables.flat();
  }

  async names(): Promise<readonly ListedName[]> {
    const { datasets, views } = this.#definitions;
    const clusters = this.#clusters().filter(({ enabled }) => enabled);
    const indices = clusters.map(async (cluster) => {
      const names = await this.#listed(cluster).catch((error) => {
        if (!(error instanceof SluiceError)) throw error;
        const cause = this.#readable ? "" : `: ${error.message}`;
        this.#context.warn(`Data source [${cluster.name}] did not answer, so its indices are not listed${cause}`);
      });
      if (names && this.#indicesOf(cluster).refusesListing) {
        this.#context.warn(
          `The indices of data source [${cluster.name}] are not listed, as its role lacks [indices:admin/resolve/index] on [*]`,
        );
      }
      return (names ?? [])
        .filter(({ hidden }) => !hidden)
        .map(({ name, kind }) => ({ name, kind, source: cluster.name }));
    });
    const usable = [...datasets.values()].filter((dataset) => whyDisabled(dataset, this.#definitions) === undefined);
    const listed = await unlessAborted(Promise.all([...indices, this.#tables.all()]), this.#context.signal);
    return [
      ...usable.map(({ name, data_source }): ListedName => ({ name, kind: "dataset", source: data_source })),
      ...[...views.keys()].map((name): ListedName => ({ name, kind: "view" })),
      ...listed.flat(),
    ];
  }

  async #listed(cluster: DataSourceDefinition): Promise<readonly IndexName[] | undefined> {
    const names = await this.#namesOf(cluster, "required", "listing");
    if (!names)
      this.#context.warn(`Data source [${cluster.name}] did not answer in time, so its indices are not listed`);
    return names;
  }

  async #select(patterns: readonly SourcePattern[], options: ResolveOptions): Promise<readonly Target[]> {
    const tables = await this.#tables.matching(patterns, options.wildcardsMatchDatasets);
    try {
      return this.#selectAmong(await this.#indexNames(patterns, "cached"), tables, patterns, options);
    } catch {
      this.#context.signal.throwIfAborted();
      // An index may have come or gone, or its cluster come back, since it was last asked.
      return this.#selectAmong(await this.#indexNames(patterns, "fresh"), tables, patterns, options);
    }
  }

  #selectAmong(
    indices: ReadonlyMap<string, readonly IndexName[]>,
    tables: KnownTables,
    patterns: readonly SourcePattern[],
    options: ResolveOptions,
  ): readonly Target[] {
    const known = { ...this.#definitions, ...options, indices, tables };
    const { targets, unmatched } = selectNames(patterns, known);
    for (const { text } of unmatched) {
      const list = patterns.map((pattern) => pattern.text).join(", ");
      this.#context.warn(`[${text}] matched nothing, so only the rest of [${list}] was read`);
    }
    for (const cluster of this.#clusters().filter(({ name }) => !indices.has(name))) {
      const need = this.#needOf(cluster, patterns);
      if (cluster.enabled && need === "candidate") {
        this.#context.warn(`Data source [${cluster.name}] did not answer, so names were looked up without it`);
      } else if (need === "required") {
        this.#context.warn(`Data source [${cluster.name}] is disabled, so wildcards skipped it`);
      }
    }
    return withoutCovered(targets, known, this.#now);
  }

  #clusters(): DataSourceDefinition[] {
    return [...this.#definitions.dataSources.values()].filter(({ type }) => sourceType(type).hasIndices);
  }

  #needOf({ name: cluster }: DataSourceDefinition, patterns: readonly SourcePattern[]): Need {
    let needs: Need[] = [];
    for (const { excludes, source, name } of patterns) {
      if (!reachesSource({ source }, cluster)) continue;
      if (excludes) needs = source !== undefined && name === "*" ? needs.filter((need) => need === "clash") : needs;
      else if (source !== undefined || isWildcard(name)) needs.push("required");
      else
        needs.push(this.#definitions.datasets.has(name) || this.#definitions.views.has(name) ? "clash" : "candidate");
    }
    return NEEDS.findLast((need) => needs.includes(need)) ?? "none";
  }

  async #indexNames(
    patterns: readonly SourcePattern[],
    age: "cached" | "fresh",
  ): Promise<Map<string, readonly IndexName[]>> {
    const clusters = this.#clusters().filter(({ enabled }) => enabled);
    const asking = clusters.map((cluster) => this.#namesOf(cluster, this.#needOf(cluster, patterns), age, patterns));
    const answers = await unlessAborted(Promise.all(asking), this.#context.signal).catch((error) => {
      throw error instanceof SluiceError && !this.#context.signal.aborted ? cannotLookUp(patterns, error) : error;
    });
    return new Map(clusters.flatMap(({ name }, at) => (answers[at] ? [[name, answers[at]]] : [])));
  }

  /**
   * A cluster expands a wildcard anew for each query, but is sent none of a reader's, none that matched nothing,
   * and none beside a tiered view.
   */
  #mayMissNewIndex(source: string, known: readonly IndexName[], patterns: readonly SourcePattern[]): boolean {
    const hasTiers = [...this.#definitions.views.values()].some(
      (view) =>
        view.tiers && patterns.some((each) => each.source === undefined && matchesWildcard(each.name, view.name)),
    );
    return patterns.some(
      (pattern) =>
        reachesSource(pattern, source) &&
        (isWildcard(pattern.name) || isWildcard(pattern.source ?? "") || pattern.excludes) &&
        (this.#readable !== undefined || hasTiers || !known.some((index) => matchesIndex(pattern.name, index))),
    );
  }

  /** A reader's alias may since have been pointed at a forbidden index. */
  #readsAlias(source: string, known: readonly IndexName[], patterns: readonly SourcePattern[]): boolean {
    const named = patterns.filter((pattern) => reachesSource(pattern, source)).map(({ name }) => name);
    return this.#readable !== undefined && known.some(({ name, kind }) => kind === "alias" && named.includes(name));
  }

  async #namesOf(
    cluster: DataSourceDefinition,
    need: Need,
    age: Age,
    patterns: readonly SourcePattern[] = [],
  ): Promise<readonly IndexName[] | undefined> {
    const ask = async (age: Age): Promise<readonly IndexName[] | undefined> => {
      const all = await this.#allNamesOf(cluster, need, age);
      return all && this.#indicesOf(cluster).refusesListing ? this.#namesMatching(cluster, need, patterns) : all;
    };
    let all = await ask(age);
    if (all && age === "cached") {
      const mayMiss = need === "required" && this.#mayMissNewIndex(cluster.name, all, patterns);
      if (mayMiss || this.#readsAlias(cluster.name, all, patterns)) all = await ask("fresh");
    }
    return all && (this.#readable?.indices(cluster.name, all) ?? all);
  }

  async #allNamesOf(cluster: DataSourceDefinition, need: Need, age: Age): Promise<readonly IndexName[] | undefined> {
    if (need === "none") return undefined;
    // Connecting fails too, as when the secrets cannot be decrypted.
    const ask = async <T>(how: (indices: Indices) => Promise<T>): Promise<T> => how(this.#indicesOf(cluster));
    if (age === "listing") return ask(namesToList);
    if (age === "fresh") return need === "clash" ? within(PATIENCE.candidate, ask(freshNames)) : ask(freshNames);
    if (need === "required") return ask((indices) => indices.names());
    return ask((indices) => namesWithin(indices, PATIENCE[need])).catch(() => undefined);
  }

  /** For a cluster that will not list all its names. */
  #namesMatching(
    cluster: DataSourceDefinition,
    need: Need,
    patterns: readonly SourcePattern[],
  ): Promise<readonly IndexName[] | undefined> {
    const included = patterns.filter((pattern) => !pattern.excludes && reachesSource(pattern, cluster.name));
    const names = this.#indicesOf(cluster).namesMatching(included.map(({ name }) => name));
    return need === "clash" ? within(PATIENCE.clash, names) : names;
  }

  #indicesOf(cluster: DataSourceDefinition): Indices {
    return this.#connect(cluster).indices as Indices;
  }

  async #open(
    target: Exclude<Target, { view: unknown }>,
    patterns: readonly SourcePattern[],
    { asTier, at }: ResolveOptions,
  ): Promise<readonly Table[]> {
    if ("source" in target) {
      const { source, expressions } = target;
      const open = (mappings?: Mappings): Promise<readonly Table[]> =>
        this.#once(`${source}:${expressions}${mappings ? JSON.stringify(mappings) : ""}`, source, ({ indices }) =>
          this.#openIndices(target, indices as Indices, mappings),
        );
      const tables = await open();
      const firstTier = asTier?.after && unlikeFields(asTier.after, tables);
      return firstTier?.length ? open(parseMappings(undefined, { firstTier })) : tables;
    }
    const { dataset } = target;
    const disabled = whyDisabled(dataset, this.#definitions);
    if (disabled === undefined) return this.#openDataset(await this.#withMapping(dataset), asTier, at);
    if (patterns.some(({ name, excludes }) => name === dataset.name && !excludes)) {
      throw new SluiceError("illegal_argument_exception", disabled);
    }
    this.#context.warn(`${disabled}, so wildcards skipped it`);
    return [];
  }

  async #openDataset(
    dataset: DatasetDefinition,
    asTier: ResolveOptions["asTier"],
    at?: Moment,
  ): Promise<readonly Table[]> {
    const { name, data_source } = dataset;
    const open = (key: string, as: DatasetDefinition): Promise<readonly Table[]> =>
      this.#once(key, data_source, (source) => source.openDataset(as, this.#context));
    if (at) return open(`${name} at ${JSON.stringify(at)}`, { ...dataset, at });
    if (!asTier?.after) return open(name, dataset);
    if (this.#clusters().some((cluster) => cluster.name === data_source)) {
      const tables = await open(name, dataset);
      const firstTier = unlikeFields(asTier.after, tables);
      const borrowed = { ...dataset.borrowed, firstTier };
      return firstTier.length === 0 ? tables : open(name + JSON.stringify(firstTier), { ...dataset, borrowed });
    }
    const tier = asSecondTier(dataset, asTier.after);
    const openTier = (): Promise<readonly Table[]> => open(`${name} after ${tier.key}`, tier.dataset);
    return [await openLater(tier, openTier, this.#context, asTier.wantsEveryColumn)];
  }

  /** A cluster would expand a wildcard past a reader's patterns, so it is sent the names that matched here. */
  async #openIndices(
    { source, expressions, matched }: ClusterTarget,
    indices: Indices,
    mappings?: Mappings,
  ): Promise<readonly Table[]> {
    if (!this.#readable) return indices.open(expressions, this.#context, { mappings });
    const open = (names: readonly string[]): Promise<readonly Table[]> =>
      indices.open(names, this.#context, { name: expressions.join(","), mappings });
    try {
      return await open([...matched.keys()]);
    } catch (error) {
      if (!(error instanceof SluiceError && error.type === "verification_exception")) throw error;
      // One of them was deleted since the cluster was last asked, which a wildcard would not have minded.
      const all = await freshNames(indices);
      const known = indices.refusesListing
        ? await indices.namesMatching(expressions.filter((each) => each[0] !== "-"))
        : all;
      const current = this.#readable.indices(source, known).map(({ name }) => name);
      const left = current.filter((name) => matched.has(name));
      const isNamedGone = expressions.some((each) => matched.has(each) && !left.includes(each));
      if (left.length === 0 || isNamedGone) throw error;
      return open(left);
    }
  }

  #once(key: string, source: string, open: (source: Source) => Promise<readonly Table[]>): Promise<readonly Table[]> {
    const tables =
      this.#opened.get(key) ?? open(this.#connect(findNamed("data source", this.#definitions.dataSources, source)));
    this.#opened.set(key, tables);
    return tables;
  }
}

function openView(view: View, options: ResolveOptions): Promise<readonly Table[]> {
  if (options.openView) return options.openView(view);
  throw new SluiceError("illegal_argument_exception", `[${view.name}] is a view, which cannot be used here`);
}

/** Whether a dataset of files is a table shows when it is opened. */
function checkVersioned(targets: readonly Target[], { dataSources }: Definitions): void {
  for (const target of targets) {
    if ("view" in target) throw hasNoVersions(target.view.name, "a view");
    if ("source" in target) throw hasNoVersions(target.expressions.join(","), "an index");
    const { type } = findNamed("data source", dataSources, target.dataset.data_source);
    if (sourceType(type).hasIndices) throw hasNoVersions(target.dataset.name, "a dataset over an index");
  }
}

function whyDisabled({ name, enabled, data_source }: DatasetDefinition, all: Definitions): string | undefined {
  if (!enabled) return `Dataset [${name}] is disabled`;
  if (all.dataSources.get(data_source)?.enabled !== false) return undefined;
  return `Dataset [${name}] is on data source [${data_source}], which is disabled`;
}

function cannotLookUp(patterns: readonly SourcePattern[], cause: SluiceError): SluiceError {
  const names = patterns.map(({ text }) => text).join(",");
  return new SluiceError(cause.type, `Cannot look up [${names}]: ${cause.message}`, { status: cause.status });
}
