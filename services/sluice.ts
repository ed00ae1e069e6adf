import { Catalog } from "../catalog/catalog.ts";
import type { View } from "../catalog/namespace.ts";
import { sharedFolderOf } from "../catalog/store/shared-folder.ts";
import { ConfigError } from "../config/config-error.ts";
import { type Config, located } from "../config/load-config.ts";
import type { Settings } from "../config/settings.ts";
import { SluiceError } from "../connectors/contract/errors.ts";
import type { S3Folder } from "../connectors/storage/s3-folder.ts";
import { checkView } from "./esql/check-view.ts";
import { lockFolder } from "./runtime/data-folder/folder-lock.ts";
import { sweepDataFolder } from "./runtime/data-folder/sweep.ts";
import { RequestMemory } from "./runtime/running/request-memory.ts";
import type { EngineLink } from "./runtime/supervision/messages.ts";
import { Supervisor } from "./runtime/supervision/supervisor.ts";

/** The parts of a running Sluice, less the ways in: the API and the command line both work on this. */
export interface Sluice {
  readonly settings: Settings;
  readonly catalog: Catalog;
  readonly engine: Supervisor;
  readonly requestMemory: RequestMemory;
  /** Where replicas keep what they share. */
  readonly sharedFolder: S3Folder | undefined;
  /** Throws if a view's query or cutover cannot be read. Its sources need not exist yet. */
  checkView(view: View): Promise<void>;
  /** For work that still needs the other parts. */
  beforeClose(task: () => Promise<void>): void;
  /** Waits for the queries that still run. */
  close(): Promise<void>;
}

/** Starts an engine, in this process or in one of its own. */
export type NewLink = (settings: Settings) => EngineLink;

/**
 * Takes `data_dir` for itself, and clears what a crash left there. Given a `workFolder` for the engine's temporary
 * files, it only reads `data_dir`, which a server may then be using.
 */
export function assembleSluice(config: Config, newLink: NewLink, workFolder?: string): Promise<Sluice> {
  const opening = workFolder === undefined ? openLocked(config, newLink) : openParts(config, newLink, workFolder);
  return opening.catch((error) => Promise.reject(located(error, config)));
}

async function openLocked(config: Config, newLink: NewLink): Promise<Sluice> {
  const { data_dir } = config.settings;
  const unlock = await lockFolder(data_dir);
  try {
    await sweepDataFolder(data_dir);
    const sluice = await openParts(config, newLink, data_dir);
    return { ...sluice, close: () => sluice.close().finally(unlock) };
  } catch (error) {
    unlock();
    throw error;
  }
}

async function openParts(config: Config, newLink: NewLink, workFolder: string): Promise<Sluice> {
  const { settings } = config;
  const sharedFolder = sharedFolderOf(settings);
  const leavesDataDir = workFolder !== settings.data_dir;
  const catalog = await Catalog.open({ ...config, sharedFolder, leavesDataDir, checkView }).catch(async (error) => {
    await sharedFolder?.close();
    throw error;
  });
  const engine = await Supervisor.open(() => newLink(settings), catalog, settings, workFolder).catch(async (error) => {
    await sharedFolder?.close();
    await catalog.close();
    throw error;
  });
  const lastTasks: (() => Promise<void>)[] = [];
  const sluice: Sluice = {
    settings,
    catalog,
    engine,
    requestMemory: new RequestMemory(settings.limits.request_memory),
    sharedFolder,
    async checkView(view) {
      checkView(view);
      // Only DuckDB can parse SQL, and it runs in the engine.
      if (view.language === "sql") await engine.chore("checkSqlView", () => view.query, new AbortController().signal);
      if (view.tiers) await engine.chore("learnFirstTier", () => view, new AbortController().signal);
    },
    beforeClose: (task) => void lastTasks.push(task),
    async close() {
      await Promise.all(lastTasks.splice(0).map((task) => task()));
      await engine.close();
      await sharedFolder?.close();
      await catalog.close();
    },
  };
  await checkConfiguredSql(sluice).catch(async (error) => {
    await sluice.close();
    throw error;
  });
  return sluice;
}

/** The catalog opens before the engine, and so could not check these. */
async function checkConfiguredSql({ catalog, checkView }: Sluice): Promise<void> {
  for (const view of catalog.views(["*"]).filter(({ origin, language }) => origin && language === "sql")) {
    await checkView(view).catch((error) => {
      if (!(error instanceof SluiceError)) throw error;
      throw new ConfigError(`${view.origin}: view [${view.name}]: ${error.message}`);
    });
  }
}
