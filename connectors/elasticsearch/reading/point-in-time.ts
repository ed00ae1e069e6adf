import type { LRUCache } from "lru-cache";
import type { QueryContext } from "../../contract/query-context.ts";
import type { ClusterClient, Traffic } from "../client/cluster-client.ts";
import { closePointInTime, type Dialect, FIRST_KEEP_ALIVE, KEEP_ALIVE, openPointInTime } from "../client/dialect.ts";
import { type Cause, refusedFor, refusedWith } from "../client/refusal.ts";

export interface Outcome {
  readonly timed_out?: boolean;

  readonly _shards?: { readonly total: number; readonly failed: number; readonly failures?: { reason?: Cause }[] };
}

interface Parts {
  readonly client: ClusterClient;
  readonly dialect: Dialect;
  readonly context: QueryContext;
  readonly traffic: Traffic;
  readonly forbiddenPoints: LRUCache<string, true>;
}

/** What it needs of the table's searcher. */
interface Owner {
  /** Checks that are under way must end first, since what they find holds only for a later point in time. */
  checksDone(): Promise<unknown>;
  search(body: Readonly<Record<string, unknown>>): Promise<unknown>;
  checkComplete(outcome: Outcome): void;
  confirmSchema(): Promise<void>;
  note(note: string): void;
}

/** Opens one table's point in time, keeps it alive, and closes it with the query. */
export class PointInTime {
  /** Any answer may give a new one. */
  id: string | undefined;
  shards: number | undefined;
  /** When it was asked for. */
  moment = Number.POSITIVE_INFINITY;
  readonly #name: string;
  readonly #path: string;
  readonly #parts: Parts;
  readonly #owner: Owner;
  #opening: Promise<void> | undefined;

  constructor(name: string, path: string, parts: Parts, owner: Owner) {
    this.#name = name;
    this.#path = path;
    this.#parts = parts;
    this.#owner = owner;
  }

  get isAskedFor(): boolean {
    return this.#opening !== undefined;
  }

  /** The `pit` of a search. */
  get clause(): { readonly id: string; readonly keep_alive: string } | undefined {
    return this.id ? { id: this.id, keep_alive: KEEP_ALIVE } : undefined;
  }

  open(): Promise<void> {
    const { client, context, dialect } = this.#parts;
    context.signal.throwIfAborted();
    if (!this.#opening) {
      this.#opening = this.#open();
      const renewal = setInterval(() => this.#renew().catch(() => undefined), (FIRST_KEEP_ALIVE * 1000) / 3);
      context.onClose(async () => {
        clearInterval(renewal);
        await this.#opening;
        if (this.id) await client.free(closePointInTime(dialect, this.id));
      });
    }
    return this.#opening;
  }

  async #open(): Promise<void> {
    const { client, context, dialect, traffic, forbiddenPoints } = this.#parts;
    const owner = this.#owner;
    if (forbiddenPoints.has(this.#path))
      return owner.note("The cluster does not let these credentials search a point in time");
    await owner.checksDone();
    this.moment = performance.now();
    const call = { ...openPointInTime(dialect, this.#path), purpose: `open a point in time on [${this.#name}]` };
    try {
      // Not cancellable: without the answer there would be no id to close.
      const opened = await client.json<Outcome & { id?: string; pit_id?: string }>(call, { traffic });
      this.id = opened.id ?? opened.pit_id;
      if (this.id) context.owe({ source: client.source, request: closePointInTime(dialect, this.id) });
      this.shards = opened._shards?.total;
      owner.checkComplete(opened);
    } catch (error) {
      if (refusedFor(error, /index_not_found|index_closed/)) await owner.confirmSchema();
      // Amazon answers 401 to a route that it does not offer.
      if (!refusedWith(error, 400, 401, 403, 404, 405)) throw error;
      owner.note(`The cluster gave no point in time: ${error.detail}`);
    }
  }

  /** A scan may wait long for another before it searches. */
  async #renew(): Promise<void> {
    // For `match_none` a cluster may skip its shards.
    if (this.id) await this.#owner.search({ size: 0, query: { ids: { values: ["none"] } }, pit: this.clause });
  }
}
