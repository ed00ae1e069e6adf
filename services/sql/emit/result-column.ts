import { type DuckDBType, DuckDBTypeId } from "@duckdb/node-api";
import { identifier, printedByDuckDb, type Sql, sql } from "../../../connectors/contract/sql.ts";
import { once } from "../../../connectors/values/once.ts";
import type { Relation } from "../../engine/relation.ts";
import { nullCell, type ResultColumn } from "../../language/answer.ts";
import type { DescribedColumn } from "../planner.ts";
import { jsonCellSql } from "./json-sql.ts";

/** `rows` has them as `c0`, `c1`, … unless they are null in all. */
export function resultColumns(columns: readonly DescribedColumn[], rows: Relation, zone = "UTC"): ResultColumn[] {
  const nulls = new Map<string, ResultColumn["cell"]>();
  return columns.map((column, at) => {
    if (rows.columns.has(sql`c${at}`)) return resultColumn(column, sql`c${at}`, zone);
    const { name, typeName, type } = column;
    const cell = nulls.get(typeName) ?? nullCell(storedType(type) ?? printedByDuckDb(typeName));
    nulls.set(typeName, cell);
    return { name, type: typeName, cell, omitted: true };
  });
}

function resultColumn({ name, typeName, type }: DescribedColumn, value: Sql, zone: string): ResultColumn {
  const json = jsonCellSql(value, type, zone);
  const unquoted = (cell: Sql): Sql => sql`CASE WHEN starts_with(${cell}, '"') THEN ${cell} ->> '$' ELSE ${cell} END`;
  const stored = storedType(type);
  return {
    name,
    type: typeName,
    cell: {
      json,
      text: type.typeId === DuckDBTypeId.VARCHAR ? sql`${value}::VARCHAR` : once(json, unquoted),
      string: typeName === "VARCHAR" ? value : undefined,
      native: stored ? sql`${value}::${stored}` : value,
    },
  };
}

/** The type to cast to first, if Parquet would round or drop a part of this one. */
function storedType(type: DuckDBType): Sql | undefined {
  const orOwn = (inner: DuckDBType): Sql => storedType(inner) ?? printedByDuckDb(inner.alias ?? inner.toString());
  switch (type.typeId) {
    case DuckDBTypeId.HUGEINT:
    case DuckDBTypeId.UHUGEINT:
      return sql`DECIMAL(38, 0)`;
    case DuckDBTypeId.INTERVAL:
    case DuckDBTypeId.TIME_TZ:
    case DuckDBTypeId.BIT:
    case DuckDBTypeId.BIGNUM:
    case DuckDBTypeId.UNION:
      return sql`VARCHAR`;
    case DuckDBTypeId.VARIANT:
      return sql`JSON`;
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.ARRAY:
      return storedType(type.valueType) && sql`${orOwn(type.valueType)}[]`;
    case DuckDBTypeId.MAP: {
      const parts = [type.keyType, type.valueType];
      return parts.some(storedType) ? sql`MAP(${parts.map(orOwn)})` : undefined;
    }
    case DuckDBTypeId.STRUCT: {
      if (!type.entryTypes.some(storedType)) return undefined;
      const nameAt = (at: number): Sql => identifier(type.entryNames[at] || `element${at + 1}`);
      return sql`STRUCT(${type.entryTypes.map((member, at) => sql`${nameAt(at)} ${orOwn(member)}`)})`;
    }
    default:
      return undefined;
  }
}
