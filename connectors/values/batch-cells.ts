import { type Column, indexOfColumn, SQL_TYPES } from "../contract/column.ts";
import type { Cell } from "../contract/predicate.ts";
import { sql } from "../contract/sql.ts";
import type { Batch } from "../contract/table.ts";

/** How to read each of a request's `columns` in a batch of its rows. */
export function cellsOfBatch(
  columns: readonly Column[],
  { lists, omitted }: Pick<Batch, "lists" | "omitted">,
): (column: Column) => Cell {
  return (column) => {
    const at = indexOfColumn(columns, column);
    return omitted?.[at] ? emptyCell(column) : { sql: sql`c${at}`, list: lists[at] === true };
  };
}

export function emptyCell({ type }: Pick<Column, "type">): Cell {
  return { sql: sql`NULL::${SQL_TYPES[type]}`, list: false, isEmpty: true };
}
