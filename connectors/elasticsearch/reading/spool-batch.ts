import { writeFile } from "node:fs/promises";
import { type ColumnType, SQL_TYPES } from "../../contract/column.ts";
import type { Spool } from "../../contract/query-context.ts";
import { filePath, type Sql, sql, text } from "../../contract/sql.ts";
import type { Batch } from "../../contract/table.ts";
import { ipFromTextSql } from "../../contract/values/ip.ts";
import { sortedListSql } from "../../contract/values/ordering.ts";
import type { Received } from "../client/json.ts";

export type CellType = ColumnType | "whole_sum";

/**
 * A value spelled as doc values spell it: an instant is epoch milliseconds, with a fraction for `date_nanos`, and an ip
 * is text. Numbers may be text too.
 */
export type WireValue = Received;

/** How DuckDB reads a file with one JSON object a line. */
export interface Decoding {
  readonly keys: ReadonlyMap<string, Sql>;
  /** SQL for each column's only value. */
  readonly cells: readonly Sql[];
}

/** Rows on their way to DuckDB. */
export interface Chunk {
  readonly lines: Buffer;
  readonly rows: number;
  /** Without one, each line is `{"c0": [values], …}`. */
  readonly decoding?: Decoding;
  /** Per column, whether a row has several values. */
  readonly lists: readonly boolean[];
}

/** A batch is held in memory while it fills. */
const LARGEST_BATCH = 16 * 1024 * 1024;

export function batchBytesOf(spool: Spool): number {
  return Math.min(spool.batchBytes, LARGEST_BATCH);
}

export function wireTypeOf(type: CellType): Sql {
  if (type === "date" || type === "whole_sum") return sql`BIGINT`;
  return type === "date_nanos" || type === "ip" ? sql`VARCHAR` : SQL_TYPES[type];
}

/** Each chunk is at most `bytes` long, unless one row is longer. */
export function chunksOfRows(rows: Iterable<readonly (readonly WireValue[])[]>, bytes: number): Chunk[] {
  const chunks: Chunk[] = [];
  let lines: string[] = [];
  let lists: boolean[] = [];
  let length = 0;
  const cut = (): void => {
    if (lines.length > 0) chunks.push({ lines: Buffer.from(lines.join("")), rows: lines.length, lists });
    [lines, lists, length] = [[], [], 0];
  };
  for (const row of rows) {
    const cells = row.map(
      (values, at) => `"c${at}":${values.length === 0 ? "null" : JSON.stringify(values.map(plainValue))}`,
    );
    const line = `{${cells.join(",")}}\n`;
    const lineBytes = Buffer.byteLength(line);
    if (length + lineBytes > bytes) cut();
    lines.push(line);
    length += lineBytes;
    for (const [at, values] of row.entries()) if (values.length > 1) lists[at] = true;
  }
  cut();
  return chunks;
}

function plainValue(value: WireValue): unknown {
  if (Object.is(value, -0)) return "-0.0";
  return typeof value === "object" && value !== null && !Array.isArray(value) ? String(value) : value;
}

/** Writes chunks of one decoding to one file. */
export async function spoolBatch(
  chunks: readonly Chunk[],
  types: readonly CellType[],
  spool: Spool,
): Promise<Pick<Batch, "sql" | "lists" | "release">> {
  const sizes = chunks.map(({ lines }) => lines.length);
  const file = await spool.reserve(
    sizes.reduce((total, size) => total + size),
    "ndjson",
  );
  try {
    await writeFile(
      file.path,
      chunks.map(({ lines }) => lines),
    );
  } catch (error) {
    await file.release();
    throw error;
  }

  const lists = types.map((_, at) => chunks.some((chunk) => chunk.lists[at]));
  const { keys, cells } = chunks[0]?.decoding ?? rowDecoding(types);
  const columns = types.map((type, at) => {
    const cell = lists[at] ? listSql(sql`hit.c${at}`, type) : valueSql(cells[at] as Sql, type);
    return sql`${cell} AS c${at}`;
  });
  const declared = [...keys].map(([key, type]) => sql`${text(key)}: ${text(type)}`);
  const rows = sql`read_json(${filePath(file.path)}, format = 'newline_delimited', records = true, columns = {${declared}},
    hive_partitioning = false, maximum_object_size = ${Math.max(...sizes, 1 << 20)})`;
  const select = sql`SELECT ${columns.length > 0 ? columns : sql`true AS present`} FROM ${rows} AS hit`;
  return { sql: select, lists, release: () => file.release() };
}

function rowDecoding(types: readonly CellType[]): Decoding {
  const keys = types.map((type, at): [string, Sql] => [`c${at}`, sql`${wireTypeOf(type)}[]`]);
  return {
    keys: new Map(keys.length > 0 ? keys : [["c0", sql`BOOLEAN`]]),
    cells: types.map((_, at) => sql`hit.c${at}[1]`),
  };
}

function valueSql(wire: Sql, type: CellType): Sql {
  switch (type) {
    case "date":
      return sql`epoch_ms(${wire}::BIGINT)`;
    case "date_nanos":
      return sql`make_timestamp_ns((${wire}::DECIMAL(24, 6) * 1000000)::BIGINT)`;
    case "ip":
      return ipFromTextSql(sql`${wire}::VARCHAR`);
    case "whole_sum":
      return sql`${wire}::HUGEINT`;
    default:
      return sql`${wire}::${SQL_TYPES[type]}`;
  }
}

function listSql(wire: Sql, type: CellType): Sql {
  const values = sql`list_transform(${wire}, lambda wire: ${valueSql(sql`wire`, type)})`;
  return type === "text" || type === "whole_sum" ? values : sortedListSql(values, type);
}
