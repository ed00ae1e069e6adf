import type { ColumnType } from "../contract/column.ts";
import { formatIsoInstant } from "../contract/dates/iso.ts";
import { columnsOf, type Predicate } from "../contract/predicate.ts";
import type { Scalar } from "../contract/scalar.ts";
import type { ScanExplanation, ScanRequest } from "../contract/table.ts";
import { formatIp } from "../contract/values/ip.ts";
import { type Clause, everyClause } from "./dsl/clause.ts";
import { declined, everyFilter, type Filter } from "./dsl/filter.ts";
import { type KeyBatches, keyBatches } from "./dsl/key-batches.ts";
import { type Aggregation, translateAggregate } from "./dsl/translate-aggregate.ts";
import { translateFilter } from "./dsl/translate-filter.ts";
import { type Order, translateOrder } from "./dsl/translate-order.ts";
import type { Schema } from "./mapping/schema.ts";

/** What of a request goes to the cluster, as far as the mapping can tell. */
export interface ScanPlan {
  readonly filter: Filter;
  readonly keys: KeyBatches;
  readonly limit?: Order & { readonly count: number };
  readonly aggregation?: Aggregation;
  readonly local: ScanExplanation["local"];
}

/** With `refusal`, the cluster found the filters too much, and only full-text conditions are still sent. */
export function planScan(request: ScanRequest, schema: Schema, refusal?: string): ScanPlan {
  const local: { what: string; why: string }[] = [];
  const filters = request.filters.map((predicate) => {
    const sent = refusal === undefined || columnsOf(predicate).every(({ role }) => role === "search");
    const filter = sent ? translateFilter(predicate, schema) : declined(refusal);
    if (filter.loose) local.push({ what: `filter ${describePredicate(predicate)}`, why: filter.loose });
    return filter;
  });
  const all = everyFilter(filters);
  const filter = { ...all, clause: everyClause([schema.filter, all.clause]) };
  const unlessLocal = <Pushed>(what: string, outcome: Pushed | string): Pushed | undefined => {
    if (typeof outcome !== "string") return outcome;
    local.push({ what, why: outcome });
    return undefined;
  };

  const { limit, aggregate } = request;
  const order =
    limit &&
    unlessLocal(
      limit.order.length > 0 ? "sort and limit" : "limit",
      request.filters.every(isCheckable)
        ? translateOrder(limit.order, schema)
        : "a filter cannot be checked on the hits",
    );
  const aggregation =
    aggregate &&
    unlessLocal(
      "aggregate",
      filter.loose ? `a filter is not exact: ${filter.loose}` : (refusal ?? translateAggregate(aggregate, schema)),
    );
  // Beneath a limit, keys would change which rows come first.
  const keys = keyBatches(limit || refusal ? [] : request.keyFilters, schema);
  return { filter, keys, limit: order && { ...order, count: limit.count }, aggregation, local };
}

export function queriesOf({ filter, keys }: Pick<ScanPlan, "filter" | "keys">): Clause[] {
  return keys.clauses.map((clause) => everyClause([filter.clause, clause]));
}

/** Whether `keepMatching` judges it exactly. */
function isCheckable(predicate: Predicate): boolean {
  const hasComputed = (each: Predicate): boolean =>
    each.kind === "computed" || ("operands" in each && each.operands.some(hasComputed));
  if (predicate.kind === "and") return predicate.operands.every(isCheckable);
  return predicate.kind !== "or" || !hasComputed(predicate);
}

function describePredicate(predicate: Predicate): string {
  const not = "negated" in predicate && predicate.negated ? "NOT " : "";
  switch (predicate.kind) {
    case "and":
    case "or":
      return `(${predicate.operands.map(describePredicate).join(` ${predicate.kind.toUpperCase()} `)})`;
    case "computed":
      return predicate.description;
    case "null":
      return `${predicate.column.name} IS ${not}NULL`;
    case "compare":
      return `${predicate.column.name} ${predicate.comparison} ${describeValue(predicate.value, predicate.column.type)}`;
    case "in":
      return `${predicate.column.name} ${not}IN (${predicate.values.length} values)`;
    case "like": {
      const pieces = predicate.pattern.map((part) => (part === "any" ? "*" : part === "one" ? "?" : part.literal));
      return `${predicate.column.name} ${not}LIKE ${JSON.stringify(pieces.join(""))}`;
    }
  }
}

function describeValue(value: Scalar, type: ColumnType): string {
  if (type === "date" || type === "date_nanos") {
    return formatIsoInstant((value as bigint) * (type === "date" ? 1_000_000n : 1n), type);
  }
  if (value instanceof Uint8Array) return formatIp(value);
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}
