import { writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import { startSluice } from "../../support/server.ts";
import { createIndex, describeS3AndSearch, putObject, s3, search, uniqueName } from "../../support/services.ts";
import { runSluice } from "../cli/run-sluice.ts";
import { startWorld, type World } from "./world.ts";

const HOUR = 3_600_000;
const START = Date.UTC(2025, 4, 1);
const at = (hours: number) => new Date(START + hours * HOUR).toISOString();
const CUTOVER = 120;

/** One an hour. The archive has the first 168, and the index those from 72 on. */
const records = Array.from({ length: 240 }, (_, n) => ({
  n,
  "@timestamp": at(n),
  status: n % 7 === 0 ? 500 : 200,
  client: `10.0.${n % 3}.1`,
  cmd: n % 10 === 0 ? "Curl evil" : "ls",
}));
const MAPPINGS = {
  properties: {
    n: { type: "long" },
    "@timestamp": { type: "date" },
    status: { type: "short" },
    client: { type: "ip" },
    address: { type: "alias", path: "client" },
    cmd: { type: "keyword", fields: { text: { type: "text" } } },
    unused: { type: "keyword" },
  },
};
const count = (passes: (record: (typeof records)[0]) => boolean) => records.filter(passes).length;
const range = (bounds: object) => ({ range: { "@timestamp": bounds } });

describeS3AndSearch("tiered views", () => {
  let world: World;
  const prefix = uniqueName("logs");
  const [hot, view] = [`${prefix}-hot`, `${prefix}-all`];
  const put = async (name: string, body: object) => {
    const { status, text } = await world.sluice.request("PUT", `/_query/view/${name}`, body);
    expect(status, text).toBe(200);
  };
  const tiered = (name: string, first: string, second: string, hours = CUTOVER) =>
    put(name, { tiers: [first, second], time_field: "@timestamp", cutover: at(hours) });
  async function send(written: string, extra: object = {}, headers?: Record<string, string>) {
    const query = written.replaceAll("$", view);
    world.lake.reset();
    world.cluster.reset();
    const isSql = /^(SELECT|DESCRIBE|SHOW)/.test(query);
    const reply = await world.sluice.request("POST", isSql ? "/_sql" : "/_query", { query, ...extra }, headers);
    return { ...reply, rows: reply.body.values ?? reply.body.rows, reason: reply.body.error?.reason };
  }
  async function rows(query: string, extra?: object) {
    const reply = await send(query, extra);
    expect(reply.status, reply.text).toBe(200);
    return reply.rows;
  }
  const searches = () => world.cluster.requests.filter(({ url }) => /_search|_count/.test(url));
  const addLines = async (name: string, lines: object[], mappings?: object) => {
    await putObject(world.bucket, `${name}/a.ndjson`, lines.map((line) => JSON.stringify(line)).join("\n"));
    const resource = `s3://${world.bucket}/${name}/*.ndjson`;
    await world.sluice.register("dataset", name, { data_source: "lake", resource, mappings });
  };

  beforeAll(async () => {
    world = await startWorld();
    const documents = records.slice(72).map((record) => ({ _id: `id${record.n}`, ...record }));
    await createIndex({ name: `${hot}-1`, aliases: { [hot]: {} }, mappings: MAPPINGS, documents });
    await world.addDataset(
      `${prefix}-cold`,
      `SELECT range::INTEGER AS n, TIMESTAMP '2025-05-01' + to_hours(range) AS "@timestamp", 'id' || range AS _id,
        if(range % 7 = 0, '500', '200') AS status, '10.0.' || range % 3 || '.1' AS client, 'old' AS legacy,
        if(range % 10 = 0, 'Curl evil', 'ls') AS cmd, range // 24 AS part FROM range(168)`,
    );
    await addLines("keys", [{ k: 80 }, { k: 130 }]);
    await tiered(view, hot, `${prefix}-cold`);
    await put("plain", { query: `FROM ${view} | WHERE status == 200 | RENAME n AS number | EVAL twice = 2 * number` });
  });
  afterAll(() => world.close());

  test.each<[string, unknown[][], object?]>([
    ["FROM $ | STATS COUNT(*), COUNT_DISTINCT(n), SUM(n)", [[240, 240, 28_680]]],
    [
      "FROM $ | STATS COUNT_DISTINCT(client), COUNT(*), MAX(n), COUNT_DISTINCT(status) WHERE n > 238 BY cmd | SORT cmd",
      [
        [3, 24, 230, 0, "Curl evil"],
        [3, 216, 239, 1, "ls"],
      ],
    ],
    ['SELECT count(*), count(DISTINCT n), sum(n) FROM "$"', [[240, 240, 28_680]]],
    [
      'FROM $ | WHERE CIDR_MATCH(address, "10.0.1.0/24") AND status > 404 | STATS COUNT(*)',
      [[count(({ n }) => n % 21 === 7)]],
    ],
    ['FROM $ | WHERE cmd.text : "curl" | STATS COUNT(*)', [[24]]],
    [`SELECT count(*) FROM text_search('$', 'curl', 'cmd.text')`, [[24]]],
    ["FROM $ | STATS COUNT(unused), COUNT(legacy)", [[0, CUTOVER]]],
    ['SELECT count(unused), count(legacy) FROM "$"', [[0, CUTOVER]]],
    ["FROM $ | SORT @timestamp | LIMIT 2 | KEEP n", [[0], [1]]],
    ["FROM $ | WHERE n % 100 == 0 | SORT @timestamp DESC | LIMIT 2 | KEEP n", [[200], [100]]],
    ['SELECT n FROM "$" WHERE n < 121 ORDER BY "@timestamp" DESC LIMIT 3', [[120], [119], [118]]],
    ["FROM $ | LIMIT 200 | STATS COUNT(*)", [[200]]],
    ["FROM $ | STATS COUNT(*)", [[30]], { filter: range({ gte: at(100), lt: at(130) }) }],
    ['SELECT count(*) FROM "$"', [[30]], { filter: range({ gte: at(100), lt: at(130) }) }],
    ["FROM $ | STATS COUNT(*)", [[80]], { filter: { term: { client: "10.0.2.1" } } }],
    ["ROW n = [80, 130] | MV_EXPAND n | LOOKUP JOIN $ ON n | STATS COUNT(*), MAX(client)", [[2, "10.0.2.1"]]],
    ['SELECT count(*) FROM "$" a JOIN "$" b ON a.n = b.n + 100', [[140]]],
    [
      "FROM $ METADATA _id, _index, _file.name | WHERE n IN (119, 120) | SORT n | KEEP _id, _index, _file.name",
      [
        ["id119", null, "data_0.parquet"],
        ["id120", `${hot}-1`, null],
      ],
    ],
    [`SELECT n FROM "$" WHERE _id IN ('id100', 'id200') ORDER BY n`, [[100], [200]]],
    [
      'FROM $ METADATA _source, _score | WHERE cmd.text : "curl" | STATS COUNT(_source), COUNT(*) WHERE _score > 0',
      [[12, 24]],
    ],
    [`FROM ${prefix}* | STATS COUNT(*)`, [[240]]],
    [`SET wildcards_match_datasets = true; FROM ${prefix}* | STATS COUNT(*)`, [[240]]],
    [`FROM ${hot}, $, ${prefix}-cold | STATS COUNT(*)`, [[240]]],
    [`SELECT count(*) FROM "${prefix}*"`, [[240]]],
    [`FROM ${prefix}*, -$ | STATS COUNT(*)`, [[168]]],
    ["FROM plain | STATS COUNT(*)", [[count(({ status }) => status === 200)]]],
    [
      `SELECT client, count(*), min(number), sum(number), count(unused), count(legacy) FROM plain
        WHERE number BETWEEN 118 AND 123 GROUP BY ALL ORDER BY ALL`,
      [
        ["10.0.0.1", 2, 120, 243, 0, 0],
        ["10.0.1.1", 2, 118, 239, 0, 1],
        ["10.0.2.1", 1, 122, 122, 0, 0],
      ],
    ],
    [
      `SELECT date_trunc('day', "@timestamp")::DATE::TEXT, count(*) FROM plain WHERE number BETWEEN 118 AND 123 GROUP BY ALL ORDER BY ALL`,
      [
        ["2025-05-05", 1],
        ["2025-05-06", 4],
      ],
    ],
    ["SELECT number FROM plain WHERE twice < 244 ORDER BY number DESC LIMIT 3", [[121], [120], [118]]],
    ["SELECT count(*), count(DISTINCT number) FROM text_search(plain, 'curl', 'cmd.text')", [[20, 20]]],
    ["SELECT count(*), max(twice) FROM plain", [[count(({ status }) => status === 200), 478]]],
  ])("%s", async (query, expected, extra) => {
    for (const pushdown of [true, false])
      expect(await rows(query, { ...extra, settings: { pushdown } })).toEqual(expected);
  });

  test("the second tier has the first's types, and its own columns once it is read", async () => {
    const types = async (query: string) =>
      Object.fromEntries((await send(query)).body.columns.map(({ name, type }) => [name, type]));
    const ofIndex = await types(`FROM ${hot} | LIMIT 0`);
    const all = { ...ofIndex, legacy: "keyword", part: "integer" };
    expect(await types("FROM $ | SORT @timestamp DESC | LIMIT 1")).toEqual(ofIndex);
    expect(await types("FROM $ | SORT @timestamp | LIMIT 1")).toEqual(all);
    expect(await types("FROM $ | LIMIT 0")).toEqual(all);
    expect((await rows('DESCRIBE "$"')).map(([name]) => name).sort()).toEqual(Object.keys(all).sort());
    const { fields } = (await world.sluice.request("GET", `/${view}/_field_caps?fields=*`)).body;
    expect([Object.keys(fields.client), Object.keys(fields.legacy)]).toEqual([["ip"], ["keyword"]]);
    expect(await rows("SHOW TABLES")).toContainEqual([view, "view", null]);
  });

  test.each<[string, object?]>([
    ["FROM $ | SORT @timestamp DESC | LIMIT 100"],
    ['FROM $ METADATA _id | WHERE cmd.text : "curl" AND n % 2 == 0 | SORT @timestamp DESC, n | LIMIT 12'],
    ['SELECT * FROM "$" ORDER BY "@timestamp" DESC LIMIT 120'],
    ["FROM plain | SORT @timestamp DESC | LIMIT 10"],
    ['SELECT * FROM plain ORDER BY "@timestamp" DESC LIMIT 10'],
    ["FROM $ | LIMIT 10"],
    [`FROM $ | WHERE @timestamp >= "${at(CUTOVER)}" | STATS COUNT(*) BY client`],
    [`SELECT count(*) FROM "$" WHERE "@timestamp" > '2025-05-07'`],
    ["FROM $ | STATS COUNT(*)", { filter: range({ gte: at(150) }) }],
  ])("asks nothing of S3, even with nothing cached: %s", async (query, extra) => {
    const { rows, status } = await send(query, extra, { "cache-control": "no-cache" });
    expect([status, rows.length > 0, world.lake.requests]).toEqual([200, true, []]);
  });

  test.each<[string, object?]>([
    [`FROM $ | WHERE @timestamp < "${at(CUTOVER)}" | STATS COUNT(*)`],
    [`SELECT count(*) FROM "$" WHERE "@timestamp" < '2025-05-06'`],
    ["FROM $ | STATS COUNT(*)", { filter: range({ gte: at(0), lt: at(CUTOVER) }) }],
  ])("searches no index: %s", async (query, extra) => {
    // SQL samples an index once, for its lists.
    await rows('SELECT n FROM "$" LIMIT 1');
    expect([await rows(query, extra), searches()]).toEqual([[[CUTOVER]], []]);
  });

  test.each([
    ["FROM $ | STATS COUNT(*), MAX(n) BY client", 0],
    ['SELECT client, count(*), max(n) FROM "$" GROUP BY ALL', 0],
    ["FROM $ | SORT n | LIMIT 3", 3],
    ['SELECT n FROM "$" ORDER BY n LIMIT 3', 3],
    ["ROW n = [80, 130] | MV_EXPAND n | LOOKUP JOIN $ ON n | KEEP client", 1],
    ["FROM plain | STATS COUNT(*), MAX(number) BY client", 0],
    ["FROM plain | SORT number | LIMIT 3", 3],
    ['FROM plain | WHERE cmd.text : "curl" | KEEP number', 10],
    ["SELECT client, count(*), avg(number) FROM plain WHERE number > 5 GROUP BY ALL", 0],
    [`SELECT date_trunc('day', "@timestamp"), count(*) FROM plain GROUP BY ALL`, 0],
    ["SELECT number FROM plain WHERE cmd = 'ls' ORDER BY number LIMIT 3", 3],
    ["SELECT number FROM plain LIMIT 3", 3],
    ["SELECT number FROM text_search(plain, 'curl', 'cmd.text')", 10],
    ["SELECT number FROM text_search(plain, 'curl', 'cmd.text') ORDER BY score DESC LIMIT 2", 2],
    ["SELECT client FROM plain JOIN keys ON k = number", 1],
  ])("the cluster does its part of %s", async (query, documents) => {
    const { body } = await send(query, { profile: true });
    const sources = body.profile.sources.flatMap((source) => source.sources ?? source);
    expect(sources.find(({ name }) => name === hot).documents).toBe(documents);
  });

  test("an index and its archive give the documents as the index alone does", async () => {
    const documents = records
      .filter(({ n }) => n % 8 === 0)
      .map((record) => ({ _id: `id${record.n}`, ...record, load: record.n / 10, tags: ["b", "a"], place: "1,2" }));
    const more = { load: { type: "float" }, tags: { type: "keyword" }, place: { type: "geo_point" } };
    const mappings = { properties: { ...MAPPINGS.properties, ...more } };
    const index = await createIndex({
      mappings,
      documents: [...documents, { _id: "both", n: 999, "@timestamp": [at(1), at(200)] }],
    });
    const [folder, to] = [scratchFolder(), `s3://${world.bucket}/copied/`];
    const data_sources = {
      search: { type: "elasticsearch", settings: { endpoint: search.endpoint } },
      lake: { type: "s3", settings: { endpoint: s3.endpoint, access_key: s3.accessKey, secret_key: s3.secretKey } },
    };
    writeFileSync(`${folder}/sluice.yaml`, JSON.stringify({ data_sources }));
    const options = ["--to", to, "--data-source", "lake", "--time-field", "@timestamp", "--until", at(CUTOVER)];
    expect(await runSluice(["archive", index, ...options, "--config", `${folder}/sluice.yaml`])).toMatchObject({
      status: 0,
    });
    await world.sluice.register("dataset", "copied", { data_source: "lake", resource: to });
    await tiered("whole", index, "copied");

    const { rows: ids, warnings } = await send("FROM whole METADATA _id | SORT n | KEEP _id | LIMIT 99");
    expect([ids.flat(), warnings]).toEqual([[...documents.map(({ _id }) => _id), "both"], []]);
    expect(await rows("FROM whole METADATA _file.name | STATS COUNT(_file.name)")).toEqual([[CUTOVER / 8]]);
    for (const query of [
      "FROM ~ METADATA _id, _index, _version, _source | SORT n",
      'FROM ~ METADATA _id | WHERE _id IN ("id8", "id200") AND cmd.text : "ls curl" | SORT n | KEEP address',
      'SELECT _id, * EXCLUDE ("@timestamp") FROM "~" ORDER BY n',
      'SELECT n FROM "~" WHERE load IN (0.8::FLOAT, 12.8::FLOAT) ORDER BY n',
    ]) {
      const ofIndex = await rows(query.replace("~", index));
      expect([await rows(query.replace("~", "whole")), ofIndex.length > 1]).toEqual([ofIndex, true]);
    }
  });

  test("a row without a time is the first tier's, and one with several goes by the latest", async () => {
    const odd = [
      { n: 1 },
      { n: 2, "@timestamp": [at(119), at(121)] },
      { n: 3, "@timestamp": [at(100), at(101)] },
      { n: 4, "@timestamp": [at(130), at(131)] },
      { n: 5, "@timestamp": at(119) },
      { n: 6, "@timestamp": at(120) },
    ];
    const index = await createIndex({ mappings: MAPPINGS, documents: odd });
    await Promise.all([addLines("odd", odd), addLines("odd2", odd)]);
    await Promise.all([tiered("a", index, "odd"), tiered("b", "odd", index), tiered("c", "odd", "odd2")]);
    for (const [name, first] of [
      ["a", "index"],
      ["b", "dataset"],
      ["c", "odd"],
    ]) {
      for (const pushdown of [true, false]) {
        const ask = async (rest: string, filter?: object) =>
          (await rows(`FROM ${name} METADATA _class, _name | ${rest}`, { filter, settings: { pushdown } })).flat();
        expect(
          await ask(`WHERE _class == "${first}" OR _name == "${first}" AND "${name}" == "c" | SORT n | KEEP n`),
        ).toEqual([1, 2, 4, 6]);
        // What is remembered of a scan that came twice must not change it.
        for (let time = 0; time < 3; time++) expect(await ask("STATS COUNT(*), SUM(n)")).toEqual([6, 21]);
        expect(await ask("SORT @timestamp DESC NULLS LAST | LIMIT 4 | KEEP n")).toEqual([4, 2, 6, 5]);
        expect(await ask("SORT n | KEEP n", range({ lt: at(CUTOVER) }))).toEqual([2, 3, 5]);
        expect(await ask("SORT n | KEEP n", range({ gte: at(CUTOVER) }))).toEqual([2, 4, 6]);
      }
    }
  });

  test("now is one instant for the cutover and the query", async () => {
    const now = Date.now();
    const documents = [-2, -1].map((days) => ({ "@timestamp": new Date(now + days * 24 * HOUR).toISOString() }));
    const index = await createIndex({ documents });
    await addLines("recent", documents);
    await put("moving", { tiers: [index, "recent"], cutover: "now-36h" });
    const later = "FROM moving METADATA _class | WHERE @timestamp >= NOW() - 36 hours | KEEP _class";
    expect([await rows(later), world.lake.requests]).toEqual([[["index"]], []]);
    const earlier = "FROM moving METADATA _class | WHERE @timestamp < NOW() - 36 hours | KEEP _class";
    expect([await rows(earlier), searches()]).toEqual([[["dataset"]], []]);
  });

  test("a tier that stops short of the cutover is named to the queries that meet the gap", async () => {
    const warnings = async (name: string, from: number, to: number) =>
      (await send(`FROM ${name} | STATS COUNT(*) | LIMIT 1`, { filter: range({ gte: at(from), lt: at(to) }) }))
        .warnings;
    await Promise.all([
      tiered("late", hot, `${prefix}-cold`, 200),
      tiered("early", hot, `${prefix}-cold`, 48),
      tiered("exact", hot, `${prefix}-cold`, 168),
    ]);
    expect(await warnings("late", 0, 240)).toEqual([
      `View [late] has a gap from [${at(167)}], where its tier [${prefix}-cold] ends, to its cutover [${at(200)}]`,
    ]);
    expect(await warnings("early", 60, 61)).toEqual([
      `View [early] has a gap from its cutover [${at(48)}] to [${at(72)}], where its tier [${hot}] begins`,
    ]);
    const quiet = [
      ["late", 0, 160],
      ["late", 200, 240],
      ["early", 80, 240],
      ["exact", 0, 240],
      [view, 0, 240],
    ] as const;
    for (const [name, from, to] of quiet) expect(await warnings(name, from, to)).toEqual([]);
  });

  test("a few stray rows on the far side of the cutover hide no gap", async () => {
    const strays = [{ n: -1, "@timestamp": "1970-01-01T00:00:00Z" }, records[30] as object];
    const index = await createIndex({ mappings: MAPPINGS, documents: [...strays, ...records.slice(72)] });
    await addLines("ahead", [...records.slice(0, 110), { n: -1, "@timestamp": "2099-01-01T00:00:00Z" }]);
    await Promise.all([tiered("strayed", index, "ahead", 48), tiered("lagging", index, "ahead", 120)]);
    expect((await send("FROM strayed | STATS COUNT(*) | LIMIT 1")).warnings).toEqual([
      `View [strayed] has a gap from its cutover [${at(48)}] to [${at(72)}], where its tier [${index}] begins`,
    ]);
    expect((await send("FROM lagging | STATS COUNT(*) | LIMIT 1")).warnings).toEqual([
      `View [lagging] has a gap from [${at(109)}], where its tier [ahead] ends, to its cutover [${at(120)}]`,
    ]);
  });

  test("text that repeats is converted for an aggregate, with its nulls and its bad values", async () => {
    const select = (last: string) => `SELECT TIMESTAMP '2025-05-01' + to_seconds(range * 7) AS "@timestamp", 0 AS part,
      if(range = 59999, '${last}', ['10.0.0.1', '::ffff:10.0.0.1', '2001:db8::1', NULL][1 + range % 4]) AS client
      FROM range(60000)`;
    await Promise.all([world.addDataset("clean", select("10.0.0.9")), world.addDataset("dirty", select("nobody"))]);
    await Promise.all([tiered("over_clean", hot, "clean"), tiered("over_dirty", hot, "dirty")]);
    const groups = `| WHERE @timestamp < "${at(CUTOVER)}" | STATS COUNT(*) BY client | SORT client`;
    expect(await rows(`FROM over_clean ${groups}`)).toEqual([
      [30_000, "10.0.0.1"],
      [1, "10.0.0.9"],
      [15_000, "2001:db8::1"],
      [14_999, null],
    ]);
    const { reason, warnings } = await send(`FROM over_dirty ${groups}`);
    expect([reason, ...warnings].join()).toMatch(/row 60000.*nobody/);
  });

  test("an archive that is still empty has no rows", async () => {
    await world.sluice.register("dataset", "empty", {
      data_source: "lake",
      resource: `s3://${world.bucket}/none/*.parquet`,
    });
    await tiered("young", hot, "empty");
    const { rows, warnings } = await send("FROM young | STATS COUNT(*) | LIMIT 1");
    expect([rows, warnings.join()]).toEqual([
      [[120]],
      expect.stringMatching(/matched no files.*no rows before its cutover/),
    ]);
  });

  test("a tier may be a view of either kind, or an index of other types", async () => {
    const documents = records.slice(0, 130).map((record) => ({ ...record, status: String(record.status) }));
    const warm = await createIndex({ documents });
    await put("hot_query", { query: `FROM ${hot} | WHERE n != 200` });
    await Promise.all([
      tiered("older", warm, `${prefix}-cold`, 48),
      tiered("over_query", "hot_query", `${prefix}-cold`),
    ]);
    await tiered("three", hot, "older");
    expect(await rows("FROM three METADATA _class | STATS COUNT(*), SUM(status) BY _class | SORT _class")).toEqual([
      [48, 48 * 200 + 7 * 300, "dataset"],
      [192, 192 * 200 + 28 * 300, "index"],
    ]);
    expect([(await rows("FROM three | SORT @timestamp DESC | LIMIT 190")).length, world.lake.requests]).toEqual([
      190,
      [],
    ]);
    expect(await rows("FROM over_query | STATS COUNT(*)")).toEqual([[239]]);
    expect(await rows("SELECT count(*) FROM over_query", { filter: range({ gte: at(100) }) })).toEqual([[139]]);
  });

  test("says what is wrong with a view", async () => {
    await Promise.all([
      tiered("ping", hot, "pong"),
      put("pong", { query: "FROM ping" }),
      tiered("lost", hot, "nowhere"),
    ]);
    await put("timeless", { tiers: [hot, `${prefix}-cold`], time_field: "timestamp", cutover: "now" });
    await put("numbered", { tiers: [hot, `${prefix}-cold`], time_field: "n", cutover: "now" });
    await tiered("other", hot, "lost");
    for (const [name, why] of [
      ["ping", "circular view reference: [ping -> pong -> ping]"],
      ["lost", "In view [lost], Unknown index [nowhere]"],
      ["timeless", `[${hot}] lacks the time field [timestamp], did you mean [@timestamp]`],
      ["numbered", `the time field [n] of [${hot}] is [long], and must be a date`],
      [`other,${view}`, "Rows would count twice"],
    ]) {
      expect((await send(`FROM ${name}`)).reason).toContain(why);
      expect((await send(`SELECT * FROM "${name}"`)).reason).toContain(why);
    }
  });

  test("a reader must be allowed the view and both tiers", async () => {
    const key = (name: string, names: string[]) => ({ name, key: name.repeat(32), role: "reader" as const, names });
    const origin = "sluice.yaml";
    const lake = { endpoint: s3.endpoint, access_key: s3.accessKey, secret_key: s3.secretKey };
    const resource = `s3://${world.bucket}/${prefix}-cold/**/*.parquet`;
    const sluice = await startSluice({
      settings: { api_keys: [key("a", ["logs", "cold", `${prefix}*`]), key("b", ["logs", `${prefix}*`])] },
      dataSources: [
        { name: "search", origin, body: { type: "elasticsearch", settings: { endpoint: search.endpoint } } },
        { name: "lake", origin, body: { type: "s3", settings: lake } },
      ],
      datasets: [{ name: "cold", origin, body: { data_source: "lake", resource } }],
      views: [{ name: "logs", origin, body: { tiers: [hot, "cold"], cutover: at(CUTOVER) } }],
    });
    const ask = async (name: string) =>
      (
        await sluice.request(
          "POST",
          "/_query",
          { query: "FROM logs | STATS COUNT(*)" },
          { authorization: `ApiKey ${name.repeat(32)}` },
        )
      ).body;
    try {
      expect((await ask("a")).values).toEqual([[240]]);
      expect((await ask("b")).error.reason).toContain("Unknown index [cold]");
    } finally {
      await sluice.close();
    }
  });
});

describe("definitions of tiered views", () => {
  const logs = { tiers: ["hot", "archive"], time_field: "ts", cutover: "now-7d/d" };

  test("are checked, stored, exported and described", async () => {
    const sluice = await startSluice({
      views: [{ name: "fixed", origin: "sluice.yaml, line 2", body: { query: "ROW a = 1" } }],
    });
    try {
      for (const [change, why] of [
        [{ tiers: ["hot"] }, "[tiers] must be a list of two names"],
        [{ tiers: ["hot", "hot"] }, "two different sources"],
        [{ tiers: ["hot", "logs"] }, "names the view [logs] itself"],
        [{ cutover: "7 days ago" }, "[cutover] must be date math"],
        [{ cutover: null }, "[cutover] is required"],
        [{ query: "FROM a" }, "[tiers] cannot be given together with [query]"],
      ] as const) {
        const { status, body } = await sluice.request("PUT", "/_query/view/logs", { ...logs, ...change });
        expect([status, body.error.reason]).toEqual([400, expect.stringContaining(why)]);
      }
      await sluice.request("PUT", "/_query/view/logs", logs);
      const listed = [
        { name: "fixed", query: "ROW a = 1", defined_in: "sluice.yaml, line 2" },
        { name: "logs", ...logs },
      ];
      expect((await sluice.request("GET", "/_query/view")).body.views).toEqual(listed);
      expect((await sluice.request("DELETE", "/_query/view/fixed")).text).toContain(
        "is defined in sluice.yaml, line 2",
      );

      const exported = (await sluice.request("GET", "/_export")).text;
      await sluice.request("DELETE", "/_query/view/logs");
      const imported = await sluice.request("POST", "/_import", exported, { "content-type": "application/x-ndjson" });
      expect(imported.body.imported).toEqual([{ kind: "view", name: "logs" }]);
      expect((await sluice.request("GET", "/_query/view")).body.views).toEqual(listed);
      expect((await sluice.request("GET", "/_openapi.json")).text).toContain('"cutover"');
    } finally {
      await sluice.close();
    }
  });
});
