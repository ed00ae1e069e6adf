import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { parquetWriteBuffer } from "hyparquet-writer";
import { decodeStruct, encodeStruct, Struct, Wire } from "../../../connectors/parquet/metadata/thrift.ts";
import { scratchFolder } from "../../support/scratch.ts";

const folder = scratchFolder();
const duckDb = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();
await duckDb.run("SET TimeZone = 'UTC'");
let written = 0;

/** A file that DuckDB wrote. */
export async function duckFile(select: string, options = "") {
  const path = join(folder, `${written++}.parquet`);
  await duckDb.run(`COPY (${select}) TO '${path}' (FORMAT parquet ${options && `, ${options}`})`);
  return readFile(path);
}

/** A file from another writer, which can add page indexes. */
export function pagedFile(options: Parameters<typeof parquetWriteBuffer>[0]) {
  return Buffer.from(parquetWriteBuffer(options));
}

export function times<T>(length: number, make: (at: number) => T) {
  return Array.from({ length }, (_, at) => make(at));
}

/** Text that does not compress. */
export function noise(seed: number, length = 32) {
  let state = Math.imul(seed + 1, 2654435761);
  return times(length, () => {
    state = Math.imul(state ^ (state >>> 15), 2246822519) + 374761393;
    return String.fromCharCode(97 + ((state >>> 8) % 26));
  }).join("");
}

function footerOf(file: Buffer) {
  const start = file.length - 8 - file.readUInt32LE(file.length - 8);
  return { start, footer: decodeStruct(file.subarray(start)).struct };
}

export function editFooter(file: Buffer, edit: (footer: Struct) => void) {
  const { start, footer } = footerOf(file);
  edit(footer);
  const bytes = encodeStruct(footer);
  return Buffer.concat([file.subarray(0, start), bytes, int32(bytes.length), Buffer.from("PAR1")]);
}

/** The ColumnMetaData of one column in each row group. */
export function chunksIn(footer: Struct, column: number) {
  return footer.structs(4).map((group) => group.structs(1)[column]?.struct(3) as Struct);
}

export function chunksOf(file: Buffer, column: number) {
  return chunksIn(footerOf(file).footer, column).map((chunk) => ({
    start: chunk.number(11) ?? (chunk.number(9) as number),
    size: chunk.number(7) as number,
  }));
}

export function columnBytes(file: Buffer, ...columns: number[]) {
  return columns.flatMap((column) => chunksOf(file, column)).reduce((total, { size }) => total + size, 0);
}

const STATISTICS_IDS = { oldMax: 1, oldMin: 2, nulls: 3, max: 5, min: 6, nans: 9 };

/** Replaces the statistics of the first column. */
export function withStatistics(file: Buffer, given: Partial<Record<keyof typeof STATISTICS_IDS, Buffer | number>>) {
  const statistics = new Struct();
  for (const [name, value] of Object.entries(given)) {
    const id = STATISTICS_IDS[name as keyof typeof STATISTICS_IDS];
    if (typeof value === "number") statistics.set(id, Wire.i64, value);
    else statistics.set(id, Wire.binary, value.toString("latin1"));
  }
  return editFooter(file, (footer) => {
    for (const chunk of chunksIn(footer, 0)) chunk.set(12, Wire.struct, statistics);
  });
}

export const int32 = (value: number) => Buffer.from(Int32Array.of(value).buffer);
export const double = (value: number) => Buffer.from(Float64Array.of(value).buffer);

/** INT96, which no writer at hand makes: twelve fixed bytes, retyped in the footer. */
export function int96File(epochNanos: bigint[]) {
  const day = 86_400_000_000_000n;
  const data = epochNanos.map((nanos) =>
    Buffer.concat([Buffer.from(BigInt64Array.of(nanos % day).buffer), int32(Number(nanos / day) + 2_440_588)]),
  );
  const file = pagedFile({
    columnData: [{ name: "x", data }],
    schema: [
      { name: "root", num_children: 1 },
      { name: "x", type: "FIXED_LEN_BYTE_ARRAY", type_length: 12, repetition_type: "OPTIONAL" },
    ],
  });
  return editFooter(file, (footer) => {
    for (const typed of [footer.structs(2)[1], ...chunksIn(footer, 0)]) typed?.set(1, Wire.i32, 3);
  });
}
