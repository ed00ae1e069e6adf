// SQL that remembered results serve, against plain DuckDB over the same rows.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { afterAll, beforeAll, expect, test } from "vitest";
import { duckFile } from "../connectors/parquet/files.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startSluice, type TestSluice } from "../support/server.ts";
import { createBucket, describeS3, putObject, s3 } from "../support/services.ts";
import { Random } from "../tools/random.ts";

const TABLES = {
  hits: `SELECT TIMESTAMP '2025-03-01' + INTERVAL (i * 3) MINUTE AS ts, ['web', 'api', NULL][(1 + hash(i, 1) % 3)::INT] AS service,
    CASE WHEN i % 11 > 0 THEN (hash(i, 2) % 41)::BIGINT * 977 - 9000 END AS n, (hash(i, 3) % 37) / 7 - 2 AS x,
    ['1.1', 'nan', 'inf', '-2.7'][(1 + hash(i, 4) % 4)::INT]::DOUBLE AS odd FROM range(24576) AS numbers(i)`,
  // Shorter tables are joined as they are.
  many: `SELECT TIMESTAMP '2025-03-01' + INTERVAL (i // 1000) HOUR AS ts, ['web', 'api', 'db'][1 + i % 3] AS service,
    i % 5 AS size FROM range(1000000) AS numbers(i)`,
  sizes: "SELECT i AS size, 'size ' || i AS label FROM range(4) AS numbers(i)",
  teams: "FROM (VALUES ('web', 'core', 3), ('api', 'core', 5), ('api', 'edge', 8)) AS teams(service, team, staff)",
};

describeS3("remembered results in SQL", () => {
  let server: TestSluice;
  let duckDb: DuckDBConnection;
  const data_dir = scratchFolder();

  beforeAll(async () => {
    const bucket = await createBucket();
    server = await startSluice({ settings: { data_dir } });
    duckDb = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();
    await duckDb.run("SET TimeZone = 'UTC'");
    const settings = { endpoint: s3.endpoint, access_key: s3.accessKey, secret_key: s3.secretKey };
    await server.register("data_source", "lake", { type: "s3", settings });
    for (const [name, rows] of Object.entries(TABLES)) {
      await duckDb.run(`CREATE TABLE ${name} AS ${rows}`);
      await putObject(
        bucket,
        `${name}.parquet`,
        await duckFile(rows, `ROW_GROUP_SIZE ${name === "hits" ? 4096 : 180_224}`),
      );
      await server.register("dataset", name, { data_source: "lake", resource: `s3://${bucket}/${name}.parquet` });
    }
  });
  afterAll(() => server.close());

  /** Checks a run for each of three ranges, and gives the splits that were remembered for the last. */
  async function rememberedOf(template: string) {
    let remembered = 0;
    for (const minute of [11, 22, 33]) {
      const query = template.replace("$", `WHERE ts >= '2025-03-01 03:${minute}:00'`);
      const { body, text } = await server.request("POST", "/_sql", { query, profile: true });
      const truth = await duckDb.runAndReadAll(query);
      const rows = JSON.stringify(truth.getRowsJS(), (_, value) => {
        if (typeof value === "bigint") return Number(value);
        return typeof value === "number" && !Number.isFinite(value) ? `${value}` : value;
      });
      expect(body.rows, text).toEqual(JSON.parse(rows));
      expect(body.columns.map(({ name }) => name)).toEqual(truth.columnNames());
      remembered = body.profile.sources.find(({ name }) => ["hits", "many"].includes(name)).splits_remembered ?? 0;
    }
    return remembered;
  }

  test.each([
    "SELECT median(n), quantile_cont(n, 0.937), quantile_disc(n, [0, 0.3, 1]), count(*), sum(n) FROM hits $",
    "SELECT service AS s, quantile_cont(x, [0.013, 0.5, 0.99]), median(x * 3) FILTER (x > 0) FROM hits $ GROUP BY s ORDER BY s",
    "SELECT day(ts), count(DISTINCT n) FROM hits $ GROUP BY ALL HAVING median(n) > 9000 ORDER BY quantile(n, 0.7), 1",
    "SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY n), percentile_disc(0.1) WITHIN GROUP (ORDER BY n DESC) FROM hits $",
    "SELECT quantile_disc(odd, [0.1, 0.6, 0.9]), quantile_disc(odd, [-0.1, -0.4, -0.9]), quantile_cont(odd, [0.3, 0.6, 0.9]) FROM hits $",
    "SELECT service, quantile_cont(x, [-0.013, -0.5]), quantile_cont(n, -0.271) FROM hits $ GROUP BY ALL ORDER BY ALL",
    "SELECT dayofyear(ts), quantile_cont(n / 7, [0.063, 0.31, 0.937]), quantile_cont(n, 0.31), quantile_cont((n / 7)::FLOAT, 0.31)::DOUBLE, quantile_cont(n * 123456789012345, 0.31) FROM hits $ GROUP BY 1 ORDER BY 1",
    "SELECT median(n) FILTER (n > 1e9), quantile_cont(n, [0.5]) FILTER (n > 1e9) FROM hits $",
    "SELECT epoch(date_trunc('week', ts::TIMESTAMPTZ AT TIME ZONE 'Europe/Berlin')), sum(n) FROM hits $ GROUP BY 1 ORDER BY 1",
    "SELECT dayofyear(ts AT TIME ZONE 'UTC' AT TIME ZONE 'Australia/Lord_Howe'), count(*) FROM hits $ GROUP BY 1 ORDER BY 1",
    "SELECT team, count(*), sum(size) FROM many JOIN teams USING (service) $ AND staff > 3 GROUP BY team ORDER BY team",
    "SELECT team, count(*) FROM teams JOIN many USING (service) $ GROUP BY team ORDER BY team",
    "SELECT team, label, count(*) FROM many JOIN teams USING (service) JOIN sizes USING (size) $ GROUP BY ALL ORDER BY ALL",
    "SELECT team, median(size), median(staff) FROM many LEFT JOIN teams USING (service) $ GROUP BY team ORDER BY team",
    "SELECT service, count(*), sum(n) FROM (SELECT * FROM hits) AS virtual_table $ GROUP BY 1 ORDER BY 1",
    "WITH a AS (FROM hits), b AS (SELECT a.* EXCLUDE (x), 1 AS one FROM a WHERE service > 'a') SELECT day(ts), sum(one), max(n) FROM b $ GROUP BY 1 ORDER BY 1",
    "SELECT dayofyear(ts), count(DISTINCT service), sum(bits) FROM (SELECT ts AS at_, service, n * 8 FROM hits) AS t(ts, service, bits) $ GROUP BY 1 ORDER BY 1",
    "SELECT epoch(d), count(*) FROM (SELECT date_trunc('day', ts) AS d, * FROM (SELECT * FROM hits)) $ GROUP BY d ORDER BY d",
    "SELECT service, count(n), min(n) FROM (FROM hits UNION ALL FROM hits WHERE n > 0 UNION ALL FROM hits) $ GROUP BY 1 ORDER BY 1",
    "SELECT tier, day(ts), sum(n), avg(n) FROM (SELECT 'a' AS tier, ts, n FROM hits UNION ALL SELECT 'b', ts, size FROM many) $ GROUP BY ALL ORDER BY ALL",
    "SELECT count(*), sum(n) FROM (SELECT *, 'a' AS tier FROM hits UNION ALL SELECT *, 'b' FROM hits) $ AND tier = 'b'",
    "WITH u AS (FROM hits UNION ALL BY NAME FROM many) SELECT size, service, count(*) FROM u $ GROUP BY ALL ORDER BY ALL",
    "SELECT team, sum(size) FROM (SELECT * FROM many JOIN teams USING (service)) AS t $ GROUP BY 1 ORDER BY 1",
    "SELECT team, count(*) FROM (FROM many UNION ALL FROM many) AS t JOIN teams ON t.service = teams.service $ GROUP BY 1 ORDER BY 1",
    "SELECT day(ts), sum(n * 8), count(n * 8), min(3 - n), max(3 - n), sum(coalesce(n, 7) + 1) FROM hits $ GROUP BY 1 ORDER BY 1",
    "SELECT sum(CASE WHEN service = 'web' THEN n WHEN service = 'api' THEN -2 END), avg(n * length(service)) FROM hits $",
    "SELECT sum(CASE WHEN n >= 500 THEN 1 ELSE 0 END), count(*) FILTER (n >= 500), sum(n * n), sum(n * 1.5)::DOUBLE, sum(n / 4) FROM hits $",
    "SELECT n // 10000 AS k, count(*), sum(n % 7), count(nullif(service, 'web')), max(upper(service)) FROM hits $ GROUP BY k ORDER BY k",
    "SELECT service, sum(n * 8) FROM (FROM hits UNION ALL FROM hits) $ GROUP BY 1 ORDER BY 1",
  ])("serve %s", async (template) => {
    expect(await rememberedOf(template)).toBeGreaterThanOrEqual(5);
  });

  test.each([
    "SELECT median(service), median(n) FROM hits $",
    "SELECT service, median(n) FROM hits $ GROUP BY ROLLUP (service) ORDER BY ALL",
    "SELECT median(n), mode(n) FROM hits $",
  ])("are not used where each row must be seen: %s", async (template) => {
    expect(await rememberedOf(template)).toBe(0);
  });

  test.each([
    "SELECT day(t), sum(h) FROM (SELECT ts, ts AS t, minute(t) AS h FROM hits) $ GROUP BY 1 ORDER BY 1",
    "SELECT day(t), h, count(*) FROM (SELECT ts AS t, minute(t) AS h FROM hits $) GROUP BY ALL ORDER BY ALL",
    "SELECT day(ts), count(*) FROM (SELECT ts FROM (FROM hits) WHERE ts.minute() < 9) $ GROUP BY 1 ORDER BY 1",
    "SELECT day(ts), sum(minute(ts)) FROM hits $ GROUP BY 1 ORDER BY 1",
    "SELECT day(ts), count(*) FROM (SELECT ts FROM hits UNION ALL SELECT ts + INTERVAL 5 HOUR FROM hits) $ GROUP BY 1 ORDER BY 1",
    "SELECT day(ts), count(*) FROM (FROM hits) AS h JOIN sizes ON minute(ts) = size $ GROUP BY 1 ORDER BY 1",
    "SELECT count(*), sum(n) FROM (FROM hits UNION FROM hits) $",
    "SELECT count(*), sum(n) FROM (FROM hits ORDER BY ts LIMIT 9000) $",
    "SELECT count(*), sum(n) FROM (SELECT ts, n FROM hits UNION ALL SELECT ts, n / 4 FROM hits) $",
    "SELECT count(*), sum(n) FROM (SELECT * REPLACE (n + 1 AS n) FROM hits) $",
    "SELECT count(*), sum(n) FROM ((SELECT ts FROM hits UNION ALL BY NAME SELECT n, ts FROM hits) UNION ALL SELECT ts, n FROM hits) $",
    "WITH h AS MATERIALIZED (SELECT ts, n FROM hits $ AND n IN (SELECT 770 + i - i FROM range(2) AS r(i))) SELECT count(*) FROM h WHERE (n - 700)::UTINYINT > 3",
    "WITH h AS (FROM hits) SELECT count(*), (SELECT sum(n) FROM h) AS s FROM h $",
    "SELECT count(*), count(n) FROM teams LEFT JOIN (FROM hits $ AND n > 0) USING (service)",
  ])("leave the answer as it is where a subquery hides what is read: %s", async (template) => {
    await rememberedOf(template);
  });

  test("serve any range that ends in a long split", async () => {
    const random = new Random(19);
    for (let round = 0; round < 12; round++) {
      // Each row lies on a full hour, and a row group has 180 of those.
      const at = (hours) => `TIMESTAMP '2025-03-01' + INTERVAL ${hours * 60 + random.pick([0, 0, 1])} MINUTE`;
      const [from, to] = [1 + random.below(170), round < 8 ? 190 + random.below(160) : 1 + random.below(170)];
      const range = `ts ${random.pick([">", ">="])} ${at(from)} AND ts ${random.pick(["<", "<="])} ${at(to)}`;
      const query = `SELECT service, day(ts), count(*)::INT, sum(size)::INT FROM many WHERE ${range} GROUP BY ALL ORDER BY ALL`;
      const { body } = await server.request("POST", "/_sql", { query });
      expect(body.rows, query).toEqual(
        (await duckDb.runAndReadAll(query)).getRowsJS().map((row) => row.with(1, Number(row[1]))),
      );
    }
    const sheets = readdirSync(join(data_dir, "cache")).filter((name) => name.endsWith(".notes"));
    const isPieces = (name) => readFileSync(join(data_dir, "cache", name), "utf8").startsWith('[{"splits":[],');
    expect(sheets.some(isPieces)).toBe(true);
  });

  test("fail where a row would overflow, and only there", async () => {
    // The greatest n is 30,080.
    const sum = (factor) => `SELECT (sum(n * ${factor}) // 1000000000)::BIGINT AS s FROM hits $`;
    expect(await rememberedOf(sum(306_000_000_000_000))).toBeGreaterThanOrEqual(5);
    const query = sum(307_000_000_000_000).replace("$", "WHERE ts >= '2025-03-01 03:44:00'");
    expect((await server.request("POST", "/_sql", { query })).text).toMatch(/Overflow in multiplication/);
  });

  test.each([
    "STATS SUM(n * 8), AVG(8 * n), MIN(n * 8), MAX(n * 8) BY service",
    "EVAL big = n * 400000000000000 | STATS COUNT(big), MAX(big), MIN(big), AVG(big) BY d = BUCKET(ts, 1 day)",
    "STATS SUM(CASE(n >= 500, 1, 0)), COUNT(*) WHERE n % 2 == 0, COUNT(*) WHERE n > 9 BY k = n / 10000",
    'STATS SUM(100 / (n + 9000)), MAX(TO_UPPER(service)), COUNT(TO_INTEGER(service)) WHERE service == "web"',
    "EVAL m = n % 7 | STATS SUM(m), COUNT_DISTINCT(service), SUM(n / 4.0)",
    "STATS PERCENTILE(n / 7.0, 31), SUM(ABS(n)), COUNT(*) BY service",
    "LOOKUP JOIN teams ON service | WHERE staff > 3 | STATS SUM(n * 400000000000000 / 1000000), COUNT(n * 8) BY team",
  ])("serve ES|QL with the same rows and warnings: %s", async (commands) => {
    const ask = async (minute, pushdown) => {
      const query = `FROM hits | WHERE ts >= "2025-03-01T03:${minute}:00Z" | ${commands} | LIMIT 99`;
      const request = { query, profile: true, settings: { pushdown } };
      const { body, warnings, status, text } = await server.request("POST", "/_query", request);
      expect(status, text).toBe(200);
      return { answer: [body.values.sort(), warnings.sort()], sources: body.profile.sources };
    };
    for (const minute of [11, 22]) await ask(minute, true);
    const { answer, sources } = await ask(33, true);
    expect(answer).toEqual((await ask(33, false)).answer);
    expect(sources.find(({ name }) => name === "hits").splits_remembered).toBeGreaterThanOrEqual(5);
  });

  test.each([
    "day(ts AT TIME ZONE 'Asia/Kathmandu' AT TIME ZONE 'Europe/Berlin')",
    "day(ts AT TIME ZONE 'Europe/Berlin')",
    "hour(ts::TIMESTAMPTZ AT TIME ZONE 'Europe/Berlin')",
    "day(ts::TIMESTAMPTZ AT TIME ZONE 'Europe/Berlin') + day(ts::TIMESTAMPTZ AT TIME ZONE 'Asia/Tokyo')",
    "day(ts::TIMESTAMPTZ AT TIME ZONE 'Europe/Berlin') + day(ts)",
  ])("of a zone's days do not serve %s", async (key) => {
    expect(await rememberedOf(`SELECT ${key} AS k, count(*) FROM hits $ GROUP BY k ORDER BY k`)).toBeLessThan(3);
  });
});
