import { type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import { formatIsoInstant, parseIsoInstant } from "../../../connectors/values/dates/iso.ts";
import { columnsOf } from "../postgres/column-names.ts";
import { comparedIn, functionName, type Node, operandsOf } from "../syntax/tree.ts";
import { ZONED_TIMESTAMP } from "../types.ts";
import { asType, fromTextSql, toTextSql } from "./clock-sql.ts";
import { isTimestamp, mayMeetInstants } from "./operand-types.ts";
import type { Change, Rule, RuleContext } from "./rule.ts";

const DAY_MILLIS = 86_400_000;
const STARTS_AS_A_DATE = /^\s*-?\d+[-/ \\]\d\d?[-/ \\]\d/;
/** DuckDB brings their operands to one type. */
const TAKES_ALIKE = /^(?:greatest|least|nullif|ifnull|list_value)$/;
const TAKES_TEXT = /^(?:\|\||concat|concat_ws|string_agg|group_concat|listagg)$/;
const CAST_TARGETS = /^(?:timestamp|datetime|date$|time|varchar|text|string|b?p?char|nvarchar)/i;

/** The instant that a string in ISO 8601 names in the zone, written in UTC. */
function inUtc(written: string, zone: string): string | undefined {
  if (!/^\d{4}-\d\d-\d\d/.test(written)) return undefined;
  const nanos = parseIsoInstant(written.replace(/\s(?=[+-])/, ""), zone, { blankForT: true });
  return nanos === undefined ? undefined : formatIsoInstant(nanos, "date_nanos");
}

/** Reads a date, or text, as an instant of `type`. A string stays one, so that a long list of them stays cheap. */
export function toInstant(node: Node, from: string, type: string, { zone, edits }: RuleContext): Change[] {
  if ((from !== "DATE" && from !== "VARCHAR") || !edits.claimAsInstant(node)) return [];
  if (from === "DATE") return [() => edits.fromClock(node, type === ZONED_TIMESTAMP ? type : "TIMESTAMP")];
  const moved = node.literal && inUtc(node.literal.text, zone);
  if (moved) return [async () => Object.assign(node, { literal: { kind: "STRING", text: moved } })];
  return [() => edits.call(node, ([written]) => fromTextSql(written, type, zone), [node])];
}

function toText(node: Node, type: string, { zone, edits }: RuleContext): Change[] {
  if (!isTimestamp(type)) return [];
  if (type !== ZONED_TIMESTAMP) return [() => edits.toClock(node, type)];
  return [() => edits.call(node, ([instant]) => toTextSql(instant, type, zone), [node])];
}

/** Where one of the nodes is an instant, DuckDB would read the dates and the text among them in UTC. */
export async function alike(nodes: readonly Node[], context: RuleContext, readsText = true): Promise<Change[]> {
  const { types } = context;
  const rulesOut = (node: Node): boolean =>
    node.literal?.kind === "STRING"
      ? !STARTS_AS_A_DATE.test(node.literal.text) && !/infinity|epoch/i.test(node.literal.text)
      : !mayMeetInstants(types.evident(node) ?? "");
  if (nodes.length < 2 || nodes.some(rulesOut)) return [];
  const found: string[] = [];
  for (const node of nodes) {
    found.push(await types.of(node));
    if (!mayMeetInstants(found.at(-1) as string)) return [];
  }
  const type = found.find(isTimestamp);
  if (!type) return [];
  return nodes.flatMap((node, at) =>
    readsText || node.literal || found[at] === "DATE" ? toInstant(node, found[at] as string, type, context) : [],
  );
}

/** The casts that DuckDB adds by itself. */
export const impliedCasts: Rule = async (node, context) => {
  const name = functionName(node) ?? "";
  const changes: Change[] = [];
  if (TAKES_TEXT.test(name)) {
    for (const each of operandsOf(node)) changes.push(...toText(each, await context.types.of(each), context));
    return changes;
  }
  if (comparedIn(node).length > 0) return alike(comparedIn(node), context);
  for (const group of sharingAType(node, name)) changes.push(...(await alike(group, context, false)));
  return changes;
};

function sharingAType(node: Node, name: string): Node[][] {
  const { type, case_checks, else_expr, child, subquery, values } = node;
  if (type === "OPERATOR_COALESCE" || type === "ARRAY_CONSTRUCTOR" || TAKES_ALIKE.test(name)) return [operandsOf(node)];
  if (case_checks) return [[...case_checks.map(({ then_expr }) => then_expr), else_expr as Node]];
  if (name === "if") return [operandsOf(node).slice(1)];
  if (name === "lag" || name === "lead") return [operandsOf(node).filter((_, at) => at !== 1)];
  if (name === "contains" || name === "list_contains") {
    const [list = {}, ...item] = operandsOf(node);
    return functionName(list) === "list_value" ? [[...item, ...operandsOf(list)]] : [];
  }
  if (node.subquery_type === "ANY" && child) return [[child, ...(columnsOf(subquery?.node)[0] ?? [])]];
  if (values) return (values[0] ?? []).map((_, at) => values.flatMap((row) => row[at] ?? []));
  // A string of a UNION is text, and no literal.
  return node.setop_type ? columnsOf(node).map((column) => column.filter(({ literal }) => !literal)) : [];
}

export const writtenCast: Rule = async (node, context) => {
  const { zone, types, edits, compilation } = context;
  const { child, type_expr } = node;
  if (node.class !== "CAST" || !child || !CAST_TARGETS.test(type_expr?.type_name ?? "")) return [];
  const from = await types.of(child);
  if (!isTimestamp(from) && from !== "DATE" && from !== "VARCHAR") return [];
  const [printed] = await compilation.planner.printExpressions([{ ...node, child: await nothing(context) }]);
  const to = (await compilation.planner.describe(sql`SELECT ${printed ?? sql``}`).catch(() => []))[0]?.typeName ?? "";
  const written = child.literal?.text;

  if (isTimestamp(from)) {
    if (to === "TIME WITH TIME ZONE")
      return [() => edits.call(child, ([instant]) => timeOfDaySql(instant, from, zone), [child])];
    if (to === "VARCHAR") return toText(child, from, context);
    if (!isTimestamp(to)) return [() => edits.toClock(child, from, to === "DATE" ? DAY_MILLIS : 0)];
    // A clock stays one through a cast that DuckDB's macros and Athena's functions add.
    return to === "TIMESTAMP" && from === to ? [() => keepThroughCast(node, context)] : [];
  }
  if (to === "DATE" && written !== undefined && /:\d\d(?:\.\d*)?\s?[Z+-]/.test(written)) {
    const nanos = parseIsoInstant(inUtc(written, zone) ?? "");
    const day = nanos === undefined ? undefined : formatIsoInstant(nanos, "date", zone).slice(0, 10);
    return day ? [() => edits.become(child, text(day))] : [];
  }
  if (!isTimestamp(to)) return [];
  if (from === "DATE") return [() => edits.fromClock(node, to, to === "TIMESTAMP" ? "written" : undefined)];
  async function read(): Promise<void> {
    const clock = { ...node, child: { ...child } };
    const moved = written === undefined ? undefined : inUtc(written, zone);
    if (moved) await edits.become(child as Node, text(moved));
    else {
      const attempt = node.try_cast ? sql`TRY` : sql``;
      await edits.call(node, ([value]) => sql`${attempt}(${fromTextSql(value, to, zone)})`, [child as Node]);
    }
    if (to === "TIMESTAMP") edits.keepClock(node, { clock, origin: "written" });
  }
  return [read];
};

async function nothing({ compilation }: RuleContext): Promise<Node> {
  return (await compilation.planner.expressions([sql`NULL`]))[0] as Node;
}

function timeOfDaySql(instant: Sql, type: string, zone: string): Sql {
  return sql`split_part(${toTextSql(asType(instant, type === "TIMESTAMP_NS" ? "TIMESTAMP" : type), ZONED_TIMESTAMP, zone)}, ' ', -1)`;
}

async function keepThroughCast(cast: Node, { edits }: RuleContext): Promise<void> {
  const clock = edits.writtenClockOf(cast.child as Node);
  if (clock) edits.keepClock(cast, clock);
}
