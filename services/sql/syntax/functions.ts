import type { DuckDBConnection } from "@duckdb/node-api";
import { sql } from "../../../connectors/contract/sql.ts";
import { ADDRESS_FUNCTIONS } from "./address-functions.ts";
import { descendants, functionName, type Node } from "./tree.ts";

/** The built-in functions that a statement may call. */
export interface Functions {
  readonly allowed: ReadonlySet<string>;
  /** Built in, but not allowed. */
  readonly refused: ReadonlySet<string>;
  /** With the macros that stand for one. */
  readonly aggregates: ReadonlySet<string>;
}

/** These make rows from their arguments alone. */
export const TABLE_FUNCTIONS: ReadonlySet<string> = new Set([
  "range",
  "generate_series",
  "unnest",
  "repeat",
  "json_each",
  "json_tree",
]);

/** Each call may give another result. */
const VOLATILE: ReadonlySet<string> = new Set(["random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "error"]);

export function isVolatile(root: Node): boolean {
  return descendants(root).some((node) => VOLATILE.has(functionName(node) ?? ""));
}

export function isAggregate(node: Node, { aggregates }: Functions): boolean {
  return node.class === "FUNCTION" && aggregates.has(functionName(node) ?? "");
}

/** `unnest`, and DuckDB's macros around it. */
const GIVES_ROWS = new Set(["unnest", "unlist", "generate_subscripts", "regexp_split_to_table"]);

export function givesRows(node: Node): boolean {
  return GIVES_ROWS.has(functionName(node) ?? "");
}

const CLOCKS = ["now", "today", "current_date", "get_current_time", "get_current_timestamp", "transaction_timestamp"];
const HANDLED_BY_THE_BINDER = ["unnest", "unlist", "date"];

/** Of the functions that DuckDB calls consistent, these look at its catalog or its insides. */
const INTROSPECTIVE =
  /^(__|pg_(?!typeof|size_pretty)|json_(de)?serialize_|(get_block_size|format_type|index_key|current_catalog)$)/;

export async function readFunctions(connection: DuckDBConnection): Promise<Functions> {
  const result = await connection.runAndReadAll(
    sql`SELECT DISTINCT lower(function_name), function_type, stability, macro_definition FROM duckdb_functions()
      WHERE function_type IN ('scalar', 'aggregate', 'window', 'macro')`,
  );
  const entries = (result.getRows() as [string, string, string | null, string | null][]).map(
    ([name, kind, stability, definition]) => ({
      name,
      kind,
      isSafe:
        !INTROSPECTIVE.test(name) &&
        ((stability ?? "CONSISTENT") === "CONSISTENT" || VOLATILE.has(name) || CLOCKS.includes(name)),
      calls: [...(definition ?? "").matchAll(/(\w+)"?\(/g)].map(([, called = ""]) => called.toLowerCase()),
    }),
  );
  /** The names that `picks` picks, and the macros that call them, however indirectly. */
  function withCallers(picks: (entry: (typeof entries)[number]) => boolean): Set<string> {
    const names = new Set(entries.filter(picks).map(({ name }) => name));
    for (const name of names) for (const entry of entries) if (entry.calls.includes(name)) names.add(entry.name);
    return names;
  }
  const refused = withCallers(
    ({ isSafe, calls }) => !isSafe || calls.some((called) => /^(duckdb|pragma)_/.test(called)),
  );
  return {
    allowed: new Set([
      ...entries.map(({ name }) => name).filter((name) => !refused.has(name)),
      ...HANDLED_BY_THE_BINDER,
      ...ADDRESS_FUNCTIONS.map(({ name }) => name),
    ]),
    refused,
    aggregates: withCallers(({ kind }) => kind === "aggregate"),
  };
}

/** The exact percentiles, and whether each takes a value between two others. */
export const INTERPOLATES: ReadonlyMap<string | undefined, boolean> = new Map([
  ["median", true],
  ["quantile_cont", true],
  ["quantile_disc", false],
  ["quantile", false],
]);

export function isPercentile(node: Node): boolean {
  return node.class === "FUNCTION" && INTERPOLATES.has(functionName(node)) && !node.distinct && !node.export_state;
}
