import type { Column } from "../../../connectors/contract/column.ts";
import type { Bucket, Measure } from "../../../connectors/contract/table.ts";
import type { Emitter } from "../emit/emitter.ts";
import { describeExpression } from "../plan/describe.ts";
import { type Attribute, attributesIn, type Expression, readsOnly, reference, substitute } from "../plan/expression.ts";
import type { Aggregate, AggregateCall, Eval, Plan, Scan, Summary } from "../plan/plan.ts";
import { mapInputs, outputOf } from "../plan/traversal.ts";
import { losslessView } from "../pushdown/column-view.ts";
import { isPlain, toPredicate } from "../pushdown/predicates.ts";
import { beneathFields, inlinedFields } from "./inline-fields.ts";

/** An aggregate call, with its argument and filter in the terms of some node beneath it. */
interface Wanted {
  readonly call: AggregateCall;
  readonly argument: Expression | undefined;
  readonly filter: Expression | undefined;
}

/** What everything other than the aggregates reads, and whether it can tell values of one bucket apart. */
type Groups = ReadonlyMap<Attribute, Bucket | "exact">;

/**
 * Lets the scans under a STATS deliver partial aggregates. Rows that agree on every column that the plan reads in
 * between, for keys, joins or filters, pass through it alike, so one summary row can go in their place.
 */
export function pushAggregates(root: Plan, emitter: Emitter): Plan {
  function summarise(plan: Plan, groups: Groups, wanted: readonly Wanted[]): Plan {
    const all = wanted.flatMap(({ argument, filter }) => [argument, filter]).filter((each) => each !== undefined);
    const isComputedFrom = (input: Plan): boolean => all.every((each) => readsOnly(each, outputOf(input)));
    switch (plan.kind) {
      case "scan":
        return summariseScan(plan, groups, wanted, emitter);
      case "project":
        return { ...plan, input: summarise(plan.input, groups, wanted) };
      case "filter":
        return { ...plan, input: summarise(plan.input, exactly(groups, attributesIn(...plan.conditions)), wanted) };
      case "eval": {
        const inlined = inlinedFields(plan.fields);
        const replacements = new Map(all.map((each) => [each, beneathFields(each, plan.fields, inlined)]));
        if ([...replacements.values()].includes(undefined))
          return withhold(plan, "an aggregate reads a computed value");
        const beneath = rewritten(wanted, (each) => replacements.get(each) as Expression);
        return { ...plan, input: summarise(plan.input, groupsBeneath(plan, groups, emitter), beneath) };
      }
      case "union": {
        const branches = plan.branches.map((branch) => {
          const own = (attribute: Attribute): Attribute =>
            branch.attributes[plan.attributes.indexOf(attribute)] as Attribute;
          const references = new Map(plan.attributes.map((attribute) => [attribute, reference(own(attribute))]));
          const ownGroups = new Map<Attribute, Bucket | "exact">();
          for (const [attribute, use] of groups)
            if (plan.attributes.includes(attribute)) addUse(ownGroups, own(attribute), use);
          return {
            ...branch,
            plan: summarise(
              branch.plan,
              ownGroups,
              rewritten(wanted, (each) => substitute(each, references)),
            ),
          };
        });
        return { ...plan, branches };
      }
      case "join":
        if (!isComputedFrom(plan.left)) return withhold(plan, "an aggregate reads the right side of a join");
        return {
          ...plan,
          left: summarise(
            plan.left,
            exactly(
              groups,
              plan.on.map(({ left }) => left),
            ),
            wanted,
          ),
        };
      default:
        return plan;
    }
  }

  function visit(plan: Plan): Plan {
    const visited = mapInputs(plan, visit);
    return visited.kind === "aggregate" ? offer(visited) : visited;
  }

  function offer(plan: Aggregate): Plan {
    const local = plan.calls.find((call) => !call.definition.measure);
    if (local) return { ...plan, input: withhold(plan.input, `${local.site.text} needs every value`) };
    const wanted = plan.calls.map((call) => ({ call, argument: call.args[0], filter: call.filter }));
    return {
      ...plan,
      input: summarise(
        plan.input,
        exactly(
          new Map(),
          plan.keys.map(({ from }) => from),
        ),
        wanted,
      ),
    };
  }

  return visit(root);
}

function summariseScan(scan: Scan, groups: Groups, wanted: readonly Wanted[], emitter: Emitter): Plan {
  const conditions = [...scan.conditions, ...wanted.flatMap(({ filter }) => filter ?? [])];
  const local = conditions.find((condition) => !isPlain(toPredicate(condition, scan.columns, emitter)));
  if (local) return withhold(scan, `the condition ${describeExpression(local)} is checked row by row`);

  const measures: Measure[] = [{ function: "count" }];
  const states: Summary["states"][number][] = [];
  for (const { call, argument, filter } of wanted) {
    if (argument?.constant === null || filter?.constant === null || filter?.constant === false) {
      states.push({ call, measure: undefined });
      continue;
    }
    const name = call.definition.measure as Measure["function"];
    const countsRows =
      !argument || (name === "count" && argument.kind === "literal" && !Array.isArray(argument.constant));
    const column = countsRows ? undefined : scan.columns.get(losslessView(argument) as Attribute);
    if (!countsRows && (!column || (column.type === "version" && name !== "count"))) {
      return withhold(scan, `${call.site.text} reads a computed value`);
    }
    const isRowCount = countsRows && !filter;
    if (!isRowCount)
      measures.push({ function: name, column, filter: filter && toPredicate(filter, scan.columns, emitter) });
    states.push({ call, measure: isRowCount ? 0 : measures.length - 1 });
  }
  const own = [...groups].filter(([attribute]) => scan.columns.has(attribute));
  const request = {
    groups: own.map(([attribute, use]) => ({
      column: scan.columns.get(attribute) as Column,
      bucket: use === "exact" ? undefined : use,
    })),
    measures,
  };
  return { ...scan, summary: { request, groups: own.map(([attribute]) => attribute), states } };
}

function groupsBeneath({ fields }: Eval, groups: Groups, { environment }: Emitter): Groups {
  const beneath = new Map(groups);
  for (const { attribute, expression } of fields.toReversed()) {
    const use = beneath.get(attribute);
    if (!use) continue;
    const variables = expression.kind === "call" ? expression.args.filter((each) => each.kind !== "literal") : [];
    const bucket =
      expression.kind === "call" && variables.length === 1
        ? expression.definition.bucket?.(expression.args, environment)
        : undefined;
    const copied = losslessView(bucket ? (variables[0] as Expression) : expression);
    if (copied) addUse(beneath, copied, bucket ?? use);
    else for (const read of attributesIn(expression)) addUse(beneath, read, "exact");
  }
  return beneath;
}

function addUse(groups: Map<Attribute, Bucket | "exact">, attribute: Attribute, use: Bucket | "exact"): void {
  const earlier = groups.get(attribute) ?? use;
  groups.set(attribute, JSON.stringify(earlier) === JSON.stringify(use) ? use : "exact");
}

function exactly(groups: Groups, attributes: Iterable<Attribute>): Groups {
  return new Map([...groups, ...[...attributes].map((attribute) => [attribute, "exact"] as const)]);
}

function rewritten(wanted: readonly Wanted[], rewrite: (expression: Expression) => Expression): Wanted[] {
  return wanted.map(({ call, argument, filter }) => ({
    call,
    argument: argument && rewrite(argument),
    filter: filter && rewrite(filter),
  }));
}

/** Notes the reason on the scans that feed the aggregate directly. */
function withhold(plan: Plan, why: string): Plan {
  if (plan.kind === "scan") return { ...plan, withheld: [...(plan.withheld ?? []), { what: "aggregation", why }] };
  if (plan.kind === "join") return { ...plan, left: withhold(plan.left, why) };
  return plan.kind === "aggregate" || plan.kind === "limit" ? plan : mapInputs(plan, (input) => withhold(input, why));
}
