import { afterAll, beforeAll, expect, test } from "vitest";
import { startSluice, type TestSluice } from "../../support/server.ts";
import { createIndex, describeSearch, search, uniqueName } from "../../support/services.ts";

describeSearch("ES|QL over indices", () => {
  const prefix = uniqueName("sluice");
  let sluice: TestSluice;

  beforeAll(async () => {
    const properties = { id: { type: "long" }, v: { type: "long" }, body: { type: "text", analyzer: "english" } };
    await createIndex({
      name: `${prefix}-a`,
      mappings: { dynamic: false, properties },
      documents: [{ id: 1, v: 5, body: "running dogs", extra: "kept" }],
    });
    await createIndex({
      name: `${prefix}-b`,
      mappings: { properties: { ...properties, v: { type: "keyword" } } },
      documents: [{ id: 1, v: "7", body: "cats" }],
    });
    sluice = await startSluice();
    // Two data sources have their own clients and caches, though one server stands behind both.
    for (const name of ["east", "west"]) {
      await sluice.register("data_source", name, { type: "elasticsearch", settings: { endpoint: search.endpoint } });
    }
  });
  afterAll(() => sluice.close());

  test.each([
    ["FROM east:$-a | KEEP id | LOOKUP JOIN west:$-b ON id | KEEP body", [["cats"]]],
    ["FROM east:$-a, west:$-b | STATS COUNT(*)", [[2]]],
    ["FROM east:$-* | STATS SUM(v::long)", [[12]]],
    ['SET unmapped_fields = "load"; FROM east:$-a | KEEP extra', [["kept"]]],
    ['FROM east:$-* | WHERE MATCH(body, "runs", {"analyzer": "english"}) | KEEP body', [["running dogs"]]],
  ])("%s", async (query, rows) => {
    const { body, text } = await sluice.query(query.replaceAll("$", prefix));
    expect(body.values, text).toEqual(rows);
  });
});
