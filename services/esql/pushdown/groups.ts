import type { Bucket } from "../../../connectors/contract/table.ts";
import type { QueryEnvironment } from "../functions/definition.ts";
import { type Attribute, attributesIn, type Expression } from "../plan/expression.ts";
import type { Field } from "../plan/plan.ts";
import { faithfulView } from "./column-view.ts";

/** Without a bucket, every value of the column has to be told apart. */
export interface Use {
  readonly bucket?: Bucket;
  /** It is a date that becomes date_nanos before it is bucketed. */
  readonly widened?: boolean;
}

/** The columns that a plan reads outside its aggregates, by which a source would have to group. */
export type Groups = ReadonlyMap<Attribute, Use>;

export function withUses(groups: Groups, uses: Iterable<readonly [Attribute, Use]>): Groups {
  const merged = new Map(groups);
  for (const [attribute, use] of uses) {
    const earlier = merged.get(attribute) ?? use;
    merged.set(attribute, JSON.stringify(earlier) === JSON.stringify(use) ? use : {});
  }
  return merged;
}

export function withExact(groups: Groups, attributes: Iterable<Attribute>): Groups {
  return withUses(
    groups,
    [...attributes].map((attribute) => [attribute, {}]),
  );
}

export function groupsBeneath(fields: readonly Field[], groups: Groups, environment: QueryEnvironment): Groups {
  return fields.reduceRight((beneath, { attribute, expression }) => {
    const use = beneath.get(attribute);
    if (!use) return beneath;
    const [read, inner] = bucketing(expression, environment) ?? [expression, use];
    const view = faithfulView(read);
    if (!view) return withExact(beneath, attributesIn(expression));
    return withUses(beneath, [[view.attribute, inner.bucket && view.within ? { ...inner, widened: true } : inner]]);
  }, groups);
}

/** For a call such as BUCKET: its one argument that varies, and how finely it looks at it. */
function bucketing(expression: Expression, environment: QueryEnvironment): [Expression, Use] | undefined {
  if (expression.kind !== "call") return undefined;
  const [variable, second] = expression.args.filter((each) => each.kind !== "literal");
  const bucket = variable && !second ? expression.definition.bucket?.(expression.args, environment) : undefined;
  return variable && bucket && [variable, { bucket }];
}
