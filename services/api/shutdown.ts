import { once } from "node:events";
import type { Server } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { RequestHandler } from "express";
import type { Settings } from "../../config/settings.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import type { PostgresListener } from "../postgres/listener.ts";
import type { QueryQueue } from "../runtime/running/query-queue.ts";

const CHECK_INTERVAL = 20;
/** For queries that were cancelled at the deadline to send their error. */
const LAST_WORDS = 3000;
const NO_NEW_WORK = ", and takes no new work";
const ONE_ASYNC_QUERY = /^\/_query\/(?:async|pending)\/./;

/** Takes a server out of service step by step, so that a restart need fail no query. */
export class Shutdown {
  #phase: "serving" | "unready" | "draining" = "serving";
  #deadline = 0;

  /** Milliseconds that what is still being sent may take, once the drain is over. */
  get timeLeft(): number {
    return Math.max(0, this.#deadline + LAST_WORDS - performance.now());
  }

  checkReady(): void {
    if (this.#phase !== "serving") throw stopping("");
  }

  checkAdmits(): void {
    if (this.#phase === "draining") throw stopping(NO_NEW_WORK);
  }

  /** While it drains, results can still be fetched and queries stopped, but no work is started. */
  readonly gate: RequestHandler = ({ method, path }, response, next) => {
    if (this.#phase === "serving") return next();
    // A client that comes back then reaches another replica.
    response.setHeader("Connection", "close");
    const startsWork = method !== "GET" && method !== "HEAD" && !ONE_ASYNC_QUERY.test(path);
    next(this.#phase === "draining" && startsWork ? stopping(NO_NEW_WORK) : undefined);
  };

  /** Ends once both listeners have closed, which is at most `delay`, `grace` and three seconds from now. */
  async run(
    server: Server,
    queue: QueryQueue,
    { delay, grace }: Settings["shutdown"],
    postgres?: PostgresListener,
  ): Promise<void> {
    this.#phase = "unready";
    if (delay > 0) await sleep(delay);
    this.#phase = "draining";
    const deadline = performance.now() + grace;
    this.#deadline = deadline;
    const hasQueries = (): boolean => queue.running + queue.waiting > 0;
    while (hasQueries() && performance.now() < deadline) await sleep(CHECK_INTERVAL);

    const timeLeft = grace === 0 ? 0 : Math.max(LAST_WORDS, deadline - performance.now());
    queue.cancelAll(stopping(", and the query did not finish within [shutdown.grace]"));
    const closed = Promise.all([once(server.close(), "close"), postgres?.close(timeLeft)]);
    const sweep = setInterval(() => server.closeIdleConnections(), CHECK_INTERVAL);
    const cutOff = setTimeout(() => server.closeAllConnections(), timeLeft);
    await closed;
    clearInterval(sweep);
    clearTimeout(cutOff);
  }
}

function stopping(detail: string): SluiceError {
  return new SluiceError("unavailable_exception", `Sluice is stopping${detail}`);
}
