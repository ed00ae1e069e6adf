import type { Column } from "../../../connectors/contract/column.ts";
import type { Emitter } from "../emit/emitter.ts";
import { isTrue } from "../functions/internal.ts";
import { type Attribute, type Call, call, type Expression, isCall, reference } from "../plan/expression.ts";
import type { Field, Plan } from "../plan/plan.ts";
import { mapInputs, withFields } from "../plan/traversal.ts";
import { searchOf } from "../pushdown/search.ts";

/** A plan that also gives `result`, the outcome of a search. */
interface Planted {
  readonly plan: Plan;
  readonly result: Attribute;
}

/**
 * Has a cluster judge each MATCH on one of its own fields, as only it knows the field's analyzer. The verdict arrives as
 * one more column. This decides what the query means, so it applies without pushdown too.
 */
export function delegateSearches(root: Plan, emitter: Emitter): Plan {
  const newResult = (match: Call): Attribute => ({ id: emitter.nextId(), label: match.site.text, type: "boolean" });

  function locally(plan: Plan, field: Attribute, match: Call): Planted {
    const result = newResult(match);
    return {
      plan: withFields(plan, [
        { attribute: result, expression: { ...match, args: match.args.with(0, reference(field)) } },
      ]),
      result,
    };
  }

  /** Undefined unless the field comes, unchanged, from a searchable source. */
  function plant(plan: Plan, field: Attribute, match: Call): Planted | undefined {
    switch (plan.kind) {
      case "scan": {
        const column = plan.columns.get(field);
        const search = plan.table.searchable && column?.role === "data" ? searchOf(match, column) : undefined;
        if (!search) return undefined;
        const result = newResult(match);
        const verdict: Column = {
          role: "search",
          name: `search_${result.id}`,
          type: "boolean",
          singleValued: true,
          search,
        };
        return { plan: { ...plan, columns: new Map(plan.columns).set(result, verdict) }, result };
      }
      case "eval":
      case "filter":
      case "sample":
      case "limit":
      case "limit_by":
      case "rank":
      case "expand": {
        const planted = plant(plan.input, field, match);
        return planted && { ...planted, plan: { ...plan, input: planted.plan } };
      }
      case "union": {
        const at = plan.attributes.indexOf(field);
        const planted = plan.branches.map((branch) =>
          at < 0 ? undefined : plant(branch.plan, branch.attributes[at] as Attribute, match),
        );
        if (planted.every((each) => !each)) return undefined;
        const branches = plan.branches.map((branch, position) => {
          const own = planted[position] ?? locally(branch.plan, branch.attributes[at] as Attribute, match);
          return { plan: own.plan, attributes: [...branch.attributes, own.result] };
        });
        const result = newResult(match);
        return { plan: { kind: "union", attributes: [...plan.attributes, result], branches }, result };
      }
      case "join": {
        const isRight = plan.added.includes(field);
        const planted = plant(isRight ? plan.right : plan.left, field, match);
        if (!planted || !isRight) return planted && { ...planted, plan: { ...plan, left: planted.plan } };
        // A row without a match has a null field, and MATCH is false on null.
        const result = newResult(match);
        const joined = { ...plan, right: planted.plan, added: [...plan.added, planted.result] };
        const expression = call(isTrue, "boolean", [reference(planted.result)], match.site);
        return { plan: withFields(joined, [{ attribute: result, expression }]), result };
      }
      default:
        return undefined;
    }
  }

  function visit(original: Plan): Plan {
    const plan = mapInputs(original, visit);
    if (plan.kind !== "filter" && plan.kind !== "eval" && plan.kind !== "aggregate") return plan;
    let { input } = plan;
    const rewrite = (expression: Expression): Expression => {
      if (expression.kind !== "call") return expression;
      const [field] = expression.args;
      const planted =
        isCall(expression, "MATCH", ":") && field?.kind === "reference" && plant(input, field.attribute, expression);
      if (!planted) return { ...expression, args: expression.args.map(rewrite) };
      input = planted.plan;
      return reference(planted.result);
    };
    if (plan.kind === "filter") {
      const conditions = plan.conditions.map(rewrite);
      return { ...plan, conditions, input };
    }
    if (plan.kind === "eval") {
      const fields = plan.fields.map((field): Field => ({ ...field, expression: rewrite(field.expression) }));
      return { ...plan, fields, input };
    }
    const calls = plan.calls.map((each) => ({
      ...each,
      args: each.args.map(rewrite),
      filter: each.filter && rewrite(each.filter),
    }));
    return { ...plan, calls, input };
  }

  return visit(root);
}
