import { type Attribute, attributesIn, type Expression, nodesOf, substitute } from "../plan/expression.ts";
import type { Field, Plan } from "../plan/plan.ts";
import { inputsOf } from "../plan/traversal.ts";
import { isSearch } from "../pushdown/search.ts";

/** Fields that read each other twice over would otherwise double a condition with each EVAL. */
const LARGEST_INLINED = 60;

/** A filter on the end of a longer chain of fields would repeat the work of each. */
const LONGEST_INLINED_CHAIN = 8;

/** The fields, anywhere in the plan, that are computed from too long a chain of others to be written out. */
export function distantFields(root: Plan): Set<Attribute> {
  const distances = new Map<Attribute, number>();
  function visit(plan: Plan): void {
    inputsOf(plan).forEach(visit);
    for (const { attribute, expression } of plan.kind === "eval" ? plan.fields : []) {
      const read = [...attributesIn(expression)].map((each) => distances.get(each) ?? 0);
      distances.set(attribute, 1 + read.reduce((a, b) => Math.max(a, b), 0));
    }
  }
  visit(root);
  return new Set(
    [...distances].flatMap(([attribute, distance]) => (distance > LONGEST_INLINED_CHAIN ? attribute : [])),
  );
}

/** The fields that can be written out in terms of their EVAL's input. Others, such as GROK's, are computed only once. */
export function inlinedFields(fields: readonly Field[]): Map<Attribute, Expression> {
  const inlined = new Map<Attribute, Expression>();
  const opaque = new Set<Attribute>();
  for (const { attribute, expression } of fields) {
    const whole = substitute(expression, inlined);
    const nodes = nodesOf(whole);
    const isCostly = nodes.some((node) =>
      node.kind === "reference" ? opaque.has(node.attribute) : node.type === "unsupported",
    );
    // A search without a field is large from the start, and a source can do much with it.
    if (isCostly || (nodes.length > LARGEST_INLINED && !isSearch(expression))) opaque.add(attribute);
    else inlined.set(attribute, whole);
  }
  return inlined;
}

/** The expression in terms of the EVAL's input, if it can be put so without growing much. */
export function beneathFields(
  expression: Expression,
  fields: readonly Field[],
  inlined: ReadonlyMap<Attribute, Expression>,
): Expression | undefined {
  const whole = substitute(expression, inlined);
  const nodes = nodesOf(whole);
  const own = new Set(fields.map(({ attribute }) => attribute));
  if (nodes.some((node) => node.kind === "reference" && own.has(node.attribute))) return undefined;
  const calls = nodes.filter((node) => node.kind === "call").length;
  if (calls <= LARGEST_INLINED) return whole;
  const searches = [...attributesIn(expression)].flatMap((attribute) => inlined.get(attribute) ?? []).filter(isSearch);
  return nodes.length <= [expression, ...searches].flatMap(nodesOf).length ? whole : undefined;
}
