import type { SpoolFile } from "../../contract/query-context.ts";
import { joinSql, type Sql, sql } from "../../contract/sql.ts";
import type { Batch } from "../../contract/table.ts";
import type { MadeFiles } from "../../storage/cache/made-files.ts";
import { groupBy } from "../../support/group-by.ts";
import { toPartials } from "../../values/reduce-rows.ts";
import type { FileSource } from "../file-format.ts";
import type { ColumnFacts } from "../pruning/column-facts.ts";
import { type Candidate, factsOf } from "../splits/split.ts";
import { type Pieces, piecesOf } from "./pieces.ts";
import type { Form, Question } from "./question.ts";
import { BYTES_PER_CELL, type Holding, Sheet, type TextNotes } from "./sheet.ts";
import { isWholeSum } from "./sheet-rows.ts";
import { Wishes } from "./wishes.ts";

/** What opening a split costs, in rows. */
const SPLIT_WEIGHT = 500;
const TEXT_BYTES_PER_WEIGHT = 8;
const PARQUET_SHRINKAGE = 4;

/** What a format says of its splits, so that they can be remembered. */
export interface Recallable<Kept> {
  /** Whatever decides its values beyond the scan's columns and the dataset's definition. Undefined if it cannot be kept. */
  readingOf(split: Kept): string | undefined;
  /** Told of each split that is answered from memory, to count it as if it had been read. */
  recalled(split: Kept, notes: TextNotes | undefined): void;
}

/** What is kept of one split, for one scan. */
export interface Lookup {
  readonly key: string;
  readonly notes: TextNotes | undefined;
  /** Of `Question.time`. */
  readonly facts: ColumnFacts | undefined;
  /** What would serve best. Nothing is needed of a text file that is known to lie outside the range. */
  readonly form: Form | undefined;
  /** Those of that form that fit. */
  readonly holdings: readonly Holding[];
}

/** What there was of one topic when the scan began. */
interface Shelf {
  readonly sheets: readonly Sheet[];
  readonly wishes: Wishes;
  readonly grants: number;
}

type Shelves = Readonly<Record<Form, Shelf>>;

/** Answers the splits of one scan from what is remembered, and notes those that it could not. */
export class Recall<Kept extends Candidate> {
  readonly #source: FileSource;
  readonly #made: MadeFiles;
  readonly #question: Question;
  readonly #format: Recallable<Kept>;
  readonly #shelves: Shelves;
  readonly #links = new Map<Sheet, SpoolFile | undefined>();
  readonly #pieces = new Map<Sheet, Pieces | undefined>();
  /** By key. A large row group comes in several parts, and the first answers for all. */
  readonly #answered = new Set<string>();
  /** Splits of runs, which wait until it is known whether the scan has the whole run. */
  readonly #held = new Map<string, { readonly lookup: Lookup; readonly parts: Kept[] }>();
  readonly #taken: Holding[] = [];
  #shown = 0;
  #rows = 0;

  private constructor(
    source: FileSource,
    made: MadeFiles,
    question: Question,
    format: Recallable<Kept>,
    shelves: Shelves,
  ) {
    this.#source = source;
    this.#made = made;
    this.#question = question;
    this.#format = format;
    this.#shelves = shelves;
  }

  static async open<Kept extends Candidate>(
    source: FileSource,
    made: MadeFiles,
    question: Question,
    format: Recallable<Kept>,
  ): Promise<Recall<Kept>> {
    const shelf = async (form: Form): Promise<Shelf> => {
      const wishes = Wishes.on(made, question.topics[form]);
      return { wishes, grants: wishes.grants, sheets: await Sheet.allOn(made, question.topics[form]) };
    };
    return new Recall(source, made, question, format, { result: await shelf("result"), copy: await shelf("copy") });
  }

  lookUp(split: Kept): Lookup | undefined {
    const question = this.#question;
    const reading = this.#format.readingOf(split);
    if (reading === undefined) return undefined;
    const key = question.keyOf(split, reading);
    const found = (form: Form): NonNullable<ReturnType<Sheet["find"]>>[] =>
      this.#shelves[form].sheets.flatMap((sheet) => sheet.find(key) ?? []);
    const notes = split.group ? undefined : (found("result")[0] ?? found("copy")[0])?.notes;
    const facts = question.time && (split.group ? factsOf(question.scan, split, question.time) : timesOf(notes));
    const place = facts ? question.place(facts) : "inside";
    if (place === "outside") return { key, notes, facts, form: undefined, holdings: [] };
    const form = place === "inside" ? "result" : "copy";
    const fits = ({ grain }: Holding): boolean => !grain || (question.bucketed?.grain ?? 0) % grain === 0;
    const holdings = found(form).map(({ holding }) => holding);
    return { key, notes, facts, form, holdings: holdings.filter(fits).sort((a, b) => (b.grain ?? 0) - (a.grain ?? 0)) };
  }

  /** How many of these it has an answer for, as far as can be told without a look at the files. */
  countKnown(splits: readonly Kept[]): number {
    const lookups = splits.flatMap((split) => this.lookUp(split) ?? []);
    const keys = new Set(lookups.filter(({ holdings }) => holdings.length > 0).map(({ key }) => key));
    const held = new Set(lookups.flatMap(({ holdings }) => holdings));
    const whole = new Set([...held].filter((run) => run.splits.every(({ key }) => keys.has(key))));
    return lookups.filter(({ form, holdings }) => !form || holdings.some((run) => whole.has(run))).length;
  }

  /** Whether the split is now taken care of. If not, the caller reads it and calls `miss`, or has no use for it. */
  async answers(split: Kept, lookup: Lookup): Promise<boolean> {
    const { key, form, holdings } = lookup;
    const own = holdings.find(({ splits }) => splits.length === 1);
    const isInRun = holdings.some(({ splits }) => splits.length > 1);
    if (isInRun) this.#held.set(key, { lookup, parts: [...(this.#held.get(key)?.parts ?? []), split] });
    else if (!form || this.#answered.has(key) || (own && (await this.#take(own)))) this.#count(split, lookup);
    else return false;
    return true;
  }

  miss(split: Kept, { key, form, notes }: Lookup): void {
    const shelf = form && this.#shelves[form];
    if (!shelf || shelf.grants !== shelf.wishes.grants) return;
    const { object, group, bytes = 0 } = split;
    const cells = (notes?.rows ?? group?.rows ?? 0) * this.#question.columns.length;
    shelf.wishes.add(key, {
      uri: object.uri,
      weight: weightOf(split),
      bytes: group ? bytes * PARQUET_SHRINKAGE : cells * BYTES_PER_CELL,
    });
  }

  /** Call once every split was offered. Answers the runs that the scan has whole, and gives the splits of the others. */
  async unanswered(): Promise<Kept[]> {
    const runs = new Set([...this.#held.values()].flatMap(({ lookup }) => lookup.holdings));
    const isWhole = (run: Holding): boolean =>
      run.splits.every(({ key }) => !this.#answered.has(key) && this.#held.get(key)?.lookup.holdings.includes(run));
    for (const run of [...runs].sort((a, b) => b.splits.length - a.splits.length)) {
      if (!isWhole(run) || !(await this.#take(run))) continue;
      for (const { key } of run.splits) {
        const { lookup, parts } = this.#held.get(key) as { lookup: Lookup; parts: Kept[] };
        for (const part of parts) this.#count(part, lookup);
        this.#held.delete(key);
      }
    }
    for (const { lookup, parts } of this.#held.values()) this.miss(parts[0] as Kept, lookup);
    return [...this.#held.values()].flatMap(({ parts }) => parts);
  }

  /** What was taken since the last call, to be looked at and not released. */
  news(): Batch | undefined {
    const fresh = this.#taken.slice(this.#shown);
    this.#shown = this.#taken.length;
    return this.#batchOf(fresh);
  }

  /** All that was taken. A scan gives it last. */
  batch(): Batch | undefined {
    return this.#batchOf(this.#taken);
  }

  async #take(holding: Holding): Promise<boolean> {
    const { sheet } = holding;
    if (!this.#links.has(sheet)) this.#links.set(sheet, await sheet.link(this.#made, this.#source.context.spool));
    const link = this.#links.get(sheet);
    if (!link) return false;
    if (!this.#pieces.has(sheet) && this.#shelves.copy.sheets.includes(sheet))
      this.#pieces.set(sheet, await piecesOf(sheet, link, this.#question, this.#source, this.#made));
    holding.usedAt = sheet.usedAt;
    this.#taken.push(holding);
    return true;
  }

  #count(split: Kept, { key, notes }: Lookup): void {
    this.#format.recalled(split, notes);
    if (this.#answered.has(key)) return;
    this.#answered.add(key);
    this.#rows += split.group?.rows ?? notes?.rows ?? 0;
    this.#source.access.usage.rememberedSplits++;
    this.#made.counts.remembered++;
  }

  #batchOf(holdings: readonly Holding[]): Batch | undefined {
    const { request } = this.#question.scan;
    const { aggregate } = request;
    const part = (form: Form, from: Sql): { sql: Sql; areRows: boolean } => {
      const cells = this.#question.placesOf(form).map((place, at) => {
        const measure = form === "result" ? aggregate?.measures[at - aggregate.groups.length] : undefined;
        return sql`c${place}${measure && isWholeSum(measure) ? sql`::HUGEINT` : sql``} AS c${at}`;
      });
      return { sql: sql`SELECT ${cells} ${from}`, areRows: form === "copy" && !!aggregate };
    };
    const parts = [...groupBy(holdings, ({ sheet }) => sheet)].flatMap(([sheet, own]) => {
      const from = sheet.fromSql(this.#links.get(sheet) as SpoolFile, own);
      const pieces = this.#pieces.get(sheet);
      if (!pieces) return part(this.#shelves.copy.sheets.includes(sheet) ? "copy" : "result", from);
      return [
        part("result", sql`FROM (${sheet.fromSql(pieces.link, own)}) WHERE ${pieces.whole}`),
        part("copy", sql`FROM (${from}) WHERE ${pieces.rest}`),
      ];
    });
    const links = (): (SpoolFile | undefined)[] => [
      ...this.#links.values(),
      ...[...this.#pieces.values()].map((pieces) => pieces?.link),
    ];
    if (parts.length === 0) return undefined;
    const selects = parts.flatMap((part) => (part.areRows ? [] : part.sql));
    const copies = parts.flatMap((part) => (part.areRows ? part.sql : []));
    if (aggregate && copies.length > 0) selects.push(toPartials(joinSql(copies, sql`UNION ALL`), request, aggregate));
    const cells = aggregate ? [...aggregate.groups, ...aggregate.measures] : request.columns;
    return {
      kind: aggregate ? "partials" : "rows",
      sql: joinSql(selects, sql`UNION ALL`),
      lists: cells.map(() => false),
      last: true,
      rowsRead: this.#rows,
      release: async () => void (await Promise.all(links().map((link) => link?.release()))),
    };
  }
}

/** The work of reading it, in rows. */
export function weightOf({ object, group }: Candidate): number {
  return SPLIT_WEIGHT + (group?.rows ?? object.size / TEXT_BYTES_PER_WEIGHT);
}

function timesOf(notes: TextNotes | undefined): ColumnFacts | undefined {
  if (!notes?.times) return notes && { nulls: "all" };
  return { bounds: { min: BigInt(notes.times[0]), max: BigInt(notes.times[1]) } };
}
