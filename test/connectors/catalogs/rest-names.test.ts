import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { Client } from "../../../services/cli/client.ts";
import { complete } from "../../../services/cli/shell/complete.ts";
import { asking } from "../../support/ask.ts";
import {
  FIRST_SNAPSHOT,
  refusal,
  type StandIn,
  startRestCatalog,
  writeIds,
  writeTable,
} from "../../support/rest-catalog.ts";
import { startSluice, type TestSluice } from "../../support/server.ts";
import { createBucket, deleteObject, describeS3, putObject, s3 } from "../../support/services.ts";

const FRESH = { "cache-control": "no-cache" };
const store = { s3_endpoint: s3.endpoint, access_key: s3.accessKey, secret_key: s3.secretKey };
const NAMES = ["HR.Pay", "eu.north.stock", "sales.a%2Eb", "sales.orders", "sales.orders_old", "sales.secret"];

describeS3("a REST catalog's tables", () => {
  let sluice: TestSluice;
  let catalog: StandIn;
  let bucket: string;
  const { ask, rows, failure } = asking(() => sluice);

  async function tableOf(name: string, ...states: number[][]) {
    const location = `s3://${bucket}/${name}`;
    return writeTable(location, ...(await Promise.all(states.map(async (ids) => [await writeIds(location, ids)]))));
  }

  beforeAll(async () => {
    bucket = await createBucket();
    catalog = await startRestCatalog({
      "sales/orders": await tableOf("orders {a,b}*", [1, 2], [2, 3, 4]),
      "sales/orders_old": await tableOf("old", [10]),
      "sales/secret": await tableOf("secret", [100]),
      "sales/a.b": await tableOf("dotted", [1000]),
      "eu/north/stock": await tableOf("stock", [10_000]),
      "HR/Pay": await tableOf("pay", [100_000]),
    });
    sluice = await startSluice();
    await sluice.register("data_source", "ice", {
      type: "iceberg_rest",
      settings: { endpoint: catalog.url, ...store },
    });
  });
  beforeEach(() => {
    catalog.asked.length = 0;
    catalog.intercept = undefined;
  });
  afterAll(() => Promise.all([sluice.close(), catalog.close()]));

  it("are listed through pages and nested namespaces, and none is loaded", async () => {
    expect(await rows("SHOW TABLES")).toEqual(
      expect.arrayContaining(NAMES.map((name) => [`ice:${name}`, "table", "ice"])),
    );
    const { body } = await sluice.request("GET", "/_resolve/index/ice:sales.ord*");
    expect(body.tables).toEqual([{ name: "ice:sales.orders" }, { name: "ice:sales.orders_old" }]);
    expect(catalog.asked.filter(({ path }) => path.includes("/tables/"))).toEqual([]);
  });

  it.each([
    ["FROM ice:sales.orders | STATS SUM(id)", 9],
    ["FROM ice:eu.north.stock | STATS SUM(id)", 10_000],
    ["FROM ice:sales.a%2Eb | STATS SUM(id)", 1000],
    ["FROM ice:HR.Pay | STATS SUM(id)", 100_000],
    ["FROM ice:sales.orders*, -ice:*_old | STATS SUM(id)", 9],
    ["FROM ice:*, ice:sales.orders | STATS SUM(id)", 111_119],
    ["FROM ice:sales.orders | INNER JOIN (FROM ice:sales.orders | WHERE id > 2) ON id | STATS SUM(id)", 7],
    ["SELECT sum(id) FROM ice:sales.orders", 9],
    ["SELECT sum(id) FROM ice:eu.north.stock", 10_000],
    ["SELECT sum(id) FROM ice.eu.north.stock", 10_000],
    ["SELECT sum(id) FROM ice.HR.Pay", 100_000],
    ["SELECT sum(orders.id) FROM ice.sales.orders", 9],
    ["SELECT sum(orders.id) FROM ice:sales.orders", 9],
    ['SELECT sum(o.id) FROM "ice:sales.orders_*,ice:eu.*" o', 10_010],
    ["SELECT sum(a.id + b.id) FROM ice.sales.orders a, ice.sales.orders_old b", 39],
  ])("are read by %s", async (query, sum) => {
    expect(await rows(query)).toEqual([[sum]]);
  });

  it("have names of their own where a level holds a dot", async () => {
    const twins = { "x/a.b": "x.a%2Eb", "x/a/b": "x.a.b", "x.a/b": "x%2Ea.b", "x/a%2Eb": "x.a%252Eb", "x/5%": "x.5%" };
    for (const [at, path] of Object.keys(twins).entries())
      catalog.tables.set(path, await tableOf(`twin${at}`, [10 ** at]));
    try {
      const names = Object.values(twins).map((name) => `ice:${name}`);
      expect((await rows("SHOW TABLES", {}, FRESH)).map(([name]) => name)).toEqual(expect.arrayContaining(names));
      for (const [at, name] of names.entries()) {
        expect(await rows(`FROM ${name}`), name).toEqual([[10 ** at]]);
        expect(await rows(`SELECT id FROM "${name}"`), name).toEqual([[10 ** at]]);
      }
      expect(await rows('SELECT id FROM ice.x."a.b"')).toEqual([[1]]);
      expect(await rows("SELECT id FROM ice.x.a.b")).toEqual([[10]]);
      expect(await rows("FROM ice:x* | STATS SUM(id)")).toEqual([[11_111]]);
      expect(await rows("FROM ice:x.* | STATS SUM(id)")).toEqual([[11_011]]);
      expect(await rows("FROM ice:x%2Ea.* | STATS SUM(id)")).toEqual([[100]]);
      expect(await failure("FROM ice:x.5%25")).toContain("Unknown index");
      expect(await failure("FROM ice:sales.a.b")).toContain("ice:sales.a%2Eb");
      expect(await failure("FROM ice:x.%2E%2E")).toContain("Unknown index");
    } finally {
      for (const path of Object.keys(twins)) catalog.tables.delete(path);
      await ask("SHOW TABLES", {}, FRESH);
    }
  });

  it("are not reached without their source", async () => {
    expect(await failure("FROM sales.orders")).toContain("Unknown index [sales.orders]");
    expect(await failure("FROM ice:orders")).toContain("Unknown index [ice:orders]");
    expect(await failure("SELECT * FROM ice.sales.ordres")).toContain("ice:sales.orders");
    expect((await ask("FROM *")).text).not.toContain("100");
  });

  it.each([
    ["esql", "FROM ice:sales.ord‸", ["ice:sales.orders", "ice:sales.orders_old"]],
    ["esql", "FROM ice:sales.orders | KEEP i‸", ["id"]],
    ["sql", "SELECT id‸ FROM ice:sales.orders", ["id"]],
    ["sql", "SELECT id‸ FROM ice.sales.orders o", ["id"]],
    ["sql", "SELECT * FROM ice:eu‸", ['"ice:eu.north.stock"']],
  ] as const)("are completed in %s %j", async (language, text, options) => {
    const [before = "", after] = text.split("‸");
    const [offered] = await complete(new Client(new URL(sluice.url), {}), language, before, before + after);
    expect(offered).toEqual(expect.arrayContaining([...options]));
  });

  it("serve datasets and views", async () => {
    const mappings = { properties: { key: { type: "keyword", path: "id" } } };
    const body = { data_source: "ice", resource: "sales.orders", settings: { version: "opening" }, mappings };
    expect((await sluice.request("POST", "/_query/dataset/_preview", body)).body).toMatchObject({
      format: "iceberg",
      file_count: 1,
    });
    await sluice.register("dataset", "opening", body);
    await sluice.request("PUT", "/_query/view/large", { query: "FROM ice:sales.orders | WHERE id > 2" });
    expect(await rows("FROM opening | SORT key")).toEqual([["1"], ["2"]]);
    expect(await rows("SELECT max(key) FROM opening AT (VERSION => 'main')")).toEqual([["4"]]);
    expect(await rows("SELECT sum(id) FROM large")).toEqual([[7]]);
    expect(await failure("SELECT * FROM large AT (VERSION => 1)")).toContain("[large] is a view");
    for (const resource of ["orders", "sales.*", `s3://${bucket}/old/`]) {
      const { text } = await sluice.request("PUT", "/_query/dataset/bad", { data_source: "ice", resource });
      expect(text).toContain("must name one table of the catalog");
    }
  });

  it("show a commit to a fresh query, and to any once a file is gone", async () => {
    const file = await writeIds(`s3://${bucket}/live`, [1]);
    catalog.tables.set("sales/live", await writeTable(`s3://${bucket}/live`, [file]));
    expect(await rows("FROM ice:sales.live | LIMIT 0")).toEqual([]);
    catalog.tables.set("sales/live", await tableOf("live", [5, 6]));
    await deleteObject(bucket, file.path.slice(`s3://${bucket}/`.length));
    expect(await rows("FROM ice:sales.live | STATS SUM(id)")).toEqual([[11]]);
    catalog.tables.set("sales/live", await tableOf("live", [7]));
    expect(await rows("FROM ice:sales.live | STATS SUM(id)")).toEqual([[11]]);
    catalog.asked.length = 0;
    expect(await rows("SELECT a.id + b.id FROM ice.sales.live a, ice.sales.live b", {}, FRESH)).toEqual([[14]]);
    expect(catalog.asked.filter(({ path }) => path.endsWith("/live"))).toHaveLength(1);
    catalog.tables.delete("sales/live");
    expect(await failure("FROM ice:sales.live", {}, FRESH)).toContain("Unknown index");
  });

  it("are listed as far as the catalog allows, with a warning", async () => {
    catalog.intercept = ({ path }) => (path.endsWith("/sales/tables") ? refusal(403, "No") : undefined);
    const partly = await ask("SHOW TABLES", {}, FRESH);
    expect([partly.text.includes("ice:HR.Pay"), partly.text.includes("ice:sales")]).toEqual([true, false]);
    expect(partly.warnings.join()).toContain("may not list some namespaces");
    catalog.intercept = ({ query }) => (query.get("parent") === "eu" ? refusal(403, "No") : undefined);
    const shallow = await ask("FROM ice:* | STATS COUNT(*)", {}, FRESH);
    expect(shallow.warnings.join()).toContain("may not list some namespaces");
    catalog.intercept = () => refusal(400, "Broken");
    const none = await ask("SHOW TABLES", {}, FRESH);
    expect([none.status, none.text.includes("ice:")]).toEqual([200, false]);
    expect(none.warnings.join()).toContain("Data source [ice] did not answer");
    expect(await failure("FROM ice:sales.*", {}, FRESH)).toContain("HTTP 400, RefusedException, Broken");
  });

  it("outlast a passing fault, and name an answer that is wrong", async () => {
    let faults = 2;
    catalog.intercept = () => (faults-- > 0 ? refusal(503, "Busy") : undefined);
    expect(await rows("FROM ice:sales.secret", {}, FRESH)).toEqual([[100]]);
    catalog.intercept = () => [200, "<html>"];
    expect(await failure("FROM ice:sales.secret", {}, FRESH)).toContain("the answer is not JSON");
    catalog.intercept = () => [302, "", { location: `${catalog.url}/moved` }];
    expect(await failure("FROM ice:sales.secret", {}, FRESH)).toContain("Redirects are not followed");
    catalog.intercept = () => [200, { namespaces: [], "next-page-token": "again" }];
    expect(await failure("FROM ice:sales.*", {}, FRESH)).toContain("the same page of a list twice");
  });

  describe("AT", () => {
    it.each([
      [`VERSION => ${FIRST_SNAPSHOT}`, 3],
      [`VERSION => ${FIRST_SNAPSHOT} + 1`, 9],
      ["version => 'opening'", 3],
      ["TIMESTAMP => '2025-01-01'", 3],
      ["TIMESTAMP => DATE '2025-01-02'", 9],
      ["TIMESTAMP => TIMESTAMP '2025-01-01 23:59:59.999999'", 3],
      ["TIMESTAMP => TIMESTAMPTZ '2025-01-02 00:30:00+01'", 3],
      ["TIMESTAMP => '2025-01-01T23:30:00-01:00'", 9],
      ["TIMESTAMP => now() - INTERVAL 1 HOUR", 9],
    ])("reads (%s)", async (at, sum) => {
      expect(await rows(`SELECT sum(id) FROM ice:sales.orders AT (${at})`)).toEqual([[sum]]);
    });

    it.each(["'2025-01-02 08:00'", "DATE '2025-01-02'"])("reads %s in the request's time zone", async (at) => {
      const query = `SELECT sum(id) FROM ice:sales.orders AT (TIMESTAMP => ${at})`;
      expect(await rows(query, { time_zone: "Asia/Tokyo" })).toEqual([[3]]);
    });

    it("compares two versions, and takes a parameter", async () => {
      const query =
        "SELECT id FROM ice.sales.orders n ANTI JOIN ice.sales.orders o AT (VERSION => ?) USING (id) ORDER BY id";
      expect(await rows(query, { params: ["opening"] })).toEqual([[3], [4]]);
      expect(await rows(query, { params: [FIRST_SNAPSHOT] })).toEqual([[3], [4]]);
    });

    it("reads a dataset of a table's folder, and no other dataset", async () => {
      const { s3_endpoint: endpoint, ...keys } = store;
      await sluice.register("data_source", "lake", { type: "s3", settings: { endpoint, ...keys } });
      await tableOf("alone", [1], [2]);
      await writeIds(`s3://${bucket}/plain`, [1]);
      await putObject(bucket, "a.csv", "id\n1\n");
      for (const [name, key] of Object.entries({ alone: "alone/", plain: "plain/", csv: "a.csv" })) {
        await sluice.register("dataset", name, { data_source: "lake", resource: `s3://${bucket}/${key}` });
      }
      expect(await rows("SELECT * FROM alone AT (VERSION => 'opening') UNION ALL FROM alone ORDER BY id")).toEqual([
        [1],
        [2],
      ]);
      expect(await failure("SELECT * FROM plain AT (VERSION => 1)")).toContain("holds no table");
      expect(await failure("SELECT * FROM csv AT (VERSION => 1)")).toContain("[csv] is a dataset of plain files");
    });

    it.each([
      ["VERSION => 7", "has no snapshot [7]"],
      ["VERSION => 'nope'", "has no tag or branch [nope]"],
      ["VERSION => 1.5", "takes a whole number"],
      ["VERSION => NULL", "takes a whole number"],
      ["VERSION => (SELECT 1)", "no subquery"],
      ["VERSION => current_setting('threads')", "current_setting"],
      ["TIMESTAMP => '2024-12-31'", "Its oldest is of [2025-01-01"],
      ["TIMESTAMP => 'soon'", "takes an instant"],
      ["TIMESTAMP => 'infinity'", "takes an instant"],
    ])("refuses (%s)", async (at, reason) => {
      expect(await failure(`SELECT * FROM ice:sales.orders AT (${at})`)).toContain(reason);
    });

    it("refuses a WITH query", async () => {
      expect(await failure("WITH t AS (SELECT 1) SELECT * FROM t AT (VERSION => 1)")).toContain("not a WITH query");
    });
  });

  it("exist for a reader only as far as its names allow", async () => {
    const grants = {
      sales: [
        ["ice:sales.*", "-*secret"],
        ["sales.a%2Eb", "sales.orders", "sales.orders_old"],
      ],
      bare: [["sales.*"], []],
      capitals: [
        ["ice:HR.*", "ice:sales.orders"],
        ["HR.Pay", "sales.orders"],
      ],
      most: [["*", "-ice:hr.*", "-ice:sales.*"], ["eu.north.stock"]],
    };
    const api_keys = Object.entries(grants).map(([name, [names]]) => ({
      name,
      names,
      key: name.repeat(10),
      role: "reader" as const,
    }));
    const admin = { name: "ops", key: "o".repeat(32), role: "admin" as const };
    const guarded = await startSluice({ settings: { api_keys: [admin, ...api_keys] } });
    try {
      const as = (key: string) => ({ authorization: `ApiKey ${key}` });
      const source = { type: "iceberg_rest", settings: { endpoint: catalog.url, ...store } };
      await guarded.request("PUT", "/_query/data_source/ice", source, as(admin.key));
      const own = asking(() => guarded);
      // Some catalogs take a name in any case.
      catalog.intercept = ({ path }) =>
        path.endsWith("/SECRET") ? [200, catalog.tables.get("sales/secret") ?? {}] : undefined;
      for (const { name, key } of api_keys) {
        const allowed: string[] = grants[name][1];
        const hidden = NAMES.filter((each) => !allowed.includes(each));
        const listed = await own.rows("SHOW TABLES", {}, as(key));
        expect(listed.map(([each]) => each).sort()).toEqual(allowed.map((each) => `ice:${each}`));
        for (const each of allowed) expect((await own.ask(`FROM ice:${each}`, {}, as(key))).status).toBe(200);
        for (const each of [...hidden, "sales.SECRET"]) {
          expect(await own.failure(`FROM ice:${each}`, {}, as(key))).toContain("Unknown index");
          expect(await own.failure(`DESCRIBE "ice:${each}"`, {}, as(key))).toContain("Unknown");
        }
        const shown = [
          await own.ask("FROM ice:* METADATA _name", {}, as(key)),
          await own.ask("FROM ice:sales.secre", {}, as(key)),
          await guarded.request("GET", "/_resolve/index/*", undefined, as(key)),
          await guarded.request("GET", "/ice:*/_mapping", undefined, as(key)),
        ];
        for (const each of hidden) expect(shown.map(({ text }) => text).join()).not.toMatch(new RegExp(`${each}\\b`));
      }
      catalog.intercept = () => refusal(400, "The namespace HR is broken");
      const told = (key: string) => own.failure("FROM ice:*", {}, { ...as(key), ...FRESH });
      expect(await told(admin.key)).toContain("HR is broken");
      expect(await told("sales".repeat(10))).toMatch(/^Data source \[ice\] could not list its tables\. An admin/);
    } finally {
      await guarded.close();
    }
  });
});
