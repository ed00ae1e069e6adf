import { afterEach, beforeAll, expect, test } from "vitest";
import { type CountingProxy, startProxy } from "../../support/proxy.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { startSluice, type TestSluice } from "../../support/server.ts";
import {
  addDocuments,
  createBucket,
  createIndex,
  describeS3AndSearch,
  putObject,
  s3,
  search,
  searchRequest,
  uniqueName,
} from "../../support/services.ts";

const at = (minutes: number) => new Date(Date.UTC(2025, 4, 1, 0, minutes)).toISOString();
const CUTOVER = at(6);
/** One a minute. */
const records = Array.from({ length: 10 }, (_, n) => ({
  n,
  "@timestamp": at(n),
  client: `10.0.0.${n}`,
  cmd: n % 2 ? "Curl evil" : "ls",
  tags: n < 8 ? "old" : ["new", "newer"],
}));
const properties = {
  n: { type: "short" },
  "@timestamp": { type: "date" },
  client: { type: "ip" },
  cmd: { type: "keyword", fields: { text: { type: "text" } } },
  tags: { type: "keyword" },
  unused: { type: "float" },
};
const [EARLY, EARLY_SQL] = [
  `FROM logs | WHERE @timestamp < "${CUTOVER}"`,
  `FROM logs WHERE "@timestamp" < '${CUTOVER}'`,
];

describeS3AndSearch("a tiered view whose index is missing", () => {
  const origin = "sluice.yaml";
  const key = (name: string, names?: string[]) => ({
    name,
    key: name.repeat(32),
    ...(names ? { role: "reader" as const, names } : { role: "admin" as const }),
  });
  let bucket: string;
  let cluster: CountingProxy;
  let sluice: TestSluice;

  async function start(data_dir: string, tiers: string[] | undefined) {
    const lake = { endpoint: s3.endpoint, access_key: s3.accessKey, secret_key: s3.secretKey };
    sluice = await startSluice({
      settings: { data_dir, api_keys: [key("a"), key("b", ["logs", "cold"]), key("c", ["*"])] },
      dataSources: [
        { name: "search", origin, body: { type: "elasticsearch", settings: { endpoint: cluster.url } } },
        { name: "lake", origin, body: { type: "s3", settings: lake } },
      ],
      datasets: [{ name: "cold", origin, body: { data_source: "lake", resource: `s3://${bucket}/*.ndjson` } }],
      views: tiers ? [{ name: "logs", origin, body: { tiers, cutover: CUTOVER } }] : [],
    });
  }
  const as = (name: string) => ({ authorization: `ApiKey ${name.repeat(32)}` });
  async function ask(query: string, extra?: object, caller = "a") {
    const path = query.startsWith("FROM logs |") ? "/_query" : "/_sql";
    const { body } = await sluice.request("POST", path, { query, ...extra }, as(caller));
    return body.values ?? body.rows ?? body.error.reason;
  }
  const fill = (name: string) => createIndex({ name, mappings: { properties }, documents: records.slice(4) });

  async function expectArchiveAlone() {
    expect(await ask(`${EARLY} AND CIDR_MATCH(client, "10.0.0.0/30") | STATS COUNT(*), COUNT(unused)`)).toEqual([
      [4, 0],
    ]);
    expect(await ask(`${EARLY} AND cmd.text : "curl" AND legacy == "x" | STATS SUM(n)`)).toEqual([[9]]);
    expect(await ask(`SELECT typeof(unused), legacy ${EARLY_SQL} AND n = 5`)).toEqual([["FLOAT", "x"]]);
    const filter = { range: { "@timestamp": { lt: at(3) } } };
    expect(await ask("FROM logs | STATS COUNT(*)", { filter })).toEqual([[3]]);
    expect(await ask("FROM logs | LIMIT 0")).toEqual([]);
    expect(await ask(`${EARLY} | KEEP clint`)).toContain("Unknown column [clint], did you mean [client]");
  }
  async function expectRefusals(index: string) {
    for (const query of [
      "FROM logs | STATS COUNT(*)",
      "FROM logs | SORT @timestamp DESC | LIMIT 1",
      `FROM logs | WHERE @timestamp <= "${CUTOVER}" | KEEP n`,
      'FROM logs | WHERE legacy == "x" | STATS COUNT(*)',
      "SELECT count(*) FROM logs",
      "SELECT n FROM logs LIMIT 1",
    ])
      expect(await ask(query), query).toContain(`Unknown index [${index}]`);
  }

  beforeAll(async () => {
    [bucket, cluster] = await Promise.all([createBucket(), startProxy(search.endpoint)]);
    const lines = records.slice(0, 8).map((record) => JSON.stringify({ ...record, legacy: "x" }));
    await putObject(bucket, "a.ndjson", lines.join("\n"));
    return () => cluster.close();
  });
  afterEach(() => {
    cluster.intercept(undefined);
    return sluice.close();
  });

  test.each(["", "*"])("answers from the archive with the last known types, also after a restart (%s)", async (end) => {
    const [folder, index] = [scratchFolder(), uniqueName("hot")];
    const tiers = [index + end, "cold"];
    await fill(index);
    await start(folder, tiers);
    expect(await ask("SELECT count(*) FROM logs")).toEqual([[10]]);
    expect(await ask("FROM logs | STATS COUNT(*)", {}, "c")).toEqual([[10]]);
    await searchRequest("DELETE", `/${index}`);
    for (const restarts of [false, true]) {
      if (restarts) await sluice.close().then(() => start(folder, tiers));
      await expectArchiveAlone();
      await expectRefusals(index + end);
      await expectArchiveAlone();
      expect(await ask(`SELECT tags ${EARLY_SQL} AND n = 0`)).toEqual([[["old"]]]);
      expect(await ask(`${EARLY} | STATS COUNT(*)`, {}, "c")).toEqual([[6]]);
      // This reader was never allowed the index, and learns nothing of it now.
      expect(await ask("FROM logs | LIMIT 0", {}, "b")).toContain(`Unknown index [${index + end}]`);
    }
    await searchRequest("PUT", `/${index}`, { mappings: { properties } });
    await addDocuments(index, records.slice(4));
    expect(await ask("FROM logs | STATS COUNT(*)")).toEqual([[10]]);
  });

  test("knows the types from when the view was saved", async () => {
    const index = await fill(uniqueName("hot"));
    await start(scratchFolder(), undefined);
    await sluice.request("PUT", "/_query/view/logs", { tiers: [index, "cold"], cutover: CUTOVER }, as("a"));
    await searchRequest("DELETE", `/${index}`);
    await expectArchiveAlone();
    await expectRefusals(index);
  });

  test("answers from the first tier when the second's index is gone", async () => {
    const tiers = await Promise.all([fill(uniqueName("hot")), fill(uniqueName("warm"))]);
    await start(scratchFolder(), tiers);
    expect(await ask("FROM logs | STATS COUNT(*)")).toEqual([[6]]);
    await searchRequest("DELETE", `/${tiers[1]}`);
    expect(await ask("FROM logs | STATS COUNT(*)")).toContain(`Unknown index [${tiers[1]}]`);
    expect(await ask(`SELECT count(*) FROM logs WHERE "@timestamp" >= '${CUTOVER}'`)).toEqual([[4]]);
  });

  test("waits for a slow cluster only if it needs its rows", async () => {
    const [folder, tiers] = [scratchFolder(), [await fill(uniqueName("hot")), "cold"]];
    await start(folder, tiers);
    expect(await ask("SELECT count(*) FROM logs")).toEqual([[10]]);
    await sluice.close();
    await searchRequest("POST", `/${tiers[0]}/_doc?refresh=true`, { "@timestamp": at(10), added: 7 });
    cluster.intercept(({ url }) => (url.startsWith(`/${tiers[0]}?`) ? { delay: 3000 } : undefined));
    await start(folder, tiers);
    const late = ask("FROM logs | WHERE added == 7 | STATS COUNT(*)");
    expect(await ask(`${EARLY} | STATS COUNT(*)`)).toEqual([[6]]);
    expect(await late).toEqual([[1]]);
  });
});
