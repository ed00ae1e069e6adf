import type { DuckDBBlobValue } from "@duckdb/node-api";
import { type Sql, sql, text } from "../../connectors/contract/sql.ts";
import type { Session } from "../engine/session.ts";
import { type SpooledRows, spoolChunks, spoolFewLines, spoolText } from "../engine/spooled-text.ts";
import { FEW_ROWS, type ResultColumn, type ResultTable } from "./answer.ts";
import { fieldsSql, gapsOf, isSparse, joinedFieldsSql, type LineLayout, sparseLineSql, wideRowSql } from "./lines.ts";

/** So many may have their nulls filled in by JavaScript. DuckDB would copy that text several times. */
const FEW_SPARSE_ROWS = 1000;
const CHUNK_LENGTH = 1024 * 1024;
/** No JSON text has this byte as it is. */
const FIELD_END = 1;

const JSON_FIELDS: Pick<LineLayout, "nullField" | "cell" | "field"> = {
  nullField: "null",
  cell: ({ cell }) => ({ sql: cell.string ?? cell.json, isMarked: cell.string !== undefined }),
  field: (cell, isString) =>
    sql`coalesce(CASE WHEN ${isString} THEN to_json(${cell})::VARCHAR ELSE ${cell} END, 'null')`,
};

const AS_OBJECT: LineLayout = {
  ...JSON_FIELDS,
  before: ({ name }, at) => `${at > 0 ? "," : "{"}${JSON.stringify(name)}:`,
  end: "}",
};

function asArray(opening: string): LineLayout {
  return { ...JSON_FIELDS, before: (_, at) => (at > 0 ? "," : opening), end: "]" };
}

/** An array for each row. Every row gets a comma before it, and a reader skips the first. */
export function spoolJsonRows(session: Session, table: ResultTable): Promise<SpooledRows> {
  const { columns, from, maxRows = Number.POSITIVE_INFINITY } = table;
  if (isSparse(columns)) return spoolSparse(session, table, asArray(",["));
  const line = sql`',' || ${jsonRowSql(columns)}`;
  return maxRows <= FEW_ROWS ? spoolFewLines(session, line, from) : spoolText(session, sql`SELECT ${line} ${from}`);
}

/** An object for each row. */
export function spoolJsonObjects(session: Session, table: ResultTable): Promise<SpooledRows> {
  const { columns, from } = table;
  if (isSparse(columns)) return spoolSparse(session, table, AS_OBJECT);
  const members = fieldsSql(
    columns,
    "",
    (column, at) => sql`${text(AS_OBJECT.before(column, at))}, ${jsonValueSql(column)}`,
    (column, at) => `${AS_OBJECT.before(column, at)}null`,
  );
  const line = columns.length === 0 ? text("{}") : wideRowSql(sql`concat(${members}, '}')`, columns);
  return spoolText(session, sql`SELECT ${line} ${from}`);
}

export function jsonRowSql(columns: readonly ResultColumn[]): Sql {
  if (columns.length === 0) return sql`'[]'`;
  if (isSparse(columns)) return sparseLineSql(columns, asArray("["));
  const fields = fieldsSql(columns, ",", jsonValueSql, () => "null");
  return wideRowSql(sql`concat('[', concat_ws(',', ${fields}), ']')`, columns);
}

export function jsonValueSql({ cell }: ResultColumn): Sql {
  return sql`coalesce(${cell.json}, 'null')`;
}

async function spoolSparse(session: Session, table: ResultTable, layout: LineLayout): Promise<SpooledRows> {
  const { columns, from, maxRows = Number.POSITIVE_INFINITY } = table;
  if (maxRows > FEW_SPARSE_ROWS) return spoolText(session, sql`SELECT ${sparseLineSql(columns, layout)} ${from}`);
  const fields = joinedFieldsSql(columns, layout, String.fromCharCode(FIELD_END));
  const rows = await session.database.rows(sql`SELECT encode(${fields}) ${from}`);
  const gaps = gapsOf(columns, { ...layout, end: `${layout.end}\n` }).map((gap) => Buffer.from(gap));
  const given = rows.map(([blob]) => (blob as DuckDBBlobValue).bytes);
  return spoolChunks(session, withGaps(given, gaps), "txt", rows.length);
}

/** Lines in which a gap stands before each of a row's fields, and after the last. */
function* withGaps(rows: readonly Uint8Array[], gaps: readonly Buffer[]): Generator<Buffer> {
  const gapBytes = gaps.reduce((total, { length }) => total + length, 0);
  let [chunk, end] = [Buffer.alloc(0), 0];
  const addGap = (nth: number): void => {
    chunk.set(gaps[nth] as Buffer, end);
    end += (gaps[nth] as Buffer).length;
  };
  for (const fields of rows) {
    if (end + gapBytes + fields.length > chunk.length) {
      if (end > 0) yield chunk.subarray(0, end);
      [chunk, end] = [Buffer.allocUnsafe(Math.max(CHUNK_LENGTH, gapBytes + fields.length)), 0];
    }
    let nth = 0;
    addGap(nth++);
    for (let at = 0; at < fields.length; at++) {
      if (fields[at] === FIELD_END) addGap(nth++);
      else chunk[end++] = fields[at] as number;
    }
    addGap(nth);
  }
  yield chunk.subarray(0, end);
}

export function* inChunks(texts: Iterable<string>): Generator<Buffer> {
  let chunk = "";
  for (const each of texts) {
    chunk += each;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield Buffer.from(chunk);
    chunk = "";
  }
  yield Buffer.from(chunk);
}
