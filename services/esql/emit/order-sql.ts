import { type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import { isInstant, TICKS } from "../../../connectors/values/dates/instant.ts";
import { greatestOfListSql, leastOfListSql, sortKeySql } from "../../../connectors/values/ordering.ts";
import { cellOf, cellsOf, type Relation, ranked, select } from "../../engine/relation.ts";
import type { Limit, LimitBy, OrderKey, Rank } from "../plan/plan.ts";
import { nameOf } from "./emitter.ts";

const LARGEST_LONG = 2n ** 63n - 1n;

/** An ORDER BY clause, or nothing. */
export function orderBySql(rows: Relation, order: readonly OrderKey[]): Sql {
  const keys = order.map((key) => sql`${sortedValueSql(rows, key)} ${directionSql(key)}`);
  return keys.length === 0 ? sql`` : sql`ORDER BY ${keys}`;
}

/** One value for each row, whose least or greatest comes first in the given order. Null comes last. */
export function orderValueOf(rows: Relation, order: readonly OrderKey[]): { value: Sql; first: "min" | "max" } {
  const [only, second] = order;
  // A plain number is compared much sooner than a sort key.
  const plain = only && !second && plainValueSql(sortedValueSql(rows, only), only);
  if (plain) return { value: plain, first: only.descending ? "max" : "min" };
  const keys = order.flatMap((key) => [sortedValueSql(rows, key), text(directionSql(key))]);
  return { value: keys.length === 0 ? sql`0` : sql`create_sort_key(${keys})`, first: "min" };
}

/** Where nulls come first, the type must have room for a value that stands for them. */
function plainValueSql(value: Sql, { attribute: { type }, descending, nullsFirst }: OrderKey): Sql | undefined {
  if (type !== "integer" && type !== "long" && !isInstant(type)) return undefined;
  const number = isInstant(type) ? TICKS[type].of(value) : sql`${value}::BIGINT`;
  if (!nullsFirst) return number;
  return type === "long" ? undefined : sql`coalesce(${number}, ${descending ? LARGEST_LONG : -LARGEST_LONG})`;
}

function sortedValueSql(rows: Relation, { attribute, descending }: OrderKey): Sql {
  const cell = cellOf(rows, nameOf(attribute));
  const extreme = descending ? greatestOfListSql : leastOfListSql;
  return sortKeySql(cell.list ? extreme(cell.sql, attribute.type) : cell.sql, attribute.type);
}

function directionSql({ descending, nullsFirst }: OrderKey): Sql {
  return sql`${descending ? sql`DESC` : sql`ASC`} NULLS ${nullsFirst ? sql`FIRST` : sql`LAST`}`;
}

export function topSql(rows: Relation, { count, order }: Limit): Relation {
  return ranked(rows, sql`${orderBySql(rows, order)} LIMIT ${count}`);
}

export function rankSql(rows: Relation, plan: Rank): Relation {
  const rank = { sql: rowNumberSql(rows, plan), list: false };
  return select(cellsOf(rows).set(nameOf(plan.attribute), rank), sql`FROM (${rows.sql})`);
}

export function rowNumberSql(rows: Relation, { keys = [], order }: LimitBy | Rank): Sql {
  const partition = keys.length === 0 ? sql`` : sql`PARTITION BY ${keys.map(nameOf)}`;
  return sql`row_number() OVER (${partition} ${orderBySql(rows, order)})`;
}
