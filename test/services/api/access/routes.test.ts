import { Client } from "@elastic/elasticsearch";
import { pino } from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { allRoutes } from "../../../../services/api/app.ts";
import { startSluice, type TestSluice } from "../../../support/server.ts";
import { admin, keyOf, reader, signedIn } from "./keys.ts";

const FOR_ANYONE = ["get /health", "get /health/live"];
const FOR_READERS = [
  "delete /_query/async/:name",
  "delete /_query/pending/:name",
  "get /",
  "get /_cluster/health",
  "get /_console/functions/esql",
  "get /_console/functions/sql",
  "get /_dashboard{/:name}",
  "get /_export",
  "get /_openapi.json",
  "get /_query/async/:name",
  "get /_query/dataset/:name/_schema",
  "get /_query/dataset{/:name}",
  "get /_query/pending/:name",
  "get /_query/queries",
  "get /_query/queries/:name",
  "get /_query/view{/:name}",
  "get /_resolve/index/:name",
  "get /_security/_authenticate",
  "get /metrics",
  "get {/:name}/_field_caps",
  "get {/:name}/_mapping",
  "head /:name",
  "post /_query",
  "post /_query/async",
  "post /_query/async/:name/stop",
  "post /_query/explain",
  "post /_sql",
  "post /_sql/explain",
  "post /mcp",
  "post {/:name}/_field_caps",
];

const WHO = "/_security/_authenticate";
const base64 = (text: string) => Buffer.from(text).toString("base64");

let server: TestSluice;

beforeAll(async () => {
  const odd = { name: "odd", key: "with:colons:0123456789abcdef", role: "reader" } as const;
  const api_keys = [admin("ops"), reader("board", ["access_*"]), odd];
  server = await startSluice({ settings: { api_keys, limits: { request_body: 1024 } } });
});
afterAll(() => server.close());

test("every route needs an admin, but for those listed here", async () => {
  const opensTo = { anyone: [], reader: [], admin: [] };
  for (const { method, path } of allRoutes(server.sluice, pino({ level: "silent" }), AbortSignal.abort())) {
    const request = [method.toUpperCase(), path.replace(/[{}]/g, "").replace(":name", "x")] as const;
    const statuses = [
      (await server.request(...request)).status,
      (await signedIn(server, "board").send(...request)).status,
      (await signedIn(server, "ops").send(...request)).status,
    ];
    const refusals = statuses.filter((status) => status === 401 || status === 403).join();
    opensTo[{ "": "anyone", "401": "reader", "401,403": "admin" }[refusals]].push(`${method} ${path}`);
  }
  expect(opensTo.anyone.sort()).toEqual(FOR_ANYONE);
  expect(opensTo.reader.sort()).toEqual(FOR_READERS);
  expect(opensTo.admin).toContain("get /_query/data_source{/:name}");
});

test.each([
  [`ApiKey ${keyOf("ops")}`, "ops"],
  [`apikey ${keyOf("board")}`, "board"],
  [`Bearer ${keyOf("board")}`, "board"],
  [`Basic ${base64(`ops:${keyOf("ops")}`)}`, "ops"],
  [`ApiKey ${base64(`ops:${keyOf("ops")}`)}`, "ops"],
  [`Basic ${base64("odd:with:colons:0123456789abcdef")}`, "odd"],
])("%s signs in", async (authorization, username) => {
  expect((await server.request("GET", WHO, undefined, { authorization })).body).toMatchObject({ username });
});

test.each([
  "ApiKey",
  `ApiKey ${keyOf("ops")}x`,
  `ApiKey ${keyOf("ops").slice(0, -1)}`,
  `Digest ${keyOf("ops")}`,
  keyOf("ops"),
  `Basic ${base64(`ops:${keyOf("board")}`)}`,
  `Basic ${base64(`:${keyOf("ops")}`)}`,
  `Basic ${base64("ops:")}`,
])("%s does not", async (authorization) => {
  const { status, body, headers, text } = await server.request("GET", WHO, undefined, { authorization });
  expect([status, body.error.type]).toEqual([401, "security_exception"]);
  expect(headers.get("www-authenticate")).toContain("ApiKey");
  expect(text + server.log.join()).not.toContain("0123456789");
});

test("a caller learns its own role and patterns", async () => {
  expect((await signedIn(server, "board").send("GET", WHO)).body).toEqual({
    username: "board",
    roles: ["reader"],
    names: ["access_*"],
  });
});

test("a stranger is refused before the path or the body is looked at", async () => {
  expect((await server.request("GET", "/no/such/path")).status).toBe(401);
  expect((await server.request("POST", "/_query", { query: "x".repeat(2000) })).status).toBe(401);
});

test.each([
  { apiKey: keyOf("board") },
  { apiKey: { id: "board", api_key: keyOf("board") } },
  { bearer: keyOf("board") },
  { username: "board", password: keyOf("board") },
])("Elastic's client signs in with %j", async (auth) => {
  const client = new Client({ node: server.url, auth });
  expect((await client.esql.query({ query: "ROW a = 1" })).values).toEqual([[1]]);
  await client.close();
});
