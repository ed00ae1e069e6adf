import type { Moment } from "../../../catalog/namespace.ts";
import { queryTime } from "../../../connectors/contract/findings.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { formatIsoInstant } from "../../../connectors/values/dates/iso.ts";
import type { Compilation } from "../compilation.ts";
import { stopClock } from "../syntax/clock.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, isQuery, type Node, replace } from "../syntax/tree.ts";
import { applyZone } from "../zone/apply-zone.ts";

const WANTED = {
  VERSION: "AT (VERSION => …) takes a whole number, or the name of a tag or branch as a string",
  TIMESTAMP: "AT (TIMESTAMP => …) takes an instant, such as TIMESTAMP '2025-06-01 12:00:00'",
};
const NANOS_PER_MICRO = 1000n;

/** Takes each AT off its table, and works out what it asks for. The statement must have passed the sandbox. */
export async function takeMoments(root: Node, compilation: Compilation): Promise<Map<Node, Moment>> {
  const tables = descendants(root).filter(({ at_clause }) => at_clause);
  await compilation.planner.keepNames(root, tables);
  const moments = new Map<Node, Moment>();
  for (const table of tables) {
    moments.set(table, await momentOf(table.at_clause as Node, compilation));
    table.at_clause = null;
  }
  return moments;
}

async function momentOf({ unit, expr }: Node, compilation: Compilation): Promise<Moment> {
  const { text, zone, planner, session } = compilation;
  const expression = expr as Node;
  const isVersion = unit?.toUpperCase() === "VERSION";
  const wanted = isVersion ? WANTED.VERSION : WANTED.TIMESTAMP;
  // Its tables' names have not been replaced, so it must never run.
  if (descendants(expression).some(isQuery)) throw problemAt(text, expression, `${wanted}, and no subquery`);
  if (zone && !isVersion) {
    const root = await planner.query(sql`SELECT NULL::TIMESTAMPTZ AS moment`);
    replace(expression, { ...root.select_list?.[0], child: { ...expression } });
    await applyZone({ root: { ...root, select_list: [expression] }, references: [] }, zone, compilation);
  }
  await stopClock(expression, queryTime(session.findings), planner, session.database);
  const [printed] = (await planner.printExpressions([expression])) as [Sql];
  const value = isVersion ? sql`(${printed})::VARCHAR` : sql`epoch_us((${printed})::TIMESTAMPTZ)`;
  const rows = await session.database.rows(sql`SELECT ${value}, typeof(${printed})`).catch((error) => {
    session.signal.throwIfAborted();
    throw problemAt(text, expression, `${wanted}. ${String(error.message).split("\n")[0]}`);
  });
  const [found = null, type] = rows.length === 1 ? (rows[0] ?? []) : [];
  if (found === null || (isVersion && !/INT(EGER)?$|^VARCHAR$/.test(String(type)))) {
    throw problemAt(text, expression, wanted);
  }
  if (isVersion) return { version: String(found) };
  return { as_of: formatIsoInstant(BigInt(String(found)) * NANOS_PER_MICRO, "date_micros") };
}
