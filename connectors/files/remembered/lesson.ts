import { indexOfColumn } from "../../contract/column.ts";
import { type Sql, sql } from "../../contract/sql.ts";
import type { MadeFiles } from "../../storage/cache/made-files.ts";
import { groupBy } from "../../support/group-by.ts";
import { scalarOf } from "../../values/scalar.ts";
import type { FileSource } from "../file-format.ts";
import { type Candidate, originOf } from "../splits/split.ts";
import { finerGrain } from "./grain.ts";
import type { Form, Question } from "./question.ts";
import { BYTES_PER_CELL, type Entry, integersSql, type Keeping, keepSheet, type TextNotes } from "./sheet.ts";
import { mergedSql, noRowsSql, passingSql, resultSql } from "./sheet-rows.ts";
import type { Trial } from "./trial.ts";
import type { Wish } from "./wishes.ts";

const SAMPLE_ROWS = 200_000;
/** The rows that must fall into one, for a finer bucket than was asked, for a result of each split, and for any result. */
const ROWS_PER_RESULT = { finer: 100, split: 16, any: 3 };
const MOST_RESULT_ROWS = 5_000_000;
const RUN_GROWTH = 4;
/** So that DuckDB skips most of a copy that a range only reaches into. */
const COPY_ROW_GROUP_ROWS = 16_384;
/** What a row costs to fetch and decode, in the unit of `CachedFile.worth`. */
const WORTH_PER_WEIGHT = 32;

export interface Wanted<Kept> {
  readonly split: Kept;
  readonly key: string;
  readonly wish: Wish;
}

export type Outcome = Keeping | "flawed";

/** Reads one lot of splits, which are in the order of their time, and keeps a sheet of them if that pays. */
export class Lesson<Kept extends Candidate> {
  readonly #source: FileSource;
  readonly #question: Question;
  readonly #form: Form;
  readonly #lot: readonly Wanted<Kept>[];
  /** By split, for text. */
  readonly #notes: TextNotes[];
  #grain: number | undefined;
  /** By split, the run that it is reduced with. Undefined if each stands alone. */
  #runs: number[] | undefined;

  constructor(source: FileSource, question: Question, form: Form, lot: readonly Wanted<Kept>[]) {
    this.#source = source;
    this.#question = question;
    this.#form = form;
    this.#lot = lot;
    this.#notes = lot[0]?.split.group ? [] : lot.map(() => ({ rows: 0, filled: [] }));
  }

  async learn(trial: Trial<Kept>, made: MadeFiles): Promise<Outcome> {
    const { database } = this.#source.context;
    const table = database.temporaryName();
    try {
      await database.run(sql`CREATE TEMP TABLE ${table} AS ${this.#reducedSql(noRowsSql(this.#question))}`);
      let [batches, rows] = [0, 0];
      for await (const batch of trial.batchesOf(this.#lot.map(({ split }) => split))) {
        if (this.#notes.length > 0) await this.#takeNotes(batch.sql);
        if (batches++ === 0 && this.#form === "result") await this.#chooseShape(batch.sql);
        rows += await database.run(sql`INSERT INTO ${table} ${this.#reducedSql(batch.sql)}`);
        if (rows > MOST_RESULT_ROWS) return "futile";
      }
      if (trial.isFlawed) return "flawed";
      if (this.#form === "copy" || batches < 2) return await this.#keep(table, rows, made);
      const merged = database.temporaryName();
      try {
        const all = mergedSql(sql`FROM ${table}`, this.#question, this.#grain);
        return await this.#keep(merged, await database.run(sql`CREATE TEMP TABLE ${merged} AS ${all}`), made);
      } finally {
        database.discard(merged);
      }
    } finally {
      database.discard(table);
    }
  }

  #reducedSql(rows: Sql): Sql {
    if (this.#form === "copy") return passingSql(rows, this.#question);
    const tag = this.#runs && sql`SELECT * REPLACE (${integersSql(this.#runs)}[tag + 1] AS tag) FROM (${rows})`;
    return resultSql(tag ?? rows, this.#question, this.#grain);
  }

  /** From a sample: how fine the buckets can be, and whether single splits have few enough groups. */
  async #chooseShape(rows: Sql): Promise<void> {
    const { aggregate, bucketed, time } = this.#question;
    if (!aggregate) return;
    const shrinkage = async (grain: number | undefined): Promise<number> => {
      const partials = resultSql(sql`FROM (${rows}) LIMIT ${SAMPLE_ROWS}`, this.#question, grain);
      const found = await this.#source.context.database.rows(sql`SELECT tag, count(*) FROM (${partials}) GROUP BY tag`);
      const read = found.reduce((total, [tag]) => total + Math.min(SAMPLE_ROWS, this.#rowsOf(Number(tag))), 0);
      return (read + 1) / found.reduce((total, [, groups]) => total + Number(groups), Number.MIN_VALUE);
    };
    this.#grain = bucketed && finerGrain(bucketed.grain);
    if (this.#grain !== bucketed?.grain && (await shrinkage(this.#grain)) >= ROWS_PER_RESULT.finer) return;
    this.#grain = bucketed?.grain;
    if ((await shrinkage(this.#grain)) < ROWS_PER_RESULT.split) this.#runs = runsOf(this.#lot.length, !!time);
  }

  async #takeNotes(rows: Sql): Promise<void> {
    const { columns, time, scan } = this.#question;
    const paths = columns
      .map((column) => originOf(scan, column))
      .map((each) => (each.kind === "stored" ? [each.path] : []));
    const when = time ? sql`c${indexOfColumn(columns, time)}` : sql`NULL`;
    const counts = [sql`count(*)`, ...columns.map((_, at) => sql`count(c${at})`)];
    const found = await this.#source.context.database.rows(
      sql`SELECT tag, min(${when}), max(${when}), ${counts} FROM (${rows}) GROUP BY tag`,
    );
    for (const [tag, least, greatest, count, ...values] of found) {
      const before = this.#notes[Number(tag)] as TextNotes;
      const times = [least, greatest].flatMap((value) => (value && time ? (scalarOf(value, time.type) as bigint) : []));
      times.push(...(before.times ?? []).map(BigInt));
      times.sort((a, b) => Number(a - b));
      this.#notes[Number(tag)] = {
        rows: before.rows + Number(count),
        filled: [...new Set([...before.filled, ...paths.filter((_, at) => values[at]).flat()])],
        times: times.length > 0 ? [`${times[0]}`, `${times.at(-1)}`] : undefined,
      };
    }
  }

  #rowsOf(tag: number): number {
    return this.#notes[tag]?.rows ?? this.#lot[tag]?.split.group?.rows ?? 0;
  }

  async #keep(table: Sql, rows: number, made: MadeFiles): Promise<Outcome> {
    const { topics, columns, aggregate } = this.#question;
    const isCopy = this.#form === "copy";
    const read = this.#lot.reduce((total, _, tag) => total + this.#rowsOf(tag), 0);
    if (!isCopy && rows * ROWS_PER_RESULT.any > read) return "futile";
    const splits = this.#lot.map(({ key }, tag) => ({ key, notes: this.#notes[tag] }));
    const entries: Entry[] = [];
    for (const [tag, run] of groupBy(splits, (_, at) => this.#runs?.[at] ?? at)) {
      entries[tag] = { splits: run, grain: this.#grain };
    }
    const width = aggregate && !isCopy ? aggregate.groups.length + aggregate.measures.length : columns.length;
    return keepSheet(this.#source, made, {
      topic: topics[this.#form],
      rows: sql`FROM ${table} ${isCopy ? sql`` : sql`ORDER BY tag`}`,
      entries,
      bytes: rows * width * BYTES_PER_CELL,
      worth: this.#lot.reduce((total, { wish }) => total + wish.weight, 0) * WORTH_PER_WEIGHT,
      rowGroupRows: isCopy ? COPY_ROW_GROUP_ROWS : undefined,
    });
  }
}

/**
 * For each split, its run. A run serves only a scan that has all of it, so under a range the runs are short near both
 * ends, where it will move, and long in the middle.
 */
function runsOf(splits: number, slides: boolean): number[] {
  const margins: number[] = [];
  let left = splits;
  for (let size = 2; slides && left >= RUN_GROWTH * size; size *= RUN_GROWTH) {
    margins.push(size);
    left -= 2 * size;
  }
  return [...margins, left, ...margins.toReversed()].flatMap((size, run) => Array.from({ length: size }, () => run));
}
