import { type Attribute, reference } from "../plan/expression.ts";
import type { Demand, Eval, Join, OrderKey, Plan, Scan } from "../plan/plan.ts";
import { mapInputs, outputOf } from "../plan/traversal.ts";
import { type ColumnView, faithfulView } from "../pushdown/column-view.ts";
import { inlinedFields } from "./inline-fields.ts";

/** Tells scans and joins how many rows the query wants. The limits themselves stay where they are. */
export function pushLimits(plan: Plan, demand?: Demand): Plan {
  // No row is wanted, so nothing beneath needs to be read.
  if (demand?.kind === "first" && demand.count === 0 && plan.kind !== "scan") {
    return mapInputs(plan, (input) => pushLimits(input, { ...demand, order: [] }));
  }
  switch (plan.kind) {
    case "scan":
      return demand ? limitScan(plan, demand) : plan;
    case "limit": {
      const takesFewer = demand?.kind === "first" && isSameOrder(demand.order, plan.order);
      const count = takesFewer ? Math.min(demand.count, plan.count) : plan.count;
      return { ...plan, count, input: pushLimits(plan.input, { kind: "first", count, order: plan.order }) };
    }
    case "eval":
      return { ...plan, input: pushLimits(plan.input, beneathEval(plan, demand)) };
    case "filter":
    case "sample":
      return { ...plan, input: pushLimits(plan.input, roughly(demand)) };
    case "expand":
      return { ...plan, input: pushLimits(plan.input, restrictedTo(plan.input, demand)) };
    case "union": {
      const branches = plan.branches.map((branch) => {
        const own = reordered(demand, (attribute) => branch.attributes[plan.attributes.indexOf(attribute)]);
        return { ...branch, plan: pushLimits(branch.plan, own) };
      });
      return { ...plan, branches };
    }
    case "join":
      return limitJoin(plan, demand);
    case "share":
      return { ...plan, input: pushLimits(plan.input), body: pushLimits(plan.body, demand) };
    default:
      return mapInputs(plan, (input) => pushLimits(input));
  }
}

function limitScan(scan: Scan, demand: Demand): Scan {
  if (demand.kind === "about") return { ...scan, demand };
  const order = demand.order.filter((key) => !key.breaksTies);
  if (!order.some(({ attribute }) => attribute.type === "version")) {
    const widenedDates = order.filter((key) => key.widened).map(({ attribute }) => attribute);
    return { ...scan, demand: { ...demand, order }, widenedDates };
  }
  return {
    ...scan,
    withheld: [...(scan.withheld ?? []), { what: "top-N", why: "sources do not order versions as ES|QL does" }],
  };
}

function limitJoin(join: Join, demand: Demand | undefined): Plan {
  const right = pushLimits(join.right);
  const keepsEveryLeftRow = join.type !== "inner" && join.type !== "semi";
  const onLeft = keepsEveryLeftRow ? restrictedTo(join.left, demand) : roughly(demand);
  if (onLeft?.kind !== "first")
    return { ...join, left: pushLimits(join.left, onLeft), right, expectedRows: onLeft?.count };
  // Each left row gives at least one, so no more of them are needed, and only their keys are looked up.
  return {
    ...join,
    left: pushLimits({ kind: "limit", input: join.left, count: onLeft.count, order: onLeft.order }),
    right,
  };
}

/** Above a filter a count is only a guess, and says nothing at all about sorted rows. */
function roughly(demand: Demand | undefined): Demand | undefined {
  return demand && (demand.kind === "about" || demand.order.length === 0)
    ? { kind: "about", count: demand.count }
    : undefined;
}

function restrictedTo(input: Plan, demand: Demand | undefined): Demand | undefined {
  const available = outputOf(input);
  return reordered(demand, (attribute) => (available.has(attribute) ? attribute : undefined));
}

function beneathEval({ fields }: Eval, demand: Demand | undefined): Demand | undefined {
  if (demand?.kind !== "first" || demand.order.length === 0) return demand;
  const inlined = inlinedFields(fields);
  const viewOf = (attribute: Attribute): ColumnView | undefined => {
    const isField = fields.some((field) => field.attribute === attribute);
    const expression = isField ? inlined.get(attribute) : reference(attribute);
    return expression && faithfulView(expression);
  };
  const order = demand.order
    .filter(({ attribute }) => inlined.get(attribute)?.kind !== "literal")
    .map((key) => (viewOf(key.attribute)?.within ? { ...key, widened: true } : key));
  return reordered({ ...demand, order }, (attribute) => viewOf(attribute)?.attribute);
}

/** The demand with its sort keys translated. It is lost with a key that has no translation, unless that only breaks ties. */
function reordered(
  demand: Demand | undefined,
  translate: (attribute: Attribute) => Attribute | undefined,
): Demand | undefined {
  if (demand?.kind !== "first") return demand;
  const order: OrderKey[] = [];
  for (const key of demand.order) {
    const attribute = translate(key.attribute);
    if (attribute) order.push({ ...key, attribute });
    else if (!key.breaksTies) return undefined;
  }
  return { ...demand, order };
}

function isSameOrder(a: readonly OrderKey[], b: readonly OrderKey[]): boolean {
  const isSame = (key: OrderKey, other: OrderKey | undefined): boolean =>
    !key.widened &&
    key.attribute === other?.attribute &&
    key.descending === other.descending &&
    key.nullsFirst === other.nullsFirst;
  return a.length === b.length && a.every((key, at) => isSame(key, b[at]));
}
