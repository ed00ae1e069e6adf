import type { Column } from "../../../connectors/contract/column.ts";
import type { Table } from "../../../connectors/contract/table.ts";
import type { Attribute } from "./expression.ts";
import type { Plan } from "./plan.ts";
import { inputsOf } from "./traversal.ts";

export interface Origin {
  readonly table: Table;
  readonly column: Column;
}

/** The sources' columns whose cells the attribute holds unchanged. One that is computed has none. */
export function originsOf(attribute: Attribute, plan: Plan): Origin[] {
  if (plan.kind === "scan") {
    const column = plan.columns.get(attribute);
    return column ? [{ table: plan.table, column }] : [];
  }
  if (plan.kind === "union" && plan.attributes.includes(attribute)) {
    const at = plan.attributes.indexOf(attribute);
    return plan.branches.flatMap((branch) => originsOf(branch.attributes[at] as Attribute, branch.plan));
  }
  const field = plan.kind === "eval" ? plan.fields.find((each) => each.attribute === attribute) : undefined;
  if (field) return field.expression.kind === "reference" ? originsOf(field.expression.attribute, plan) : [];
  return inputsOf(plan).flatMap((input) => originsOf(attribute, input));
}
