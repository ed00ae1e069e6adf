import { afterAll, beforeAll, expect, test } from "vitest";
import { type CountingProxy, type Interceptor, startProxy } from "../../support/proxy.ts";
import { startSluice, type TestSluice } from "../../support/server.ts";
import { createIndex, describeSearch, search, searchRequest, uniqueName } from "../../support/services.ts";
import { compatibilityMode, elasticsearchSecurity, READ, type Role, securityPlugin, serverless } from "./gateways.ts";

const prefix = uniqueName("gate");
const own = `${prefix}-own`;
const foreign = `${prefix}-foreign`;
const COUNT = 2400;
const IN_STREAM = 30;
const range = (length: number) => Array.from({ length }, (_, n) => n);
const sum = (length: number) => (length * (length - 1)) / 2;

const READER = [...READ, "indices:admin/get", "indices:monitor/settings/get"];
const SCROLLS = ["indices:data/read/scroll*"];
/** The role in docs/indices.md. */
const LEAST: Role = {
  cluster: [],
  indices: { [`${own}*`]: READER, [`.ds-${own}*`]: READER, "*": ["indices:admin/resolve/index"] },
};
const UNLISTED: Role = { cluster: SCROLLS, indices: { [`${own}*`]: READER } };

describeSearch("services that restrict what a cluster is asked, on stand-ins in front of OpenSearch", () => {
  let api: TestSluice;
  let proxy: CountingProxy;
  let sources = 0;

  beforeAll(async () => {
    [api, proxy] = await Promise.all([startSluice(), startProxy(search.endpoint)]);
    const documents = range(COUNT).map((n) => ({ n, tag: n === 7 ? ["red fox", "red fox"] : `t${n % 3}` }));
    const settings = { number_of_shards: 3, max_result_window: 500 };
    const aliases = { [`${own}alias`]: { filter: { range: { n: { lt: 1200 } } } } };
    await createIndex({ name: `${own}a`, settings, aliases, documents });
    await createIndex({ name: `${own}b`, documents: [{ n: 1, tag: 5 }] });
    await createIndex({ name: foreign, documents: [{ n: 1 }] });
    const template = { settings: { number_of_replicas: 0, max_result_window: 10 } };
    await searchRequest("PUT", `/_index_template/${own}`, {
      index_patterns: [`${own}stream`],
      data_stream: {},
      template,
    });
    const lines = range(IN_STREAM).map((n) => `{"create":{}}\n{"@timestamp":"2025-01-01","n":${n}}\n`);
    await searchRequest("POST", `/${own}stream/_bulk?refresh=true`, lines.join(""));
  });
  afterAll(async () => {
    await Promise.all([api.close(), proxy.close()]);
    await searchRequest("DELETE", `/_data_stream/${own}stream`);
    await searchRequest("DELETE", `/_index_template/${own}`);
  });

  /** Runs `work` with a new data source, which is the only one. */
  async function behind(gateway: Interceptor, work: (source: string) => Promise<void>) {
    const source = `s${sources++}`;
    proxy.reset();
    proxy.intercept(gateway);
    await api.register("data_source", source, { type: "elasticsearch", settings: { endpoint: proxy.url } });
    await work(source).finally(() => api.request("DELETE", `/_query/data_source/${source}`));
  }
  const ask = (query: string) => api.request("POST", query.startsWith("FROM") ? "/_query" : "/_sql", { query });
  async function rowsOf(query: string) {
    const { body } = await ask(query);
    return body.values ?? body.rows ?? body.error.reason;
  }
  const testOf = async (source: string) => (await api.request("POST", `/_query/data_source/${source}/_test`)).body;

  async function expectEveryKindOfQuery(source: string) {
    const answers: Record<string, unknown[][]> = {
      [`FROM ${own}a | SORT n DESC | KEEP n | LIMIT 1`]: [[COUNT - 1]],
      [`FROM ${source}:${own}a | STATS COUNT(tag)`]: [[COUNT + 1]],
      [`FROM ${source}:${own}a | WHERE n > 7 | STATS c = COUNT(*) BY tag | STATS SUM(c)`]: [[COUNT - 8]],
      [`FROM ${source}:${own}a | WHERE MATCH(tag, "fox") | KEEP n`]: [[7]],
      [`FROM ${source}:${own}*, -${source}:${own}stream | STATS COUNT(*)`]: [[COUNT + 1]],
      [`FROM ${own}s*, ${own}b, -${own}stream | STATS COUNT(*)`]: [[1]],
      [`SELECT count(*) FROM "${own}a" AS a JOIN "${own}alias" AS b USING (n)`]: [[1200]],
      [`SELECT list_sum(list(n)) FROM "${own}a"`]: [[sum(COUNT)]],
      [`SELECT list_sum(list(n)) FROM "${own}alias"`]: [[sum(1200)]],
      [`SELECT list_sum(list(n)) FROM "${own}stream"`]: [[sum(IN_STREAM)]],
    };
    for (const [query, rows] of Object.entries(answers)) expect(await rowsOf(query), query).toEqual(rows);
    expect(proxy.requests.some(({ body, status }) => body.includes("script_score") && status === 200)).toBe(true);
    expect((await api.request("GET", `/${source}:${own}a/_field_caps?fields=n`)).body.fields).toHaveProperty("n");
    expect(await testOf(source)).toMatchObject({ status: "success" });
  }

  test.for<[string, Interceptor]>([
    ["OpenSearch's security plugin, with the least role", securityPlugin(LEAST)],
    ["Elasticsearch, with the least privileges", elasticsearchSecurity(`${own}*`)],
    ["OpenSearch Serverless", serverless],
    ["the compatibility mode", compatibilityMode],
  ])("%s runs every kind of query, without a scroll", async ([name, gateway], { skip }) => {
    const { version } = await searchRequest("GET", "/");
    skip(name.startsWith("Elastic") && version.number.startsWith("2."), "OpenSearch 2 cannot imitate _shard_doc");
    await behind(gateway, async (source) => {
      await expectEveryKindOfQuery(source);
      const tables = JSON.stringify(await rowsOf("SHOW TABLES"));
      for (const name of ["a", "alias", "stream"]) expect(tables).toContain(`${own}${name}"`);
      const refused = proxy.requests.filter(({ url, status }) => status >= 400 && !/^\/(\?|$)/.test(url));
      expect(refused).toEqual([]);
      expect(proxy.requests.filter(({ url }) => url.includes("scroll"))).toEqual([]);
    });
  });

  test("a role on nothing but its own names runs every kind of query too, and is told what a listing needs", () =>
    behind(securityPlugin(UNLISTED), async (source) => {
      await expectEveryKindOfQuery(source);
      expect((await ask("SHOW TABLES")).warnings.join()).toContain("lacks [indices:admin/resolve/index] on [*]");
      expect(await rowsOf(`FROM ${source}:${foreign}`)).toContain("Unknown index");
      expect(await rowsOf(`FROM ${source}:${prefix}*`)).toContain("on every index that the name or pattern reaches");
    }));

  const READALL = securityPlugin({ cluster: SCROLLS, indices: { "*": READ } });

  test("the built-in role readall, which may not describe an index, runs every kind of query", () =>
    behind(READALL, expectEveryKindOfQuery));

  test("readall sees the same columns and rows, keeps an alias's filter, and notices a new index", async () => {
    const properties = {
      k: { type: "keyword", ignore_above: 3, fields: { text: { type: "text" } } },
      o: { properties: { at: { type: "date" }, parts: { type: "nested", properties: { size: { type: "long" } } } } },
      same: { type: "alias", path: "k" },
    };
    const aliases = { [`${prefix}-rolled`]: { filter: { exists: { field: "o.at" } } } };
    const o = { at: "2025-01-01", parts: [{ size: 1 }] };
    await createIndex({ name: `${prefix}-r1`, mappings: { properties }, aliases, documents: [{ k: "long", o }, {}] });
    await createIndex({ name: `${prefix}-r2`, aliases, documents: [{ n: 2, o: { at: "2025-01-02" } }, { n: 3 }] });
    const query = `FROM ${prefix}-rolled | SORT o.at`;
    let described: object;
    await behind(securityPlugin({ cluster: [], indices: { "*": READER } }), async () => {
      described = (await ask(query)).body;
    });
    await behind(READALL, async () => {
      const { columns, values } = (await ask(query)).body;
      expect(described).toMatchObject({ columns, values });
      expect(await rowsOf(`${query} | KEEP k, n`)).toEqual([
        ["long", null],
        [null, 2],
      ]);
      await createIndex({ name: `${prefix}-r3`, aliases, documents: [{ n: 4, o: { at: "2025-01-03" } }] });
      expect(await rowsOf(`FROM ${prefix}-rolled | STATS SUM(n)`)).toEqual([[6]]);
    });
  });

  test("a scroll that loses a page is begun again", async () => {
    const faults = [{ respond: { status: 429 } }];
    const withoutPointInTime: Interceptor = ({ method, url }) => {
      if (url.includes("point_in_time")) return { respond: { status: 405 } };
      return method === "POST" && url === "/_search/scroll" ? faults.pop() : undefined;
    };
    await behind(withoutPointInTime, async () => {
      expect(await rowsOf(`SELECT list_sum(list(n)) FROM "${own}a"`)).toEqual([[sum(COUNT)]]);
    });
    expect(faults).toEqual([]);
  });
});
