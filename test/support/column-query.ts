import type { ColumnType } from "../../connectors/contract/column.ts";
import { type EsqlOptions, runEsql } from "./esql.ts";

/** An ES|QL string literal. */
export function quote(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}

/** Runs commands over a column `s` with the given cells, so that nothing is folded. Gives the new columns, in row order. */
export async function overColumn(
  commands: string,
  cells: readonly unknown[],
  { type = "keyword", ...options }: EsqlOptions & { type?: ColumnType } = {},
) {
  const t = { columns: { row_number: "integer", s: type }, rows: cells.map((cell, at) => [at, cell]) } as const;
  const query = `FROM t | ${commands} | SORT row_number | DROP row_number, s | LIMIT ${cells.length}`;
  const { columns, rows, warnings } = await runEsql(query, { ...options, tables: { t } });
  return {
    columns,
    warnings,
    values: rows.map(([first]) => first),
    /** Without their nulls. */
    records: rows.map((row) =>
      Object.fromEntries(columns.flatMap(({ name }, at) => (row[at] === null ? [] : [[name, row[at]]]))),
    ),
  };
}
