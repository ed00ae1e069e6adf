// Prints the table of docs/scaling.md: what crosses each link when Trino runs the benchmark's queries.
import { uploadTable } from "../bench/data/bucket.ts";
import { dataFolder, writeTable } from "../bench/data/files.ts";
import { dataName, filePattern, tablesAt } from "../bench/data/tables.ts";
import { lakeQueries } from "../bench/lake-queries.ts";
import { startProxy } from "../support/proxy.ts";
import { startSluice } from "../support/server.ts";
import { trinoRows } from "../support/servers/trino.ts";
import { startCluster } from "./start-cluster.ts";

const SCHEMA = "sluice_links";
/** For the run under `auto`: a tenth of the log. */
const THRESHOLD = 100_000_000;
const scale = Number(process.argv[2] ?? 1);
const { logs } = tablesAt(scale);
const { s3, url, stop } = await startCluster();
await writeTable(logs, dataFolder(scale));
await uploadTable(logs, dataFolder(scale), s3, dataName(scale));
const [store, trino] = await Promise.all([startProxy(s3.endpoint), startProxy(url)]);

/** On a new server, so that nothing is cached but Trino's tables. Gives the ids of its statements in Trino. */
async function runCold(query: string, engine: string): Promise<string[]> {
  const sluice = await startSluice({
    settings: { trino: { url: trino.url, schema: SCHEMA, threshold: THRESHOLD * scale } },
  });
  const settings = { endpoint: store.url, access_key: s3.accessKey, secret_key: s3.secretKey };
  await sluice.register("data_source", "lake", { type: "s3", settings });
  const resource = `s3://${dataName(scale)}/logs/${filePattern(logs)}`;
  await sluice.register("dataset", "logs", { data_source: "lake", resource });
  store.reset();
  trino.reset();
  const { status, text } = await sluice.query(query, { settings: { engine } }).finally(sluice.close);
  if (status !== 200) throw new Error(text);
  return [...new Set(trino.requests.flatMap(({ url }) => /\d{8}_\d{6}_\d{5}_\w{5}/.exec(url) ?? []))];
}

function size(bytes: number): string {
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

const flow = (bytes: number, rows: number): string => `${size(bytes)}, ${rows.toLocaleString("en-US")} rows`;

try {
  await runCold("FROM logs | STATS COUNT(*)", "trino");
  console.log("| Query | Local: store → Sluice | Store → Sluice | Store → workers | Between stages | Trino → Sluice |");
  console.log("|---|--:|--:|--:|--:|--:|");
  const queries = lakeQueries(logs.rows).filter(({ tables }) => tables.includes("logs"));
  for (const { title, esql } of queries) {
    await runCold(esql, "local");
    const local = store.bytes;
    const ids = await runCold(esql, "trino");
    const [scan] = ids.slice(-2);
    const isLast = "stage_id LIKE '%.0'";
    const [figures = []] = await trinoRows(
      url,
      `SELECT sum(physical_input_bytes), sum(processed_input_rows) FILTER (WHERE physical_input_bytes > 0 AND query_id = '${scan}'),
        coalesce(sum(output_bytes) FILTER (WHERE NOT ${isLast}), 0), coalesce(sum(output_rows) FILTER (WHERE NOT ${isLast}), 0),
        sum(output_rows) FILTER (WHERE ${isLast} AND query_id = '${scan}')
      FROM system.runtime.tasks WHERE query_id IN ('${ids.slice(-2).join("', '")}')`,
    );
    const [read = 0, readRows = 0, exchanged = 0, exchangedRows = 0, sentRows = 0] = figures.map(Number);
    const links = [flow(read, readRows), flow(exchanged, exchangedRows), flow(trino.bytes, sentRows)];
    console.log(`| ${[title, size(local), size(store.bytes), ...links].join(" | ")} |`);
  }
  for (const { title, esql } of queries.filter((query) => query.esql.includes("SORT ts DESC"))) {
    const { length } = await runCold(esql, "auto");
    console.log(`\n${title}, under auto: ${size(store.bytes)} from the store, and ${length} statements in Trino`);
  }
} finally {
  await trinoRows(url, `DROP SCHEMA IF EXISTS hive.${SCHEMA} CASCADE`);
  await Promise.all([store.close(), trino.close(), stop()]);
}
