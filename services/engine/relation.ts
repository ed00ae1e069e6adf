import type { Cell } from "../../connectors/contract/predicate.ts";
import { joinSql, type Sql, sql } from "../../connectors/contract/sql.ts";
import type { Batch } from "../../connectors/contract/table.ts";
import { asList } from "../../connectors/values/predicate-sql.ts";

/** Rows that DuckDB can read. */
export interface Relation {
  /** A SELECT that has at least these columns. */
  readonly sql: Sql;
  /**
   * By name, whether the column is a list here. The same column may be a list in one batch and not in the next. One
   * that is only carried to the result may be left out where it is null in every row.
   */
  readonly columns: ReadonlyMap<Sql, boolean>;
  /** Set if `sql` only picks and renames the columns of a FROM clause. */
  readonly picked?: { readonly cells: ReadonlyMap<Sql, Cell>; readonly from: Sql };
  /** Set if it groups the rows of a batch. */
  readonly isSummary?: boolean;
  /** Gives the same result in the end, without the filters and grouping that only serve to make a copy small. */
  readonly unreduced?: Relation;
  /** Set if `sql` needs memory that cannot spill. It gives a slower SELECT of the same rows, which can. */
  readonly spilling?: (hold: Hold) => Sql;
}

/** Has the rows of a SELECT computed once, and gives the name under which later SQL reads them. */
export type Hold = (rows: Sql) => Sql;

export function cellOf(relation: Relation, name: Sql): Cell {
  const list = relation.columns.get(name);
  if (list === undefined) throw new Error(`The relation has no column ${name}`);
  return { sql: name, list };
}

export function cellsOf(relation: Relation): Map<Sql, Cell> {
  return new Map([...relation.columns].map(([name, list]) => [name, { sql: name, list }]));
}

/** `SELECT cell AS name, … rest`. Rows exist even without columns, which SQL has no way to write. */
export function select(cells: ReadonlyMap<Sql, Cell>, rest: Sql): Relation {
  const items = [...cells].map(([name, cell]) => (cell.sql === name ? name : sql`${cell.sql} AS ${name}`));
  return {
    sql: sql`SELECT ${items.length > 0 ? items : sql`true AS placeholder`} ${rest}`,
    columns: new Map([...cells].map(([name, cell]) => [name, cell.list])),
  };
}

/** As `select`, where every cell is a column of `from`, and no clause follows that. */
export function pick(cells: ReadonlyMap<Sql, Cell>, from: Sql): Relation {
  return { ...select(cells, from), picked: { cells, from } };
}

/** Cells over the columns of `rows`. Renamings in a row become one SELECT, since each costs DuckDB time to plan. */
export function project(cells: ReadonlyMap<Sql, Cell>, rows: Relation): Relation {
  const [{ picked }, from] = [rows, sql`FROM (${rows.sql})`];
  if (![...cells.values()].every((cell) => rows.columns.has(cell.sql))) return select(cells, from);
  if (!picked) return pick(cells, from);
  return pick(new Map([...cells].map(([name, cell]) => [name, picked.cells.get(cell.sql) as Cell])), picked.from);
}

/** The same columns, under further clauses such as WHERE or LIMIT. */
export function refine(relation: Relation, clauses: Sql): Relation {
  return select(cellsOf(relation), sql`FROM (${relation.sql}) ${clauses}`);
}

/** As `refine`, but any other columns come along. DuckDB parses a star sooner than many names. */
export function ranked({ sql: rows, columns }: Relation, clauses: Sql): Relation {
  return { sql: sql`SELECT * FROM (${rows}) ${clauses}`, columns };
}

/** The columns with these names, as a scan delivers them. */
export function batchOf(rows: Relation, names: readonly Sql[]): Pick<Batch, "kind" | "sql" | "lists" | "omitted"> {
  const lists = names.map((name) => rows.columns.get(name));
  const cells = new Map<Sql, Cell>();
  for (const [at, name] of names.entries()) if (lists[at] !== undefined) cells.set(sql`c${at}`, cellOf(rows, name));
  return {
    kind: "rows",
    sql: select(cells, sql`FROM (${rows.sql})`).sql,
    lists: lists.map((list) => list === true),
    omitted: lists.map((list) => list === undefined),
  };
}

/** Stacks relations by their columns' names. A column that is a list in one becomes a list in all. */
export function stack(relations: readonly Relation[]): Relation {
  const [first, second] = relations;
  if (!first) throw new Error("There is nothing to stack");
  if (!second) return first;
  const columns = new Map<Sql, boolean>();
  for (const relation of relations) {
    for (const [name, list] of relation.columns) columns.set(name, list || columns.get(name) === true);
  }
  const parts = relations.map((relation) => {
    const own = [...columns].filter(([name]) => relation.columns.has(name));
    const cells = own.map(([name, list]): [Sql, Cell] => {
      const cell = cellOf(relation, name);
      return [name, list ? { sql: asList(cell), list } : cell];
    });
    return select(new Map(cells), sql`FROM (${relation.sql})`).sql;
  });
  const areAlike = relations.every((relation) => relation.columns.size === columns.size);
  return { sql: joinSql(parts, areAlike ? sql`UNION ALL` : sql`UNION ALL BY NAME`), columns };
}
