import { prepareSql } from "../../services/sql/run-sql.ts";
import { readSqlParameters } from "../../services/sql/syntax/parameters.ts";
import { answerOf } from "./answer.ts";
import { type EsqlOptions, namespaceOf } from "./esql.ts";
import { withContext } from "./scan.ts";

export type SqlOptions = Pick<EsqlOptions, "tables" | "views" | "params" | "pushdown" | "settings"> & {
  readonly timeZone?: string;
};

/** Rows as the JSON response has them, with `bigint` past 2^53. */
export function runSql(query: string, options: SqlOptions = {}) {
  const { params, pushdown = true, timeZone } = options;
  return withContext(async (session) => {
    const request = { query, params: readSqlParameters(params), pushdown, timeZone, wildcardsMatchDatasets: false };
    const answer = await answerOf(session, await prepareSql(session, namespaceOf(options), request));
    return { ...answer, warnings: session.warnings };
  }, options);
}
