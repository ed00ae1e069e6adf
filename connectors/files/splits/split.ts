import { type Column, indexOfColumn } from "../../contract/column.ts";
import type { Ranges } from "../../support/ranges.ts";
import type { ColumnOrigin, DataFile, FileScan, StoredColumn } from "../file-format.ts";
import { type ColumnFacts, constantFacts } from "../pruning/column-facts.ts";
import { judge, type Verdict } from "../pruning/judge.ts";

/** Rows of one file that are judged, answered or read together: a row group, or a whole text file. */
export interface Split extends DataFile {
  /** Where its rows lie in the file. Left out for a whole file. */
  readonly group?: { readonly firstRow: number; readonly rows: number };
  /** What is known of a column inside the file without reading its rows. */
  statisticsOf?(column: StoredColumn): ColumnFacts;
}

/** A split that pruning has left. */
export interface Candidate extends Split {
  /** Whether its facts prove that every row passes the filters, and no value can be bad. */
  readonly isCertain: boolean;
  /** The rows of its `group` that are still in question. */
  readonly rows?: Ranges;
  /** The rows of its `group` that are deleted, by their numbers in the file. Its facts speak of them too. */
  readonly deleted?: Uint32Array;
  /** What the scan's columns take of its `group`. */
  readonly bytes?: number;
  /** Set once a learned filter shows that it very likely has a row that passes. */
  isLikelyMatch?: boolean;
  /** Set if learned filters rule out most other splits, so that it likely has few rows that pass. */
  isRareMatch?: boolean;
}

/** Within one store, splits with the same id hold the same rows. */
export function splitId({ object, group }: Pick<Split, "object" | "group">): string {
  return `${group?.firstRow ?? ""} ${object.version} ${object.uri}`;
}

/** For one of the scan's columns. */
export function factsOf(scan: FileScan, split: Split, column: Column): ColumnFacts {
  const origin = originOf(scan, column);
  if (origin.kind === "constant") return constantFacts(split.constants[origin.index] ?? null);
  return split.statisticsOf?.(origin) ?? {};
}

/** What the split's facts leave of the scan's filters. */
export function verdictOn(scan: FileScan, split: Split): Verdict {
  return judge({ kind: "and", operands: scan.openFilters }, (column) => factsOf(scan, split, column));
}

export function originOf({ origins, request }: FileScan, column: Column): ColumnOrigin {
  return origins[indexOfColumn(request.columns, column)] as ColumnOrigin;
}
