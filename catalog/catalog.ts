import type { Config } from "../config/load-config.ts";
import type { Settings } from "../config/settings.ts";
import type { Debt, QueryContext } from "../connectors/contract/query-context.ts";
import type { ChunkCache } from "../connectors/storage/cache/chunk-cache.ts";
import type { S3Folder } from "../connectors/storage/s3-folder.ts";
import { within } from "../connectors/support/within.ts";
import { CatalogEditor } from "./catalog-editor.ts";
import { CatalogInspector } from "./catalog-inspector.ts";
import { type CatalogNews, type CatalogSnapshot, withNews } from "./catalog-news.ts";
import type { Dashboard } from "./dashboard.ts";
import { gone, refreshed } from "./definition-edits.ts";
import { datasetsOn, type ViewCheck, withConfigured } from "./definition-rules.ts";
import type { DataSourceDefinition, DatasetDefinition, ViewDefinition } from "./definitions.ts";
import { LiveDefinitions } from "./live-definitions.ts";
import { FollowedMappings } from "./mappings/followed-mappings.ts";
import { KnownTiers } from "./mappings/known-tiers.ts";
import { MappingStore } from "./mappings/mapping-store.ts";
import { findMatching, type Kind } from "./names.ts";
import type { Namespace } from "./namespace.ts";
import { QueryNamespace } from "./resolution/query-namespace.ts";
import { Connections } from "./sources/connections.ts";
import type { Source } from "./sources/source.ts";
import { type CatalogStore, fileStore, type StoreStatus } from "./store/catalog-store.ts";
import { SecretBox } from "./store/secret-box.ts";
import { SharedCatalogStore } from "./store/shared-catalog-store.ts";
import { EMPTY_CATALOG, type StoredCatalog } from "./store/stored-catalog.ts";
import { versionOf } from "./versions.ts";

const CATCH_UP_PATIENCE = 2000;

export interface CatalogConfig extends Config {
  /** Without one, every query fetches its data. */
  readonly dataCache?: ChunkCache;
  /** Where replicas share the catalog. Without one it is kept in `data_dir`. */
  readonly sharedFolder?: S3Folder;
  /** For a process that runs beside the server that holds `data_dir`. */
  readonly leavesDataDir?: boolean;
  /** For the views of the configuration. */
  readonly checkView?: ViewCheck;
}

/** The data sources, datasets, views and dashboards, with connections and caches that follow them. */
export class Catalog {
  readonly edit: CatalogEditor;
  readonly inspect: CatalogInspector;
  /** A change is acknowledged once this has settled. */
  onChange: () => Promise<void> = async () => undefined;
  readonly #settings: Settings;
  readonly #secretBox: SecretBox;
  readonly #connections: Connections;
  readonly #mappings: FollowedMappings;
  readonly #tiers: KnownTiers;
  readonly #live: LiveDefinitions;
  #revision = 0;
  #snapshot: CatalogSnapshot | undefined;
  /** By dataset, the revision at which it was last refreshed here. */
  readonly #ownRefreshes = new Map<string, number>();

  private constructor(config: CatalogConfig, store: CatalogStore, secretBox: SecretBox, stored: StoredCatalog) {
    this.#settings = config.settings;
    this.#secretBox = secretBox;
    this.#connections = new Connections(config.settings, secretBox, config.dataCache);
    const all = withConfigured(stored, config, (source) => this.#connections.check(source, {}), config.checkView);
    const mappingStore = new MappingStore(config.settings, !config.leavesDataDir);
    this.#mappings = new FollowedMappings(this.#connections, mappingStore);
    this.#tiers = new KnownTiers(mappingStore);
    this.#live = new LiveDefinitions(store, { ...stored, ...all }, (before, after) => this.#dropStale(before, after));
    this.edit = new CatalogEditor(this.#live, this.#connections, secretBox, this.#mappings, config.settings.limits);
    this.inspect = new CatalogInspector(this.#live, this.#connections, this.#mappings);
  }

  /** Changes no catalog, and contacts no source. */
  static async open(config: CatalogConfig, given?: CatalogStore): Promise<Catalog> {
    const { settings, sharedFolder, leavesDataDir } = config;
    const secretBox = await SecretBox.open(settings.data_dir, config.encryptionKey);
    const shared = sharedFolder && new SharedCatalogStore(sharedFolder, settings, secretBox, !leavesDataDir);
    const store = given ?? shared ?? fileStore(settings.data_dir);
    const catalog = new Catalog(config, store, secretBox, await store.load());
    catalog.#live.follow(settings.shared_store.poll_interval);
    return catalog;
  }

  /** A catalog that stores nothing, and changes only through `follow`. */
  static copyOf(
    news: CatalogNews,
    settings: Settings,
    dataCache: ChunkCache | undefined,
    leavesDataDir = false,
  ): Catalog {
    const definitions = withNews(EMPTY_CATALOG, news);
    const config = { settings, dataSources: [], datasets: [], dataCache, leavesDataDir };
    return new Catalog(config, unstored(definitions), new SecretBox(news.keys), definitions);
  }

  /** The same object until the revision grows. */
  get snapshot(): CatalogSnapshot {
    const { dataSources, datasets, views, refreshes } = this.#definitions;
    const markOf = (name: string): [string, string] => [name, `${refreshes.get(name)} ${this.#ownRefreshes.get(name)}`];
    this.#snapshot ??= {
      dataSources,
      datasets,
      views,
      refreshes: new Map([...datasets.keys()].map(markOf)),
      keys: this.#secretBox.keys,
    };
    return this.#snapshot;
  }

  /** For a copy. Queries that begin after this call see the news. */
  follow(news: CatalogNews): Promise<void> {
    this.#secretBox.keys = news.keys;
    return this.#live.adopt(withNews(this.#definitions, news));
  }

  get #definitions(): StoredCatalog {
    return this.#live.current;
  }

  /** Undefined unless replicas share the catalog. */
  get storeStatus(): StoreStatus | undefined {
    return this.#live.status;
  }

  /** Takes in the other replicas' changes now, unless the shared store is known to be down or is slow to answer. */
  async catchUp(): Promise<void> {
    if (this.storeStatus?.state === "connected") await within(CATCH_UP_PATIENCE, this.#live.catchUp());
  }

  /** Grows with every change and every refresh, after which a query may give another answer. */
  get revision(): number {
    return this.#revision;
  }

  /** With `names`, it holds only what those patterns allow. */
  namespace(context: QueryContext, names?: readonly string[]): Namespace {
    return this.#namespaceOf(this.#definitions, context, names);
  }

  #namespaceOf(definitions: StoredCatalog, context: QueryContext, names?: readonly string[]): Namespace {
    const namespace = new QueryNamespace(
      definitions,
      (source) => this.#connections.to(source).lendTo(context),
      (dataset) => this.#mappings.apply(dataset, definitions, context, names === undefined),
      // A reader must not learn the columns that only others have seen.
      (tier) => this.#tiers.of(JSON.stringify([tier, names])),
      context,
      names,
    );
    const unrestricted = names && ((other: QueryContext) => this.#namespaceOf(definitions, other));
    return Object.assign(namespace, { unrestricted });
  }

  /** A data source itself, for the rest of a query. */
  lend(source: DataSourceDefinition, context: QueryContext): Source {
    return this.#connections.to(source).lendTo(context);
  }

  async pay({ source, request }: Debt): Promise<void> {
    const definition = this.#definitions.dataSources.get(source);
    if (definition) await this.#connections.to(definition).use(async (opened) => opened.pay?.(request));
  }

  dataSources(patterns: readonly string[]): DataSourceDefinition[] {
    return findMatching("data source", this.#definitions.dataSources, patterns);
  }

  datasets(patterns: readonly string[]): DatasetDefinition[] {
    return findMatching("dataset", this.#definitions.datasets, patterns);
  }

  views(patterns: readonly string[]): ViewDefinition[] {
    return findMatching("view", this.#definitions.views, patterns);
  }

  dashboards(patterns: readonly string[]): Dashboard[] {
    return findMatching("dashboard", this.#definitions.dashboards, patterns);
  }

  /** 0 if there is no such definition. */
  versionOf(kind: Kind, name: string): number {
    return versionOf(this.#definitions, kind, name);
  }

  /**
   * Makes many changes as one. They are tried on a draft, which is stored only if all of them succeed. If another
   * replica writes first, `makeChanges` is called again with a new draft.
   */
  changeTogether(makeChanges: (draft: Catalog) => Promise<void>): Promise<void> {
    return this.#live.change(async (current) => {
      const config = { settings: this.#settings, dataSources: [], datasets: [] };
      const draft = new Catalog(config, unstored(current), this.#secretBox, current);
      await makeChanges(draft).finally(() => draft.close());
      return draft.#definitions;
    });
  }

  /** Drops the datasets' cached metadata: here, even if the other replicas cannot be told. */
  async refreshDatasets(patterns: readonly string[]): Promise<void> {
    const telling = this.#live.isShared
      ? this.#live.change((current) => ({ refreshes: refreshed(current, this.datasets(patterns)) }))
      : Promise.resolve();
    await telling.finally(() => {
      for (const dataset of this.datasets(patterns)) {
        this.#forget(dataset, this.#definitions);
        this.#ownRefreshes.set(dataset.name, this.#revision);
      }
      return this.#revise();
    });
  }

  async close(): Promise<void> {
    await this.#live.close();
    await this.#tiers.close();
    await this.#mappings.close();
    await Promise.all(this.dataSources(["*"]).map((source) => this.#connections.to(source).retire()));
  }

  #dropStale(before: StoredCatalog, after: StoredCatalog): Promise<unknown> {
    const oldSources = gone(before.dataSources, after.dataSources);
    const moved = oldSources.flatMap(({ name }) => datasetsOn(name, before));
    const marked = [...before.datasets.values()].filter(
      ({ name }) => before.refreshes.get(name) !== after.refreshes.get(name),
    );
    for (const dataset of [...gone(before.datasets, after.datasets), ...moved, ...marked])
      this.#forget(dataset, before);
    for (const name of this.#ownRefreshes.keys()) if (!after.datasets.has(name)) this.#ownRefreshes.delete(name);
    return Promise.allSettled([this.#revise(), ...oldSources.map((source) => this.#connections.to(source).retire())]);
  }

  #revise(): Promise<void> {
    this.#revision++;
    this.#snapshot = undefined;
    return this.onChange();
  }

  #forget(dataset: DatasetDefinition, { dataSources }: StoredCatalog): void {
    const source = dataSources.get(dataset.data_source);
    if (source) this.#connections.to(source).opened?.forget(dataset);
    this.#mappings.forget(dataset, dataSources);
  }
}

function unstored(catalog: StoredCatalog): CatalogStore {
  return { load: async () => catalog, save: async () => true };
}
