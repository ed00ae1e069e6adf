import { setTimeout as sleep } from "node:timers/promises";
import { SluiceError } from "../../connectors/contract/errors.ts";
import { newQueryId } from "../runtime/running/running-queries.ts";
import { ACKNOWLEDGED } from "./definition-routes.ts";
import { takeHolding } from "./read-bodies.ts";
import type { Call, Route } from "./route.ts";

const PATH = "/_query/pending";
/** Most queries end within this, and so cost one request. */
const FIRST_WAIT = 500;
/** A client that has not asked for this long is taken to be gone. */
const LEASE = 15_000;

/** Work whose answer any request of its caller can carry. */
export interface Answering {
  readonly outcome: Promise<unknown>;
  send(call: Call): Promise<undefined>;
  /** Cancels the work, or frees its result. */
  leave(): void;
}

interface Pending extends Answering {
  readonly owner: string;
  readonly lease: NodeJS.Timeout;
  isReady: boolean;
}

/**
 * Lets a client with `Prefer: respond-async` (RFC 7240) wait for a query without holding a connection. A browser has only
 * six to a server, for all its tabs.
 */
export class PendingAnswers {
  readonly #pending = new Map<string, Pending>();

  constructor(closing: AbortSignal) {
    closing.addEventListener("abort", () => {
      for (const id of this.#pending.keys()) this.#take(id)?.leave();
    });
  }

  async answer(call: Call, work: Answering): Promise<undefined> {
    if (!/(?:^|,)\s*respond-async\s*(?:[,;]|$)/i.test(call.request.get("prefer") ?? "")) return deliver(call, work);
    const settled = Promise.allSettled([work.outcome]);
    const isSlow = sleep(FIRST_WAIT, true, { signal: call.signal, ref: false }).catch(() => false);
    if ((await Promise.race([settled, isSlow])) !== true) return deliver(call, work);

    const id = newQueryId();
    const holding = takeHolding(call.response);
    const pending: Pending = {
      ...work,
      owner: call.caller.name,
      lease: setTimeout(() => this.#take(id)?.leave(), LEASE).unref(),
      isReady: false,
      leave() {
        work.leave();
        holding.release();
      },
    };
    this.#pending.set(id, pending);
    void settled.then(() => {
      pending.isReady = true;
    });
    return accepted(call, id);
  }

  routes(): Route[] {
    const path = `${PATH}/:name`;
    return [
      {
        method: "get",
        path,
        access: "reader",
        summary: "The answer to a query that got a 202, or another 202",
        handle: async (call) => {
          const pending = this.#find(call);
          if (pending.isReady) return deliver(call, this.#take(call.name) as Pending);
          pending.lease.refresh();
          return accepted(call, call.name);
        },
      },
      {
        method: "delete",
        path,
        access: "reader",
        summary: "Cancels a query that got a 202",
        handle: (call) => {
          this.#find(call);
          this.#take(call.name)?.leave();
          return ACKNOWLEDGED;
        },
      },
    ];
  }

  /** Its status is one that no query's own failure has. */
  #find({ name, caller }: Call): Pending {
    const pending = this.#pending.get(name);
    if (pending?.owner === caller.name) return pending;
    throw new SluiceError("resource_not_found_exception", `No query is pending here as [${name}]`, { status: 410 });
  }

  #take(id: string): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    clearTimeout(pending?.lease);
    return pending;
  }
}

function deliver(call: Call, work: Answering): Promise<undefined> {
  return work.send(call).finally(work.leave);
}

function accepted({ response }: Call, id: string): undefined {
  response.status(202).set("Cache-Control", "no-store").json({ id });
}
