import { sizeOf } from "../../support/ranges.ts";
import { readAhead } from "../../support/read-ahead.ts";
import { type DataFile, type FileScan, READ_ON } from "../file-format.ts";
import { FactPartials } from "./fact-partials.ts";
import type { Candidate } from "./split.ts";
import { MAX_TOP_ROWS, TopRows } from "./top-rows.ts";
import { type Outliner, UnreadSplits } from "./unread-splits.ts";

const FILES_AHEAD = 64;

/** Opens the files of one scan into splits. */
export interface SplitSource<Kept extends Candidate> extends Outliner<Kept> {
  /** Called for several files at once. Its result is called when the file's turn comes, and gives what pruning leaves. */
  open(file: DataFile): Promise<() => readonly Kept[]>;
  /** The split with no more than it takes to give `count` rows. */
  leadingRows?(split: Kept, count: number): Promise<Kept>;
  /** Told of each split whose facts have answered for it. */
  answered?(split: Kept): void;
}

export interface Demand {
  /** Set when the scan may well end after about this many rows. */
  readonly likelyRows: number | undefined;
  readonly isBestFirst: boolean;
}

/** The first stages of a scan, which decide what has to be read: enumerate → prune → order → answer from facts. */
export class SplitChooser<Kept extends Candidate> {
  readonly demand: Demand;
  readonly top: TopRows | undefined;
  readonly partials: FactPartials | undefined;
  readonly #scan: FileScan;
  readonly #source: SplitSource<Kept>;
  readonly #unread: UnreadSplits | undefined;
  /** Set when this many rows that pass the filters are enough, whichever they are. */
  readonly #anyRows: number | undefined;

  constructor(scan: FileScan, source: SplitSource<Kept>) {
    const { limit, expectedRows } = scan.request;
    const isRanked = source.outline && limit && (limit.count <= MAX_TOP_ROWS || source.isReadElsewhere);
    this.#scan = scan;
    this.#source = source;
    this.top = isRanked ? TopRows.of(scan) : undefined;
    this.partials = FactPartials.of(scan);
    this.#unread = this.top && new UnreadSplits(this.top, source);
    this.#anyRows = limit?.order.length === 0 ? limit.count : undefined;
    this.demand = { likelyRows: this.#anyRows ?? this.top?.count ?? expectedRows, isBestFirst: !!this.top };
  }

  /**
   * Those that have to be read, in the order in which they are. `isSpared` is asked of each that facts leave. Returns
   * whether it stopped because they are sure to fill the limit.
   */
  async *splits(
    files: AsyncIterable<readonly Kept[]> = this.enumerate(),
    isSpared?: (split: Kept) => Promise<boolean>,
  ): AsyncGenerator<Kept, boolean> {
    const [source, top] = [this.#source, this.top];
    let neededRows = this.#anyRows ?? Number.POSITIVE_INFINITY;
    for await (const splits of files) {
      for (const split of top?.bestFirst(splits, (each) => top.factsOf(each)) ?? splits) {
        const certainRows =
          split.isCertain && split.rows ? Math.max(0, sizeOf(split.rows) - (split.deleted?.length ?? 0)) : 0;
        if (top && !top.mayContend(top.factsOf(split))) source.outdone?.(split);
        else if (this.partials?.answers(split)) source.answered?.(split);
        else if (isSpared && (await isSpared(split))) continue;
        else if (certainRows >= neededRows) {
          yield (await source.leadingRows?.(split, neededRows)) ?? split;
          return true;
        } else {
          neededRows -= certainRows;
          yield split;
        }
      }
    }
    return false;
  }

  /** The splits of one file after another. */
  async *enumerate(): AsyncGenerator<readonly Kept[], void> {
    const { files, drift } = this.#scan;
    const mayStop = this.demand.likelyRows !== undefined;
    const opened = readAhead(
      this.#unread?.bestFilesFirst(files) ?? files,
      (file) => this.#source.open(file).catch((error) => (drift.skips(error) ? undefined : Promise.reject(error))),
      { mayRunAhead: (waiting, taken) => waiting < FILES_AHEAD && (!mayStop || waiting < 2 * taken) },
    );
    let [count, enough] = [0, Number.POSITIVE_INFINITY];
    for await (const take of opened) {
      const splits = take?.() ?? [];
      count++;
      if (drift.outdated && mayStop) enough = Math.min(enough, count * READ_ON);
      if (count >= enough) return;
      yield splits;
    }
  }

  /** Whether a sorted limit needs nothing else, now that `top` has learnt from these. */
  isSettledBy(splits: readonly Candidate[]): boolean {
    return this.#unread?.isSettledBy(splits) ?? false;
  }
}
