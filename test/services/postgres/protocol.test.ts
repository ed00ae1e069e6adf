import { afterAll, describe, expect, test } from "vitest";
import { startPostgres } from "../../support/servers/postgres.ts";
import {
  bind,
  cellsOf,
  execute,
  int32,
  message,
  outline,
  parse,
  type Received,
  rawClient,
  SYNC,
} from "./raw-client.ts";
import { connect, openShop, SHOP } from "./shop.ts";

const [server, shop] = await Promise.all([startPostgres(), openShop()]);
afterAll(() => server.stop());
await (await connect(server.url)).query(SHOP);
const client = await connect(shop.postgresUrl);

const query = (text: string) => message("Q", text);
const describeStatement = (name: string) => message("D", `S${name}`);
const run = (text: string, values: Buffer[] = [], format = 0, oids: number[] = []) => [
  ...[parse("", text, oids), bind("", "", values, format), execute(""), SYNC],
];
const IDS = "SELECT id FROM orders ORDER BY id";
/** Mostly plain rows, with nulls, quotes and unusual values among them. */
const MANY = `SELECT n, (n - 2000)::int2 AS a, (n - 2000) * 4600000000001 AS b, n % 3 = 0 AS c, nullif(n % 7, 0) AS d,
  CASE n % 97 WHEN 1 THEN 'NaN' WHEN 2 THEN 1e15 WHEN 3 THEN n::float8 / 7 WHEN 4 THEN 1e-7 ELSE (n - 50)::float8 / 8 END AS e,
  CASE WHEN n % 89 = 0 THEN 'infinity' ELSE DATE '1890-01-01' + 37 * n END AS f,
  TIMESTAMP '1700-01-01' + n * INTERVAL '53 days 1 hour 0.00125 seconds' AS g,
  CASE n % 53 WHEN 1 THEN '' WHEN 2 THEN 'a,"b"' WHEN 3 THEN chr(10) WHEN 4 THEN chr(13) WHEN 5 THEN NULL ELSE repeat('é-', n % 41) END AS h
  FROM generate_series(1, 4000) n ORDER BY n`;
const VALUES = String.raw`SELECT 0::numeric, -0.00012::numeric, 10000.5::numeric, 12345678901234567890123456789.123456789, '\x00ff'::bytea,
  TIME '23:59:59.000001', INTERVAL '-1 year 2 mons -3 days 04:05:06.7', TIMESTAMPTZ '1900-01-01 00:00:01+00', 'infinity'::date,
  '-infinity'::timestamp, DATE '0001-01-01' - 400, TIMESTAMP '12345-06-07 08:09:10', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid,
  'NaN'::float8, '-Infinity'::float4, ARRAY[1, NULL], '{}'::int8[], ARRAY[1.5, 2.5], '{"a":1}'::json, (-9223372036854775807)::int8, (-2147483647)::int4`;

const SPREAD = `SELECT n::int2, n * 4000037, n::int8 * n * n * n * n * n * 577, n::float8 / 1000, n::float8 / 7, n::float8 * 3e12, n % 2 = 0,
  DATE '2000-01-01' + n * 1801, instant, instant::timestamptz, TIMESTAMP '2000-01-01' + n * INTERVAL '1801 days 0.5 seconds'
  FROM (SELECT n, TIMESTAMP '2000-01-01' + n * INTERVAL '251 days 01:02:03.00471' AS instant FROM generate_series(-500, 500) n) t ORDER BY n`;

/** Each step is sent at once, and ends in ReadyForQuery. */
const CONVERSATIONS: Record<string, Buffer[][]> = {
  "several statements in a query": [
    [query("SELECT 1; ; SELECT 'a;b'")],
    [query(" -- nothing")],
    [query("SELECT 1; SELECT 1 / 0; SELECT 2")],
  ],
  "rows as text": [
    run("SELECT * FROM orders ORDER BY id"),
    run("SELECT * FROM orders ORDER BY id LIMIT 7"),
    run(VALUES),
  ],
  "rows as binary": [run("SELECT * FROM orders ORDER BY id", [], 1), run(VALUES, [], 1)],
  "many values as text and as binary": [0, 1].map((format) => run(SPREAD, [], format)),
  "binary parameters": [
    run("SELECT id FROM orders WHERE id = $1", [int32(3)], 1),
    run("SELECT $1", [int32(8000)], 1, [1082]),
    run("SELECT $1", [Buffer.from("0002b11e5b2a0c01", "hex")], 1, [1184]),
    run("SELECT $1", [Buffer.from("0002000040000002000c0d48", "hex")], 1, [1700]),
    run("SELECT $1", [Buffer.from("00000000000f4240fffffffe0000000d", "hex")], 1, [1186]),
    run(
      "SELECT id FROM orders WHERE id = ANY ($1) ORDER BY 1",
      [Buffer.concat([1, 0, 23, 2, 1, 4, 2, 4, 5].map(int32))],
      1,
    ),
  ],
  "parameters described before they are bound": [
    "SELECT id FROM orders WHERE id = $1 AND name = $2 AND day > $3 AND price < $4 AND paid = $5 LIMIT $6",
    "SELECT $1::int8 + 1, $2::text, ratio * $3 FROM orders WHERE sent BETWEEN $4 AND $5",
    "SELECT id FROM orders WHERE id = ANY ($1) AND name LIKE $2 AND big IN ($3, $4)",
    "SELECT $1 + 1, $2",
  ].map((text) => [parse("", text), describeStatement(""), SYNC]),
  "a portal read in parts": [
    [query("BEGIN")],
    [parse("s", IDS), bind("p", "s"), execute("p", 3), SYNC],
    [execute("p", 3), execute("p", 3), execute("p", 3), SYNC],
    [query("COMMIT")],
    [execute("p"), SYNC],
    [bind("", "s"), execute("", 1), message("C", "Ss"), SYNC],
    [bind("", "s"), SYNC],
  ],
  "an error skips messages until Sync": [
    [parse("", "SELECT $1::int"), bind("", ""), execute(""), ...run("SELECT 1")],
    run("SELECT 2"),
  ],
  "a name in use": [
    [parse("a", IDS), parse("a", IDS), SYNC],
    [query("DEALLOCATE a")],
    [parse("a", "SELECT 1; SELECT 2"), SYNC],
  ],
  cursors: [
    `DECLARE early CURSOR FOR ${IDS}`,
    `BEGIN; DECLARE c NO SCROLL CURSOR FOR ${IDS}; DECLARE held BINARY CURSOR WITH HOLD FOR ${IDS}`,
    "FETCH 2 IN c; MOVE 1 c; FETCH c; FETCH FORWARD ALL FROM c; FETCH 1 c",
    "COMMIT; FETCH 2 held",
    "FETCH c",
    "CLOSE ALL; FETCH held",
  ].map((text) => [query(text)]),
  transactions: [
    "BEGIN READ ONLY; SAVEPOINT a; SET statement_timeout = '5s'",
    "SELECT 1 / 0",
    "SELECT 1",
    "ROLLBACK TO a; SHOW statement_timeout; SET LOCAL statement_timeout = '7s'; SHOW statement_timeout",
    "RELEASE nothing",
    "COMMIT; SHOW statement_timeout",
    "SET application_name = 'mine'; SELECT current_setting('application_name'), set_config('statement_timeout', '9s', false)",
    "DISCARD ALL",
    "SHOW TRANSACTION ISOLATION LEVEL; SHOW statement_timeout",
  ].map((text) => [query(text)]),
  COPY: [
    "COPY customers TO STDOUT",
    "COPY public.orders (id, name, tags) TO STDOUT WITH CSV HEADER",
    "COPY (SELECT * FROM orders ORDER BY id) TO STDOUT (DELIMITER '|', NULL 'nil')",
    "COPY (SELECT * FROM orders ORDER BY id) TO STDOUT (FORMAT csv, FORCE_QUOTE *, QUOTE '''', ESCAPE '\\')",
    "COPY (SELECT * FROM orders ORDER BY id) TO STDOUT (FORMAT binary)",
    "COPY (SELECT id FROM orders WHERE false) TO STDOUT (FORMAT binary)",
  ].map((text) => [query(text)]),
  "rows of several chunks": [
    ...["CSV", "BINARY"].map((format) => [query(`COPY (${MANY}) TO STDOUT ${format}`)]),
    run(MANY),
    [parse("", MANY, []), bind("", "", [], 1), execute("", 1000), execute("", 7), execute(""), SYNC],
  ],
};

/** All its bytes, but of an error only the SQLSTATE, and of a column only the name, the type and the format. */
function comparable(received: Received): string {
  const { type, body } = received;
  if (type === "E") return outline([received]);
  if (type !== "T") return `${type} ${JSON.stringify(body.toString("latin1"))}`;
  const columns = body.toString("latin1", 2).matchAll(/([^\0]*)\0.{6}(.{4}).{6}(.{2})/gs);
  return JSON.stringify([...columns].map((column) => column.slice(1)));
}

test.each(Object.entries(CONVERSATIONS))("answers as PostgreSQL does: %s", async (_, steps) => {
  const startup = message("", int32(3 << 16), "user", "postgres", "");
  async function transcript(port: number): Promise<string[]> {
    const { send, socket } = await rawClient(port, startup);
    const lines: string[] = [];
    for (const step of steps) {
      const received = await send(...step);
      // PostgreSQL describes the rows of a statement that then fails, and Sluice runs it first.
      lines.push(...received.filter(({ type }, at) => type !== "T" || received[at + 1]?.type !== "E").map(comparable));
    }
    socket.destroy();
    return lines;
  }
  const expected = await transcript(Number(new URL(server.url).port));
  const actual = await transcript(shop.port);
  const at = expected.findIndex((line, place) => line !== actual[place]);
  expect(actual, `${actual[at]} in place of ${expected[at]}`).toEqual(expected);
});

test("an error has the position of its cause, in characters of the whole text", async () => {
  const text = "SELECT 'é😀'; SELECT 'ü', nothing FROM orders";
  const position = String([...text].join("").replace("😀", "x").indexOf("nothing") + 1);
  await expect(client.query(text)).rejects.toMatchObject({ code: "42703", position });
});

test("a warning is a notice", async () => {
  client.notices.length = 0;
  await client.query("SELECT * FROM esql('FROM orders | EVAL n = TO_INTEGER(name) | KEEP n')");
  expect(client.notices.join()).toContain("TO_INTEGER(name)");
  await client.query("SELECT id FROM orders WHERE sent > '2024-01-01 10:00+02'");
  expect(client.notices.at(-1)).toContain("ignores the offset");
});

test.each([
  "INSERT INTO orders VALUES (1)",
  "UPDATE orders SET id = 1",
  "CREATE TEMP TABLE t (a int)",
  "SELECT * INTO t FROM orders",
  "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
  "COPY orders FROM STDIN",
  "COPY orders TO 'orders.csv'",
])("refuses %s, and the connection lives on", async (text) => {
  const { code, message: reason } = await client.query(text).catch((error) => error);
  expect(code, reason).toBe("25006");
  expect(await client.texts("SELECT count(*) FROM orders")).toEqual([["7"]]);
});

test("ES|QL is a table function, here and over HTTP", async () => {
  const text = `SELECT "Full Name", n FROM esql('FROM orders | STATS n = COUNT(*) BY customer') JOIN customers ON id = customer WHERE id < 3 ORDER BY id`;
  expect(await client.texts(text)).toEqual([
    ["Ada Lovelace", "2"],
    ["grace hopper", "2"],
  ]);
  expect((await shop.request("POST", "/_sql", { query: text })).body.rows).toEqual([
    ["Ada Lovelace", 2],
    ["grace hopper", 2],
  ]);
  expect(await client.texts("SELECT count(*) FROM esql($1)", ["FROM events"])).toEqual([["240"]]);
  await expect(client.query("SELECT * FROM esql('FROM orders | KEEP nothing')")).rejects.toThrow("nothing");
});

test("a view in SQL keeps the meaning that it has over HTTP", async () => {
  await shop.request("PUT", "/_query/view/halves", { language: "sql", query: "SELECT id, id / 2 AS half FROM orders" });
  expect(await client.texts("SELECT half, id / 2 FROM public.halves WHERE id = 7")).toEqual([["3.5", "3"]]);
});

test("Sluice's own functions work, and Athena's in a view", async () => {
  expect(await client.texts("SELECT ip_number('0.0.1.1') - ip_number('0.0.0.0')")).toEqual([["257"]]);
  await shop.request("PUT", "/_query/view/hosts", {
    language: "sql",
    query: "SELECT url_extract_host('http://a.test/b') AS host",
  });
  expect(await client.texts("SELECT host FROM hosts")).toEqual([["a.test"]]);
});

test("long lists and wide results work", async () => {
  const many = (count: number, item: (at: number) => string | number) =>
    Array.from({ length: count }, (_, at) => item(at));
  const count = (where: string, values?: unknown[]) =>
    client.texts(`SELECT count(*) FROM orders WHERE ${where}`, values);
  expect(await count(`id IN (${many(2000, (at) => at + 3)})`)).toEqual([["5"]]);
  expect(await count("id = ANY ($1)", [many(2000, (at) => at + 3)])).toEqual([["5"]]);
  expect(
    await count(
      `id IN (${many(2000, (at) => `$${at + 1}`)})`,
      many(2000, (at) => at + 3),
    ),
  ).toEqual([["5"]]);
  expect(await count(`(id, customer) IN (${many(300, (at) => `(${at}, 1)`)})`)).toEqual([["2"]]);
  expect(await count(`id = ${many(40, () => "1").join(" * ")}`)).toEqual([["1"]]);
  expect(await client.texts(`SELECT ${many(300, String)} LIMIT 1`)).toEqual([many(300, String)]);
});

test("what nests is JSON", async () => {
  const { rows, fields } = await client.query(
    "SELECT {'a': 1, 'b': [id]} AS s, [[1], [2]] AS l FROM orders WHERE id = 2",
  );
  expect(rows).toEqual([{ s: { a: 1, b: [2] }, l: [[1], [2]] }]);
  expect(fields.map(({ dataTypeID }) => dataTypeID)).toEqual([114, 114]);
});

describe("a large result", () => {
  const LARGE = `SELECT n, repeat('é",' || chr(10), n % 100) FROM generate_series(1, 60000) n`;

  test("arrives whole across the chunks that it is read in", async () => {
    const rows = await client.texts(`${LARGE} UNION ALL SELECT 0, repeat('"', 700000) ORDER BY 1`);
    expect(rows).toHaveLength(60_001);
    expect(
      rows.filter(([n, text]) => text !== (n === "0" ? '"'.repeat(700_000) : 'é",\n'.repeat(Number(n) % 100))),
    ).toEqual([]);
  });

  test("waits for a client that does not read, until it is cut off", async () => {
    const strict = await openShop({ limits: { download_stall_time: 200 } });
    const { socket, until } = await rawClient(strict.port);
    socket.write(query("SELECT repeat('x', 1000) FROM generate_series(1, 50000)"));
    const open = async () =>
      /postgres_connections(?:{.*})? (\d+)/.exec((await strict.request("GET", "/metrics")).text)?.[1];
    expect(await open()).toBe("1");
    await expect.poll(open, { timeout: 60_000 }).toBe("0");
    const rows = (await until("Z")).filter(({ type }) => type === "D");
    expect(rows.length).toBeLessThan(25_000);
    expect(cellsOf(rows[0] as Received)[0]).toHaveLength(1000);
  });
});
