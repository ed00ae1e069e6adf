import { afterAll, beforeAll, expect, test } from "vitest";
import { type CountingProxy, startProxy } from "../../support/proxy.ts";
import { startSluice, type TestSluice } from "../../support/server.ts";
import {
  addDocuments,
  createIndex,
  describeSearch,
  search,
  searchRequest,
  uniqueName,
} from "../../support/services.ts";

const LONG = "z".repeat(257);
const keyword = (ignore_above: number) => ({ properties: { k: { type: "keyword", ignore_above } } });

describeSearch("the values of an index", () => {
  let api: TestSluice;
  let proxy: CountingProxy;
  let strict: CountingProxy;

  beforeAll(async () => {
    [api, proxy, strict] = await Promise.all([startSluice(), startProxy(search.endpoint), startProxy(search.endpoint)]);
    const sources = { search: [proxy.url], strict: [strict.url], kibana: [proxy.url, "indexed"] };
    for (const [name, [endpoint, values]] of Object.entries(sources))
      await api.register("data_source", name, { type: "elasticsearch", settings: { endpoint, values } });
    const error = { type: "illegal_argument_exception", reason: "cannot execute [inline] scripts" };
    strict.intercept(({ body }) =>
      body.includes('"script"') ? { respond: { status: 400, body: { error } } } : undefined,
    );
  });
  afterAll(() => Promise.all([api.close(), proxy.close(), strict.close()]));

  async function ask(query: string, pushdown = true) {
    const { body, text } = await api.query(query, { profile: true, settings: { pushdown } });
    if (!body.values) throw new Error(text);
    return { rows: body.values, ...body.profile.sources[0] };
  }
  async function expectEverywhere(index: string, answers: Record<string, unknown[][]>, sources = ["search", "strict"]) {
    for (const [query, rows] of Object.entries(answers))
      for (const source of sources)
        for (const pushdown of [true, false])
          expect(
            (await ask(`FROM ${source}:${index} | ${query}`, pushdown)).rows,
            `${source} ${pushdown} ${query}`,
          ).toEqual(rows);
  }

  test("a repeated string counts twice in text, and is no single value", async () => {
    await expectEverywhere(
      await createIndex({ documents: [{ tag: ["a", "a"] }, { o: [{ t: "b" }, { t: "b" }], "o.t": "b" }] }),
      {
        "STATS COUNT(tag), COUNT(tag.keyword), COUNT(o.t)": [[2, 1, 3]],
        'WHERE tag == "a" | STATS COUNT(*)': [[0]],
        'STATS COUNT(*) WHERE tag == "a"': [[0]],
      },
    );
  });

  test.each([100, 1])(
    "after ignore_above was removed, rows of any width agree: room for %i doc values",
    async (room) => {
      const names = Array.from({ length: 130 }, (_, at) => `k${at}`);
      const mapping = (field) => ({ properties: Object.fromEntries(names.map((name) => [name, field])) });
      const all = (value) => Object.fromEntries(names.map((name) => [name, value]));
      const index = await createIndex({
        mappings: mapping({ type: "keyword", ignore_above: 5 }),
        settings: { max_docvalue_fields_search: room, number_of_shards: 2 },
        documents: [
          { ...all(["short", "far too long"]), n: 1 },
          { ...all("far too long"), n: 2 },
        ],
      });
      const expectRows = async (source, values) => {
        const narrow = await ask(`FROM ${source}:${index} | SORT n | KEEP k99`);
        expect(narrow.rows).toEqual(values.map((value) => [value]));
        const wide = await ask(`FROM ${source}:${index} | SORT n | DROP n`);
        expect(wide.rows).toEqual(values.map((value) => names.map(() => value)));
      };
      await searchRequest("PUT", `/${index}/_mapping`, mapping({ type: "keyword", ignore_above: 50 }));
      await expectRows("kibana", ["short", null]);
      await expectRows("strict", [["far too long", "short"], "far too long"]);
      await searchRequest("PUT", `/${index}/_mapping`, mapping({ type: "keyword" }));
      await expectRows("search", ["short", null]);
    },
  );

  test("an index that allows no doc values in a search is read from its documents", async () => {
    const index = await createIndex({
      mappings: { dynamic: false, properties: { n: { type: "long" } } },
      settings: { max_docvalue_fields_search: 0 },
      documents: [{ n: 1, late: 1 }],
    });
    await searchRequest("PUT", `/${index}/_mapping`, { dynamic: true, properties: { late: { type: "long" } } });
    await addDocuments(index, [{ n: 2, late: 2 }]);
    expect((await ask(`FROM search:${index} | SORT n`)).rows).toEqual([
      [null, 1],
      [2, 2],
    ]);
  });

  test.each([1, 3])("a full scan of %i shards fetches each document once", async (shards) => {
    const documents = Array.from({ length: 2500 }, (_, n) => ({ n, t: `text ${n}` }));
    const settings = { number_of_shards: shards, max_result_window: 1200 };
    const index = await createIndex({ settings, documents });
    for (const least of [0, 1400, 2490]) {
      const query = `SELECT count(DISTINCT t || n) FROM "search:${index}" WHERE n >= ${least}`;
      const { rows, profile } = (await api.request("POST", "/_sql", { query, profile: true })).body;
      expect(rows).toEqual([[2500 - least]]);
      // To share out the pages of one shard, its last hit is looked at first.
      expect(profile.sources[0].documents - rows[0][0]).toBeLessThanOrEqual(1);
    }
  });

  test.each([
    [[1, 1, 1, 1, 1], undefined],
    [[2, 3], 2],
    [[1, 3], undefined],
  ])("indices of %j shards are scanned side by side, and no slice cuts a shard", async (shards, slices) => {
    const name = uniqueName("shares");
    for (const [at, count] of shards.entries()) {
      const documents = Array.from({ length: 150 }, (_, n) => ({ n: 150 * at + n }));
      await createIndex({
        name: `${name}-${at}`,
        settings: { number_of_shards: count, max_result_window: 60 },
        documents,
      });
    }
    proxy.reset();
    const { rows } = await ask(`FROM search:${name}-* | KEEP n | LIMIT 10000 | SORT n`, false);
    expect(rows).toEqual(Array.from({ length: 150 * shards.length }, (_, n) => [n]));
    const pages = proxy.requests
      .filter(({ body }) => body.includes('"sort":["_doc"]'))
      .map(({ body }) => JSON.parse(body));
    expect(new Set(pages.map(({ slice }) => slice?.max))).toEqual(new Set([slices]));
    expect(pages.filter(({ search_after }) => !search_after).length).toBe(Math.min(4, shards.length * (slices ?? 1)));
  });

  test("a long string beside a short one is seen by groups, extremes and sorts", async () => {
    await expectEverywhere(
      await createIndex({
        documents: [
          { id: 1, msg: ["short", LONG] },
          { id: 2, msg: "t" },
        ],
      }),
      {
        "STATS COUNT(*) BY msg | SORT msg": [
          [1, "short"],
          [1, "t"],
          [1, LONG],
        ],
        "STATS MAX(msg), MAX(msg.keyword)": [[LONG, LONG]],
        "SORT msg DESC | LIMIT 1 | KEEP id": [[1]],
        'WHERE msg == "short" | STATS COUNT(*)': [[0]],
      },
    );
  });

  test.each([
    ["a raised ignore_above", keyword(3), keyword(10)],
    ["text that is mapped later", { dynamic: false }, { properties: { k: { type: "text" } } }],
    [
      "text and its keyword, mapped later",
      { dynamic: false },
      { properties: { k: { type: "text", fields: keyword(9).properties } } },
    ],
    ["a keyword that is mapped later", { dynamic: false }, keyword(256)],
  ])("after %s, older documents have their value on every path", async (_, mappings, later) => {
    const index = await createIndex({ mappings, documents: [{ k: "abcdef" }, {}] });
    await searchRequest("PUT", `/${index}/_mapping`, later);
    await addDocuments(index, [{ k: "ab" }]);
    await expectEverywhere(index, {
      "SORT k DESC NULLS LAST | KEEP k | LIMIT 1": [["abcdef"]],
      'WHERE k == "abcdef" | KEEP k': [["abcdef"]],
      'WHERE k LIKE "abc*" | STATS COUNT(*)': [[1]],
      "WHERE k IS NULL | STATS COUNT(*)": [[1]],
      "WHERE k IS NOT NULL | STATS COUNT(*)": [[2]],
      "STATS COUNT(*) BY k | SORT k": [
        [1, "ab"],
        [1, "abcdef"],
        [1, null],
      ],
    });
  });

  test("a late number that a wide query reads from _source is found by that query's filter", async () => {
    const mappings = { dynamic: false, properties: { a: { type: "long" } } };
    const index = await createIndex({
      mappings,
      settings: { max_docvalue_fields_search: 1 },
      documents: [{ a: 1, z: 2 }],
    });
    await searchRequest("PUT", `/${index}/_mapping`, { properties: { z: { type: "long" } } });
    await expectEverywhere(index, { "LIMIT 5": [[1, 2]], "WHERE z == 2": [[1, 2]] });
  });

  const filler = (count: number) => Array.from({ length: count }, (_, n) => `a${n}`);
  test.each([
    ["a number", { dynamic: false }, { z: { type: "long" } }, "z", 7, 120],
    ["a number among very many fields", { dynamic: false }, { z: { type: "long" } }, "z", 7, 2300],
    ["a keyword", { dynamic: false }, { z: { type: "keyword" } }, "z", "7", 120],
    ["an alias", { dynamic: false }, { z: { type: "long" }, zz: { type: "alias", path: "z" } }, "zz", 7, 120],
    [
      "a multi-field",
      { properties: { z: { type: "keyword" } } },
      { z: { type: "keyword", fields: { n: { type: "long" } } } },
      "z.n",
      7,
      120,
    ],
  ])("%s that is mapped later has the same values on every path", async (_, mappings, later, name, value, width) => {
    // Dates take the room for doc values before all else.
    const dates = Object.fromEntries(filler(width).map((each) => [each, { type: "date" }]));
    const index = await createIndex({
      mappings,
      settings: { "mapping.total_fields.limit": 5000 },
      documents: [{ z: 5 }, { z: [6, 5] }],
    });
    const properties = { ...dates, ...later };
    await searchRequest("PUT", `/${index}/_mapping`, { dynamic: true, properties });
    await addDocuments(index, [{ z: 7 }]);
    for (const source of ["search", "strict", "kibana"])
      for (const pushdown of [true, false]) {
        const valuesIn = async (path: string, query: string) => {
          const { body, text } = await api.request("POST", path, { query, settings: { pushdown } });
          if (!body.columns) throw new Error(text);
          const at = body.columns.findIndex((column: { name: string }) => column.name === name);
          return (body.values ?? body.rows).flatMap((row: unknown[]) => row[at] ?? []);
        };
        const from = `FROM ${source}:${index}`;
        const table = `FROM ${source}."${index}"`;
        const paths = [
          ["/_query", `${from} | LIMIT 5`],
          ["/_query", `${from} | KEEP ${name}`],
          ["/_query", `${from} | WHERE ${name} IS NOT NULL`],
          ["/_query", `${from} | SORT ${name} | LIMIT 1`],
          ["/_query", `${from} | STATS BY ${name}`],
          ["/_sql", `SELECT * ${table}`],
          ["/_sql", `SELECT "${name}" ${table} WHERE "${name}" IS NOT NULL`],
          ["/_sql", `SELECT "${name}" ${table} GROUP BY 1`],
        ] as const;
        for (const [path, query] of width > 1000 ? paths.slice(0, Number(pushdown && source === "search")) : paths)
          expect(await valuesIn(path, query), `${pushdown} ${query}`).toEqual([value]);
      }
  });

  test("rows of many fields have each value in its own column, in both languages", async () => {
    const documents = [0, 1].map((row) =>
      Object.fromEntries(filler(260).flatMap((name, at) => (at % 3 === row ? [] : [[name, at + 0.5]]))),
    );
    const index = await createIndex({ documents });
    const queries = { "/_query": `FROM search:${index} | SORT a1`, "/_sql": `FROM "search:${index}" ORDER BY a1` };
    for (const [path, query] of Object.entries(queries)) {
      const { columns, values, rows = values } = (await api.request("POST", path, { query })).body;
      expect(columns).toHaveLength(260);
      expect(rows).toEqual(documents.map((each) => columns.map(({ name }: { name: string }) => each[name] ?? null)));
    }
  });

  test("with values: indexed, every path gives what the index holds, and no script runs", async () => {
    const index = await createIndex({ documents: [{ tag: ["a", "a"] }, { tag: ["b", LONG] }, { tag: LONG }] });
    proxy.reset();
    const answers = {
      "SORT tag | KEEP tag, tag.keyword": [
        ["a", "a"],
        ["b", "b"],
        [null, null],
      ],
      "STATS COUNT(tag), MAX(tag)": [[2, "b"]],
      'WHERE tag == "a" | STATS COUNT(*)': [[1]],
      "WHERE tag IS NULL | STATS COUNT(*)": [[1]],
    };
    await expectEverywhere(index, answers, ["kibana"]);
    expect((await ask(`FROM kibana:${index} | STATS COUNT(*) BY tag`)).documents).toBe(0);
    expect(proxy.requests.filter(({ body }) => body.includes("script"))).toEqual([]);
  });

  test("points in an array of objects stay pairs", async () => {
    const mappings = { properties: { top: { properties: { p: { type: "geo_point" } } } } };
    const documents = [
      {
        top: [
          { p: [4.5, 52.25] },
          {
            p: [
              [5.5, 53.25],
              [1, 2],
            ],
          },
        ],
      },
    ];
    await expectEverywhere(await createIndex({ mappings, documents }), {
      "KEEP top.p": [["[[4.5,52.25],[5.5,53.25],[1,2]]"]],
    });
  });

  test("a new index joins a pattern at once, also where mappings differ or the pattern matched nothing", async () => {
    const day = uniqueName("day");
    const count = async (sources: string) => (await ask(`FROM ${sources} | STATS COUNT(*)`)).rows[0][0];
    await createIndex({ name: `${day}1`, documents: [{ v: 1 }] });
    await createIndex({ name: `${day}2`, documents: [{ v: "x" }] });
    const lists = [`search:${day}*`, `search:${day}1, search:${day}3*`, `search:${day}*, -search:${day}3`];
    for (const [at, rows] of [2, 1, 2].entries()) expect(await count(lists[at] as string)).toBe(rows);
    await createIndex({ name: `${day}3`, documents: [{ v: 3 }] });
    for (const [at, rows] of [3, 2, 2].entries()) expect(await count(lists[at] as string)).toBe(rows);
  });

  test("a view warns of a part that matches nothing", async () => {
    const index = await createIndex({ documents: [{ v: 1 }] });
    await api.request("PUT", "/_query/view/parts", { query: `FROM ${index}-gone*, search:${index}` });
    const warning = expect.stringContaining(`[${index}-gone*] matched nothing`);
    expect((await api.query("FROM parts | STATS COUNT(*)")).warnings).toContainEqual(warning);
    expect((await api.request("POST", "/_sql", { query: "SELECT count(*) FROM parts" })).warnings).toContainEqual(
      warning,
    );
  });

  const plain = (count: number) => Array.from({ length: count }, (_, n) => ({ _id: `${n}`, n, tag: "a" }));
  const counted = async (index: string, where = "true") =>
    await ask(`FROM search:${index} | WHERE ${where} | STATS COUNT(tag)`);
  /** How many documents the last request had the script look at, at most. */
  async function unchecked(index: string) {
    const { query, aggs } = JSON.parse(
      proxy.requests.findLast(({ body }) => body.includes("script_score"))?.body ?? "",
    );
    const scripts: object[] = [];
    JSON.stringify([query, aggs], (key, value) => (key === "script_score" ? scripts.push(value.query) : value));
    const withoutScripts = JSON.parse(JSON.stringify(query), (_, value) => value?.script_score?.query ?? value);
    const among = { bool: { filter: [{ bool: { should: scripts } }, aggs ? query : withoutScripts] } };
    return (await searchRequest("POST", `/${index}/_count`, { query: among })).count;
  }

  test.each([1, 3])(
    "a check of %i shards is remembered, and follows updates, deletes and late refreshes",
    async (shards) => {
      const settings = { number_of_shards: shards, refresh_interval: -1 };
      const index = await createIndex({ settings, documents: plain(6000) });
      expect(await counted(index)).toMatchObject({ rows: [[6000]], documents: 0 });
      proxy.reset();
      expect((await counted(index)).rows).toEqual([[6000]]);
      expect(proxy.requests.filter(({ url }) => url.includes("_search"))).toHaveLength(1);
      expect(await unchecked(index)).toBeLessThan(shards === 1 ? 1 : 300);

      await searchRequest("PUT", `/${index}/_doc/7`, { tag: ["a", "a", "a"] });
      await searchRequest("PUT", `/${index}/_doc/new`, { tag: ["b", LONG] });
      await searchRequest("DELETE", `/${index}/_doc/8`);
      expect((await counted(index)).rows).toEqual([[6000]]);
      await searchRequest("POST", `/${index}/_refresh`);
      expect(await counted(index)).toMatchObject({ rows: [[6003]], documents: 2 });
      await addDocuments(index, [{ _id: "7", tag: "a" }]);
      expect(await counted(index)).toMatchObject({ rows: [[6001]], documents: 1 });
    },
  );

  test("gaps that deletes left long ago are cleared too", async () => {
    const documents = plain(24_000).map((each) => (each.n === 3 ? { ...each, tag: ["a", "a"] } : each));
    const index = await createIndex({ settings: { number_of_shards: 2 }, documents });
    await searchRequest("DELETE", `/${index}/_doc/1?refresh=true`);
    for (let round = 0; round < 2; round++)
      expect(await counted(index)).toMatchObject({ rows: [[24_000]], documents: 1 });
    expect(await unchecked(index)).toBeLessThan(300);
  });

  test("under ever new filters the whole index is checked, and later odd documents are still found", async () => {
    const index = await createIndex({ settings: { number_of_shards: 2 }, documents: plain(21_000) });
    const from = async (least: number) => (await counted(index, `n >= ${least}`)).rows;
    for (const least of [9, 8, 7, 6]) expect(await from(least)).toEqual([[21_000 - least]]);
    proxy.reset();
    expect(await from(5)).toEqual([[20_995]]);
    const searches = proxy.requests.filter(({ url }) => url.includes("_search"));
    expect(searches.map(({ body }) => body.includes("probe"))).toEqual([false]);

    await addDocuments(index, [{ n: 30, tag: ["a", LONG] }]);
    for (const least of [4, 3]) expect(await from(least)).toEqual([[21_002 - least]]);
    await addDocuments(index, [{ n: [30, 31], tag: "a" }]);
    for (const least of [2, 1]) expect(await from(least)).toEqual([[21_002 - least]]);
    expect((await counted(index, "n >= 0")).documents).toBeLessThan(5);
  }, 60_000);

  test("a filter that held nearly all suspects is not repeated in later requests", async () => {
    const plainOrEmpty = plain(9000).map((each) => (each.n < 4000 ? each : { n: each.n }));
    const documents = plainOrEmpty.map((each) => (each.n === 10 ? { ...each, tag: ["a", "a"] } : each));
    const index = await createIndex({ documents });
    for (const n of [3001, 3002, 3003, 3004]) expect((await counted(index, `n < ${n}`)).rows).toEqual([[n + 1]]);
    proxy.reset();
    expect(await counted(index, "n < 3500")).toMatchObject({ rows: [[3501]], documents: 1 });
    expect(proxy.requests.filter(({ body }) => /"lte?":300[01]\b/.test(body))).toEqual([]);
  });

  test("no query with few matches waits for the check of the whole index", async () => {
    const documents = plain(9000).map((each) => (each.n === 8000 ? { ...each, tag: ["a", "a"] } : each));
    const index = await createIndex({ documents });
    let letThrough = () => {};
    const isLetThrough = new Promise<void>((resolve) => {
      letThrough = resolve;
    });
    let pieces = 0;
    proxy.intercept(async ({ body }) => {
      if (!body.includes('"stored_fields":"_none_"') || !body.includes('"_seq_no":"asc"')) return undefined;
      pieces++;
      await isLetThrough;
      return undefined;
    });
    for (const n of [10, 20, 30, 40]) expect((await counted(index, `n < ${n}`)).rows).toEqual([[n]]);
    await expect.poll(() => pieces, { timeout: 10_000 }).toBe(1);
    expect((await counted(index, "n < 50")).rows).toEqual([[50]]);
    letThrough();
    await expect
      .poll(async () => (await api.request("GET", "/metrics")).text, { timeout: 10_000 })
      .toMatch(/^sluice_background_jobs 0$/m);
    expect(await counted(index, "n >= 5000")).toMatchObject({ rows: [[4001]], documents: 1 });
    expect(await unchecked(index)).toBe(1);
    expect(pieces).toBe(1);
  });

  test("only a query's matches are checked and cleared, and odd ones among them stay known", async () => {
    const documents = plain(6000).map((each) => (each.n % 3000 === 10 ? { ...each, tag: ["a", "a"] } : each));
    const index = await createIndex({ documents });
    for (let round = 0; round < 2; round++)
      expect(await counted(index, "n < 3000")).toMatchObject({ rows: [[3001]], documents: 1 });
    expect((await counted(index, "n >= 20 AND n < 3005")).rows).toEqual([[2985]]);
    expect(await unchecked(index)).toBe(5);
    for (let round = 0; round < 2; round++)
      expect(await counted(index)).toMatchObject({ rows: [[6002]], documents: 2 });
  });

  test("an index that is made anew under its name is checked anew", async () => {
    const name = await createIndex({ documents: plain(2500) });
    expect((await counted(name)).rows).toEqual([[2500]]);
    await searchRequest("DELETE", `/${name}`);
    await addDocuments(
      name,
      plain(2500).map((each) => (each.n === 5 ? { ...each, tag: ["a", "a"] } : each)),
    );
    expect((await counted(name)).rows).toEqual([[2501]]);
  });

  test("a field that was mapped late is found in a large index, again and again", async () => {
    const documents = plain(2500).map((each) => (each.n === 5 ? { ...each, msg: "hello" } : each));
    const index = await createIndex({ mappings: { dynamic: false }, documents });
    await searchRequest("PUT", `/${index}/_mapping`, { properties: { msg: { type: "text" } } });
    await addDocuments(index, [{ msg: "hello" }]);
    for (let round = 0; round < 2; round++)
      expect(await ask(`FROM search:${index} | WHERE msg == "hello" | KEEP msg`)).toMatchObject({
        rows: [["hello"], ["hello"]],
        documents: 2,
      });
    expect(await unchecked(index)).toBe(1);
  });
});
