import { SourceChangedError } from "../contract/errors.ts";
import type { QueryContext } from "../contract/query-context.ts";
import type { Batch, SourceProfile } from "../contract/table.ts";
import { gather } from "../support/gather.ts";
import { SECOND } from "../values/dates/instant.ts";
import type { Page } from "./client/page.ts";
import type { TrinoAccess, TrinoClient } from "./client/trino-client.ts";
import { TrinoError } from "./client/trino-error.ts";
import { pageBatch } from "./page-batch.ts";
import { folderOf } from "./planning/external-table.ts";
import { total } from "./planning/families.ts";
import type { Part } from "./planning/plan-parts.ts";
import { firstUnseen } from "./statements/pinned-files.ts";
import type { TableRegistry } from "./table-registry.ts";

const LARGEST_BATCH = 16 * 1024 * 1024;
/** A batch is made this often even if it has no rows, since batches are what carries progress. */
const BATCH_INTERVAL = SECOND;
/** What Trino says when a table is gone, or a file went or changed under it. */
const CHANGE_CODES =
  /^((SCHEMA|TABLE)_)?NOT_FOUND$|^HIVE_(FILE_NOT_FOUND|CANNOT_OPEN_SPLIT|BAD_DATA|CURSOR_ERROR|PARTITION_DROPPED)/;

export interface Cluster {
  readonly client: TrinoClient;
  readonly registry: TableRegistry;
}

/** Runs what one query hands to Trino for one dataset. */
export class TrinoScans {
  readonly #cluster: Cluster;
  readonly #context: QueryContext;
  readonly #access: TrinoAccess;
  /** The latest figures of each scanning statement, by Trino's id for it. */
  readonly #stats = new Map<string, Page["stats"]>();
  #rowBytes = 0;

  constructor(cluster: Cluster, context: QueryContext) {
    this.#cluster = cluster;
    this.#context = context;
    this.#access = { signal: context.signal, usage: { requests: 0, bytes: 0 } };
  }

  /** No batch is marked as the last, because the files are checked only after it. */
  async *batches(parts: readonly Part[]): AsyncGenerator<Batch, void> {
    const { registry } = this.#cluster;
    try {
      for (const part of parts) {
        this.#context.scanned.add(total(part.files, "bytes"));
        const folders = new Set(part.files.map(({ data }) => folderOf(data.object)));
        await registry.ensure(part.table, [...folders], this.#access);
        yield* this.#read(part);
        await this.#checkFiles(part);
      }
    } catch (error) {
      const mayHaveChanged = error instanceof TrinoError && CHANGE_CODES.test(error.code);
      if (mayHaveChanged || error instanceof SourceChangedError) registry.forget();
      throw mayHaveChanged ? new SourceChangedError(error.message) : error;
    }
  }

  /** Undefined if nothing was asked of Trino. */
  profile(): SourceProfile["trino"] {
    const { requests, bytes } = this.#access.usage;
    if (requests === 0) return undefined;
    const stats = [...this.#stats.values()];
    return {
      queries: [...this.#stats.keys()],
      splits: total(stats, "completedSplits"),
      rows_read: total(stats, "processedRows"),
      bytes_read: total(stats, "physicalInputBytes"),
      requests,
      bytes_received: bytes,
      row_bytes_received: this.#rowBytes,
    };
  }

  async *#read(part: Part): AsyncGenerator<Batch, void> {
    const { spool } = this.#context;
    const expectedRows = total(part.files, "keptRows");
    let reportedRows = 0;
    let due = Date.now() + BATCH_INTERVAL;
    const newRows = ({ stats, nextUri }: Page): number =>
      (nextUri ? Math.min(expectedRows, stats.processedRows) : expectedRows) - reportedRows;
    const gathered = gather(this.#pages(part), {
      sizeOf: ({ data }) => ({ bytes: data?.length ?? 0 }),
      isFull: ({ bytes }, page) =>
        bytes >= Math.min(LARGEST_BATCH, spool.batchBytes) || (Date.now() >= due && (bytes > 0 || newRows(page) > 0)),
    });
    for await (const { items } of gathered) {
      const rowsRead = newRows(items.at(-1) as Page);
      const pages = items.flatMap(({ data }) => data ?? []);
      yield { ...(await pageBatch(pages, part.statement, spool)), rowsRead, last: false };
      reportedRows += rowsRead;
      due = Date.now() + BATCH_INTERVAL;
    }
  }

  async *#pages(part: Part): AsyncGenerator<Page, void> {
    for await (const page of this.#cluster.client.pages(part.sql(), this.#access)) {
      this.#stats.set(page.id, page.stats);
      this.#rowBytes += page.data?.length ?? 0;
      yield page;
    }
  }

  async #checkFiles(part: Part): Promise<void> {
    const unseen = firstUnseen(part.files, await this.#cluster.client.texts(part.witness(), this.#access));
    if (!unseen) return;
    throw new SourceChangedError(
      `Trino does not see [${unseen.uri}] as Sluice listed it. Either the file keeps changing, or Trino's catalog ` +
        "caches listings or reads another store. [trino.data_sources] names the data sources that Trino may be given",
    );
  }
}
