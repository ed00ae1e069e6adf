import { rmSync } from "node:fs";
import { mkdtemp, open, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Dispatcher, Pool } from "undici";
import { SLUICE_AS_BUILT, spawnServer } from "../../support/programs.ts";
import { dataName, filePattern, indexName } from "../data/tables.ts";
import type { Query } from "../lake-queries.ts";
import { cpuMsOf, timed } from "../measure/machine.ts";
import type { Contender, Cost, Run } from "../measure/race.ts";
import type { Engine, Lake } from "./engine.ts";

const ONE_PROCESS = fileURLToPath(new URL("one-process.mjs", import.meta.url));

export const LANGUAGES = [
  { name: "ES\\|QL", key: "esql", path: "/_query" },
  { name: "SQL", key: "sql", path: "/_sql" },
] as const;

export type Language = (typeof LANGUAGES)[number];

export interface SluiceOptions {
  readonly dataCache: boolean;
  /** Left out, the data cache keeps bytes and no results, so that a repeated query still measures a scan. */
  readonly remember?: boolean;
  readonly limits?: object;
  /** Any others. */
  readonly settings?: object;
  /** As `serveSluice` of the library runs it. */
  readonly inOneProcess?: boolean;
  /** Whether its contenders report what each run cost. */
  readonly profile?: boolean;
}

export interface Sluice extends Engine {
  readonly url: string;
  readonly pid: number;
  readonly dataFolder: string;
  /** Gives the body of a successful answer, unread. Without a `body` it is a GET. */
  send(
    path: string,
    body?: object,
    signal?: AbortSignal,
    method?: "PUT" | "DELETE",
  ): Promise<Dispatcher.ResponseData["body"]>;
  /** Timed from the request's first byte to the answer's last. */
  run(language: Language, query: Query, limitMs: number, profile?: boolean): Promise<Run>;
}

/** The built product as a process of its own, with default settings but for `options` and a longer life for metadata. */
export async function startSluice(lake: Lake, options: SluiceOptions): Promise<Sluice> {
  const folder = await mkdtemp(join(tmpdir(), "sluice-bench-"));
  await writeFile(join(folder, "sluice.yaml"), JSON.stringify(configurationOf(lake, options)));
  const log = await open(join(folder, "log"), "w");
  const program = options.inOneProcess ? [ONE_PROCESS] : [...SLUICE_AS_BUILT, "serve"];
  const server = await spawnServer(program, folder, { SLUICE_PORT: "0", UV_THREADPOOL_SIZE: "64" }, log.fd)
    .catch(async (error) => Promise.reject(new Error(error.message + (await readFile(join(folder, "log"), "utf8")))))
    .finally(() => log.close());
  const kill = (): void => {
    process.kill(server.pid, "SIGKILL");
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  process.once("exit", kill);
  const pool = new Pool(server.url, { headersTimeout: 0 });

  const send: Sluice["send"] = async (path, body, signal, method) => {
    const post = body && {
      body: body instanceof Buffer ? body : JSON.stringify(body),
      headers: { "content-type": "application/json" },
    };
    const answer = await pool.request({ path, method: method ?? (body ? "POST" : "GET"), signal, ...post });
    if (answer.statusCode !== 200) throw new Error(`Sluice answered ${answer.statusCode}: ${await answer.body.text()}`);
    return answer.body;
  };

  const run: Sluice["run"] = async ({ key, path }, query, limitMs, profile) => {
    const cpuBefore = profile ? cpuMsOf(server.pid) : 0;
    // Sluice cancels the query of a client that disconnects.
    const signal = AbortSignal.timeout(limitMs);
    try {
      const { ms, value } = await timed(async () => (await send(path, { query: query[key], profile }, signal)).text());
      const answer = JSON.parse(value);
      const cost = profile ? costOf(answer.profile.sources, cpuMsOf(server.pid) - cpuBefore) : undefined;
      return { ms, rows: answer.values ?? answer.rows, cost };
    } catch (error) {
      if (signal.aborted) return { ms: limitMs, cut: true };
      throw error;
    }
  };

  const { version } = (await (await send("/")).json()) as { version: { sluice: string } };
  return {
    version: `Sluice ${version.sluice}`,
    url: server.url,
    pid: server.pid,
    dataFolder: join(folder, "data"),
    send,
    run,
    contenders: (query): Contender[] =>
      LANGUAGES.map((language) => ({
        name: language.name,
        run: (limitMs) => run(language, query, limitMs, options.profile),
      })),
    async stop() {
      process.off("exit", kill);
      await pool.destroy();
      await server.stop();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

function configurationOf(lake: Lake, { dataCache, remember = false, limits, settings }: SluiceOptions): object {
  const { endpoint, accessKey, secretKey } = lake.store;
  const search = { type: "elasticsearch", settings: { endpoint: lake.searchUrl } };
  return {
    data_dir: "data",
    cache: { listing_ttl: "1h", footer_ttl: "1h", mapping_ttl: "1h", remember, ...(!dataCache && { data_size: 0 }) },
    limits,
    ...settings,
    data_sources: {
      lake: { type: "s3", settings: { endpoint, access_key: accessKey, secret_key: secretKey } },
      ...(lake.indices.length > 0 && { search }),
    },
    datasets: Object.fromEntries([
      ...lake.tables.map((table) => [
        table.name,
        { data_source: "lake", resource: `s3://${dataName(lake.scale)}/${table.name}/${filePattern(table)}` },
      ]),
      ...(lake.tableFolders ?? []).map(({ name, uri }) => [name, { data_source: "lake", resource: `${uri}/` }]),
      ...lake.indices.map(({ name }) => [
        `${name}_index`,
        { data_source: "search", resource: indexName(name, lake.scale) },
      ]),
    ]),
  };
}

function costOf(sources: readonly Partial<Cost>[], cpuMs: number): Cost {
  const total = (key: keyof Cost): number => sources.reduce((sum, source) => sum + (source[key] ?? 0), 0);
  return { cpuMs, requests: total("requests"), bytes: total("bytes"), documents: total("documents") };
}
