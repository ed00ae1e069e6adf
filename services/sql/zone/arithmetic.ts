import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { slot } from "../athena/templates.ts";
import { functionName, type Node, operandsOf } from "../syntax/tree.ts";
import { ZONED_TIMESTAMP } from "../types.ts";
import { asType, clockSql, fromClockSql, microsSql, nearSql, periodSql, shiftedSql } from "./clock-sql.ts";
import { constantInterval } from "./constants.ts";
import { alike, toInstant } from "./conversions.ts";
import { isTimestamp, mayMeetInstants } from "./operand-types.ts";
import type { Change, Rule, RuleContext } from "./rule.ts";

/** Whether the interval is sure to have no months or days, and so is the same in every zone. */
export async function isElapsedTime(interval: Node, context: RuleContext): Promise<boolean> {
  if (/^to_(?:hour|minute|\w*second)s$/.test(functionName(interval) ?? "")) return true;
  const known = await constantInterval(interval, context);
  return known?.months === 0 && known.days === 0;
}

const sum: Rule = async (node, context) => {
  const { types, edits, zone } = context;
  const operands = operandsOf(node);
  if (operands.length !== 2 || operands.some((each) => !mayMeetInstants(types.evident(each) ?? ""))) return [];
  const found: string[] = [];
  for (const operand of operands) {
    found.push(await types.of(operand));
    if (!mayMeetInstants(found.at(-1) as string)) return [];
  }
  const subtracts = /^(?:-|subtract)$/.test(functionName(node) as string);
  const at = found.findIndex(isTimestamp);
  if (at < 0) {
    // A date plus an interval or a time.
    const isClock = found.includes("DATE") && (await types.of(node)) === "TIMESTAMP";
    return isClock ? [() => edits.fromClock(node, "TIMESTAMP", "written")] : [];
  }
  const [instant, other, type] = [operands[at] as Node, operands[1 - at] as Node, found[at] as string];
  if (subtracts && found[1 - at] !== "INTERVAL" && (await types.of(node)) === "INTERVAL")
    return alike(operands, context);
  if (!["INTERVAL", "VARCHAR"].includes(found[1 - at] as string) || (await isElapsedTime(other, context))) return [];
  const body = ([value, given]: readonly [Sql, Sql, Sql], isForPlan: boolean): Sql => {
    const interval = sql`(${subtracts ? sql`-` : sql``}(${given}::INTERVAL))`;
    const shifted = shiftedSql(value, type, interval, zone);
    return isForPlan ? nearSql(shifted, sql`${clockSql(value, type, zone)} + ${interval}`) : shifted;
  };
  return [() => edits.call(node, body, [instant, other])];
};

const ago: Rule = async (node, context) => {
  const { edits, zone } = context;
  const [interval, more] = operandsOf(node);
  if (!interval || more || (await isElapsedTime(interval, context))) return [];
  const body = ([given, now]: readonly [Sql, Sql, Sql]): Sql =>
    shiftedSql(now, ZONED_TIMESTAMP, sql`(-(${given}::INTERVAL))`, zone);
  const [now = {}] = await context.compilation.planner.expressions([sql`now()`]);
  return [() => edits.call(node, body, [interval, now])];
};

/** A series of days or months goes by the clock. `table` is set where the call stands in a FROM. */
export async function series(call: Node, context: RuleContext, table?: Node): Promise<Change[]> {
  const { types, edits, zone } = context;
  const [from, to, step] = operandsOf(call);
  if (!from || !to || !step || [from, to, step].some((each) => !mayMeetInstants(types.evident(each) ?? ""))) return [];
  const found = [await types.of(from), await types.of(to)];
  if (!found.some((each) => each === "DATE" || isTimestamp(each))) return [];
  const type = found.includes(ZONED_TIMESTAMP) ? ZONED_TIMESTAMP : "TIMESTAMP";
  const casts = [from, to].flatMap((end, at) => toInstant(end, found[at] as string, type, context));
  if (await isElapsedTime(step, context)) return casts;
  const name = functionName(call) as string;
  const body = ([first, last, given]: readonly [Sql, Sql, Sql]): Sql => {
    const [ends, interval] = [
      [first, last].map((end, at) => microsSql(end, found[at] as string)),
      sql`${given}::INTERVAL`,
    ];
    const between = (both: Sql[]): Sql =>
      sql`${name === "range" ? sql`range` : sql`generate_series`}(${both}, ${interval})`;
    const clocks = between(ends.map((end) => clockSql(end, "TIMESTAMP", zone)));
    const byClock = sql`list_transform(${clocks}, lambda zone_clock: ${fromClockSql(sql`zone_clock`, "TIMESTAMP", zone)})`;
    return asType(
      sql`CASE WHEN ${periodSql(interval)} = INTERVAL 0 DAY THEN ${between(ends)} ELSE ${byClock} END`,
      `${type}[]`,
    );
  };
  async function byClock(): Promise<void> {
    await edits.call(call, body, [from as Node, to as Node, step as Node]);
    if (!table) return;
    await edits.become(call, sql`unnest(${slot(0)})`, [call]);
    table.alias ||= name;
    if (!table.column_name_alias?.length) table.column_name_alias = [name];
  }
  return [...casts, byClock];
}

const madeOfFields: Rule = async (node, { edits }) => {
  const type = functionName(node) === "make_timestamp" ? "TIMESTAMP" : ZONED_TIMESTAMP;
  return operandsOf(node).length === 6
    ? [() => edits.fromClock(node, type, type === "TIMESTAMP" ? "written" : undefined)]
    : [];
};

/** A format with an offset gives a TIMESTAMPTZ, which is an instant already. */
const strptime: Rule = async (node, { types, edits }) => {
  const type = await types.of(node);
  return type === "TIMESTAMP" || type === "TIMESTAMP_NS" ? [() => edits.fromClock(node, type, "written")] : [];
};

/** AT TIME ZONE names its own zone, so it means what it does in UTC. Only the clock that it gives is the request's. */
export const atTimeZone: Rule = async (node, { types, edits }) => {
  const operand = operandsOf(node)[1] as Node;
  if ((await types.of(node)) === "TIMESTAMP") return [() => edits.fromClock(node, "TIMESTAMP", "foreign")];
  return [async () => edits.toWrittenClock(operand)];
};

/** The functions that make or move an instant. */
export const ARITHMETIC_RULES: ReadonlyMap<string | undefined, Rule> = new Map([
  ...["+", "-", "add", "subtract", "date_add"].map((name) => [name, sum] as const),
  ...["make_timestamp", "make_timestamptz"].map((name) => [name, madeOfFields] as const),
  ...["strptime", "try_strptime"].map((name) => [name, strptime] as const),
  ["ago", ago],
]);
