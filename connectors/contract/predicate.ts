import type { Scalar } from "./column.ts";
import { type Column, distinctColumns } from "./column.ts";
import type { Sql } from "./sql.ts";

export type Comparison = "=" | "!=" | "<" | "<=" | ">" | ">=";

/** The same test with its sides swapped. */
export const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  "=": "=",
  "!=": "!=",
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
};

/** What holds of a value exactly when the comparison does not. */
export const OPPOSITE: Readonly<Record<Comparison, Comparison>> = {
  "=": "!=",
  "!=": "=",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};

/** Literal text, any run of characters, or exactly one character. */
export type PatternPart = { readonly literal: string } | "any" | "one";

/**
 * A condition on one row, which holds or does not. Negations sit at the leaves, so a source may widen any leaf that it
 * cannot judge to "holds" and still return every wanted row.
 *
 * `compare`, `in` and `like`, negated or not, hold only for a cell with exactly one value. Their values are never null,
 * and have the column's own type and range. `version` columns are compared for equality only.
 */
export type Predicate =
  | (ValueTest & { readonly kind: "compare"; readonly comparison: Comparison; readonly value: Scalar })
  | (ValueTest & { readonly kind: "in"; readonly values: readonly Scalar[]; readonly negated: boolean })
  /** Case-sensitive, over the whole value. */
  | (ValueTest & { readonly kind: "like"; readonly pattern: readonly PatternPart[]; readonly negated: boolean })
  /** Holds for a cell with no value; negated, for a cell with one or more. */
  | { readonly kind: "null"; readonly column: Column; readonly negated: boolean }
  | ComputedPredicate
  /** With no operands, `and` always holds and `or` never does. */
  | { readonly kind: "and"; readonly operands: readonly Predicate[] }
  | { readonly kind: "or"; readonly operands: readonly Predicate[] };

interface ValueTest {
  readonly column: Column;
  /** It also holds for a cell with several values of which one passes. Never negated, nor sent to a source with `search`. */
  readonly anyValue?: boolean;
}

/** A condition that only DuckDB can judge, such as `year * 100 + month > 202403`. */
export interface ComputedPredicate {
  readonly kind: "computed";
  readonly columns: readonly Column[];
  /** The condition as the user wrote it. */
  readonly description: string;
  /**
   * A SELECT of the rows of the SELECT `rows` that pass, with all their columns and perhaps more. It raises no warnings.
   * `cells` says how to read each of `columns` in `rows`.
   */
  keep(rows: Sql, cells: readonly Cell[]): Sql;
  /** Per column, whether a batch may omit it all the same. `keep` then gets a cell that `isEmpty`. */
  readonly optional?: readonly boolean[];
  /**
   * It was handed through a view, whose own conditions may drop the rows on which it fails. So it only rules out paths, and
   * a failure proves nothing.
   */
  readonly isHint?: boolean;
  /** The same condition, with no `computed` part, for rows in which no cell has several values. */
  readonly whenSingle?: Predicate;
  /** What every row that passes has. */
  readonly need?: Need;
  /** Whether the engine's own check can warn, given which of `columns` hold several values. By default it cannot. */
  mayWarn?(lists: readonly boolean[]): boolean;
  /** The same condition on its one column, for a source with `cell_tests`. With it, the predicate is exact under `or` too. */
  readonly test?: CellTest;
}

export interface CellTest {
  /** It holds if some value passes or, negated, if none does. Otherwise it holds only for a cell with exactly one value. */
  readonly anyValue: boolean;
  readonly negated: boolean;
  readonly passes: RegexTest | { readonly kind: "in"; readonly values: readonly Scalar[] };
  passesSql(value: Sql): Sql;
}

/** Regular expressions in Lucene's syntax. A string that fits one of `sure` passes, and one that fits none at all fails. */
export interface RegexTest {
  readonly kind: "regex";
  readonly sure: readonly string[];
  readonly unsure: readonly string[];
  /** The same for one string. Undefined if that is unsure. */
  judge(value: string): boolean | undefined;
}

/** Something that a row has or lacks. `at` is a position in the `columns` of a computed predicate. */
export type Need =
  /** One of the cell's values. */
  | { readonly at: number; readonly value: Scalar }
  /** One of the words that the standard analyzer finds in the cell. */
  | { readonly at: number; readonly word: string }
  | { readonly least: number; readonly of: readonly Need[] };

export const NO_NEED: Need = { least: 0, of: [] };

/** SQL for a cell. A `list` holds one or more values and no null; a cell without values is NULL, never `[]`. */
export interface Cell {
  readonly sql: Sql;
  readonly list: boolean;
  /** It is known to be NULL in every row. */
  readonly isEmpty?: boolean;
}

export const ALWAYS: Predicate = { kind: "and", operands: [] };
export const NEVER: Predicate = { kind: "or", operands: [] };

export function columnsOf(predicate: Predicate): Column[] {
  switch (predicate.kind) {
    case "and":
    case "or":
      return distinctColumns(predicate.operands.flatMap(columnsOf));
    case "computed":
      return [...predicate.columns];
    default:
      return [predicate.column];
  }
}

/** Whether it has a part that only `keep` can judge. */
export function holdsComputed(predicate: Predicate): boolean {
  if (predicate.kind === "computed") return predicate.test === undefined;
  return "operands" in predicate && predicate.operands.some(holdsComputed);
}

/** Whether `keepMatching` keeps only the rows for which it holds. */
export function isJudgedExactly(predicate: Predicate): boolean {
  if (predicate.kind === "and") return predicate.operands.every(isJudgedExactly);
  return predicate.kind === "computed" ? !predicate.isHint : !holdsComputed(predicate);
}
