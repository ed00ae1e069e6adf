// The casts that no expression spells out, against a DuckDB whose connection has the zone and whose times are all TIMESTAMPTZ.
import { DuckDBInstance } from "@duckdb/node-api";
import { describe, expect, test } from "vitest";
import { runSql } from "../../support/sql.ts";

const BERLIN = "Europe/Berlin";
const TIMES = ["2025-10-25T10:00:00Z", "2025-10-25T22:30:00Z", "2025-10-26T11:00:00Z", "2025-10-27T11:00:00Z", null];
const tables = { t: { columns: { ts: "date" }, rows: TIMES.map((time) => [time]) } } as const;
const rows = async (query: string, timeZone?: string, params?: unknown) =>
  (await runSql(query, { tables, timeZone, params })).rows;

const [D, Z] = ["DATE '2025-06-01'", "TIMESTAMPTZ '2025-06-01'"];
const LISTS = `(SELECT [${D}, NULL] AS ds, [${Z}] AS zs, ${D} AS d, ${Z} AS z)`;
const frame = (window: string) => `SELECT count(*) OVER (ORDER BY ${window}) FROM t ORDER BY ts`;

describe.each([BERLIN, "America/New_York"])("in %s", async (zone) => {
  const plain = await (await DuckDBInstance.create()).connect();
  await plain.run(
    `SET TimeZone = '${zone}'; CREATE TABLE t AS SELECT unnest(${JSON.stringify(TIMES).replaceAll('"', "'")})::TIMESTAMPTZ ts`,
  );

  test.each([
    `SELECT epoch(a), n FROM (SELECT ts::DATE a, count(*) n FROM t WHERE a = '2025-10-26' GROUP BY 1 UNION ALL SELECT ${Z}, 1) ORDER BY 1`,
    `SELECT epoch(a), b FROM (SELECT ${D} a, day(a) b UNION ALL SELECT ${Z}, 2) ORDER BY 2`,
    `SELECT epoch(a) FROM (FROM (SELECT ${D} a) UNION FROM (SELECT ${Z}))`,
    `SELECT epoch(a), b FROM (SELECT 1 b, ${D} a UNION ALL BY NAME SELECT ${Z} a) ORDER BY b`,
    `SELECT epoch(a) FROM (SELECT ts::DATE a, count(*) FROM t GROUP BY 1 UNION ALL SELECT ${Z}, 9 ORDER BY count(*) DESC LIMIT 1)`,
    `SELECT count(*) FROM ((SELECT ${D} UNION ALL SELECT ${Z}) EXCEPT SELECT ${Z})`,
    `SELECT count(*) FROM (WITH w AS (SELECT [${D}] a) FROM w UNION SELECT [${Z}])`,
    `SELECT 'Total' UNION ALL SELECT date_trunc('day', ${Z}) ORDER BY 1`,
    `WITH RECURSIVE r AS (SELECT ${D} d, 1 n UNION ALL SELECT d + INTERVAL 1 DAY, n + 1 FROM r WHERE n < 3) SELECT d::VARCHAR FROM r ORDER BY n`,
    `SELECT array_to_string([${Z}], ','), format('{}', ${Z}), printf('%s', ${Z}), list_aggr([${Z}], 'string_agg')`,
    `SELECT to_json(s)::VARCHAR, z.to_json()::VARCHAR, json_object('a', zs)::VARCHAR, z::JSON::VARCHAR FROM ${LISTS} s`,
    `SELECT [{'a "b': ${Z}, n: 1.5}, NULL]::VARCHAR, (1, ${Z})::VARCHAR, MAP {${Z}: [${Z}]}::VARCHAR, [${Z}]::DATE[]::VARCHAR`,
    `SELECT {a: ${D}, b: ${Z}}::STRUCT(b DATE, a TIMESTAMPTZ)::VARCHAR, '[2025-06-01]'::TIMESTAMPTZ[]::VARCHAR`,
    `SELECT TRY_CAST(['2025-06-01', 'junk'] AS TIMESTAMPTZ[])::VARCHAR, '{a: 2025-06-01, n: 1}'::STRUCT(a TIMESTAMPTZ, n INT)::VARCHAR`,
    `SELECT (${D}, 1) IN (SELECT ${Z}, 1), (${D}, 1) = (${Z}, 1), (${D}, 1) IN ((${Z}, 1))`,
    `SELECT ${D} = ALL (SELECT ${Z}), ${Z} IN (SELECT ${D} UNION ALL SELECT ${Z} WHERE false)`,
    `SELECT z IN ds, d IN zs, list_position(ds, z), list_has_any(ds, zs), ds[:1] = zs, list_contains(zs, '2025-06-01'), z IN [d, z + INTERVAL 1 HOUR] FROM ${LISTS}`,
    `SELECT (ds || zs)::VARCHAR, list_append(zs, d)::VARCHAR, list_prepend(z, ds)::VARCHAR, coalesce(ds, zs)::VARCHAR FROM ${LISTS}`,
    `SELECT name, epoch(value) FROM (UNPIVOT (SELECT ${D} d, ${Z} z) ON d, z) ORDER BY 1`,
    `SELECT name, epoch(value), k FROM (UNPIVOT (SELECT ${D} d, ${Z} z, 1 k) ON COLUMNS(* EXCLUDE k)) ORDER BY 1`,
    `SELECT n, epoch(a) FROM (SELECT ${D} d, ${Z} z) UNPIVOT (a FOR n IN ('d' AS day, 'z')) ORDER BY 1`,
    `SELECT * FROM (SELECT 1 k, ts::TIMESTAMPTZ ts FROM t) PIVOT (count(*) FOR ts IN ('2025-10-26 12:00:00+01' AS a, '2025-10-26 06:00:00-04' AS b, NULL AS c))`,
    `SELECT (SELECT max(epoch(a)) FROM (SELECT ts::DATE a UNION ALL SELECT ts - INTERVAL 2 DAY)) FROM t GROUP BY ts ORDER BY ts`,
    `SELECT count(*) FILTER (ts IN (SELECT ts FROM t)), ts::DATE IN (SELECT ts::DATE FROM t) a FROM t GROUP BY a ORDER BY a`,
    "SELECT sum(count(*)) OVER w, max(count(*)) OVER w FROM t GROUP BY date_trunc('day', ts) WINDOW w AS (ORDER BY date_trunc('day', ts) RANGE INTERVAL 1 DAY PRECEDING) ORDER BY ALL",
    `SELECT (SELECT count(*) FROM (SELECT d UNION SELECT z)) FROM ${LISTS}`,
    frame("ts RANGE INTERVAL 1 DAY PRECEDING"),
    frame("ts RANGE INTERVAL 24 HOUR PRECEDING"),
    frame("ts DESC RANGE INTERVAL 1 DAY PRECEDING"),
    frame("ts RANGE BETWEEN INTERVAL 1 DAY FOLLOWING AND INTERVAL '2 days' FOLLOWING"),
  ])("%s", async (query) => {
    const expected = (await plain.runAndReadAll(query)).getRows();
    expect(await rows(query, zone)).toEqual(
      expected.map((row) => row.map((value) => (typeof value === "bigint" ? Number(value) : value))),
    );
  });
});

// Here DuckDB casts in UTC whatever its zone, against its own `=`.
test.each([
  [`SELECT ${Z} IN (SELECT ${D} a WHERE day(a) = 1), (${Z}, 1) IN (SELECT ${D} a, day(a))`, [true, true]],
  [`SELECT z = ANY(ds), (SELECT z IN (SELECT d)) FROM ${LISTS}`, [true, true]],
  [`PIVOT (SELECT ${Z} z) ON z IN (${Z}, TIMESTAMPTZ '2025-06-02') USING count(*)`, [1, 0]],
  [`SELECT '"2025-06-01"'::JSON::TIMESTAMP = ${Z}, '["2025-06-01"]'::JSON::TIMESTAMP[] = [${Z}]`, [true, true]],
])("%s goes by the zone", async (query, expected) => {
  expect(await rows(query, BERLIN)).toEqual([expected]);
});

test("a TIMESTAMP that becomes text shows the zone's clock", async () => {
  const day = "date_trunc('day', TIMESTAMP '2025-10-26 12:00')";
  const clock = "2025-10-26 00:00:00";
  expect(await rows(`SELECT 'Total' UNION ALL SELECT ${day} ORDER BY 1`, "America/New_York")).toEqual([
    [clock],
    ["Total"],
  ]);
  expect(
    await rows(`SELECT array_to_string([${day}], ','), format('{}', ${day}), (${day}, 1) = ('${clock}', 1)`, BERLIN),
  ).toEqual([[clock, clock, true]]);
});

test.each([
  "PIVOT (SELECT TIMESTAMP '2025-03-01 01:00' ts) ON ts IN ('2025-03-01 01:00:00') USING count(*)",
  "PIVOT (SELECT TIMESTAMP '2025-03-01 01:00' ts) ON ts IN (TIMESTAMP '2025-03-01 01:00') USING count(*)",
  `SELECT count(*) FROM (SELECT ${D} UNION SELECT TIMESTAMP '2025-06-01')`,
])("%s counts one, under the name that it has in UTC", async (query) => {
  const [utc, zoned] = [await runSql(query), await runSql(query, { timeZone: BERLIN })];
  expect([zoned.columns, zoned.rows]).toEqual([utc.columns, [[1]]]);
});

test("a UNION keeps the names and the types of its columns", async () => {
  const query = `SELECT ${D}, 1 a, 2 a, ts::DATE FROM t UNION ALL SELECT ts, 1, 2, 'x' FROM t`;
  expect((await runSql(query, { tables, timeZone: BERLIN })).columns).toEqual(
    (await runSql(query, { tables })).columns,
  );
});

test.each([
  ["UNPIVOT s ON [COLUMNS('d|z')]", "name each column of an UNPIVOT"],
  ["FROM s UNPIVOT ((a, b) FOR n IN ((d, i), (z, j)))", "cast the DATE of this group to TIMESTAMP"],
])("%s over a date and a timestamp is refused", async (query, advice) => {
  await expect(rows(`WITH s AS (SELECT ${D} d, ${Z} z, 1 i, 2 j) ${query}`, BERLIN)).rejects.toThrow(advice);
});

test.each([
  [undefined, "2025-10-25 10:00"],
  [BERLIN, "2025-10-25 12:00"],
])("an array of strings is read as times in the zone %s", async (zone, time) => {
  const count = (condition: string, times: unknown[]) =>
    rows(`SELECT count(*) FROM t WHERE ${condition}`, zone, [times]);
  expect(await count("ts IN ?", [time, "2025-10-26T12:00:00+01:00"])).toEqual([[2]]);
  expect(await count("ts NOT IN ?", [time, null])).toEqual([[3]]);
  expect(await count("ts IN ?::TIMESTAMP[]", [time])).toEqual([[1]]);
  expect(await count("ts::DATE::VARCHAR IN ?", ["2025-10-27"])).toEqual([[1]]);
});
