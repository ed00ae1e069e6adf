import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import type { Settings } from "../../config/settings.ts";
import { SluiceError, SourceChangedError } from "../../connectors/contract/errors.ts";
import { Findings, ReplanError } from "../../connectors/contract/findings.ts";
import { explainFullDisk } from "../../connectors/support/full-disk.ts";
import { OutOfMemoryError } from "./connection.ts";
import { DiskBudget } from "./disk-budget.ts";
import { type Instance, openInstance } from "./instance.ts";
import { type EngineResources, Session } from "./session.ts";
import { SpareTime } from "./spare-time.ts";

type Work<Result> = (session: Session) => Promise<Result>;

/** DuckDB, and the memory and disk that its queries share. */
export class Engine {
  readonly #main: Instance;
  readonly #resources: EngineResources;
  readonly #running = new Set<Promise<unknown>>();
  /** DuckDB cannot keep memory for one connection, so that of small queries is a second instance, opened at need. */
  #reserve: Instance | undefined;
  readonly #reserveTurn = pLimit(1);
  readonly #spareTime = new SpareTime({
    idleSince: () => (this.#running.size > 0 ? undefined : this.#lastEnd),
    isShortOfRoom: () => this.scanBudget.contended,
    session: (signal, work) => this.#attempt(this.#main, signal, work, new Findings()),
  });
  #started = 0;
  #lastEnd = 0;

  private constructor(main: Instance, resources: Omit<EngineResources, "later">) {
    this.#main = main;
    this.#resources = { ...resources, later: (chore) => this.#spareTime.add(chore) };
  }

  /** By default DuckDB has a thread for each core. */
  static async start(settings: Settings, threads?: number): Promise<Engine> {
    const spoolRoot = join(settings.data_dir, "spool");
    await mkdir(spoolRoot, { recursive: true, mode: 0o700 });
    const spoolFolder = await mkdtemp(join(spoolRoot, `${process.pid}-`));
    const main = await openInstance({
      memory: settings.limits.memory,
      folders: [spoolRoot, ...settings.local_roots],
      spill: { folder: join(spoolFolder, "spill"), bytes: settings.limits.spill },
      threads,
    });
    return new Engine(main, {
      settings,
      spoolFolder,
      scanBudget: new DiskBudget(settings.limits.spool, "limits.spool"),
      resultBudget: new DiskBudget(settings.limits.results, "limits.results"),
    });
  }

  /** Holds all its files, and goes when it closes. */
  get folder(): string {
    return this.#resources.spoolFolder;
  }

  get scanBudget(): DiskBudget {
    return this.#resources.scanBudget;
  }

  get resultBudget(): DiskBudget {
    return this.#resources.resultBudget;
  }

  /** Those that wait or run. */
  get chores(): number {
    return this.#spareTime.count;
  }

  /** Runs `work` in a session, and again in a fresh one after a wrong guess, a changed source or a lack of memory. */
  session<Result>(signal: AbortSignal, work: Work<Result>): Promise<Result> {
    const result: Promise<Result> = this.#run(signal, work).finally(() => {
      this.#running.delete(result);
      this.#lastEnd = performance.now();
    });
    this.#running.add(result);
    return result;
  }

  /** Waits for the queries that still run; cancel them first to be quick. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#running, this.#spareTime.close()]);
    this.#main.duckdb.closeSync();
    this.#reserve?.duckdb.closeSync();
    await rm(this.#resources.spoolFolder, { recursive: true, force: true });
  }

  async #run<Result>(signal: AbortSignal, work: Work<Result>): Promise<Result> {
    const { short_query_time, short_query_memory } = this.#resources.settings.limits;
    const [began, number, beganAlone] = [performance.now(), ++this.#started, this.#running.size === 0];
    try {
      return await this.#runOn(this.#main, signal, work);
    } catch (error) {
      const wasAlone = beganAlone && this.#started === number;
      const mayBeSmall = performance.now() - began < short_query_time;
      if (!(error instanceof OutOfMemoryError) || wasAlone || !mayBeSmall || short_query_memory === 0) throw error;
      return await this.#reserveTurn(() => this.#runOnReserve(signal, work, error));
    }
  }

  /** A query that proves too large or too slow for the reserve fails as it first did, with `refusal`. */
  async #runOnReserve<Result>(signal: AbortSignal, work: Work<Result>, refusal: OutOfMemoryError): Promise<Result> {
    const { settings, spoolFolder } = this.#resources;
    const { memory, short_query_memory, short_query_time } = settings.limits;
    this.#reserve ??= await openInstance({
      memory: Math.min(memory, short_query_memory),
      folders: [dirname(spoolFolder), ...settings.local_roots],
      // Each thread would take buffers of its own.
      threads: 1,
    });
    const overrun = new AbortController();
    const deadline = setTimeout(() => overrun.abort(refusal), short_query_time);
    try {
      return await this.#runOn(this.#reserve, AbortSignal.any([signal, overrun.signal]), work);
    } catch (error) {
      throw error instanceof OutOfMemoryError ? refusal : error;
    } finally {
      clearTimeout(deadline);
    }
  }

  async #runOn<Result>(instance: Instance, signal: AbortSignal, work: Work<Result>): Promise<Result> {
    const findings = new Findings();
    for (;;) {
      try {
        return await this.#attempt(instance, signal, work, findings);
      } catch (error) {
        if (error instanceof SourceChangedError && findings.changedAt === undefined)
          findings.changedAt = performance.now();
        else if (!(error instanceof ReplanError)) throw error;
      }
    }
  }

  async #attempt<Result>(
    { duckdb, callbacks }: Instance,
    signal: AbortSignal,
    work: Work<Result>,
    findings: Findings,
  ): Promise<Result> {
    const session = new Session(await duckdb.connect(), callbacks, this.#resources, signal, findings);
    try {
      return await work(session);
    } catch (error) {
      throw explainFullDisk(error) ?? explainLongText(error);
    } finally {
      await session.close();
    }
  }
}

function explainLongText(error: unknown): unknown {
  if (!(error instanceof RangeError) || error.message !== "Invalid string length") return error;
  const reason =
    "The query makes a text of over 500 million characters, the most that Node holds. Use large parameters less often";
  return new SluiceError("illegal_argument_exception", reason);
}
