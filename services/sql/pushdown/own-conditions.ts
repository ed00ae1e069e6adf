import { joinSql, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Planner } from "../planner.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { descendants, isQuery, type Node } from "../syntax/tree.ts";
import { columnsBound, fromAlone } from "./columns-bound.ts";
import { type Condition, UNKNOWN } from "./conditions.ts";
import { readsOnly, standsRowByRow } from "./from-clause.ts";
import type { Operator } from "./plan.ts";
import { isTranslated } from "./predicates.ts";
import { isRowWise, type Needs, PlanReader } from "./read-plan.ts";

/** A part of a WHERE that reads one reference alone. */
export interface OwnCondition {
  readonly node: Node;
  /** Over the reference's columns and alias. */
  readonly sql: Sql;
  readonly columns: readonly SqlColumn[];
  /** The same, as far as sources can understand it. */
  readonly condition: Condition;
}

/** The parts of its query's WHERE that can be applied to each batch of a reference as it arrives. */
export async function ownConditionsOf(reference: Reference, planner: Planner): Promise<OwnCondition[]> {
  const { query } = reference;
  if (!query.where_clause || !standsRowByRow(reference)) return [];
  const own = conjunctsIn(query.where_clause).filter((conjunct) => readsOnly(conjunct, reference));
  if (own.length === 0) return [];
  const printed = await planner.printExpressions(own);
  const columns = await columnsBound(printed, reference, planner);
  const probes = printed.map((condition) => sql`SELECT 1 ${fromAlone(reference)} WHERE ${condition}`);
  const plans = await planner.plan(joinSql(probes, sql`;`));
  if (!columns || "error" in plans) return [];
  return own.map((conjunct, at) => ({
    node: conjunct,
    sql: printed[at] as Sql,
    columns: columns[at] as readonly SqlColumn[],
    condition: conditionIn(plans[at] as Operator, reference),
  }));
}

/**
 * The same without a question to DuckDB, for a lone table whose whole WHERE is among the plan's conditions. Its sources
 * understand those exactly, so no SQL is left to apply.
 */
export function plannedConditionsOf({
  reference,
  conditions,
}: Needs & { reference: Reference }): OwnCondition[] | undefined {
  const { query, node } = reference;
  const where = query.where_clause;
  if (!where || query.from_table !== node || !standsRowByRow(reference) || !readsOnly(where, reference))
    return undefined;
  if (descendants(query).slice(1).some(isQuery) || !isTranslated(conditions, reference)) return undefined;
  return [
    {
      node: where,
      sql: sql`true`,
      columns: [...new Set(conditions.flatMap(columnsTested))],
      condition: { kind: "and", operands: conditions },
    },
  ];
}

/** Takes the conditions out of the query. */
export function removeConditions(query: Node, own: readonly Pick<OwnCondition, "node">[]): void {
  const { where_clause: where } = query;
  const taken = new Set(own.flatMap(({ node }) => conjunctsIn(node)));
  const rest = where ? conjunctsIn(where).filter((conjunct) => !taken.has(conjunct)) : [];
  query.where_clause = rest.length > 1 ? { ...where, children: rest } : (rest[0] ?? null);
}

export function addCondition(query: Node, condition: Node): void {
  const children = query.where_clause && [...conjunctsIn(query.where_clause), condition];
  query.where_clause = children ? { class: "CONJUNCTION", type: "CONJUNCTION_AND", alias: "", children } : condition;
}

export function conjunctsIn(condition: Node): Node[] {
  return condition.type === "CONJUNCTION_AND" ? (condition.children ?? []).flatMap(conjunctsIn) : [condition];
}

function columnsTested(condition: Condition): SqlColumn[] {
  if ("operands" in condition) return condition.operands.flatMap(columnsTested);
  return "column" in condition ? [condition.column] : [];
}

function conditionIn(plan: Operator, reference: Reference): Condition {
  const needs = isRowWise(plan) ? new PlanReader(plan, [reference]).needsOf(reference) : undefined;
  return needs ? { kind: "and", operands: needs.conditions } : UNKNOWN;
}
