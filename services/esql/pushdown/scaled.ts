import type { Column } from "../../../connectors/contract/column.ts";
import type { Predicate } from "../../../connectors/contract/predicate.ts";
import { compared } from "../../language/comparisons.ts";
import { WHOLE_RANGES } from "../../language/whole-ranges.ts";
import type { Expression } from "../plan/expression.ts";
import type { Scan } from "../plan/plan.ts";
import { faithfulView } from "./column-view.ts";

/** A column of whole numbers times a positive constant, whose aggregates follow from the column's own. */
export interface Scaled {
  readonly column: Column;
  readonly factor: bigint;
  /** The rows on which the product has a value, and those on which it gives a warning. */
  readonly fits: Predicate;
  readonly overflows: Predicate;
}

export function scaledColumn(expression: Expression, scan: Scan): Scaled | undefined {
  const { type } = expression;
  if (expression.kind !== "call" || (type !== "integer" && type !== "long")) return undefined;
  const operands = expression.definition.name === "*" ? expression.args : [];
  const factor = operands.find(({ kind }) => kind === "literal")?.constant;
  const [view] = operands.flatMap((operand) => faithfulView(operand) ?? []);
  const column = view && scan.columns.get(view.attribute);
  if (!column || typeof factor !== "bigint" || factor <= 0n) return undefined;
  const { least, greatest } = WHOLE_RANGES[type];
  const test = (comparison: "<" | "<=" | ">" | ">=", bound: bigint): Predicate =>
    compared({ column, rounds: false }, comparison, bound / factor, "long") as Predicate;
  return {
    column,
    factor,
    fits: { kind: "and", operands: [test(">=", least), test("<=", greatest)] },
    overflows: { kind: "or", operands: [test("<", least), test(">", greatest)] },
  };
}
