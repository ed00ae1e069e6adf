// Remembered results, learned filters and columnar copies at once, against the records and `pushdown: false`.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { pagedFile, times } from "../connectors/parquet/files.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startSluice, type TestSluice } from "../support/server.ts";
import { createBucket, deleteObject, describeS3, putObject, s3 } from "../support/services.ts";
import { Random } from "../tools/random.ts";

const MINUTE = 60_000;
const FILE_ROWS = 330;
/** The clocks of Berlin change on March 30, and those of Lord Howe by half an hour on April 6. */
const START = Date.UTC(2025, 2, 25);
const ZONES = ["UTC", "Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe"];
const TYPES = { id: "INT64", ts: "TIMESTAMP", request: "STRING", message: "STRING", code: "STRING" };
const COUNTS = ["splits_remembered", "splits_ruled_out", "files_from_copies"];

const iso = (minute) => new Date(START + minute * MINUTE).toISOString();

function recordsOf(slot, version, isFlawed = false) {
  const random = new Random(slot, version);
  return times(FILE_ROWS, (at) => slot * FILE_ROWS + at).map((id, at) => ({
    id,
    ts: iso(id),
    request: `r${id}v${version}`,
    message: at === 5 ? `Lost word${id}v${version}` : "all is well",
    code: isFlawed && at === 7 ? "n/a" : `${random.below(5)}`,
  }));
}

function encode(format, records) {
  if (format !== "parquet") return gzipSync(records.map((row) => JSON.stringify(row)).join("\n"));
  const cell = (row, name) => (name === "id" ? BigInt(row.id) : name === "ts" ? new Date(row.ts) : row[name]);
  const columnData = Object.entries(TYPES).map(([name, type]) => ({
    ...{ name, type },
    data: records.map((row) => cell(row, name)),
  }));
  return pagedFile({ columnData });
}

/** Each has new literals. Where `truth` is left out, `pushdown: false` is the only judge. */
function questionsOf(name, rows, random) {
  const [from, to] = [random.below(900), 13_000 + random.below(900)];
  const inRange = rows.filter(({ id }) => id >= from && id < to);
  const range = `FROM ${name} | WHERE ts >= "${iso(from)}" AND ts < "${iso(to)}"`;
  const [row, lost] = [random.pick(rows), random.pick(rows.filter(({ message }) => message.startsWith("Lost")))];
  const during = `WHERE ts >= '${iso(from)}' AND ts < '${iso(to)}'`;
  const ids = inRange.reduce((sum, { id }) => sum + id, 0);
  const late = inRange.filter(({ message }) => message !== "all is well").length;
  return [
    {
      query: `SELECT count(*), sum(id) FROM (SELECT * FROM ${name} UNION ALL SELECT * FROM ${name}) AS t ${during}`,
      truth: [[2 * inRange.length, 2 * ids]],
    },
    {
      query: `WITH t AS (SELECT * FROM ${name}) SELECT sum(id * 8 + 1), count(*) FILTER (message != 'all is well') FROM t ${during}`,
      truth: [[8 * ids + inRange.length, late]],
    },
    {
      query: `${range} | STATS SUM(id * 8), SUM(10 / TO_INTEGER(code)), PERCENTILE(LENGTH(message) / 7.0, 99.9) | LIMIT 1`,
    },
    { query: `${range} | STATS n = COUNT(*) BY at = BUCKET(ts, ${random.pick([1, 3])} hours) | SORT at | LIMIT 999` },
    { query: `${range} | STATS n = COUNT(*), c = COUNT_DISTINCT(code) BY at = BUCKET(ts, 1 day) | SORT at | LIMIT 99` },
    {
      query: `SELECT count(*), max(id) FROM ${name} WHERE ts >= '${iso(from)}' AND ts < '${iso(to)}'`,
      truth: [[inRange.length, inRange.at(-1).id]],
    },
    { query: `FROM ${name} | WHERE request == "${row.request}" | KEEP id | LIMIT 9`, truth: [[row.id]] },
    { query: `SELECT id, code FROM ${name} WHERE request IN ('${row.request}', 'none')` },
    {
      query: `FROM ${name} | WHERE MATCH(message, "${lost.message.slice(5)}") | STATS i = MAX(id) | LIMIT 1`,
      truth: [[lost.id]],
    },
  ];
}

describeS3("all that Sluice remembers", () => {
  let bucket: string;
  let server: TestSluice;
  const data_dir = scratchFolder();

  async function restart(cache = {}) {
    await server?.close();
    server = await startSluice({ settings: { data_dir, cache } });
  }

  async function ask(query, { pushdown = true, time_zone = "UTC" } = {}) {
    const [url, more] = query.startsWith("FROM") ? ["/_query", { time_zone }] : ["/_sql", {}];
    const request = { query, profile: true, settings: { pushdown }, ...more };
    const { status, body, warnings, text } = await server.request("POST", url, request, {
      "cache-control": "no-cache",
    });
    expect(status, text).toBe(200);
    const answer = { columns: body.columns, rows: body.values ?? body.rows, warnings: warnings.sort() };
    return { answer, source: body.profile.sources[0] };
  }

  const settle = () =>
    vi.waitFor(
      async () => expect((await server.request("GET", "/metrics")).text).toMatch(/^sluice_background_jobs 0$/m),
      {
        timeout: 60_000,
        interval: 15,
      },
    );

  async function dataset(name, format, count) {
    const files = new Map();
    const keyOf = (slot) => `${name}/${String(slot).padStart(3, "0")}.${format}`;
    const put = (slot, records) => files.set(slot, records) && putObject(bucket, keyOf(slot), encode(format, records));
    const define = (type) =>
      server.register("dataset", name, {
        data_source: "lake",
        resource: `s3://${bucket}/${name}/*.${format}`,
        mappings: { properties: { code: { type }, message: { type: "text" } } },
        settings: { error_mode: "null_field" },
      });
    await Promise.all([define("integer"), ...times(count, (slot) => put(slot, recordsOf(slot, 0)))]);
    return {
      put,
      define,
      remove: (slot) => files.delete(slot) && deleteObject(bucket, keyOf(slot)),
      rows: () => [...files].sort(([a], [b]) => a - b).flatMap(([, records]) => records),
    };
  }

  beforeAll(async () => {
    bucket = await createBucket();
    await restart();
    const settings = { endpoint: s3.endpoint, access_key: s3.accessKey, secret_key: s3.secretKey };
    await server.register("data_source", "lake", { type: "s3", settings });
  });
  afterAll(() => server.close());

  test.each([
    ["ndjson.gz", 70, COUNTS],
    // Too few to be copied.
    ["parquet", 45, COUNTS.slice(0, 2)],
  ])("%s: no change of files, mappings, zones or the cache changes an answer", async (format, files, used) => {
    const random = new Random(19, files, Number(process.env.SLUICE_TEST_SEED ?? 0));
    const name = `mixed${files}`;
    onTestFinished(() => restart());
    const { put, remove, define, rows } = await dataset(name, format, files);
    const slot = () => 1 + random.below(files - 2);
    const changes = [
      (step) => put(files + step, recordsOf(files + step, step)),
      (step, at = slot()) => put(at, recordsOf(at, step, true)),
      () => remove(slot()),
      (step) => {
        // The number of files depends on timing, and must not change the later questions.
        const random = new Random(step);
        const names = readdirSync(join(data_dir, "cache")).filter((each) => each.startsWith("made-"));
        for (const path of names.filter(() => random.oneIn(3)).map((each) => join(data_dir, "cache", each))) {
          if (random.oneIn(2)) rmSync(path, { force: true });
          else writeFileSync(path, readFileSync(path).reverse());
        }
      },
      () => restart(),
    ];
    const drastic = [() => define("keyword"), () => restart({ data_size: 600_000 })];
    for (let round = 0; round < 3; round++) {
      for (const { query } of questionsOf(name, rows(), random)) await ask(query);
      await settle();
    }
    const seen = new Set();
    // The first step changes nothing, since what a damaged cache still holds is a matter of timing.
    for (const [step, change] of [() => {}, ...random.shuffled(changes), ...random.shuffled(drastic)].entries()) {
      await change(step + 1);
      // One copy may hold all the files, and is then ruled out only by a value that none has.
      const absent = { query: `FROM ${name} | WHERE request == "r5x${step}" | KEEP id | LIMIT 9`, truth: [] };
      for (const { query, truth } of [absent, ...random.shuffled(questionsOf(name, rows(), random)).slice(0, 4)]) {
        const time_zone = random.pick(ZONES);
        const { answer, source } = await ask(query, { time_zone });
        if (truth) expect(answer.rows, query).toEqual(truth);
        else expect(answer.rows, query).toEqual((await ask(query, { time_zone, pushdown: false })).answer.rows);
        for (const count of COUNTS) if (source[count] > 0) seen.add(count);
      }
      await settle();
    }
    expect([...seen].sort()).toEqual(used.toSorted());
  });

  test("filters rule out copies, also beside a file that has none", async () => {
    const { put } = await dataset("searched", "ndjson.gz", 70);
    const search = (request) => ask(`FROM searched | WHERE request == "${request}" | KEEP id | LIMIT 9`);
    for (let round = 0; round < 5; round++) await search(`none${round}`).then(settle);
    await put(70, recordsOf(70, 0));
    for (const [request, rows, ruledOut] of [
      ["none", [], 1],
      ["r23101v0", [[23_101]], 1],
      ["r77v0", [[77]], 0],
    ]) {
      const { answer, source } = await search(request);
      expect([answer.rows, source.files_from_copies, source.splits_ruled_out ?? 0]).toEqual([rows, 70, ruledOut]);
    }
  });

  test.each(["ndjson.gz", "parquet"])("%s: an explanation counts copies as the profile does", async (format) => {
    const name = `explained${format.length}`;
    await dataset(name, format, 70);
    for (const [count, command] of [
      ["splits_remembered", "STATS SUM(id) BY code"],
      ["splits_ruled_out", 'WHERE request == "r5x" | KEEP id'],
    ]) {
      const query = `FROM ${name} | ${command} | LIMIT 9`;
      for (let round = 0; round < 5; round++) await ask(query).then(settle);
      const { source } = await ask(query);
      expect([source[count], source.files_from_copies]).toEqual([1, 70]);
      const { text } = await server.request("POST", "/_query/explain", { query });
      expect(text).toContain(`"${count}":1,"files_with_copies":70`);
    }
  });

  test.each(ZONES.slice(1))("hours in %s are remembered", async (time_zone) => {
    const name = `hours${ZONES.indexOf(time_zone)}`;
    const { rows } = await dataset(name, "parquet", 56);
    const hourOf = new Intl.DateTimeFormat("en-GB", { timeZone: time_zone, hour: "numeric", hourCycle: "h23" });
    const query = (from) =>
      `FROM ${name} | WHERE ts >= "${iso(from)}" | STATS n = COUNT(*), s = SUM(id) BY h = DATE_EXTRACT("hour_of_day", ts) | SORT h`;
    for (const from of [1, 2]) await ask(query(from), { time_zone });
    const expected = times(24, (hour) => [0, 0, hour]);
    for (const { id, ts } of rows().slice(3)) {
      const row = expected[Number(hourOf.format(new Date(ts)))];
      [row[0], row[1]] = [row[0] + 1, row[1] + id];
    }
    const { answer, source } = await ask(query(3), { time_zone });
    expect(answer.rows).toEqual(expected);
    expect(source.splits_remembered).toBeGreaterThan(50);
  });

  test.each([
    ["late", "id,n,m,late\n600,1,1,x"],
    ["130.csv", "PK\u0003\u0004 is no text"],
  ])("a filled LIMIT reports nothing of later files, whatever was read ahead or ruled out: %s", async (news, body) => {
    const name = `ahead${news.length}`;
    const [header, row] = ["id,n,m", (id) => `${id},1,1`];
    const bodies = times(60, (slot) => [header, ...times(20, (at) => row(slot * 20 + at))].join("\n"));
    bodies[20] += "\n419,bad,1";
    bodies[25] = "id,n\n500,1";
    bodies[30] = body;
    await Promise.all(bodies.map((text, slot) => putObject(bucket, `${name}/${100 + slot}.csv`, text)));
    await server.register("dataset", name, {
      data_source: "lake",
      resource: `s3://${bucket}/${name}/*.csv`,
      mappings: { properties: { n: { type: "long" }, m: { type: "long" } } },
      settings: { error_mode: "null_field", on_unreadable_file: "skip" },
    });
    const told = ["120.csv], line 22", "125.csv] has no column", news];
    for (let round = 0; round < 3; round++) {
      for (const [count, id] of [398, 498, 598, 698].entries()) {
        const { answer } = await ask(`FROM ${name} | WHERE id >= ${id} | LIMIT 2`);
        expect(answer.rows.map(([first]) => first)).toEqual([id, id + 1]);
        expect(told.filter((each) => JSON.stringify(answer).includes(each))).toEqual(told.slice(0, count));
        await settle();
      }
    }
  });
});
