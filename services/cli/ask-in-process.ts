import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { stringify } from "lossless-json";
import { ConfigError } from "../../config/config-error.ts";
import { type Config, type ConfiguredDefinition, loadConfig } from "../../config/load-config.ts";
import { readQueryRequest } from "../api/query-request.ts";
import { PLAIN_JSON } from "../api/results/choose-format.ts";
import { bodyOf, encodeTable, readBody } from "../api/results/encode-table.ts";
import { explainEsql, prepareEsql } from "../esql/run-esql.ts";
import { openSluice, type Sluice } from "../sluice.ts";
import { fileResource } from "./file-resource.ts";
import type { Question } from "./question.ts";

const FILES_SOURCE = "command-line";

/** Reads the stored catalog too, but writes nothing there, so it may run beside a server. */
export async function askInProcess(
  question: Question,
  file: string | undefined,
  datasets: readonly string[],
): Promise<void> {
  const config = withDatasets(loadConfig({ file, environment: process.env }), datasets);
  const workFolder = await mkdtemp(join(tmpdir(), "sluice-"));
  try {
    const sluice = await openSluice(config, workFolder);
    await ask(sluice, question).finally(() => sluice.close());
  } finally {
    await rm(workFolder, { recursive: true, force: true });
  }
}

function ask({ catalog, engine, settings }: Sluice, { text, explain, signal, onReply }: Question): Promise<void> {
  const started = performance.now();
  return engine.query(signal, async (session) => {
    const request = readQueryRequest({ query: text }, settings);
    if (explain) {
      const plan = await explainEsql(session, catalog.namespace(session), request);
      return onReply({ json: Readable.from([stringify(plan)]), warnings: session.warnings });
    }
    const query = await prepareEsql(session, catalog.namespace(session), request);
    const table = await query.run((rows) => encodeTable(session, rows, PLAIN_JSON));
    const about = { took: Math.round(performance.now() - started), is_partial: false };
    const json = readBody(bodyOf(PLAIN_JSON, table, { about, rowsKey: "values" }));
    return onReply({ json, warnings: session.warnings });
  });
}

function withDatasets(config: Config, options: readonly string[]): Config {
  if (options.length === 0) return config;
  return {
    ...config,
    // The user's own process may read whatever the user can.
    settings: { ...config.settings, local_roots: ["/"] },
    dataSources: [...config.dataSources, { name: FILES_SOURCE, body: { type: "local" }, origin: "--dataset" }],
    datasets: [...config.datasets, ...options.map(datasetOf)],
  };
}

function datasetOf(option: string): ConfiguredDefinition {
  const [, name, glob] = /^([^=]+)=(.+)$/s.exec(option) ?? [];
  if (name === undefined || glob === undefined) {
    throw new ConfigError(`--dataset is written NAME=GLOB, such as logs='./logs/**/*.csv'`);
  }
  if (/^\w+:\/\//.test(glob))
    throw new ConfigError("--dataset takes a local path. Define other datasets in sluice.yaml");
  return {
    name,
    body: { data_source: FILES_SOURCE, resource: fileResource(glob, process.cwd()) },
    origin: "--dataset",
  };
}
