import { SQL_TYPES } from "../contract/column.ts";
import { SluiceError } from "../contract/errors.ts";
import { scalarSql } from "../contract/scalar.ts";
import { filePath, joinSql, type Sql, sql } from "../contract/sql.ts";
import { type ConvertedRows, convertRows, type RawColumn, uncheckedColumns } from "../files/conversion/convert-rows.ts";
import { ErrorPolicy } from "../files/conversion/error-policy.ts";
import type { DataFile, FileScan, FileSource, StoredColumn } from "../files/file-format.ts";
import type { FilePiece } from "./fetch-pieces.ts";
import { parsePieces } from "./parse-pieces.ts";
import { withSpooledParts } from "./spool-parts.ts";
import { placeIn } from "./text-file.ts";
import type { DirectRead, SyntaxScan, TextSyntax } from "./text-syntax.ts";

/** DuckDB gives each file of this size one thread, so a batch is spread over several. */
const PART_BYTES = 4 * 1024 * 1024;

/** One spool file. Its pieces have the same layout and the same constants. */
interface Part {
  readonly file: DataFile;
  readonly buffers: Buffer[];
  size: number;
}

/** Turns the pieces of one scan into converted rows. */
export class PieceDecoder {
  readonly syntax: SyntaxScan;
  readonly #source: FileSource;
  readonly #scan: FileScan;
  readonly #policy: ErrorPolicy;
  /** Those that are delivered, and then those that are only checked. */
  readonly #columns: readonly StoredColumn[];
  /** Per column, whether it has held a list, and is therefore read as one from then on. */
  readonly #lists: boolean[];
  readonly #filled: boolean[];
  readonly #constantKeys = new Map<DataFile, string>();

  constructor(source: FileSource, scan: FileScan, syntax: TextSyntax) {
    this.#source = source;
    this.#scan = scan;
    this.#policy = new ErrorPolicy(source);
    const delivered = scan.origins.filter((origin) => origin.kind === "stored");
    this.#columns = [...delivered, ...uncheckedColumns(scan, this.#policy)];
    this.#lists = this.#columns.map(() => false);
    this.#filled = delivered.map(() => false);
    this.syntax = syntax.scan(this.#columns, {
      columns: scan.schema,
      hidden: scan.hiddenColumns ?? [],
      declaredOnly: scan.declaredOnly === true,
      warnOfExtraColumns: scan.warnOfExtraColumns,
    });
  }

  /** Equal for files whose rows need not be told apart. */
  constantsKey(file: DataFile): string {
    const key = this.#constantKeys.get(file) ?? this.#scan.origins.map((_, at) => this.#constantSql(file, at)).join();
    this.#constantKeys.set(file, key);
    return key;
  }

  /** Has DuckDB read the bytes as they are. Undefined if it cannot, or if a bad value needs its line number. */
  async decodeDirectly(pieces: readonly FilePiece[]): Promise<ConvertedRows | undefined> {
    const layouts = this.#arrange(pieces);
    if (layouts === undefined) return undefined;
    const parts = [...layouts.values()].flat();
    const buffers = parts.map((part) => part.buffers);
    const converted = await withSpooledParts(this.#source.context.spool, buffers, async (paths) => {
      let offset = 0;
      const selects = [...layouts].map(([direct, { length }]) => {
        const select = direct.select(sql`[${paths.slice(offset, offset + length).map(filePath)}]`, this.#lists);
        offset += length;
        return sql`SELECT *, file_index::BIGINT + ${offset - length} AS part FROM (${select})`;
      });
      const files = parts.map((part) => part.file);
      return this.#convert(sql`(${joinSql(selects, sql`UNION ALL`)})`, files, []).catch((error: unknown) => {
        if (error instanceof SluiceError || this.#source.context.signal.aborted) throw error;
        return undefined;
      });
    });
    if (converted === undefined) return undefined;
    if (converted.errors > 0 && this.#policy.wantedProblems > 0) {
      await converted.release();
      return undefined;
    }
    this.#policy.record(converted.rows, converted.errors, []);
    return converted;
  }

  /** Splits the records in JavaScript, and leaves DuckDB only the conversion of their values. */
  async decodeCarefully(pieces: readonly FilePiece[]): Promise<ConvertedRows> {
    const parsed = parsePieces(pieces, this.#lists, this.#policy);
    const files = pieces.map((piece) => piece.file);
    const converted = await withSpooledParts(this.#source.context.spool, [[parsed.bytes]], ([path = ""]) =>
      this.#convert(parsed.from(path), files, [sql`part`, sql`line`]),
    );
    const problems = [...parsed.problems, ...converted.problems].sort(
      ({ position: [partA = 0, lineA = 0] }, { position: [partB = 0, lineB = 0] }) => partA - partB || lineA - lineB,
    );
    this.#policy.record(converted.rows + parsed.dropped, converted.errors + parsed.errors, problems);
    return converted;
  }

  /** Call once every piece is decoded. */
  finish(): void {
    this.#policy.finish();
    this.syntax.finish?.(this.#filled);
  }

  #arrange(pieces: readonly FilePiece[]): Map<DirectRead, Part[]> | undefined {
    const layouts = new Map<DirectRead, Part[]>();
    for (const { direct, file, bytes } of pieces) {
      if (direct === undefined) return undefined;
      const parts = layouts.get(direct) ?? [];
      layouts.set(direct, parts);
      const part = parts.at(-1);
      if (part && part.size < PART_BYTES && this.constantsKey(part.file) === this.constantsKey(file)) {
        part.buffers.push(bytes);
        part.size += bytes.length;
      } else parts.push({ file, buffers: [bytes], size: bytes.length });
    }
    return layouts;
  }

  /** `from` has the columns `t0`, `t1`, … and `part`, an index into `files`. */
  async #convert(from: Sql, files: readonly DataFile[], place: readonly Sql[]): Promise<ConvertedRows> {
    const { origins } = this.#scan;
    const stored = this.#columns.map((column, at) => this.#rawColumn(column, at));
    const delivered = origins.map((origin, at) =>
      origin.kind === "stored" ? (stored.shift() as RawColumn) : this.#constantColumn(files, at),
    );
    const converted = await convertRows(
      {
        from,
        columns: [...delivered, ...stored],
        delivered: delivered.length,
        place,
        describePlace: ([part = 0, line]) => placeIn((files[part] as DataFile).object, line),
      },
      this.#source,
      this.#policy,
    );
    for (const [at, filled] of converted.filled.filter((_, nth) => origins[nth]?.kind === "stored").entries()) {
      this.#filled[at] ||= filled;
    }
    return converted;
  }

  #rawColumn(stored: StoredColumn, at: number): RawColumn {
    const { settings } = this.#source;
    const list = this.#lists[at] === true;
    const clean = (value: Sql): Sql => this.syntax.cleanSql(value, stored);
    const conversion = {
      from: "keyword",
      to: stored.column.type,
      format: stored.format ?? settings.datetime_format,
      decimalSeparator: settings.decimal_separator,
      refuseCodes: !stored.declared,
    } as const;
    const cell = list ? sql`list_transform(t${at}, lambda raw: ${clean(sql`raw`)})` : clean(sql`t${at}`);
    return { sql: cell, list, convert: { stored, conversion } };
  }

  #constantColumn(files: readonly DataFile[], at: number): RawColumn {
    const values = files.map((file) => this.#constantSql(file, at));
    const type = SQL_TYPES[this.#scan.request.columns[at]?.type ?? "null"];
    const uniform = values.every((value) => value === values[0]);
    return { sql: uniform ? (values[0] as Sql) : sql`([${values}]::${type}[])[part + 1]`, list: false };
  }

  /** Empty for a column that is stored in the files. */
  #constantSql(file: DataFile, at: number): Sql {
    const origin = this.#scan.origins[at];
    const column = this.#scan.request.columns[at];
    return origin?.kind === "constant" && column ? scalarSql(file.constants[origin.index] ?? null, column.type) : sql``;
  }
}
