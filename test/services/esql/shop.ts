import type { TableData } from "../../support/memory-table.ts";

/** Small tables with nulls, repeats and multi-values, shared by the tests of commands. */
export function shop(batchRows: number): Record<string, TableData> {
  return {
    orders: {
      batchRows,
      columns: { id: "integer", customer: "keyword", total: "long", tags: "keyword", at: "date" },
      rows: [
        [1, "ann", 10, "new", "2024-01-05"],
        [2, "bob", 95, ["gift", "new"], "2024-01-20"],
        [3, "ann", 40, null, "2024-02-02"],
        [4, null, 5, "gift", "2024-02-14"],
        [5, "cy", 120, ["bulk", "gift"], "2024-03-01"],
      ],
    },
    customers: {
      batchRows,
      columns: { customer: "keyword", city: "keyword", total: "integer" },
      rows: [
        ["ann", "Oslo", 1],
        ["bob", "Lima", 2],
        ["bob", "Pune", 3],
        [null, "Nowhere", 4],
        [["cy", "dee"], "Both", 5],
      ],
    },
    legacy: {
      batchRows,
      columns: { id: "keyword", total: "double", at: "date_nanos", Note: "text", note: "keyword" },
      rows: [["6", 1.5, "2024-04-01T00:00:00.000000001Z", "Late Order", "x"]],
    },
    empty: { columns: { id: "integer", customer: "keyword" }, rows: [] },
  };
}
