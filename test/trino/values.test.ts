import { beforeAll, describe, expect, test } from "vitest";
import { duckFile, pagedFile } from "../connectors/parquet/files.ts";
import { startOnTrino } from "./cluster.ts";

const world = await startOnTrino();

const EXTREMES = String.raw`SELECT * FROM (VALUES
  (1, 9223372036854775807, 18446744073709551615::UBIGINT, 4294967295::UINTEGER, 255::UTINYINT, 0.1::FLOAT,
    12345678901234567890.123456789012345678::DECIMAL(38, 18), 19.99::DECIMAL(18, 2),
    TIMESTAMP '2024-03-31 00:59:59.999999', TIMESTAMP_NS '2024-01-01 00:00:00.123456789',
    TIMESTAMPTZ '2024-01-01 00:00:00.000001+00', TIMESTAMP_MS '9999-12-31 23:59:59.999', DATE '1500-02-28',
    'it''s "a", \ 100%_' || chr(10) || chr(0) || ',"stats":{', {'Id': 7, 'tags': ['x', 'y']}),
  (2, 9223372036854775806, 9223372036854775808, 2147483648, 0, -3.4e38, -0.000000000000000001, -0.07,
    '1969-12-31 23:59:59.999999', '1969-12-31 23:59:59.999999999', '1970-01-01 00:00:00+00',
    '1969-12-31 23:59:59.999', '2024-02-29', '😀', {'Id': NULL, 'tags': []}),
  (3, -9223372036854775808, 1, 1, 1, 0, 0, 0.1, '2024-03-31 00:59:59.999998', '2024-01-01 00:00:00.123456788',
    NULL, NULL, NULL, '～', NULL),
  (4, 9007199254740993, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
) AS t(id, "Big", u64, u32, u8, f32, wide, price, "@timestamp", nanos, zoned, millis, day, "Some Text", "User")`;

beforeAll(async () => {
  await world.addFiles("extremes", { "a.parquet": await duckFile(EXTREMES) });
  await world.addFiles("fruit", { "a.parquet": await duckFile("SELECT unnest(['xpapaya', 'pear', NULL]) AS s") });
});

describe("values arrive exact", () => {
  test("every type, in both languages", async () => {
    const { rows } = await world.onBoth("FROM extremes | SORT id | LIMIT 10");
    expect(rows[0]).toEqual(
      expect.arrayContaining([
        9223372036854775807n,
        18446744073709551615n,
        4294967295,
        "2024-03-31T00:59:59.999999Z",
        "2024-01-01T00:00:00.123456789Z",
      ]),
    );
    await world.onBoth("SELECT * FROM extremes");
    const decimals = await world.onBoth(
      "SELECT wide::VARCHAR, sum(price)::VARCHAR FROM extremes WHERE id = 1 GROUP BY 1",
    );
    expect(decimals.rows).toEqual([["12345678901234567890.123456789012345678", "19.99"]]);
  });

  test("a sum past 64 bits", async () => {
    const { rows, statement } = await world.onBoth(
      'SELECT sum("Big")::VARCHAR, sum(u64)::VARCHAR FROM extremes WHERE id < 3',
    );
    expect(rows).toEqual([["18446744073709551613", "27670116110564327423"]]);
    expect(statement).toContain("sum(");
  });

  test("filters and aggregates at the edges of each type", async () => {
    const counts = {
      "Big == 9223372036854775806": 1,
      "u64 > 9223372036854775807::unsigned_long": 2,
      "u32 >= 2147483648": 2,
      "price == 0.1": 1,
      '@timestamp == "2024-03-31T00:59:59.999999Z"::date_nanos': 1,
      '@timestamp > "2024-03-31T00:59:59.999998001Z"::date_nanos': 1,
      '@timestamp <= "2024-03-31T00:59:59.999998999Z"::date_nanos': 2,
      'nanos < "2024-01-01T00:00:00.123456789Z"::date_nanos': 2,
      'millis < "1970-01-01"': 1,
      'day < "1500-03-01"': 1,
      '`Some Text` > "～"': 1,
      '`Some Text` LIKE "?"': 2,
      '`Some Text` LIKE "it\'s*100%_?*"': 1,
      "User.Id == 7": 1,
      "User.tags IS NULL": 3,
    };
    const measures = Object.keys(counts).map((condition, at) => `m${at} = COUNT(*) WHERE ${condition}`);
    const ends = ["u64", "u32", "f32", "price", "@timestamp", "day", "`Some Text`"].map((c) => `MIN(${c}), MAX(${c})`);
    const { rows, statement } = await world.onBoth(`FROM extremes | STATS ${[...measures, ...ends]} | LIMIT 1`);
    expect(rows[0].slice(0, measures.length)).toEqual(Object.values(counts));
    expect(statement).toContain("FILTER (WHERE");
  });
});

describe("NaN, infinity and minus zero count as in DuckDB", () => {
  beforeAll(async () => {
    const data = [1, Number.NaN, -0, 0, null, Number.POSITIVE_INFINITY, -2, 5e-324];
    const id = { name: "id", data: data.map((_, at) => at), type: "INT32" as const };
    // This writer leaves NaN out of the bounds, as most do.
    await world.addFiles("floats", {
      "a.parquet": pagedFile({ columnData: [id, { name: "d", data, type: "DOUBLE" }] }),
    });
  });

  test.each([
    ["SELECT id FROM floats WHERE d > 1", "is_nan"],
    ["FROM floats | WHERE d IN (0.0, 1.0) OR d < -1 | KEEP id | LIMIT 10", " IN (DOUBLE"],
    ["SELECT id FROM floats WHERE d <> 1 AND d < 'NaN'::DOUBLE", "<>"],
    ["SELECT min(d)::VARCHAR, max(d)::VARCHAR, sum(d)::VARCHAR FROM floats", "max("],
    ["SELECT count(*) FROM floats GROUP BY d", "GROUP BY"],
    ["SELECT d::VARCHAR, signbit(d), count(*) FROM floats GROUP BY ALL", "GROUP BY"],
    ["SELECT id FROM floats ORDER BY d DESC NULLS LAST, id LIMIT 2", "ORDER BY"],
    ["SELECT id FROM floats ORDER BY d NULLS FIRST, id LIMIT 3", "ORDER BY"],
  ])("%s", async (query, sent) => {
    expect((await world.onBoth(query)).statement).toContain(sent);
  });
});

describe("date buckets", () => {
  beforeAll(async () => {
    const minutesFrom = (start: string) =>
      `SELECT TIMESTAMP '${start}' + to_seconds(i * 45) + to_microseconds(1) AS t FROM range(5000) AS r(i)`;
    // Around 1970, clocks going back at 00:01 in Newfoundland, and forward in Paris at the end of a quarter.
    const select = ["1969-12-30 12:00", "2005-10-29 00:00", "2024-03-30 00:00"].map(minutesFrom).join(" UNION ALL ");
    await world.addFiles("times", { "a.parquet": await duckFile(`SELECT t, t::TIMESTAMP_MS AS m FROM (${select})`) });
  });

  test.each([
    ["UTC", "BUCKET(m, 5 hours)"],
    ["UTC", "BUCKET(m, 1 week)"],
    ["+05:07", "BUCKET(m, 1 day)"],
    ["America/St_Johns", "BUCKET(m, 1 day)"],
    ["Europe/Paris", "DATE_TRUNC(3 months, t)"],
  ])("in %s, %s", async (time_zone, bucket) => {
    const query = `FROM times | STATS n = COUNT(*), MIN(t), MAX(t) BY ${bucket} | LIMIT 1000`;
    const { rows, statement } = await world.onBoth(query, { time_zone });
    expect(rows.length).toBeGreaterThan(2);
    expect(statement).toContain("GROUP BY");
  });
});

test.each([
  ['LIKE "*paya*"', 1],
  ['NOT LIKE "*paya*"', 1],
  ['LIKE "x*paya*"', 1],
  ['LIKE "?*paya*"', 1],
])("text whose start repeats is found by %s", async (test, count) => {
  expect((await world.onBoth(`FROM fruit | WHERE s ${test} | STATS COUNT(*) | LIMIT 1`)).rows).toEqual([[count]]);
});

test("a row group whose pages are all ruled out does not hide the next", async () => {
  const rising = Array.from({ length: 2000 }, (_, at) => at);
  const column = (name: string, data: number[]) => ({ name, data: [...data, 1], type: "INT32", columnIndex: true });
  const columnData = [column("a", rising), column("b", rising.toReversed())];
  await world.addFiles("crossed", { "a.parquet": pagedFile({ columnData, rowGroupSize: 2000, pageSize: 1000 }) });
  expect((await world.onBoth("SELECT a, b FROM crossed WHERE a < 10 AND b < 10")).rows).toEqual([[1, 1]]);
});

test("files of different schemas, units and cases are each read as Sluice reads them", async () => {
  await world.addFiles(
    "drifted",
    {
      "a.parquet": await duckFile("SELECT 1 AS n, 'lower' AS name, TIMESTAMP_MS '2024-01-01 00:00:00.001' AS t"),
      "b.parquet": await duckFile(
        `SELECT 5000000000 AS n, 'upper' AS "Name", TIMESTAMP '2024-01-01 00:00:00.000999' AS t`,
      ),
    },
    { settings: { schema_resolution: "union_by_name" } },
  );
  const { rows } = await world.onBoth("FROM drifted | KEEP n, name, Name, t | SORT t | LIMIT 5");
  expect(rows).toEqual([
    [5_000_000_000, null, "upper", "2024-01-01T00:00:00.000999Z"],
    [1, "lower", null, "2024-01-01T00:00:00.001Z"],
  ]);
});

test("declared names and wider types apply, and so do warnings of drift", async () => {
  const properties = { size: { type: "double", path: "n" }, at: { type: "date", path: "t" }, gone: { type: "long" } };
  await world.addFiles(
    "declared",
    { "a.parquet": await duckFile("SELECT 3 AS n, TIMESTAMP '1969-12-31 23:59:59.999999' AS t") },
    { mappings: { properties } },
  );
  const { rows, warnings } = await world.onBoth(
    'FROM declared | WHERE size > 2.5 AND at == "1969-12-31T23:59:59.999Z" | KEEP size, at, gone | LIMIT 5',
  );
  expect(rows).toEqual([[3, "1969-12-31T23:59:59.999Z", null]]);
  expect(warnings.join()).toContain("gone");
});

test("a string that is not UTF-8 fails the query, as it does locally", async () => {
  const file = await duckFile("SELECT 'abcdef' AS s", "COMPRESSION uncompressed");
  file[file.indexOf("abcdef") + 1] = 0xff;
  await world.addFiles("garbled", { "a.parquet": file });
  for (const engine of ["local", "trino"]) {
    await expect(world.run("FROM garbled | LIMIT 5", engine)).rejects.toThrow(/UTF-?8/);
  }
});
