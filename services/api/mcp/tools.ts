import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import type { Logger } from "pino";
import { z } from "zod";
import { SluiceError } from "../../../connectors/contract/errors.ts";
import { identifier } from "../../../connectors/contract/sql.ts";
import { matchesWildcard } from "../../../connectors/support/wildcard.ts";
import { esqlSource } from "../../completion/quote-name.ts";
import { packRequest } from "../../runtime/running/check-request.ts";
import { ESQL, SQL } from "../../runtime/running/languages.ts";
import { VERSION } from "../../version.ts";
import { visibleCatalog } from "../access/visible-catalog.ts";
import { runJob } from "../engine-jobs.ts";
import { explainError } from "../error-response.ts";
import { requestIdOf } from "../observe-requests.ts";
import { cutTo, fewWarnings, LARGEST_ANSWER, leavesRoom, listingAnswer } from "./answers.ts";
import { type Asker, firstRows } from "./first-rows.ts";

const LANGUAGES = { sql: SQL, esql: ESQL };
const USUAL_ROWS = 100;
const MOST_ROWS = 1000;
const LONGEST_DESCRIPTION = 1000;

const INSTRUCTIONS =
  "Sluice queries files in a data lake and indices in Elasticsearch or OpenSearch as one set of tables, and only reads. " +
  "Find a table with list_tables, learn its columns with describe_table, then query it. Tables can be very large: " +
  "filter on time or partition columns, name only the columns that you need, and aggregate in the query.";

const language = z
  .enum(["sql", "esql"])
  .default("sql")
  .describe("sql is DuckDB's dialect, and esql is Elastic's ES|QL");
const query = z
  .string()
  .describe('One query. In SQL, put a name with a dash, a colon or an @ in double quotes: "search:logs-*"');
const time_zone = z
  .string()
  .optional()
  .describe("The zone that dates are read, grouped and shown in, such as Europe/Paris. The default is UTC");
const pattern = z.string().max(1000).default("*").describe("Only the names that match, with * for any text");

const listInput = z.strictObject({ pattern });
const describeInput = z.strictObject({
  name: z.string().min(1).describe("As list_tables gives it"),
  pattern,
  language,
});
const explainInput = z.strictObject({ query, language, time_zone });
const queryInput = explainInput.extend({ max_rows: z.int().min(1).max(MOST_ROWS).default(USUAL_ROWS) });

/** The tools, for one request and with its caller's rights. */
export function mcpServer({ log, ...asker }: Asker & { readonly log: Logger }): McpServer {
  const server = new McpServer(
    { name: "sluice", version: VERSION },
    { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false } } },
  );
  const annotations = { readOnlyHint: true, openWorldHint: false };
  const tool =
    <Input>(answer: (asker: Asker, input: Input) => Promise<string>) =>
    async (input: Input): Promise<CallToolResult> => {
      try {
        return { content: [{ type: "text", text: cutTo(LARGEST_ANSWER, await answer(asker, input)) }] };
      } catch (error) {
        asker.call.signal.throwIfAborted();
        const { type, message } = explainError(error, "POST /mcp", log, requestIdOf(asker.call.response));
        return { isError: true, content: [{ type: "text", text: cutTo(LARGEST_ANSWER, `${type}: ${message}`) }] };
      }
    };
  server.registerTool(
    "list_tables",
    {
      description: "Lists the datasets, views, tables and indices that can be queried",
      inputSchema: listInput,
      annotations,
    },
    tool(listTables),
  );
  server.registerTool(
    "describe_table",
    {
      description: "Gives a table's columns, with their types in the chosen language",
      inputSchema: describeInput,
      annotations,
    },
    tool(describeTable),
  );
  server.registerTool(
    "query",
    {
      description: "Runs a query and gives its first rows. If there are more, the answer has left_out",
      inputSchema: queryInput,
      annotations,
    },
    tool(runQuery),
  );
  server.registerTool(
    "explain",
    {
      description: "Checks a query and tells what each source would be asked, without reading rows",
      inputSchema: explainInput,
      annotations,
    },
    tool(explain),
  );
  return server;
}

async function listTables({ sluice, call }: Asker, input: z.output<typeof listInput>): Promise<string> {
  const { value, warnings } = await runJob(sluice.engine, call, { kind: "listNames", input: input.pattern });
  const visible = visibleCatalog(sluice.catalog, call.caller);
  const descriptions = new Map(
    [...visible.datasets(["*"]), ...visible.views(["*"])].map(({ name, description }) => [name, description]),
  );
  const items = value.map(({ name, kind }) => {
    const description = descriptions.get(name);
    return JSON.stringify({ name, kind, description: description && cutTo(LONGEST_DESCRIPTION, description) });
  });
  return listingAnswer({ key: "tables", items, warnings, advice: "Narrow the pattern" });
}

async function describeTable(asker: Asker, input: z.output<typeof describeInput>): Promise<string> {
  const text =
    input.language === "sql" ? `FROM ${identifier(input.name)} LIMIT 0` : `FROM ${esqlSource(input.name)} | LIMIT 0`;
  const { columns, warnings } = await firstRows(asker, LANGUAGES[input.language], text, 0);
  const items = columns.filter(({ name }) => matchesWildcard(input.pattern, name)).map((each) => JSON.stringify(each));
  return listingAnswer({ key: "columns", items, warnings, advice: "Narrow the pattern" });
}

async function runQuery(asker: Asker, input: z.output<typeof queryInput>): Promise<string> {
  const { columns, rows, ...rest } = await firstRows(
    asker,
    LANGUAGES[input.language],
    input.query,
    input.max_rows,
    input.time_zone,
  );
  if (!leavesRoom({ columns })) {
    throw new SluiceError(
      "illegal_argument_exception",
      `The result's ${columns.length} columns leave no room for rows. Select fewer`,
    );
  }
  const advice = `Filter, aggregate or select less, or raise max_rows up to ${MOST_ROWS}`;
  return listingAnswer({ ...rest, fields: { columns }, key: "rows", items: rows, advice });
}

async function explain({ sluice, call }: Asker, input: z.output<typeof explainInput>): Promise<string> {
  const { packed } = packRequest(
    LANGUAGES[input.language],
    { query: input.query, time_zone: input.time_zone },
    sluice.settings,
  );
  const job = { kind: "explainQuery", input: { request: packed, style: { pretty: false } } } as const;
  const { value, warnings } = await runJob(sluice.engine, call, job);
  // Spliced, since parsing the plan would round its long numbers.
  return warnings.length === 0 ? value : `{"warnings":${JSON.stringify(fewWarnings(warnings))},${value.slice(1)}`;
}
