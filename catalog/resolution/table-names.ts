import type { CatalogTables } from "../../connectors/catalogs/catalog-tables.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import type { QueryContext } from "../../connectors/contract/query-context.ts";
import { unlessAborted } from "../../connectors/support/unless-aborted.ts";
import { within } from "../../connectors/support/within.ts";
import type { DataSourceDefinition, Definitions } from "../definitions.ts";
import { isWildcard } from "../names.ts";
import type { ListedName } from "../namespace.ts";
import type { Source } from "../sources/source.ts";
import { sourceType } from "../sources/source-types.ts";
import { type KnownTables, reachesCatalog } from "./known-tables.ts";
import type { ReadableNames } from "./readable-names.ts";
import type { SourcePattern } from "./source-pattern.ts";

/** Milliseconds to wait for a catalog's list. Its requests go on after that, so a later list may have it. */
const PATIENCE = { listing: 15_000, again: 200, suggestion: 1000 };

/** Those whose last list did not come in time, so that one that hangs delays only the first. */
const slowCatalogs = new WeakSet<CatalogTables>();

/** The tables of the catalogs that one query may read. */
export class TableNames {
  readonly #catalogs: readonly DataSourceDefinition[];
  readonly #connect: (source: DataSourceDefinition) => Source;
  readonly #readable: ReadableNames | undefined;
  readonly #context: QueryContext;

  constructor(
    { dataSources }: Definitions,
    connect: (source: DataSourceDefinition) => Source,
    readable: ReadableNames | undefined,
    context: QueryContext,
  ) {
    this.#catalogs = [...dataSources.values()].filter(({ type, enabled }) => enabled && sourceType(type).hasTables);
    this.#connect = connect;
    this.#readable = readable;
    this.#context = context;
  }

  /** Those that the patterns take in. A catalog that they do not reach is not asked. */
  matching(patterns: readonly SourcePattern[], wildcardsMatchDatasets: boolean): Promise<KnownTables> {
    return this.#ofEachReached(patterns, wildcardsMatchDatasets, async (catalog, names) => [
      ...new Set((await Promise.all(names.map((name) => this.#matching(catalog, name)))).flat()),
    ]);
  }

  /** What may have been meant by patterns that match nothing. */
  async suggestions(patterns: readonly SourcePattern[]): Promise<string[]> {
    const all = await this.#ofEachReached(patterns, false, async (catalog) => {
      return (await within(PATIENCE.suggestion, this.#listed(catalog, "*"))) ?? [];
    });
    return [...all].flatMap(([source, names]) => names.map((name) => `${source}:${name}`));
  }

  async all(): Promise<ListedName[]> {
    const lists = this.#catalogs.map(async (catalog) => {
      const { name: source } = catalog;
      const listing = this.#listed(catalog, "*").catch((error: Error) => error);
      const names = await this.#inTime(catalog, listing);
      if (Array.isArray(names))
        return names.map((name): ListedName => ({ name: `${source}:${name}`, kind: "table", source }));
      if (names && !(names instanceof SluiceError)) throw names;
      const cause = names && !this.#readable ? `: ${names.message}` : "";
      this.#context.warn(
        `Data source [${source}] did not answer${names ? "" : " in time"}, so its tables are not listed${cause}`,
      );
      return [];
    });
    return (await unlessAborted(Promise.all(lists), this.#context.signal)).flat();
  }

  async #inTime<Names>(catalog: DataSourceDefinition, listing: Promise<Names>): Promise<Names | undefined> {
    // What cannot be connected to has failed by then, and `listing` says why.
    const early = await within(PATIENCE.again, listing);
    if (early instanceof Error) return early;
    const tables = this.#tablesOf(catalog);
    const names = early ?? (slowCatalogs.has(tables) ? undefined : await within(PATIENCE.listing, listing));
    if (names) slowCatalogs.delete(tables);
    else slowCatalogs.add(tables);
    return names;
  }

  async #ofEachReached(
    patterns: readonly SourcePattern[],
    wildcardsMatchDatasets: boolean,
    ask: (catalog: DataSourceDefinition, names: readonly string[]) => Promise<readonly string[]>,
  ): Promise<KnownTables> {
    const answers = this.#catalogs.map(async (catalog): Promise<[string, readonly string[]][]> => {
      const own = patterns.filter(
        (each) => !each.excludes && reachesCatalog(each, catalog.name, wildcardsMatchDatasets),
      );
      const names = own.map(({ name }) => name);
      return names.length === 0 ? [] : [[catalog.name, await ask(catalog, names)]];
    });
    return new Map((await Promise.all(answers)).flat());
  }

  async #matching(catalog: DataSourceDefinition, name: string): Promise<readonly string[]> {
    if (isWildcard(name)) return this.#listed(catalog, name);
    if (this.#readable?.hasTable(catalog.name, name) === false) return [];
    // A catalog may take other spellings of a name, such as another case, which an exclusion would not match.
    if (this.#readable?.excludesFrom(catalog.name)) return this.#listed(catalog, name);
    return (await this.#tablesOf(catalog).find(name, this.#context)) ? [name] : [];
  }

  async #listed(catalog: DataSourceDefinition, pattern: string): Promise<string[]> {
    const names = await this.#tablesOf(catalog)
      .names(pattern, this.#context)
      .catch((error) => {
        if (!this.#readable || !(error instanceof SluiceError) || this.#context.signal.aborted) throw error;
        // The cause may name a namespace that this reader is not to know of.
        const reason = `Data source [${catalog.name}] could not list its tables. An admin's query shows why`;
        throw new SluiceError(error.type, reason, { status: error.status });
      });
    return names.filter((name) => this.#readable?.hasTable(catalog.name, name) ?? true);
  }

  #tablesOf(catalog: DataSourceDefinition): CatalogTables {
    return this.#connect(catalog).tables as CatalogTables;
  }
}
