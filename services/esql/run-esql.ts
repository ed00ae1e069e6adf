import { createReadStream } from "node:fs";
import type { Namespace } from "../../catalog/namespace.ts";
import type { ColumnType } from "../../connectors/contract/column.ts";
import { sql } from "../../connectors/contract/sql.ts";
import type { JsonObject } from "../../connectors/contract/table.ts";
import { Execution } from "../engine/execution.ts";
import { explain } from "../engine/explain.ts";
import { cellOf } from "../engine/relation.ts";
import type { Session } from "../engine/session.ts";
import { spoolText } from "../engine/spooled-text.ts";
import type { Answer } from "../language/answer.ts";
import { compile, type EsqlRequest } from "./compile.ts";
import { nameOf } from "./emit/emitter.ts";
import { jsonRowSql } from "./emit/json-sql.ts";
import { orderBySql } from "./emit/order-sql.ts";

export type { EsqlRequest };

export async function runEsql(
  session: Session,
  namespace: Namespace,
  request: EsqlRequest,
): Promise<Answer<ColumnType>> {
  const { steps, columns, order, timeZone } = await compile(session, namespace, request);
  const execution = new Execution(session, steps);
  const spooled = await execution.result((rows) => {
    const cells = columns.map(({ attribute }) => ({ ...cellOf(rows, nameOf(attribute)), type: attribute.type }));
    // Every row gets a comma, and the reader skips the first.
    return spoolText(
      session,
      sql`SELECT ',' || ${jsonRowSql(cells, timeZone)} FROM (${rows.sql}) ${orderBySql(rows, order)}`,
    );
  });
  return {
    columns: columns.map(({ name, attribute }) => ({ name, type: attribute.type })),
    rowCount: spooled.lineCount,
    jsonRows: () => createReadStream(spooled.path, { start: 1 }),
    profile: () => execution.profile(),
  };
}

export async function explainEsql(session: Session, namespace: Namespace, request: EsqlRequest): Promise<JsonObject> {
  const { steps, columns } = await compile(session, namespace, request);
  return { columns: columns.map(({ name, attribute }) => ({ name, type: attribute.type })), ...(await explain(steps)) };
}
