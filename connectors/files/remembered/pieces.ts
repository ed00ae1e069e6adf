import { type Column, indexOfColumn } from "../../contract/column.ts";
import type { Predicate } from "../../contract/predicate.ts";
import type { SpoolFile } from "../../contract/query-context.ts";
import { allOf, type Sql, sql } from "../../contract/sql.ts";
import { digestOf, type MadeFiles } from "../../storage/cache/made-files.ts";
import { epochMillisSql, floorDivSql, type InstantType, nanosPerUnit } from "../../values/dates/instant.ts";
import { predicateSql } from "../../values/predicate-sql.ts";
import type { FileSource } from "../file-format.ts";
import type { Question } from "./question.ts";
import { BYTES_PER_CELL, keepSheet, Sheet } from "./sheet.ts";
import { partialsSql } from "./sheet-rows.ts";
import { Wishes } from "./wishes.ts";

const PIECES_OF_A_SPLIT = 32;
/** Fewer are grouped about as quickly as a second file is opened. */
const LEAST_ROWS = 32_768;
const ROWS_PER_PARTIAL = 8;
/** In epoch nanoseconds. Every type of instant holds those that lie closer to 1970. */
const FURTHEST = 9n * 10n ** 18n;

/**
 * The partials of a copy's splits for each short piece of time, so that only the two pieces in which a range begins and
 * ends are grouped from their rows. They have the copy's tags, and the column `piece`.
 */
export interface Pieces {
  readonly link: SpoolFile;
  /** True for the partials of the pieces that lie wholly in the range. */
  readonly whole: Sql;
  /** True for the copy's rows of all the others. */
  readonly rest: Sql;
}

/** They are made from `copy`, which lies at `link`, the second time that they are asked for. */
export async function piecesOf(
  copy: Sheet,
  link: SpoolFile,
  question: Question,
  source: FileSource,
  made: MadeFiles,
): Promise<Pieces | undefined> {
  const { time, aggregate, topics, bucketed } = question;
  if (!time || !aggregate?.groups.length) return undefined;
  const topic = digestOf(`pieces ${topics.result} ${bucketed?.grain} ${copy.file.name}`);
  const wishes = Wishes.on(made, topic);
  const wish = wishes.get(topic);
  if (!wish) wishes.add(topic, { uri: "", weight: 0, bytes: 0 });
  else if (wish.lot !== undefined && !wishes.isTaken && made.on(topic).length === 0) {
    wishes.isTaken = true;
    // A failure is left for the scan itself to meet.
    const rows = sql`SELECT * ${copy.fromSql(link, copy.holdings)}`;
    const isFutile = await make(topic, rows, time, question, source, made).catch(() => !source.context.signal.aborted);
    if (isFutile) wish.lot = undefined;
    wishes.isTaken = false;
  }

  const [sheet] = await Sheet.allOn(made, topic);
  const width = sheet?.holdings[0]?.grain;
  const tests = width ? testsOf(question, time, width) : undefined;
  const own = tests && (await sheet?.link(made, source.context.spool));
  return own && tests && { link: own, ...tests };
}

/** Gives whether they are not worth another try. */
async function make(
  topic: string,
  rows: Sql,
  time: Column,
  question: Question,
  source: FileSource,
  made: MadeFiles,
): Promise<boolean> {
  const { database } = source.context;
  const millis = epochMillisSql(sql`c${indexOfColumn(question.columns, time)}`, time.type as InstantType);
  const [[count, span] = []] = await database.rows(sql`SELECT sum(n)::DOUBLE, max(span)::DOUBLE
    FROM (SELECT count(*) AS n, max(${millis}) - min(${millis}) AS span FROM (${rows}) GROUP BY tag)`);
  if (Number(count) < LEAST_ROWS) return true;
  const width = Math.ceil((Number(span) + 1) / PIECES_OF_A_SPLIT);
  const placed = sql`SELECT * REPLACE ({split: tag, piece: ${floorDivSql(millis, width)}} AS tag) FROM (${rows})`;
  const table = database.temporaryName();
  try {
    const partials = await database.run(sql`CREATE TEMP TABLE ${table} AS
      SELECT * REPLACE (tag.split AS tag), tag.piece AS piece FROM (${partialsSql(placed, question, question.bucketed?.grain)})`);
    if (partials * ROWS_PER_PARTIAL > Number(count)) return true;
    const { groups = [], measures = [] } = question.aggregate ?? {};
    const bytes = partials * (groups.length + measures.length) * BYTES_PER_CELL;
    const worth = Number(count) * question.columns.length * BYTES_PER_CELL;
    const entries = [{ splits: [], grain: width }];
    return (await keepSheet(source, made, { topic, rows: sql`FROM ${table}`, entries, bytes, worth })) === "futile";
  } finally {
    database.discard(table);
  }
}

function testsOf({ range, columns }: Question, column: Column, millis: number): Omit<Pieces, "link"> | undefined {
  const unit = nanosPerUnit(column.type as InstantType);
  const width = BigInt(millis) * 1_000_000n;
  const whole: Sql[] = [];
  const rest: Predicate[] = [];
  for (const { comparison, value } of range) {
    const isStart = comparison === ">" || comparison === ">=";
    // The first instant inside for a start, and the first outside for an end.
    const edge = (value as bigint) * unit + (comparison === ">" || comparison === "<=" ? 1n : 0n);
    const past = ((edge % width) + width) % width;
    const cut = edge - past + (isStart && past > 0n ? width : 0n);
    if (cut > FURTHEST || cut < -FURTHEST) return undefined;
    whole.push(sql`piece ${isStart ? sql`>=` : sql`<`} ${cut / width}`);
    rest.push({ kind: "compare", column, comparison: isStart ? "<" : ">=", value: cut / unit });
  }
  const cell = { sql: sql`c${indexOfColumn(columns, column)}`, list: false };
  return { whole: allOf(whole), rest: predicateSql({ kind: "or", operands: rest }, () => cell) };
}
