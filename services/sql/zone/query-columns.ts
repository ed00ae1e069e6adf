import { identifier, sql } from "../../../connectors/contract/sql.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { columnsOf, firstSelect } from "../postgres/column-names.ts";
import { functionName, type Node, operandsOf, replace } from "../syntax/tree.ts";
import { beforeCast, beside, hasTime, isText } from "./nested.ts";
import { isTimestamp, mayMeetInstants } from "./operand-types.ts";
import type { Change, Rule, RuleContext } from "./rule.ts";
import { counterpart, holds, type Shape, shapeOf } from "./shapes.ts";

/**
 * Converts a query's columns in a SELECT around it, since its own clauses may read them by alias or by place.
 * `put` sets that SELECT where the query stood.
 */
async function convertedOutside(
  query: Node,
  row: Shape,
  wanted: Shape,
  put: (outer: Node) => void,
  context: RuleContext,
): Promise<Change[]> {
  const inner = row.members.map((_, at) => `sluice_column_${at}`);
  const items: Node[] = inner.map(() => ({}));
  const casts = row.members.flatMap((column, at) =>
    beforeCast(items[at] as Node, column, counterpart(row, at, wanted) ?? column, context),
  );
  if (casts.length === 0) return [];
  async function wrap(): Promise<void> {
    const names = inner.map(identifier);
    const outer = await context.compilation.planner.query(sql`SELECT ${names} FROM (SELECT 1) sluice_branch(${names})`);
    // A subquery renames the second of two columns with one name, but a result does not.
    const written = query.setop_type === "UNION_BY_NAME" ? [] : columnsOf(firstSelect(query));
    for (const [at, item] of items.entries()) {
      const own = written.length === items.length ? written[at]?.[0] : undefined;
      const alias = own?.alias || own?.column_names?.at(-1) || row.members[at]?.name;
      Object.assign(item, outer.select_list?.[at], { alias });
    }
    Object.assign(outer.from_table?.subquery ?? {}, { node: query });
    put(Object.assign(outer, { select_list: items }));
  }
  return [wrap, ...casts];
}

function mayGiveTimes({ select_list }: Node, { types }: RuleContext): boolean {
  const mayBeTime = (item: Node): boolean => {
    const type = types.evident(item) ?? "";
    return !item.literal && type !== "VARCHAR" && mayMeetInstants(type);
  };
  return select_list?.some(mayBeTime) ?? true;
}

/** Each branch of a UNION, an EXCEPT or an INTERSECT is cast to the types of the whole. */
export const setOperation: Rule = async (node, context) => {
  const branches = node.children ?? [];
  if (!branches.some((branch) => mayGiveTimes(branch, context))) return [];
  const whole = await context.types.rowOf(node);
  if (!holds(whole, (type) => isTimestamp(type) || isText(type))) return [];
  const wanted = node.setop_type === "UNION_BY_NAME" ? whole : byPlace(whole);
  const changes: Change[] = [];
  for (const [at, branch] of branches.entries()) {
    if (!mayGiveTimes(branch, context)) continue;
    const row = await context.types.rowOf(branch);
    const put = (outer: Node): unknown => branches.splice(at, 1, outer);
    if (hasTime(row)) changes.push(...(await convertedOutside(branch, row, wanted, put, context)));
  }
  return changes.length > 0 ? [...(await sortedByPlace(node, whole, context)), ...changes] : [];
};

const byPlace = (row: Shape): Shape => ({ ...row, type: "TUPLE" });

/** A UNION may be sorted by an expression that a branch selects, which a SELECT around the branch would hide. */
async function sortedByPlace(union: Node, row: Shape, { compilation: { planner } }: RuleContext): Promise<Change[]> {
  const names = new Set(row.members.map(({ name = "" }) => folded(name)));
  const keys = (union.modifiers ?? [])
    .flatMap(({ orders = [] }) => orders.flatMap(({ expression }) => expression ?? []))
    .filter((key) => !key.literal && !names.has(folded(key.column_names?.join(".") ?? "")));
  if (keys.length === 0) return [];
  const columns: string[][] = [];
  for (const items of columnsOf(union)) columns.push((await planner.printExpressions(items)).map(folded));
  return (await planner.printExpressions(keys)).flatMap((printed, at) => {
    const place = columns.findIndex((column) => column.includes(folded(printed))) + 1;
    const change = async (): Promise<void> =>
      replace(keys[at] as Node, (await planner.expressions([sql`${place}`]))[0] as Node);
    return place > 0 ? [change] : [];
  });
}

/** The rows that a recursion adds are cast to the types of its first rows. */
export const recursion: Rule = async (node, context) => {
  const { left, right } = node;
  if (!left || !right || !mayGiveTimes(right, context)) return [];
  const [first, later] = [await context.types.rowOf(left), await context.types.rowOf(right)];
  return convertedOutside(right, later, byPlace(first), (outer) => Object.assign(node, { right: outer }), context);
};

/** `x IN (SELECT …)`, and the same with a row, ANY or ALL. */
export const quantified: Rule = async ({ child, subquery }, context) => {
  const { types } = context;
  if (!child || !subquery || !mayGiveTimes(subquery.node, context)) return [];
  const subject = shapeOf(await types.of(child));
  if (!hasTime(subject)) return [];
  const row = await types.rowOf(subquery.node);
  const isRow = row.members.length > 1;
  const given: Shape = isRow ? byPlace(subject) : { type: "TUPLE", members: [subject] };
  const wanted = beside(given, [row]);
  // DuckDB compares a written row member by member.
  const parts = !isRow ? [child] : functionName(child) === "row" ? operandsOf(child) : undefined;
  const casts =
    parts?.flatMap((part, at) => beforeCast(part, given.members[at] as Shape, wanted.members[at] as Shape, context)) ??
    beforeCast(child, subject, wanted, context);
  const put = (outer: Node): unknown => Object.assign(subquery, { node: outer });
  return [...casts, ...(await convertedOutside(subquery.node, row, beside(row, [given]), put, context))];
};
