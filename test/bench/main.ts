// `npm run bench`. docs/performance.md describes the method.

import { execFileSync } from "node:child_process";
import { startTestServers } from "../support/servers/test-servers.ts";
import { Bench, type Section } from "./bench.ts";
import { startChild } from "./engines/child.ts";
import { describeMachine, STARTED_BUSY } from "./measure/machine.ts";
import { readOptions } from "./options.ts";
import { archiving } from "./sections/archive.ts";
import { commands } from "./sections/commands.ts";
import { copies } from "./sections/copies.ts";
import { dashboard } from "./sections/dashboard.ts";
import { explore } from "./sections/explore.ts";
import { indexCheck } from "./sections/index-check.ts";
import { joinThenLimit } from "./sections/join-then-limit.ts";
import { datasetJoins, indexJoins } from "./sections/joins.ts";
import { cachedLake, delayedLake, directLake } from "./sections/lake.ts";
import { learned } from "./sections/learned.ts";
import { memory } from "./sections/memory.ts";
import { overhead } from "./sections/overhead.ts";
import { postgres } from "./sections/postgres.ts";
import { remembered } from "./sections/remembered.ts";
import { scaling } from "./sections/scaling.ts";
import { searchIndex } from "./sections/search-index.ts";
import { commandLine, shortQuery } from "./sections/short-queries.ts";
import { cachedSnowflake, delayedSnowflake } from "./sections/snowflake.ts";
import { supervision } from "./sections/supervision.ts";
import { tableFormats, tablePlanning } from "./sections/table-formats.ts";
import { inCluster, tiered, wideRows } from "./sections/wide-logs.ts";

const DELAY_MS = 30;

/** Those that use Trino come first, so that it starts once and is gone for the rest. */
const SECTIONS: readonly Section[] = [
  delayedLake,
  directLake,
  tableFormats,
  delayedSnowflake,
  searchIndex,
  indexJoins,
  indexCheck,
  wideRows,
  inCluster,
  tiered,
  explore,
  archiving,
  tablePlanning,
  cachedLake,
  datasetJoins,
  cachedSnowflake,
  joinThenLimit,
  overhead,
  shortQuery,
  postgres,
  commandLine,
  commands,
  dashboard,
  remembered,
  learned,
  copies,
  scaling,
  memory,
  supervision,
];

const options = readOptions(SECTIONS.map(({ name }) => name));
if (options.build) execFileSync("npm", ["run", "--silent", "build"], { stdio: ["ignore", 2, 2] });

// The exit handlers end the servers.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
const servers = await startTestServers({ required: true, fullJit: true });
Object.assign(process.env, servers.environment);
const store = {
  endpoint: process.env.SLUICE_TEST_S3_ENDPOINT ?? "",
  accessKey: process.env.SLUICE_TEST_S3_ACCESS_KEY ?? "",
  secretKey: process.env.SLUICE_TEST_S3_SECRET_KEY ?? "",
};
const proxy = startChild(new URL("./engines/delay-proxy-process.ts", import.meta.url));
const bench = new Bench(options, {
  store,
  delayedEndpoint: await proxy.ask({ target: store.endpoint, delayMs: DELAY_MS }),
  searchUrl: process.env.SLUICE_TEST_SEARCH_ENDPOINT ?? "",
});

const print = (blocks: readonly string[]): void => console.log(`${blocks.join("\n\n")}\n`);
let printed = false;

for (const section of SECTIONS.filter(({ name }) => options.only.includes(name))) {
  console.error(`${section.name}, at ${Math.round(performance.now() / 1000)} s`);
  if (!section.usesTrino) await bench.stopTrino();
  const blocks: string[] = await section.run(bench).catch((error) => {
    bench.fail(`${section.name}: ${error.stack}`);
    return [];
  });
  blocks.push(...(await bench.endSection()));
  if (blocks.length > 0) print([`### ${section.title}`, ...blocks]);
  printed ||= blocks.length > 0;
}
await Promise.all([bench.stopTrino(), proxy.stop()]);
await servers.stop();

if (!printed && bench.failures.length === 0) bench.fail("No chosen section has a query that --queries names");
const { scale, rounds, limit, budget } = options;
print([
  "### This run",
  [
    `- ${describeMachine()}`,
    `- ${[...bench.versions, `Node ${process.versions.node}`].join(", ")}`,
    `- Scale ${scale}; up to ${rounds} warm runs, or ${budget} s of them; each cut at ${limit} s`,
    `- ${Math.round(performance.now() / 1000)} s in all`,
    ...(STARTED_BUSY ? ["- **The machine was busy with other work, so the times mean little**"] : []),
    ...bench.failures.map((failure) => `- **Failed:** ${failure}`),
  ].join("\n"),
]);
process.exitCode = bench.failures.length > 0 ? 1 : 0;
