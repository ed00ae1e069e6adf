// SQL in a time zone, against Intl over the records, against ES|QL, and against DuckDB with the zone on its connection.
import { DuckDBInstance } from "@duckdb/node-api";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createIndex, describeS3, describeSearch } from "../../support/services.ts";
import { startWorld, type World } from "../federation/world.ts";

const [MINUTE, DAY] = [60_000, 86_400_000];
/** Around each change of the clocks in 2025 of the zones below, and one in 1965. */
const CHANGES = ["2025-03-09", "2025-03-30", "2025-04-05", "2025-10-04", "2025-10-26", "2025-11-02", "1965-10-31"];
const TIMES = CHANGES.flatMap((day) =>
  Array.from({ length: 150 }, (_, at) => Date.parse(day) - DAY + at * 23 * MINUTE),
);
const ZONES = ["Europe/Berlin", "America/Havana", "Australia/Lord_Howe", "Asia/Kathmandu", "-03:30"];

const formats = new Map<string, Intl.DateTimeFormat>();

/** As `2025-10-26 02:30:00 +01:00`. */
function shown(instant: number, timeZone: string): string {
  if (timeZone === "-03:30") return shown(instant - 210 * MINUTE, "UTC").slice(0, 20) + timeZone;
  const options = { timeZone, timeZoneName: "longOffset", hourCycle: "h23" } as const;
  const fields = {
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
  } as const;
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat("sv-SE", { ...options, ...fields });
  formats.set(timeZone, format);
  return format.format(instant).replace("GMT", "").replace("−", "-");
}
const iso = (instant: number, zone: string): string => shown(instant, zone).replace(" ", "T").replace(" ", ".000");

function counts(keys: readonly (string | number)[]): [string | number, number][] {
  const found = new Map<string | number, number>();
  for (const key of keys) found.set(key, (found.get(key) ?? 0) + 1);
  return [...found].sort();
}

describeS3("SQL in a time zone", () =>
  describeSearch("over a lake and a cluster", () => {
    let world: World;
    const post = (query: string, time_zone?: string, extra?: object, path = "/_sql") =>
      world.sluice.request("POST", path, { query, time_zone, profile: true, ...extra });
    async function ask(query: string, zone?: string, extra?: object, path?: string) {
      const { status, body, text } = await post(query, zone, extra, path);
      if (status !== 200) throw new Error(`${query}\n${text}`);
      return body;
    }
    const rows = async (query: string, zone?: string, extra?: object) => (await ask(query, zone, extra)).rows;

    beforeAll(async () => {
      world = await startWorld();
      const documents = TIMES.map((time, id) => ({ id, ts: new Date(time).toISOString() }));
      const resource = await createIndex({
        mappings: { properties: { id: { type: "long" }, ts: { type: "date" } } },
        documents,
      });
      await world.sluice.register("dataset", "hot", { data_source: "search", resource });
      await world.addDataset(
        "cold",
        `SELECT i AS id, epoch_ms([${TIMES}][i + 1]) AS ts, ts::TIMESTAMP_NS AS fine, ts::DATE AS day, i // 150 AS part FROM range(${TIMES.length}) t(i)`,
      );
    });
    afterAll(() => world.close());

    test.each(ZONES)("shows each record as the clocks of %s do", async (zone) => {
      const query = `SELECT ts, fine, ts::DATE, ts::VARCHAR, strftime(fine, '%Y-%m-%d %H:%M:%S'), extract(hour FROM ts), ts.minute() FROM cold ORDER BY id`;
      expect(await rows(query, zone)).toEqual(
        TIMES.map((time) => {
          const clock = shown(time, zone).slice(0, 19);
          const parts = [clock.slice(11, 13), clock.slice(14, 16)].map(Number);
          return [iso(time, zone), iso(time, zone), clock.slice(0, 10), clock, clock, ...parts];
        }),
      );
    });

    test.each(ZONES)("groups and filters by the days and hours of %s", async (zone) => {
      const clocks = TIMES.map((time) => shown(time, zone));
      const recent = clocks.filter((clock) => clock >= "2025");
      for (const [table, pushdown] of [
        ["hot", true],
        ["cold", true],
        ["cold", false],
      ] as const) {
        const found = async (query: string) => (await rows(query, zone, { settings: { pushdown } })).sort();
        expect(await found(`SELECT ts::DATE, count(*) FROM ${table} GROUP BY 1`)).toEqual(
          counts(clocks.map((each) => each.slice(0, 10))),
        );
        expect(await found(`SELECT hour(ts), count(*) FROM ${table} WHERE ts >= '2025-01-01' GROUP BY ALL`)).toEqual(
          counts(recent.map((each) => Number(each.slice(11, 13)))),
        );
        for (const day of ["2025-03-09", "2025-10-26", "2025-11-02"]) {
          const conditions = [
            `ts >= '${day}' AND ts < DATE '${day}' + INTERVAL 1 DAY`,
            `ts::DATE = '${day}'`,
            `date_trunc('day', ts) = DATE '${day}'`,
          ];
          const query = conditions.map((each) => `(SELECT count(*) FROM ${table} WHERE ${each})`);
          const count = clocks.filter((each) => each.startsWith(day)).length;
          expect(await found(`SELECT ${query}`)).toEqual([conditions.map(() => count)]);
        }
      }
    });

    test.each(ZONES)("agrees with ES|QL in %s", async (zone) => {
      const pairs = [
        ...["minute", "hour", "day", "week", "month", "year"].map((unit) => [
          `date_trunc('${unit}', ts)`,
          `DATE_TRUNC(1 ${unit}, ts)`,
        ]),
        ...["30 minutes", "3 hours", "1 day"].map((width) => [
          `time_bucket(INTERVAL '${width}', ts)`,
          `DATE_TRUNC(${width}, ts)`,
        ]),
        ["date_trunc(['hour', 'hour'][id % 2 + 1], fine)", "DATE_TRUNC(1 hour, ts)"],
        ["ts + INTERVAL 1 DAY", "ts + 1 day"],
        ["fine - INTERVAL '1 month 2 hours'", "ts - 1 month - 2 hours"],
        ["ts + INTERVAL 24 HOUR", "ts + 24 hours"],
        ["(ts::DATE || ' 02:15')::TIMESTAMP", `TO_DATETIME(CONCAT(DATE_FORMAT("yyyy-MM-dd", ts), "T02:15"))`],
      ];
      const made = pairs.map(([, each], at) => `c${at} = ${each}`);
      const { values } = await ask(`FROM cold | SORT id | LIMIT 2000 | EVAL ${made} | KEEP c*`, zone, {}, "/_query");
      expect(await rows(`SELECT ${pairs.map(([each]) => each)} FROM cold ORDER BY id`, zone)).toEqual(values);
    });

    test("agrees with a DuckDB whose connection has the zone, away from the hour that happens twice", async () => {
      const plain = await (await DuckDBInstance.create()).connect();
      await plain.run("SET TimeZone = 'Asia/Kolkata'");
      const expressions = [
        ...[
          "year",
          "quarter",
          "week",
          "yearweek",
          "isodow",
          "dayname",
          "monthname",
          "last_day",
          "date",
          "julian",
          "epoch",
          "timezone",
          "timezone_hour",
          "timezone_minute",
        ].map((name) => `${name}(t)`),
        "date_part(unit, t)",
        "date_part(['year', 'hour'], t)",
        "date_part('timezone', t)",
        "date_trunc(unit, t)",
        "date_trunc('decade', t)",
        "strftime(t, '%d %H:%M %z %%z %Z')",
        "t::VARCHAR",
        "t::TIMETZ",
        "'at ' || t",
        "concat(t, 1)",
        "date_diff('day', t, '2025-02-01')",
        "date_diff('month', d, t)",
        "date_sub('day', t, t + INTERVAL 49 HOUR)",
        "date_diff(unit, t, t + INTERVAL 3 HOUR)",
        "age(t, TIMESTAMPTZ '2020-03-01')",
        "t - d",
        "t > d",
        "t = '2025-01-01 01:30'",
        "t IN ('2025-01-01 01:30', '2020-01-01')",
        "coalesce(d, t)",
        "greatest(d, t)",
        "CASE WHEN t IS NULL THEN t ELSE d END",
        "[t, d]",
        "d::TIMESTAMPTZ",
        "TRY_CAST(unit AS TIMESTAMPTZ)",
        "(d || ' 10:00+02')::TIMESTAMPTZ",
        "'2025/01/02'::TIMESTAMPTZ",
        "make_timestamptz(2025, 1, 2, 3, 4, 5)",
        "strptime('02.01.2025', '%d.%m.%Y')::TIMESTAMPTZ",
        "list_transform([t], lambda x: hour(x))",
        "generate_series(t, t + INTERVAL 2 MONTH, INTERVAL 1 MONTH)",
        "date_add(t, INTERVAL 2 MONTH)",
        "(SELECT max(x) FROM generate_series(d, t + INTERVAL 3 DAY, INTERVAL 1 DAY) s(x))",
        "hour(t AT TIME ZONE 'Asia/Tokyo')",
        "TIMESTAMP '2025-01-01 12:00' AT TIME ZONE 'Asia/Tokyo'",
        "time_bucket(INTERVAL 1 DAY, t, 'Asia/Tokyo')",
        "'infinity'::TIMESTAMPTZ + INTERVAL 1 DAY",
        "date_trunc('hour', NULL::TIMESTAMPTZ)",
      ];
      const from = "FROM (SELECT to_timestamp(1735675200) AS t, DATE '2025-01-01' AS d, 'month' AS unit)";
      const asText = (each: string): string =>
        /^\[t|^generate/.test(each) ? `list_transform(${each}, lambda y: y::VARCHAR)::VARCHAR` : `(${each})::VARCHAR`;
      const statement = `SELECT ${expressions.map(asText)} ${from}`;
      const named = (row: readonly unknown[] = []) =>
        Object.fromEntries(expressions.map((each, at) => [each, row[at]]));
      expect(named((await rows(statement, "Asia/Kolkata"))[0])).toEqual(
        named((await plain.runAndReadAll(statement)).getRows()[0]),
      );
    });

    test.each([
      ["TIMESTAMP '2025-10-26 02:30'", "2025-10-26T02:30:00.000+02:00"],
      ["TIMESTAMP '2025-03-30 02:30'", "2025-03-30T03:30:00.000+02:00"],
      ["make_timestamp(2025, 10, 26, 2, 30, 0)", "2025-10-26T02:30:00.000+02:00"],
      ["'2025-10-26T01:30:00Z'::TIMESTAMP", "2025-10-26T02:30:00.000+01:00"],
      ["'2025-06-01T22:30:00Z'::DATE", "2025-06-02"],
      ["'2025-06-01 23:59:59.999999999'::TIMESTAMP_NS", "2025-06-01T23:59:59.999999999+02:00"],
      ["date_trunc('day', '2025-06-01 23:59:59.999999999'::TIMESTAMP_NS)", "2025-06-01T00:00:00.000+02:00"],
      ["TIMESTAMP '1850-01-01'", "1850-01-01T00:00:00.000+00:53:28"],
      ["strftime('%H', to_timestamp(0))", "01"],
      ["to_timestamp(0) IN (SELECT DATE '1970-01-01' + TIME '01:00')", true],
      ["{times: [epoch_ms(0)]}", { times: ["1970-01-01T01:00:00.000+01:00"] }],
      ["'infinity'::TIMESTAMP", "infinity"],
      ["hour(TIMESTAMPTZ '2025-03-29 17:30Z' AT TIME ZONE 'Asia/Tokyo')", 2],
      ["date_format(at_timezone(TIMESTAMPTZ '2025-03-29 17:30Z', 'Asia/Tokyo'), '%H:%i')", "02:30"],
      ["format_datetime(from_unixtime(0), 'K:mm')", "1:00"],
      ["format_datetime(from_unixtime(0), 'HH:mm ZZ')", "01:00 +01:00"],
      ["to_iso8601(from_unixtime(0))", "1970-01-01T01:00:00.000+01:00"],
      ["date_parse('2025-06-01 10', '%Y-%m-%d %H')", "2025-06-01T10:00:00.000+02:00"],
      ["parse_datetime('2025-06-01 10 +00', 'yyyy-MM-dd HH Z')", "2025-06-01T12:00:00.000+02:00"],
      [
        "[from_iso8601_timestamp('2025-06-01T10'), from_iso8601_timestamp('2025-06-01T10Z')]",
        ["2025-06-01T10:00:00.000+02:00", "2025-06-01T12:00:00.000+02:00"],
      ],
      ["with_timezone(TIMESTAMP '2025-06-01 12:00', 'Asia/Tokyo')", "2025-06-01T05:00:00.000+02:00"],
      [
        "[date_add('day', 1, TIMESTAMP '2025-03-30'), date_add('d' || 'ay', 1, TIMESTAMP '2025-03-30')]",
        Array(2).fill("2025-03-31T00:00:00.000+02:00"),
      ],
      ["[day_of_week(TIMESTAMP '2025-06-02'), to_unixtime(DATE '1970-01-01')]", [1, -3600]],
      ["hour(TIMESTAMP '2025-03-30 02:30')", 3],
      ["('2025-06-01' || ' 12:00')::TIMESTAMP AT TIME ZONE 'Asia/Tokyo'", "2025-06-01T05:00:00.000+02:00"],
      ["hour(('2025-06-01' || ' 12:00Z')::TIMESTAMP)", 14],
      ["current_timezone()", "Europe/Berlin"],
      [
        "(SELECT list(range) FROM range(DATE '2025-03-30', DATE '2025-04-01', INTERVAL 1 DAY))",
        ["2025-03-30T00:00:00.000+01:00", "2025-03-31T00:00:00.000+02:00"],
      ],
      ["(SELECT count(*) FROM range(DATE '2025-03-30', DATE '2025-03-31', INTERVAL 1 HOUR))", 23],
      ["(SELECT count(DISTINCT t) FROM (SELECT DATE '2025-06-01' AS t UNION ALL SELECT TIMESTAMP '2025-06-01'))", 1],
      ["(SELECT count(*) FROM (SELECT DATE '2025-06-01' AS t) JOIN (SELECT TIMESTAMP '2025-06-01' AS u) ON t = u)", 1],
      [
        "(SELECT list(t) FROM (SELECT DATE '2025-06-01' AS t UNION SELECT TIMESTAMP '2025-06-01' UNION ALL SELECT TIMESTAMP '2025-06-01'))",
        Array(2).fill("2025-06-01T00:00:00.000+02:00"),
      ],
      [
        "EXISTS ((SELECT DATE '2025-06-01' UNION ALL SELECT TIMESTAMP '2025-06-01') EXCEPT SELECT TIMESTAMP '2025-06-01')",
        false,
      ],
      ["TIMESTAMP '2025-06-01' IN (SELECT DATE '2025-06-01' UNION ALL SELECT TIMESTAMP '2025-07-01')", true],
      ["TIMESTAMP '2025-06-01' IN [DATE '2025-06-01', TIMESTAMP '2025-07-01']", true],
    ])("gives %s in Berlin", async (expression, expected) => {
      expect(await rows(`SELECT ${expression}`, "Europe/Berlin")).toEqual([[expected]]);
    });

    test("writes no offset as Z, as ES|QL and Athena do", async () => {
      const query = "SELECT TIMESTAMP '2025-01-01', to_iso8601(from_unixtime(1735689600))";
      expect(await rows(query, "Europe/London")).toEqual([Array(2).fill("2025-01-01T00:00:00.000Z")]);
    });

    test("tells today's date by the zone, but by UTC within a view", async () => {
      await world.sluice.register("view", "dated", {
        language: "sql",
        query:
          "SELECT id, ts, hour(ts) AS h, current_date AS today, now() AS moment FROM cold WHERE ts >= '2025-10-26'",
      });
      // At any moment, one of them is on another date than UTC.
      for (const zone of ["Pacific/Kiritimati", "Etc/GMT+12"]) {
        const [[at, ...found]] = await rows(
          `SELECT epoch_ms(moment), current_date, today, ts, h FROM dated ORDER BY ts LIMIT 1`,
          zone,
        );
        const first = Math.min(...TIMES.filter((time) => time >= Date.parse("2025-10-26")));
        expect(found).toEqual([shown(at, zone).slice(0, 10), shown(at, "UTC").slice(0, 10), iso(first, zone), 0]);
      }
    });

    test("keeps the names and the types of the columns, and binds aliases and groups", async () => {
      const query = `SELECT date_trunc('day', ts), ts::DATE AS d, d + INTERVAL 1 DAY, min(fine) + INTERVAL 1 DAY, current_date FROM cold GROUP BY 1, 2
        HAVING date_trunc('day', ts) > '2025-10-26' AND d + INTERVAL 1 DAY < '2025-10-29' ORDER BY hour(date_trunc('day', ts))`;
      const [utc, zoned] = [await ask(query), await ask(query, "Europe/Berlin")];
      expect(zoned.columns).toEqual(utc.columns);
      expect(zoned.rows.map((row: unknown[]) => row.slice(0, 2))).toEqual([
        ["2025-10-27T00:00:00.000+01:00", "2025-10-27"],
      ]);
    });

    describe("asks little of its sources", () => {
      test.each([
        "ts >= '2025-10-26' AND ts < '2025-10-27'",
        "ts::DATE = DATE '2025-10-26'",
        "ts BETWEEN DATE '2025-10-27' - INTERVAL 1 DAY AND date_trunc('day', TIMESTAMP '2025-10-26 12:00') + INTERVAL 1 DAY",
        "ts >= current_date - INTERVAL 300 MONTH AND ts > now() - INTERVAL 9000 DAY",
      ])("a histogram where %s stays in the cluster", async (condition) => {
        for (const key of ["date_trunc('day', ts)", "time_bucket(INTERVAL 3 HOUR, ts)", "strftime(ts, '%Y-%m')"]) {
          const { sources } = await ask(
            `SELECT ${key}, count(*) FROM hot WHERE ${condition} GROUP BY 1`,
            "Asia/Kolkata",
            { profile: undefined },
            "/_sql/explain",
          );
          expect(JSON.stringify(sources[0].asked), key).toMatch(/date_histogram/);
          expect(JSON.stringify(sources[0].asked), key).toMatch(/"range"/);
          expect(sources[0].local).toEqual([]);
        }
      });

      test.each([
        "date_trunc('day', ts) = '2025-10-26'",
        "strftime(fine, '%Y-%m-%d') = '2025-10-26'",
        "ts + INTERVAL 1 DAY BETWEEN '2025-10-27' AND '2025-10-28'",
      ])("%s skips the other files", async (condition) => {
        const { profile } = await ask(`SELECT sum(id) FROM cold WHERE ${condition}`, "Europe/Berlin");
        expect(profile.sources[0].row_groups).toEqual({ kept: 1, total: 7 });
      });

      test("a histogram is remembered for its own zone only", async () => {
        const [start, count] = [Date.parse("2025-10-25"), 20_000];
        await world.addDataset(
          "dense",
          `SELECT epoch_ms(${start} + i * 10000) AS ts, i // 5000 AS part FROM range(${count}) t(i)`,
        );
        for (const zone of ["Europe/Berlin", "Asia/Kathmandu"]) {
          const hours = counts(Array.from({ length: count }, (_, at) => shown(start + at * 10_000, zone).slice(8, 13)));
          let remembered = 0;
          for (const minute of [11, 22, 33]) {
            const { rows: found, profile } = await ask(
              `SELECT strftime(date_trunc('hour', ts), '%d %H'), count(*) FROM dense WHERE ts >= '2025-01-01 00:${minute}' GROUP BY 1`,
              zone,
            );
            expect(found.sort()).toEqual(hours);
            remembered = profile.sources[0].splits_remembered;
          }
          expect(remembered).toBeGreaterThanOrEqual(4);
        }
      });
    });

    test("keeps the zones of requests that run at once apart, and takes one from the settings", async () => {
      const query = "SELECT min(ts) FROM cold WHERE ts > epoch_ms(0)";
      const answers = await Promise.all([
        ...ZONES.map((zone) => rows(query, "Asia/Tokyo", { settings: { time_zone: zone } })),
        rows(query),
      ]);
      const first = TIMES[0] as number;
      expect(answers.flat(2)).toEqual([...ZONES.map((zone) => iso(first, zone)), new Date(first).toISOString()]);
    });

    test("refuses what is no zone, and tells a statement's own error at its place", async () => {
      expect((await post("SELECT 1", "Mars/Olympus")).text).toContain("Invalid [time_zone] [Mars/Olympus]");
      const { status, text } = await post("SELECT date_trunc('junk', ts) FROM cold", "Europe/Berlin");
      expect([status, text]).toEqual([400, expect.stringContaining("junk")]);
      const joined = "FROM cold JOIN (SELECT ts AS day FROM hot) USING (day)";
      expect((await post(joined, "Europe/Berlin")).text).toContain("join a DATE to a timestamp with ON");
      const query = "SELECT hour(ts + INTERVAL 1 DAY), year(nope) FROM cold";
      expect((await post(query, "Europe/Berlin")).body.error.reason).toBe((await post(query)).body.error.reason);
    });
  }),
);
