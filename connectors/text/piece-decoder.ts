import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { SluiceError } from "../contract/errors.ts";
import type { SpoolFile } from "../contract/query-context.ts";
import { filePath, type Sql, sql } from "../contract/sql.ts";
import type { Batch } from "../contract/table.ts";
import { type ConvertedRows, convertRows, uncheckedColumns } from "../files/conversion/convert-rows.ts";
import { convertValueSql } from "../files/conversion/convert-value.ts";
import { ErrorPolicy, type RowProblem } from "../files/conversion/error-policy.ts";
import type { DataFile, FileScan, FileSource } from "../files/file-format.ts";
import { seeksAnything } from "../files/schema/sought-columns.ts";
import { placeIn, UnreadableFileError } from "../files/unreadable-file.ts";
import { spoolFile, withSpooledParts } from "../support/spool-parts.ts";
import type { Extract, ExtractPlan } from "./extraction/extract.ts";
import { extractFile, readExtractSql } from "./extraction/extract-file.ts";
import { planExtraction } from "./extraction/plan-extraction.ts";
import { emptyPiece, type FilePiece, textBytesOf } from "./file-piece.ts";
import type { JobRunner } from "./jobs/job-runner.ts";
import { syntaxScanOf, type TextScan } from "./jobs/jobs.ts";
import type { Lines } from "./lines.ts";
import { EMPTY_ROWS, type ParseState, readParsedSql } from "./parse-pieces.ts";
import { EVERY_COLUMN, PieceColumns, type Shown, withNulls } from "./piece-columns.ts";
import { planSifting } from "./sifting/plan-sifting.ts";
import { Sieve } from "./sifting/sieve.ts";
import type { Warnings } from "./text-file.ts";
import type { SyntaxScan } from "./text-syntax.ts";

/** DuckDB gives each file or row group one thread, so a batch is spread over several of this size. */
const PART_BYTES = 4 * 1024 * 1024;

/** One spool file or row group. Its pieces have the same constants. */
interface Part {
  readonly file: DataFile;
  readonly pieces: FilePiece[];
  size: number;
}

export type DecodedRows = Pick<ConvertedRows, "sql" | "lists" | "release" | "rows"> & Pick<Batch, "omitted">;

type Converted = ConvertedRows & DecodedRows;

/** Turns the pieces of one scan into converted rows. */
export class PieceDecoder {
  readonly #source: FileSource;
  readonly #scan: FileScan;
  readonly #runner: JobRunner;
  readonly #text: TextScan;
  readonly #syntax: SyntaxScan;
  readonly #policy: ErrorPolicy;
  readonly #filled: boolean[];
  readonly #cells: PieceColumns;
  readonly #sieve: Sieve | undefined;
  /** The topics of the warnings that were given, and the columns that were reported. */
  readonly #told = new Set<string>();
  #parsed: ParseState;

  constructor(source: FileSource, scan: FileScan, runner: JobRunner) {
    this.#source = source;
    this.#scan = scan;
    this.#runner = runner;
    this.#policy = new ErrorPolicy(source);
    const delivered = scan.origins.filter((origin) => origin.kind === "stored");
    const columns = [...delivered, ...uncheckedColumns(scan, this.#policy)];
    const extraction = planExtraction(runner.source, columns, scan.openFilters);
    const sifting = planSifting(scan, columns, extraction.kinds, source.settings);
    this.#sieve = sifting && new Sieve(sifting);
    this.#text = {
      id: randomUUID(),
      columns,
      indexOfPath: new Map(columns.map(({ path }, at) => [path, at])),
      schema: { paths: scan.schema.map(({ path }) => path), declaredOnly: scan.declaredOnly === true },
      extraction,
      sifting,
    };
    this.#syntax = syntaxScanOf(runner.syntax, runner.source, this.#text);
    this.#parsed = { lists: columns.map(() => false) };
    this.#filled = delivered.map(() => false);
    this.#cells = new PieceColumns(source, scan, columns, this.#syntax);
  }

  /** How many columns are read. */
  get width(): number {
    return this.#text.columns.length;
  }

  get sifts(): boolean {
    return this.#sieve !== undefined;
  }

  async *pieces(file: DataFile): AsyncGenerator<FilePiece> {
    const { drift } = this.#scan;
    const sought = seeksAnything(drift.sought) && !drift.isCleared(file.object) ? drift.sought : undefined;
    let isClear = sought !== undefined;
    try {
      for await (const piece of this.#runner.results({ kind: "pieces", scan: this.#text, sought }, file.object)) {
        isClear &&= piece.found.length === 0;
        yield { ...piece, file };
      }
      if (isClear) drift.clear(file.object);
    } catch (error) {
      // The scan may stop before it gets here.
      const mayWait = this.#runner.reading.cautious && error instanceof UnreadableFileError;
      if (mayWait) yield { ...emptyPiece(new Map()), file, failure: error };
      else if (!drift.skips(error)) throw error;
    }
  }

  /** Passes on what reading the piece has shown. Not as it is read, since how far ahead that is varies. */
  report({ file, found, warnings, failure }: FilePiece): void {
    const { drift } = this.#scan;
    if (found.length > 0) drift.report(file.object, found);
    if (this.#isWary) for (const column of found) this.#told.add(JSON.stringify(column));
    this.#warn(warnings);
    if (failure && !drift.skips(failure)) throw failure;
  }

  /** Whether the piece has something to report that must wait until the rows before it have proved too few. */
  mustWait({ found, warnings, failure }: FilePiece): boolean {
    if (!this.#isWary) return false;
    return !!failure || this.#areNew(warnings) || found.some((column) => !this.#told.has(JSON.stringify(column)));
  }

  /** Where batches end depends on timing and on what is remembered. What a scan that stops early reports must not. */
  get #isWary(): boolean {
    return this.#runner.reading.cautious && !this.#scan.drift.outdated;
  }

  #areNew(warnings: Warnings): boolean {
    return [...warnings.keys()].some((topic) => !this.#told.has(topic));
  }

  #warn(warnings: Warnings): void {
    for (const [topic, message] of warnings) {
      if (!this.#told.has(topic)) this.#source.context.warn(message);
      this.#told.add(topic);
    }
  }

  /** Sifts the pieces of all files together, as each was within its own. Their sizes are then those of what is left. */
  sift(pieces: readonly FilePiece[]): { pieces: readonly FilePiece[]; passedOver: number } {
    const sieve = this.#sieve;
    if (!sieve) return { pieces, passedOver: 0 };
    sieve.rank(pieces.flatMap(({ sifted }) => sifted?.facts ?? []));
    let passedOver = 0;
    const left = pieces.map((piece) => {
      if (!piece.sifted) return piece;
      const { text, passedOver: count } = sieve.sift({ ...piece.sifted, text: piece.text as Lines });
      passedOver += count;
      return { ...piece, text, size: text.bytes.length };
    });
    this.#policy.record(passedOver, 0, []);
    return { pieces: left, passedOver };
  }

  /** Whether the rows of two files need not be told apart. */
  haveSameConstants(a: DataFile, b: DataFile): boolean {
    return a === b || isDeepStrictEqual(a.constants, b.constants);
  }

  /**
   * Has DuckDB read the pieces' extracts, which have the same kinds, or else their bytes as they are. Undefined if it
   * cannot, or if a bad value needs its line number.
   */
  async decodeDirectly(pieces: readonly FilePiece[]): Promise<DecodedRows | undefined> {
    const plan = pieces[0]?.extract?.plan;
    const { emptyRow } = this.#parsed;
    if (emptyRow && pieces.some(({ file, extract }) => file.object.uri === emptyRow.uri && extract?.rows)) {
      this.#warn(new Map([[EMPTY_ROWS, emptyRow.warning]]));
    }
    if (plan?.settled) return this.#decodeSettled(pieces, plan);
    const converted = await (plan ? this.#convertExtracts(pieces, plan) : this.#convertText(pieces));
    if (converted === undefined) return undefined;
    const needsPlace = converted.errors > 0 && this.#policy.wantedProblems > 0 && !this.#scan.drift.outdated;
    const mustPart = converted.errors > 0 && this.#policy.heedsErrors && this.#isWary && pieces.length > 1;
    if (needsPlace || mustPart || converted.wider.length > 0) {
      await converted.release();
      return undefined;
    }
    this.#record(converted.rows, converted.errors, []);
    return converted;
  }

  /**
   * Splits the records in JavaScript, and leaves DuckDB only the conversion of their values. Undefined if there are
   * several pieces, and one has something to report that the scan may stop short of.
   */
  async decodeCarefully(pieces: readonly FilePiece[]): Promise<DecodedRows | undefined> {
    const [before, mayPart] = [this.#parsed, this.#isWary && pieces.length > 1];
    const { wantedProblems, skipsRows } = this.#policy;
    const files = pieces.map((piece) => piece.file);
    const texts = pieces.map(({ file, text }) => ({ object: file.object, text: text as Lines }));
    const request = { ...this.#parsed, pieces: texts, wantedProblems, skipsRows };
    const parsed = await this.#runner
      .result({ kind: "records", scan: this.#text, request }, (files[0] as DataFile).object)
      .catch((error) => (mayPart && error instanceof UnreadableFileError ? undefined : Promise.reject(error)));
    if (!parsed || (mayPart && this.#areNew(parsed.warnings))) return undefined;
    this.#parsed = { lists: parsed.lists, emptyRow: parsed.emptyRow };
    const shown = this.#cells.shown((at) => parsed.filled[at] === true);
    const converted = await withSpooledParts(this.#source.context.spool, [[parsed.bytes]], ([path = ""]) =>
      this.#convert(readParsedSql(path, parsed, shown.has), files, shown, { place: [sql`part`, sql`line`] }),
    );
    const errors = converted.errors + parsed.errors;
    if (mayPart && ((errors > 0 && this.#policy.heedsErrors) || converted.wider.length > 0)) {
      this.#parsed = before;
      await converted.release();
      return undefined;
    }
    this.#warn(parsed.warnings);
    const problems = [...parsed.problems, ...converted.problems].sort(
      ({ position: [partA = 0, lineA = 0] }, { position: [partB = 0, lineB = 0] }) => partA - partB || lineA - lineB,
    );
    for (const {
      position: [part = 0],
      column,
    } of converted.wider)
      this.#scan.drift.report((files[part] as DataFile).object, [column]);
    this.#record(converted.rows + parsed.dropped, errors, problems);
    return converted;
  }

  /** For a file without errors that is answered from memory. `filled` are the paths that have a value in it. */
  countUnread(rows: number, filled: readonly string[]): void {
    for (const at of this.#filled.keys()) this.#filled[at] ||= filled.includes(this.#text.columns[at]?.path ?? "");
    this.#policy.record(rows, 0, []);
  }

  /** Whether `finish` would warn or fail. */
  get hasLastWord(): boolean {
    return this.#policy.hasLastWord || !!this.#syntax.lastWarning?.(this.#filled);
  }

  /** Call once every piece is decoded. */
  finish(): void {
    if (this.#scan.drift.outdated) return;
    this.#policy.finish();
    const warning = this.#syntax.lastWarning?.(this.#filled);
    if (warning) this.#source.context.warn(warning);
  }

  /** A value that is bad under an outdated plan may be good under the next. */
  #record(rows: number, errors: number, problems: readonly RowProblem[]): void {
    if (!this.#scan.drift.outdated) this.#policy.record(rows, errors, problems);
  }

  /** Nothing in these pieces can be bad, so the engine reads their file itself. */
  async #decodeSettled(pieces: readonly FilePiece[], plan: ExtractPlan): Promise<DecodedRows> {
    const { spooled, files, shown } = await this.#spoolExtracts(pieces, plan);
    const cells = [...this.#cells.delivered(files, plan, shown)].map(
      ([at, { sql: cell, convert }]) => sql`${convert ? convertValueSql(cell, convert.conversion) : cell} AS c${at}`,
    );
    const rows = pieces.reduce((sum, { extract }) => sum + (extract?.rows ?? 0), 0);
    for (const at of this.#filled.keys()) this.#filled[at] ||= pieces.some(({ extract }) => extract?.filled[at]);
    this.#policy.record(rows, 0, []);
    return {
      sql: sql`SELECT ${cells.length > 0 ? cells : sql`true AS present`} FROM ${readExtractSql(spooled.path)}`,
      lists: this.#cells.places.map(() => false),
      omitted: shown.omitted,
      release: () => spooled.release(),
      rows,
    };
  }

  async #convertExtracts(pieces: readonly FilePiece[], plan: ExtractPlan): Promise<Converted> {
    const { spooled, files, shown } = await this.#spoolExtracts(pieces, plan);
    return this.#convert(readExtractSql(spooled.path), files, shown, { plan }).finally(() => spooled.release());
  }

  async #spoolExtracts(
    pieces: readonly FilePiece[],
    { kinds }: ExtractPlan,
  ): Promise<{ spooled: SpoolFile; files: DataFile[]; shown: Shown }> {
    const parts = this.#partsOf(pieces);
    const extracts = parts.map((part) => part.pieces.map(({ extract }) => extract as Extract));
    const shown = this.#cells.shown((at) => pieces.some(({ extract }) => extract?.filled[at]));
    const spooled = await spoolFile(this.#source.context.spool, extractFile(kinds, extracts, shown.has), "parquet");
    return { spooled, shown, files: parts.map(({ file }) => file) };
  }

  async #convertText(pieces: readonly FilePiece[]): Promise<Converted | undefined> {
    const { direct } = this.#syntax;
    if (!direct || textBytesOf(pieces) < (direct.leastBytes ?? 0)) return undefined;
    if (!pieces.every(({ isOrdinary }) => isOrdinary)) return undefined;
    const parts = this.#partsOf(pieces);
    const buffers = parts.map((part) => part.pieces.map(({ text }) => (text as Lines).bytes));
    const files = parts.map((part) => part.file);
    return withSpooledParts(this.#source.context.spool, buffers, async (paths) => {
      const select = direct.select(sql`[${paths.map(filePath)}]`, this.#parsed.lists);
      return this.#convert(sql`(SELECT *, file_index::BIGINT AS part FROM (${select}))`, files, EVERY_COLUMN, {}).catch(
        (error) => {
          if (error instanceof SluiceError || this.#source.context.signal.aborted) throw error;
          return undefined;
        },
      );
    });
  }

  #partsOf(pieces: readonly FilePiece[]): Part[] {
    const parts: Part[] = [];
    for (const piece of pieces) {
      const [part, { size }] = [parts.at(-1), piece.extract ?? piece];
      if (part && part.size < PART_BYTES && this.haveSameConstants(part.file, piece.file)) {
        part.pieces.push(piece);
        part.size += size;
      } else parts.push({ file: piece.file, pieces: [piece], size });
    }
    return parts;
  }

  /** `from` has the columns `t0`, `t1`, … and `part`, an index into `files`. With a `plan` it is a file of extracts. */
  async #convert(
    from: Sql,
    files: readonly DataFile[],
    shown: Shown,
    { place = [], plan }: { place?: readonly Sql[]; plan?: ExtractPlan },
  ): Promise<Converted> {
    const given = this.#cells.delivered(files, plan ?? this.#parsed, shown);
    const [positions, columns] = [[...given.keys()], [...given.values()]];
    const checked = [...this.#text.columns.keys()].slice(this.#filled.length).filter(shown.has);
    const keepsNulls = positions.map((at, nth) => {
      const column = this.#scan.request.columns[at];
      return column?.role === "data" && column.asWritten === true && columns[nth]?.list === true;
    });
    const converted = await convertRows(
      {
        from,
        columns: [
          ...columns.map((column, nth) => (keepsNulls[nth] ? withNulls(column) : column)),
          ...checked.map((at) => this.#cells.stored(at, plan ?? this.#parsed)),
          ...columns.filter((_, nth) => keepsNulls[nth]),
        ],
        delivered: positions,
        place,
        describePlace: ([part = 0, line]) => placeIn((files[part] as DataFile).object, line),
      },
      this.#source,
      this.#policy,
      this.#scan.drift,
    );
    const lists = this.#cells.places.map(() => false);
    for (const [nth, at] of positions.entries()) {
      lists[at] = converted.lists[nth] === true || keepsNulls[nth] === true;
      const read = this.#cells.places[at];
      if (read !== undefined && converted.filled[nth]) this.#filled[read] = true;
    }
    return { ...converted, lists, omitted: shown.omitted };
  }
}
