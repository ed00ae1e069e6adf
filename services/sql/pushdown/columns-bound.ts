import { identifier, joinSql, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Planner } from "../planner.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { PlanReader } from "./read-plan.ts";

/** The reference as the only table of a query. */
export function fromAlone({ placeholder, alias }: Reference): Sql {
  return sql`FROM ${identifier(placeholder)} AS ${identifier(alias)}`;
}

/**
 * The reference's columns that each expression reads, or undefined if one does not bind. The plan is not optimized,
 * since a batch must also have a column that makes no difference to the value.
 */
export async function columnsBound(
  expressions: readonly Sql[],
  reference: Reference,
  planner: Planner,
): Promise<(readonly SqlColumn[])[] | undefined> {
  const probes = expressions.map((each) => sql`SELECT ${each} ${fromAlone(reference)}`);
  const plans = await planner.bind(joinSql(probes, sql`;`));
  if ("error" in plans) return undefined;
  return plans.map((plan) => new PlanReader(plan, [reference]).needsOf(reference)?.columns ?? []);
}
