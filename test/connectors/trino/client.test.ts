import { channel } from "node:diagnostics_channel";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { defaultSettings } from "../../../config/defaults.ts";
import { TrinoClient } from "../../../connectors/trino/client/trino-client.ts";
import { trino } from "../../../connectors/trino/trino-sql.ts";
import { type Fault, startProxy } from "../../support/proxy.ts";
import { freePort } from "../../support/servers/server-process.ts";

const PASSWORD = "correct horse";
const BASIC = Buffer.from(`sluice:${PASSWORD}`).toString("base64");

// A stand-in for faults that a real Trino cannot be made to show. It answers every request itself.
const server = await startProxy(`http://127.0.0.1:${await freePort()}`);
const elsewhere = await startProxy(server.url);
beforeEach(() => server.reset());
afterAll(() => Promise.all([server.close(), elsewhere.close()]));

const page = (fields: object): Fault => ({ respond: { status: 200, body: { id: "q1", ...fields, stats: {} } } });
const NEXT = "/v1/statement/executing/q1/y0/1";

function ask(answers: Fault[], settings = {}, signal = new AbortController().signal) {
  server.intercept(({ method }) =>
    method === "DELETE" ? { respond: { status: 204 } } : (answers.shift() ?? { reset: true }),
  );
  const client = new TrinoClient(
    defaultSettings({ trino: { url: server.url, password: PASSWORD, ...settings } }).trino,
  );
  return client.texts(trino`SELECT 1`, { signal, usage: { requests: 0, bytes: 0 } });
}

test("credentials go to the configured server, whichever one a page names", async () => {
  const data = [[',"stats":{'], [',"data":']];
  expect(await ask([page({ nextUri: elsewhere.url + NEXT }), page({ data })])).toEqual(data);
  expect(server.requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    ["/v1/statement", `Basic ${BASIC}`],
    [NEXT, `Basic ${BASIC}`],
  ]);
  await expect(ask([{ respond: { status: 307, headers: { location: elsewhere.url } } }])).rejects.toThrow(
    "answered 307",
  );
  expect(elsewhere.requests).toEqual([]);
});

test("a token is sent as a bearer's", async () => {
  await ask([page({})], { password: "", token: "abc.def" });
  expect(server.requests[0].headers.authorization).toBe("Bearer abc.def");
});

test("a busy or dropped request is repeated", async () => {
  const answers = [{ respond: { status: 503 } }, page({ nextUri: NEXT }), { reset: true }, page({ data: [["a"]] })];
  expect(await ask(answers)).toEqual([["a"]]);
});

const failure = (errorName: string, errorType: string) =>
  page({ error: { errorName, errorType, message: `bad ${PASSWORD}` } });
const begun = page({ nextUri: NEXT });

test.each<[string, Fault[], number]>([
  ["refused the credentials", [{ respond: { status: 401, body: PASSWORD } }], 400],
  ["Check [trino.url]", [{ respond: { status: 200, body: `<html>${BASIC}</html>` } }], 500],
  ["has lost the query", [begun, { respond: { status: 404 } }], 503],
  ["is unavailable", [begun], 503],
  ["outside /v1/statement", [page({ nextUri: "/ui/logout" })], 500],
  ["[q1] with [EXCEEDED_TIME_LIMIT]: bad", [failure("EXCEEDED_TIME_LIMIT", "INSUFFICIENT_RESOURCES")], 503],
  ["all rights in [trino.schema]", [failure("PERMISSION_DENIED", "USER_ERROR")], 400],
  // Rows in a place where they are not looked for must not pass for no rows.
  ["answered 200", [{ respond: { status: 200, body: { id: "q1", stats: {}, data: [["a"]] } } }], 500],
])("a failure says %s, and never the password", async (reason, answers, status) => {
  const isBegun = answers[0] === begun;
  const error = await ask(answers).catch((thrown) => thrown);
  expect(error).toMatchObject({ status, message: expect.stringContaining(reason) });
  expect(error.message).not.toContain(PASSWORD);
  expect(error.message).not.toContain(BASIC);
  expect(server.requests.at(-1)?.method === "DELETE").toBe(isBegun);
});

test("a server that goes silent is given up on", async () => {
  const silent = { ...page({}), delay: 500 };
  await expect(ask([silent, silent, silent, silent], { request_timeout: 20 })).rejects.toThrow(
    "[trino.request_timeout]",
  );
});

test("a statement that is cancelled while a page is being inflated ends, here and in Trino", async () => {
  const cancelling = new AbortController();
  const methods: unknown[] = [];
  const cancel = () => setImmediate(() => cancelling.abort(new Error("Cancelled")));
  const lastByte = channel("undici:request:trailers");
  const slow = createServer(async ({ method }, response) => {
    methods.push(method);
    if (method !== "GET") return void response.end(JSON.stringify({ id: "q1", nextUri: NEXT, stats: {} }));
    // The body comes apart from the headers, and takes many turns of the event loop to inflate.
    response.writeHead(200, { "content-encoding": "gzip" }).flushHeaders();
    const body = await promisify(gzip)(Buffer.alloc(8 * 1024 * 1024, " "));
    lastByte.subscribe(cancel);
    response.end(body);
  });
  await once(slow.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    lastByte.unsubscribe(cancel);
    slow.close().closeAllConnections();
  });
  const url = `http://127.0.0.1:${(slow.address() as AddressInfo).port}`;
  await expect(ask([], { url }, cancelling.signal)).rejects.toThrow("Cancelled");
  expect(methods).toEqual(["POST", "GET", "DELETE"]);
});
