import { FUNCTIONS } from "../esql/functions/table.ts";
import type { Route } from "./route.ts";

const esql = FUNCTIONS.filter(
  ({ name, group }) => group !== "operator" && group !== "internal" && /^\w+$/.test(name),
).map(({ name, summary, parameters, takesTimestamp }) => ({
  name,
  summary,
  parameters: parameters
    .slice(takesTimestamp ? 1 : 0)
    .map((each) => `${each.optional ? `[${each.name}]` : each.name}${each.repeats ? "…" : ""}`),
}));

/** What the console's editor completes. */
export function consoleRoutes(): Route[] {
  return [{ method: "get", path: "/_console/functions", handle: () => ({ esql, sql: [] }) }];
}
