// Finds the subqueries and CTEs through which rows reach an aggregate one at a time, so that partials can go the same way.
import { sql } from "../../../connectors/contract/sql.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { groupBy } from "../../../connectors/support/group-by.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { BoundStatement, Reference } from "../sources/references.ts";
import { type Functions, isAggregate } from "../syntax/functions.ts";
import { descendants, fromItems, isQuery, type Node, ownNodes } from "../syntax/tree.ts";
import { type Branch, branchesOf, columnRef, type DerivedTable, isDerived, valueIn } from "./branches.ts";
import { plainColumn, standsRowByRow } from "./from-clause.ts";

/** What a query gives. A column that is named after its expression has no name here. */
interface Outputs {
  readonly names: readonly (string | undefined)[];
  readonly branches: readonly Branch[];
  /** A column that is added to each of its SELECTs would not be its last. */
  readonly reorders?: boolean;
}

/** Only one table of a join can be summarised. So many of the longest are tried. */
const MOST_CHOICES = 4;

/** Those in the FROM of a query that aggregates. One that joins tables comes once for each that might be summarised. */
export function derivedTablesOf(
  statement: BoundStatement,
  functions: Functions,
  rowsOf: (reference: Reference) => number,
): DerivedTable[] {
  const queries = descendants(statement.root).filter(isQuery);
  const readers = queries.length > 1 ? queries.filter((query) => query.from_table && !isRowWise(query, functions)) : [];
  const found: DerivedTable[] = [];
  for (let choice = 0, hasMore = readers.length > 0; hasMore && choice < MOST_CHOICES; choice++) {
    const finder = new Finder(statement, functions, rowsOf, choice);
    found.push(...readers.flatMap((query) => finder.sourcesOf(query)).filter(isDerived));
    hasMore = finder.hasMoreChoices;
  }
  return found;
}

export function isRowWise(query: Node, functions: Functions): boolean {
  const { type, modifiers, group_expressions, group_sets, having, qualify, aggregate_handling } = query;
  return (
    type === "SELECT_NODE" &&
    !(modifiers?.length || group_expressions?.length || group_sets?.length || having || qualify) &&
    aggregate_handling !== "FORCE_AGGREGATES" &&
    !ownNodes(query).some((node) => node.class === "WINDOW" || isAggregate(node, functions))
  );
}

/** The rows of its longest table. */
export function longestOf(source: Reference, rowsOf: (reference: Reference) => number): number {
  return Math.max(...branchesOf(source).map(({ reference }) => rowsOf(reference)));
}

class Finder {
  hasMoreChoices = false;
  readonly #functions: Functions;
  readonly #rowsOf: (reference: Reference) => number;
  readonly #choice: number;
  readonly #clockWords: ReadonlySet<string>;
  readonly #sources: Map<Node, Reference | undefined>;
  /** Those that are used once. No two have the same name by now. */
  readonly #ctes: ReadonlyMap<string | undefined, Node>;

  constructor(
    { root, references }: BoundStatement,
    functions: Functions,
    rowsOf: (reference: Reference) => number,
    choice: number,
  ) {
    const nodes = descendants(root);
    const uses = groupBy(nodes, ({ table_name }) => table_name);
    const ctes = nodes.flatMap(({ cte_map }) => cte_map?.map ?? []).filter(({ key }) => uses.get(key)?.length === 1);
    this.#functions = functions;
    this.#rowsOf = rowsOf;
    this.#choice = choice;
    this.#clockWords = references[0]?.clockWords ?? new Set();
    this.#sources = new Map(references.map((reference) => [reference.node, reference]));
    this.#ctes = new Map(ctes.map(({ key, value }) => [key, value]));
  }

  /** The tables of its FROM that could be summarised. */
  sourcesOf(query: Node): Reference[] {
    return fromItems(query)
      .filter((node) => node.class === undefined)
      .flatMap((node) => this.#sourceAt(node, query) ?? [])
      .filter(standsRowByRow);
  }

  #sourceAt(node: Node, query: Node): Reference | undefined {
    if (!this.#sources.has(node)) this.#sources.set(node, this.#derive(node, query));
    return this.#sources.get(node);
  }

  #derive(node: Node, query: Node): DerivedTable | undefined {
    const cte = this.#ctes.get(node.table_name);
    // That is how a statement keeps a condition away from rows on which it would fail.
    if (cte?.materialized === "CTE_MATERIALIZE_ALWAYS") return undefined;
    const inner = cte?.query_node ?? node.subquery?.node;
    const outputs = inner && (node.alias || query.from_table === node) ? this.#outputsOf(inner) : undefined;
    if (!outputs) return undefined;
    const [renamed = [], declared = []] = [node.column_name_alias, cte?.aliases];
    // A name that is left over would fall to a column that is added.
    if (Math.max(renamed.length, declared.length) > (outputs.reorders ? 0 : outputs.names.length)) return undefined;
    const names = outputs.names.map((name, at) => renamed[at] ?? declared[at] ?? name);
    if (hasTwins(names)) return undefined;

    const { branches } = outputs;
    const unchanged = new Set<SqlColumn>();
    const columns = names.map((name = "", at): SqlColumn => {
      const [type, other] = new Set(branches.map(({ values, reference }) => plainColumn(values[at], reference)?.type));
      const column = { name, type: type ?? sql``, list: false, origins: new Map() };
      if (type && !other && branches.every(({ values, reference }) => plainColumn(values[at], reference)))
        unchanged.add(column);
      return column;
    });
    const alias = node.alias || "unnamed_subquery";
    const naming = { placeholder: "", name: alias, alias, clockWords: this.#clockWords };
    return { ...naming, node, query, tables: [], columns, branches, unchanged };
  }

  #outputsOf(query: Node): Outputs | undefined {
    if (query.type === "SET_OPERATION_NODE") return this.#unionOf(query);
    if (!isRowWise(query, this.#functions)) return undefined;
    const sources = this.sourcesOf(query).sort((a, b) => longestOf(b, this.#rowsOf) - longestOf(a, this.#rowsOf));
    this.hasMoreChoices ||= sources.length > this.#choice + 1;
    const source = sources[this.#choice] ?? sources[0];
    const items = source && allKnown((query.select_list ?? []).map((item) => this.#spelledOut(item, query)))?.flat();
    if (!source || !items) return undefined;
    return {
      names: items.map(({ alias, column_names }) => alias || column_names?.at(-1)),
      branches: branchesOf(source).map((branch) => ({
        reference: branch.reference,
        selects: [...branch.selects, { source, items }],
        values: items.map((item) => valueIn(item, source, branch)),
      })),
    };
  }

  #unionOf({ setop_type, setop_all, modifiers, children = [] }: Node): Outputs | undefined {
    const isByName = setop_type === "UNION_BY_NAME";
    if (!setop_all || modifiers?.length || !(isByName || setop_type === "UNION")) return undefined;
    const sides = allKnown(children.map((child) => this.#outputsOf(child)));
    const [first] = sides ?? [];
    if (!sides || !first || sides.some(({ reorders }) => reorders && !isByName)) return undefined;
    if (!isByName) return { names: first.names, branches: sides.flatMap(({ branches }) => branches) };

    if (sides.some(({ names }) => names.includes(undefined) || hasTwins(names))) return undefined;
    const spellings = groupBy(
      sides.flatMap(({ names }) => names),
      (name = "") => folded(name),
    );
    const branches = sides.flatMap((side) => {
      const places = new Map(side.names.map((name = "", at) => [folded(name), at]));
      const wanted = [...spellings.keys()].map((name) => places.get(name) ?? -1);
      return side.branches.map((branch) => ({ ...branch, values: wanted.map((at) => branch.values[at]) }));
    });
    const names = [...spellings.values()].map(([name]) => name);
    return { names, branches, reorders: first.reorders || names.length > first.names.length };
  }

  /** The item, or the columns that it stands for. Undefined if only DuckDB can tell which those are. */
  #spelledOut(item: Node, query: Node): Node[] | undefined {
    if (item.class !== "STAR") return ownNodes(item).some((node) => node.class === "STAR") ? undefined : [item];
    const { relation_name: name = "", exclude_list = [], qualified_exclude_list = [] } = item;
    if (item.alias || item.columns || item.expr || item.replace_list?.length || item.rename_list?.length)
      return undefined;
    const named = fromItems(query).filter((node) => !node.class && folded(node.alias ?? "") === folded(name));
    const from = name ? named.length === 1 && named[0] : query.from_table;
    const excluded = [...exclude_list.map((column) => ({ table: "", column })), ...qualified_exclude_list];
    return (from ? this.#columnsOf(from, query) : undefined)
      ?.filter(([{ alias }, { name }]) =>
        excluded.every(
          ({ table, column }) => folded(column) !== folded(name) || folded(table || alias) !== folded(alias),
        ),
      )
      .map(([source, column]) => columnRef(source, column));
  }

  #columnsOf(from: Node, query: Node): (readonly [Reference, SqlColumn])[] | undefined {
    if (from.type !== "JOIN") {
      const source = this.#sourceAt(from, query);
      const isRenamed = source && !isDerived(source) && from.column_name_alias?.length;
      if (!source || isRenamed || source.columns.some(({ name }) => !name)) return undefined;
      return source.columns.map((column) => [source, column] as const);
    }
    const isKnown =
      ["REGULAR", "CROSS"].includes(from.ref_type ?? "") && ["INNER", "LEFT"].includes(from.join_type ?? "");
    const [left, right] = [from.left, from.right].map((side) =>
      isKnown ? this.#columnsOf(side ?? {}, query) : undefined,
    );
    const shared = from.using_columns?.map(folded) ?? [];
    return left && right && [...left, ...right.filter(([, { name }]) => !shared.includes(folded(name)))];
  }
}

/** DuckDB renames one of two columns with the same name. */
function hasTwins(names: Outputs["names"]): boolean {
  const known = names.flatMap((name) => (name === undefined ? [] : folded(name)));
  return new Set(known).size < known.length;
}

function allKnown<Item>(items: readonly (Item | undefined)[]): Item[] | undefined {
  return items.includes(undefined) ? undefined : (items as Item[]);
}
