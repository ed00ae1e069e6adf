import { folded } from "../../../connectors/support/folded.ts";

/**
 * DuckDB's syntax tree, as `json_serialize_sql` gives it. Only the fields that Sluice reads are named.
 */
export interface Node {
  /** Set on expressions. */
  class?: string;
  type?: string;
  alias?: string;
  /** In UTF-8 bytes. A node that nobody wrote has a huge number, which is kept as text, here. */
  query_location?: unknown;
  query_location_length?: number;
  qualified_name?: { path: string[] };

  // Queries
  cte_map?: { map: { key: string; value: Node }[] };
  cte_name?: string;
  materialized?: string;
  setop_type?: string;
  setop_all?: boolean;
  aliases?: string[];
  select_list?: Node[];
  from_table?: Node;
  where_clause?: Node | null;
  group_expressions?: Node[];
  group_sets?: number[][];
  having?: Node | null;
  qualify?: Node | null;
  aggregate_handling?: string;
  modifiers?: Node[];
  limit?: Node | null;
  limit_type?: string;
  orders?: Node[];
  distinct_on_targets?: Node[];
  sample?: Node | null;
  query_node?: Node;
  null_order?: string;
  offset?: Node | null;

  // Table references
  table_name?: string;
  schema_name?: string;
  catalog_name?: string;
  column_name_alias?: string[];
  at_clause?: Node | null;
  /** Of an AT: `VERSION` or `TIMESTAMP`. */
  unit?: string;
  function?: Node;
  with_ordinality?: string;
  show_type?: string;
  query?: Node | null;
  source?: Node;
  left?: Node;
  right?: Node;
  join_type?: string;
  ref_type?: string;
  using_columns?: string[];
  condition?: Node | null;
  values?: Node[][];
  expected_names?: string[];
  pivots?: Node[];
  pivot_expressions?: Node[];
  unpivot_names?: string[];
  /** What a PIVOT or an UNPIVOT lists, each in its `star_expr`. */
  entries?: Node[];
  star_expr?: Node | null;

  // Expressions
  column_names?: string[];
  function_name?: string;
  is_operator?: boolean;
  case_checks?: { when_expr: Node; then_expr: Node }[];
  else_expr?: Node;
  arguments?: { name?: string; expression: Node }[];
  children?: Node[];
  child?: Node;
  /** The operands of a BETWEEN. */
  input?: Node;
  lower?: Node;
  upper?: Node;
  type_expr?: Node;
  type_name?: string;
  try_cast?: boolean;
  subquery?: { node: Node };
  subquery_type?: string;
  comparison_type?: string;
  /** What an ORDER BY sorts by. */
  expression?: Node;
  /** The kinds of a window's bounds, and their offsets. */
  start?: string;
  end?: string;
  start_expr?: Node | null;
  end_expr?: Node | null;
  distinct?: boolean;
  export_state?: boolean;
  filter?: Node | null;
  order_bys?: { orders: Node[] };
  literal?: { kind: string; text: string };
  identifier?: string;
  index?: number;
  /** A lambda's parameters. */
  lhs?: Node;
  /** Tells a lambda from the `->` of JSON, which has the same class. */
  syntax_type?: string;
  relation_name?: string;
  columns?: boolean;
  expr?: Node | null;
  exclude_list?: string[];
  replace_list?: { key: string; value: Node }[];
  rename_list?: unknown[];
  qualified_exclude_list?: { catalog: string; schema: string; table: string; column: string }[];
}

const HOMES_OF_FUNCTIONS = new Set(["main", "system", "system.main"]);

export function childrenOf(node: Node): Node[] {
  return addChildren(node, []);
}

/** Every stage walks the tree, so this makes no array of its own. */
function addChildren(node: Node, nodes: Node[]): Node[] {
  for (const key in node) addNodes(node[key as keyof Node], nodes);
  return nodes;
}

function addNodes(value: unknown, nodes: Node[]): void {
  if (typeof value !== "object" || value === null) return;
  if (Array.isArray(value)) for (const item of value) addNodes(item, nodes);
  else if (value.constructor === Object) nodes.push(value);
}

/** The node and all beneath it, parents first. It does not look inside a node for which `enters` is false. */
export function descendants(root: Node, enters: (node: Node) => boolean = () => true): Node[] {
  const found = [root];
  for (const node of found) {
    if (node === root || enters(node)) addChildren(node, found);
  }
  return found;
}

export function copyOf(node: Node): Node {
  return JSON.parse(JSON.stringify(node));
}

/** The arguments of a call, or the operands of an operator. */
export function operandsOf(node: Node): Node[] {
  return node.arguments?.map(({ expression }) => expression) ?? node.children ?? [];
}

/** The operands of a comparison, a BETWEEN or an IN. */
export function comparedIn({ class: kind, type, left, right, input, lower, upper, children = [] }: Node): Node[] {
  if (type === "COMPARE_IN" || type === "COMPARE_NOT_IN") return children;
  return kind === "COMPARISON" || kind === "BETWEEN"
    ? [left, right, input, lower, upper].flatMap((each) => each ?? [])
    : [];
}

export function isQuery(node: Node): boolean {
  return node.cte_map !== undefined;
}

/** Whether a star stands for columns of its FROM. That of ORDER BY ALL stands for its select list. */
export function hasStar(query: Node): boolean {
  const [order, second] = query.modifiers?.flatMap(({ orders = [] }) => orders) ?? [];
  const isAll = ({ columns, expr, exclude_list, qualified_exclude_list, replace_list }: Node): boolean =>
    !second && !!columns && !expr && ![exclude_list, qualified_exclude_list, replace_list].some((list) => list?.length);
  return ownNodes(query).some((node) => node.class === "STAR" && !(node === order?.expression && isAll(node)));
}

/** The query's own limit, if that is written as a number of rows. */
export function writtenLimit({ modifiers = [] }: Node): number | undefined {
  const literal = modifiers.find(({ limit_type }) => limit_type === "ROW_COUNT")?.limit?.literal;
  return literal?.kind === "INTEGER" ? Number(literal.text) : undefined;
}

/** What belongs to this query itself, and not to one nested in it. */
export function ownNodes(query: Node): Node[] {
  return descendants(query, (node) => !isQuery(node));
}

/** The tables and joins of its FROM, with their conditions. */
export function fromItems({ from_table }: Node): Node[] {
  return from_table ? descendants(from_table, (node) => !isQuery(node)) : [];
}

/** Turns `node` into `other`, at the same place in the user's text and with the same alias. */
export function replace(node: Node, other: Node): void {
  const { alias, query_location } = node;
  for (const key of Object.keys(node)) Reflect.deleteProperty(node, key);
  Object.assign(node, other, { alias, query_location });
}

export function rename(table: Node, path: string[]): void {
  const [table_name, schema_name = ""] = path.toReversed();
  Object.assign(table, { qualified_name: { path }, table_name, schema_name, catalog_name: "" });
}

/** The name of the column that the node is, or calls a method of, as `name.upper()` does. Empty if there is none. */
export function columnPath({ column_names, function_name, qualified_name }: Node): string[] {
  if (column_names) return column_names;
  const path = (function_name !== undefined && qualified_name?.path.slice(0, -1)) || [];
  return HOMES_OF_FUNCTIONS.has(folded(path.join("."))) ? [] : path;
}

export function functionName(node: Node): string | undefined {
  return node.function_name === undefined ? undefined : folded(node.qualified_name?.path.at(-1) ?? node.function_name);
}
