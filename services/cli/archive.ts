import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { Catalog } from "../../catalog/catalog.ts";
import type { DataSourceDefinition } from "../../catalog/definitions.ts";
import { sharedFolderOf } from "../../catalog/store/shared-folder.ts";
import { ConfigError } from "../../config/config-error.ts";
import { type Config, loadConfig, located } from "../../config/load-config.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import { SEVERAL_DAYS } from "../../connectors/files/archive-layout.ts";
import { parseResource } from "../../connectors/files/patterns/resource.ts";
import { topFolders, uriOfPath } from "../../connectors/storage/local-paths.ts";
import type { Address } from "../../connectors/storage/object-writer.ts";
import { millisOfNanos, NANOS_PER_MILLI } from "../../connectors/values/dates/instant.ts";
import { type ArchiveListener, archive as runArchive } from "../archive/archive.ts";
import { Engine } from "../engine/engine.ts";
import { readDateMath } from "../language/filter/date-math.ts";
import { newWorkFolder } from "../runtime/data-folder/sweep.ts";
import { tuneCollector } from "../runtime/tune-collector.ts";
import { harmlessLines } from "./harmless-text.ts";
import { untilInterrupted } from "./interruption.ts";
import { CLEAR_LINE, progressLine } from "./progress-bar.ts";
import { bytesText, counted, durationText } from "./quantities.ts";
import { isCapable, painter, type Terminal } from "./terminal.ts";

/** For DuckDB, which sorts and compares on disk what does not fit. */
const MEMORY = 384 * 2 ** 20;
/** Each of its statements is one task, for which a second thread would only wait, and it waits by spinning. */
const THREADS = 1;
/** Milliseconds between two lines of progress in a log. */
const LOG_INTERVAL = 10_000;

interface ArchiveOptions {
  readonly to: string;
  readonly dataSource: string;
  readonly timeField: string;
  readonly since?: string;
  readonly until: string;
  readonly dryRun?: boolean;
  readonly config?: string;
  readonly dataDir?: string;
}

/** It only reads the data folder, so a server may be using that. */
export async function archive(index: string, options: ArchiveOptions, terminal: Terminal): Promise<void> {
  tuneCollector();
  const { timeField, dryRun = false } = options;
  const now = BigInt(Date.now());
  const since = options.since === undefined ? Number.NEGATIVE_INFINITY : timeOf("--since", options.since, now);
  const until = timeOf("--until", options.until, now);
  if (since >= until) throw new ConfigError("--since must come before --until");
  const config = forArchiving(
    loadConfig({ file: options.config, environment: terminal.env, flags: { data_dir: options.dataDir } }),
  );

  const closers: (() => Promise<unknown> | undefined)[] = [];
  await untilInterrupted(terminal, async (signal) => {
    const report = reporting(terminal, dryRun);
    try {
      const sharedFolder = sharedFolderOf(config.settings);
      closers.push(() => sharedFolder?.close());
      const catalog = await Catalog.open({ ...config, sharedFolder, leavesDataDir: true }).catch((error) =>
        Promise.reject(located(error, config)),
      );
      closers.push(() => catalog.close());
      const destination = catalog.dataSources([options.dataSource]).find(({ name }) => name === options.dataSource);
      if (!destination) throw new ConfigError("--data-source must be the name of one data source");
      if (!destination.enabled) throw new ConfigError(`Data source [${destination.name}] is disabled`);
      const root = rootOf(options.to, destination);
      const workFolder = await newWorkFolder();
      closers.push(() => rm(workFolder, { recursive: true, force: true }));
      const engine = await Engine.start({ ...config.settings, data_dir: workFolder }, THREADS);
      closers.push(() => engine.close());
      const request = {
        indices: index.split(",").map((each) => each.trim()),
        destination,
        root,
        timeField,
        since,
        until,
        dryRun,
      };
      await runArchive(request, { catalog, engine, signal }, report);
      report.finish();
    } finally {
      report.clear();
      for (const close of closers.reverse()) await close();
    }
  });
}

/** The user's own process may write wherever the user can, and the limits on a query are not for it. */
function forArchiving(config: Config): Config {
  const { settings } = config;
  const limits = { ...settings.limits, memory: MEMORY, scanned_bytes: 0 };
  return {
    ...config,
    settings: { ...settings, limits, local_roots: topFolders(), trino: { ...settings.trino, url: "" } },
  };
}

function timeOf(option: string, written: string, now: bigint): number {
  let nanos: bigint;
  try {
    nanos = readDateMath(written.replace(/^(\d{4}-\d\d-\d\d) /, "$1T"), {
      now,
      zone: "UTC",
      format: undefined,
      roundUp: false,
    });
  } catch (error) {
    if (!(error instanceof SluiceError)) throw error;
    throw new ConfigError(`${option} [${written}] is not a time such as 2025-03-01, 2025-03-01T12:00:00Z or now-7d/d`);
  }
  if (nanos % NANOS_PER_MILLI !== 0n) throw new ConfigError(`${option} [${written}] has digits below a millisecond`);
  return Number(millisOfNanos(nanos));
}

function rootOf(to: string, { name, type }: DataSourceDefinition): Address {
  if (type !== "s3" && type !== "local")
    throw new ConfigError(
      `--data-source names where the archive goes, so [${name}] must be of type s3 or local. Write the index as ${name}:INDEX`,
    );
  const uri = (/^\w+:\/\//.test(to) ? to : uriOfPath(resolve(to))).replace(/\/?$/, "/");
  if (/[*?[{,]/.test(uri))
    throw new ConfigError(`--to [${uri}] must name one folder, with none of the characters * ? [ { ,`);
  if (uri.startsWith("file:") !== (type === "local") || !/^(s3[an]?:\/\/[^/]|file:\/\/\/)/.test(uri))
    throw new ConfigError(
      `--to must look like ${type === "s3" ? "s3://bucket/folder/" : "file:///folder/"} for data source [${name}]`,
    );
  const [{ bucket, folder }] = parseResource(uri, type === "s3" ? "s3" : "file") as [
    ReturnType<typeof parseResource>[number],
  ];
  return { bucket, key: folder };
}

/** A line for each day on standard output, and the progress within a day on standard error. */
function reporting(
  { stdout, stderr, env }: Terminal,
  dryRun: boolean,
): ArchiveListener & { clear(): void; finish(): void } {
  const started = performance.now();
  const hasBar = isCapable(stderr, env);
  const total = { days: 0, documents: 0, added: 0 };
  let loggedAt = started;
  const clear = (): void => void (hasBar && stderr.write(CLEAR_LINE));
  const addedText = (added: number): string => `${added.toLocaleString("en-US")} ${dryRun ? "to add" : "added"}`;
  const labelOf = (day: string): string => (day === SEVERAL_DAYS ? "On several days" : day);
  return {
    clear,
    onProgress(day, rows, all) {
      const now = performance.now();
      if (!hasBar && now - loggedAt < LOG_INTERVAL) return;
      loggedAt = now;
      const line = `${labelOf(day)} ${progressLine({ fraction: Math.min(1, rows / all), rows, bytes: 0 }, now - started)}`;
      stderr.write(hasBar ? CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1) : `${line}\n`);
    },
    onDay({ day, documents, added, files, bytes }) {
      clear();
      total.days += Number(day !== SEVERAL_DAYS);
      total.documents += documents;
      total.added += added;
      const written = files > 0 ? ` in ${counted(files, "file")} of ${bytesText(bytes)}` : "";
      stdout.write(`${labelOf(day)}: ${counted(documents, "document")}, ${addedText(added)}${written}\n`);
    },
    onWarning(message) {
      clear();
      stderr.write(`${painter(stderr, env)("yellow", "Warning:")} ${harmlessLines(message)}\n`);
    },
    finish() {
      clear();
      const ending = dryRun
        ? "This was a dry run, and nothing was written."
        : `It took ${durationText(performance.now() - started)}.`;
      stdout.write(
        `${counted(total.days, "day")} with ${counted(total.documents, "document")}, ${addedText(total.added)}. ${ending}\n`,
      );
    },
  };
}
