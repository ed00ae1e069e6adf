import { identifier, type Sql, sql } from "../../../connectors/contract/sql.ts";
import { folded } from "../../../connectors/support/folded.ts";
import type { Planner } from "../planner.ts";
import { isRowWise } from "../pushdown/derived-tables.ts";
import { columnNamed } from "../sources/column-names.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { BoundStatement } from "../sources/references.ts";
import { givesRows, isVolatile } from "../syntax/functions.ts";
import { columnPath, copyOf, descendants, isQuery, type Node, replace } from "../syntax/tree.ts";
import { fallibleColumns } from "./fallible-columns.ts";

/** What can be told of a view's statement from its tree. */
export interface ViewShape {
  /** A query over it can be written as the view's own query with another select list. */
  readonly merges: boolean;
  /** Its rows come from those of one table, one at a time. */
  readonly streams: boolean;
  /** Whether it may show a column that it does not name. */
  readonly hasStar: boolean;
  /** Whether two runs may give different rows. */
  readonly volatile: boolean;
  /** A collation would make other values equal than the contract does. */
  readonly collates: boolean;
  readonly outputs: readonly Output[];
}

export interface Output {
  /** A test of it may run ahead of the view's own conditions, since nothing that computes it could fail there. */
  readonly isSafeToTest: boolean;
  /** The column of a source that it is. */
  readonly source?: SqlColumn;
}

/** `names` are those of the columns that the statement gives. */
export function shapeOf({ root, references }: BoundStatement, names: readonly string[], planner: Planner): ViewShape {
  const nodes = descendants(root);
  const items = itemsOf(root, names);
  const queries = nodes.filter(isQuery);
  const isFallible = fallibleColumns(root, planner.functions);
  const tables = joinedTables(root.from_table);
  const direct = references.filter(({ node }) => tables.includes(node));
  const isOverTables = direct.length === tables.length && !tables.some((table) => table.column_name_alias?.length);

  function sourceOf(path: readonly string[]): SqlColumn | undefined {
    const [name = "", table, more] = path.toReversed();
    const holders = direct.filter(({ alias }) => table === undefined || folded(alias) === folded(table));
    const [column, twin] = holders.flatMap((each) => columnNamed(each, name) ?? []);
    return isOverTables && more === undefined && !twin ? column : undefined;
  }

  const mentioned = new Set(nodes.flatMap(columnPath).map(folded));
  const usesAlias = root.select_list?.some(({ alias }) => alias && mentioned.has(folded(alias)) && !sourceOf([alias]));
  const selected = (root.select_list ?? []).flatMap((item) => descendants(item));
  const merges =
    items !== undefined &&
    isRowWise(root, planner.functions) &&
    !(usesAlias || root.sample || isVolatile(root)) &&
    !selected.some((node) => isQuery(node) || givesRows(node));
  const samples = nodes.some(({ sample }) => sample);
  return {
    merges,
    streams: merges && queries.length === 1 && root.from_table === references[0]?.node && !samples,
    hasStar: nodes.some((node) => node.class === "STAR"),
    volatile:
      samples ||
      isVolatile(root) ||
      nodes.some(
        (node) => node.class === "WINDOW" || node.type?.startsWith("LIMIT") || node.distinct_on_targets?.length,
      ) ||
      references.some(({ tables }) => tables.some(({ volatile }) => volatile)),
    collates: nodes.some((node) => node.class === "COLLATE"),
    outputs: names.map((name, at) => {
      const path = items?.[at]?.column_names;
      return { isSafeToTest: !isFallible(name), source: path && sourceOf(path) };
    }),
  };
}

function joinedTables(from: Node | undefined): Node[] {
  if (from?.type === "JOIN") return [from.left, from.right].flatMap(joinedTables);
  return from ? [from] : [];
}

function isBareStar({ class: kind, expr, alias, replace_list = [], rename_list = [] }: Node): boolean {
  return kind === "STAR" && !expr && !alias && replace_list.length + rename_list.length === 0;
}

/** The expression behind each column, with a star spelled out. Undefined unless that is certain. */
function itemsOf({ select_list: items }: Node, names: readonly string[]): Node[] | undefined {
  const widens = (item: Node): boolean =>
    descendants(item, (node) => !isQuery(node)).some((node) => node.class === "STAR" || givesRows(node));
  const [star, other] = items?.filter(widens) ?? [];
  if (!items || !star) return items;
  if (other || !isBareStar(star) || star.qualified_exclude_list?.some(({ table }) => table)) return undefined;
  const at = items.indexOf(star);
  const spelled = names.slice(at, at + names.length - items.length + 1).map(
    (name): Node => ({
      class: "COLUMN_REF",
      type: "COLUMN_REF",
      alias: "",
      column_names: star.relation_name ? [star.relation_name, name] : [name],
    }),
  );
  return items.toSpliced(at, 1, ...spelled);
}

/** A query over a view, whose clauses name nothing but the view's columns. */
export interface Clauses {
  readonly select: Sql;
  readonly where: Sql;
  readonly rest: Sql;
}

/** The query around the view's tree. */
export async function wrap(view: Node, clauses: Clauses, planner: Planner): Promise<Node> {
  const query = await treeOf(clauses, planner);
  Object.assign(query.from_table as Node, { subquery: { ...query.from_table?.subquery, node: view } });
  return query;
}

/** The query as one with the view's, in which the planner sees every grouping and limit right at the sources. */
export async function merge(view: Node, names: readonly string[], clauses: Clauses, planner: Planner): Promise<Node> {
  const items = new Map(itemsOf(view, names)?.map((item, at) => [names[at], item]));
  const query = await treeOf(clauses, planner);
  for (const node of descendants(query).filter(({ column_names }) => column_names))
    replace(node, copyOf(items.get(node.column_names?.[0]) as Node));
  const conditions = [view.where_clause, query.where_clause].flatMap((condition) => {
    if (!condition) return [];
    return condition.type === "CONJUNCTION_AND" ? (condition.children ?? []) : [condition];
  });
  const [both = {}] = await planner.expressions([sql`true AND true`]);
  const where_clause = conditions.length > 1 ? { ...both, children: conditions } : (conditions[0] ?? null);
  return { ...query, cte_map: view.cte_map, from_table: view.from_table, where_clause };
}

function treeOf({ select, where, rest }: Clauses, planner: Planner): Promise<Node> {
  return planner.query(sql`SELECT ${select} FROM (SELECT 1) AS ${identifier("the view")} ${where} ${rest}`);
}
