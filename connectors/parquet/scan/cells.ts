import { type Column, SQL_TYPES, storedTypeOf } from "../../contract/column.ts";
import type { Cell } from "../../contract/predicate.ts";
import { type Sql, sql } from "../../contract/sql.ts";
import { convertValueSql } from "../../files/conversion/convert-value.ts";
import type { ColumnOrigin } from "../../files/file-format.ts";
import { emptyCell } from "../../values/batch-cells.ts";
import { exactCastSql } from "../../values/exact-cast.ts";
import { sortedListSql } from "../../values/ordering.ts";
import { nullableListSql, scalarSql } from "../../values/scalar.ts";
import { type Doubts, eachValue, trustedSql, typedSql } from "../columns/field-sql.ts";
import type { ColumnReading } from "../columns/layout.ts";
import { type ColumnChunk, chunkOf } from "../metadata/footer.ts";
import { nativeTypeOf } from "../metadata/native-type.ts";
import { storedBounds } from "../metadata/stored-bounds.ts";
import { isInRange, mayHoldNaN } from "../pruning/statistics.ts";
import { PART, type ReadableRows } from "./readable-rows.ts";
import type { Selection } from "./selection.ts";

const MANY_ROWS = 50_000;
const BYTES_OF_REPEATED_TEXT = 3;

/** SQL for the cells of selections that share a layout. */
export class Cells {
  readonly #selections: readonly Selection[];
  readonly #rows: ReadableRows;
  readonly #doubts = new Map<ColumnReading, Doubts>();

  constructor(selections: readonly Selection[], rows: ReadableRows) {
    this.#selections = selections;
    this.#rows = rows;
  }

  readingOf(origin: ColumnOrigin): ColumnReading | undefined {
    return origin.kind === "stored" ? this.#selections[0]?.layout.readings.get(origin.path) : undefined;
  }

  /** In the column's own type. A value that does not convert is null. */
  final(column: Column, origin: ColumnOrigin): Cell {
    if (origin.kind === "constant") return { sql: this.#constantSql(column, origin.index), list: false };
    const reading = this.readingOf(origin);
    const stored = storedTypeOf(column);
    if (stored) return { sql: reading ? this.#storedSql(reading, stored) : sql`NULL::${stored}`, list: false };
    if (!reading) return emptyCell(column);
    const { field, conversion } = reading;
    const cell = eachValue(field, this.unconverted(reading), (value) => convertValueSql(value, conversion));
    if (!field.list) return { sql: cell, list: false };
    const order = column.role === "data" && column.asWritten ? undefined : field.note?.order;
    const present =
      order === "distinct"
        ? sql`list_distinct(${cell})`
        : sql`list_filter(${cell}, lambda element: element IS NOT NULL)`;
    return { sql: sql`nullif(${order ? sortedListSql(present, column.type) : present}, [])`, list: true };
  }

  /** As stored, if that is in the column's native type, and `final` only widens it. */
  native(column: Column, origin: ColumnOrigin): Sql | undefined {
    const reading = this.readingOf(origin);
    const native = column.role === "data" ? column.native : undefined;
    if (!reading || !native || native.stored || native.type === SQL_TYPES[column.type]) return undefined;
    const { field, conversion, factor } = reading;
    const { schema } = (this.#selections[0] as Selection).layout;
    const isPlain = field.values && !field.list && !factor && conversion.from === conversion.to;
    if (!isPlain || nativeTypeOf(field, schema)?.type !== native.type) return undefined;
    const doubts = this.doubtsOf(reading);
    return doubts.range ? undefined : sql`${trustedSql(field, doubts)}::${native.type}`;
  }

  /** In the type `reading.conversion.from`. */
  unconverted(reading: ColumnReading): Sql {
    return typedSql(reading, this.doubtsOf(reading));
  }

  /** Whether it is many rows of text with few different values. Only a small dictionary makes text so short. */
  repeatsText({ field: { values: leaf, list }, conversion }: ColumnReading): boolean {
    if (!leaf || list || conversion.from !== "keyword" || this.#selections.some(({ route }) => route === "whole"))
      return false;
    let [rows, bytes] = [0, 0];
    for (const { group } of this.#selections) {
      rows += group.rows;
      bytes += chunkOf(group, leaf).uncompressedSize;
    }
    return rows >= MANY_ROWS && bytes <= rows * BYTES_OF_REPEATED_TEXT;
  }

  doubtsOf(reading: ColumnReading): Doubts {
    const doubts = this.#doubts.get(reading) ?? this.#findDoubts(reading);
    this.#doubts.set(reading, doubts);
    return doubts;
  }

  #findDoubts(reading: ColumnReading): Doubts {
    const leaf = reading.field.values;
    if (!leaf) return { range: false, bounds: false };
    const failsSomewhere = (check: (chunk: ColumnChunk) => unknown): boolean =>
      this.#selections.some(({ group, route }) => route === "whole" || !check(chunkOf(group, leaf)));
    return {
      range: reading.instant !== undefined && failsSomewhere((chunk) => isInRange(reading, chunk)),
      bounds: failsSomewhere((chunk) => storedBounds(leaf, chunk) && !mayHoldNaN(leaf, chunk)),
    };
  }

  #storedSql(reading: ColumnReading, type: Sql): Sql {
    const { layout, object } = this.#selections[0] as Selection;
    const value = trustedSql(reading.field, this.doubtsOf(reading));
    if (nativeTypeOf(reading.field, layout.schema)?.type === type) return sql`${value}::${type}`;
    return exactCastSql(value, type, `Column [${reading.stored.column.name}] of [${object.uri}]`);
  }

  #constantSql({ type }: Column, index: number): Sql {
    const values = this.#rows.parts.map(({ constants }) => constants[index] ?? null);
    const [first = null] = values;
    if (values.every((value) => value === first)) return scalarSql(first, type);
    return sql`${nullableListSql(values, type)}[${PART} + 1]`;
  }
}
