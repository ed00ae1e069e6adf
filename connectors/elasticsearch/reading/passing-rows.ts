import type { QueryContext } from "../../contract/query-context.ts";
import { sql } from "../../contract/sql.ts";
import type { ScanRequest } from "../../contract/table.ts";
import { narrowSqlOf, Omissions } from "../../support/omissions.ts";
import { cellsOfBatch } from "../../values/batch-cells.ts";
import { keepMatching } from "../../values/predicate-sql.ts";
import { type EncodedRows, spoolBatch } from "./spool-batch.ts";

/** How many of the rows pass the filters. Judging the hits themselves is surer and cheaper than a probe. */
export async function passingRows(
  chunks: readonly EncodedRows[],
  request: ScanRequest,
  { spool, database }: QueryContext,
): Promise<number> {
  const { columns, filters } = request;
  if (filters.length === 0) return chunks.reduce((total, { rows }) => total + rows, 0);
  const types = columns.map(({ type }) => type);
  const omissions = new Omissions(request);
  let total = 0;
  for (const chunk of chunks) {
    const batch = await spoolBatch([chunk], types, spool, [], omissions);
    try {
      const kept = keepMatching(narrowSqlOf(batch), filters, cellsOfBatch(columns, batch));
      total += Number((await database.rows(sql`SELECT count(*) FROM (${kept})`))[0]?.[0]);
    } finally {
      await batch.release();
    }
  }
  return total;
}
