import type { Emitter } from "../emit/emitter.ts";
import { type Attribute, attributesIn, type Expression, readsOnly, reference, substitute } from "../plan/expression.ts";
import type { Aggregate, Branch, Plan, Scan, Union } from "../plan/plan.ts";
import { inputsOf, mapInputs, outputOf } from "../plan/traversal.ts";
import { type Groups, groupsBeneath, groupsOf, withExact, withUses } from "../pushdown/groups.ts";
import { type Wanted, withSummary } from "../pushdown/summary.ts";
import { beneathFields, inlinedFields } from "./inline-fields.ts";

/**
 * Lets the scans under a STATS deliver partial aggregates. Rows that agree on every column that the plan reads in
 * between, for keys, joins or filters, pass through it alike, so one summary row can go in their place. With `above`,
 * the aggregate is that of another language, over the plan's rows.
 */
export function pushAggregates(
  root: Plan,
  emitter: Emitter,
  above?: { groups: Groups; wanted: readonly Wanted[] },
): Plan {
  function visit(plan: Plan): Plan {
    const visited = mapInputs(plan, visit);
    if (visited.kind !== "aggregate") return visited;
    const input = offer(visited);
    return { ...visited, input, takesPartials: feeds(input, ({ summary }) => summary !== undefined) };
  }

  function offer(aggregate: Aggregate): Plan {
    const { input, calls } = aggregate;
    const local = calls.find(
      ({ definition: { measure, ignoresRepeats, takesWeights } }) => !measure && !ignoresRepeats && !takesWeights,
    );
    if (local) return withhold(input, `${local.site.text} needs every value`);
    const measured = calls.filter(({ definition }) => definition.measure);
    const wanted = measured.map(
      (call): Wanted => ({ call, argument: call.args[0], filter: call.filter, reaching: "all" }),
    );
    const offered = summarise(input, groupsOf(aggregate), wanted);
    const ranked = calls.find(({ definition }) => definition.takesWeights);
    return ranked ? weighed(offered, `${ranked.site.text} needs every value`) : offered;
  }

  function summarise(plan: Plan, groups: Groups, wanted: readonly Wanted[]): Plan {
    const inputs = wanted.flatMap(({ argument, filter }) => [argument, filter]).filter((each) => each !== undefined);
    switch (plan.kind) {
      case "scan": {
        const offered = withSummary(plan, groups, wanted, emitter);
        return typeof offered === "string" ? withhold(plan, offered) : offered;
      }
      case "project":
        return { ...plan, input: summarise(plan.input, groups, wanted) };
      case "filter":
        return {
          ...plan,
          input: summarise(plan.input, withExact(groups, attributesIn(...plan.conditions)), thinned(wanted)),
        };
      case "eval": {
        const inlined = inlinedFields(plan.fields);
        const moved = new Map(inputs.map((each) => [each, beneathFields(each, plan.fields, inlined)]));
        if ([...moved.values()].includes(undefined)) return withhold(plan, "an aggregate reads a computed value");
        const beneath = rewritten(wanted, (each) => moved.get(each) as Expression);
        return {
          ...plan,
          input: summarise(plan.input, groupsBeneath(plan.fields, groups, emitter.environment), beneath),
        };
      }
      case "expand":
        if (attributesIn(...inputs).has(plan.to)) return withhold(plan, "an aggregate reads an expanded column");
        return {
          ...plan,
          input: summarise(plan.input, withUses(groups, [[plan.from, { several: "each" }]]), thinned(wanted)),
        };
      case "union":
        return { ...plan, branches: plan.branches.map((branch) => summariseBranch(plan, branch, groups, wanted)) };
      case "join": {
        const left = outputOf(plan.left);
        if (!inputs.every((each) => readsOnly(each, left)))
          return withhold(plan, "an aggregate reads the right side of a join");
        const keys = plan.on.map((condition) => condition.left);
        return { ...plan, left: summarise(plan.left, withExact(groups, keys), thinned(wanted)) };
      }
      default:
        return plan;
    }
  }

  function summariseBranch(union: Union, branch: Branch, groups: Groups, wanted: readonly Wanted[]): Branch {
    const pairs = union.attributes.map((outer, at) => [outer, branch.attributes[at] as Attribute] as const);
    const references = new Map(pairs.map(([outer, own]) => [outer, reference(own)]));
    const uses = pairs.flatMap(([outer, own]) => {
      const use = groups.get(outer);
      return use ? [[own, use] as const] : [];
    });
    const ownWanted = rewritten(wanted, (each) => substitute(each, references));
    return { ...branch, plan: summarise(branch.plan, withUses(new Map(), uses), ownWanted) };
  }

  return above ? summarise(root, above.groups, above.wanted) : visit(root);
}

/** For a percentile. Files give values with their counts only where that is cheap, but a cluster would always page through them. */
function weighed(plan: Plan, why: string): Plan {
  if (plan.kind === "join") return { ...plan, left: weighed(plan.left, why) };
  if (plan.kind !== "scan") return plan.kind === "aggregate" ? plan : mapInputs(plan, (input) => weighed(input, why));
  if (!plan.summary) return plan;
  if (plan.table.class === "dataset" && !plan.table.capabilities.has("aggregation"))
    return { ...plan, summary: { ...plan.summary, isWeighed: true } };
  return withhold({ ...plan, summary: undefined, widenedDates: undefined }, why);
}

/** Whether such a scan lies beneath the plan, with no other STATS in between. */
function feeds(plan: Plan, isSuch: (scan: Scan) => boolean): boolean {
  if (plan.kind === "scan") return isSuch(plan);
  return plan.kind !== "aggregate" && inputsOf(plan).some((input) => feeds(input, isSuch));
}

function rewritten(wanted: readonly Wanted[], rewrite: (expression: Expression) => Expression): Wanted[] {
  return wanted.map(({ argument, filter, ...rest }) => ({
    ...rest,
    argument: argument && rewrite(argument),
    filter: filter && rewrite(filter),
  }));
}

/** Beneath a node that may drop rows. */
function thinned(wanted: readonly Wanted[]): Wanted[] {
  return wanted.map((each) => ({ ...each, reaching: each.reaching && "some" }));
}

/** Notes the reason on the scans that feed the aggregate directly. */
function withhold(plan: Plan, why: string): Plan {
  if (plan.kind === "scan") return { ...plan, withheld: [...(plan.withheld ?? []), { what: "aggregation", why }] };
  if (plan.kind === "join") return { ...plan, left: withhold(plan.left, why) };
  return plan.kind === "aggregate" || plan.kind === "limit" ? plan : mapInputs(plan, (input) => withhold(input, why));
}
