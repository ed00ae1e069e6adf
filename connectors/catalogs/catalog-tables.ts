import pLimit from "p-limit";
import type { Settings } from "../../config/settings.ts";
import type { QueryContext } from "../contract/query-context.ts";
import { matchesWildcard } from "../support/wildcard.ts";
import { CatalogAnswers } from "./catalog-answers.ts";
import { idOf, type LoadedTable, nameOf, type TableCatalog, type TableId } from "./table-catalog.ts";

const BYTES_PER_NAME = 150;
const LISTS_AT_ONCE = 8;

type Levels = readonly string[];

/** A catalog's tables by their dotted names, such as `sales.orders`. */
export class CatalogTables {
  readonly #source: string;
  readonly #catalog: TableCatalog;
  readonly #namespaces: CatalogAnswers<readonly Levels[] | undefined>;
  readonly #names: CatalogAnswers<readonly string[] | undefined>;
  readonly #tables: CatalogAnswers<LoadedTable | undefined>;
  readonly #inTurn = pLimit(LISTS_AT_ONCE);

  constructor(source: string, catalog: TableCatalog, { cache }: Settings) {
    const weighList = (list: readonly unknown[] | undefined): number => (list?.length ?? 0) * BYTES_PER_NAME;
    this.#source = source;
    this.#catalog = catalog;
    this.#namespaces = new CatalogAnswers<readonly Levels[] | undefined>(cache, weighList);
    this.#names = new CatalogAnswers<readonly string[] | undefined>(cache, weighList);
    // A table that is missing is asked for each time, so that a new one can be read at once.
    this.#tables = new CatalogAnswers(cache, (table) => table?.weight);
  }

  /** In order. It lists only the namespaces that can hold a match, and loads no table. */
  async names(pattern: string, context: QueryContext): Promise<string[]> {
    return [...new Set((await this.#matching(pattern, [], context)).map(nameOf))].sort();
  }

  /** The same for all of a query, unless a file turns out to be gone. Undefined if there is no such table. */
  async find(name: string, context: QueryContext): Promise<LoadedTable | undefined> {
    const { findings } = context;
    const key = `catalog table ${this.#source}:${name} ${findings.changedAt}`;
    const seen = findings.of<{ table?: LoadedTable | undefined }>(key, () => ({}));
    if (seen.table) return seen.table;
    const id = idOf(name);
    const table = id && (await this.#tables.get(name, context, () => this.#catalog.load(id)));
    seen.table ??= table;
    return seen.table;
  }

  forget(name: string): void {
    this.#tables.forget(name);
  }

  async #matching(pattern: string, parent: Levels, context: QueryContext): Promise<TableId[]> {
    const [start = ""] = pattern.split("*");
    const key = JSON.stringify(parent);
    const [children, names] = await Promise.all([
      this.#namespaces.get(key, context, () => this.#inTurn(() => this.#catalog.namespaces(parent))),
      parent.length === 0 ? [] : this.#names.get(key, context, () => this.#inTurn(() => this.#catalog.tables(parent))),
    ]);
    if (!names || !children) {
      // A reader may not learn the namespace's name.
      context.warn(`Data source [${this.#source}] may not list some namespaces, so their tables were left out`);
    }
    const mayMatch = (namespace: Levels): boolean => {
      const prefix = nameOf({ namespace, name: "" });
      return start.startsWith(prefix) || (start !== pattern && prefix.startsWith(start));
    };
    const deeper = (children ?? []).filter(mayMatch).map((levels) => this.#matching(pattern, levels, context));
    const own = (names ?? []).map((name) => ({ namespace: parent, name }));
    return [...own.filter((id) => matchesWildcard(pattern, nameOf(id))), ...(await Promise.all(deeper)).flat()];
  }
}
