import type { Namespace } from "../../catalog/namespace.ts";
import { sql } from "../../connectors/contract/sql.ts";
import type { JsonObject } from "../../connectors/contract/table.ts";
import { Execution } from "../engine/execution.ts";
import { explain } from "../engine/explain.ts";
import type { Relation } from "../engine/relation.ts";
import { writeInParts } from "../engine/result-parts.ts";
import type { Session } from "../engine/session.ts";
import type { PreparedQuery, ResultTable } from "../language/answer.ts";
import type { SqlRequest } from "./compilation.ts";
import { type CompiledSql, compile } from "./compile.ts";
import { Percentiles } from "./emit/percentiles.ts";
import { resultColumns } from "./emit/result-column.ts";
import { LateLists } from "./sources/late-lists.ts";
import { widenAfter } from "./sources/open-schemas.ts";

export type { SqlRequest };

export async function prepareSql(session: Session, namespace: Namespace, request: SqlRequest): Promise<PreparedQuery> {
  const compiled = await compile(session, namespace, request);
  const { steps, columns, maxRows, roles } = compiled;
  const execution = new Execution(session, steps);
  const tableOf = (rows: Relation): ResultTable => ({
    columns: resultColumns(columns, rows, request.timeZone),
    from: sql`FROM (${rows.sql})`,
    maxRows: compiled.isOneRow ? 1 : maxRows,
  });
  async function fail(error: unknown): Promise<never> {
    throw await failureOf(error, compiled, session);
  }
  return {
    run: (read) => execution.result((rows) => read(tableOf(rows))).catch(fail),
    runInParts: (write) => writeInParts(execution, steps, (rows, isFirst) => write(tableOf(rows), isFirst)).catch(fail),
    profile: () => execution.profile(),
    roles,
    maxRows,
  };
}

/** The error to tell of a statement that failed as it ran. Throws `ReplanError` if another attempt may do better. */
export async function failureOf(error: unknown, { steps, errors }: CompiledSql, session: Session): Promise<unknown> {
  LateLists.of(session.findings).surveyAfter(error);
  Percentiles.of(session.findings).spillAfter(error);
  await widenAfter(error, steps);
  return errors.explain(error, "illegal_argument_exception");
}

export async function explainSql(session: Session, namespace: Namespace, request: SqlRequest): Promise<JsonObject> {
  const { steps, columns } = await compile(session, namespace, request);
  return { columns: columns.map(({ name, typeName }) => ({ name, type: typeName })), ...(await explain(steps)) };
}
