import type { Compilation } from "../compilation.ts";
import { type Expression, type Operator, typeName } from "../pushdown/plan.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, type Node } from "../syntax/tree.ts";
import { isTimestamp } from "./operand-types.ts";

/** USING and NATURAL have no expression to put the zone in, so DuckDB would take a date for midnight in UTC. */
export function refuseDatesJoinedInUtc(root: Node, plan: Operator, { zone, text }: Compilation): void {
  const join = zone && descendants(root).find((node) => node.using_columns?.length || node.ref_type === "NATURAL");
  if (!join) return;
  const keys = descendants(plan as Node)
    .flatMap((node) => (node as { conditions?: Node[] }).conditions ?? [])
    .flatMap(({ left, right }) => [left, right]) as (Expression | undefined)[];
  const isWidened = (key: Expression | undefined): boolean =>
    key?.type === "OPERATOR_CAST" &&
    isTimestamp(typeName(key.return_type)) &&
    typeName(key.children?.[0]?.return_type) === "DATE";
  if (keys.some(isWidened))
    throw problemAt(
      text,
      join,
      "With a [time_zone], join a DATE to a timestamp with ON, and not with USING or NATURAL",
    );
}
