import { z } from "zod";
import { type Column, type ColumnType, SQL_TYPES } from "../../connectors/contract/column.ts";
import { printedByDuckDb } from "../../connectors/contract/sql.ts";
import type { Table } from "../../connectors/contract/table.ts";
import type { MappingStore } from "./mapping-store.ts";

const column = z.object({
  role: z.literal("data"),
  name: z.string(),
  type: z.enum(Object.keys(SQL_TYPES) as ColumnType[]),
  native: z
    .object({
      type: z
        .string()
        .regex(/^[A-Z]+(?:\[\d+\])?$/)
        .transform(printedByDuckDb),
    })
    .optional(),
  list: z.boolean().optional(),
  multiFieldOf: z.string().optional(),
  dateFormat: z.string().optional(),
  indexedAsWritten: z.boolean().optional(),
  searchedByDefault: z.boolean().optional(),
});

const storedTier = z.object({
  tables: z.array(z.object({ name: z.string(), columns: z.array(column) })),
  lists: z.array(z.string()).optional(),
});

/** What a view's tier of indices was like when it last answered. */
export interface KnownTier {
  readonly tables: readonly Pick<Table, "name" | "columns">[];
  /** The columns in which a sample has shown arrays, if one was taken. */
  readonly lists?: readonly string[] | undefined;
}

/** One tier, as one reader sees it. */
export class TierMemory {
  /** When its cluster last kept a query waiting. */
  stalled = Number.NEGATIVE_INFINITY;
  readonly #key: string;
  readonly #store: MappingStore;
  #known: Promise<KnownTier> | undefined;
  #lastColumns: readonly (readonly Column[])[] = [];
  #isStored = true;

  constructor(key: string, store: MappingStore) {
    this.#key = key;
    this.#store = store;
  }

  /** Without tables if nothing is known. */
  known(): Promise<KnownTier> {
    this.#known ??= this.#store.load(this.#key, storedTier).then((tier) => tier ?? { tables: [] });
    return this.#known;
  }

  noteTables(tables: readonly Table[]): void {
    const last = this.#lastColumns;
    const isSame = tables.length === last.length && tables.every(({ columns }, at) => columns === last[at]);
    if (isSame && this.#isStored) return;
    this.#lastColumns = tables.map(({ columns }) => columns);
    this.#change(({ lists }) => ({ tables: tables.map(({ name, columns }) => ({ name, columns })), lists }));
  }

  noteLists(names: ReadonlySet<string>): void {
    this.#change((known) => {
      const lists = [...new Set([...(known.lists ?? []), ...names])];
      return lists.length === known.lists?.length ? known : { ...known, lists };
    });
  }

  /** Resolves once every change has reached the store's queue. */
  async settle(): Promise<void> {
    await this.#known;
  }

  /** No query waits for the store. */
  #change(change: (known: KnownTier) => KnownTier): void {
    this.#known = this.known().then((known) => {
      const next = change(known);
      if (next !== known && (!this.#isStored || JSON.stringify(next) !== JSON.stringify(known))) {
        this.#isStored = true;
        this.#store.save(this.#key, next).then((isStored) => {
          this.#isStored = isStored;
        });
      }
      return next;
    });
  }
}

/** The last known columns of the tiers of views. */
export class KnownTiers {
  readonly #store: MappingStore;
  readonly #tiers = new Map<string, TierMemory>();

  constructor(store: MappingStore) {
    this.#store = store;
  }

  of(key: string): TierMemory {
    const tier = this.#tiers.get(key) ?? new TierMemory(key, this.#store);
    this.#tiers.set(key, tier);
    return tier;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#tiers.values()].map((tier) => tier.settle()));
  }
}
