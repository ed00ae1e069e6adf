import { setMaxListeners } from "node:events";
import type { Batch } from "../../contract/table.ts";
import { type Batching, type Gathered, gather } from "../../support/gather.ts";
import { inParallel } from "../../support/in-parallel.ts";
import { inRuns } from "../../support/in-runs.ts";
import { readAhead } from "../../support/read-ahead.ts";
import { reduceRows } from "../../values/reduce-rows.ts";
import { type FileScan, type FileSource, storedBytes } from "../file-format.ts";
import { type Learnable, LearnedPruner } from "../learned/learned-pruner.ts";
import { Learner } from "../remembered/learn.ts";
import { Question } from "../remembered/question.ts";
import { Recall, type Recallable } from "../remembered/recall.ts";
import type { SideReader } from "../remembered/trial.ts";
import { joinBatches } from "./join-batches.ts";
import { type Candidate, originOf } from "./split.ts";
import { type Demand, SplitChooser, type SplitSource } from "./split-chooser.ts";

/** What a format gives to one scan: its splits, and a way to read them in parts that batches can be made of. */
export interface SplitReader<Kept extends Candidate, Part, Measure extends string>
  extends SplitSource<Kept>,
    Recallable<Kept>,
    Learnable<Kept> {
  partsOf(splits: AsyncIterable<Kept>, demand: Demand): AsyncIterable<Part>;
  batching(demand: Demand): Batching<Part, Measure>;
  /** As `Pace.mayRunAhead`. */
  mayFetchAhead(demand: Demand, waiting: number, taken: number, plan?: Gathered<Part, Measure>): boolean;
  fetch(plan: Gathered<Part, Measure>): Promise<Fetched<Kept>>;
  /** Called before the last batch is handed over. */
  finish(): void;
  /** Whether `finish` has something to report, which must wait until the consumer wants more than the last batch. */
  mustBeAskedToFinish?(): boolean;
}

/** The signal is aborted when the scan ends. The source and the scan are other ones for a reading on the side. */
export type ReaderFor<Kept extends Candidate, Part, Measure extends string> = (
  signal: AbortSignal,
  source: FileSource,
  scan: FileScan,
) => SplitReader<Kept, Part, Measure>;

/** Numbers of splits. */
export type Spared = Readonly<Record<"remembered" | "ruledOut", number>>;

export interface Fetched<Kept> {
  /** Their rows. Here, `last` marks the last batch of this fetch. */
  batches(): AsyncIterable<Batch>;
  /** Needed of a format that has `outline`. */
  readonly splits?: readonly Kept[];
  /** Called in place of `batches` if the scan ends first. */
  discard?(): Promise<void>;
}

/**
 * One scan of files, in any format. Its stages are lazy, so a scan that is stopped has done little that was not asked for:
 * enumerate → prune → order → answer from facts or from memory → batch → read → reduce.
 */
export class SplitPipeline<Kept extends Candidate, Part, Measure extends string> {
  readonly demand: Demand;
  readonly #source: FileSource;
  readonly #scan: FileScan;
  readonly #reader: SplitReader<Kept, Part, Measure>;
  readonly #readerFor: ReaderFor<Kept, Part, Measure>;
  readonly #stop: () => void;
  readonly #chooser: SplitChooser<Kept>;
  #recall: Recall<Kept> | undefined;
  #learned: LearnedPruner<Kept> | undefined;
  #isFinished = false;
  /** Set for a reading on the side. */
  #choose: ((split: Kept) => Kept[]) | undefined;

  constructor(source: FileSource, scan: FileScan, readerFor: ReaderFor<Kept, Part, Measure>) {
    const { signal, stop } = stoppable(source.access.signal);
    const reader = readerFor(signal, source, scan);
    this.#source = source;
    this.#scan = scan;
    this.#reader = reader;
    this.#readerFor = readerFor;
    this.#stop = stop;
    this.#chooser = new SplitChooser(scan, reader);
    this.demand = this.#chooser.demand;
  }

  async *batches(): AsyncGenerator<Batch, void> {
    this.#recall = await this.#remember();
    this.#learned = this.#choose ? undefined : await this.#learnedPruner();
    let hasFailed = false;
    try {
      yield* this.#read();
    } catch (error) {
      hasFailed = true;
      throw error;
    } finally {
      if (!hasFailed) this.#learned?.learnLater(this.#sideReader(), this.#isFinished);
    }
  }

  async *#read(): AsyncGenerator<Batch, void> {
    const [reader, demand] = [this.#reader, this.demand];
    const plans = this.#plans();
    const fetches = readAhead(plans, async (plan) => ({ isLast: plan.last, fetched: await reader.fetch(plan) }), {
      mayRunAhead: (waiting, taken, plan) => reader.mayFetchAhead(demand, waiting, taken, plan),
      discard: async ({ fetched }) => fetched.discard?.(),
      stop: this.#stop,
    });
    for await (const { isLast, fetched } of fetches) {
      for await (const read of fetched.batches()) {
        const isFinal = read.last && isLast && !reader.mustBeAskedToFinish?.();
        const batch = (await this.#chooser.top?.sift(read, isFinal, this.#source.context.database)) ?? read;
        if (isFinal) return yield* this.#finish(batch);
        if (batch.last && this.#chooser.isSettledBy(fetched.splits ?? [])) return yield* this.#finish(batch);
        yield this.#reduced({ ...batch, last: false });
      }
    }
    yield* this.#finish();
  }

  async *#plans(): AsyncGenerator<Gathered<Part, Measure>, void> {
    const [reader, demand, learned] = [this.#reader, this.demand, this.#learned];
    const batching = reader.batching(demand);
    if (!learned || demand.likelyRows === undefined)
      return yield* gather(reader.partsOf(this.splits(), demand), batching);
    // Otherwise the batch that fills a limit could reach a far-off file with a fault, only because those between are ruled out.
    for await (const { items, isLast } of inRuns(this.splits(), (split) => learned.isUncheckedAfterGap(split))) {
      for await (const plan of gather(reader.partsOf(items, demand), batching))
        yield { ...plan, last: plan.last && isLast() };
    }
  }

  /** Those that have to be read, in the order in which they are. */
  async *splits(): AsyncGenerator<Kept, void> {
    const [recall, learned] = [this.#recall, this.#learned];
    const isSpared = recall ? (split: Kept) => this.#isSpared(split, recall) : learned?.rulesOut.bind(learned);
    const isFilled = yield* this.#chooser.splits(this.#enumerate(), isSpared);
    if (!isFilled) yield* (await recall?.unanswered()) ?? [];
  }

  /** The splits that neither facts nor learned filters rule out. It counts as a search of all of them. */
  async survivors(): Promise<Kept[]> {
    const survivors: Kept[] = [];
    const learned = await this.#learnedPruner();
    for await (const splits of this.#enumerate()) {
      for (const split of splits) if (!(await learned?.rulesOut(split))) survivors.push(split);
    }
    learned?.learnLater(this.#sideReader(), true);
    return survivors;
  }

  /** For an explanation: what memory would spare of these splits, which by default are all that facts leave. */
  async foresee(given?: readonly Kept[]): Promise<Spared> {
    const [{ made }, question] = [this.#source.store, this.#question()];
    const splits = given ?? (await this.#sideReader().splitsOf(this.#source, this.#scan));
    const recall = made && question && (await Recall.open(this.#source, made, question, this.#reader));
    const ruledOut = (await (await this.#learnedPruner())?.countRuledOut(splits)) ?? 0;
    return { remembered: recall?.countKnown(splits) ?? 0, ruledOut };
  }

  #learnedPruner(): Promise<LearnedPruner<Kept> | undefined> {
    return LearnedPruner.open(this.#source, this.#scan, this.#reader, this.demand.likelyRows !== undefined);
  }

  #question(): Question | undefined {
    const [source, scan] = [this.#source, this.#scan];
    // Which splits a sorted limit counts as scanned must not depend on what is remembered, where that could refuse it.
    const mayBeRefused = this.#chooser.top && storedBytes(scan.files) > source.context.scanned.room;
    return source.store.made && !mayBeRefused ? Question.of(source, scan) : undefined;
  }

  async #remember(): Promise<Recall<Kept> | undefined> {
    const [{ made }, question] = [this.#source.store, this.#question()];
    if (!made || !question) return undefined;
    await new Learner(this.#source, made, question, this.#reader, this.#sideReader()).learn();
    return Recall.open(this.#source, made, question, this.#reader);
  }

  #sideReader(): SideReader<Kept> {
    return {
      splitsOf: async (source, scan) => {
        const reader = this.#readerFor(source.access.signal, source, scan);
        return (
          await inParallel(scan.files, async (file) => reader.outline?.(file) ?? (await reader.open(file))())
        ).flat();
      },
      batchesOf: (source, scan, choose) => {
        const side = new SplitPipeline(source, scan, this.#readerFor);
        side.#choose = choose;
        return side.batches();
      },
    };
  }

  /** Whether the split is remembered, or the remembered top rows or a learned filter leave it no chance. */
  async #isSpared(split: Kept, recall: Recall<Kept>): Promise<boolean> {
    const { top } = this.#chooser;
    const lookup = recall.lookUp(split);
    if (lookup && (await recall.answers(split, lookup))) return true;
    const news = top && recall.news();
    if (top && news) await top.learnFrom(news, this.#source.context.database);
    const isOutdone = !!top && !top.mayContend(top.factsOf(split));
    if (isOutdone) this.#reader.outdone?.(split);
    else if (await this.#learned?.rulesOut(split)) return true;
    else if (lookup) recall.miss(split, lookup);
    return isOutdone;
  }

  async *#enumerate(): AsyncGenerator<readonly Kept[], void> {
    for await (const splits of this.#chooser.enumerate()) yield this.#choose ? splits.flatMap(this.#choose) : splits;
  }

  *#finish(final?: Batch): Generator<Batch, void> {
    this.#isFinished = true;
    // What is said at the end speaks of a whole scan, which a reading on the side is not.
    if (!this.#choose) this.#reader.finish();
    const [partials, remembered] = [this.#chooser.partials?.batch(), this.#recall?.batch()];
    const joined = remembered && final && !final.lists.includes(true) ? final : undefined;
    const known = [joined, partials, remembered].filter((batch) => batch !== undefined);
    if (final && !joined) yield known.length > 0 ? this.#reduced({ ...final, last: false }) : { ...final, last: true };
    if (known.length > 1) yield joinBatches(known, this.#scan.request);
    else yield* known;
  }

  /**
   * Only where each file falls into one group, since many groups would be worked out twice. DuckDB filters native
   * columns better than it would the converted ones.
   */
  #reduced(batch: Batch): Batch {
    const { request } = this.#scan;
    const isCheap = request.aggregate?.groups.every(({ column }) => originOf(this.#scan, column).kind === "constant");
    return (isCheap && !batch.natives?.includes(true) && reduceRows(batch, request)) || batch;
  }
}

/** A signal that follows the query's, and a way to abort it sooner. */
export function stoppable(query: AbortSignal): { signal: AbortSignal; stop(): void } {
  const stopper = new AbortController();
  const signal = AbortSignal.any([query, stopper.signal]);
  setMaxListeners(0, signal);
  return { signal, stop: () => stopper.abort() };
}
