import { type Column, MANY_COLUMNS, sameColumn } from "../../../connectors/contract/column.ts";
import { holdsComputed } from "../../../connectors/contract/predicate.ts";
import type { Measure } from "../../../connectors/contract/table.ts";
import { isInstant, millisOfNanos, nanosPerUnit } from "../../../connectors/values/dates/instant.ts";
import { conjunctsOf } from "../../../connectors/values/predicate-sql.ts";
import { bucketSince } from "../../language/dates/grid.ts";
import type { Emitter } from "../emit/emitter.ts";
import { describeExpression } from "../plan/describe.ts";
import { attributesIn, type Expression } from "../plan/expression.ts";
import type { AggregateCall, PartialState, Scan } from "../plan/plan.ts";
import { faithfulView } from "./column-view.ts";
import { type Groups, withExact } from "./groups.ts";
import { toPredicate } from "./predicates.ts";
import { type Scaled, scaledColumn } from "./scaled.ts";

/** An aggregate call, with its argument and filter in the terms of some node beneath it. */
export interface Wanted {
  readonly call: AggregateCall;
  readonly argument: Expression | undefined;
  readonly filter: Expression | undefined;
  /** Set if the STATS can work it out from partials. With `all`, every row of this node reaches it. */
  readonly reaching?: "all" | "some";
}

/** The scan with an offer of partial aggregates, or the reason why there can be none. */
export function withSummary(scan: Scan, keys: Groups, calls: readonly Wanted[], emitter: Emitter): Scan | string {
  const isLocal = (condition: Expression): boolean => holdsComputed(toPredicate(condition, scan, emitter));
  // Values with their counts are cheap where they are remembered, but a cluster would always page through them.
  const { capabilities } = scan.table;
  const remembers = capabilities.has("remembered_partials") && !capabilities.has("aggregation");
  const scaledBy = ({ argument, filter, reaching }: Wanted): Scaled | undefined =>
    remembers && argument && !filter && reaching === "all" ? scaledColumn(argument, scan) : undefined;
  const isComputed = (each: Wanted): boolean =>
    !countsRows(each) &&
    each.argument?.constant !== null &&
    !faithfulView(each.argument as Expression) &&
    !scaledBy(each);
  const weighed = calls.filter(
    (each) => remembers && each.reaching && (isComputed(each) || (each.filter && isLocal(each.filter))),
  );
  const wanted = calls.filter((each) => !weighed.includes(each));
  const local = [...scan.conditions, ...wanted.flatMap(({ filter }) => filter ?? [])].find(isLocal);
  if (local) return `the condition ${describeExpression(local)} is checked row by row`;

  const read = weighed.flatMap(({ argument, filter }) => [argument ?? [], filter ?? []].flat());
  const groups = withExact(keys, attributesIn(...read));
  // Rows may omit their empty columns, and partials may not.
  if (groups.size > MANY_COLUMNS) return `its groups would be those of ${groups.size} columns`;
  const own = [...groups].flatMap(([attribute, use]) => {
    const column = scan.columns.get(attribute);
    if (!column) return [];
    const since = use.bucket?.kind === "regional" ? earliestOf(column, scan, emitter) : undefined;
    const bucket = use.bucket && bucketSince(use.bucket, since);
    return [[attribute, { ...use, bucket, widened: bucket && use.widened }] as const];
  });
  const widenedDates = own.filter(([, use]) => use.widened).map(([attribute]) => attribute);
  const measures: Measure[] = [{ function: "count" }];
  const states: PartialState[] = [];
  for (const each of wanted) {
    const { call, argument, filter } = each;
    const name = call.definition.measure as Measure["function"];
    const scaled = scaledBy(each);
    if (argument?.constant === null || filter?.constant === null) states.push({ call, measure: undefined });
    else if (countsRows(each) && !filter) states.push({ call, measure: 0 });
    else if (scaled && argument) {
      const { column, factor, fits, overflows } = scaled;
      states.push({ call, measure: measures.length, scaled: { argument, factor, failing: measures.length + 1 } });
      measures.push({ function: name, column, filter: fits }, { function: "max", column, filter: overflows });
    } else {
      const view = countsRows(each) ? undefined : faithfulView(argument as Expression);
      const column = view && scan.columns.get(view.attribute);
      if (!countsRows(each) && !column) return `${call.site.text} reads a computed value`;
      if (column?.type === "version" && name !== "count") return "sources do not order versions as ES|QL does";
      if (view?.within || (view?.inNanos && name !== "count")) widenedDates.push(view.attribute);
      states.push({ call, measure: measures.length });
      measures.push({ function: name, column, filter: filter && toPredicate(filter, scan, emitter) });
    }
  }
  const asked = own.map(([attribute, { bucket, several }]) => ({
    column: scan.columns.get(attribute) as Column,
    bucket,
    several,
  }));
  const summary = { request: { groups: asked, measures }, groups: own.map(([attribute]) => attribute), states };
  return { ...scan, summary: { ...summary, isWeighed: weighed.length > 0 }, widenedDates };
}

function countsRows({ call, argument }: Wanted): boolean {
  const isCount = call.definition.measure === "count";
  return !argument || (isCount && argument.kind === "literal" && !Array.isArray(argument.constant));
}

/** In epoch milliseconds, if the scan's conditions set one. */
function earliestOf(column: Column, scan: Scan, emitter: Emitter): number | undefined {
  const { type } = column;
  const tests = scan.conditions.flatMap((condition) => conjunctsOf(toPredicate(condition, scan, emitter)));
  const bounds = tests.flatMap((test) => {
    if (test.kind !== "compare" || test.anyValue || !sameColumn(test.column, column) || !isInstant(type)) return [];
    const isLower = test.comparison === ">" || test.comparison === ">=";
    return isLower ? Number(millisOfNanos((test.value as bigint) * nanosPerUnit(type))) : [];
  });
  return bounds.length > 0 ? Math.max(...bounds) : undefined;
}
