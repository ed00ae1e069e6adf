import type { StoredObject } from "../../storage/object-store.ts";
import { inParallel } from "../../support/in-parallel.ts";
import { sizeOf } from "../../support/ranges.ts";
import type { DataFile } from "../file-format.ts";
import type { ColumnFacts } from "../pruning/column-facts.ts";
import type { Candidate, Split } from "./split.ts";
import type { TopRows } from "./top-rows.ts";

export interface Outliner<Kept extends Candidate = Candidate> {
  /** For a format whose splits have bounds: those of a file, at the least cost. A sorted limit then takes the best first. */
  outline?(file: DataFile): Promise<readonly Kept[]>;
  /** Told of each split that is not read after all, as it sorts too late. */
  outdone?(split: Pick<Split, "object" | "group">): void;
  /** Another engine reads the rows, so only facts can settle a sorted limit. No split may have deleted rows. */
  readonly isReadElsewhere?: boolean;
}

interface Unread extends Pick<Split, "object" | "group"> {
  /** Of the first sort key. */
  readonly facts: ColumnFacts;
}

/** The splits of a sorted limit that have not been read, and could still hold one of its rows. */
export class UnreadSplits {
  readonly #top: TopRows;
  readonly #source: Outliner;
  /** By file, and by the split's first row. */
  readonly #unread = new Map<StoredObject, Map<number | undefined, Unread>>();

  constructor(top: TopRows, source: Outliner) {
    this.#top = top;
    this.#source = source;
  }

  /** It takes the outline of every file. Each is judged when its turn comes, by the rows found until then. */
  async *bestFilesFirst(files: readonly DataFile[]): AsyncGenerator<DataFile, void> {
    const top = this.#top;
    const certain: { rows: number; facts: ColumnFacts }[] = [];
    const ranked = await inParallel(files, async (data) => {
      const splits = ((await this.#source.outline?.(data)) ?? []).map((split): Unread => {
        // A copy, so that no footer is held.
        const group = split.group && { firstRow: split.group.firstRow, rows: split.group.rows };
        const facts = top.factsOf(split);
        if (group && split.isCertain) certain.push({ rows: group.rows, facts });
        return { object: data.object, group, facts };
      });
      this.#unread.set(data.object, new Map(splits.map((each) => [each.group?.firstRow, each])));
      return { data, best: top.bestFirst(splits, ({ facts }) => facts)[0]?.facts };
    });
    if (this.#source.isReadElsewhere) top.learnFromFacts(certain);
    for (const { data, best } of top.bestFirst(ranked, (file) => file.best)) {
      if (best === undefined || this.#contends(data.object)) yield data;
      else this.#passOver(data.object);
    }
  }

  /** Whether nothing else has to be read, now that `top` has learnt from these. */
  isSettledBy(splits: readonly Candidate[]): boolean {
    for (const { object, group, rows } of splits) {
      // Part of a row group says nothing of its other parts.
      if (!rows || sizeOf(rows) === group?.rows) this.#unread.get(object)?.delete(group?.firstRow);
    }
    const files = [...this.#unread.keys()];
    if (files.some((object) => this.#contends(object))) return false;
    for (const object of files) this.#passOver(object);
    return true;
  }

  #contends(object: StoredObject): boolean {
    return [...(this.#unread.get(object)?.values() ?? [])].some(({ facts }) => this.#top.mayContend(facts));
  }

  #passOver(object: StoredObject): void {
    for (const split of this.#unread.get(object)?.values() ?? []) this.#source.outdone?.(split);
    this.#unread.delete(object);
  }
}
