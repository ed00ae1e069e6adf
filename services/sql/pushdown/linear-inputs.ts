import { folded } from "../../../connectors/support/folded.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { columnPath, descendants, functionName, type Node, operandsOf } from "../syntax/tree.ts";
import { plainColumn } from "./from-clause.ts";

const WHOLE_CASTS = new Set(["bigint", "int8", "integer", "int", "int4"]);

/**
 * For an expression and a column of whole numbers: whether it is `a * column + b` wherever the column has a value, with
 * `a` and `b` settled by its other columns. So is each step on the way, which can then overflow only at an extreme.
 */
export function isLinearIn(expression: Node, column: SqlColumn, reference: Reference): boolean {
  const mentions = (root: Node): number =>
    descendants(root).filter((node) => columnPath(node).map(folded).includes(folded(column.name))).length;
  function isLinear(node: Node): boolean {
    const count = mentions(node);
    if (count === 0 || plainColumn(node, reference) === column) return true;
    if (node.class === "CAST") {
      const isWhole = !node.try_cast && WHOLE_CASTS.has(folded(node.type_expr?.type_name ?? ""));
      return isWhole && plainColumn(node.child, reference) === column;
    }
    const terms = termsOf(node).filter((term) => mentions(term) > 0);
    const isAll = terms.reduce((sum, term) => sum + mentions(term), 0) === count;
    return isAll && (functionName(node) !== "*" || terms.length === 1) && terms.every(isLinear);
  }
  return isLinear(expression);
}

/** The operands that it adds, multiplies or chooses among. */
function termsOf(node: Node): Node[] {
  if (node.case_checks) return [...node.case_checks.map(({ then_expr }) => then_expr), node.else_expr ?? {}];
  return node.type === "OPERATOR_COALESCE" || ["+", "-", "*"].includes(functionName(node) ?? "")
    ? operandsOf(node)
    : [];
}
