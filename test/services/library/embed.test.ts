import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import * as library from "../../../services/index.ts";
import { scratchFolder } from "../../support/scratch.ts";

const { ConfigError, openSluice, SluiceError, serveSluice } = library;

const folder = scratchFolder({
  "orders.csv": "id,city\n9007199254740993,Zürich\n2,Oslo\n",
  "sluice.yaml": "local_roots: [.]\ndata_sources: { disk: { type: local } }\nlimits: { memory: 100mb }\n",
});
const temporary = scratchFolder();
const config = {
  data_dir: join(folder, "data"),
  log_level: "silent",
  local_roots: [folder],
  limits: { memory: "256mb" },
  data_sources: { disk: { type: "local" } },
  datasets: { orders: { data_source: "disk", resource: pathToFileURL(join(folder, "orders.csv")).href } },
} as const;

const ENDLESS = { sql: "SELECT count(*) FROM range(1000000000000) AS t(n) WHERE hash(n) = 0" };
const MANY = { sql: "SELECT n, 'é\u2028😀' || n AS text FROM range(50000) AS t(n)" };
const resultFiles = () => readdirSync(temporary, { recursive: true }).filter((name) => /\.txt$/.test(`${name}`));

let sluice: library.Sluice;
beforeAll(async () => {
  vi.stubEnv("TMPDIR", temporary);
  sluice = await openSluice(config);
});
afterAll(async () => {
  await sluice.close();
  vi.unstubAllEnvs();
  expect(readdirSync(temporary)).toEqual([]);
});

test("the package exports only what it documents", () => {
  expect(Object.keys(library).sort()).toEqual(["ConfigError", "SluiceError", "openSluice", "serveSluice"]);
});

test("a result has columns, rows and warnings", async () => {
  expect(await sluice.query({ esql: "FROM orders | KEEP id, city | SORT id" })).toEqual({
    columns: [
      { name: "id", type: "long" },
      { name: "city", type: "keyword" },
    ],
    rows: [
      { id: 2n, city: "Oslo" },
      { id: 9007199254740993n, city: "Zürich" },
    ],
    warnings: [expect.stringContaining("default limit")],
    listingAge: expect.any(Number),
  });
});

test("a result tells its listing's age, and [fresh] lists anew", async () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
  await sluice.query({ sql: "FROM orders", fresh: true });
  clock.mockReturnValue(performance.now() + 9000);
  expect((await sluice.query({ sql: "FROM orders" })).listingAge).toBeGreaterThanOrEqual(8990);
  expect((await sluice.query({ sql: "FROM orders", fresh: true })).listingAge).toBeLessThan(8990);
  expect((await sluice.query({ sql: "SELECT 1" })).listingAge).toBeUndefined();
});

test.each([
  [{ esql: "ROW v = 1" }, 1],
  [{ esql: "ROW v = TO_LONG([1, 2])" }, [1n, 2n]],
  [{ esql: "ROW v = 18446744073709551615" }, 18446744073709551615n],
  [{ esql: "ROW v = 1e22" }, 1e22],
  [{ esql: "ROW v = null" }, null],
  [{ esql: "ROW v = ? / 2", params: [7] }, 3],
  [{ esql: "ROW v = ?x / 2", params: [{ x: 7.5 }] }, 3.75],
  [{ esql: "ROW v = TO_DATETIME(?)", params: [new Date(0)] }, "1970-01-01T00:00:00.000Z"],
  [{ esql: "ROW v = TO_DATETIME(0)", settings: { time_zone: "Europe/Paris" } }, "1970-01-01T01:00:00.000+01:00"],
  [{ esql: "FROM orders | KEEP city | RENAME city AS v", filter: { term: { id: 9007199254740993n } } }, "Zürich"],
  [{ sql: "SELECT city AS v FROM orders WHERE id = $id", params: [{ id: 9007199254740993n }] }, "Zürich"],
  [{ sql: "SELECT (-9223372036854775808)::BIGINT AS v" }, -(2n ** 63n)],
  [{ sql: "SELECT epoch_ms(0) AS v", settings: { time_zone: "Europe/Paris" } }, "1970-01-01T01:00:00.000+01:00"],
  [{ sql: "SELECT sum(id) AS v FROM orders" }, 9007199254740995n],
  [{ sql: "SELECT [1.50, 2]::DECIMAL(30, 2)[] AS v" }, ["1.50", "2.00"]],
  [{ sql: "SELECT {small: 1::BIGINT, large: 9007199254740993} AS v" }, { small: 1, large: 9007199254740993n }],
  [{ sql: `SELECT '{"a": 1,\n"a": 2}'::JSON AS v` }, { a: 2 }],
  [{ sql: "SELECT 'NaN'::DOUBLE AS v" }, "NaN"],
  [{ sql: "SELECT TIMESTAMP_NS '2025-01-01 00:00:00.123456789' AS v" }, "2025-01-01T00:00:00.123456789Z"],
])("%o", async (query, value) => {
  expect((await sluice.query(query)).rows).toEqual([{ v: value }]);
});

test("a column named __proto__ is a key like any other", async () => {
  const { rows } = await sluice.query({ sql: "SELECT {a: 1} AS __proto__" });
  expect(rows.map(Object.entries)).toEqual([[["__proto__", { a: 1 }]]]);
});

test.each([
  [{ esql: "FROM orders | KEEP cty" }, "verification_exception", /Unknown column \[cty\]/],
  [{ sql: "SELECT 1 AS a, 2 AS a" }, "illegal_argument_exception", /two columns named \[a\]/],
  [{ esql: "ROW a = 1", sql: "SELECT 1" }, "illegal_argument_exception", /either \[esql\] or \[sql\]/],
  ["ROW a = 1", "illegal_argument_exception", /either \[esql\] or \[sql\]/],
  [{ sql: "SELECT ?", params: [undefined] }, "x_content_parse_exception", /must be a string/],
  [{ sql: "SELECT ?", params: [new Date(Number.NaN)] }, "illegal_argument_exception", /Date that is not valid/],
  [{ sql: "SELECT 1", parms: [] }, "x_content_parse_exception", /parms/],
])("%o is refused", async (query, type, message) => {
  const error = await sluice.query(query).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SluiceError);
  expect(error).toMatchObject({ type, message: expect.stringMatching(message) });
});

describe("a stream", () => {
  test("gives every row in order, once", async () => {
    const stream = await sluice.stream(MANY);
    let count = 0;
    for await (const { n, text } of stream) {
      if (n !== BigInt(count) || text !== `é\u2028😀${count}`) expect.fail(`Row ${count} is ${n}, ${text}`);
      count++;
    }
    expect(count).toBe(50_000);
    await expect(stream[Symbol.asyncIterator]().next()).rejects.toThrow("read already");
  });

  test.each([
    ["closed unread", (stream) => stream.close()],
    [
      "left early",
      async (stream) => {
        for await (const _ of stream) break;
      },
    ],
    [
      "cancelled, which is an error and not an early end",
      async (stream, controller) => {
        const read = async () => {
          for await (const _ of stream) controller.abort(new Error("Enough"));
        };
        await expect(read()).rejects.toThrow("Enough");
      },
    ],
  ])("frees its file when %s", async (_, end) => {
    await expect.poll(resultFiles).toEqual([]);
    const controller = new AbortController();
    const stream = await sluice.stream({ ...MANY, signal: controller.signal });
    expect(resultFiles()).toHaveLength(1);
    await end(stream, controller);
    await expect.poll(resultFiles).toEqual([]);
  });
});

test("a signal cancels a running query", async () => {
  await expect(sluice.query({ ...ENDLESS, signal: AbortSignal.timeout(100) })).rejects.toMatchObject({
    name: "TimeoutError",
  });
});

test("closing cancels queries and streams, and refuses new ones", async () => {
  const other = await openSluice(join(folder, "sluice.yaml"));
  const stream = await other.stream(MANY);
  const running = expect(other.query(ENDLESS)).rejects.toThrow("Sluice was closed");
  await Promise.all([other.close(), other.close(), running]);
  await expect(stream[Symbol.asyncIterator]().next()).rejects.toThrow("Sluice was closed");
  await expect(other.query(MANY)).rejects.toThrow("Sluice was closed");
});

test.each([
  [{ limits: { memory: "lots" } }, /config: \[limits.memory\] must be a size/],
  [{ datasets: { a: { data_source: "none", resource: "file:///a.csv" } } }, /none/],
])("the config %o is refused", async (given, message) => {
  const error = await openSluice(given).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConfigError);
  expect(error.message).toMatch(message);
});

test("a served Sluice shares its catalog with the program, and leaves signals alone", async () => {
  const listeners = process.listenerCount("SIGTERM");
  const server = await serveSluice({ ...config, port: 0 });
  const response = await fetch(`${server.url}/_query/view/north`, {
    method: "PUT",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ query: 'FROM orders | WHERE city == "Oslo"' }),
  });
  expect(response.status).toBe(200);
  expect((await server.query({ sql: "SELECT id FROM north" })).rows).toEqual([{ id: 2n }]);
  expect(process.listenerCount("SIGTERM")).toBe(listeners);
  await server.close();
  await expect(fetch(`${server.url}/health`)).rejects.toThrow();
});

test.each([
  ["serveSluice", serveSluice, undefined, 1],
  ["openSluice", openSluice, "warn", 1],
  ["openSluice", openSluice, undefined, 0],
])("a program's query is audited, unless nobody asked for a log: %s %#", async (_, start, log_level, count) => {
  const written = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => written.mockRestore());
  const own = await start({ ...config, log_level, port: 0 });
  await own.query({ sql: "FROM orders" }).finally(own.close);
  const line = { audit: "query", query: "FROM orders", sources: ["orders"], outcome: "success", rows: 2 };
  expect(written.mock.calls.map(([text]) => JSON.parse(text))).toMatchObject(Array(count).fill(line));
});

test("an error has the places of its problems", async () => {
  const { problems } = await sluice.query({ esql: "ROW a = b" }).catch((thrown) => thrown);
  expect(problems).toMatchObject([{ span: { start: 8, end: 9 }, line: 1, column: 9 }]);
});
