import type { Settings } from "../../config/settings.ts";
import { SluiceError } from "../contract/errors.ts";
import type { HiveTable } from "../hive/hive-table.ts";
import type { ObjectStore } from "../storage/object-store.ts";
import { escapeLevel, unescapeLevel } from "../support/name-levels.ts";

export interface TableId {
  /** Its levels, from the top. */
  readonly namespace: readonly string[];
  readonly name: string;
}

/** A service that names tables. */
export interface TableCatalog {
  /** Those directly in `parent`, each with all its levels. Undefined if the credentials may not list those of a namespace. */
  namespaces(parent: readonly string[]): Promise<readonly (readonly string[])[] | undefined>;
  /** Undefined if the credentials may not list them. */
  tables(namespace: readonly string[]): Promise<readonly string[] | undefined>;
  /** Undefined if there is no such table. */
  load(id: TableId): Promise<LoadedTable | undefined>;
  close(): Promise<void>;
}

/** What a catalog said of one table at one moment. */
export interface LoadedTable {
  /** About how many bytes of memory it takes. */
  readonly weight: number;
  /** Throws for a table that Sluice cannot read. */
  files(): TableFiles;
}

export type TableFormat =
  | { readonly format: "iceberg" | "delta"; readonly metadata?: string }
  | { readonly format: "hive"; readonly hive: HiveTable };

export type TableFiles = TableFormat & {
  /** The folder of a table, or its metadata file. */
  readonly location: string;
  /** `region` is a dataset's. */
  store(region: string | undefined): ObjectStore;
};

export interface CatalogHost {
  /** Of the data source. */
  readonly name: string;
  readonly settings: Settings;
  /** Throws unless the server's policy lets requests go to an endpoint that the catalog names under `key`. */
  checkEndpoint(endpoint: URL, key: string): void;
}

/** No two tables have one name. */
export function nameOf({ namespace, name }: TableId): string {
  return [...namespace, name].map(escapeLevel).join(".");
}

/** Undefined if `nameOf` gives that name to no table. */
export function idOf(name: string): TableId | undefined {
  const levels = name.split(".").map(unescapeLevel);
  const id = { namespace: levels.slice(0, -1), name: levels.at(-1) as string };
  // In a URL, a level of one or two dots would lead to another route.
  return levels.length > 1 && !levels.some((level) => /^\.{0,2}$/.test(level)) && nameOf(id) === name ? id : undefined;
}

/** `reason` goes on from the table's name. */
export function unreadableTable(source: string, id: TableId, reason: string): SluiceError {
  return new SluiceError("external_client_exception", `Table [${source}:${nameOf(id)}] ${reason}`);
}
