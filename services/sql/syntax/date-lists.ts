import type { Planner } from "../planner.ts";
import { descendants, functionName, type Node, operandsOf, replace } from "./tree.ts";

export const STARTS_AS_A_DATE = /^\s*-?\d+[-/ \\]\d\d?[-/ \\]\d/;

/**
 * DuckDB reads the strings of `ts IN ('2025-06-01')` as times, but not those of `ts IN ['2025-06-01']`, which is what an
 * array parameter becomes. So the second is written as the first, which means the same for text.
 */
export async function spellOutDateLists(root: Node, planner: Planner): Promise<void> {
  const tests = descendants(root).flatMap((node) => {
    if (functionName(node) !== "contains") return [];
    const [list = {}, subject, third] = operandsOf(node);
    if (!subject || third || functionName(list) !== "list_value") return [];
    // `contains` passes over a NULL.
    const items = operandsOf(list).filter(({ literal }) => literal?.kind !== "NULL_LITERAL");
    const areDates = items.every(({ literal }) => literal?.kind === "STRING" && STARTS_AS_A_DATE.test(literal.text));
    return areDates && items.length > 0 ? { node, children: [subject, ...items] } : [];
  });
  await planner.keepNames(
    root,
    tests.map(({ node }) => node),
  );
  for (const { node, children } of tests) replace(node, { class: "OPERATOR", type: "COMPARE_IN", children });
}
