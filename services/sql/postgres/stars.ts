import { identifier, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Compilation } from "../compilation.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, type Node } from "../syntax/tree.ts";
import { type FromColumn, type FromColumns, isPlainStar, tablesIn } from "./from-columns.ts";
import { repeatedIn } from "./name-checks.ts";

/** In `*`, PostgreSQL puts the columns that a join shares first, where DuckDB leaves them in their places on the left. */
export async function putSharedColumnsFirst(
  root: Node,
  columns: FromColumns,
  { planner, text }: Compilation,
): Promise<void> {
  const isWhole = (item: Node): boolean => isPlainStar(item) && !item.relation_name;
  for (const query of descendants(root)) {
    const { from_table: from, select_list: items = [] } = query;
    const [join, second] = items.some(isWhole) ? sharingJoins(from) : [];
    if (!join) continue;
    const shared = join === from && !second ? columns.sharedBy(join).map(identifier) : [];
    const isPlain = tablesIn(from).every((table) => repeatedIn(columns.ofTable(table)).size === 0);
    const listed =
      shared.length > 0 ? sql`${shared}, * EXCLUDE (${shared})` : isPlain && columns.ofTable(from)?.map(pathOf);
    if (!listed) throw problemAt(text, items.find(isWhole), "* is not supported over these joins. List the columns");
    const expanded: Node[] = [];
    for (const item of items)
      expanded.push(...(isWhole(item) ? ((await planner.query(sql`SELECT ${listed}`)).select_list ?? []) : [item]));
    query.select_list = expanded;
  }
}

/** PostgreSQL's names for a result, in which DuckDB numbers the columns of a subquery that share one. */
export function withRepeatedNames<Column extends { readonly name: string }>(
  described: readonly Column[],
  names: readonly string[] | undefined,
): readonly Column[] {
  if (names?.length !== described.length) return described;
  return described.map((column, at) => {
    const name = names[at] as string;
    return column.name.startsWith(name) && /^(?:[_:]\d+)+$/.test(column.name.slice(name.length))
      ? { ...column, name }
      : column;
  });
}

function sharingJoins(from: Node | undefined): Node[] {
  if (from?.type !== "JOIN") return [];
  const shares = from.ref_type === "NATURAL" || from.using_columns?.length;
  return [...(shares ? [from] : []), ...sharingJoins(from.left), ...sharingJoins(from.right)];
}

function pathOf({ name, table }: FromColumn): Sql {
  return table?.alias ? sql`${identifier(table.alias)}.${identifier(name)}` : identifier(name);
}
