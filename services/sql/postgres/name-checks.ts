import { folded } from "../../../connectors/support/folded.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, isQuery, type Node } from "../syntax/tree.ts";
import { type FromColumn, type FromColumns, named, tablesIn } from "./from-columns.ts";
import { mismatchOf, postgresTypeOf } from "./types.ts";

/**
 * Refuses a name by which DuckDB would find another column than PostgreSQL does. DuckDB ignores case, and takes the first of a
 * subquery's columns that have one name.
 */
export function checkNames(root: Node, columns: FromColumns, text: string): void {
  function checkOne(node: Node, name: string, found: readonly FromColumn[]): void {
    const [first, second] = found;
    // DuckDB refuses those of different tables itself.
    if (!second || found.some(({ table }) => table !== first?.table)) return;
    if (found.filter((column) => column.name === name).length > 1)
      throw problemAt(text, node, `Ambiguous reference to column name "${name}"`);
    throw caseProblem(node, found);
  }

  function caseProblem(node: Node, [first, second]: readonly FromColumn[]): Error {
    return problemAt(
      text,
      node,
      `Names that differ only in case are not supported: [${first?.name}] and [${second?.name}]`,
    );
  }

  /** `scopes` has the FROM of each query around it, the nearest first. */
  function checkColumn(node: Node, scopes: readonly (Node | undefined)[]): void {
    const [name = "", table] = node.column_names?.toReversed() ?? [];
    let inOtherCase: FromColumn | undefined;
    for (const from of scopes) {
      const visible = table === undefined ? columns.ofTable(from) : (columns.ofAlias(from, table) ?? []);
      if (!visible) return;
      const found = named(visible, name);
      const exact = found.find((column) => column.name === name);
      if (inOtherCase && exact) throw caseProblem(node, [inOtherCase, exact]);
      if (!inOtherCase) checkOne(node, name, found);
      if (exact) return;
      inOtherCase ??= found[0];
    }
    const isRow = table === undefined && !inOtherCase;
    if (isRow && scopes.some((from) => repeatedIn(columns.ofAlias(from, name)).size > 0))
      throw problemAt(text, node, "A row whose columns share a name is not supported. Give each its own");
  }

  /** Tells whether the key means a column of the result. */
  function checkSortKey(key: Node, query: Node): boolean {
    const [name, more] = key.column_names ?? [];
    if (name === undefined || more) return false;
    const items = (query.select_list ?? []).filter(({ alias = "" }) => folded(alias) === folded(name));
    const [item] = items;
    if (item && item.alias !== name && columns.ofTable(query.from_table)?.some((column) => column.name === name))
      throw caseProblem(key, [{ name: item.alias as string }, { name }]);
    if (new Set(items.map(shapeOf)).size > 1)
      throw problemAt(text, key, `Ambiguous reference to column name "${name}"`);
    return item !== undefined;
  }

  function checkJoin(join: Node): void {
    for (const name of columns.sharedBy(join)) {
      const sides = [join.left, join.right].map((side) => named(columns.ofTable(side) ?? [], name));
      for (const found of sides) checkOne(join, name, found);
      const pair = sides.flatMap((found) => found.slice(0, 1));
      if (join.ref_type === "NATURAL" && pair[0]?.name !== pair[1]?.name) throw caseProblem(join, pair);
      const mismatch = mismatchOf(pair.flatMap(({ type }) => (type ? postgresTypeOf(type) : [])));
      if (mismatch) throw problemAt(text, join, mismatch);
    }
  }

  /** DuckDB renames the second `a` to `a_1`, which may be the name of another. */
  function checkRenaming(table: Node): void {
    const all = columns.ofTable(table);
    const repeated = repeatedIn(all);
    const taken =
      repeated.size > 0 &&
      all?.find(({ name }) => /_\d+$/.test(name) && repeated.has(folded(name.replace(/_\d+$/, ""))));
    if (taken)
      throw problemAt(
        text,
        table,
        `[${taken.name}] is not supported beside columns that share a name. Give each its own`,
      );
  }

  function visit(query: Node, outer: readonly (Node | undefined)[]): void {
    const scopes = [query.from_table, ...outer];
    const keys = (query.modifiers ?? []).flatMap(({ orders = [], distinct_on_targets = [] }) => [
      ...orders.map(({ expression = {} }) => expression),
      ...distinct_on_targets,
    ]);
    const ofResult = new Set(keys.filter((key) => checkSortKey(key, query)));
    const bodies = new Set(query.cte_map?.map.map(({ value }) => value.query_node));
    for (const table of tablesIn(query.from_table)) if (table.subquery || table.table_name) checkRenaming(table);
    for (const node of descendants(query, (each) => !isQuery(each) && each.class !== "LAMBDA").slice(1)) {
      if (isQuery(node)) visit(node, bodies.has(node) ? outer : scopes);
      else if (node.type === "JOIN") checkJoin(node);
      else if (node.column_names && !ofResult.has(node)) checkColumn(node, scopes);
    }
  }

  visit(root, []);
}

/** In lower case. */
export function repeatedIn(columns: readonly FromColumn[] = []): Set<string> {
  const seen = new Set<string>();
  return new Set(columns.map(({ name }) => folded(name)).filter((name) => seen.size === seen.add(name).size));
}

function shapeOf(node: Node): string {
  return JSON.stringify(node, (key, value) => (key.startsWith("query_location") ? undefined : value));
}
