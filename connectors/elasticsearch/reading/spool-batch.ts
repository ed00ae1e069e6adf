import { type ColumnType, SQL_TYPES } from "../../contract/column.ts";
import type { Spool } from "../../contract/query-context.ts";
import { filePath, type Sql, sql, text } from "../../contract/sql.ts";
import type { Batch } from "../../contract/table.ts";
import type { Omissions } from "../../support/omissions.ts";
import { spoolFile } from "../../support/spool-parts.ts";
import { extractFile, readExtractSql } from "../../text/extraction/extract-file.ts";
import type { Kind } from "../../text/extraction/kinds.ts";
import { ipFromTextSql, parseIp } from "../../values/ip.ts";
import { sortedListSql } from "../../values/ordering.ts";
import type { Received } from "../client/json.ts";

export type CellType = ColumnType | "whole_sum";

/**
 * A value spelled as doc values spell it: an instant is epoch milliseconds, with a fraction for `date_nanos`, and an ip
 * is text. Numbers may be text too.
 */
export type WireValue = Received;

/** How DuckDB reads a file of extracts. */
export interface Decoding {
  readonly kinds: readonly Kind[];
  /** SQL for each column's only value. */
  readonly cells: readonly Sql[];
}

/** Rows on their way to DuckDB. */
export interface EncodedRows {
  /** With a `decoding`, the pages of an extract. Without one, lines of the form `{"c0": value, "several1": [values], …}`, with addresses in hexadecimal. */
  readonly buffers: readonly Buffer[];
  readonly size: number;
  readonly rows: number;
  readonly decoding?: Decoding;
  /** Per column, whether a row has several values. */
  readonly lists: readonly boolean[];
  /** Per column, whether a row has any. */
  readonly filled: readonly boolean[];
}

/** The values of each column, by its position. A map may leave out those that have none. */
type WireRow = readonly (readonly WireValue[])[] | ReadonlyMap<number, readonly WireValue[]>;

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
export function chunksOfRows(rows: Iterable<WireRow>, types: readonly CellType[], bytes: number): EncodedRows[] {
  const chunks: EncodedRows[] = [];
  let lines: string[] = [];
  let lists: boolean[] = [];
  let filled: boolean[] = [];
  let length = 0;
  const cut = (): void => {
    if (lines.length > 0)
      chunks.push({ buffers: [Buffer.from(lines.join(""))], size: length, rows: lines.length, lists, filled });
    [lines, lists, filled, length] = [[], [], [], 0];
  };
  for (const row of rows) {
    const cells: string[] = [];
    for (const [at, values] of row.entries()) {
      const encode = types[at] === "ip" ? hexOfAddress : plainValue;
      if (values.length === 1) cells.push(`"c${at}":${JSON.stringify(encode(values[0] as WireValue))}`);
      else if (values.length > 1) cells.push(`"several${at}":${JSON.stringify(values.map(encode))}`);
    }
    const line = `{${cells.join(",")}}\n`;
    const lineBytes = Buffer.byteLength(line);
    if (length + lineBytes > bytes) cut();
    lines.push(line);
    length += lineBytes;
    for (const [at, values] of row.entries()) {
      if (values.length > 0) filled[at] = true;
      if (values.length > 1) lists[at] = true;
    }
  }
  cut();
  return chunks;
}

/** DuckDB takes milliseconds to plan the parsing of one column of addresses. */
function hexOfAddress(value: WireValue): string | null {
  const bytes = parseIp(String(value));
  return bytes ? Buffer.from(bytes).toString("hex") : null;
}

function plainValue(value: WireValue): unknown {
  if (Object.is(value, -0)) return "-0.0";
  return typeof value === "object" && value !== null && !Array.isArray(value) ? String(value) : value;
}

/** Writes chunks of one decoding to one file. Lists are sorted, but for text and the columns that are `ordered`. */
export async function spoolBatch(
  chunks: readonly EncodedRows[],
  types: readonly CellType[],
  spool: Spool,
  ordered: readonly boolean[] = [],
  omissions?: Omissions,
): Promise<Pick<Batch, "sql" | "narrow" | "lists" | "omitted" | "release">> {
  const decoding = chunks[0]?.decoding;
  const groups = chunks.map(({ rows, buffers }) => [{ keptRows: rows, pages: buffers }]);
  const content = decoding ? extractFile(decoding.kinds, groups) : chunks.flatMap(({ buffers }) => buffers);
  const file = await spoolFile(spool, content, decoding ? "parquet" : "ndjson");

  const omitted = omissions?.next((at) => chunks.some(({ filled }) => filled[at]));
  const lists = types.map((_, at) => !omitted?.[at] && chunks.some((chunk) => chunk.lists[at]));
  const selectWithout = (absent: readonly boolean[] | undefined): Sql => {
    const given = [...types.entries()].filter(([at]) => !absent?.[at]);
    const columns = given.map(([at, type]) => {
      const one = sql`hit.c${at}`;
      if (decoding) return sql`${extractedSql(decoding.cells[at] as Sql, type)} AS c${at}`;
      if (!lists[at])
        return wireTypeOf(type) === SQL_TYPES[type as ColumnType] ? sql`c${at}` : sql`${valueSql(one, type)} AS c${at}`;
      const values = sql`CASE WHEN ${one} IS NULL THEN hit.several${at} ELSE [${one}] END`;
      return sql`${listSql(values, type, ordered[at])} AS c${at}`;
    });
    const rows = decoding ? readExtractSql(file.path) : readLinesSql(file.path, chunks, given, lists);
    return sql`SELECT ${columns.length > 0 ? columns : sql`true AS present`} FROM ${rows} AS hit`;
  };
  const select = selectWithout(omitted);
  const unneeded = omissions?.narrowed(omitted);
  const narrow = unneeded && { of: select, sql: selectWithout(unneeded) };
  return { sql: select, narrow, lists, omitted, release: () => file.release() };
}

function readLinesSql(
  path: string,
  chunks: readonly EncodedRows[],
  columns: readonly [number, CellType][],
  lists: readonly boolean[],
): Sql {
  const declared = columns.flatMap(([at, type]) => [
    sql`c${at}: ${text(wireTypeOf(type))}`,
    ...(lists[at] ? [sql`several${at}: ${text(`${wireTypeOf(type)}[]`)}`] : []),
  ]);
  return sql`read_json(${filePath(path)}, format = 'newline_delimited', records = true,
    columns = {${declared.length > 0 ? declared : sql`absent: 'BOOLEAN'`}}, hive_partitioning = false,
    maximum_object_size = ${Math.max(...chunks.map(({ size }) => size), 1 << 20)})`;
}

function extractedSql(wire: Sql, type: CellType): Sql {
  return type === "ip" ? ipFromTextSql(sql`${wire}::VARCHAR`) : valueSql(wire, type);
}

function valueSql(wire: Sql, type: CellType): Sql {
  switch (type) {
    case "date":
      return sql`epoch_ms(${wire}::BIGINT)`;
    case "date_nanos":
      return sql`make_timestamp_ns((${wire}::DECIMAL(24, 6) * 1000000)::BIGINT)`;
    case "ip":
      return sql`unhex(${wire})`;
    case "whole_sum":
      return sql`${wire}::HUGEINT`;
    default:
      return sql`${wire}::${SQL_TYPES[type]}`;
  }
}

function listSql(wire: Sql, type: CellType, isOrdered = false): Sql {
  const values = sql`list_transform(${wire}, lambda wire: ${valueSql(sql`wire`, type)})`;
  return isOrdered || type === "text" || type === "whole_sum" ? values : sortedListSql(values, type);
}
