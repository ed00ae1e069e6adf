import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { DAY, floorDiv } from "../../../connectors/values/dates/instant.ts";
import { learnedZones } from "../../../connectors/values/dates/zone-rules.ts";
import { slot } from "../athena/templates.ts";
import { comparedIn, copyOf, functionName, type Node, operandsOf } from "../syntax/tree.ts";
import { fromClockSql } from "./clock-sql.ts";
import { isConstant } from "./constants.ts";
import type { Change, RuleContext } from "./rule.ts";

/** By comparison, the days after the given one at whose start the range begins and ends. */
const RANGES: ReadonlyMap<string | undefined, readonly [from: number | undefined, to: number | undefined]> = new Map([
  ["COMPARE_EQUAL", [0, 1]],
  ["COMPARE_BETWEEN", [0, 1]],
  ["COMPARE_GREATERTHANOREQUALTO", [0, undefined]],
  ["COMPARE_GREATERTHAN", [1, undefined]],
  ["COMPARE_LESSTHAN", [undefined, 0]],
  ["COMPARE_LESSTHANOREQUALTO", [undefined, 1]],
]);

/** Whether each date is one stretch of time. It is not where the clocks went back across a midnight. */
function hasWholeDays(zone: string): boolean {
  const { changes = [], offsets = [] } = learnedZones.get(zone) ?? {};
  const dayOf = (instant: number, at: number): number => floorDiv(instant + (offsets[at] as number), DAY);
  return changes.every((change, at) => dayOf(change, at + 1) >= dayOf(change - 1, at));
}

/**
 * Makes a condition such as `ts::DATE = current_date` a range of instants, which a source takes exactly. Gives the
 * cast too, which no other rule may change.
 */
export async function dayRange(
  condition: Node,
  clockWords: ReadonlySet<string>,
  { zone, types, edits }: RuleContext,
): Promise<{ cast: Node; change: Change } | undefined> {
  const range = RANGES.get(condition.type);
  const [cast = {}, ...days] = comparedIn(condition);
  const isCast = cast.class === "CAST" && folded(cast.type_expr?.type_name ?? "") === "date";
  const column = isCast ? cast.child : functionName(cast) === "date" ? operandsOf(cast)[0] : undefined;
  if (!range || !column?.column_names || !days.every((day) => isConstant(day, clockWords))) return undefined;
  if (!/^TIMESTAMP(?:_NS)?$/.test(await types.of(column)) || !hasWholeDays(zone)) return undefined;
  for (const day of days)
    if (!/^\d{4}-\d\d-\d\d$/.test(day.literal?.text ?? "") && (await types.of(day)) !== "DATE") return undefined;

  async function startOf(day: Node, later: number): Promise<Node> {
    const start = copyOf(day);
    const body = ([date]: readonly Sql[]): Sql =>
      fromClockSql(sql`(${date as Sql}::DATE + ${later})`, "TIMESTAMP", zone);
    await edits.call(start, body, [start]);
    return start;
  }
  async function change(): Promise<void> {
    const [tests, operands]: [Sql[], Node[]] = [[], []];
    for (const [end, later] of (range ?? []).entries()) {
      if (later === undefined) continue;
      tests.push(sql`${slot(operands.length)} ${end === 0 ? sql`>=` : sql`<`} ${slot(operands.length + 1)}`);
      operands.push(copyOf(column as Node), await startOf(days.at(-end) as Node, later));
    }
    await edits.become(
      condition,
      tests.reduce((first, second) => sql`${first} AND ${second}`),
      operands,
    );
  }
  return { cast, change };
}
