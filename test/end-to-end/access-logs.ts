import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { scratchFolder } from "../support/scratch.ts";
import { putObject } from "../support/services.ts";

export const SERVICES = ["checkout", "search", "images"];
export const ROWS_PER_GROUP = 2048;

/** Runs a COPY that is given a folder to write to, and gives the files by their paths in it. */
export async function copyToFiles(statement: (folder: string) => string): Promise<Map<string, Buffer>> {
  const folder = scratchFolder();
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" });
  const connection = await instance.connect();
  await connection.run(statement(folder));
  connection.closeSync();
  instance.closeSync();
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".parquet"));
  return new Map(paths.sort().map((path) => [path, readFileSync(join(folder, path))]));
}

export async function upload(bucket: string, prefix: string, files: Map<string, Buffer>): Promise<void> {
  await Promise.all([...files].map(([path, bytes]) => putObject(bucket, `${prefix}/${path}`, bytes)));
}

/** Twelve columns. Row `n` is `seconds * n` after the start of 2024, and every tenth is an error. */
export function accessLogsSql(rows: number, seconds: number): string {
  return `SELECT
      (TIMESTAMP '2024-01-01' + to_seconds(n * ${seconds}))::TIMESTAMP_MS AS "@timestamp",
      ${JSON.stringify(SERVICES).replaceAll('"', "'")}[1 + n % 3] AS service,
      CASE WHEN n % 10 = 0 THEN 500 ELSE 200 END AS status_code,
      n AS id,
      ${["path", "client", "agent", "referrer", "request_id", "trace_id", "user_name", "session"].map((name) => `md5('${name}' || n) AS ${name}`)}
    FROM range(${rows}) AS numbers(n)`;
}
