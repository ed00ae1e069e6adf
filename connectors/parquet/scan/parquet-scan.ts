import type { Column } from "../../contract/column.ts";
import type { Batch } from "../../contract/table.ts";
import { uncheckedColumns } from "../../files/conversion/convert-rows.ts";
import { ErrorPolicy } from "../../files/conversion/error-policy.ts";
import type { DataFile, FileScan, FileSource } from "../../files/file-format.ts";
import type { Fetched, SplitReader } from "../../files/splits/pipeline.ts";
import type { Split } from "../../files/splits/split.ts";
import type { Demand } from "../../files/splits/split-chooser.ts";
import type { Batching } from "../../support/gather.ts";
import { intersect } from "../../support/ranges.ts";
import { fieldsOf } from "../columns/layout.ts";
import type { ParquetFile } from "../parquet-file.ts";
import { doubtfulColumns } from "../pruning/doubtful-columns.ts";
import { countSkippedPages } from "../slices/group-cut.ts";
import { BatchMaker } from "./batch-maker.ts";
import { type BatchPlan, batchingOf, type Measure } from "./batch-plans.ts";
import { DriftCheck } from "./drift-check.ts";
import { withFilledLayout } from "./filled-layout.ts";
import { FilterProbe } from "./filter-probe.ts";
import { FooterReports } from "./footer-reports.ts";
import { materialiseLate } from "./late-materialisation.ts";
import { makeReadable } from "./readable-rows.ts";
import { narrow, type Selection, withDeletes } from "./selection.ts";
import { Selector } from "./selector.ts";
import type { Tally } from "./tally.ts";

const BATCHES_AHEAD = 2;

export interface FileOpener {
  open(data: DataFile): Promise<ParquetFile>;
  /** Undefined for a file to which no delete applies. */
  deletedRows(data: DataFile): Promise<Uint32Array> | undefined;
}

/** The splits of Parquet files are selections of row groups. Those that pass a probe of the filter are read. */
export class ParquetScan implements SplitReader<Selection, Selection, Measure> {
  readonly #source: FileSource;
  readonly #scan: FileScan;
  readonly #tally: Tally;
  readonly #files: FileOpener;
  readonly #policy: ErrorPolicy;
  readonly #selector: Selector;
  readonly #reports: FooterReports;
  readonly #check: DriftCheck;
  readonly #maker: BatchMaker;

  constructor(source: FileSource, scan: FileScan, files: FileOpener, tally: Tally) {
    this.#source = source;
    this.#scan = scan;
    this.#tally = tally;
    this.#files = files;
    this.#policy = new ErrorPolicy(source);
    this.#policy.record(scan.copied?.rows ?? 0, 0, []);
    this.#selector = new Selector(source, scan, uncheckedColumns(scan, this.#policy), tally);
    this.#reports = new FooterReports(scan);
    this.#check = new DriftCheck(source, this.#policy);
    this.#maker = new BatchMaker(source, scan, this.#policy);
  }

  async open(data: DataFile): Promise<() => readonly Selection[]> {
    const { drift } = this.#scan;
    const [file, deleted] = await Promise.all([this.#files.open(data), this.#files.deletedRows(data)]);
    // Under an outdated plan only the footers are of use, and they are cheap.
    const chosen = drift.outdated ? [] : await this.#selector.select(data, file);
    const selections = deleted ? withDeletes(chosen, deleted) : chosen;
    return () => {
      this.#reports.report(file);
      return !drift.outdated && this.#check.admits(file, this.#selector.layoutOf(file)) ? selections : [];
    };
  }

  async outline(data: DataFile): Promise<Selection[]> {
    const file = await this.#files.open(data);
    this.#reports.report(file);
    return this.#selector.byStatistics(data, file);
  }

  async leadingRows(selection: Selection, count: number): Promise<Selection> {
    if (selection.route !== "slice" || selection.file.isSmall) return selection;
    const start = selection.rows[0]?.start ?? 0;
    return narrow(
      selection,
      intersect(selection.rows, [{ start, end: start + count + (selection.deleted?.length ?? 0) }]),
    );
  }

  outdone(split: Pick<Split, "object" | "group">): void {
    this.#tally.note(split, "sort_order");
  }

  answered(selection: Selection): void {
    this.#tally.note(selection, "answered");
  }

  readingOf({ route, layout }: Selection): string | undefined {
    if (route !== "slice") return undefined;
    const units = [...layout.readings.values()].flatMap(({ stored, factor }) =>
      factor ? `${stored.path}*${factor}` : [],
    );
    return `${Number(layout.int96AsNanos)}${units.sort()}`;
  }

  /** Its rows were counted with its file. */
  recalled(selection: Selection): void {
    this.#source.context.scanned.add(selection.bytes);
    this.#tally.note(selection, "remembered");
  }

  doubtfulColumns(selection: Selection, columns: readonly Column[]): Column[] | undefined {
    return doubtfulColumns(selection, columns, this.#scan);
  }

  ruledOut(selection: Selection): void {
    this.#source.context.scanned.add(selection.bytes);
    this.#tally.note(selection, "learned_filter");
  }

  partsOf(selections: AsyncIterable<Selection>, { likelyRows, isBestFirst }: Demand): AsyncIterable<Selection> {
    const counted = this.#counted(selections);
    if (this.#scan.openFilters.length === 0) return counted;
    const { batchBytes } = this.#source.context.spool;
    const options = { batchBytes, startSmall: likelyRows !== undefined, isBestFirst, tally: this.#tally };
    return materialiseLate(counted, new FilterProbe(this.#source, this.#scan), options);
  }

  batching({ likelyRows, isBestFirst }: Demand): Batching<Selection, Measure> {
    return batchingOf(this.#source.context.spool.batchBytes, likelyRows, this.#scan.request.batchBytes, isBestFirst);
  }

  mayFetchAhead({ likelyRows }: Demand, waiting: number, taken: number, plan?: BatchPlan): boolean {
    const isWanted = waiting < BATCHES_AHEAD && (likelyRows === undefined || taken > 1);
    return isWanted && this.#source.context.spool.hasRoomToReadAhead(plan?.size.bytes ?? 0);
  }

  async fetch(plan: BatchPlan): Promise<Fetched<Selection>> {
    const items = withFilledLayout(plan.items);
    const { layout, route } = items[0] as Selection;
    const fields = fieldsOf(layout);
    this.#tally.wholeObjects += Number(route === "whole");
    for (const selection of plan.items) {
      const { object, file } = selection;
      for (const group of route === "whole" ? file.footer.groups : [selection.group])
        this.#tally.note({ object, group }, "read");
      this.#tally.pagesSkipped += countSkippedPages(selection, fields);
    }
    const [rows, maker] = [await makeReadable(items, fields, this.#source), this.#maker];
    async function* batches(): AsyncGenerator<Batch> {
      yield { ...(await maker.make(items, rows)), rowsRead: plan.size.rows, last: true };
    }
    return { batches, splits: plan.items, discard: () => rows.release() };
  }

  finish(): void {
    this.#policy.finish();
  }

  /** Counted ahead of probes and caches, so that the same query always counts the same. */
  async *#counted(selections: AsyncIterable<Selection>): AsyncGenerator<Selection, void> {
    for await (const selection of selections) {
      this.#source.context.scanned.add(selection.bytes);
      yield selection;
    }
  }
}
