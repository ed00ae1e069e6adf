import { type ColumnType, SQL_TYPES, typeName } from "../../../connectors/contract/column.ts";
import type { Cell } from "../../../connectors/contract/predicate.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { isIpV4Sql } from "../../../connectors/values/ip.ts";
import { valueTextSql } from "../../../connectors/values/value-text.ts";
import { nullCell, type ResultColumn } from "../../language/answer.ts";
import { isJsonString, jsonCellSql } from "./json-sql.ts";

export function resultColumn(name: string, type: ColumnType, cell: Cell, zone: string): ResultColumn<ColumnType> {
  const string = isJsonString(type) && !cell.list ? cell.sql : undefined;
  return {
    name,
    type: typeName(type),
    cell: { json: jsonCellSql(cell, type, zone), text: textCellSql(cell, type, zone), native: cell.sql, string },
    multiValued: cell.list,
    exported: exportedAs(type),
  };
}

export function omittedColumn(name: string, type: ColumnType): ResultColumn<ColumnType> {
  return { name, type: typeName(type), cell: nullCell(SQL_TYPES[type]), omitted: true, exported: exportedAs(type) };
}

function exportedAs(type: ColumnType): ResultColumn["exported"] {
  return (value, format) => exportedSql(value, type, format);
}

/** Several values read `[a, b]`. */
function textCellSql(cell: Cell, type: ColumnType, zone: string): Sql {
  if (!cell.list) return valueTextSql(cell.sql, type, zone);
  const texts = sql`list_transform(${cell.sql}, lambda item: ${valueTextSql(sql`item`, type, zone)})`;
  return sql`(CASE WHEN len(${cell.sql}) > 1 THEN '[' || array_to_string(${texts}, ', ') || ']' ELSE ${texts}[1] END)`;
}

function exportedSql(value: Sql, type: ColumnType, format: "arrow" | "parquet"): Sql {
  if (type === "date") return sql`${value}::TIMESTAMP_MS`;
  if (type !== "ip") return value;
  // Elastic's Arrow clients expect an address as bytes. Nothing that reads Parquet would know them for one.
  if (format === "parquet") return valueTextSql(value, type);
  return sql`(CASE WHEN ${isIpV4Sql(value)} THEN (${value})[13:16] ELSE ${value} END)`;
}
