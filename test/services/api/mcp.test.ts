import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import { startSluice, type TestSluice } from "../../support/server.ts";
import { admin, keyOf, reader, signedIn } from "./access/keys.ts";

const LARGEST_ANSWER = 50_000;
const ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000)";
const wide = Array.from({ length: 1500 }, (_, at) => `a_rather_long_name_${at}`);
const lake = scratchFolder({
  "orders.csv": `id,total\n${Array.from({ length: 300 }, (_, id) => `${id},${id * 2}`).join("\n")}\n`,
  "wide.csv": `${wide}\n${wide.map(() => 1)}\n`,
});
let server: TestSluice;
const clients: Client[] = [];

async function connect(key: string, mode: "legacy" | "auto" = "auto") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const requestInit = { headers: { authorization: `Bearer ${keyOf(key)}` } };
  clients.push(client);
  await client.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit }));
  async function call(name: string, input: Record<string, unknown> = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const [{ text }] = content as { text: string }[];
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(LARGEST_ANSWER);
    return { text, isError, json: () => JSON.parse(isError ? expect.fail(text) : text) };
  }
  return { client, call };
}

beforeAll(async () => {
  const api_keys = [admin("ops"), reader("shop", ["few"])];
  server = await startSluice({ settings: { api_keys, local_roots: [lake] } });
  const { put } = signedIn(server, "ops");
  await put("/_query/data_source/disk", { type: "local" });
  for (const name of ["orders", "wide"])
    await put(`/_query/dataset/${name}`, { data_source: "disk", resource: `file://${lake}/${name}.csv` });
  await put("/_query/view/few", {
    query: "FROM orders | WHERE id < 2",
    description: "Two orders",
    grants_access: true,
  });
});
afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await server.close();
});

test.each([
  ["legacy", /^2025-/],
  ["auto", /^2026-/],
] as const)("the SDK's client finds and uses the four tools, with %s negotiation", async (mode, version) => {
  const { client, call } = await connect("ops", mode);
  expect(client.getNegotiatedProtocolVersion()).toMatch(version);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["list_tables", "describe_table", "query", "explain"]);
  expect(tools.every(({ annotations }) => annotations?.readOnlyHint)).toBe(true);

  expect((await call("list_tables")).json().tables).toEqual([
    { name: "few", kind: "view", description: "Two orders" },
    { name: "orders", kind: "dataset" },
    { name: "wide", kind: "dataset" },
  ]);
  expect((await call("list_tables", { pattern: "o*" })).json().tables).toHaveLength(1);
  expect((await call("describe_table", { name: "orders", pattern: "t*" })).json()).toEqual({
    columns: [{ name: "total", type: "INTEGER" }],
  });
  expect((await call("describe_table", { name: "orders", language: "esql" })).json().columns[0]).toEqual({
    name: "id",
    type: "integer",
  });
  expect((await call("query", { query: "SELECT max(total) AS most FROM orders;" })).json()).toEqual({
    columns: [{ name: "most", type: "INTEGER" }],
    rows: [[598]],
  });
  expect((await call("query", { query: "FROM orders | STATS COUNT(*)", language: "esql" })).json().rows).toEqual([
    [300],
  ]);
  expect((await call("explain", { query: "FROM orders | WHERE id > 7", language: "esql" })).json()).toMatchObject({
    warnings: [expect.stringContaining("default limit")],
    sources: [{ name: "orders" }],
  });
});

describe("an answer", () => {
  let call: Awaited<ReturnType<typeof connect>>["call"];
  const ask = async (query: string, extra = {}) => (await call("query", { query, ...extra })).json();
  beforeAll(async () => {
    ({ call } = await connect("ops"));
  });

  test.each([
    ["SELECT id FROM orders ORDER BY id", {}, 100, true],
    ["SELECT id FROM orders ORDER BY id", { max_rows: 299 }, 299, true],
    ["SELECT id FROM orders ORDER BY id", { max_rows: 300 }, 300, false],
    ["SELECT id FROM orders ORDER BY id LIMIT 3", {}, 3, false],
    ["SELECT id FROM orders ORDER BY id LIMIT 50%", {}, 100, true],
    ["SELECT id - 1 FROM orders ORDER BY id OFFSET 1", { max_rows: 5 }, 5, true],
    ["WITH a AS (SELECT 0) FROM a UNION ALL SELECT 1 ORDER BY 1", { max_rows: 1 }, 1, true],
    ["FROM range(1000000000000)", { max_rows: 2 }, 2, true],
    ["SELECT range - 5 FROM range(1000000000000) LIMIT 999999999999 OFFSET 5", { max_rows: 2 }, 2, true],
    ["SELECT id FROM orders WHERE id < 0", {}, 0, false],
    ["FROM orders | SORT id | KEEP id", { language: "esql", max_rows: 7 }, 7, true],
  ])("to %s with %j has %i rows, and says whether there are more", async (query, extra, count, hasMore) => {
    const { rows, left_out } = await ask(query, extra);
    expect(rows).toEqual(Array.from({ length: count }, (_, id) => [id]));
    expect(left_out).toEqual(hasMore ? expect.stringContaining(`more rows than these ${count}.`) : undefined);
  });

  test("says so too when the default limit of ES|QL left rows out", async () => {
    const { rows, left_out } = await ask("FROM orders | EVAL n = [1, 2, 3, 4] | MV_EXPAND n | KEEP n", {
      language: "esql",
      max_rows: 1000,
    });
    expect([rows.length, left_out]).toEqual([1000, expect.stringContaining("more rows than these 1000.")]);
  });

  test("is in the time zone that was asked for", async () => {
    expect((await ask("SELECT epoch_ms(0)", { time_zone: "Asia/Tokyo" })).rows).toEqual([
      ["1970-01-01T09:00:00.000+09:00"],
    ]);
  });

  test("to DESCRIBE or SHOW has rows too", async () => {
    expect((await ask("DESCRIBE orders")).rows.map(([name]) => name)).toEqual(["id", "total"]);
    expect((await ask("SHOW TABLES", { max_rows: 2 })).left_out).toContain("these 2.");
  });

  test.each([
    [5000, 4],
    [1_000_000, 0],
  ])("has only whole rows, of %i characters each", async (length, count) => {
    const { rows, left_out } = await ask(`SELECT repeat('é', ${length}) FROM range(20)`);
    expect(rows).toEqual(Array(count).fill(["é".repeat(length)]));
    expect(left_out).toContain(`these ${count}, as an answer holds at most 50000 bytes`);
  });

  test("keeps every digit and line break", async () => {
    const { text } = await call("query", {
      query: `SELECT 9007199254740993, 'a' || chr(10), ('[1,' || chr(10) || '2]')::JSON`,
    });
    expect(text).toContain('[9007199254740993,"a\\n",[1,2]]');
  });

  test("is bounded for a wide table, a long plan and many warnings", async () => {
    expect((await call("describe_table", { name: "wide" })).json().left_out).toContain("more columns");
    expect(await call("query", { query: "FROM wide" })).toMatchObject({
      isError: true,
      text: expect.stringContaining("1500 columns"),
    });
    expect((await call("explain", { query: "FROM wide" })).text).toMatch(/bytes is left out$/);
    const failing = 'FROM orders | EVAL n = TO_INTEGER(CONCAT(TO_STRING(id), REPEAT("x", 900))) | KEEP n';
    expect((await ask(failing, { language: "esql" })).warnings.at(-1)).toMatch(/^\d+ more warnings are left out$/);
  });

  test.each([
    [{ query: "SELECT 1,\n totl FROM orders" }, /^verification_exception: .*line 2:2: .*totl/s],
    [{ query: "DROP TABLE orders" }, /^parsing_exception/],
    [{ query: " " }, /\[query\] is required/],
    [{ query: "SELECT 1", max_rows: 1001 }, /max_rows/],
  ])("to %j is an error that a model can read", async (input, reason) => {
    expect(await call("query", input)).toMatchObject({ isError: true, text: expect.stringMatching(reason) });
  });
});

test("a reader has its key's names, and its queries are audited", async () => {
  const { call } = await connect("shop");
  expect((await call("list_tables")).json().tables.map(({ name }) => name)).toEqual(["few"]);
  expect((await call("query", { query: "SELECT count(*) FROM few" })).json().rows).toEqual([[2]]);
  for (const [tool, input] of [
    ["describe_table", { name: "orders" }],
    ["query", { query: "FROM orders" }],
    ["explain", { query: "FROM orders" }],
  ] as const)
    expect((await call(tool, input)).text).toContain("Unknown table [orders]");
  expect(server.log.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ key: "shop", query: "SELECT count(*) FROM few", outcome: "success" }),
  );
});

test("a wrong key, a long message and broken JSON are refused", async () => {
  await expect(connect("nobody")).rejects.toThrow(/401|unauthori[sz]ed|not valid/i);
  const post = async (body: string) =>
    (await signedIn(server, "ops").send("POST", "/mcp", body, { accept: "application/json, text/event-stream" }))
      .status;
  expect([await post(JSON.stringify("x".repeat(300_000))), await post("{")]).toEqual([413, 400]);
});

test("a call that is given up stops its query", async () => {
  const { client } = await connect("ops");
  const running = async () =>
    Object.values((await signedIn(server, "ops").send("GET", "/_query/queries")).body.queries);
  const giveUp = new AbortController();
  const calling = client.callTool({ name: "query", arguments: { query: ENDLESS } }, { signal: giveUp.signal });
  await vi.waitFor(async () => expect(await running()).toMatchObject([{ query: ENDLESS }]), 10_000);
  giveUp.abort();
  await expect(calling).rejects.toThrow();
  await vi.waitFor(async () => expect(await running()).toEqual([]), 10_000);
});
