import { folded } from "../../../connectors/support/folded.ts";
import type { BoundStatement } from "../sources/references.ts";
import { descendants, type Node } from "../syntax/tree.ts";
import { firstSelect } from "./column-names.ts";

/** A column as PostgreSQL names it, which may be as another is named. */
export interface FromColumn {
  readonly name: string;
  /** Undefined for one that a join's USING makes of two. */
  readonly table?: Node;
  /** DuckDB's, for a source's column. */
  readonly type?: string;
}

type Columns = readonly FromColumn[] | undefined;

export function named(columns: readonly FromColumn[], name: string): FromColumn[] {
  const wanted = folded(name);
  return columns.filter((column) => column.name.length === wanted.length && folded(column.name) === wanted);
}

/** The tables of a FROM, without the joins between them. */
export function tablesIn(from: Node | undefined): Node[] {
  return from?.type === "JOIN" ? [...tablesIn(from.left), ...tablesIn(from.right)] : from ? [from] : [];
}

/** A `*` or `t.*` with none of DuckDB's additions. */
export function isPlainStar(item: Node): boolean {
  const lists = [item.exclude_list, item.qualified_exclude_list, item.replace_list, item.rename_list];
  return item.class === "STAR" && !item.columns && lists.every((list) => !list?.length);
}

/** Tells the columns of a statement's tables and queries in PostgreSQL's order, or undefined where only DuckDB knows them. */
export class FromColumns {
  readonly #statement: BoundStatement;
  readonly #ctes: ReadonlyMap<string | undefined, Node>;
  readonly #known = new Map<Node, Columns>();

  constructor(statement: BoundStatement) {
    this.#statement = statement;
    const entries = descendants(statement.root).flatMap(({ cte_map }) => cte_map?.map ?? []);
    this.#ctes = new Map(entries.map(({ key, value }) => [key, value]));
  }

  ofTable(table: Node | undefined): Columns {
    if (!table) return [];
    if (!this.#known.has(table)) {
      const own =
        table.type === "JOIN" ? this.#ofJoin(table) : this.#ofSingle(table)?.map((each) => ({ ...each, table }));
      this.#known.set(table, renamed(own, table.column_name_alias));
    }
    return this.#known.get(table);
  }

  ofQuery(query: Node | undefined): Columns {
    const { select_list: items, from_table: from } = firstSelect(query) ?? {};
    const parts = items?.map((item): Columns => {
      const name = item.alias || item.column_names?.at(-1);
      if (!isPlainStar(item)) return name && item.class !== "STAR" ? [{ name }] : undefined;
      return item.relation_name ? this.ofAlias(from, item.relation_name) : this.ofTable(from);
    });
    return parts?.every((part) => part !== undefined) ? parts.flat() : undefined;
  }

  ofAlias(from: Node | undefined, name: string): Columns {
    const table = tablesIn(from).find(({ alias = "" }) => folded(alias) === folded(name));
    return table && this.ofTable(table);
  }

  /** The names that the two sides of a join must agree in. */
  sharedBy({ left, right, ref_type, using_columns = [] }: Node): readonly string[] {
    if (ref_type !== "NATURAL") return using_columns;
    const others = this.ofTable(right) ?? [];
    return (this.ofTable(left) ?? []).flatMap(({ name }) => (named(others, name).length > 0 ? name : []));
  }

  #ofJoin(join: Node): Columns {
    const [left, right] = [this.ofTable(join.left), this.ofTable(join.right)];
    if (!left || !right || join.join_type === "SEMI" || join.join_type === "ANTI") return undefined;
    const shared = this.sharedBy(join).map((name) => ({ name }));
    return [...shared, ...[...left, ...right].filter(({ name }) => named(shared, name).length === 0)];
  }

  #ofSingle(table: Node): Columns {
    const reference = this.#statement.references.find(({ node }) => node === table);
    if (reference) return reference.columns.map(({ name, type }) => ({ name, type }));
    if (table.type === "EMPTY") return [];
    if (table.subquery) return this.ofQuery(table.subquery.node);
    if (table.values) return table.expected_names?.map((name) => ({ name }));
    const cte = this.#ctes.get(table.table_name);
    return cte && renamed(this.ofQuery(cte.query_node), cte.aliases);
  }
}

function renamed(columns: Columns, names: readonly string[] = []): Columns {
  return names.length === 0 ? columns : columns?.map((column, at) => ({ ...column, name: names[at] ?? column.name }));
}
