import { writeFile } from "node:fs/promises";
import { type ColumnType, METADATA_TYPES } from "../../connectors/contract/column.ts";
import type { DocumentColumn } from "../../connectors/elasticsearch/documents/document-columns.ts";
import { DocumentReader, type Sinks } from "../../connectors/elasticsearch/documents/document-reader.ts";
import { ARCHIVED_METADATA } from "../../connectors/files/archive-layout.ts";
import { MAGIC } from "../../connectors/parquet/metadata/footer.ts";
import { Repetition } from "../../connectors/parquet/metadata/schema.ts";
import { Struct, Wire } from "../../connectors/parquet/metadata/thrift.ts";
import { Physical } from "../../connectors/parquet/metadata/value-kind.ts";
import { type SliceChunk, sliceFooter } from "../../connectors/parquet/slices/slice-footer.ts";
import { ColumnValues } from "./column-values.ts";

const UNCOMPRESSED = 0;
const UTF8 = 0;
/** Documents may have ids for keys. What gets no column is still in `_source`. */
export const MAX_UNMAPPED_COLUMNS = 1000;

/** A column that has values in a row group. */
export interface FilledColumn {
  readonly column: DocumentColumn;
  readonly isList: boolean;
}

/** Turns hits into columns, one row group after another. */
export class RowGroupBuilder {
  /** The mapped columns, and then the unmapped ones that were met. */
  readonly columns: DocumentColumn[];
  readonly metadata: readonly DocumentColumn[];
  /** Whether some unmapped field got no column. */
  hasOverflowed = false;
  readonly #counter = { row: 0 };
  readonly #values = new Map<DocumentColumn, ColumnValues>();
  readonly #byName: Map<string, DocumentColumn>;
  readonly #readers: readonly DocumentReader[];
  #unmapped = 0;

  constructor(mapped: readonly DocumentColumn[], schemas: number) {
    this.columns = [...mapped];
    this.#byName = new Map(mapped.map((column) => [column.name, column]));
    this.metadata = ARCHIVED_METADATA.map((name) => ({
      name,
      type: METADATA_TYPES.get(name) as ColumnType,
      fields: [],
    }));
    const sinks: Sinks = {
      of: (column) => this.#valuesOf(column),
      ofUnmapped: (column) => this.#unmappedValues(column),
      ofMetadata: (name) => this.#valuesOf(this.metadata.find((column) => column.name === name) as DocumentColumn),
    };
    this.#readers = Array.from({ length: schemas }, (_, schema) => new DocumentReader(mapped, schema, sinks));
  }

  get rows(): number {
    return this.#counter.row;
  }

  add(schema: number, bytes: Buffer, start: number, end: number): void {
    (this.#readers[schema] as DocumentReader).read(bytes, start, end);
    this.#counter.row++;
  }

  /** Writes the rows so far as a plain Parquet file, whose columns `c0`, `c1`, … are those given back, and starts anew. */
  async flush(path: string): Promise<FilledColumn[]> {
    const { rows } = this;
    const filled = [...this.#values].filter(([, { count }]) => count > 0);
    const buffers: Buffer[] = [Buffer.from(MAGIC)];
    let end = MAGIC.length;
    const chunks = filled.map(([, values]): SliceChunk => {
      const { parts, entries } = values.page(rows);
      const start = end;
      buffers.push(...parts);
      end = parts.reduce((offset, { length }) => offset + length, start);
      return {
        physical: values.physical,
        codec: UNCOMPRESSED,
        values: entries,
        uncompressedSize: end - start,
        start,
        end,
      };
    });
    const root = new Struct().set(4, Wire.binary, "group").set(5, Wire.i32, filled.length);
    const leaves = filled.map(([, { physical, isList }], at) =>
      new Struct()
        .set(1, Wire.i32, physical)
        .set(3, Wire.i32, isList ? Repetition.repeated : Repetition.optional)
        .set(4, Wire.binary, `c${at}`)
        .set(6, Wire.i32, physical === Physical.bytes ? UTF8 : undefined),
    );
    await writeFile(path, [...buffers, sliceFooter([root, ...leaves], [{ rows, chunks }])]);
    const columns = filled.map(([column, { isList }]) => ({ column, isList }));
    for (const values of this.#values.values()) values.clear();
    this.#counter.row = 0;
    return columns;
  }

  /** Frees the room that it kept for further groups. */
  release(): void {
    for (const values of this.#values.values()) values.clear();
  }

  #valuesOf(column: DocumentColumn): ColumnValues {
    const values = this.#values.get(column) ?? new ColumnValues(column.type, this.#counter);
    this.#values.set(column, values);
    return values;
  }

  #unmappedValues(column: DocumentColumn): ColumnValues | undefined {
    const known = this.#byName.get(column.name);
    // Where only other indices map it, a query gives null too.
    if (known) return known.fields.length === 0 ? this.#valuesOf(known) : undefined;
    if (this.#unmapped === MAX_UNMAPPED_COLUMNS) {
      this.hasOverflowed = true;
      return undefined;
    }
    this.#unmapped++;
    this.columns.push(column);
    this.#byName.set(column.name, column);
    return this.#valuesOf(column);
  }
}
