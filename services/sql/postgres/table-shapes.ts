import { sql } from "../../../connectors/contract/sql.ts";
import type { Compilation } from "../compilation.ts";
import type { Planner } from "../planner.ts";
import { isAggregate } from "../syntax/functions.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, functionName, isQuery, type Node, operandsOf, replace } from "../syntax/tree.ts";

/**
 * The rule for `generate_series` unnests a list, which DuckDB holds whole, at hundreds of bytes a value. Where the series
 * is all that a SELECT gives, as it is in FROM, the table function streams it instead.
 */
export async function streamSeries(query: Node, planner: Planner): Promise<void> {
  const { from_table: from, select_list: [item, more] = [], modifiers = [] } = query;
  if (from?.type !== "EMPTY" || !item || more || functionName(item) !== "unnest") return;
  if (query.where_clause || query.having || query.group_expressions?.length) return;
  if (modifiers.some(({ type }) => type !== "LIMIT_MODIFIER")) return;
  const [list = {}] = operandsOf(item);
  const series = list.class === "CAST" ? (list.child as Node) : list;
  const [itemType] = list.type_expr?.children ?? [];
  if (functionName(series) !== "generate_series" || (list !== series && !itemType)) return;
  // A table function does not take these among its arguments.
  if (
    descendants(series, (node) => !isQuery(node)).some(
      (node) => node.class === "WINDOW" || isAggregate(node, planner.functions),
    )
  )
    return;
  const streamed = await planner.query(sql`SELECT generate_series::BIGINT FROM generate_series(1)`);
  const cast = streamed.select_list?.[0] as Node;
  query.select_list = [{ ...(list === series ? cast.child : { ...cast, type_expr: itemType }), alias: item.alias }];
  query.from_table = { ...streamed.from_table, function: series };
}

/** `FROM json_each(x)` becomes a subquery, whose rule gives a key and a value. DuckDB's own function has more columns. */
export async function selectMembers(table: Node, { planner, text }: Compilation): Promise<void> {
  const call = table.function as Node;
  const name = functionName(call) ?? "";
  if (!/^jsonb?_each(?:_text)?$/.test(name)) return;
  if (table.with_ordinality === "WITH_ORDINALITY")
    throw problemAt(text, table, `WITH ORDINALITY is not supported for ${name}`);
  const subquery = (await planner.query(sql`FROM (SELECT 1)`)).from_table as Node;
  const ruled = `${name} in from`;
  Object.assign(call, { function_name: ruled, qualified_name: { path: [ruled] } });
  (subquery.subquery as { node: Node }).node.select_list = [call];
  const { alias, column_name_alias } = table;
  replace(table, { ...subquery, column_name_alias });
  table.alias = alias || name;
}
