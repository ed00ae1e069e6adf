import type { Logger } from "pino";
import type { Settings } from "../../../config/settings.ts";
import type { S3Folder } from "../../../connectors/storage/s3-folder.ts";
import { type AsyncQuery, unknownAsyncQuery } from "../async/async-query.ts";
import type { LocalAsyncQuery } from "../async/local-async-query.ts";
import { AsyncReport } from "./async-report.ts";
import { AsyncStore } from "./async-store.ts";
import { StoredAsyncQuery } from "./stored-async-query.ts";

/** An id becomes part of an object's key. */
const ID = /^[\w-]{1,64}$/;

/** The async queries of all replicas. The store decides what state a query is in, on the replica that runs it too. */
export class SharedAsyncQueries {
  readonly #store: AsyncStore;
  readonly #settings: Settings["shared_store"];
  readonly #maxQueries: number;
  readonly #log: Logger;
  readonly #reports = new Map<string, AsyncReport>();
  #nextSweep: NodeJS.Timeout | undefined;

  constructor(folder: S3Folder, { shared_store: settings, limits }: Settings, log: Logger) {
    this.#maxQueries = limits.max_async_queries;
    this.#store = new AsyncStore(folder, settings);
    this.#settings = settings;
    this.#log = log;
    this.#nextSweep = setTimeout(() => this.#sweep(), settings.sweep_interval).unref();
  }

  /** Call before a client learns the query's id. Gives a warning if the other replicas cannot be told yet. */
  async share(query: LocalAsyncQuery): Promise<readonly string[]> {
    await this.#store.admit(this.#maxQueries).catch((error) => query.discard(error).then(() => Promise.reject(error)));
    const report = new AsyncReport(query, this.#store, this.#settings, this.#log);
    this.#reports.set(query.id, report);
    const warnings = await report.send().then(
      () => [],
      ({ message }) => [`Until the shared store takes it, only this replica has the query. ${message}`],
    );
    void report.follow().finally(() => this.#reports.delete(query.id));
    const { refusal } = report;
    if (!refusal) return warnings;
    // Its client never learns the id, and so could not free its place among `limits.max_async_queries`.
    await this.#store.expire(query.id).catch(() => undefined);
    throw refusal;
  }

  /** With `mayFallBack`, a query that runs here is found even while the store is unreachable. */
  async find(id: string, owner: string, mayFallBack: boolean): Promise<AsyncQuery> {
    if (!ID.test(id)) throw unknownAsyncQuery(id);
    const report = this.#reports.get(id);
    const local = report?.query.owner === owner ? report.query : undefined;
    if (local && !report?.isPublished) return local;
    try {
      const record = await this.#store.read(id);
      if (record?.owner === owner) return new StoredAsyncQuery(id, record, this.#store, this.#settings);
    } catch (error) {
      if (local && mayFallBack && !local.isDiscarded) return local;
      throw error;
    }
    throw unknownAsyncQuery(id);
  }

  /** Results have `timeLeft` milliseconds to reach the store. */
  async close(timeLeft: number): Promise<void> {
    clearTimeout(this.#nextSweep);
    this.#nextSweep = undefined;
    await Promise.all([...this.#reports.values()].map((report) => report.close(timeLeft)));
  }

  async #sweep(): Promise<void> {
    await this.#store.sweep().catch(({ message }) => {
      if (this.#nextSweep) this.#log.warn({ reason: message }, "Expired async results were not all removed");
    });
    this.#nextSweep?.refresh();
  }
}
