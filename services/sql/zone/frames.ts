import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { copyOf } from "../syntax/tree.ts";
import { isElapsedTime } from "./arithmetic.ts";
import { microsSql, shiftedSql } from "./clock-sql.ts";
import { isTimestamp } from "./operand-types.ts";
import type { Change, Rule } from "./rule.ts";

/** A RANGE of days or months goes by the clock, so each row gets the elapsed time to its own bound. */
export const rangeFrame: Rule = async (window, context) => {
  const { types, edits, zone } = context;
  const [order] = window.orders ?? [];
  const key = order?.expression;
  const changes: Change[] = [];
  for (const [bound = "", offset] of [
    [window.start, window.start_expr],
    [window.end, window.end_expr],
  ] as const) {
    if (!key || !offset || !/^EXPR_\w+_RANGE$/.test(bound)) continue;
    const type = await types.of(key);
    if (!isTimestamp(type) || (await isElapsedTime(offset, context))) continue;
    const goesBack = bound.includes("PRECEDING") !== (order.type === "DESCENDING");
    const body = ([given, value]: readonly [Sql, Sql, Sql]): Sql => {
      const [instant, interval] = [microsSql(value, type), sql`(${given}::INTERVAL)`];
      const reached = shiftedSql(instant, "TIMESTAMP", goesBack ? sql`(-${interval})` : interval, zone);
      const elapsed = goesBack ? sql`${instant} - ${reached}` : sql`${reached} - ${instant}`;
      return sql`CASE WHEN isfinite(${value}) THEN ${elapsed} ELSE ${interval} END`;
    };
    changes.push(() => edits.call(offset, body, [offset, copyOf(key)]));
  }
  return changes;
};
