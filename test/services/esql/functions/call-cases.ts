import { describe, expect, test } from "vitest";
import { runEsql } from "../../../support/esql.ts";

/** An expression over `a`, `b` and `c`, their values, the result, and a part of the warning if there is one. */
type CallCase = readonly [call: string, args: readonly string[], result: unknown, warning?: string];

const NAMES = ["a", "b", "c"];

/**
 * Runs each call on constants, which the analyzer folds, and on columns, which it cannot. The columns have a second
 * row of nulls, for which the call must give `ofNulls`.
 */
export function testCalls(cases: readonly CallCase[], { ofNulls = null }: { ofNulls?: unknown } = {}) {
  describe.each(cases.map(([call, args, result, warning]) => ({ call, args, result, warning })))(
    "$call of $args",
    ({ call, args, result, warning }) => {
      async function check(source: string, argument: (value: string) => string, expected: unknown[]) {
        const items = [...args.map((value, at) => `${NAMES[at]} = ${argument(value)}`), `result = ${call}`];
        const { rows, warnings } = await runEsql(`${source} | EVAL ${items.join(", ")} | SORT n | KEEP result`);
        expect(rows.map(([cell]) => cell)).toEqual(expected);
        expect(warnings).toEqual(warning ? expect.arrayContaining([expect.stringContaining(warning)]) : []);
      }
      test("as constants", () => check("ROW n = 1", (value) => value, [result]));
      test("as columns", () =>
        check("ROW n = [1, 2] | MV_EXPAND n", (value) => `CASE(n == 1, ${value})`, [result, ofNulls]));
    },
  );
}

/** Each expression is refused before the query runs, with a message that holds the given words. */
export function testRefusals(cases: readonly (readonly [call: string, words: string])[]) {
  test.each(cases)("%s is refused", async (call, words) => {
    await expect(runEsql(`ROW result = ${call}`)).rejects.toMatchObject({
      type: "verification_exception",
      message: expect.stringContaining(words),
    });
  });
}
