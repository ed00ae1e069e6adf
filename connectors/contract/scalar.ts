import { type ColumnType, SQL_TYPES } from "./column.ts";
import { blob, type Sql, sql, text } from "./sql.ts";

/**
 * One value outside DuckDB. Whole numbers of every width are `bigint`, as are `date` (epoch milliseconds) and
 * `date_nanos` (epoch nanoseconds). A double is a `number`, an ip its 16 bytes, a vector a `Float32Array`.
 */
export type Scalar = boolean | bigint | number | string | Uint8Array | Float32Array;

export function scalarSql(value: Scalar | null, type: ColumnType): Sql {
  if (value === null) return sql`NULL::${SQL_TYPES[type]}`;
  if (value instanceof Uint8Array) return blob(value);
  if (value instanceof Float32Array) return sql`[${[...value].map(doubleSql)}]::FLOAT[]`;
  switch (typeof value) {
    case "string":
      return text(value);
    case "boolean":
      return value ? sql`true` : sql`false`;
    case "number":
      return doubleSql(value);
    case "bigint":
      if (type === "date") return sql`epoch_ms(${value}::BIGINT)`;
      if (type === "date_nanos") return sql`make_timestamp_ns(${value}::BIGINT)`;
      return sql`${value}::${SQL_TYPES[type]}`;
  }
}

/** Goes through text, since a bare `0.1` would be a DECIMAL and `-0` would lose its sign. */
function doubleSql(value: number): Sql {
  return sql`${text(Object.is(value, -0) ? "-0" : String(value))}::DOUBLE`;
}

/** Orders two values of one type as DuckDB does: strings by UTF-8 bytes, NaN above every number. */
export function compareScalars(a: Scalar, b: Scalar): number {
  if (typeof a === "string" && typeof b === "string") return Buffer.compare(Buffer.from(a), Buffer.from(b));
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return a < b ? -1 : a > b ? 1 : 0;
}
