import { describe, expect, test } from "vitest";
import { duckFile } from "../connectors/parquet/files.ts";
import { localLake } from "../support/local-lake.ts";

const { server, dataset, esql, sql } = await localLake();

const DAYS = ["2025-10-25", "2025-10-26", "2025-10-27"];
const folders = (name = (day: string) => day) =>
  Object.fromEntries(DAYS.map((day, id) => [`d=${name(day)}/a.csv`, `id\n${id}\n`]));
const declared = (format?: string) => ({ mappings: { properties: { d: { type: "date", format } } } });

const parquet = await dataset({
  "a.parquet": await duckFile("SELECT i::INT AS id, DATE '2025-10-25' + i::INT AS d FROM range(3) t(i)"),
});
await server.register("view", "viewed", { query: `FROM ${parquet} | KEEP id, d` });
const plainFolders = await dataset(folders());
const KNOWN = {
  "a Parquet DATE": parquet,
  "a view of one": "viewed",
  "a date partition": await dataset(folders(), declared()),
  "a date partition with a format": await dataset(
    folders((day) => day.replaceAll("-", "")),
    declared("yyyyMMdd"),
  ),
  "a partition of text": plainFolders,
};
const ndjson = await dataset({ "a.ndjson": DAYS.map((d, id) => JSON.stringify({ id, d })).join("\n") });
const csv = await dataset({ "a.csv": `id,d\n${DAYS.map((day, id) => `${id},${day}\n`).join("")}` });

describe.each(["Europe/Berlin", "America/New_York"])("in %s", (time_zone) => {
  const inEsql = (from: string, where: string, pushdown = true) =>
    esql(`FROM ${from} | WHERE ${where} | KEEP id | SORT id`, { time_zone, settings: { pushdown } });
  const inSql = (from: string, where: string, pushdown = true) =>
    sql(`SELECT id FROM ${from} WHERE ${where} ORDER BY id`, { time_zone, settings: { pushdown } });
  const found = (...ids: number[]) => ({ rows: ids.map((id) => [id]), warnings: [] });

  test.each(Object.entries(KNOWN))("%s has its own day", async (_, source) => {
    for (const pushdown of [true, false]) {
      for (const [where, ids] of [
        ['d == "2025-10-26"', [1]],
        ['d >= "2025-10-26"', [1, 2]],
        ['"2025-10-26" >= d', [0, 1]],
        ['d IN ("2025-10-25", "2025-10-27")', [0, 2]],
      ] as const) {
        expect(await inEsql(source, where, pushdown), where).toMatchObject(found(...ids));
        const statement = where.replaceAll('"', "'").replace("==", "=");
        expect(await inSql(source, statement, pushdown), statement).toMatchObject(found(...ids));
      }
      for (const where of ['KQL("d: 2025-10-26")', 'KQL("d > 2025-10-25 and d <= 2025-10-26")', 'd : "2025-10-26"'])
        expect(await inEsql(source, where, pushdown), where).toMatchObject(found(1));
    }
    const cast = await sql(`SELECT d::DATE FROM ${source} ORDER BY id`, { time_zone });
    expect(cast.rows.flat()).toEqual(DAYS);
  });

  test("days stay days through a union, RENAME and BY", async () => {
    const from = `${parquet}, ${KNOWN["a date partition"]} | RENAME d AS day | STATS id = SUM(id) BY day`;
    expect(await inEsql(from, 'day == "2025-10-26"')).toMatchObject(found(2));
  });

  test("a date partition is still skipped", async () => {
    const broken = await dataset(
      { ...folders(), "d=2025-10-28/a.csv": "id\nx\n" },
      {
        mappings: { properties: { d: { type: "date" }, id: { type: "integer" } } },
      },
    );
    expect(await inEsql(broken, 'd == "2025-10-26"')).toMatchObject(found(1));
    expect(await inSql(broken, "d = '2025-10-26'")).toMatchObject(found(1));
    await expect(inSql(broken, "id >= 0")).rejects.toThrow();
  });

  test.each([
    ["NDJSON", ndjson],
    ["CSV", csv],
  ])("days that a sample of %s shows give a warning, whose advice works", async (_, source) => {
    const warned = { rows: [], warnings: [expect.stringMatching(/\[d\] has days without a time.*T00:00:00Z/)] };
    expect(await inEsql(source, 'd == "2025-10-26"')).toMatchObject(warned);
    expect(await inEsql(`${source}, ${parquet}`, 'd == "2025-10-26"')).toMatchObject(warned);
    expect(await inSql(source, "d = '2025-10-26'")).toMatchObject(warned);
    expect(await inSql(source, "d = DATE '2025-10-26'")).toMatchObject(warned);
    expect((await sql(`SELECT d::DATE FROM ${source}`, { time_zone })).warnings).toEqual(warned.warnings);
    expect(await inEsql(source, 'd == "2025-10-26T00:00:00Z"')).toMatchObject(found(1));
    expect(await inSql(source, "d = '2025-10-26T00:00:00Z'")).toMatchObject(found(1));
  });

  test("beside times, a day starts on the zone's clock", async () => {
    const times = ["2025-10-25T21:00:00Z", "2025-10-25T23:00:00Z", "2025-10-26T01:00:00Z", "2025-10-26T05:00:00Z"];
    const expected = time_zone === "Europe/Berlin" ? found(1, 2, 3) : found(3);
    const inFile = await dataset({ "a.ndjson": times.map((d, id) => JSON.stringify({ id, d })).join("\n") });
    const hourly = Object.fromEntries(times.map((time, id) => [`d=${time.slice(0, 13)}/a.csv`, `id\n${id}\n`]));
    for (const source of [inFile, await dataset(hourly, declared())]) {
      expect(await inEsql(source, 'd >= "2025-10-26"')).toMatchObject(expected);
      expect(await inSql(source, "d >= '2025-10-26'")).toMatchObject(expected);
    }
  });
});

test.each(["a view of one", "a date partition"] as const)(
  "SQL in a zone groups, sorts and joins %s as DATE",
  async (kind) => {
    const from = KNOWN[kind];
    for (const pushdown of [true, false]) {
      const rows = async (query: string) =>
        (await sql(query, { time_zone: "America/New_York", settings: { pushdown } })).rows.flat();
      expect(await rows(`SELECT d, count(*) FROM ${from} GROUP BY d ORDER BY d`)).toEqual(
        DAYS.flatMap((day) => [day, 1]),
      );
      expect(await rows(`SELECT min(d), max(d) FROM ${from}`)).toEqual([DAYS[0], DAYS[2]]);
      expect(await rows(`SELECT d FROM ${from} ORDER BY d DESC LIMIT 1`)).toEqual([DAYS[2]]);
      expect(await rows(`SELECT a.id FROM ${from} a JOIN ${parquet} b USING (d) WHERE b.id = 1`)).toEqual([1]);
    }
  },
);

test("a late folder with a time keeps it", async () => {
  const days = Array.from({ length: 1200 }, (_, at) => new Date(Date.UTC(2020, 0, 1 + at)).toISOString().slice(0, 10));
  const files = [...days, "2023-01-05T10"].map((name, id) => [`d=${name}/a.csv`, `id\n${id}\n`]);
  const source = await dataset(Object.fromEntries(files), declared());
  const { rows } = await sql(`SELECT d FROM ${source} WHERE d > '2023-01-05' AND d < '2023-01-06'`, {
    time_zone: "+01:00",
  });
  expect(rows.flat()).toContain("2023-01-05T11:00:00.000+01:00");
});

test("in UTC, nothing is warned of and a date partition is a TIMESTAMP", async () => {
  const found = { rows: [[1]], warnings: [] };
  expect(await esql(`FROM ${ndjson} | WHERE d == "2025-10-26" | KEEP id`)).toMatchObject(found);
  expect(await sql(`SELECT id FROM ${ndjson} WHERE d = '2025-10-26'`, { time_zone: "UTC" })).toMatchObject(found);
  expect((await sql(`SELECT d FROM ${KNOWN["a date partition"]}`)).types).toEqual(["TIMESTAMP"]);
});
