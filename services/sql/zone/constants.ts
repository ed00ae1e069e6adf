import { DuckDBIntervalValue } from "@duckdb/node-api";
import { sql } from "../../../connectors/contract/sql.ts";
import { isVolatile } from "../syntax/functions.ts";
import { columnPath, descendants, functionName, isQuery, type Node } from "../syntax/tree.ts";
import type { RuleContext } from "./rule.ts";

/** Whether it is the same for every row. `clockWords` are the names that mean the clock and no column. */
export function isConstant(node: Node, clockWords: ReadonlySet<string> = new Set()): boolean {
  const varies = (part: Node): boolean =>
    isQuery(part) ||
    ["STAR", "POSITIONAL_REFERENCE", "WINDOW"].includes(part.class ?? "") ||
    (columnPath(part).length > 0 && !clockWords.has(columnPath(part).join(".").toLowerCase()));
  return !descendants(node).some(varies) && !isVolatile(node);
}

/** The value of an interval that is written out. */
export async function constantInterval(
  node: Node,
  { compilation }: RuleContext,
): Promise<DuckDBIntervalValue | undefined> {
  // Any other call may read the clock, or take long.
  const isPlain = descendants(node).every((part) => /^(?:to_\w+s|trunc|[-+*])?$/.test(functionName(part) ?? ""));
  if (!isPlain || !isConstant(node)) return undefined;
  const { planner } = compilation;
  const [printed = sql``] = await planner.printExpressions([node]);
  const [[value] = []] = await planner.database.rows(sql`SELECT TRY_CAST(${printed} AS INTERVAL)`).catch(() => []);
  return value instanceof DuckDBIntervalValue ? value : undefined;
}
