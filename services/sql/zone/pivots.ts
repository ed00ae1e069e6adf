import { identifier, sql, text } from "../../../connectors/contract/sql.ts";
import { problemAt } from "../syntax/problems.ts";
import { functionName, type Node, operandsOf, ownNodes } from "../syntax/tree.ts";
import { toText } from "./conversions.ts";
import { beforeCast, beside } from "./nested.ts";
import { isTimestamp } from "./operand-types.ts";
import type { Change, Rule, RuleContext } from "./rule.ts";
import { holds, type Shape } from "./shapes.ts";

const membersOf = (node: Node): Node[] => (functionName(node) === "row" ? operandsOf(node) : [node]);

export const pivot: Rule = (node, context) => (node.unpivot_names?.length ? unpivot : pivotByText)(node, context);

/** DuckDB compares the text of a key with that of each listed value, which also names the column. */
const pivotByText: Rule = async ({ pivots = [] }, context) => {
  const { types, edits, compilation } = context;
  const changes: Change[] = [];
  for (const { pivot_expressions: keys = [], entries = [] } of pivots) {
    for (const key of keys) changes.push(...toText(key, await types.of(key), context));
    for (const value of entries.flatMap(({ star_expr }) => (star_expr ? membersOf(star_expr) : []))) {
      if (value.literal || value.column_names) continue;
      const [printed = sql``] = await compilation.planner.printExpressions([value]);
      const [column] = await compilation.planner.describe(sql`SELECT ${printed}`).catch(() => []);
      for (const change of toText(value, column?.typeName ?? "", context))
        changes.push(async () => edits.toWrittenClock(value) || change().then(() => spellOut(value, context)));
    }
  }
  return changes;
};

/** DuckDB takes no lambda in a PIVOT's list, so the value is worked out here, where the zone's macros are. */
async function spellOut(value: Node, { edits, compilation: { planner, session } }: RuleContext): Promise<void> {
  const [printed = sql``] = await planner.printExpressions([value]);
  const [[found] = []] = await session.database.rows(sql`SELECT CAST(${printed} AS VARCHAR)`).catch(() => []);
  if (found !== undefined) await edits.become(value, found === null ? sql`NULL` : text(String(found)));
}

/** The columns that become one are cast to one type. */
const unpivot: Rule = async (node, context) => {
  const { types, compilation } = context;
  const [clause = {}] = node.pivots ?? [];
  const written = (clause.entries ?? []).filter(({ star_expr }) => star_expr);
  for (const member of written.flatMap(({ star_expr }) => membersOf(star_expr as Node))) {
    // A string names a column here.
    if (member.literal?.kind !== "STRING") continue;
    const { alias } = member;
    const column = await columnNode(member.literal.text, context);
    delete member.literal;
    Object.assign(member, column, { alias });
  }
  const all = await types.rowFrom(
    node,
    written.map(({ star_expr }) => star_expr as Node),
  );
  if (!holds(all, isTimestamp) || !holds(all, (type) => type === "DATE")) return [];

  const entries: { entry: Node; shape: Shape }[] = [];
  for (const entry of written) {
    const expression = entry.star_expr as Node;
    const { members } = await types.rowFrom(node, [expression]);
    if (!ownNodes(expression).some((part) => part.class === "STAR"))
      entries.push({ entry, shape: members[0] as Shape });
    else if (expression.class !== "STAR" || expression.replace_list?.length || expression.rename_list?.length) {
      const message = "With a [time_zone], name each column of an UNPIVOT that has both dates and timestamps";
      throw problemAt(compilation.text, expression, message);
    } else
      for (const shape of members)
        entries.push({ entry: { ...entry, star_expr: await columnNode(shape.name ?? "", context) }, shape });
  }
  const shapes = entries.map(({ shape }) => shape);
  const casts = entries.flatMap(({ entry, shape }) => {
    const expression = entry.star_expr as Node;
    const changes = beforeCast(expression, shape, beside(shape, shapes), context);
    if (changes.length === 0 || functionName(expression) !== "row") return changes;
    // DuckDB takes only bare columns in a group.
    const message = "With a [time_zone], cast the DATE of this group to TIMESTAMP in a subquery, ahead of the UNPIVOT";
    throw problemAt(compilation.text, expression, message);
  });
  return [async () => Object.assign(clause, { entries: entries.map(({ entry }) => entry) }), ...casts];
};

async function columnNode(name: string, { compilation }: RuleContext): Promise<Node> {
  return (await compilation.planner.expressions([identifier(name)]))[0] as Node;
}
