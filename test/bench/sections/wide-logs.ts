import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { SLUICE_AS_BUILT } from "../../support/programs.ts";
import type { Bench, Section } from "../bench.ts";
import { uploadFolder } from "../data/bucket.ts";
import { askCluster } from "../data/indices.ts";
import { dataName } from "../data/tables.ts";
import { ARCHIVE_DAYS, HOT_DAYS, indexWideLogs, wideLogs } from "../data/wide-logs.ts";
import { LANGUAGES, type Language, type Sluice } from "../engines/sluice.ts";
import { timed } from "../measure/machine.ts";
import { figure, table, times, verdict } from "../measure/markdown.ts";
import { type Contender, medianMs, type Run, type Timing } from "../measure/race.ts";
import { untilLearned } from "./learned.ts";

const RUNS_IN_ROUND = 4;

interface Texts {
  readonly esql: string;
  readonly sql: string;
}

/** The index is `hot`, the archive `wide_archive`, and the tiered view over both `logs`. */
export async function startWideLogs(
  bench: Bench,
): Promise<{ sluice: Sluice; url: string; dayStart(day: number): string }> {
  const { scale } = bench.options;
  const lake = await bench.lakeFor([{ id: "", title: "", esql: "", sql: "", tables: ["wide_archive"] }], {
    delayed: true,
  });
  const resource = `${dataName(scale)}-wide`;
  const url = `${lake.searchUrl}/${resource}`;
  await indexWideLogs(url, scale);
  const sluice = await bench.sluice(lake, { dataCache: true });
  const { logs } = wideLogs(scale);
  const definitions = {
    "data_source/search": { type: "elasticsearch", settings: { endpoint: lake.searchUrl } },
    "dataset/hot": { data_source: "search", resource },
    "view/logs": { tiers: ["hot", "wide_archive"], time_field: "@timestamp", cutover: logs.dayStart(ARCHIVE_DAYS) },
  };
  await define(sluice, definitions);
  return { sluice, url, dayStart: (day) => logs.dayStart(day) };
}

async function define(sluice: Sluice, definitions: Record<string, object>): Promise<void> {
  for (const [path, body] of Object.entries(definitions))
    await (await sluice.send(`/_query/${path}`, body, undefined, "PUT")).text();
}

/** Puts the index's last day in the store twice: as `day_ndjson`, and through `sluice archive` as `day_archived`. */
async function copyLastDay(bench: Bench, sluice: Sluice): Promise<void> {
  const bucket = dataName(bench.options.scale);
  const index = `${bucket}-wide`;
  const { logs } = wideLogs(bench.options.scale);
  const since = logs.dayStart(ARCHIVE_DAYS + HOT_DAYS - 1);
  await uploadFolder("day_ndjson", bench.store, bucket, async (put) => {
    for (const { documents, records } of logs.hot()) {
      const { "@timestamp": time, "event.sequence": sequence } = records[0] ?? {};
      if (String(time) < since) continue;
      await put(`${sequence}.ndjson`, Buffer.from(documents.map((each) => `${JSON.stringify(each)}\n`).join("")));
    }
  });
  const [lines, archived] = [`s3://${bucket}/day_ndjson/*.ndjson`, `s3://${bucket}/day_archived/`];
  const options = ["--to", archived, "--data-source", "lake", "--time-field", "@timestamp", "--since", since];
  await promisify(execFile)(process.execPath, [...SLUICE_AS_BUILT, "archive", index, ...options, "--until", "now"], {
    cwd: dirname(sluice.dataFolder),
  });
  await define(sluice, {
    "dataset/day_ndjson": { data_source: "lake", resource: lines, mappings: { from: index } },
    "dataset/day_archived": { data_source: "lake", resource: archived },
  });
}

/** Each run gets the next number, to make its literals from. Only the first one's rows are compared. */
function counting(name: string, run: (count: number, limitMs: number) => Promise<Run>): Contender {
  let runs = 0;
  return {
    name,
    run: (limitMs) => run(runs++, limitMs).then((each) => (runs === 1 ? each : { ...each, rows: undefined })),
  };
}

function ask(sluice: Sluice, language: Language, texts: Texts, limitMs: number): Promise<Run> {
  return sluice.run(language, { id: "", title: "", tables: [], ...texts }, limitMs);
}

/** ES|QL is given without its FROM, and in SQL `~` stands for the source and its time range. */
function over(source: string, from: string, { esql, sql }: Texts): Texts {
  return {
    esql: `FROM ${source} | WHERE @timestamp >= "${from}" | ${esql} | LIMIT 1000`,
    sql: sql.replace("~", `${source} WHERE "@timestamp" >= '${from}'`),
  };
}

function later(time: string, seconds: number): string {
  return new Date(Date.parse(time) + seconds * 1000).toISOString();
}

/** The first column is the time, whichever others there are. */
function withOnlyTimes({ ms, cut, rows }: Run): Run {
  return { ms, cut, rows: rows?.map((row) => row.slice(0, 1)) };
}

/** One row for each language. `timings` has Sluice's languages, and then their baselines or a shared one. */
function judged(label: string, timings: readonly Timing[], ratio: number, extraMs = 0): string[][] {
  return LANGUAGES.map(({ name }, at) => {
    const [ms, baseline] = [timings[at], timings[LANGUAGES.length + at] ?? timings[LANGUAGES.length]].map(medianMs);
    const outcome = verdict(ms as number, ratio * (baseline as number) + extraMs);
    return [label, name, figure(ms), figure(baseline), `${times(ms / baseline)}, ${outcome}`];
  });
}

export const wideRows: Section = {
  name: "wide-rows",
  title: "The latest 100 rows of 2,400 sparse fields",
  async run(bench) {
    if (bench.chosen([{ id: "wide-rows" }]).length === 0) return [];
    const { sluice } = await startWideLogs(bench);
    await copyLastDay(bench, sluice);
    const rows: string[][] = [];
    for (const source of ["hot", "logs", "day_archived", "day_ndjson"]) {
      const latest = (columns: string, suffix: string) =>
        LANGUAGES.map((language) =>
          counting(language.name + suffix, (count, limitMs) => {
            const esql = `FROM ${source} | WHERE event.sequence > ${count} | SORT @timestamp DESC | LIMIT 100 | KEEP ${columns.replaceAll('"', "")}`;
            const sql = `SELECT ${columns} FROM ${source} WHERE event.sequence > ${count} ORDER BY "@timestamp" DESC LIMIT 100`;
            return ask(sluice, language, { esql, sql }, limitMs).then(withOnlyTimes);
          }),
        );
      const contenders = [...latest("*", ""), ...latest('"@timestamp", message', ", two columns")];
      const timings = await bench.race(source, contenders, { rounds: bench.options.rounds * RUNS_IN_ROUND });
      rows.push(...judged(`\`${source}\``, timings, 3));
    }
    return [table(["Source", "Language", "Whole rows, ms", "Two columns, ms", "Within 3x"], rows)];
  },
};

interface Aggregate extends Texts {
  readonly id: string;
  /** The hand-written request's own filter, and its aggregation. */
  readonly clause?: object;
  readonly terms?: string;
}

const counted = (id: string, esql: string, sql: string, clause: object): Aggregate => ({
  id,
  esql: `WHERE ${esql} | STATS COUNT(*)`,
  sql: `SELECT count(*) FROM ~ AND ${sql}`,
  clause,
});

const AGGREGATES: readonly Aggregate[] = [
  {
    id: "groups",
    esql: "STATS COUNT(*) BY error.code | SORT error.code",
    sql: `SELECT count(*), "error.code" FROM ~ GROUP BY 2 ORDER BY 2`,
    terms: "error.code",
  },
  counted("like", 'user.name LIKE "user1*"', `"user.name" LIKE 'user1%'`, { prefix: { "user.name": "user1" } }),
  counted("null", "user.name IS NULL", '"user.name" IS NULL', {
    bool: { must_not: { exists: { field: "user.name" } } },
  }),
  counted("lower", 'TO_LOWER(user.name) == "user7"', `lower("user.name") = 'user7'`, {
    term: { "user.name": { value: "user7", case_insensitive: true } },
  }),
  counted("ilike", 'TO_UPPER(user.name) LIKE "USER1*"', `"user.name" ILIKE 'USER1%'`, {
    prefix: { "user.name": { value: "USER1", case_insensitive: true } },
  }),
  counted("rlike", 'user.name RLIKE "user1[0-9]+"', `regexp_full_match("user.name", 'user1[0-9]+')`, {
    regexp: { "user.name": "user1[0-9]+" },
  }),
  counted("contains", 'MV_CONTAINS(event.category, "web")', `list_contains("event.category", 'web')`, {
    term: { "event.category": "web" },
  }),
  {
    id: "multi-valued",
    esql: "STATS COUNT(*) BY event.category | SORT event.category",
    sql: `SELECT count(*), each FROM (SELECT unnest("event.category") AS each FROM ~) GROUP BY 2 ORDER BY 2`,
    terms: "event.category",
  },
  {
    id: "distinct",
    esql: "STATS COUNT_DISTINCT(user.name)",
    sql: `SELECT count(DISTINCT "user.name") FROM ~`,
    terms: "user.name",
  },
  {
    id: "values",
    esql: "STATS hosts = VALUES(host.name) | EVAL hosts = MV_SORT(hosts)",
    sql: `SELECT list_sort(list(DISTINCT "host.name")) FROM ~`,
    terms: "host.name",
  },
];

export const inCluster: Section = {
  name: "in-cluster",
  title: "Aggregates on keywords with `ignore_above`, with new literals each time",
  async run(bench) {
    const chosen = bench.chosen(AGGREGATES);
    if (chosen.length === 0) return [];
    const { sluice, url, dayStart } = await startWideLogs(bench);
    const since = (count: number): string => later(dayStart(ARCHIVE_DAYS), count);
    const rows: string[][] = [];
    for (const { id, esql, sql, clause = { match_all: {} }, terms } of chosen) {
      const handWritten = counting("Hand-written", (count) => {
        const query = { bool: { filter: [{ range: { "@timestamp": { gte: since(count) } } }, clause] } };
        const aggs = terms && { groups: { terms: { field: terms, size: 1000, missing: "" } } };
        return timed(() => askCluster(`${url}/_search`, "POST", { size: 0, track_total_hits: true, query, aggs }));
      });
      const ours = LANGUAGES.map((language) =>
        counting(language.name, (count, limitMs) =>
          ask(sluice, language, over("hot", since(count), { esql, sql }), limitMs),
        ),
      );
      const rules = { rounds: bench.options.rounds * RUNS_IN_ROUND };
      rows.push(...judged(id, await bench.race(id, [...ours, handWritten], rules), 2, 10));
      // Runs that follow each other at once leave no spare time for the check of the whole index.
      await untilLearned(sluice);
      const label = `${id}, after spare time`;
      rows.push(...judged(label, await bench.race(label, [...ours, handWritten], rules), 2, 10));
    }
    return [table(["Case", "Language", "ms", "Hand-written, ms", "Within 2x + 10 ms"], rows)];
  },
};

const STATUS = "http.response.status_code";

const PANELS: readonly Texts[] = [
  ["STATS COUNT(*)", "SELECT count(*) FROM ~"],
  ["STATS SUM(event.duration)", "SELECT sum(event.duration) FROM ~"],
  ["STATS COUNT_DISTINCT(user.name)", `SELECT count(DISTINCT "user.name") FROM ~`],
  ["STATS COUNT(*) BY BUCKET(@timestamp, 1 day)", `SELECT count(*), date_trunc('day', "@timestamp") FROM ~ GROUP BY 2`],
  [
    `WHERE ${STATUS} >= 500 | STATS COUNT(*) BY BUCKET(@timestamp, 1 day), service.name`,
    `SELECT count(*), date_trunc('day', "@timestamp"), service.name FROM ~ AND ${STATUS} >= 500 GROUP BY 2, 3`,
  ],
  [
    "STATS AVG(event.duration), MAX(event.duration) BY service.name",
    "SELECT avg(event.duration), max(event.duration), service.name FROM ~ GROUP BY 3",
  ],
  [`STATS COUNT(*) BY ${STATUS}`, `SELECT count(*), ${STATUS} FROM ~ GROUP BY 2`],
  [
    "STATS n = COUNT(*) BY host.name | SORT n DESC | LIMIT 10",
    "SELECT count(*), host.name FROM ~ GROUP BY 2 ORDER BY 1 DESC LIMIT 10",
  ],
  ["STATS COUNT(*) BY error.code", "SELECT count(*), error.code FROM ~ GROUP BY 2"],
  [
    'WHERE CIDR_MATCH(source.ip::ip, "10.0.0.0/8") | STATS COUNT(*) BY log.level',
    "SELECT count(*), log.level FROM ~ AND cidr_match(source.ip, '10.0.0.0/8') GROUP BY 2",
  ],
  [
    "SORT event.duration DESC | LIMIT 10 | KEEP @timestamp, url.path, event.duration",
    `SELECT "@timestamp", url.path, event.duration FROM ~ ORDER BY 3 DESC LIMIT 10`,
  ],
  [
    `WHERE ${STATUS} >= 500 | SORT @timestamp DESC | LIMIT 50`,
    `SELECT * FROM ~ AND ${STATUS} >= 500 ORDER BY "@timestamp" DESC LIMIT 50`,
  ],
].map(([esql, sql]) => ({ esql, sql }));

export const tiered: Section = {
  name: "tiered",
  title: `${PANELS.length} panels over 30 days of a tiered view, with new literals each time`,
  async run(bench) {
    if (bench.chosen([{ id: "tiered" }]).length === 0) return [];
    const { sluice, dayStart } = await startWideLogs(bench);
    const refreshing = (sources: readonly string[], suffix: string, offset: number): Contender[] =>
      LANGUAGES.map((language) =>
        counting(language.name + suffix, async (count, limitMs) => {
          const from = later(dayStart(ARCHIVE_DAYS + HOT_DAYS - 30), 2 * count + offset);
          let ms = 0;
          for (const source of sources) {
            for (const panel of PANELS) ms += (await ask(sluice, language, over(source, from, panel), limitMs)).ms;
          }
          return { ms };
        }),
      );
    const contenders = [...refreshing(["logs"], "", 0), ...refreshing(["hot", "wide_archive"], ", each tier", 1)];
    const rows = judged("A whole refresh", await bench.race("tiered", contenders), 1.2);
    return [table(["Case", "Language", "The view, ms", "Each tier alone, added up, ms", "Within 1.2x"], rows)];
  },
};
