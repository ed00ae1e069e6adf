import { text } from "node:stream/consumers";
import { runSql as run } from "../../services/sql/run-sql.ts";
import { readSqlParameters } from "../../services/sql/syntax/parameters.ts";
import { type EsqlOptions, namespaceOf, parseExactly } from "./esql.ts";
import { withContext } from "./scan.ts";

export type SqlOptions = Pick<EsqlOptions, "tables" | "params" | "pushdown" | "settings">;

/** Rows as the JSON response has them, with `bigint` past 2^53. */
export function runSql(query: string, options: SqlOptions = {}) {
  const { params, pushdown = true } = options;
  return withContext(async (session) => {
    const request = { query, params: readSqlParameters(params), pushdown, wildcardsMatchDatasets: false };
    const answer = await run(session, namespaceOf(options), request);
    const json = `[${(await text(answer.jsonRows())).trimEnd()}]`;
    const rows = parseExactly(json) as unknown[][];
    return { columns: answer.columns, rows, json, warnings: session.warnings, profile: answer.profile() };
  }, options);
}
