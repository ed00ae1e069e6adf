import { type Column, distinctColumns, indexOfColumn } from "../../connectors/contract/column.ts";
import { mapBatches } from "../../connectors/contract/map-batches.ts";
import type { Cell, Predicate } from "../../connectors/contract/predicate.ts";
import { sql } from "../../connectors/contract/sql.ts";
import type { Batch, Scan, ScanRequest, Table } from "../../connectors/contract/table.ts";
import type { Condition } from "./condition.ts";

/** The table's rows that meet the condition. Without `pushdown` the source is not told of it. */
export function filteredTable(table: Table, condition: Condition, pushdown: boolean): Table {
  return {
    name: table.name,
    class: table.class,
    columns: table.columns,
    metadata: table.metadata,
    searchable: table.searchable,
    profile: () => table.profile(),
    sampleLists: table.sampleLists?.bind(table),
    scan(request: ScanRequest): Scan {
      const columns = distinctColumns([...request.columns, ...condition.columns]);
      // A kNN search is sent with its limit even without pushdown, and must choose among the rows that pass.
      const filters = pushdown || request.limit ? filtersOf(condition) : [];
      const scan = table.scan({ ...request, columns, filters: [...request.filters, ...filters] });
      return mapBatches(scan, (batch) => (batch.kind === "rows" ? kept(batch, columns, condition) : batch));
    },
  };
}

/** The added columns come last, where the engine does not look. */
function kept(batch: Batch, columns: readonly Column[], condition: Condition): Batch {
  const cellOf = (column: Column): Cell => {
    const at = indexOfColumn(columns, column);
    return { sql: sql`c${at}`, list: batch.lists[at] === true };
  };
  return { ...batch, sql: sql`SELECT * FROM (${batch.sql}) WHERE ${condition.sql(cellOf)}` };
}

/** Together they hold exactly where the condition does, as a source that takes a limit or an aggregate must know. */
function filtersOf(condition: Condition): Predicate[] {
  if (condition.isExact) return [condition.hint];
  const columns = distinctColumns(condition.columns);
  const whole: Predicate = {
    kind: "computed",
    columns,
    description: "the request's filter",
    keep: (rows, cells) => {
      const cellOf = (column: Column): Cell => cells[indexOfColumn(columns, column)] as Cell;
      return sql`SELECT * FROM (${rows}) WHERE ${condition.sql(cellOf)}`;
    },
  };
  return [condition.hint, whole];
}
