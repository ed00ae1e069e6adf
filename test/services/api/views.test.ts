import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startSluice, type TestSluice } from "../../support/server.ts";
import { createIndex, describeS3AndSearch } from "../../support/services.ts";
import { startWorld } from "../federation/world.ts";

describe("views", () => {
  let sluice: TestSluice;
  const put = (name: string, query: string, description?: string) =>
    sluice.request("PUT", `/_query/view/${name}`, { query, description });
  const rows = async (query: string) => (await sluice.query(query)).body.values;
  const reason = async (query: string) => (await sluice.query(query)).body.error.reason;

  beforeAll(async () => {
    sluice = await startSluice();
    await put("v_small", "ROW n = [1, 2, 3] | MV_EXPAND n", "Three numbers");
    await put("v_doubled", "FROM v_small | EVAL twice = n * 2");
  });
  afterAll(() => sluice.close());

  test("are stored, listed and deleted", async () => {
    expect((await put("gone", "FROM anything")).body).toEqual({ acknowledged: true });
    expect((await sluice.request("GET", "/_query/view/v_s*,gone")).body.views).toEqual([
      { name: "gone", query: "FROM anything" },
      { name: "v_small", query: "ROW n = [1, 2, 3] | MV_EXPAND n", description: "Three numbers" },
    ]);
    expect((await sluice.request("DELETE", "/_query/view/gone,absent")).status).toBe(404);
    expect((await sluice.request("DELETE", "/_query/view/gone")).status).toBe(200);
    expect((await sluice.request("GET", "/_query/view/gone")).status).toBe(404);
  });

  test.each([
    [
      "FROM v_doubled | WHERE twice > 2 | SORT n",
      [
        [2, 4],
        [3, 6],
      ],
    ],
    ["FROM v_* | STATS COUNT(*), COUNT(twice)", [[6, 3]]],
    ["FROM v_*, -v_small METADATA _name | SORT n | LIMIT 1", [[1, 2, null]]],
    ["ROW n = 3 | LOOKUP JOIN v_doubled ON n", [[3, 6]]],
  ])("%s", async (query, expected) => {
    expect(await rows(query)).toEqual(expected);
  });

  test.each([
    ["FROM t | WERE x", "line 1:10"],
    ['SET time_zone = "UTC"; ROW a = 1', "SET statements are not allowed in views"],
    ["ROW a = ?x", "line 1:9"],
    [`ROW a = "${"x".repeat(10_000)}"`, "must not be longer than 10000 characters"],
  ])("definition %# is refused", async (query, why) => {
    const { status, body } = await put("bad", query);
    expect([status, body.error.reason]).toEqual([400, expect.stringContaining(why)]);
  });

  test("a problem inside one names the view and the place in it", async () => {
    await put("stale", "FROM v_small\n| KEEP m");
    expect(await reason("FROM stale")).toContain("line 1:1: in view [stale], line 2:8: Unknown column [m]");
    await Promise.all([put("ping", "FROM pong"), put("pong", "FROM ping")]);
    expect(await reason("FROM ping")).toContain("circular view reference: [ping -> pong -> ping]");
  });

  test("share their names with datasets", async () => {
    await sluice.register("data_source", "disk", { type: "local" });
    const dataset = { data_source: "disk", resource: "file:///data/*.csv" };
    await sluice.register("dataset", "files", dataset);
    expect((await put("files", "ROW a = 1")).body.error.type).toBe("resource_already_exists_exception");
    expect((await sluice.request("PUT", "/_query/dataset/v_small", dataset)).body.error.reason).toContain(
      "a view has that name",
    );
  });
});

describeS3AndSearch("a view over a hot index and its cold archive", () => {
  test("counts nothing twice, and a time filter prunes both sides", async () => {
    const day = (n: number) => new Date(Date.UTC(2025, 4, n)).toISOString();
    // Both hold the days from 21 to 30 May.
    const documents = Array.from({ length: 20 }, (_, n) => ({ "@timestamp": day(21 + n) }));
    const [world, hot] = await Promise.all([startWorld(), createIndex({ documents })]);
    try {
      await world.addDataset(
        "archive",
        `SELECT TIMESTAMP '2025-05-01' + to_days(range::INTEGER) AS "@timestamp", range // 10 AS part FROM range(30)`,
      );
      const query = `FROM (FROM ${hot} | WHERE @timestamp >= "2025-05-25"), (FROM archive | WHERE @timestamp < "2025-05-25")`;
      await world.sluice.request("PUT", "/_query/view/logs", { query });
      expect((await world.ask("FROM logs | STATS COUNT(*)")).rows).toEqual([[40]]);

      const range = { range: { "@timestamp": { gte: "2025-05-23", lt: "2025-05-27" } } };
      for (const [where, filter] of [
        ['WHERE @timestamp >= "2025-05-23" AND @timestamp < "2025-05-27"'],
        ["WHERE true", range],
      ]) {
        const { body } = await world.sluice.query(`FROM logs | ${where} | KEEP @timestamp`, { filter, profile: true });
        const source = (name: string) => body.profile.sources.find((each) => each.name === name);
        expect(body.values.flat().sort()).toEqual([23, 24, 25, 26].map(day));
        expect([source(hot).documents, source("archive").row_groups.kept]).toEqual([2, 1]);
      }
    } finally {
      await world.close();
    }
  });
});
