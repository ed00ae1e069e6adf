import { type Attribute, attributesIn, type Expression } from "../plan/expression.ts";
import type { OrderKey, Plan } from "../plan/plan.ts";
import { inputsOf } from "../plan/traversal.ts";
import { attributesNeededBy } from "./sparse-searches.ts";

/**
 * The attributes whose values some node of the plan looks at, with those that are `required` of its output. The others
 * are only searched or carried to the result, so rows may lack them where they are null.
 */
export function examinedIn(root: Plan, required: Iterable<Attribute>): Set<Attribute> {
  const examined = new Set(required);
  function visit(plan: Plan): void {
    for (const attribute of examinedBy(plan, examined)) examined.add(attribute);
    // What a shared input must give is known only after the body.
    for (const input of plan.kind === "share" ? [plan.body, plan.input] : inputsOf(plan)) visit(input);
  }
  visit(root);
  return examined;
}

function examinedBy(plan: Plan, above: ReadonlySet<Attribute>): Attribute[] {
  switch (plan.kind) {
    case "scan":
      return [...readBy(plan.conditions), ...(plan.summary?.groups ?? [])];
    case "filter":
      return readBy(plan.conditions);
    case "eval":
      return readBy(plan.fields.map(({ expression }) => expression));
    case "limit":
      return keysOf(plan.order);
    case "limit_by":
    case "rank":
      return [...(plan.keys ?? []), ...keysOf(plan.order)];
    case "expand":
      return [plan.from];
    case "aggregate":
      return [
        ...plan.keys.map(({ from }) => from),
        ...attributesIn(...plan.calls.flatMap(({ args }) => args)),
        ...readBy(plan.calls.map(({ filter }) => filter)),
      ];
    case "union":
      return plan.branches.flatMap(({ attributes }) =>
        attributes.filter((_, at) => above.has(plan.attributes[at] as Attribute)),
      );
    case "join":
      return [...plan.on.flatMap(({ left, right }) => [left, right]), ...(plan.type === "attach" ? plan.added : [])];
    case "row":
    case "sample":
    case "project":
    case "share":
    case "reuse":
      return [];
  }
}

function readBy(expressions: readonly (Expression | undefined)[]): Attribute[] {
  return [...attributesNeededBy(expressions)];
}

function keysOf(order: readonly OrderKey[]): Attribute[] {
  return order.map(({ attribute }) => attribute);
}
