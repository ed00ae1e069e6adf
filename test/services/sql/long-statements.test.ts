import { describe, expect, onTestFinished, test, vi } from "vitest";
import { sql } from "../../../connectors/contract/sql.ts";
import { Connection } from "../../../services/engine/connection.ts";
import { generatedTable } from "../../support/generated-table.ts";
import { memoryTable } from "../../support/memory-table.ts";
import { runSql } from "../../support/sql.ts";

const ROWS = 50;
const HOUR = 3_600_000;
const upTo = (count: number) => Array.from({ length: count }, (_, at) => at);
const hour = (at: number) => new Date(at * HOUR).toISOString();
const t = {
  columns: { n: "integer", s: "keyword", at: "date", half: "double" },
  rows: [...upTo(ROWS).map((n) => [n, `it's ${n}`, hour(n), n / 2]), [null, null, null, null]],
} as const;

/** Every third number, from below the table's to far above them. */
const THIRDS = upTo(600).map((at) => 3 * at - 30);
const list = (item: (n: number) => string | number, between = ", ") => THIRDS.map(item).join(between);
const numbers = list(String);
const [inside, outside] = [true, false].map((wanted) => upTo(ROWS).filter((n) => (n % 3 === 0) === wanted));

describe.each([true, false])("with pushdown %s", (pushdown) => {
  const rowsOf = async (query: string, params?: unknown) =>
    (await runSql(query, { tables: { t }, params, pushdown })).rows;

  test.each<[string, string, unknown, unknown?]>([
    ["numbers", `n IN (${numbers})`, inside],
    ["NOT IN", `n NOT IN (${numbers})`, outside],
    ["NOT IN with a null", `n NOT IN (${numbers}, NULL)`, []],
    ["numbers too wide for the column", `n IN (${list((n) => n * 2 ** 32)}, ${numbers})`, inside],
    ["decimals", `half IN (${list((n) => (n / 2).toFixed(1))})`, inside],
    ["strings", `s IN (${list((n) => `'it''s ${n}'`)})`, inside],
    ["strings for numbers", `n IN (${list((n) => `'${n}'`)})`, inside],
    ["strings for instants", `t.at IN (${list((n) => `'${hour(n)}'`)})`, inside],
    ["instants with offsets", `t.at IN (${list((n) => `'${hour(n + 2).replace("Z", "+02")}'`)})`, inside],
    ["timestamps", `t.at IN (${list((n) => `TIMESTAMP '${hour(n)}'`)})`, inside],
    ["a collation", `upper(s) COLLATE nocase IN (${list((n) => `'it''s ${n}'`)})`, inside],
    ["an expression", `n + 3 IN (${numbers})`, inside],
    ["a constant", `3 IN (${numbers}) AND n < 2`, [0, 1]],
    ["a column among the items", `1 IN (${numbers}, n)`, [1]],
    ["beside an equality", `n IN (${numbers}) AND n = 12`, [12]],
    ["in a lambda", `list_transform([n], lambda each: each IN (${numbers}))[1]`, inside],
    ["in TRY", `TRY(n IN (${numbers}))`, inside],
    [
      "through an alias",
      `n IN (SELECT k FROM (SELECT n IN (${numbers}) AS hit, if(hit, n, NULL) AS k FROM t))`,
      inside,
    ],
    ["in a subquery", `n IN (SELECT u.n FROM t u WHERE u.n IN (${numbers}))`, inside],
    ["a chain of OR", list((n) => `n = ${n}`, " OR "), inside],
    ["a chain of pairs", list((n) => `n = ${n} AND half = ${n / 2}`, " OR "), inside],
    ["parameters", `n IN (${list(() => "?")})`, inside, THIRDS.map(BigInt)],
    ["an array", "n IN ?", inside, [THIRDS.map(BigInt)]],
    ["an array with a null", "n NOT IN ?", outside, [[...THIRDS.map(BigInt), null]]],
    ["ANY of doubles", "half = ANY(?)", inside, [THIRDS.map((n) => n / 2)]],
    ["ALL", "n <> ALL(?)", outside, [THIRDS.map(BigInt)]],
  ])("a long list: %s", async (_, condition, expected, params) => {
    expect((await rowsOf(`SELECT n FROM t WHERE ${condition} ORDER BY n`, params)).flat()).toEqual(expected);
  });

  test("a long list is a key to group by, and names its column", async () => {
    const query = `SELECT n IN (${numbers}), count(*) FROM t GROUP BY n IN (${numbers}) ORDER BY 1`;
    const { rows, columns } = await runSql(query, { tables: { t }, pushdown });
    expect(rows).toEqual([
      [false, outside?.length],
      [true, inside?.length],
      [null, 1],
    ]);
    expect(columns[0]?.name).toBe(`(n IN (${numbers}))`);
  });

  test("an item that is no value of the column is an error", async () => {
    const items = list((n) => (n === 600 ? "'5x'" : `'${n}'`));
    await expect(rowsOf(`SELECT n FROM t WHERE n IN (${items})`)).rejects.toThrow(/5x/);
  });

  test("many aggregates with a FILTER", async () => {
    const calls = upTo(40).map((at) => `count(*) FILTER (n < ${at}), sum(n) FILTER (n < ${at})`);
    expect(await rowsOf(`SELECT ${calls} FROM t`)).toEqual([
      upTo(40).flatMap((at) => [at, at === 0 ? null : (at * Math.abs(at - 1)) / 2]),
    ]);
  });
});

test("a source gets all of a long list, which DuckDB plans without its items", async () => {
  const table = memoryTable("t", t);
  const [scan, asked] = [vi.spyOn(table, "scan"), vi.spyOn(Connection.prototype, "rows")];
  onTestFinished(() => asked.mockRestore());
  await runSql(`SELECT s FROM t WHERE n IN (${numbers}) AND half < 99`, { tables: { t: table } });
  const sent = scan.mock.calls[0]?.[0].filters.find((filter) => filter.kind === "in");
  expect(sent?.values.map(Number).sort((a, b) => a - b)).toEqual(THIRDS);
  expect(asked.mock.calls.filter(([statement]) => statement.includes("1500, 1503"))).toHaveLength(1);
});

test("a source gets a chain of a thousand pairs", async () => {
  const table = memoryTable("t", t);
  const scan = vi.spyOn(table, "scan");
  const chain = upTo(1000).map((n) => `n = ${3 * n} AND half = ${1.5 * n}`);
  const { rows } = await runSql(`SELECT n FROM t WHERE ${chain.join(" OR ")} ORDER BY n`, { tables: { t: table } });
  expect(rows.flat()).toEqual(inside);
  expect(scan.mock.calls[0]?.[0].filters[0]?.operands).toHaveLength(1000);
});

describe("percentiles of more values than memory holds", () => {
  const COUNT = 3_000_000;
  const settings = { limits: { memory: 48 * 2 ** 20 } };
  const last = COUNT - 3;

  test.each<[string, unknown[][]]>([
    [
      `SELECT key AS k, median(n), quantile_disc(n, [0.25, 1]), median(n) FILTER (n < 0), count(*) FROM t GROUP BY k ORDER BY k`,
      [0, 1, 2].map((at) => [at < 2 ? at : null, at + last / 2, [at + COUNT / 4 - 3, at + last], null, COUNT / 3]),
    ],
    [
      `WITH u AS NOT MATERIALIZED (SELECT n, n::DECIMAL(18, 2) AS d FROM t WHERE n > 0)
       SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY d), percentile_disc(0.25) WITHIN GROUP (ORDER BY n DESC),
         quantile_cont(n, 0.75) FROM u`,
      [[1 + (COUNT - 2) / 4, (3 * COUNT) / 4, 1 + (3 * (COUNT - 2)) / 4]],
    ],
    [
      "SELECT n % 2, median(n), median(n + 1), median(-n) FROM t GROUP BY ALL HAVING median(n) > 0 ORDER BY 1",
      [0, 1].map((at) => [at, at + COUNT / 2 - 1, at + COUNT / 2, 1 - at - COUNT / 2]),
    ],
  ])("%s", async (query, expected) => {
    const spies = (["run", "rows"] as const).map((method) => vi.spyOn(Connection.prototype, method));
    onTestFinished(() => void vi.restoreAllMocks());
    const t = generatedTable({ n: ["long", sql`i`], key: ["long", sql`nullif(i % 3, 2)`] }, COUNT, COUNT);
    expect((await runSql(query, { tables: { t }, settings })).rows).toEqual(expected);
    const statements = spies.flatMap(({ mock }) => mock.calls.map(([statement]) => statement));
    expect(statements.some((statement) => statement.includes("earlier"))).toBe(true);
  });
});
