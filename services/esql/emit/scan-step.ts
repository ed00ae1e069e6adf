import type { Column } from "../../../connectors/contract/column.ts";
import type { Cell } from "../../../connectors/contract/predicate.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Batch, ScanRequest } from "../../../connectors/contract/table.ts";
import { scalarSql } from "../../../connectors/values/scalar.ts";
import { PartialsReader } from "../../engine/partials.ts";
import { pick, type Relation, select } from "../../engine/relation.ts";
import type { ScanStep } from "../../engine/step.ts";
import { describe } from "../plan/describe.ts";
import type { Attribute } from "../plan/expression.ts";
import type { PartialAggregates, Scan } from "../plan/plan.ts";
import { rangeInNanos } from "../pushdown/column-view.ts";
import { toPredicates } from "../pushdown/predicates.ts";
import { stateNameOf, stateTypeOf, WEIGHT } from "./aggregate-sql.ts";
import { type Emitter, nameOf } from "./emitter.ts";
import { ExpressionSql } from "./expression-sql.ts";
import { filterSql } from "./row-sql.ts";

type Delivered = Pick<Batch, "sql" | "lists" | "omitted">;

export function scanStep(scan: Scan, emitter: Emitter, examined: ReadonlySet<Attribute>): ScanStep {
  return {
    kind: "scan",
    description: describe(scan),
    table: scan.table,
    request: {
      columns: [...scan.columns.values()],
      required: [...examined].flatMap((attribute) => scan.columns.get(attribute) ?? []),
      filters: toPredicates(scan.conditions, scan, emitter),
      keyFilters: [],
      aggregate: scan.summary?.request,
      assumed: scan.widenedDates?.map((date) => ({
        column: scan.columns.get(date) as Column,
        ...rangeInNanos(date.type),
      })),
      ...demandOf(scan),
    },
    withheld: scan.withheld ?? [],
    read: (batch) =>
      scan.summary && batch.kind === "partials" ? partials(batch, scan.summary, emitter) : rows(batch, scan, emitter),
  };
}

function demandOf({ demand, columns }: Scan): Pick<ScanRequest, "limit" | "expectedRows"> {
  if (demand?.kind !== "first") return { expectedRows: demand?.count };
  const order = demand.order.map(({ attribute, descending, nullsFirst }) => ({
    column: columns.get(attribute) as Column,
    descending,
    nullsFirst,
  }));
  return { limit: { count: demand.count, order } };
}

function rows(batch: Delivered, scan: Scan, emitter: Emitter): Relation {
  const cells = new Map<Sql, Cell>();
  for (const [at, attribute] of [...scan.columns.keys()].entries()) {
    if (!batch.omitted?.[at]) cells.set(nameOf(attribute), cellAt(batch, at));
  }
  return filterSql(pick(cells, sql`FROM (${batch.sql})`), scan.conditions, emitter);
}

/** The source has applied the conditions exactly. */
function partials(
  batch: Delivered,
  { request, groups, states, isWeighed }: PartialAggregates,
  emitter: Emitter,
): Relation {
  const reader = new PartialsReader(request.groups);
  const cells = new Map(groups.map((attribute, at) => [nameOf(attribute), reader.group(at, batch)]));
  let source = batch.sql;
  for (const { call, measure, scaled } of states) {
    const type = stateTypeOf(call);
    let state = sql`${measure === undefined ? sql`NULL` : reader.measure(measure)}::${type}`;
    if (scaled) {
      const expressions = new ExpressionSql(emitter, () => ({ sql: reader.measure(scaled.failing), list: false }));
      // This is always null, and warns if a row would have.
      const failure = expressions.cell(scaled.argument).sql;
      const factor = scalarSql(call.definition.measure === "count" ? 1n : scaled.factor, "long");
      source = expressions.layers.over(source, [failure]);
      state = sql`coalesce(${failure}, ${state} * ${factor})::${type}`;
    }
    cells.set(stateNameOf(call), { sql: state, list: false });
  }
  if (isWeighed) cells.set(WEIGHT, { sql: sql`${reader.measure(0)}::BIGINT`, list: false });
  return select(cells, reader.from({ sql: source }));
}

function cellAt(batch: Delivered, at: number): Cell {
  return { sql: sql`c${at}`, list: batch.lists[at] === true };
}
