import { hash } from "node:crypto";
import { columnsOf, type Predicate } from "../../contract/predicate.ts";
import { sql } from "../../contract/sql.ts";
import { canFail } from "../../files/conversion/convert-value.ts";
import type { FileScan, FileSource } from "../../files/file-format.ts";
import { originOf } from "../../files/splits/split.ts";
import { intersect, merge, type Range, type Ranges, sizeOf } from "../../support/ranges.ts";
import { cellsOfBatch } from "../../values/batch-cells.ts";
import { keepMatching } from "../../values/predicate-sql.ts";
import type { Layout } from "../columns/layout.ts";
import type { RowGroup } from "../metadata/footer.ts";
import type { Field } from "../metadata/schema.ts";
import { cutGroup, rangesOf } from "../slices/group-cut.ts";
import { Cells } from "./cells.ts";
import { namingFailures } from "./explain-failure.ts";
import { withFilledLayout } from "./filled-layout.ts";
import { makeReadable, PART, ROW } from "./readable-rows.ts";
import { offsetIndexesOf, type Selection } from "./selection.ts";

/** Bounds the size of a probe's answer. Matches that lie close together are reported as one range. */
const MAX_RANGES = 10_000;
const MIN_ROWS_PER_RANGE = 16;
const REMEMBERED_PROBES = 32;

/** By the row group where they began, and so for as long as its footer is cached. */
const futileProbes = new WeakMap<RowGroup, readonly string[]>();

export interface Probed {
  /** If a row passes, it now holds the filter's columns in memory, so that they are not fetched twice. */
  readonly selection: Selection;
  /** Enclose every row that passes. */
  readonly rows: Ranges;
  readonly matches: number;
}

/** Finds the rows that pass a scan's filters by reading only the columns that they name. */
export class FilterProbe {
  readonly #source: FileSource;
  readonly #scan: FileScan;
  readonly #fields = new WeakMap<Layout, readonly Field[]>();
  /** Statistics have already said, as well as a probe would, which row groups hold a row within ranges of one column. */
  readonly #isOneRange: boolean;
  #digest: string | undefined;

  constructor(source: FileSource, scan: FileScan) {
    this.#source = source;
    this.#scan = scan;
    const columns = this.#columns().filter((column) => originOf(scan, column).kind === "stored");
    this.#isOneRange = columns.length === 1 && columns[0]?.type !== "double" && scan.openFilters.every(isRange);
  }

  /** What a probe would fetch. Undefined if it cannot be of use. */
  bytesFor(selection: Selection): number | undefined {
    const fields = this.#fieldsOf(selection.layout);
    if (fields.length === 0 || selection.route !== "slice" || selection.file.isSmall || selection.isCertain)
      return undefined;
    const hasBounds = fields.every(({ values }) => values && selection.group.chunks[values.index]?.min !== undefined);
    const isKnown = selection.isLikelyMatch || (this.#isOneRange && hasBounds);
    if (isKnown && offsetIndexesOf(selection).length === 0) return undefined;
    return sizeOf(rangesOf(cutGroup(selection, fields)));
  }

  /** Whether an earlier query probed from this selection on with the same filters, and could leave out nothing. */
  wasFutile({ group }: Selection): boolean {
    return futileProbes.get(group)?.includes(this.#name()) === true;
  }

  /** Only with a data cache, which has the bytes that a later probe could have saved. */
  noteFutile({ group }: Selection): void {
    if (!this.#source.store.makeFile) return;
    futileProbes.set(group, [this.#name(), ...(futileProbes.get(group) ?? [])].slice(0, REMEMBERED_PROBES));
  }

  /** The selections share a layout. */
  async run(parts: readonly Selection[]): Promise<Probed[]> {
    const { database, spool } = this.#source.context;
    const filled = withFilledLayout(parts);
    const fields = this.#fieldsOf((filled[0] as Selection).layout);
    const rows = await makeReadable(parts, fields, this.#source);
    try {
      const cells = new Cells(filled, rows);
      const columns = this.#columns();
      const read = columns.map((column) => cells.final(column, originOf(this.#scan, column)));
      const items = read.flatMap((cell, at) => (cell.isEmpty ? [] : sql`${cell.sql} AS c${at}`));
      const shape = { lists: read.map(({ list }) => list), omitted: read.map(({ isEmpty }) => isEmpty === true) };
      const matching = keepMatching(
        sql`SELECT ${[PART, ROW, ...items]} FROM ${rows.from}`,
        this.#scan.openFilters,
        cellsOfBatch(columns, shape),
      );
      const rowCount = sizeOf(parts.flatMap((part) => part.rows));
      const isPaged = parts.some((part) => offsetIndexesOf(part).length > 0);
      const width = Math.max(MIN_ROWS_PER_RANGE, Math.ceil(rowCount / MAX_RANGES));
      const found = await namingFailures(rows, fields, this.#source, () =>
        database.rows(
          sql`SELECT ${PART}, min(${ROW}), max(${ROW}), count(*) FROM (${matching})
            GROUP BY ${isPaged ? [PART, sql`${ROW} // ${width}`] : PART}`,
        ),
      );

      const results = parts.map((selection) => ({ selection, ranges: [] as Range[], matches: 0 }));
      for (const [part = 0, first = 0, last = 0, matches = 0] of found.map((row) => row.map(Number))) {
        const result = results[part] as (typeof results)[number];
        const inGroup = (row: number): number => rows.rowInFile(part, row) - result.selection.group.firstRow;
        result.ranges.push({ start: inGroup(first), end: inGroup(last) + 1 });
        result.matches += matches;
      }
      return await Promise.all(
        results.map(async ({ selection, ranges, matches }, at) => {
          const isWorthHolding = matches > 0 && (this.bytesFor(selection) ?? 0) <= spool.batchBytes;
          const holding = isWorthHolding ? await rows.holding?.(at) : undefined;
          return { selection: holding ?? selection, rows: intersect(merge(ranges), selection.rows), matches };
        }),
      );
    } finally {
      await rows.release();
    }
  }

  #name(): string {
    const plain = (_key: string, value: unknown): unknown => (typeof value === "bigint" ? String(value) : value);
    const { openFilters, origins } = this.#scan;
    // Only what is fetched counts. A reading that learns results has further constants, and another order.
    const paths = origins.flatMap((origin) => (origin.kind === "stored" ? origin.path : [])).sort();
    this.#digest ??= hash("sha256", JSON.stringify([openFilters, paths], plain), "base64");
    return this.#digest;
  }

  #columns(): ReturnType<typeof columnsOf> {
    return columnsOf({ kind: "and", operands: this.#scan.openFilters });
  }

  /** None if a value may be bad, since the probe would hide it from the error mode. */
  #fieldsOf(layout: Layout): readonly Field[] {
    let fields = this.#fields.get(layout);
    if (!fields) {
      const readings = this.#columns().flatMap((column) => {
        const origin = originOf(this.#scan, column);
        return (origin.kind === "stored" && layout.readings.get(origin.path)) || [];
      });
      fields = readings.some(({ conversion }) => canFail(conversion)) ? [] : readings.map(({ field }) => field);
      this.#fields.set(layout, fields);
    }
    return fields;
  }
}

function isRange(predicate: Predicate): boolean {
  if ("operands" in predicate) return predicate.operands.every(isRange);
  return predicate.kind === "compare" && predicate.comparison !== "=";
}
