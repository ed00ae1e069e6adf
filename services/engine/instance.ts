import { resolve } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { sql, text } from "../../connectors/contract/sql.ts";
import { Callbacks } from "./callbacks.ts";

/** A DuckDB whose connections share one limit on memory. */
export interface Instance {
  readonly duckdb: DuckDBInstance;
  readonly callbacks: Callbacks;
}

interface InstanceOptions {
  readonly memory: number;
  /** It opens no file outside them, and no statement can change that. */
  readonly folders: readonly string[];
  readonly spill?: { readonly folder: string; readonly bytes: number };
  readonly threads?: number;
}

export async function openInstance({ memory, folders, spill, threads }: InstanceOptions): Promise<Instance> {
  const duckdb = await DuckDBInstance.create(":memory:", {
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    memory_limit: `${memory}B`,
    temp_directory: spill?.folder ?? "",
    ...(threads && { threads: `${threads}` }),
    // It would keep spool files in memory after their one use.
    enable_external_file_cache: "false",
    // With background writers, a COPY whose query fails can deadlock, past any interrupt.
    async_threads: "0",
    // The instance holds nothing but single queries' tables, so one query's internal error need not end all others.
    disable_database_invalidation: "true",
  });
  const connection = await duckdb.connect();
  // As an option of the instance it has no effect. Unset, it is fixed for good by the free disk at the first spill.
  if (spill) await connection.run(sql`SET max_temp_directory_size = ${text(`${spill.bytes}B`)}`);
  await connection.run(sql`SET GLOBAL TimeZone = ${text("UTC")}`);
  await connection.run(sql`SET GLOBAL Calendar = ${text("gregorian")}`);
  await connection.run(sql`SET allowed_directories = [${folders.map((folder) => text(resolve(folder)))}]`);
  await connection.run(sql`SET enable_external_access = false`);
  await connection.run(sql`SET lock_configuration = true`);
  const callbacks = new Callbacks(connection);
  connection.closeSync();
  return { duckdb, callbacks };
}
