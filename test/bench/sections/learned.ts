import { setTimeout as sleep } from "node:timers/promises";
import type { Bench, Section } from "../bench.ts";
import { ACCESS_LOG_COLUMNS, RARE_WORDS, rareWordOf, requestIdOf } from "../data/generators.ts";
import type { TableName } from "../data/tables.ts";
import { LANGUAGES, type Sluice } from "../engines/sluice.ts";
import type { Query } from "../lake-queries.ts";
import { timed } from "../measure/machine.ts";
import { figure, table, times, verdict } from "../measure/markdown.ts";
import { rowDifference } from "../measure/row-difference.ts";
import { median } from "../measure/statistics.ts";

const WARM_UPS = 3;
const TARGETS = { speedUp: 10, firstRun: 1.1 };
const ALL_COLUMNS = Object.keys(ACCESS_LOG_COLUMNS).join(", ");

interface Search extends Pick<Query, "id" | "title"> {
  readonly table: TableName;
  /** For the `nth` literal. `peer` is the quickest way for DuckDB to find the same rows, where `sql` is not its own. */
  texts(nth: number, rows: number): Pick<Query, "esql" | "sql"> & { readonly peer?: string };
}

const SEARCHES: readonly Search[] = [
  {
    id: "request-id",
    title: "One row by a new request id",
    table: "logs",
    texts(nth, rows) {
      // The golden ratio spreads the rows over the lake.
      const id = requestIdOf(Math.floor(rows * (((nth + 1) * 0.618034) % 1)));
      return {
        esql: `FROM logs | WHERE request_id == "${id}" | KEEP ${ALL_COLUMNS} | LIMIT 1000`,
        sql: `SELECT ${ALL_COLUMNS} FROM logs WHERE request_id = '${id}'`,
      };
    },
  },
  {
    id: "rare-word",
    title: "A new rare word in the messages",
    table: "messages",
    texts(nth) {
      const word = rareWordOf(nth % RARE_WORDS);
      return {
        esql: `FROM messages | WHERE MATCH(TO_TEXT(message), "${word}") | SORT ts | KEEP ts, service, message | LIMIT 1000`,
        sql: `SELECT ts, service, message FROM text_search(messages, '${word}', message) ORDER BY ts`,
        peer: `SELECT ts, service, message FROM messages WHERE contains(message, '${word}') ORDER BY ts`,
      };
    },
  },
];

export const learned: Section = {
  name: "learned",
  title: "Searches with learned filters, 30 ms a request, new literals each time",
  async run(bench) {
    const [later, first]: [string[][], string[][]] = [[], []];
    for (const search of bench.chosen(SEARCHES)) later.push(await laterRuns(bench, search));
    const firstRuns = SEARCHES.map((search) => ({ id: `first-${search.id}`, search }));
    for (const { search } of bench.chosen(firstRuns)) first.push(await firstRun(bench, search));
    const names = LANGUAGES.map(({ name }) => name);
    const laterHeader = [
      "Search",
      "Learning, s",
      ...names,
      "Local DuckDB",
      ...names.map((name) => `${name} faster by`),
    ];
    const firstHeader = ["First run", "Cache empty, ms", "Cache off, ms", `At most ${TARGETS.firstRun}x`];
    const method = `Median ms, after ${WARM_UPS} runs and the wait for the filters that those had learned. Target: ${TARGETS.speedUp}x faster.`;
    return [
      ...(later.length > 0 ? [method, table(laterHeader, later)] : []),
      ...(first.length > 0 ? [table(firstHeader, first)] : []),
    ];
  },
};

function queryOf(
  bench: Bench,
  { id, title, table: name, texts }: Search,
  nth: number,
): Query & { readonly peer?: string } {
  return { id, title, tables: [name], ...texts(nth, bench.tables[name].rows) };
}

/** Each of Sluice's runs has a literal of its own, so that neither language finds the rows that the other fetched. */
async function laterRuns(bench: Bench, search: Search): Promise<string[]> {
  const lake = await bench.lakeFor([queryOf(bench, search, 0)], { delayed: true });
  const sluice = await bench.sluice(lake, { dataCache: true, remember: true, profile: false });
  const [local] = await bench.peers(["local"], lake);
  const limitMs = bench.options.limit * 1000;
  for (let nth = 0; nth < WARM_UPS; nth++) await sluice.run(LANGUAGES[0], queryOf(bench, search, nth), 2 * limitMs);
  const learning = await timed(() => untilLearned(sluice));
  const runs = [...LANGUAGES, local].map((): number[] => []);
  for (let nth = 0; nth < bench.options.rounds * LANGUAGES.length; nth++) {
    const [at, query] = [nth % LANGUAGES.length, queryOf(bench, search, WARM_UPS + nth)];
    const own = await sluice.run(LANGUAGES[at] ?? LANGUAGES[0], query, limitMs);
    const peer = await local?.contenders({ ...query, sql: query.peer ?? query.sql })[0]?.run(limitMs);
    runs[at]?.push(own.ms);
    if (peer) runs.at(-1)?.push(peer.ms);
    const difference = own.rows?.length ? peer?.rows && rowDifference(peer.rows, own.rows) : "it found no row";
    if (difference) bench.fail(`learned, ${search.id}: ${difference}`);
  }
  await bench.endSection();
  const medians = runs.map(median);
  console.error(`  ${search.id}: ${runs.map((each) => each.map(figure).join(" ")).join(", ")}`);
  const speedUps = LANGUAGES.map((_, at) => (medians.at(-1) as number) / (medians[at] as number));
  const verdicts = speedUps.map((each) => `${times(each)}, ${verdict(TARGETS.speedUp, each)}`);
  return [search.title, figure(learning.ms / 1000), ...medians.map(figure), ...verdicts];
}

export async function untilLearned(sluice: Sluice): Promise<void> {
  while (!/^sluice_background_jobs 0$/m.test(await (await sluice.send("/metrics")).text())) await sleep(200);
}

/** Listings and footers are warm on both sides, so that the cache's own work is not hidden behind them. */
async function firstRun(bench: Bench, search: Search): Promise<string[]> {
  const lake = await bench.lakeFor([queryOf(bench, search, 0)], { delayed: true });
  const sides = await Promise.all(
    [true, false].map((dataCache) => bench.sluice(lake, { dataCache, remember: true, profile: false })),
  );
  const runs = sides.map((): number[] => []);
  for (let nth = 0; nth <= bench.options.rounds; nth++) {
    for (const [at, sluice] of sides.entries()) {
      const { ms } = await sluice.run(LANGUAGES[0], queryOf(bench, search, nth), bench.options.limit * 1000);
      if (nth > 0) runs[at]?.push(ms);
      await (await sluice.send("/_cache", undefined, undefined, "DELETE")).text();
    }
  }
  await bench.endSection();
  const [cold = 0, off = 0] = runs.map(median);
  return [search.title, figure(cold), figure(off), `${times(cold / off)}, ${verdict(cold / off, TARGETS.firstRun)}`];
}
