import type { Attribute, Expression } from "./expression.ts";
import type { Field, Plan } from "./plan.ts";

export function mapInputs(plan: Plan, rewrite: (input: Plan) => Plan): Plan {
  switch (plan.kind) {
    case "scan":
    case "row":
    case "reuse":
      return plan;
    case "union":
      return { ...plan, branches: plan.branches.map((branch) => ({ ...branch, plan: rewrite(branch.plan) })) };
    case "join":
      return { ...plan, left: rewrite(plan.left), right: rewrite(plan.right) };
    case "share":
      return { ...plan, input: rewrite(plan.input), body: rewrite(plan.body) };
    default:
      return { ...plan, input: rewrite(plan.input) };
  }
}

export function inputsOf(plan: Plan): Plan[] {
  const inputs: Plan[] = [];
  mapInputs(plan, (input) => {
    inputs.push(input);
    return input;
  });
  return inputs;
}

export function outputOf(plan: Plan): Set<Attribute> {
  switch (plan.kind) {
    case "scan":
      return new Set(plan.columns.keys());
    case "row":
      return new Set();
    case "project":
    case "union":
    case "reuse":
      return new Set(plan.attributes);
    case "aggregate":
      return new Set([...plan.calls.map(({ attribute }) => attribute), ...plan.keys.map(({ to }) => to)]);
    case "share":
      return outputOf(plan.body);
    case "eval":
      return outputWith(
        plan.input,
        plan.fields.map(({ attribute }) => attribute),
      );
    case "rank":
      return outputWith(plan.input, [plan.attribute]);
    case "expand":
      return outputWith(plan.input, [plan.to, ...Object.values(plan.place ?? {})]);
    case "join":
      return outputWith(plan.left, plan.mark ? [plan.mark] : plan.added);
    default:
      return outputOf(plan.input);
  }
}

function outputWith(input: Plan, added: readonly Attribute[]): Set<Attribute> {
  const output = outputOf(input);
  for (const attribute of added) output.add(attribute);
  return output;
}

export function withFields(input: Plan, fields: readonly Field[]): Plan {
  if (fields.length === 0) return input;
  return input.kind === "eval" ? { ...input, fields: [...input.fields, ...fields] } : { kind: "eval", input, fields };
}

export function withConditions(input: Plan, conditions: readonly Expression[]): Plan {
  return conditions.length === 0 ? input : { kind: "filter", input, conditions };
}
