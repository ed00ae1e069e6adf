import type { Batching, Gathered } from "../../support/gather.ts";
import { sizeOf } from "../../support/ranges.ts";
import type { Layout } from "../columns/layout.ts";
import type { Selection } from "./selection.ts";

export type Measure = "selections" | "rows" | "hopedRows" | "bytes" | "heldBytes" | "largeFiles";

/** Selections with one layout and one route, which will be one batch. */
export type BatchPlan = Gathered<Selection, Measure>;

const MAX_SELECTIONS = 1024;
const MAX_LARGE_FILES_IN_PLACE = 32;
/** Reading in place takes no room in the spool. */
const IN_PLACE_BATCHES = 8;
const GROWTH = 4;
/** So many row groups with a rare value are fetched in one round trip, since together they seldom fill a limit. */
const RARE_MATCHES = 6;
/** One of them may well fill a limit this small. */
const RARE_MATCH_ROWS = 10;

/**
 * With `firstRows`, the first batch ends as soon as it has that many rows, and each later one is a few times larger. With
 * `mayLookAhead`, it costs nothing to learn which selections follow.
 */
export function batchingOf(
  batchBytes: number,
  firstRows = Number.POSITIVE_INFINITY,
  sliceBytes = batchBytes,
  mayLookAhead = false,
): Batching<Selection, Measure> {
  const layouts = new Map<Layout, number>();
  let wantedRows = firstRows;
  return {
    laneOf({ layout, route }) {
      if (!layouts.has(layout)) layouts.set(layout, layouts.size);
      return `${layouts.get(layout)} ${route}`;
    },
    sizeOf: ({ rows, bytes, file, isRareMatch }, previous) => ({
      selections: 1,
      rows: sizeOf(rows),
      hopedRows: Math.min(
        sizeOf(rows),
        mayLookAhead && isRareMatch ? Math.max(RARE_MATCH_ROWS, wantedRows / RARE_MATCHES) : Number.POSITIVE_INFINITY,
      ),
      bytes,
      // A file holds these in memory until the batch is written.
      heldBytes: previous?.file === file ? 0 : file.heldBytes,
      // Read in place, each file of several row groups may need a scan of its own.
      largeFiles: Number(previous?.file !== file && file.footer.groups.length > 1),
    }),
    overflows: (size, { bytes, route }) =>
      size.bytes + bytes > (route === "in place" ? batchBytes * IN_PLACE_BATCHES : sliceBytes),
    isFull(size, { route }) {
      const isFull =
        route === "whole" ||
        size.hopedRows >= wantedRows ||
        size.heldBytes >= batchBytes ||
        size.selections >= MAX_SELECTIONS ||
        (route === "in place" && size.largeFiles >= MAX_LARGE_FILES_IN_PLACE);
      if (isFull) wantedRows = Math.max(wantedRows, size.rows * GROWTH);
      return isFull;
    },
  };
}
