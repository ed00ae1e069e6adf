import { identifier, printedByDuckDb, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Planner } from "../planner.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { descendants, type Node } from "../syntax/tree.ts";
import { familyOf } from "../types.ts";
import { columnsIn, keepsEveryRow, readsOnly } from "./from-clause.ts";

/** An expression that an aggregate reads, as if it were one more column. */
export interface ComputedColumn extends SqlColumn {
  /** Over the reference's columns and alias. */
  readonly sql: Sql;
  readonly inputs: readonly SqlColumn[];
}

export function isComputed(column: SqlColumn): column is ComputedColumn {
  return "inputs" in column;
}

/**
 * Those of the expressions that may be computed in each batch. None may unless every row reaches the aggregates, since
 * an expression could fail on a row that the statement would never have given it.
 */
export async function computedArguments(
  expressions: readonly Node[],
  reference: Reference,
  planner: Planner,
): Promise<Map<Node, ComputedColumn>> {
  // A column's type does not carry a collation.
  const isCollated = (expression: Node): boolean => descendants(expression).some((node) => node.class === "COLLATE");
  const own = expressions.filter((each) => readsOnly(each, reference) && !isCollated(each));
  if (own.length === 0 || !keepsEveryRow(reference)) return new Map();
  const printed = await planner.printExpressions(own);
  const described = await planner.describe(
    sql`SELECT ${printed} FROM ${identifier(reference.placeholder)} AS ${identifier(reference.alias)}`,
  );
  const distinct = new Map<Sql, ComputedColumn>();
  return new Map(
    described.flatMap(({ typeName }, at): [Node, ComputedColumn][] => {
      if (familyOf(typeName) === "other") return [];
      const [node, text] = [own[at] as Node, printed[at] as Sql];
      const column = distinct.get(text) ?? {
        name: text,
        type: printedByDuckDb(typeName),
        list: false,
        origins: new Map(),
        sql: text,
        inputs: columnsIn(node, reference),
      };
      distinct.set(text, column);
      return [[node, column]];
    }),
  );
}
