import { isDeepStrictEqual } from "node:util";
import type { Column } from "../../contract/column.ts";
import type { Cell } from "../../contract/predicate.ts";
import { filePath, joinSql, type Sql, sql } from "../../contract/sql.ts";
import type { Batch } from "../../contract/table.ts";
import type { Batching, Gathered } from "../../support/gather.ts";
import { merge } from "../../support/ranges.ts";
import { asList } from "../../values/predicate-sql.ts";
import { nullableListSql, scalarSql } from "../../values/scalar.ts";
import type { DataFile, FileScan, FileSource, StoredColumn } from "../file-format.ts";
import type { ColumnFacts } from "../pruning/column-facts.ts";
import { BYTES_PER_CELL } from "../remembered/sheet.ts";
import { type Fetched, type Spared, SplitPipeline, type SplitReader } from "../splits/pipeline.ts";
import { type Candidate, originOf, verdictOn } from "../splits/split.ts";
import { driftAside, NOTHING_SOUGHT } from "./aside.ts";
import { columnKeys } from "./copy-keys.ts";
import type { Links } from "./links.ts";
import type { Copy, Pack, PackedColumn } from "./pack.ts";

/** DuckDB plans each by itself. */
const MOST_SELECTS = 32;

/** A file of a scan, and the copy that stands in for it. */
export interface Copied extends DataFile {
  readonly copy: Copy;
}

/** Neighbours in one pack that have the same constants. To the pipeline, it is a file with one row group. */
interface Stretch extends Candidate {
  readonly pack: Pack;
  readonly copies: readonly Copy[];
}

/** The rows of the copies in their order. They go through the pipeline, so they are pruned and remembered like any. */
export function readCopies(
  source: FileSource,
  scan: FileScan,
  files: readonly Copied[],
  links: Links,
): AsyncIterable<Batch> {
  return pipelineOf(source, scan, files, links).batches();
}

/** Those of the copies that neither facts nor learned filters rule out. */
export async function survivingCopies(
  source: FileSource,
  scan: FileScan,
  files: readonly Copied[],
  links: Links,
): Promise<Copied[]> {
  const left = new Set((await pipelineOf(source, scan, files, links).survivors()).flatMap(({ copies }) => copies));
  return files.filter(({ copy }) => left.has(copy));
}

export function foreseeCopies(
  source: FileSource,
  scan: FileScan,
  files: readonly Copied[],
  links: Links,
): Promise<Spared> {
  return pipelineOf(source, scan, files, links).foresee();
}

function pipelineOf(
  source: FileSource,
  scan: FileScan,
  files: readonly Copied[],
  links: Links,
): SplitPipeline<Stretch, Stretch, "selects"> {
  // A copy is used only if its file has no news, so what is kept of it serves a scan whatever that seeks.
  const own = { ...scan, files: stretchesOf(files), drift: driftAside(NOTHING_SOUGHT) };
  return new SplitPipeline(source, own, (_, reader, each) => new CopySplits(reader, each, links.for(reader)));
}

function stretchesOf(files: readonly Copied[]): Stretch[] {
  const runs: Copied[][] = [];
  for (const file of files) {
    const last = runs.at(-1)?.at(-1);
    const follows = last?.copy.pack === file.copy.pack && last.copy.tag + 1 === file.copy.tag;
    if (follows && haveSameConstants(last, file)) runs.at(-1)?.push(file);
    else runs.push([file]);
  }
  return runs.flatMap((run) => {
    const { constants, object, copy } = run[0] as Copied;
    const { pack, tag } = copy;
    const rows = run.reduce((total, each) => total + each.copy.rows, 0);
    if (rows === 0) return [];
    return {
      object: { ...object, uri: pack.file.name, version: `${tag}+${run.length}` },
      constants,
      group: { firstRow: 0, rows },
      isCertain: false,
      pack,
      copies: run.map((each) => each.copy),
    };
  });
}

function haveSameConstants({ constants: a }: DataFile, { constants: b }: DataFile): boolean {
  return a.every(
    (value, at) => Object.is(value, b[at]) || (typeof value === "object" && isDeepStrictEqual(value, b[at])),
  );
}

class CopySplits implements SplitReader<Stretch, Stretch, "selects"> {
  readonly #scan: FileScan;
  readonly #links: Links;
  readonly #keyOf: (column: StoredColumn) => string;

  constructor(source: FileSource, scan: FileScan, links: Links) {
    this.#scan = scan;
    this.#links = links;
    this.#keyOf = columnKeys(source, scan.schema);
  }

  async open(file: DataFile): Promise<() => Stretch[]> {
    const { pack, group } = file as Stretch;
    const bytes = (group?.rows ?? 0) * this.#scan.origins.length * BYTES_PER_CELL;
    const split = { ...(file as Stretch), statisticsOf: (column: StoredColumn) => timesOf(this.#packed(pack, column)) };
    const verdict = verdictOn(this.#scan, split);
    return () => (verdict === "none" ? [] : [{ ...split, bytes, isCertain: verdict === "all" }]);
  }

  readingOf(): string {
    return "";
  }

  /** Its files were counted before the scan began. */
  recalled(): void {}

  /** A copy has no bad values. */
  doubtfulColumns({ copies }: Stretch, columns: readonly Column[]): Column[] {
    return columns.filter((column) => this.#hasSeveral(copies, originOf(this.#scan, column) as StoredColumn));
  }

  ruledOut(): void {}

  partsOf(splits: AsyncIterable<Stretch>): AsyncIterable<Stretch> {
    return splits;
  }

  batching(): Batching<Stretch, "selects"> {
    return {
      sizeOf: (stretch, previous) => ({ selects: Number(!previous || !continues(previous, stretch)) }),
      overflows: ({ selects }) => selects >= MOST_SELECTS,
      isFull: () => false,
    };
  }

  mayFetchAhead(): boolean {
    return false;
  }

  /** The packs are on disk already. */
  async fetch({ items }: Gathered<Stretch, "selects">): Promise<Fetched<Stretch>> {
    for (const { pack } of items) await this.#links.add(pack);
    const batch = this.#batchOf(items);
    async function* batches(): AsyncGenerator<Batch> {
      yield batch;
    }
    return { batches };
  }

  finish(): void {}

  #batchOf(stretches: readonly Stretch[]): Batch {
    const { origins, request } = this.#scan;
    const lists = origins.map((origin, at) => {
      if (origin.kind !== "stored") return false;
      const isWhole = isAsWritten(request.columns[at] as Column);
      return stretches.some(
        ({ pack, copies }) => this.#packed(pack, origin).list && (isWhole || this.#hasSeveral(copies, origin)),
      );
    });
    const runs: Stretch[][] = [];
    for (const [at, stretch] of stretches.entries()) {
      if (at > 0 && continues(stretches[at - 1] as Stretch, stretch)) runs.at(-1)?.push(stretch);
      else runs.push([stretch]);
    }
    return {
      kind: "rows",
      sql: joinSql(
        runs.map((run) => this.#selectSql(run, lists)),
        sql`UNION ALL`,
      ),
      lists,
      last: true,
      rowsRead: stretches.reduce((total, { group }) => total + (group?.rows ?? 0), 0),
      // The links last as long as the query.
      release: async () => undefined,
    };
  }

  #selectSql(run: readonly Stretch[], lists: readonly boolean[]): Sql {
    const { origins, request } = this.#scan;
    const { pack } = run[0] as Stretch;
    const cells = origins.map((origin, at) => {
      const column = request.columns[at] as Column;
      if (origin.kind === "constant") return sql`${constantSql(run, origin.index, column)} AS c${at}`;
      const place = pack.places.get(this.#keyOf(origin)) as number;
      const cell = { sql: sql`k${place}`, list: this.#packed(pack, origin).list };
      return sql`${deliveredSql(cell, lists[at] === true, isAsWritten(column))} AS c${at}`;
    });
    const path = filePath(this.#links.pathOf(pack));
    return sql`SELECT ${cells.length > 0 ? cells : sql`true AS present`}
      FROM read_parquet(${path}, hive_partitioning = false) ${whereSql(run)}`;
  }

  #packed(pack: Pack, column: StoredColumn): PackedColumn {
    return pack.notes.columns[pack.places.get(this.#keyOf(column)) as number] as PackedColumn;
  }

  #hasSeveral(copies: readonly Copy[], column: StoredColumn): boolean {
    const key = this.#keyOf(column);
    return copies.some(({ several }) => several?.includes(key));
  }
}

function isAsWritten(column: Column): boolean {
  return column.role === "data" && column.asWritten === true;
}

/** Whether one pass through a pack gives both in order. */
function continues(previous: Stretch, next: Stretch): boolean {
  return previous.pack === next.pack && (previous.copies.at(-1) as Copy).tag < (next.copies[0] as Copy).tag;
}

function timesOf({ times }: PackedColumn): ColumnFacts {
  return times
    ? { bounds: { min: BigInt(times[0]), max: BigInt(times[1]) }, nulls: times[2] ? "none" : undefined }
    : {};
}

function deliveredSql(cell: Cell, isList: boolean, keepsNulls: boolean): Sql {
  if (!cell.list) return isList ? asList(cell) : cell.sql;
  if (keepsNulls) return cell.sql;
  const values = sql`list_filter(${cell.sql}, lambda member: member IS NOT NULL)`;
  return isList ? values : sql`${values}[1]`;
}

function constantSql(run: readonly Stretch[], index: number, { type }: Column): Sql {
  const [first, last] = [run[0] as Stretch, run.at(-1) as Stretch];
  const value = first.constants[index] ?? null;
  if (run.every(({ constants }) => Object.is(constants[index] ?? null, value))) return scalarSql(value, type);
  const least = (first.copies[0] as Copy).tag;
  const values = Array.from({ length: (last.copies.at(-1) as Copy).tag - least + 1 }, () => value);
  for (const { copies, constants } of run) for (const { tag } of copies) values[tag - least] = constants[index] ?? null;
  return sql`${nullableListSql(values, type)}[tag - ${least} + 1]`;
}

/** Leaves out the files that were pruned, overwritten or deleted. A join would not keep the rows in order. */
function whereSql(run: readonly Stretch[]): Sql {
  const ranges = merge(
    run.map(({ copies }) => ({ start: (copies[0] as Copy).tag, end: (copies.at(-1) as Copy).tag + 1 })),
  );
  const [start, end] = [ranges[0]?.start ?? 0, ranges.at(-1)?.end ?? 0];
  const isAll = start === 0 && end === run[0]?.pack.copies.length;
  const within = sql`WHERE tag BETWEEN ${start} AND ${end - 1}`;
  if (ranges.length === 1) return isAll ? sql`` : within;
  const isWanted = Array.from({ length: end - start }, () => false);
  for (const range of ranges) isWanted.fill(true, range.start - start, range.end - start);
  return sql`${within} AND ${nullableListSql(isWanted, "boolean")}[tag - ${start} + 1]`;
}
