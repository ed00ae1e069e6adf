import { printedByDuckDb, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Planner } from "../planner.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { descendants, type Node } from "../syntax/tree.ts";
import { familyOf } from "../types.ts";
import { columnsBound, fromAlone } from "./columns-bound.ts";
import { readsOnly } from "./from-clause.ts";
import { isLinearIn } from "./linear-inputs.ts";

/** An expression over one row of a reference, as if it were one more column. */
export interface ComputedColumn extends SqlColumn {
  /** Over the reference's columns and alias. */
  readonly sql: Sql;
  readonly inputs: readonly SqlColumn[];
  /** The inputs in which it is linear, where it and they are whole numbers of up to 64 bits. */
  readonly linearIn: readonly SqlColumn[];
}

export function isComputed(column: SqlColumn): column is ComputedColumn {
  return "inputs" in column;
}

/** Whether a HUGEINT has room for any sum of its values. */
function isShortWhole(type: string): boolean {
  return familyOf(type) === "whole" && !type.endsWith("HUGEINT");
}

/** Those of the expressions that can be computed in each batch, and have a plain type. Equal ones share a column. */
export async function computedColumns(
  expressions: readonly Node[],
  reference: Reference,
  planner: Planner,
): Promise<Map<Node, ComputedColumn>> {
  // A column's type does not carry a collation.
  const isCollated = (expression: Node): boolean => descendants(expression).some((node) => node.class === "COLLATE");
  const own = expressions.filter((each) => readsOnly(each, reference) && !isCollated(each));
  if (own.length === 0) return new Map();
  const printed = await planner.printExpressions(own);
  // This does not bind if one is no value of a row after all, as `unnest` and `grouping` are not.
  const probes = printed.map((each) => sql`first(TRY(${each}))`);
  const described = await planner.describe(sql`SELECT ${probes} ${fromAlone(reference)}`).catch(() => undefined);
  const inputs = described && (await columnsBound(printed, reference, planner));
  if (!inputs) return new Map();
  const distinct = new Map<Sql, ComputedColumn>();
  return new Map(
    described.flatMap(({ typeName }, at): [Node, ComputedColumn][] => {
      if (familyOf(typeName) === "other") return [];
      const [node, text] = [own[at] as Node, printed[at] as Sql];
      const read = inputs[at] as readonly SqlColumn[];
      const column = distinct.get(text) ?? {
        name: text,
        type: printedByDuckDb(typeName),
        list: false,
        origins: new Map(),
        sql: text,
        inputs: read,
        linearIn: read.filter(
          (input) => isShortWhole(typeName) && isShortWhole(input.type) && isLinearIn(node, input, reference),
        ),
      };
      distinct.set(text, column);
      return [[node, column]];
    }),
  );
}
