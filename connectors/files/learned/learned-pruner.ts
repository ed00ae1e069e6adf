import { type Column, sameColumn } from "../../contract/column.ts";
import { digestOf, type MadeFiles } from "../../storage/cache/made-files.ts";
import { noUsage } from "../../storage/object-store.ts";
import { type FileScan, type FileSource, storedBytes } from "../file-format.ts";
import type { ColumnFacts } from "../pruning/column-facts.ts";
import { judge, type Verdict } from "../pruning/judge.ts";
import { type Recallable, weightOf } from "../remembered/recall.ts";
import type { TextNotes } from "../remembered/sheet.ts";
import type { SideReader } from "../remembered/trial.ts";
import { LEAST_WEIGHT } from "../remembered/wishes.ts";
import { type Candidate, originOf, splitId, verdictOn } from "../splits/split.ts";
import { type FilterSheet, FilterShelf, type Known } from "./filter-shelf.ts";
import { Inquiry, type Sketch } from "./inquiry.ts";
import { type Lack, learnFilters } from "./learn-filters.ts";
import { Searches } from "./searches.ts";
import { SketchFacts } from "./sketch-facts.ts";

const NO_BYTES = Buffer.alloc(0);
/** What is sought is rare if filters rule out this share of a sample of the splits. */
const RARE_SHARE = 0.75;

/** What a format says of its splits, so that filters can be learned of them. */
export interface Learnable<Kept> extends Pick<Recallable<Kept>, "readingOf"> {
  /** Set if bounds are worth learning, since its splits come with none. */
  readonly lacksBounds?: boolean;
  /**
   * Those of the columns that may hold several values there, or give a warning or an error when they are read.
   * Undefined if a reading on the side might give other values.
   */
  doubtfulColumns(split: Kept, columns: readonly Column[]): readonly Column[] | undefined;
  /** Told of each split that a learned filter rules out, to count it as if it had been read. */
  ruledOut(split: Kept, notes: TextNotes): void;
}

/** What is known of a split that can be left out. */
interface Ruling extends TextNotes {
  readonly sheets: readonly FilterSheet[];
}

/**
 * Rules out splits by what was learned of them, and has the rest learned once they are searched a second time. A split
 * is left out only if it is known that reading it would report nothing, so warnings and errors stay as they were.
 */
export class LearnedPruner<Kept extends Candidate> {
  readonly #source: FileSource;
  readonly #made: MadeFiles;
  readonly #inquiry: Inquiry;
  readonly #format: Learnable<Kept>;
  readonly #shelf: FilterShelf;
  readonly #facts: ReadonlyMap<string, SketchFacts>;
  readonly #columns: readonly Column[];
  /** By key, since a large row group comes in several parts. */
  readonly #lacks = new Map<string, Omit<Lack, "attempt">>();
  readonly #ruledOut = new Set<string>();
  /** Splits of which it is known that reading them reports nothing. */
  readonly #checked = new WeakSet<Kept>();
  #hasGap = false;
  #isRare: boolean | undefined;
  readonly #credited = new Set<FilterSheet>();

  private constructor(
    source: FileSource,
    made: MadeFiles,
    inquiry: Inquiry,
    format: Learnable<Kept>,
    shelf: FilterShelf,
  ) {
    this.#source = source;
    this.#made = made;
    this.#inquiry = inquiry;
    this.#format = format;
    this.#shelf = shelf;
    this.#facts = new Map(inquiry.sketches.map((sketch) => [sketch.name, new SketchFacts(sketch)]));
    this.#columns = [...inquiry.checks.keys()];
  }

  /** Undefined for a scan that has no use for it. */
  static async open<Kept extends Candidate>(
    source: FileSource,
    scan: FileScan,
    format: Learnable<Kept>,
    mayStop: boolean,
  ): Promise<LearnedPruner<Kept> | undefined> {
    const { made } = source.store;
    // How far such a scan gets must not depend on what is known, where that could have it refused.
    if (!made || (mayStop && storedBytes(scan.files) > source.context.scanned.room)) return undefined;
    const inquiry = Inquiry.of(source, scan, format.lacksBounds === true);
    return inquiry && new LearnedPruner(source, made, inquiry, format, await FilterShelf.open(made, inquiry.topic));
  }

  /** Whether the split is now accounted for, and must not be read. */
  async rulesOut(split: Kept): Promise<boolean> {
    const ruling = await this.#rulingOn(split);
    if (!ruling) return false;
    this.#hasGap = true;
    this.#format.ruledOut(split, ruling);
    for (const sheet of ruling.sheets) {
      if (!this.#credited.has(sheet)) this.#shelf.credit(sheet);
      this.#credited.add(sheet);
    }
    const id = splitId(split);
    if (this.#ruledOut.has(id)) return true;
    this.#ruledOut.add(id);
    this.#source.access.usage.ruledOutSplits++;
    this.#made.counts.ruledOut++;
    return true;
  }

  /** For each split that is read, in turn: whether it may report something, and one was ruled out since the last such. */
  isUncheckedAfterGap(split: Kept): boolean {
    if (!this.#hasGap || this.#checked.has(split)) return false;
    this.#hasGap = false;
    return true;
  }

  /** For an explanation. */
  async countRuledOut(splits: readonly Kept[]): Promise<number> {
    let count = 0;
    for (const split of splits) if (await this.#rulingOn(split)) count++;
    return count;
  }

  /** Call when the scan ends, unless it failed. `isComplete` if it got to the end of its splits. */
  learnLater(reader: SideReader<Kept>, isComplete: boolean): void {
    const [source, made, inquiry] = [this.#source, this.#made, this.#inquiry];
    if (this.#lacks.size === 0 || inquiry.scan.drift.outdated) return;
    const { underWay } = Searches.of(made);
    const subject = digestOf(`${inquiry.topic} ${inquiry.sketches.map(({ name }) => name).sort()}`).slice(0, 16);
    // What this scan found lacking may have been learned since it began.
    if (underWay.has(subject) || this.#shelf.isOutdated) return;
    const lacks = this.#dueLacks(subject, isComplete);
    if (lacks.reduce((total, { weight }) => total + weight, 0) < LEAST_WEIGHT) return;
    const isAdded = source.context.later?.((context, giveWay) => {
      const own = { ...source, context, access: { signal: context.signal, usage: noUsage() } };
      return learnFilters(lacks, { source: own, made, inquiry, reader, giveWay }).finally(() =>
        underWay.delete(subject),
      );
    });
    if (isAdded) underWay.add(subject);
  }

  #dueLacks(subject: string, isComplete: boolean): Lack[] {
    const searches = Searches.of(this.#made);
    const { checks, lookouts } = this.#inquiry;
    const shape = digestOf(`${subject} ${[...checks.values(), ...lookouts].sort()}`).slice(0, 16);
    const { bytes, cachedBytes } = this.#source.access.usage;
    let read = bytes + cachedBytes;
    return [...this.#lacks.values()].flatMap((lack) => {
      // A scan that stopped early may have read only the start of a huge file.
      if (!isComplete && !lack.split.group) read -= lack.bytes;
      if (read < 0 || searches.isFirst(subject + lack.key)) return [];
      const attempt = searches.attempt(shape + lack.key);
      return attempt ? { ...lack, attempt } : [];
    });
  }

  /** Undefined if the split has to be read. It notes what is lacking to tell. */
  async #rulingOn(split: Kept): Promise<Ruling | undefined> {
    const inquiry = this.#inquiry;
    const verdict = verdictOn(inquiry.scan, split);
    const sketches = inquiry.sketchesFor(verdict);
    const reading = sketches.length > 0 && !inquiry.mayWarn([]) ? this.#format.readingOf(split) : undefined;
    const columns = reading === undefined ? undefined : this.#format.doubtfulColumns(split, this.#columns);
    if (!columns) return undefined;
    const key = `${reading} ${split.object.size} ${splitId(split)}`;
    const known = this.#shelf.on(key);
    const lacking = sketches.filter(({ name }) => !known.some(({ sheet }) => sheet.sketches.includes(name)));
    const sheets = lacking.length < sketches.length ? await this.#sheetsAgainst(verdict, sketches, known) : undefined;
    if (this.#isChecked(columns, known)) {
      this.#checked.add(split);
      if (sheets) return this.#rulingFrom(columns, known, sheets);
      if (lacking.length === 0) {
        // Rows that pass one test each may all fail a conjunction.
        split.isLikelyMatch = typeof verdict === "object" && (verdict.kind === "compare" || verdict.kind === "in");
        this.#isRare ??= await this.#rulesOutMost(verdict, sketches);
        split.isRareMatch = this.#isRare;
        return undefined;
      }
    }
    const { object, group, bytes = object.size } = split;
    // A copy, so that no footer is held.
    const own = { object, group: group && { firstRow: group.firstRow, rows: group.rows } };
    const before = this.#lacks.get(key)?.bytes ?? 0;
    this.#lacks.set(key, {
      split: own,
      key,
      sketches: lacking,
      columns,
      weight: weightOf(split),
      bytes: before + bytes,
    });
    return undefined;
  }

  async #rulesOutMost(verdict: Verdict, sketches: readonly Sketch[]): Promise<boolean> {
    const { sample } = this.#shelf;
    const against = await Promise.all(sample.map((known) => this.#sheetsAgainst(verdict, sketches, known)));
    return against.filter(Boolean).length >= RARE_SHARE * sample.length;
  }

  /** The sheets whose facts prove that no row passes. Undefined if they do not. */
  async #sheetsAgainst(
    verdict: Verdict,
    sketches: readonly Sketch[],
    known: readonly Known[],
  ): Promise<FilterSheet[] | undefined> {
    const used: FilterSheet[] = [];
    const learned: { readonly column: Column; readonly facts: ColumnFacts }[] = [];
    for (const { kind, name, column } of sketches) {
      const { sheet, finding } = known.find((each) => each.sheet.sketches.includes(name)) ?? {};
      const entry = sheet && finding?.sketches[sheet.sketches.indexOf(name)];
      const bytes = sheet && (kind === "bounds" ? NO_BYTES : await this.#shelf.filtersOf(sheet));
      if (!sheet || !entry || !bytes) continue;
      used.push(sheet);
      learned.push({ column, facts: (this.#facts.get(name) as SketchFacts).of(entry, bytes) });
    }
    const factsOf = (column: Column): ColumnFacts =>
      Object.assign({}, ...learned.filter((each) => sameColumn(each.column, column)).map(({ facts }) => facts));
    return typeof verdict === "object" && judge(verdict, factsOf) === "none" ? used : undefined;
  }

  #isChecked(columns: readonly Column[], known: readonly Known[]): boolean {
    const { checks, lookouts } = this.#inquiry;
    const isPassed = (name = ""): boolean => known.some(({ sheet }) => sheet.placeOfCheck.has(name));
    return columns.every((column) => isPassed(checks.get(column))) && lookouts.every((name) => isPassed(name));
  }

  /** Undefined if the engine would warn of the split's multi-values. */
  #rulingFrom(columns: readonly Column[], known: readonly Known[], sheets: readonly FilterSheet[]): Ruling | undefined {
    const { scan, checks } = this.#inquiry;
    const used = new Set(sheets);
    const widths = columns.map((column) => {
      const name = checks.get(column) as string;
      const { sheet, finding } = known.find((each) => each.sheet.placeOfCheck.has(name)) as Known;
      used.add(sheet);
      return finding.widths[sheet.placeOfCheck.get(name) as number];
    });
    if (this.#inquiry.mayWarn(columns.filter((_, at) => widths[at] === "2"))) return undefined;
    const origins = columns.filter((_, at) => widths[at] !== "0").map((column) => originOf(scan, column));
    const filled = origins.flatMap((origin) => (origin.kind === "stored" ? origin.path : []));
    return { rows: (known[0] as Known).finding.rows, filled, sheets: [...used] };
  }
}
