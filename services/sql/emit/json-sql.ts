import { type DuckDBType, DuckDBTypeId } from "@duckdb/node-api";
import { joinSql, type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import { once } from "../../../connectors/values/once.ts";
import { clockSql, offsetTextSql } from "../zone/clock-sql.ts";

/** A VARCHAR, or NULL for NULL. DuckDB writes it, so no digit is lost in JavaScript. */
export function jsonCellSql(value: Sql, type: DuckDBType, zone = "UTC", depth = 0): Sql {
  const item = sql`item${depth}`;
  const inner = (part: Sql, partType: DuckDBType): Sql =>
    sql`coalesce(${jsonCellSql(part, partType, zone, depth + 1)}, 'null')`;
  const each = (list: Sql, json: Sql): Sql =>
    sql`array_to_string(list_transform(${list}, lambda ${item}: ${json}), ',')`;
  const around = (open: Sql, parts: Sql, close: Sql): Sql =>
    sql`CASE WHEN ${value} IS NOT NULL THEN concat(${open}, ${parts}, ${close}) END`;
  switch (type.typeId) {
    // DuckDB folds `to_json` of the NULL type to a constant, and would never raise the `error()` beneath it.
    case DuckDBTypeId.SQLNULL:
    case DuckDBTypeId.BOOLEAN:
    case DuckDBTypeId.INTEGER:
    case DuckDBTypeId.BIGINT:
      return sql`${value}::VARCHAR`;
    case DuckDBTypeId.DECIMAL:
      if (type.width > type.scale) return sql`${value}::VARCHAR`;
      // DuckDB prints `.5` where the type has no room for a whole part.
      return sql`regexp_replace(${value}::VARCHAR, '^(-?)[.]', ${text(String.raw`\10.`)})`;
    case DuckDBTypeId.FLOAT:
    case DuckDBTypeId.DOUBLE:
      return sql`CASE WHEN isfinite(${value}) THEN ${value}::VARCHAR ELSE '"' || to_json(${value})::VARCHAR || '"' END`;
    case DuckDBTypeId.TIMESTAMP_TZ:
      return instantSql(
        sql`CASE WHEN isfinite(${value}) THEN make_timestamp(epoch_us(${value})) ELSE ${value}::TIMESTAMP END`,
        "%f",
        zone,
      );
    case DuckDBTypeId.TIMESTAMP:
    case DuckDBTypeId.TIMESTAMP_S:
    case DuckDBTypeId.TIMESTAMP_MS:
      return instantSql(sql`${value}::TIMESTAMP`, "%f", zone);
    case DuckDBTypeId.TIMESTAMP_NS:
      return instantSql(value, "%n", zone);
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.ARRAY:
      return around(sql`'['`, each(value, inner(item, type.valueType)), sql`']'`);
    case DuckDBTypeId.MAP: {
      const entry = sql`to_json(${item}.key::VARCHAR)::VARCHAR || ':' || ${inner(sql`${item}.value`, type.valueType)}`;
      return around(sql`'{'`, each(sql`map_entries(${value})`, entry), sql`'}'`);
    }
    case DuckDBTypeId.STRUCT: {
      const isNamed = type.entryNames.every((name) => name !== "");
      const members = type.entryTypes.map((member, at) => {
        const json = inner(sql`struct_extract_at(${value}, ${at + 1})`, member);
        return isNamed ? sql`${text(`${JSON.stringify(type.entryNames[at])}:`)}, ${json}` : json;
      });
      const parts = members.length > 0 ? joinSql(members, sql`, ',',`) : sql`''`;
      return isNamed ? around(sql`'{'`, parts, sql`'}'`) : around(sql`'['`, parts, sql`']'`);
    }
    default:
      return type.alias === "JSON" ? sql`json(${value})::VARCHAR` : sql`to_json(${value})::VARCHAR`;
  }
}

/** ISO 8601 with the zone's offset, and with three, six or nine digits of fraction. */
function instantSql(value: Sql, fraction: "%f" | "%n", zone: string): Sql {
  if (zone !== "UTC") {
    const type = fraction === "%n" ? "TIMESTAMP_NS" : "TIMESTAMP";
    return once(value, (instant) => {
      const clock = once(clockSql(instant, type, zone), (local) => instantSql(local, fraction, "UTC"));
      const offset = sql`coalesce(nullif(${offsetTextSql(instant, type, zone)}, '+00:00'), 'Z')`;
      return sql`replace(${clock}, 'Z', ${offset})`;
    });
  }
  // DuckDB garbles whatever follows %n in a format.
  const digits = sql`strftime(${value}, ${text(`%Y-%m-%dT%H:%M:%S.${fraction}`)})`;
  const printed = sql`${digits} || CASE WHEN isfinite(${value}) THEN 'Z' ELSE '' END`;
  const shortened = sql`replace(${printed}, '000Z', 'Z')`;
  return sql`('"' || ${fraction === "%n" ? sql`replace(${shortened}, '000Z', 'Z')` : shortened} || '"')`;
}
