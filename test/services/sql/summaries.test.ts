import { describe, expect, test } from "vitest";
import { memoryTable, type TableData } from "../../support/memory-table.ts";
import { runSql } from "../../support/sql.ts";

const t: TableData = {
  columns: { n: "long", w: "keyword", z: "double", ts: "date" },
  rows: [
    [1, "1", 0, "2024-01-01T00:00:00Z"],
    [3, "1", -0, "2024-02-01T00:00:00Z"],
    [3, "x", -0, "2024-02-01T00:00:00Z"],
    [4, "2", -2, "2023-01-01T00:00:00Z"],
  ],
  batchRows: 3,
};
const u: TableData = { columns: { id: "long", localtime: "long" }, rows: [1, 4, 9].map((id) => [id, 7]) };
const tables = { t, u };

/** The expected values are those of plain DuckDB. */
describe.each([true, false])("with pushdown %s", (pushdown) => {
  const firstColumn = async (query: string) => (await runSql(query, { tables, pushdown })).rows.map(([cell]) => cell);
  const gives = async (query: string, expected: unknown[]) => expect(await firstColumn(query)).toEqual(expected);

  test.each([
    ["SELECT DISTINCT z::VARCHAR FROM t ORDER BY 1", ["-0.0", "-2.0", "0.0"]],
    ["SELECT count(*) FROM t JOIN u ON signbit(z * id)", [9]],
    ["SELECT c FROM (SELECT z * 2 x, count(*) FILTER (WHERE signbit(x)) c FROM t GROUP BY 1) ORDER BY x", [1, 2]],
    ["SELECT count(*) FILTER (WHERE signbit(z)) FROM t HAVING count(DISTINCT z) = 2", [3]],
  ])("zeros keep their signs: %s", gives);

  test.each([
    ["SELECT count(*), n % 2 FROM t GROUP BY ALL HAVING n % 2 = 1 ORDER BY 1", [1, 2]],
    ["SELECT count(*), year(ts) y FROM t GROUP BY ALL HAVING y = 2024 ORDER BY 1", [1, 2]],
    ["SELECT count(*) c, n % 2 FROM t GROUP BY ALL HAVING c > 1", [3]],
    ["SELECT 1 FROM t GROUP BY ALL", [1, 1, 1, 1]],
    ["SELECT count(*) OVER () FROM t GROUP BY ALL", [4, 4, 4, 4]],
  ])("GROUP BY ALL finds the keys that DuckDB does: %s", gives);

  test.each([
    ["SELECT sum(w::INTEGER), w FROM t GROUP BY w HAVING upper(w) <> 'X' ORDER BY w", [2, 2]],
    ["FROM (SELECT sum(w::INTEGER), w FROM t GROUP BY w) WHERE try_cast(w AS INTEGER) = 1", [2]],
  ])("a test of the keys spares an aggregate a row: %s", gives);

  test.each([
    ["SELECT (SELECT count(*) FILTER (WHERE id > 2) FROM t LIMIT 1) FROM u", [2]],
    ["SELECT (SELECT sum(2 ORDER BY id) FROM t LIMIT 1) FROM u", [6]],
    ["SELECT (SELECT list(m) FROM (SELECT max(id) m FROM t)) FROM u", [[9, 9, 9, 9]]],
  ])("an aggregate of outer columns belongs to the outer query: %s", gives);

  test.each([
    ["SELECT count(u.*) FROM t LEFT JOIN u ON id = n", [2]],
    ["SELECT sum(n::UHUGEINT)::VARCHAR FROM t", ["11.0"]],
  ])("a merged aggregate is the one that was written: %s", gives);

  test.each([
    [`SELECT count(*) FROM t JOIN u ON id = n WHERE "localtime"::VARCHAR = '7'`, [2]],
    [`SELECT sum(length("localtime"::VARCHAR)) FROM t LEFT JOIN (SELECT 1 AS "localtime") ON true`, [4]],
  ])("a column hides the clock: %s", gives);

  test.each([
    ["SELECT count(*) FROM t WHERE list_filter([1, 3, 4], lambda id: id < n) = [1]", [2]],
    ["SELECT count(*) FROM t, u WHERE list_filter([1, 3, 4], lambda n: n < id) = [1, 3]", [4]],
    ["SELECT count(*) FROM t, u WHERE list_transform([n], lambda id: id + 1)[1] = id", [2]],
    ["SELECT count(*) FROM t, u WHERE list_transform([{id: 4}], lambda x: x.id + n) = [5]", [3]],
    ['SELECT count(*) FROM t, (SELECT \'{"a": 1}\'::JSON AS "user") WHERE ("user" -> \'a\')::INTEGER = n', [1]],
  ])("a lambda's parameter hides a column only inside it: %s", gives);

  test.each([
    ["SELECT count(*) FROM t WHERE n % 2 = 1 OR z + NULL > 0 OR (false AND w = '1')", [3]],
    ["SELECT sum(n + length(typeof(w))) FROM t", [39]],
  ])("a batch has the columns that make no difference: %s", gives);

  test("the ORDER BY of a sum is computed", async () => {
    await expect(firstColumn("SELECT sum(z ORDER BY w::INTEGER) FROM t")).rejects.toThrow("'x'");
  });

  test("a subquery names its column as it was written", async () => {
    const { columns } = await runSql("SELECT (SELECT max(id) FROM u)", { tables, pushdown });
    expect(columns.map(({ name }) => name)).toEqual(["(SELECT max(id) FROM u)"]);
  });
});

test("a condition with a lambda is applied to each batch, so that it can rule out partitions", async () => {
  const table = memoryTable("t", { columns: { day: "long" }, rows: [[1], [2], [4]] });
  Object.assign(table.columns[0], { singleValued: true });
  const query = "SELECT sum(day) FROM t WHERE len(list_filter([1, 3], lambda item: item < day)) = 1";
  expect((await runSql(query, { tables: { t: table } })).rows).toEqual([[2]]);
  expect(table.requests[0].filters.map(({ kind }) => kind)).toEqual(["computed"]);
});
