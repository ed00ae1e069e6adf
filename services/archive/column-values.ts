import { type ColumnType, SQL_TYPES } from "../../connectors/contract/column.ts";
import { type Sql, sql } from "../../connectors/contract/sql.ts";
import { numberOf } from "../../connectors/elasticsearch/client/json.ts";
import type { ValueSink } from "../../connectors/elasticsearch/documents/document-reader.ts";
import type { WireValue } from "../../connectors/elasticsearch/reading/spool-batch.ts";
import { Physical } from "../../connectors/parquet/metadata/value-kind.ts";
import { dataPageParts } from "../../connectors/text/extraction/extract-file.ts";

/** Shorter strings are copied byte by byte, which is quicker than a call into Node. */
const SHORT_STRING = 48;
const TWO_TO_32 = 2 ** 32;

/** The row that values are being added to. */
export interface RowCounter {
  row: number;
}

/** The values that one column has in a row group, as Parquet's plain encoding has them. Rows without any cost nothing. */
export class ColumnValues implements ValueSink {
  readonly type: ColumnType;
  /** Whether a row had an array, or several values. */
  isList = false;
  count = 0;
  readonly #counter: RowCounter;
  #bytes = Buffer.alloc(0);
  #view = new DataView(this.#bytes.buffer);
  #length = 0;
  /** The row of each value. */
  #rows = new Int32Array(0);

  constructor(type: ColumnType, counter: RowCounter) {
    this.type = type;
    this.#counter = counter;
  }

  get physical(): number {
    return physicalOf(this.type);
  }

  noteArray(): void {
    this.isList = true;
  }

  addBytes(bytes: Buffer, start: number, end: number): void {
    const length = end - start;
    const at = this.#next(4 + length) + 4;
    const own = this.#bytes;
    this.#view.setInt32(at - 4, length, true);
    if (length > SHORT_STRING) bytes.copy(own, at, start, end);
    else for (let offset = 0; offset < length; offset++) own[at + offset] = bytes[start + offset] as number;
  }

  add(value: WireValue): void {
    switch (this.type) {
      case "boolean":
        this.#addWhole(Number(String(value) === "true"));
        break;
      case "integer":
      case "long":
      case "unsigned_long":
      case "date":
        this.#addWhole(typeof value === "number" ? value : BigInt(String(value)));
        break;
      case "date_nanos": {
        // A `date` of another index may lie outside the range, and is then only in `_source`.
        const nanos = nanosOf(String(value));
        if (BigInt.asIntN(64, nanos) === nanos) this.#addWhole(nanos);
        break;
      }
      case "double":
        this.#addDouble(numberOf(value));
        break;
      case "dense_vector":
        this.isList = true;
        for (const element of value as readonly number[]) this.#addDouble(element);
        break;
      default: {
        const text = String(value);
        const length = Buffer.byteLength(text);
        const at = this.#next(4 + length);
        this.#view.setInt32(at, length, true);
        this.#bytes.write(text, at + 4);
      }
    }
  }

  /** A page of `rows` rows, and the number of its entries. It is valid until `clear`. */
  page(rows: number): { parts: Buffer[]; entries: number } {
    const rowOf = this.#rows.subarray(0, this.count);
    const room = Math.ceil((rows + (this.isList ? this.count : 0)) / 8);
    const [repeats, defined] = [Buffer.alloc(room), Buffer.alloc(room)];
    const set = (bits: Buffer, entry: number): void => {
      bits[entry >> 3] = (bits[entry >> 3] as number) | (1 << (entry & 7));
    };
    let extra = 0;
    for (let at = 0; at < rowOf.length; at++) {
      const row = rowOf[at] as number;
      if (at > 0 && rowOf[at - 1] === row) set(repeats, row + ++extra);
      set(defined, row + extra);
    }
    const entries = rows + extra;
    const levels = (this.isList ? [repeats, defined] : [defined]).map((bits) =>
      bits.subarray(0, Math.ceil(entries / 8)),
    );
    return { parts: dataPageParts(entries, levels, this.#bytes.subarray(0, this.#length)), entries };
  }

  clear(): void {
    // Room is kept for the next group, but not what an earlier one needed.
    if (this.#length < this.#bytes.length / 16) {
      [this.#bytes, this.#rows] = [Buffer.alloc(0), new Int32Array(0)];
      this.#view = new DataView(this.#bytes.buffer);
    }
    this.count = 0;
    this.#length = 0;
    this.isList = false;
  }

  #addWhole(value: number | bigint): void {
    const at = this.#next(8);
    if (typeof value === "bigint") this.#view.setBigInt64(at, value, true);
    else {
      this.#view.setInt32(at, value | 0, true);
      this.#view.setInt32(at + 4, Math.floor(value / TWO_TO_32), true);
    }
  }

  #addDouble(value: number): void {
    const at = this.#next(8);
    this.#view.setFloat64(at, value, true);
  }

  /** Makes room for a value of this many bytes, and gives its offset. */
  #next(bytes: number): number {
    const at = this.#length;
    this.#length += bytes;
    if (this.#length > this.#bytes.length) {
      // Memory that is never written to is never taken.
      const larger = Buffer.allocUnsafeSlow(4 * this.#length + 256);
      this.#bytes.copy(larger, 0, 0, at);
      this.#bytes = larger;
      this.#view = new DataView(larger.buffer);
    }
    if (this.count === this.#rows.length) {
      const larger = new Int32Array(2 * this.count + 32);
      larger.set(this.#rows);
      this.#rows = larger;
    }
    const { row } = this.#counter;
    if (this.count > 0 && this.#rows[this.count - 1] === row) this.isList = true;
    this.#rows[this.count++] = row;
    return at;
  }
}

function physicalOf(type: ColumnType): number {
  if (type === "double" || type === "dense_vector") return Physical.double;
  return SQL_TYPES[type] === SQL_TYPES.keyword || type === "ip" ? Physical.bytes : Physical.int64;
}

/** From epoch milliseconds with a fraction. */
function nanosOf(millis: string): bigint {
  const [whole = "", fraction = ""] = millis.split(".");
  return BigInt(whole + fraction.padEnd(6, "0").slice(0, 6));
}

/** The type in which an archive holds one value. Addresses are text, which every reader can show. */
export function archivedTypeOf(type: ColumnType, native: Sql | undefined): Sql {
  if (type === "date") return sql`TIMESTAMP_MS`;
  if (type === "dense_vector") return sql`FLOAT`;
  return physicalOf(type) === Physical.bytes ? sql`VARCHAR` : (native ?? SQL_TYPES[type]);
}

/** One value of a page, in the type in which an archive holds it. */
export function archivedValueSql(value: Sql, type: ColumnType, native: Sql | undefined): Sql {
  if (type === "date") return sql`epoch_ms(${value})::TIMESTAMP_MS`;
  if (type === "date_nanos") return sql`make_timestamp_ns(${value})`;
  if (type === "unsigned_long") return sql`(${value}::HUGEINT & ${2n ** 64n - 1n})::UBIGINT`;
  return sql`${value}::${archivedTypeOf(type, native)}`;
}
