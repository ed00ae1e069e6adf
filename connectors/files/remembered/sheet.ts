import { LRUCache } from "lru-cache";
import type { Spool, SpoolFile } from "../../contract/query-context.ts";
import { anyOf, filePath, type Sql, sql, text } from "../../contract/sql.ts";
import type { MadeFile, MadeFiles } from "../../storage/cache/made-files.ts";
import { merge } from "../../support/ranges.ts";
import type { FileSource } from "../file-format.ts";

const MOST_NOTES_BYTES = 32 * 1024 * 1024;
/** Past this, a list of tags is quicker than their ranges. */
const MOST_RANGES = 8;
/** The size of a sheet, in batches of the spool through which it is written. */
export const MOST_BATCHES = 2;
export const BYTES_PER_CELL = 16;

/** What reading a whole text file showed, since it has no footer to say so. */
export interface TextNotes {
  readonly rows: number;
  /** The paths of the columns in which some row has a value. */
  readonly filled: readonly string[];
  /** The least and the greatest value of `Question.time`, if it has any. */
  readonly times?: readonly [string, string];
}

/** What is kept of one split, or of a run of them that were reduced together. Plain data. */
export interface Entry {
  readonly splits: readonly { readonly key: string; readonly notes?: TextNotes }[];
  /** The milliseconds of its buckets, for `Question.bucketed`. */
  readonly grain?: number;
  /** In epoch milliseconds. */
  usedAt?: number;
}

/** An entry in its place. */
export interface Holding extends Entry {
  readonly sheet: Sheet;
  readonly tag: number;
  usedAt: number;
}

/** Each as a promise, so that queries share one load. */
const loaded = new LRUCache<MadeFile, Promise<Sheet | undefined>>({
  maxSize: MOST_NOTES_BYTES,
  sizeCalculation: (_, file) => Math.max(1, file.facts[2]),
});

/** A Parquet file with the rows of many entries. Its columns are `c0`, `c1`, … and `tag`, the index of a row's entry. */
export class Sheet {
  readonly file: MadeFile;
  readonly holdings: readonly Holding[];
  readonly #byKey = new Map<string, { readonly holding: Holding; readonly notes?: TextNotes }>();
  usedAt = Date.now();

  private constructor(file: MadeFile, entries: readonly Entry[]) {
    this.file = file;
    this.holdings = entries.map((entry, tag) => ({ usedAt: this.usedAt, ...entry, sheet: this, tag }));
    for (const holding of this.holdings) {
      for (const { key, notes } of holding.splits) this.#byKey.set(key, { holding, notes });
    }
  }

  static async allOn(made: MadeFiles, topic: string): Promise<Sheet[]> {
    const sheets = made.on(topic).map((file) => {
      const sheet =
        loaded.get(file) ?? made.notesOf(file).then((notes) => notes && new Sheet(file, JSON.parse(notes.toString())));
      loaded.set(file, sheet);
      return sheet;
    });
    return (await Promise.all(sheets)).filter((sheet) => sheet !== undefined);
  }

  find(key: string): { readonly holding: Holding; readonly notes?: TextNotes } | undefined {
    return this.#byKey.get(key);
  }

  /** Undefined if it has gone or is damaged. A link takes no room in the spool. */
  async link(made: MadeFiles, spool: Spool): Promise<SpoolFile | undefined> {
    const link = await spool.reserve(0, "parquet");
    this.usedAt = Date.now();
    if (await made.link(this.file, link.path)) return link;
    await link.release();
    return undefined;
  }

  /** What follows a select list, for the rows of these entries. */
  fromSql({ path }: SpoolFile, holdings: readonly Holding[]): Sql {
    const all = sql`FROM read_parquet(${filePath(path)}, hive_partitioning = false)`;
    if (holdings.length === this.holdings.length) return all;
    const ranges = merge(holdings.map(({ tag }) => ({ start: tag, end: tag + 1 })));
    if (ranges.length > MOST_RANGES)
      return sql`${all} WHERE tag IN (SELECT unnest(${integersSql(holdings.map(({ tag }) => tag))}))`;
    return sql`${all} WHERE ${anyOf(ranges.map(({ start, end }) => sql`tag BETWEEN ${start} AND ${end - 1}`))}`;
  }
}

export function integersSql(values: readonly number[]): Sql {
  return sql`(${text(`[${values}]`)}::INTEGER[])`;
}

export interface Draft {
  readonly topic: string;
  /** A SELECT of its columns. */
  readonly rows: Sql;
  readonly entries: readonly Entry[];
  /** About its size. */
  readonly bytes: number;
  /** As `CachedFile.worth`. */
  readonly worth: number;
  readonly rowGroupRows?: number;
}

/** `futile` holds for another attempt too, and `postponed` does not. */
export type Keeping = "kept" | "futile" | "postponed";

/** It is not compressed, since it is there to be read quickly. */
export async function keepSheet({ context }: FileSource, made: MadeFiles, draft: Draft): Promise<Keeping> {
  const { topic, rows, entries, bytes, worth, rowGroupRows = 122_880 } = draft;
  if (bytes > Math.min(made.largestBytes, MOST_BATCHES * context.spool.batchBytes)) return "futile";
  if (!context.spool.hasRoomToReadAhead(bytes)) return "postponed";
  const file = await context.spool.reserve(bytes, "parquet");
  try {
    await context.database.run(
      sql`COPY (${rows}) TO ${text(file.path)} (FORMAT parquet, COMPRESSION uncompressed, ROW_GROUP_SIZE ${rowGroupRows})`,
    );
    const notes = JSON.stringify(entries.map(({ splits, grain, usedAt }): Entry => ({ splits, grain, usedAt })));
    return (await made.keep(topic, file.path, Buffer.from(notes), worth)) ? "kept" : "futile";
  } finally {
    await file.release();
  }
}
