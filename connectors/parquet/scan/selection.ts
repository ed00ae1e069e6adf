import type { Verdict } from "../../files/pruning/judge.ts";
import type { Candidate } from "../../files/splits/split.ts";
import { firstWhere } from "../../support/first-where.ts";
import { merge, type Range, type Ranges, sizeOf } from "../../support/ranges.ts";
import { fieldsOf } from "../columns/layout.ts";
import { chunkOf } from "../metadata/footer.ts";
import { type Page, parseOffsetIndex } from "../metadata/page-index.ts";
import type { Leaf } from "../metadata/schema.ts";
import type { JudgedSplit } from "../pruning/pruner.ts";
import type { RowGroupSplit } from "../pruning/row-group-split.ts";
import { bytesToFetch } from "../slices/group-cut.ts";
import type { SlicePart } from "../slices/slice.ts";

/** How DuckDB gets at rows: in a slice, in the local file itself, or in a copy of the whole object. */
export type Route = "slice" | "in place" | "whole";

/** Rows that a scan will read. On the route `whole`, `group` stands for the entire file and has no chunks. */
export interface Selection extends JudgedSplit, SlicePart {
  readonly route: Route;
  /** Whether statistics prove that every row passes the filters, and no value can be bad. */
  readonly isCertain: boolean;
  /** What its columns take in the file. */
  readonly bytes: number;
  readonly isLikelyMatch?: Candidate["isLikelyMatch"];
  readonly isRareMatch?: Candidate["isRareMatch"];
}

export function selectGroup(split: RowGroupSplit, verdict: Verdict, route: Route, isCertain: boolean): Selection {
  const { object, constants, file, layout, group, statisticsOf } = split;
  const bytes = sizeOf(leavesOf(split).map((leaf) => chunkOf(group, leaf)));
  const rows = [{ start: 0, end: group.rows }];
  // Spelled out, since a spread with further keys takes V8 several microseconds.
  return { object, constants, file, layout, group, statisticsOf, verdict, route, isCertain, rows, bytes };
}

export function offsetIndexesOf(split: RowGroupSplit): Range[] {
  return leavesOf(split).flatMap((leaf) => chunkOf(split.group, leaf).offsetIndex ?? []);
}

/** Narrows a selection on the route `slice` to the pages that hold `rows`. Without offset indexes it stays as it is. */
export async function narrow(selection: Selection, rows: Ranges): Promise<Selection> {
  if (sizeOf(rows) === sizeOf(selection.rows)) return selection;
  const pages = selection.pages ?? (await pagesOf(selection));
  if (pages.size === 0) return selection;
  const narrowed = { ...selection, rows, pages };
  return { ...narrowed, bytes: bytesToFetch(narrowed, fieldsOf(selection.layout)) };
}

export async function pagesOf(selection: Selection): Promise<ReadonlyMap<Leaf, readonly Page[]>> {
  const { file, group } = selection;
  const indexes = await file.readIndexes(offsetIndexesOf(selection));
  const pages = new Map<Leaf, Page[]>();
  for (const leaf of leavesOf(selection)) {
    const chunk = chunkOf(group, leaf);
    const index = indexes.get(chunk.offsetIndex);
    const found = index && parseOffsetIndex(index, chunk, group.rows);
    if (found && found.length > 1) pages.set(leaf, found);
  }
  return pages;
}

const leavesByLayout = new WeakMap<RowGroupSplit["layout"], readonly Leaf[]>();

function leavesOf({ layout }: RowGroupSplit): readonly Leaf[] {
  const leaves = leavesByLayout.get(layout) ?? fieldsOf(layout).flatMap((field) => field.leaves);
  leavesByLayout.set(layout, leaves);
  return leaves;
}

/** One selection for the route `whole`, in place of those of a file. */
export function wholeFile(selections: readonly Selection[]): Selection {
  const first = selections[0] as Selection;
  const rows = merge(selections.map(({ group }) => ({ start: group.firstRow, end: group.firstRow + group.rows })));
  return { ...first, rows, bytes: first.file.object.size, group: { firstRow: 0, rows: sizeOf(rows), chunks: [] } };
}

/** Those that have rows left, each with the ones that it has lost. `deleted` is in order. */
export function withDeletes(selections: readonly Selection[], deleted: Uint32Array): Selection[] {
  const from = (row: number): number => firstWhere(deleted, (each) => each >= row);
  return selections.flatMap((selection) => {
    if (selection.route === "whole") return { ...selection, deleted };
    const { firstRow, rows } = selection.group;
    const own = deleted.subarray(from(firstRow), from(firstRow + rows));
    return own.length === rows ? [] : own.length === 0 ? selection : { ...selection, deleted: own };
  });
}
