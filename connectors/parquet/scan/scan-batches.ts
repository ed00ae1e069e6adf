import { setMaxListeners } from "node:events";
import type { Batch } from "../../contract/table.ts";
import { uncheckedColumns } from "../../files/conversion/convert-rows.ts";
import { canFail } from "../../files/conversion/convert-value.ts";
import { ErrorPolicy } from "../../files/conversion/error-policy.ts";
import type { DataFile, FileScan, FileSource } from "../../files/file-format.ts";
import { fieldsOf } from "../columns/layout.ts";
import type { ParquetFile } from "../parquet-file.ts";
import { sizeOf } from "../ranges.ts";
import { countSkippedPages } from "../slices/group-cut.ts";
import { BatchMaker } from "./batch-maker.ts";
import { type BatchPlan, planBatches } from "./batch-plans.ts";
import { DriftCheck } from "./drift-check.ts";
import { FilterProbe } from "./filter-probe.ts";
import { materialiseLate } from "./late-materialisation.ts";
import { mapAhead } from "./map-ahead.ts";
import { makeReadable, type ReadableRows } from "./readable-rows.ts";
import { narrow, type Selection } from "./selection.ts";
import { Selector } from "./selector.ts";
import type { Tally } from "./tally.ts";

export const FOOTERS_AHEAD = 64;
const BATCHES_AHEAD = 2;

export type OpenFile = (data: DataFile, signal: AbortSignal) => Promise<ParquetFile>;

/**
 * The stages are lazy, so a scan that is stopped early has done little that was not asked for:
 * footers → selections → those that pass the filter → plans → slices → batches.
 */
export async function* scanBatches(
  source: FileSource,
  scan: FileScan,
  open: OpenFile,
  tally: Tally,
): AsyncGenerator<Batch, void> {
  const { spool } = source.context;
  const { limit, expectedRows } = scan.request;
  const anyRows = limit?.order.length === 0 ? limit.count : undefined;
  const firstRows = anyRows ?? expectedRows;
  const startSmall = firstRows !== undefined;

  const stopper = new AbortController();
  const signal = AbortSignal.any([source.access.signal, stopper.signal]);
  setMaxListeners(0, signal);
  const policy = new ErrorPolicy(source);
  const selector = new Selector(source, scan, uncheckedColumns(scan, policy), tally);
  const drift = new DriftCheck(source, scan, policy);

  async function* selectAll(): AsyncGenerator<Selection, void> {
    const files = mapAhead(
      scan.files,
      async (data) => {
        const file = await open(data, signal);
        return { file, selections: await selector.select(data, file) };
      },
      { mayRunAhead: (waiting, taken) => waiting < Math.min(FOOTERS_AHEAD, startSmall ? 2 * taken : FOOTERS_AHEAD) },
    );
    for await (const { file, selections } of files) {
      if (drift.admits(file, selector.layoutOf(file))) yield* selections;
    }
  }

  async function load(plan: BatchPlan): Promise<{ plan: BatchPlan; rows: ReadableRows }> {
    const { layout, route } = plan.selections[0] as Selection;
    const fields = fieldsOf(layout);
    tally.wholeObjects += Number(route === "whole");
    for (const selection of plan.selections) tally.pagesSkipped += countSkippedPages(selection, fields);
    return { plan, rows: await makeReadable(plan.selections, fields, source) };
  }

  let selections = selectAll();
  let firstBatchRows = firstRows;
  if (scan.openFilters.length > 0) {
    const options = { batchBytes: spool.batchBytes, startSmall, tally };
    selections = materialiseLate(selections, new FilterProbe(source, scan), options);
  } else if (anyRows !== undefined) {
    selections = leadingRows(selections, anyRows, policy);
    if (!policy.skipsRows) firstBatchRows = undefined;
  }
  const plans = planBatches(selections, spool.batchBytes, firstBatchRows);
  const loaded = mapAhead(plans, load, {
    mayRunAhead: (waiting, taken, plan) =>
      waiting < BATCHES_AHEAD && (!startSmall || taken > 1) && spool.hasRoomToReadAhead(plan?.bytes ?? 0),
    discard: ({ rows }) => rows.release(),
    stop: () => stopper.abort(),
  });

  const maker = new BatchMaker(source, scan, policy);
  for await (const { plan, rows } of loaded) {
    const batch = await maker.make(plan.selections, rows);
    if (plan.last) policy.finish();
    yield { ...batch, last: plan.last };
    if (plan.last) return;
  }
  policy.finish();
}

/** Ends once `count` rows are certain to be delivered. */
async function* leadingRows(
  selections: AsyncIterable<Selection>,
  count: number,
  policy: ErrorPolicy,
): AsyncGenerator<Selection, void> {
  let needed = count;
  for await (const selection of selections) {
    const mayLoseRows =
      policy.skipsRows && [...selection.layout.readings.values()].some(({ conversion }) => canFail(conversion));
    const rows = mayLoseRows ? 0 : sizeOf(selection.rows);
    const start = selection.rows[0]?.start ?? 0;
    const isWorthCutting = rows > needed && selection.route === "slice" && !selection.file.isSmall;
    yield isWorthCutting ? await narrow(selection, [{ start, end: start + needed }]) : selection;
    needed -= rows;
    if (needed <= 0) return;
  }
}
