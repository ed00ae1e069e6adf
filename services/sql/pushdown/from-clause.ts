import { folded } from "../../../connectors/support/folded.ts";
import { columnNamed } from "../sources/column-names.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { isVolatile } from "../syntax/functions.ts";
import { childrenOf, columnPath, descendants, fromItems, type Node } from "../syntax/tree.ts";

/** Whether each row that its query's FROM gives is made from one row of the reference, whatever its other rows are. */
export function standsRowByRow(reference: Reference): boolean {
  return liesUnder(reference, ["INNER", "LEFT", "SEMI", "ANTI"], ["INNER", "RIGHT"]);
}

/** Whether, beyond that, no join or WHERE of its query drops one of its rows. */
export function keepsEveryRow(reference: Reference): boolean {
  return !reference.query.where_clause && liesUnder(reference, ["LEFT"], ["RIGHT"]);
}

/** Whether it is the left side only of the first kinds of join, and the right side only of the second. */
function liesUnder(reference: Reference, asLeft: readonly string[], asRight: readonly string[]): boolean {
  const { node, query } = reference;
  function holds(from: Node | undefined): boolean {
    if (!from || from.sample) return false;
    if (from.type !== "JOIN") return from === node;
    if (from.ref_type !== "REGULAR" && from.ref_type !== "CROSS") return false;
    const type = from.join_type ?? "";
    return (asLeft.includes(type) && holds(from.left)) || (asRight.includes(type) && holds(from.right));
  }
  // The columns of a derived table already have the names that its alias gives them.
  const hasOwnNames = "branches" in reference || node.column_name_alias?.length === 0;
  return !query.sample && hasOwnNames && holds(query.from_table);
}

/**
 * Whether each name in the expression would mean the same with the reference alone in FROM, so that one of its rows
 * settles the value. `columnsBound` then tells which columns it reads.
 */
export function readsOnly(expression: Node, reference: Reference): boolean {
  function isOwn(node: Node, parameters: readonly string[]): boolean {
    if (["SUBQUERY", "STAR", "POSITIONAL_REFERENCE"].includes(node.class ?? "")) return false;
    if (node.syntax_type === "LAMBDA_KEYWORD") {
      const declared = descendants(node.lhs as Node).flatMap(({ column_names = [] }) => column_names.map(folded));
      // In `item.x`, a table of that name would win over the parameter.
      const isTable = fromItems(reference.query).some(({ alias = "" }) => declared.includes(folded(alias)));
      return !isTable && isOwn(node.expr as Node, [...parameters, ...declared]);
    }
    const path = columnPath(node);
    const isKnown =
      path.length === 0 ||
      parameters.includes(folded(path[0] as string)) ||
      columnOf(path, reference) !== undefined ||
      reference.clockWords.has(folded(path.join(".")));
    return isKnown && childrenOf(node).every((child) => isOwn(child, parameters));
  }
  return isOwn(expression, []) && !isVolatile(expression);
}

/** Whether the node is sure to name a column of the query's own FROM, and not one of a query around it. */
export function namesOwnColumn(node: Node, query: Node, references: readonly Reference[]): boolean {
  const [first, second] = columnPath(node);
  if (first === undefined) return false;
  const own = references.filter((reference) => reference.query === query);
  if (second === undefined) return own.some((reference) => columnNamed(reference, first));
  return own.some((reference) => columnOf([first, second], reference));
}

/** The reference's column that the expression is. */
export function plainColumn(expression: Node | undefined, reference: Reference): SqlColumn | undefined {
  const path = expression?.column_names ?? [];
  return path.length <= 2 ? columnOf(path, reference) : undefined;
}

/** The reference's column that a name in its own query means, or means a member of. */
export function columnOf([first, second]: readonly string[], reference: Reference): SqlColumn | undefined {
  if (first === undefined) return undefined;
  if (second !== undefined)
    return folded(first) === folded(reference.alias) ? columnNamed(reference, second) : undefined;
  const joins = fromItems(reference.query);
  const isShared = joins.some(({ using_columns = [] }) => using_columns.map(folded).includes(folded(first)));
  // The right side of a SEMI or ANTI join is never this reference, so a name that it has means its own column.
  return isShared ? undefined : columnNamed(reference, first);
}
