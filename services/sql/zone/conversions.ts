import { sql, text } from "../../../connectors/contract/sql.ts";
import { formatIsoInstant, parseIsoInstant } from "../../../connectors/values/dates/iso.ts";
import { STARTS_AS_A_DATE } from "../syntax/date-lists.ts";
import { comparedIn, functionName, type Node, operandsOf } from "../syntax/tree.ts";
import { ZONED_TIMESTAMP } from "../types.ts";
import { fromTextSql, timeOfDaySql, toTextSql } from "./clock-sql.ts";
import { beforeCast, beside, TEXT } from "./nested.ts";
import { isTimestamp, mayMeetInstants } from "./operand-types.ts";
import type { Change, Rule, RuleContext } from "./rule.ts";
import { isNested, listOf, shapeOf } from "./shapes.ts";

const DAY_MILLIS = 86_400_000;
/** DuckDB brings their operands to one type. */
const TAKES_ALIKE =
  /^(?:greatest|least|nullif|ifnull|(?:list|array)_(?:value|pack|concat|cat|has_any|has_all|intersect)|&&|@>|<@)$/;
const TAKES_LIST_AND_ITEM = /^(?:contains|(?:list|array)_(?:contains|has|position|indexof|append|prepend|push_\w+))$/;
/** These join lists too. */
const CONCATENATES = /^(?:\|\||concat)$/;
const TAKES_TEXT =
  /^(?:concat_ws|(?:list_)?string_agg|group_concat|listagg|format|printf|array_to_string\w*|array_join|(?:array_|row_)?to_json|json_(?:quote|(?:group_)?(?:array|object)))$/;
const CAST_TARGETS =
  /^(?:timestamp|datetime|date$|time|varchar|text|string|b?p?char|nvarchar|json|list|array|struct|tuple|map)/i;

/** Whether a call of this name may cast a time by itself. */
export const castsOperands = (name = ""): boolean =>
  [TAKES_ALIKE, TAKES_LIST_AND_ITEM, CONCATENATES, TAKES_TEXT].some((names) => names.test(name));

/** The instant that a string in ISO 8601 names in the zone, written in UTC. */
function inUtc(written: string, zone: string): string | undefined {
  if (!/^\d{4}-\d\d-\d\d/.test(written)) return undefined;
  const nanos = parseIsoInstant(written.replace(/\s(?=[+-])/, ""), zone, { blankForT: true });
  return nanos === undefined ? undefined : formatIsoInstant(nanos, "date_nanos");
}

/** Reads a date, or text, as an instant of `type`. A string stays one, so that a long list of them stays cheap. */
export function toInstant(node: Node, from: string, type: string, { zone, edits }: RuleContext): Change[] {
  if (from !== "DATE" && from !== "VARCHAR") return [];
  if (from === "DATE") return [() => edits.fromClock(node, type === ZONED_TIMESTAMP ? type : "TIMESTAMP")];
  const moved = node.literal && inUtc(node.literal.text, zone);
  if (moved) return [async () => Object.assign(node, { literal: { kind: "STRING", text: moved } })];
  return [() => edits.call(node, ([written]) => fromTextSql(written, type, zone), [node])];
}

export function toText(node: Node, type: string, context: RuleContext): Change[] {
  const { zone, edits } = context;
  if (!isTimestamp(type)) return beforeCast(node, shapeOf(type), TEXT, context);
  if (type !== ZONED_TIMESTAMP) return [() => edits.toClock(node, type)];
  return [() => edits.call(node, ([instant]) => toTextSql(instant, type, zone), [node])];
}

function isNoTime(node: Node, { types }: RuleContext): boolean {
  return node.literal?.kind === "STRING"
    ? !STARTS_AS_A_DATE.test(node.literal.text) && !/infinity|epoch/i.test(node.literal.text)
    : !mayMeetInstants(types.evident(node) ?? "");
}

/** Where one of the nodes is an instant, DuckDB would read the dates and the text among them in UTC. */
export async function alike(nodes: readonly Node[], context: RuleContext, readsText = true): Promise<Change[]> {
  const { types } = context;
  if (nodes.length < 2 || nodes.some((node) => isNoTime(node, context))) return [];
  const found: string[] = [];
  for (const node of nodes) {
    found.push(await types.of(node));
    if (!mayMeetInstants(found.at(-1) as string)) return [];
  }
  const distinct = [...new Set(found)].map(shapeOf);
  if (distinct.some(isNested)) {
    const shapes = found.map(shapeOf);
    return shapes.flatMap((shape, at) =>
      beforeCast(nodes[at] as Node, shape, beside(shape, distinct, readsText), context),
    );
  }
  const type = found.find(isTimestamp);
  if (!type) return [];
  return nodes.flatMap((node, at) =>
    readsText || node.literal || found[at] === "DATE" ? toInstant(node, found[at] as string, type, context) : [],
  );
}

async function listAndItem([list, item]: readonly Node[], context: RuleContext): Promise<Change[]> {
  if (!list || !item || isNoTime(item, context)) return [];
  const shape = shapeOf(await context.types.of(list));
  const [member] = shape.members;
  if (!member) return [];
  const given = shapeOf(await context.types.of(item));
  if (item.literal) return isTimestamp(member.type) ? toInstant(item, given.type, member.type, context) : [];
  return [
    ...beforeCast(list, shape, beside(shape, [listOf(given)]), context),
    ...beforeCast(item, given, beside(given, [member]), context),
  ];
}

/** The casts that DuckDB adds by itself. */
export const impliedCasts: Rule = async (node, context) => {
  const name = functionName(node) ?? "";
  const changes: Change[] = [];
  const operands = operandsOf(node);
  const joinsItems = /^(?:list|array)_aggr(?:egate)?$/.test(name) && TAKES_TEXT.test(operands[1]?.literal?.text ?? "");
  if (TAKES_TEXT.test(name) || CONCATENATES.test(name) || joinsItems) {
    for (const each of operands) {
      const type = await context.types.of(each);
      if (CONCATENATES.test(name) && type.endsWith("]")) return alike(operands, context, false);
      changes.push(...toText(each, type, context));
    }
    return changes;
  }
  if (TAKES_LIST_AND_ITEM.test(name))
    return listAndItem(name.endsWith("prepend") ? operands.toReversed() : operands, context);
  if (comparedIn(node).length > 0) return alike(comparedIn(node), context);
  for (const group of sharingAType(node, name)) changes.push(...(await alike(group, context, false)));
  return changes;
};

function sharingAType(node: Node, name: string): Node[][] {
  const { type, case_checks, else_expr, values } = node;
  if (type === "OPERATOR_COALESCE" || type === "ARRAY_CONSTRUCTOR" || TAKES_ALIKE.test(name)) return [operandsOf(node)];
  if (case_checks) return [[...case_checks.map(({ then_expr }) => then_expr), else_expr as Node]];
  if (name === "if") return [operandsOf(node).slice(1)];
  if (name === "lag" || name === "lead") return [operandsOf(node).filter((_, at) => at !== 1)];
  return (values?.[0] ?? []).map((_, at) => values?.flatMap((row) => row[at] ?? []) ?? []);
}

export const writtenCast: Rule = async (node, context) => {
  const { zone, types, edits, compilation } = context;
  const { child, type_expr } = node;
  if (node.class !== "CAST" || !child || !CAST_TARGETS.test(type_expr?.type_name ?? "")) return [];
  const from = await types.of(child);
  if (!/TIMESTAMP|DATE|VARCHAR|JSON/.test(from)) return [];
  const [printed] = await compilation.planner.printExpressions([{ ...node, child: await nothing(context) }]);
  const to = (await compilation.planner.describe(sql`SELECT ${printed ?? sql``}`).catch(() => []))[0]?.typeName ?? "";
  const written = child.literal?.text;
  const [given, wanted] = [shapeOf(from), shapeOf(to)];
  if (isNested(given) || isNested(wanted) || from === "JSON" || to === "JSON")
    return beforeCast(child, given, wanted, context, node.try_cast);
  if (!isTimestamp(from) && from !== "DATE" && from !== "VARCHAR") return [];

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

async function keepThroughCast(cast: Node, { edits }: RuleContext): Promise<void> {
  const clock = edits.writtenClockOf(cast.child as Node);
  if (clock) edits.keepClock(cast, clock);
}
