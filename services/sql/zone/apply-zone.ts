import { queryTime } from "../../../connectors/contract/findings.ts";
import { type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { fixedOffset, offsetAt, offsetText } from "../../../connectors/values/dates/zone.ts";
import { learnedZones } from "../../../connectors/values/dates/zone-rules.ts";
import type { ClockUse } from "../athena/definition.ts";
import type { Compilation } from "../compilation.ts";
import type { BoundStatement } from "../sources/references.ts";
import { unshadowedClockWords } from "../syntax/clock.ts";
import { problemAt } from "../syntax/problems.ts";
import { columnPath, descendants, functionName, isQuery, type Node, operandsOf } from "../syntax/tree.ts";
import { ARITHMETIC_RULES, atTimeZone, series } from "./arithmetic.ts";
import { CALENDAR_RULES } from "./calendar.ts";
import { castsOperands, impliedCasts, writtenCast } from "./conversions.ts";
import { dayRange } from "./day-ranges.ts";
import { Edits } from "./edits.ts";
import { rangeFrame } from "./frames.ts";
import { isTimestamp, OperandTypes } from "./operand-types.ts";
import { pivot } from "./pivots.ts";
import { quantified, recursion, setOperation } from "./query-columns.ts";
import type { Change, RuleContext } from "./rule.ts";

const RULES = new Map([...CALENDAR_RULES, ...ARITHMETIC_RULES]);

/**
 * Makes a bound statement mean what it does in the request's zone, by changing the expressions that read or make a
 * clock. The zone is then part of the SQL and of no connection, so views stay in UTC and whatever is remembered by its
 * SQL is remembered by zone. `translated` has the calls of Athena's functions that use a clock.
 */
export async function applyZone(
  bound: BoundStatement,
  zone: string,
  compilation: Compilation,
  translated: ReadonlyMap<Node, ClockUse> = new Map(),
): Promise<void> {
  const { root, references } = bound;
  if (fixedOffset(zone) === undefined && !learnedZones.has(zone))
    throw problemAt(compilation.text, undefined, `The engine has no rules for the [time_zone] [${zone}]`);
  await spellOutMethods(root, compilation);
  const context = {
    zone,
    compilation,
    types: new OperandTypes(bound, compilation),
    edits: new Edits(zone, compilation),
  };
  const nodes = descendants(root);
  const clockWords = unshadowedClockWords(
    root,
    references.flatMap(({ columns }) => columns),
  );
  const tables = new Map(nodes.flatMap((node) => (node.function ? [[node.function, node]] : [])));
  const conditions = new Set(
    nodes.flatMap(({ where_clause: where }) => (where ? descendants(where, (each) => !isQuery(each)) : [])),
  );
  const changes = new Map<Node, Change[]>();
  for (const node of nodes) {
    if (changes.has(node)) continue;
    const range = conditions.has(node) ? await dayRange(node, clockWords, context) : undefined;
    const [clock, use] = [clockSqlOf(node, clockWords, context), translated.get(node)];
    if (range) changes.set(node, [range.change]).set(range.cast, []);
    else if (clock) changes.set(node, [() => context.edits.become(node, clock)]);
    else
      changes.set(node, await (use ? athenaChanges(node, use, context) : changesOf(node, context, tables.get(node))));
  }
  const changed = nodes.filter((node) => changes.get(node)?.length);
  await compilation.planner.keepNames(root, changed);
  for (const node of changed.toReversed()) for (const change of changes.get(node) ?? []) await change();
}

async function changesOf(node: Node, context: RuleContext, table: Node | undefined): Promise<Change[]> {
  if (node.setop_type) return setOperation(node, context);
  if (node.type === "RECURSIVE_CTE_NODE") return recursion(node, context);
  if (node.subquery_type === "ANY") return quantified(node, context);
  if (node.type === "PIVOT") return pivot(node, context);
  if (node.class === "WINDOW") return [...(await impliedCasts(node, context)), ...(await rangeFrame(node, context))];
  const name = functionName(node);
  if (name === "generate_series" || name === "range") return series(node, context, table);
  if (name === "timezone" && operandsOf(node).length === 2) return atTimeZone(node, context);
  return (RULES.get(name) ?? (node.class === "CAST" ? writtenCast : impliedCasts))(node, context);
}

async function athenaChanges(call: Node, use: ClockUse, { types, edits }: RuleContext): Promise<Change[]> {
  const [operand = {}] = operandsOf(call);
  if (use === "keeps") return [async () => edits.toWrittenClock(operand)];
  const type = await types.of(use === "gives" ? call : operand);
  if (!isTimestamp(type)) return [];
  return [
    () =>
      use === "gives"
        ? edits.fromClock(call, type, type === "TIMESTAMP" ? "foreign" : undefined)
        : edits.toClock(operand, type),
  ];
}

/** The value of a word or a call that tells today's date or the time of day. */
function clockSqlOf(node: Node, clockWords: ReadonlySet<string>, { zone, compilation }: RuleContext): Sql | undefined {
  const word = folded(node.column_names?.join(".") ?? "");
  const name = clockWords.has(word) ? word : operandsOf(node).length === 0 ? functionName(node) : undefined;
  if (!name) return undefined;
  const now = queryTime(compilation.session.findings);
  const [date = "", time = ""] = new Date(now + offsetAt(now, zone)).toISOString().split(/[TZ]/);
  if (name === "current_date" || name === "today") return sql`CAST(${text(date)} AS DATE)`;
  if (name === "localtime" || name === "current_localtime") return sql`CAST(${text(time)} AS TIME)`;
  const isZoned = name === "current_time" || name === "get_current_time";
  return isZoned ? sql`CAST(${text(time + offsetText(offsetAt(now, zone)))} AS TIMETZ)` : undefined;
}

/** `ts.year()` becomes `year(ts)`. */
async function spellOutMethods(root: Node, { planner }: Compilation): Promise<void> {
  const hasRule = (name: string | undefined): boolean => name !== undefined && (RULES.has(name) || castsOperands(name));
  const calls = descendants(root).filter((node) => hasRule(functionName(node)) && columnPath(node).length > 0);
  await planner.keepNames(root, calls);
  for (const call of calls) {
    const [column] = await planner.expressions([sql`subject`]);
    const expression = { ...column, column_names: columnPath(call), query_location: call.query_location };
    const own = { schema: "", catalog: "", qualified_name: { path: [functionName(call)] } };
    Object.assign(call, own, { arguments: [{ name: "", expression }, ...(call.arguments ?? [])] });
  }
}
