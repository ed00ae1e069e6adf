import { columnNamed } from "../sources/column-names.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { descendants, folded, isQuery, type Node } from "../syntax/tree.ts";

/** Whether each row that its query's FROM gives is made from one row of the reference, whatever its other rows are. */
export function standsRowByRow({ node, query }: Reference): boolean {
  function holds(from: Node | undefined): boolean {
    if (!from || from.sample) return false;
    if (from.type !== "JOIN") return from === node;
    if (from.ref_type !== "REGULAR" && from.ref_type !== "CROSS") return false;
    const type = from.join_type ?? "";
    return (
      (["INNER", "LEFT", "SEMI", "ANTI"].includes(type) && holds(from.left)) ||
      (["INNER", "RIGHT"].includes(type) && holds(from.right))
    );
  }
  return !query.sample && node.column_name_alias?.length === 0 && holds(query.from_table);
}

/** The reference's column that an expression of its own query is, or is a member of. */
export function columnOf({ column_names: [first, second] = [] }: Node, reference: Reference): SqlColumn | undefined {
  if (first === undefined) return undefined;
  if (second !== undefined)
    return folded(first) === folded(reference.alias) ? columnNamed(reference, second) : undefined;
  const { from_table = {} } = reference.query;
  const joins = descendants(from_table, (node) => !isQuery(node));
  const isShared = joins.some(({ using_columns = [] }) => using_columns.map(folded).includes(folded(first)));
  // The right side of a SEMI or ANTI join is never this reference, so a name that it has means its own column.
  return isShared ? undefined : columnNamed(reference, first);
}
