// Puts what a query says of a subquery or CTE in the terms of each table beneath it.
import { folded } from "../../../connectors/support/folded.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { type Functions, givesRows } from "../syntax/functions.ts";
import { copyOf, descendants, isQuery, type Node, ownNodes, replace } from "../syntax/tree.ts";
import { implicitKeys, namesIn } from "./coarse-keys.ts";
import { plainColumn, readsOnly } from "./from-clause.ts";
import { addCondition, conjunctsIn, removeConditions } from "./own-conditions.ts";

/** A subquery or CTE, each of whose rows is made from one row of a reference. It has no tables of its own. */
export interface DerivedTable extends Reference {
  /** One for each side of its UNION ALLs. */
  readonly branches: readonly Branch[];
  /** Those that are a column of every branch's reference, with the same type. No other has a known type. */
  readonly unchanged: ReadonlySet<SqlColumn>;
}

export interface Branch {
  readonly reference: Reference;
  /** From the reference's own query upward. */
  readonly selects: readonly Select[];
  /** For each column, its expression over the reference, if it has one. */
  readonly values: readonly (Node | undefined)[];
}

export interface Select {
  /** Where the branch's rows come from. Its `query` is this SELECT. */
  readonly source: Reference;
  /** The select list, with no star. */
  readonly items: readonly Node[];
}

export function isDerived(source: Reference): source is DerivedTable {
  return "branches" in source;
}

/** A reference is its own only branch. */
export function branchesOf(source: Reference): readonly Branch[] {
  return isDerived(source) ? source.branches : [{ reference: source, selects: [], values: [] }];
}

export function columnRef({ node }: Reference, { name }: SqlColumn): Node {
  return { class: "COLUMN_REF", type: "COLUMN_REF", alias: "", column_names: node.alias ? [node.alias, name] : [name] };
}

/** An expression of the source's query, over the reference of one of its branches. */
export function valueIn(expression: Node, source: Reference, branch: Branch): Node | undefined {
  const column = plainColumn(expression, source);
  if (column) return isDerived(source) ? columnValue(column, source, branch) : expression;
  return overUnchanged(expression, source, branch);
}

/** Moves each part of a WHERE above the table's references into their own queries, if it reads only unchanged columns. */
export function lowerConditions(table: DerivedTable): void {
  const inner = table.branches.flatMap(({ selects }) => selects.map(({ source }) => source));
  for (const source of new Set([...inner, table].filter(isDerived))) {
    for (const node of source.query.where_clause ? conjunctsIn(source.query.where_clause) : []) {
      const lowered = source.branches.map((branch) => overUnchanged(node, source, branch));
      if (lowered.includes(undefined)) continue;
      for (const [at, { reference }] of source.branches.entries()) addCondition(reference.query, lowered[at] as Node);
      removeConditions(source.query, [{ node }]);
    }
  }
}

/**
 * The branch's reference in a query that reads its columns at least as closely as all the queries from its own up to
 * the table's do. That query is only there to be looked at.
 */
export function seenFromAbove(table: Reference, { reference, selects }: Branch, functions: Functions): Reference {
  if (!isDerived(table)) return reference;
  const seen: Node[] = [];
  /** The node with the reference's columns in it. Those that it might mean in any other way are seen whole. */
  function note(node: Node, source: Reference, isLowered = true): Node {
    const branch = branchesOf(source).find((each) => each.reference === reference) as Branch;
    if (!isDerived(source)) return node;
    const copy = copyOf(node);
    const lowered = new Set(isLowered ? lower(copy, source, branch) : []);
    const names = new Set(descendants(copy).flatMap((part) => (lowered.has(part) ? [] : namesIn(part))));
    const others = [...source.unchanged].filter(({ name }) => names.has(folded(name)));
    seen.push(...others.flatMap((column) => columnValue(column, source, branch) ?? []));
    return copy;
  }

  for (const source of [...selects.map((each) => each.source), table].filter(isDerived)) {
    const { values } = source.branches.find((each) => each.reference === reference) as Branch;
    // A union may convert these.
    const changed = values.filter((_, at) => !source.unchanged.has(source.columns[at] as SqlColumn));
    seen.push(...changed.filter((value): value is Node => !!plainColumn(value, reference)));
    note({ children: joinedWith(source) }, source, false);
  }
  for (const { source, items } of selects) {
    const { where_clause } = source.query;
    const parts = [...items.filter((item) => !plainColumn(item, source)), ...(where_clause ? [where_clause] : [])];
    const names = new Set(parts.flatMap((part) => descendants(part)).flatMap(namesIn));
    // An item's alias may be used in the same SELECT.
    const aliased = items.filter(({ alias, column_names }) => {
      return alias && column_names && alias !== column_names.at(-1) && names.has(folded(alias));
    });
    for (const part of [...parts, ...aliased]) seen.push(note(part, source));
  }
  note({ children: implicitKeys(table.query, functions) }, table, false);
  const top = note({ ...table.query, from_table: undefined, cte_map: { map: [] } }, table);
  const select_list = [...(top.select_list ?? []), ...seen];
  return { ...reference, query: { ...top, select_list, from_table: reference.query.from_table } };
}

/** All of its query's FROM but itself. */
function joinedWith({ node, query }: Reference): Node[] {
  const parts = (from: Node = {}): Node[] => {
    if (from.type !== "JOIN") return from === node ? [] : [from];
    return [{ ...from, left: undefined, right: undefined }, ...parts(from.left), ...parts(from.right)];
  };
  return parts(query.from_table);
}

function columnValue(column: SqlColumn, { columns }: DerivedTable, { values }: Branch): Node | undefined {
  return values[columns.indexOf(column)];
}

function overUnchanged(expression: Node, source: Reference, branch: Branch): Node | undefined {
  const nodes = descendants(expression);
  if (!readsOnly(expression, source) || nodes.some(givesRows)) return undefined;
  if (!isDerived(source)) return expression;
  if (nodes.some((node) => node.class === "LAMBDA" || isQuery(node))) return undefined;
  const copy = copyOf(expression);
  const named = nodes.filter((node) => namesIn(node).some((name) => !source.clockWords.has(name)));
  return lower(copy, source, branch).length === named.length ? copy : undefined;
}

/** Puts the reference's columns in the place of the table's unchanged ones, and gives the nodes that it changed. */
function lower(root: Node, table: DerivedTable, branch: Branch): Node[] {
  return ownNodes(root).filter((node) => {
    const column = plainColumn(node, table);
    const own =
      column && table.unchanged.has(column) && plainColumn(columnValue(column, table, branch), branch.reference);
    if (own) replace(node, columnRef(branch.reference, own));
    return own;
  });
}
