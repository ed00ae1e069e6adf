import { type Column, indexOfColumn, MANY_COLUMNS } from "../../contract/column.ts";
import { type ComputedPredicate, columnsOf, type Predicate } from "../../contract/predicate.ts";
import { canFail } from "../../files/conversion/convert-value.ts";
import type { DatasetSettings } from "../../files/dataset-settings.ts";
import type { FileScan, StoredColumn } from "../../files/file-format.ts";
import { constantFacts } from "../../files/pruning/column-facts.ts";
import { judge } from "../../files/pruning/judge.ts";
import { KINDS, type Kind } from "../extraction/kinds.ts";

/** With fewer, converting every row costs little more than checking it. */
const LEAST_COLUMNS = 32;
/** The rows that are kept are parsed in JavaScript. */
const MOST_ROWS = 2000;
/** Kinds that only ../kernel/survey.ts knows. */
export const ADDRESS = 254;
const UNCHECKED = 255;

/** How a wide scan passes over the lines that its filters or its sorted limit leave no chance. It is plain data. */
export interface Sifting {
  /** Per column, what the kernel checks its values for. */
  readonly codes: Uint8Array;
  /** Its computed parts have no functions. */
  readonly filter: Predicate;
  /** Of the filter's columns, those whose values the kernel finds. */
  readonly places: ReadonlyMap<Column, number>;
  /** The first sort key, which is a whole number or an instant, and the limit. */
  readonly top: { readonly column: number; readonly descending: boolean; readonly count: number } | undefined;
}

export function planSifting(
  { request: { limit, keyFilters, assumed }, openFilters }: FileScan,
  columns: readonly StoredColumn[],
  kinds: readonly Kind[],
  settings: DatasetSettings,
): Sifting | undefined {
  if (columns.length < LEAST_COLUMNS || keyFilters.length > 0 || assumed?.length || settings.null_value)
    return undefined;
  const codes = Uint8Array.from(columns, (column, at) => codeOf(column, kinds[at] as Kind));
  const read = columns.map(({ column }) => column);
  const placeOf = (column: Column): number => {
    const at = indexOfColumn(read, column);
    return read[at]?.type === column.type ? at : -1;
  };
  const isKnown = (at: number): boolean => {
    if (at < 0 || codes[at] === UNCHECKED || codes[at] === KINDS.double.code) return false;
    if (codes[at] !== KINDS.text.code) return true;
    return !settings.trim_spaces && ["keyword", "text"].includes(columns[at]?.column.type ?? "");
  };

  const places = new Map<Column, number>();
  const asData = (predicate: Predicate): Predicate => {
    if ("operands" in predicate) return { kind: predicate.kind, operands: predicate.operands.map(asData) };
    const own = columnsOf(predicate).map((column) => [column, placeOf(column)] as const);
    if (!own.every(([, at]) => isKnown(at))) return unknown([], undefined);
    for (const [column, at] of own) places.set(column, at);
    return predicate.kind === "computed" ? unknown(predicate.columns, predicate.need) : predicate;
  };
  const filter = asData({ kind: "and", operands: openFilters });
  const mayDecide = [constantFacts(null), { nulls: "none" as const }].some(
    (facts) =>
      typeof judge(filter, () => ({ ...facts, mayHoldValue: () => false, mayHoldWord: () => false })) === "string",
  );
  if (!mayDecide) return undefined;

  const key = limit && limit.count <= MOST_ROWS ? limit.order[0] : undefined;
  const column = key ? placeOf(key.column) : -1;
  const isRanked = key && isKnown(column) && kinds[column] !== KINDS.text;
  const top = limit && isRanked ? { column, descending: key.descending, count: limit.count } : undefined;
  // A filter alone may keep most rows, and the survey must then be cheap beside their conversion.
  return top || (openFilters.length > 0 && columns.length > MANY_COLUMNS) ? { codes, filter, places, top } : undefined;
}

/** With as much as `judge` looks at. */
function unknown(columns: readonly Column[], need: ComputedPredicate["need"]): Predicate {
  return { kind: "computed", columns, need } as ComputedPredicate;
}

function codeOf({ column: { type } }: StoredColumn, kind: Kind): number {
  if (kind !== KINDS.text || !canFail({ from: "keyword", to: type })) return kind.code;
  return type === "ip" ? ADDRESS : UNCHECKED;
}
