import { SluiceError } from "../../../connectors/contract/errors.ts";
import type { ProgressReport } from "../../engine/progress.ts";
import type { Question } from "../question.ts";
import type { HeldTable } from "../results/held-table.ts";
import type { Outcome, Ticket } from "./shared-runs.ts";

const MAX_ASYNC_QUERIES = 10_000;

export type AsyncState =
  | { readonly kind: "running" }
  | { readonly kind: "stopped"; readonly ended: number }
  | { readonly kind: "failed"; readonly error: unknown }
  | { readonly kind: "finished"; readonly ended: number; readonly outcome: Outcome<HeldTable> };

/** A query that goes on without its client. Instants are from `performance.now()`. */
export class AsyncQuery {
  readonly id: string;
  readonly question: Question;
  readonly #ticket: Ticket<HeldTable>;
  readonly #waiters = new Set<() => void>();
  #state: AsyncState = { kind: "running" };
  #readers = 0;
  #isDiscarded = false;

  constructor(id: string, question: Question, ticket: Ticket<HeldTable>) {
    this.id = id;
    this.question = question;
    this.#ticket = ticket;
  }

  get state(): AsyncState {
    return this.#state;
  }

  progress(): ProgressReport {
    return this.#ticket.progress();
  }

  /** Ends when the query does, when the time is up, or when the client goes away. */
  async wait(milliseconds: number, signal: AbortSignal): Promise<void> {
    if (this.#state.kind !== "running" || signal.aborted) return;
    await new Promise<void>((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", done);
        this.#waiters.delete(done);
        resolve();
      };
      const timer = setTimeout(done, milliseconds);
      signal.addEventListener("abort", done);
      this.#waiters.add(done);
    });
  }

  /** Only the first end counts. */
  end(state: AsyncState): void {
    if (this.#state.kind !== "running") return;
    this.#state = state;
    if (state.kind !== "finished") this.#ticket.leave();
    for (const wake of this.#waiters) wake();
  }

  /** Keeps the result's file while `read` runs, even if the query is discarded meanwhile. */
  async reading<Result>(read: () => Promise<Result>): Promise<Result> {
    this.#readers++;
    try {
      return await read();
    } finally {
      if (--this.#readers === 0 && this.#isDiscarded) this.#ticket.leave();
    }
  }

  discard(): void {
    this.#isDiscarded = true;
    this.end({ kind: "failed", error: notFound(this.id) });
    if (this.#readers === 0) this.#ticket.leave();
  }
}

interface Kept {
  readonly query: AsyncQuery;
  expiry?: NodeJS.Timeout;
  /** Epoch milliseconds. */
  expires: number;
}

/** The async queries, running or ended, until they expire. */
export class AsyncQueries {
  readonly #kept = new Map<string, Kept>();
  readonly #maxBytes: number;

  /** Kept results may take half of `resultBudget`, so that forgotten ones cannot starve every other query. */
  constructor(resultBudget: number) {
    this.#maxBytes = Math.floor(resultBudget / 2);
  }

  start(id: string, question: Question, keepAlive: number, join: () => Ticket<HeldTable>): AsyncQuery {
    if (this.#kept.size >= MAX_ASYNC_QUERIES) throw full(`${MAX_ASYNC_QUERIES} async queries are kept already`);
    const ticket = join();
    const query = new AsyncQuery(id, question, ticket);
    this.#kept.set(id, { query, expires: 0 });
    this.renew(id, keepAlive);
    ticket.outcome.then(
      (outcome) => query.end(this.#admit(outcome)),
      (error) => query.end({ kind: "failed", error }),
    );
    return query;
  }

  find(id: string): AsyncQuery {
    return this.#entry(id).query;
  }

  /** Undefined once the query is no longer kept. */
  expiryOf(id: string): number | undefined {
    return this.#kept.get(id)?.expires;
  }

  renew(id: string, keepAlive: number): void {
    const kept = this.#entry(id);
    clearTimeout(kept.expiry);
    kept.expiry = setTimeout(() => this.discard(id), keepAlive).unref();
    kept.expires = Date.now() + keepAlive;
  }

  /** Cancels the query, or deletes its result. */
  discard(id: string): void {
    const kept = this.#kept.get(id);
    this.#kept.delete(id);
    clearTimeout(kept?.expiry);
    kept?.query.discard();
  }

  discardAll(): void {
    for (const id of this.#kept.keys()) this.discard(id);
  }

  #entry(id: string): Kept {
    const kept = this.#kept.get(id);
    if (!kept) throw notFound(id);
    return kept;
  }

  #admit(outcome: Outcome<HeldTable>): AsyncState {
    const others = [...this.#kept.values()].flatMap(({ query: { state } }) =>
      state.kind === "finished" ? [state.outcome.value] : [],
    );
    const bytes = [...new Set([...others, outcome.value])].reduce((sum, table) => sum + table.bytes, 0);
    if (bytes <= this.#maxBytes) return { kind: "finished", ended: performance.now(), outcome };
    const problem = `Async results would take ${bytes} bytes of disk, and may take ${this.#maxBytes}, half of [limits.results]`;
    return { kind: "failed", error: full(problem) };
  }
}

function notFound(id: string): SluiceError {
  return new SluiceError(
    "resource_not_found_exception",
    `There is no async query [${id}]. It may have expired or been deleted, or Sluice may have restarted`,
  );
}

function full(problem: string): SluiceError {
  return new SluiceError("circuit_breaking_exception", `${problem}. Delete some, or ask for a shorter [keep_alive]`);
}
