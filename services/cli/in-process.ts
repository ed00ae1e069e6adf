import { rm } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import { type Duplex, duplexPair } from "node:stream";
import { pino } from "pino";
import { ConfigError } from "../../config/config-error.ts";
import { type Config, type ConfiguredDefinition, loadConfig } from "../../config/load-config.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import { topFolders } from "../../connectors/storage/local-paths.ts";
import { createApp } from "../api/app.ts";
import { FolderInUseError, lockFolder } from "../runtime/data-folder/folder-lock.ts";
import { newWorkFolder } from "../runtime/data-folder/sweep.ts";
import { linkInProcess } from "../runtime/supervision/same-process.ts";
import { tuneCollector } from "../runtime/tune-collector.ts";
import { assembleSluice } from "../sluice.ts";
import { startPlanning } from "../sql/planner.ts";
import { Client } from "./client.ts";
import { fileResource } from "./file-resource.ts";
import { readSettings, splitPair } from "./pairs.ts";
import type { Connection, Target } from "./target.ts";
import type { Terminal } from "./terminal.ts";

const FILES_SOURCE = "command-line";

/** Runs the server's own API here, on no port, so that a command behaves alike with and without a server. */
export async function inProcess(
  target: Target,
  { env, stderr }: Terminal,
  signal: AbortSignal,
  work: (connection: Connection) => Promise<void>,
): Promise<void> {
  tuneCollector();
  const config = loadConfig({ file: target.config, environment: env, flags: { data_dir: target.dataDir } });
  // The query reports a failure.
  if (target.expectsSql) startPlanning().catch(() => undefined);
  const unlock = target.changesCatalog ? await lockForChange(config.settings.data_dir) : undefined;
  const workFolder = await newWorkFolder();
  try {
    const sluice = await assembleSluice(forUser(config, target), linkInProcess, workFolder).catch(withAdvice);
    const server = createServer(createApp(sluice, pino({ level: "error" }, stderr), signal));
    const client = new Client(new URL("http://localhost"), { signal, createConnection: () => connectTo(server) });
    await work({ client, signal, serverRoots: config.settings.local_roots }).finally(() => sluice.close());
  } finally {
    unlock?.();
    await rm(workFolder, { recursive: true, force: true });
  }
}

function withAdvice(error: unknown): never {
  if (!(error instanceof ConfigError && /^--dataset: .*Validation Failed/.test(error.message))) throw error;
  throw new ConfigError(`${error.message}\nA setting is given with --dataset-setting KEY=VALUE`);
}

function connectTo(server: Server): Duplex {
  const [near, far] = duplexPair();
  // As with a socket, one end going away cuts the other off.
  near.on("close", () => far.destroy());
  far.on("close", () => far.writableFinished || near.destroy());
  server.emit("connection", far);
  return near;
}

function forUser(config: Config, { dataset = [], datasetSetting = [] }: Target): Config {
  const origin = "--dataset";
  const settings = readSettings("--dataset-setting", datasetSetting);
  const datasets = dataset.map((option): ConfiguredDefinition => {
    const [name, glob] = splitPair(option, "--dataset is written NAME=GLOB, such as logs='./logs/**/*.csv'");
    if (/^(?!file:)\w+:\/\//.test(glob)) {
      throw new ConfigError("--dataset takes a local path. Add other datasets with `sluice dataset add`");
    }
    const taken = [...config.datasets, ...(config.views ?? [])].find((each) => each.name === name);
    if (taken) throw new ConfigError(`--dataset: [${name}] is already defined in ${taken.origin}. Choose another name`);
    return { name, body: { data_source: FILES_SOURCE, resource: fileResource(glob, process.cwd()), settings }, origin };
  });
  const sources = datasets.length > 0 ? [{ name: FILES_SOURCE, body: { type: "local" }, origin }] : [];
  return {
    ...config,
    // The user's own process may read whatever the user can, the keys included.
    settings: {
      ...config.settings,
      api_keys: [],
      audit: { enabled: false, query_text: false },
      local_roots: [...topFolders(), ...config.settings.local_roots],
    },
    dataSources: [...config.dataSources, ...sources],
    datasets: [...config.datasets, ...datasets],
  };
}

/** A server holds the catalog in memory: it would not see the change, and would later write over it. */
function lockForChange(dataFolder: string): Promise<() => void> {
  return lockFolder(dataFolder).catch((error) => {
    if (!(error instanceof FolderInUseError)) throw error;
    throw new SluiceError("status_exception", `${error.fact}. Make the change through it, with --url or SLUICE_URL`);
  });
}
