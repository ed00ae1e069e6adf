import type { Scalar } from "../../contract/column.ts";
import { type Column, type ColumnType, SQL_TYPES, storedTypeOf, typeName } from "../../contract/column.ts";
import { type Sql, sql } from "../../contract/sql.ts";
import type { FileScan, FileSource } from "../../files/file-format.ts";
import {
  decimalAsDoubleSql,
  isRoundedSql,
  mayBeRounded,
  roundingWarning,
  warnsOfRounding,
} from "../../parquet/columns/decimal-sql.ts";
import { INSTANT_RANGES } from "../../parquet/columns/instant-range.ts";
import type { ColumnReading, Layout } from "../../parquet/columns/layout.ts";
import { nativeTypeOf } from "../../parquet/metadata/native-type.ts";
import type { Leaf } from "../../parquet/metadata/schema.ts";
import { NANOS_PER, type TimeUnit } from "../../parquet/metadata/value-kind.ts";
import { keepsOrder } from "../../parquet/pruning/statistics.ts";
import { type InstantType, isInstant, NANOS_PER_STEP, nanosPerUnit, TICKS } from "../../values/dates/instant.ts";
import { floorDivided, type TrinoSql, trino } from "../trino-sql.ts";
import type { ExternalTable } from "./external-table.ts";
import type { Extent } from "./families.ts";

/** Trino cannot do this as Sluice does. The message says why, for explain. */
export class Declined extends Error {}

/** How Trino holds a value of each type. Instants are counted from 1970 in steps of the type. */
const TRINO_TYPES: Readonly<Partial<Record<ColumnType, TrinoSql>>> = {
  boolean: trino`boolean`,
  null: trino`boolean`,
  integer: trino`bigint`,
  long: trino`bigint`,
  unsigned_long: trino`decimal(20, 0)`,
  double: trino`double`,
  keyword: trino`varchar`,
  text: trino`varchar`,
  date: trino`bigint`,
  date_micros: trino`bigint`,
  date_nanos: trino`bigint`,
};

/** One of a request's columns, as a statement sees it. */
export interface TrinoColumn {
  readonly column: Column;
  readonly cell: TrinoSql;
  readonly list: boolean;
  readonly extent: Extent;
  /** Turns the cell, or one of its elements, into a value of `TRINO_TYPES`. */
  value(stored: TrinoSql): TrinoSql;
  /** Set where `value` would not be exact: the stored value is sent, and DuckDB reads its text so. */
  readonly decodeStored?: (text: Sql) => Sql;
  /** For a timestamp, the nanoseconds in one of its stored units. */
  readonly tick?: bigint;
}

/** A `Scalar` as a value of `TRINO_TYPES`. */
export function trinoValue(value: Scalar, type: ColumnType): Scalar {
  return isInstant(type) ? ((value as bigint) * nanosPerUnit(type)) / NANOS_PER_STEP[type] : value;
}

export function trinoTypeOf({ name, type }: Column): TrinoSql {
  const found = TRINO_TYPES[type];
  if (!found) throw new Declined(`column [${name}] is of type [${type}], which Sluice does not send through Trino`);
  return found;
}

interface ColumnContext {
  readonly table: ExternalTable;
  readonly layout: Layout;
  readonly source: FileSource;
  readonly scan: FileScan;
}

export function storedColumn(
  column: Column,
  reading: ColumnReading,
  extent: Extent,
  { table, layout, source, scan }: ColumnContext,
): TrinoColumn {
  const { field, conversion } = reading;
  const declined = (why: string): Declined => new Declined(`column [${column.name}] ${why}`);
  const leaf = field.values;
  const cell = leaf && table.cells.get(leaf.index);
  if (!leaf || !cell) throw declined(whyNotInTable(leaf));
  if (field.list && field.note?.order) throw declined("holds lists that Sluice sorts as an index does");
  const native = nativeTypeOf(field, layout.schema)?.type;
  const wanted = storedTypeOf(column);
  if (!keepsOrder(reading) || (wanted && (wanted !== native || field.type !== column.type))) {
    throw declined(
      `is converted from [${typeName(field.type)}] to [${wanted ?? typeName(conversion.to)}], by rules that are Sluice's own`,
    );
  }

  const plain = { column, cell, list: field.list, extent };
  const { kind } = leaf;
  if (kind.name === "instant") {
    if (!isInRange(extent, column.type as InstantType)) {
      const range = INSTANT_RANGES[column.type as InstantType].description;
      throw declined(`may hold instants outside ${range}, as far as the files' statistics tell`);
    }
    const tick = kind.unit === "days" ? undefined : NANOS_PER[kind.unit];
    return { ...plain, tick, value: (stored) => instantValue(stored, kind.unit, column.type as InstantType) };
  }
  if (kind.name === "decimal" && (wanted || (column.type === "double" && mayBeRounded(kind)))) {
    if (!native || field.list) throw declined("is a list of decimals");
    const warn = (): null => {
      source.context.warn(roundingWarning(column.name, source.dataset, kind));
      return null;
    };
    const decodeStored = (text: Sql): Sql => {
      const value = sql`${text}::${native}`;
      if (wanted) return value;
      const warned = sql`CASE WHEN ${isRoundedSql(value, kind)} THEN ${source.context.database.script(warn, [])}::DOUBLE END`;
      return warnsOfRounding(reading.stored, scan)
        ? sql`coalesce(${warned}, ${decimalAsDoubleSql(value, kind)})`
        : decimalAsDoubleSql(value, kind);
    };
    return { ...plain, decodeStored, value: (stored) => stored };
  }
  if (column.type !== "double") return { ...plain, value: (stored) => unsigned(stored, leaf) };
  return { ...plain, value: (stored) => trino`CAST(${unsigned(stored, leaf)} AS double)` };
}

/** DuckDB's SQL for a value of `TRINO_TYPES` that arrived as text. */
export function decodedSql(text: Sql, type: ColumnType): Sql {
  if (type === "date") return sql`epoch_ms(${text}::BIGINT)`;
  return isInstant(type) ? TICKS[type].instant(sql`${text}::BIGINT`) : sql`${text}::${SQL_TYPES[type]}`;
}

function whyNotInTable(leaf: Leaf | undefined): string {
  switch (leaf?.kind.name) {
    case undefined:
      return "is a map, a variant or a nested list, which Trino would spell differently";
    case "int96":
      return "holds INT96 timestamps, which Trino shifts by the cluster's time zone";
    case "binary":
      return "holds bytes that are not marked as text, which Trino would spell differently";
    default:
      return "has a name, a Parquet type or an old kind of list that Trino's Hive tables do not take";
  }
}

function isInRange({ least, greatest }: Extent, type: InstantType): boolean {
  const { first, last } = INSTANT_RANGES[type];
  return least >= first / nanosPerUnit(type) && greatest <= last / nanosPerUnit(type);
}

function instantValue(stored: TrinoSql, unit: TimeUnit, type: InstantType): TrinoSql {
  const ticks = unit === "days" ? trino`date_diff('day', DATE '1970-01-01', ${stored})` : stored;
  const [from, to] = [NANOS_PER[unit], NANOS_PER_STEP[type]];
  if (from === to) return ticks;
  return from > to ? trino`(${ticks} * ${from / to})` : floorDivided(ticks, to / from);
}

/** Trino has no unsigned types, and reads their upper halves as negative. */
function unsigned(stored: TrinoSql, { kind }: Leaf): TrinoSql {
  if (kind.name !== "integer" || kind.signed || kind.bits < 32) return stored;
  if (kind.bits === 32) return trino`bitwise_and(CAST(${stored} AS bigint), ${2 ** 32 - 1})`;
  return trino`CAST(${stored} + IF(${stored} < 0, ${2n ** 64n}, 0) AS decimal(20, 0))`;
}
