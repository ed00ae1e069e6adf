import {
  type Attribute,
  attributesIn,
  conjunctsOf,
  type Expression,
  isCall,
  literal,
  readsOnly,
  reference,
  substitute,
} from "../plan/expression.ts";
import type { Join, Plan } from "../plan/plan.ts";
import { mapInputs, outputOf, withConditions } from "../plan/traversal.ts";
import { beneathFields, distantFields, inlinedFields } from "./inline-fields.ts";

/** Where a condition goes: beneath a node, in the terms that hold there, or nowhere. */
type Move = (condition: Expression) => Expression | undefined;

/**
 * Moves each condition as near to the sources as it can go without changing the rows, and into the scan if it gets
 * there. None passes a limit. `singleValued` is asked only about grouping keys.
 */
export function pushFilters(root: Plan, singleValued: (attribute: Attribute) => boolean): Plan {
  const distant = distantFields(root);

  function push(plan: Plan, conditions: readonly Expression[]): Plan {
    const through = (input: Plan, move: Move, rebuild: (input: Plan) => Plan): Plan => {
      const moved = conditions.map(move);
      const beneath = moved.flatMap((condition) => (condition ? conjunctsOf(condition) : []));
      return withConditions(
        rebuild(push(input, beneath)),
        conditions.filter((_, at) => !moved[at]),
      );
    };
    switch (plan.kind) {
      case "scan":
        return { ...plan, conditions: [...plan.conditions, ...conditions] };
      case "filter":
        return push(plan.input, [...plan.conditions, ...conditions]);
      case "sample":
        return { ...plan, input: push(plan.input, conditions) };
      case "eval": {
        const inlined = conditions.length > 0 ? inlinedFields(plan.fields) : new Map();
        for (const { attribute } of plan.fields) if (distant.has(attribute)) inlined.delete(attribute);
        return through(
          plan.input,
          (each) => beneathFields(each, plan.fields, inlined),
          (input) => ({ ...plan, input }),
        );
      }
      case "expand":
        return through(plan.input, within(outputOf(plan.input)), (input) => ({ ...plan, input }));
      case "aggregate": {
        const keys = new Map(plan.keys.map(({ from, to }) => [to, from]));
        // A multi-valued cell is in the group of each of its values, but would fail the condition as a whole.
        const safeKeys = { has: (to: Attribute) => keys.has(to) && singleValued(keys.get(to) as Attribute) };
        const move: Move = (each) =>
          keys.size > 0 && readsOnly(each, safeKeys) ? substitute(each, references(keys)) : undefined;
        return through(plan.input, move, (input) => ({ ...plan, input }));
      }
      case "union": {
        const named = attributesIn(...conditions);
        const read = [...plan.attributes.keys()].filter((at) => named.has(plan.attributes[at] as Attribute));
        const branches = plan.branches.map((branch) => {
          const own = references(
            new Map(read.map((at) => [plan.attributes[at] as Attribute, branch.attributes[at] as Attribute])),
          );
          return {
            ...branch,
            plan: push(
              branch.plan,
              conditions.map((each) => substitute(each, own)),
            ),
          };
        });
        return { ...plan, branches };
      }
      case "share":
        return { ...plan, input: push(plan.input, []), body: push(plan.body, conditions) };
      case "join":
        return pushIntoJoin(plan, conditions);
      default:
        return withConditions(
          mapInputs(plan, (input) => push(input, [])),
          conditions,
        );
    }
  }

  function pushIntoJoin(join: Join, conditions: readonly Expression[]): Plan {
    const { mark } = join;
    const isMark = (condition: Expression): boolean => condition.kind === "reference" && condition.attribute === mark;
    if (mark && conditions.some(isMark)) {
      // Only marked rows are left, so the mark is a constant.
      const semi: Plan = {
        kind: "eval",
        input: { ...join, type: "semi", mark: undefined },
        fields: [{ attribute: mark, expression: literal("boolean", true) }],
      };
      return push(
        semi,
        conditions.filter((each) => !isMark(each)),
      );
    }
    const leftOutput = outputOf(join.left);
    const added = new Set(join.added);
    const type = join.type === "left" && conditions.some((each) => rejectsNulls(each, added)) ? "inner" : join.type;
    const left = conditions.filter((each) => readsOnly(each, leftOutput));
    const right = conditions.filter((each) => type === "inner" && !left.includes(each) && readsOnly(each, added));
    const above = conditions.filter((each) => !left.includes(each) && !right.includes(each));
    return withConditions({ ...join, type, left: push(join.left, left), right: push(join.right, right) }, above);
  }

  return push(root, []);
}

function within(attributes: ReadonlySet<Attribute>): Move {
  return (condition) => (readsOnly(condition, attributes) ? condition : undefined);
}

function references(attributes: ReadonlyMap<Attribute, Attribute>): Map<Attribute, Expression> {
  return new Map([...attributes].map(([from, to]) => [from, reference(to)]));
}

/** Whether the condition cannot be true on a row where all of `attributes` are null, as after a join without a match. */
function rejectsNulls(condition: Expression, attributes: ReadonlySet<Attribute>): boolean {
  const [first] = condition.kind === "call" ? condition.args : [];
  if (first && isCall(condition, "IS NOT NULL", "IN", "$IS_TRUE")) return becomesNull(first, attributes);
  if (isCall(condition, "AND")) return condition.args.some((each) => rejectsNulls(each, attributes));
  if (isCall(condition, "OR")) return condition.args.every((each) => rejectsNulls(each, attributes));
  return becomesNull(condition, attributes);
}

function becomesNull(expression: Expression, attributes: ReadonlySet<Attribute>): boolean {
  if (expression.kind !== "call") return expression.kind === "reference" && attributes.has(expression.attribute);
  return !expression.definition.handlesNull && expression.args.some((each) => becomesNull(each, attributes));
}
