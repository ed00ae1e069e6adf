import { expect, test } from "vitest";
import { runEsql } from "../../support/esql.ts";
import { shop } from "./shop.ts";

const failed = (place: string, source: string, cause: string) => [
  `Line ${place}: evaluation of [${source}] failed, treating result as null. Only first 20 failures recorded.`,
  `Line ${place}: ${cause}`,
];
const MULTI_VALUE = "java.lang.IllegalArgumentException: single-value function encountered multi-value";
const BY_ZERO = "java.lang.ArithmeticException: / by zero";

test.each([
  ["FROM orders | EVAL x = 1 / (id - 1)", failed("1:24", "1 / (id - 1)", BY_ZERO)],
  ["ROW x = 1 / 0", failed("1:9", "1 / 0", BY_ZERO)],
  ['FROM orders | WHERE tags > "a"', failed("1:21", 'tags > "a"', MULTI_VALUE)],
  [
    "FROM orders | LOOKUP JOIN customers ON customer",
    failed("1:40", "customer", MULTI_VALUE.replace("single-value function", "LOOKUP JOIN")),
  ],
  [
    "FROM orders | INNER JOIN customers ON customer",
    failed("1:39", "customer", MULTI_VALUE.replace("single-value function", "JOIN")),
  ],
  ["FROM orders | EVAL x = CASE(id == 1, 0, 1 / (id - 1))", []],
  ["FROM orders | EVAL x = CASE(id > 1, 1 / (id - 1))", []],
  ["FROM orders | EVAL x = COALESCE(id, 1 / 0)", []],
  ["FROM orders | STATS SUM(1 / (id - 1)) WHERE id > 1", []],
  ["FROM orders | WHERE tags IS NOT NULL | STATS MAX(tags) BY tags", []],
  ["FROM orders | STATS n = MIN(id), n = MAX(id)", ["Line 1:21: Field 'n' shadowed by field at line 1:34"]],
  [
    "FROM orders | SORT id | LOOKUP JOIN empty ON customer",
    [expect.stringContaining("Line 1:15: SORT is followed by a LOOKUP JOIN")],
  ],
  ["FROM orders | SORT id | LOOKUP JOIN empty ON customer | SORT total", []],
])("%s", async (query, warnings) => {
  expect((await runEsql(query, { tables: shop(2), pushdown: false })).warnings).toEqual(warnings);
});

test.each([
  ['ROW n = -1 | EVAL x = REPEAT("a", n)', "Number parameter cannot be negative"],
  ['ROW p = "[" | EVAL x = REPLACE("a", p, "b")', "Unclosed character class"],
  ["FROM orders | LIMIT 1 | EVAL n = 2 | EVAL x = MV_SLICE(tags, n, 1)", "Start offset is greater than end offset"],
  ["ROW n = -1 | STATS x = SPACE(n) BY n", "Number parameter cannot be negative"],
])("a bad value in a constant column fails only its rows: %s", async (query, cause) => {
  const { rows, warnings } = await runEsql(`${query} | KEEP x`, { tables: shop(2) });
  expect(rows).toEqual([[null]]);
  expect(warnings[1]).toContain(cause);
});

test("an expression records its first 20 failures, across batches", async () => {
  const tables = {
    t: { batchRows: 7, columns: { s: "keyword" as const }, rows: Array.from({ length: 50 }, (_, n) => [`x${n}`]) },
  };
  expect((await runEsql("FROM t | EVAL n = s::integer", { tables })).warnings).toHaveLength(21);
});

test("a metadata column replaces a column of that name, with a warning", async () => {
  const tables = { t: { columns: { _id: "long" as const }, rows: [[7]] } };
  expect(await runEsql("FROM t", { tables })).toMatchObject({ rows: [[7]], warnings: [] });
  expect(await runEsql("FROM t METADATA _id", { tables })).toMatchObject({
    rows: [[null]],
    warnings: ["Line 1:1: The column [_id] of [t] is hidden by the metadata column of that name"],
  });
});
