import { type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import type { Planner } from "../planner.ts";
import type { BoundStatement } from "../sources/references.ts";
import { copyOf, functionName, type Node, operandsOf, replace } from "../syntax/tree.ts";
import { textCallsOnTimes } from "./marks.ts";
import type { Question } from "./operand-types.ts";
import { fill, slot } from "./templates.ts";

const SECONDS = "%Y-%m-%dT%H:%M:%S";
/** A year has two more characters than its pattern, and every other field as many. */
const formatOfFirst = (count: number): string => SECONDS.slice(0, count - 2);
const endsField = (count: number): boolean => count >= 4 && count <= 19 && count % 3 !== 0;

/**
 * AWS's tables have times as text, so queries cut them up: `substr(eventtime, 1, 10)`. Where the column is an instant, it
 * is written as in the logs. A leading part becomes a `strftime`, by which sources skip folders.
 */
export async function timeTextQuestions(bound: BoundStatement, planner: Planner): Promise<Question[]> {
  const calls = textCallsOnTimes(bound);
  await planner.keepNames(bound.root, calls);
  return calls.map((node) => {
    const operand = operandsOf(node)[0] as Node;
    async function settle(type: string): Promise<void> {
      if (!type.startsWith("TIMESTAMP")) return;
      const leading = (count: number): Sql => sql`strftime(${slot(0)}, ${text(formatOfFirst(count))})`;
      const time = copyOf(operand);
      const [count, prefix] = [leadingCount(node), leadingText(node)];
      if (endsField(count)) return replace(node, await fill(leading(count), [time], node, planner));
      replace(operand, await fill(loggedSql(slot(0), type), [copyOf(time)], operand, planner));
      const known = [19, 16, 13, 10, 7, 4].find((each) => each <= prefix.length);
      if (known === undefined) return;
      const test = sql`${leading(known)} = ${text(prefix.slice(0, known))} AND ${slot(1)}`;
      replace(node, await fill(test, [time, { ...node, alias: "" }], node, planner));
    }
    return { node, operand, settle };
  });
}

/** CloudTrail writes whole seconds, and a load balancer always six more digits. No digit of another source is dropped. */
function loggedSql(time: Sql, type: string): Sql {
  const [fraction, zeros] = type === "TIMESTAMP_NS" ? ["%n", "000$"] : ["%f", "\\.0{6}$|000$"];
  return sql`regexp_replace(strftime(${time}, ${text(`${SECONDS}.${fraction}`)}), ${text(zeros)}, '') || 'Z'`;
}

/** How many characters the call takes from the start, or NaN. */
function leadingCount(call: Node): number {
  const [, first, second] = operandsOf(call).map(({ literal }) =>
    literal?.kind === "INTEGER" ? literal.text : undefined,
  );
  const name = functionName(call) ?? "";
  if (name === "split_part") return operandsOf(call)[1]?.literal?.text === "T" && second === "1" ? 10 : Number.NaN;
  return Number(name === "left" ? first : name.startsWith("substr") && first === "1" ? second : undefined);
}

/** What the text starts with wherever the call is true. */
function leadingText(call: Node): string {
  const isTest = /^(?:~~|starts_with)$/.test(functionName(call) ?? "");
  return (isTest && /^[\d:T-]*/.exec(operandsOf(call)[1]?.literal?.text ?? "")?.[0]) || "";
}
