import { sql } from "../../../connectors/contract/sql.ts";
import type { Emitter } from "../emit/emitter.ts";
import { ExpressionSql } from "../emit/expression-sql.ts";
import type { Attribute } from "../plan/expression.ts";
import type { Plan } from "../plan/plan.ts";
import { inputsOf } from "../plan/traversal.ts";

/** The attributes anywhere in the plan that cannot hold a multi-value, whatever the data. */
export function singleValuedIn(root: Plan, emitter: Emitter): ReadonlySet<Attribute> {
  const single = new Set<Attribute>();
  const rehearsal = { ...emitter, report: undefined, script: () => sql`NULL` };
  const expressions = new ExpressionSql(rehearsal, (attribute) => ({ sql: sql`cell`, list: !single.has(attribute) }));

  function visit(plan: Plan): void {
    inputsOf(plan).forEach(visit);
    if (plan.kind === "scan") {
      for (const [attribute, column] of plan.columns) if (column.singleValued) single.add(attribute);
    } else if (plan.kind === "eval") {
      for (const { attribute, expression } of plan.fields)
        if (!expressions.cell(expression).list) single.add(attribute);
    } else if (plan.kind === "union") {
      for (const [at, attribute] of plan.attributes.entries()) {
        if (plan.branches.every((branch) => single.has(branch.attributes[at] as Attribute))) single.add(attribute);
      }
    } else if (plan.kind === "aggregate") {
      for (const { to } of plan.keys) single.add(to);
    } else if (plan.kind === "expand") single.add(plan.to);
  }

  visit(root);
  return single;
}
