import { Command, CommanderError, Option } from "commander";
import { VERSION } from "../version.ts";
import { FORMATS } from "./formats.ts";
import { EXIT, reportFailure } from "./report-failure.ts";
import type { Terminal } from "./terminal.ts";

const CONFIG = ["--config <file>", "settings and definitions (default: ./sluice.yaml, if present)"] as const;
const PORT = ["--port <number>", "the port to listen on; 0 picks a free one (default: 9280)"] as const;

const QUERY_EXAMPLES = `
Examples:
  sluice query --dataset logs='./logs/**/*.csv' 'FROM logs | STATS COUNT(*) BY status'
  sluice query --url http://127.0.0.1:9280 --sql --format parquet < report.sql > report.parquet
  sluice query --sql -- '-- A text that starts with a dash comes after two.
    SELECT 1'

Exit status: 0 done, 1 the query was refused, 2 a wrong option or setting,
3 a server or source is unavailable, 4 any other failure, 130 cancelled.`;

/** Runs the `sluice` command, and gives its exit status. */
export async function run(args: readonly string[], terminal: Terminal): Promise<number> {
  const program = new Command("sluice")
    .description("Query files in S3 and indices in Elasticsearch or OpenSearch as one namespace.")
    .version(VERSION)
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text),
    })
    .exitOverride();
  // Each command loads its own code, so that help and a query against a server start at once.
  addQueryCommands(program, terminal);
  addDatasetCommands(program.command("dataset").description("list, add, describe and remove datasets"), terminal);
  addViewCommands(program.command("view").alias("views").description("list, add, describe and remove views"), terminal);
  addSourceCommands(program.command("source").description("list, add, test and remove data sources"), terminal);
  addSecretCommands(program.command("secrets").description("look after the stored secrets"), terminal);
  addCatalogCommands(program.command("catalog").description("look after the stored catalog"), terminal);
  addArchiveCommand(program, terminal);
  addServerCommands(program);
  try {
    await program.parseAsync(args, { from: "user" });
    return EXIT.done;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.misused;
    return reportFailure(error, terminal);
  }
}

function addQueryCommands(program: Command, terminal: Terminal): void {
  const asking = (name: string, description: string): Command =>
    targeted(program, name, description)
      .option("--dataset <name=glob>", "give local files a name; may be repeated", collect)
      .option("--dataset-setting <key=value>", "a setting for those files, such as delimiter=';'", collect)
      .option("--sql", "read SQL, not ES|QL")
      .option("--time-zone <zone>", "the zone that dates are read, grouped and printed in (default: UTC)")
      .addOption(formatOption(FORMATS));

  asking("query", "run one query, in this process or on a server")
    .argument("[text]", "the query (default: standard input)")
    .option("--explain", "print the plan and read no rows")
    .addHelpText("after", QUERY_EXAMPLES)
    .action(async (text, options) => (await import("./query.ts")).query(text, options, terminal));

  asking("shell", "run queries at a prompt, with history and completion").action(async (options) =>
    (await import("./shell/shell.ts")).shell(options, terminal),
  );
}

function addDatasetCommands(group: Command, terminal: Terminal): void {
  showing(group, "list [pattern]", "list datasets").action(async (pattern, options) =>
    (await import("./datasets.ts")).listDatasets(pattern, options, terminal),
  );
  adding(group, "give a name to files or indices")
    .argument("<resource>", "a local glob, s3://bucket/glob, or an index pattern")
    .option("--source <name>", "its data source (default: the only one that can hold such files)")
    .option("--mappings <json>", 'declared columns, a mapping as a cluster prints it, or {"from": "SOURCE:INDEX"}')
    .action(async (name, resource, options) =>
      (await import("./datasets.ts")).addDataset(name, resource, options, terminal),
    );
  showing(group, "describe <name>", "show a dataset's definition, files and columns").action(async (name, options) =>
    (await import("./datasets.ts")).describeDataset(name, options, terminal),
  );
  targeted(group, "remove <names...>", "forget datasets; their data is untouched").action(async (names, options) =>
    (await import("./definitions.ts")).remove("dataset", names, options, terminal),
  );
}

function addViewCommands(group: Command, terminal: Terminal): void {
  showing(group, "list [pattern]", "list views").action(async (pattern, options) =>
    (await import("./views.ts")).listViews(pattern, options, terminal),
  );
  saving(targeted(group, "add <name> [query]", "give a name to a query, or to two tiers"))
    .option("--sql", "the query is SQL, not ES|QL")
    .option("--grants-access", "let a reader of its name see its rows without the names in it")
    .option("--tiers <names...>", "the source of the recent rows, and that of the earlier ones")
    .option("--time-field <field>", "the date that decides a row's tier (default: @timestamp)")
    .option("--cutover <time>", "where the first tier begins, such as now-7d/d")
    .action(async (name, query, options) => (await import("./views.ts")).addView(name, query, options, terminal));
  showing(group, "describe <name>", "show a view's definition and columns").action(async (name, options) =>
    (await import("./views.ts")).describeView(name, options, terminal),
  );
  targeted(group, "remove <names...>", "forget views").action(async (names, options) =>
    (await import("./definitions.ts")).remove("view", names, options, terminal),
  );
}

function addSourceCommands(group: Command, terminal: Terminal): void {
  showing(group, "list [pattern]", "list data sources").action(async (pattern, options) =>
    (await import("./data-sources.ts")).listSources(pattern, options, terminal),
  );
  adding(group, "save a connection and its credentials")
    .argument("<type>", "s3, local, elasticsearch, iceberg_rest or glue")
    .option("--secret <key>", "ask for a secret, or read it from KEY=env:VARIABLE or KEY=file:PATH", collect)
    .action(async (name, type, options) =>
      (await import("./data-sources.ts")).addSource(name, type, options, terminal),
    );
  targeted(group, "test <name>", "try a data source's connection").action(async (name, options) =>
    (await import("./data-sources.ts")).testSource(name, options, terminal),
  );
  targeted(group, "remove <names...>", "forget data sources that no dataset uses").action(async (names, options) =>
    (await import("./definitions.ts")).remove("data_source", names, options, terminal),
  );
}

function addSecretCommands(group: Command, terminal: Terminal): void {
  targeted(group, "reencrypt", "encrypt them anew with the first encryption key").action(async (options) =>
    (await import("./reencrypt.ts")).reencrypt(options, terminal),
  );
}

function addCatalogCommands(group: Command, terminal: Terminal): void {
  group
    .command("move")
    .description("move the local catalog, with its secrets, to the store that replicas share")
    .option(...CONFIG)
    .option("--data-dir <folder>", "where the catalog is kept (default: .sluice)")
    .action(async (options) => (await import("./catalog-move.ts")).catalogMove(options, terminal));
}

function addArchiveCommand(program: Command, terminal: Terminal): void {
  program
    .command("archive")
    .description("copy a time range of an index, alias or data stream to Parquet, in a folder for each day")
    .argument("<index>", "what to copy, written as in FROM")
    .requiredOption("--to <uri>", "the archive's folder: s3://bucket/folder/, or a local one")
    .requiredOption("--data-source <name>", "the s3 or local data source that holds the folder")
    .requiredOption("--time-field <field>", "the date field that puts a document in its day")
    .option("--since <time>", "the first instant to copy (default: the earliest)")
    .requiredOption("--until <time>", "the first instant to leave out, such as 2025-03-01 or now/d")
    .option("--dry-run", "tell what would be added, and write nothing")
    .option(...CONFIG)
    .option("--data-dir <folder>", "where the catalog is kept (default: .sluice)")
    .action(async (index, options) => (await import("./archive.ts")).archive(index, options, terminal));
}

function addServerCommands(program: Command): void {
  program
    .command("serve")
    .description("run the service")
    .option(...CONFIG)
    .option("--data-dir <folder>", "where the catalog and temporary files are kept (default: .sluice)")
    .option("--host <address>", "the address to listen on; beyond loopback it needs api_keys (default: 127.0.0.1)")
    .option(...PORT)
    .action(async (options) => (await import("./serve.ts")).serve(options));

  program
    .command("demo")
    .description("make a small lake on local disk, answer a first query, and serve")
    .option("--data-dir <folder>", "where the lake and the catalog are kept", ".sluice-demo")
    .option(...PORT)
    .action(async (options) => (await import("./demo.ts")).demo(options));
}

/** A command that works on a server or in this process. */
function targeted(parent: Command, usage: string, description: string): Command {
  const url = new Option("--url <url>", "use a running server (default: $SLUICE_URL, else this process)");
  return parent
    .command(usage)
    .description(description)
    .addOption(url.conflicts(["config", "dataDir", "dataset"]))
    .option("--api-key <key>", "the server's API key; other users can see it here (default: $SLUICE_API_KEY)")
    .option("--ca-file <file>", "the authority that signed the server's certificate (default: $SLUICE_CA_FILE)")
    .option(...CONFIG)
    .option("--data-dir <folder>", "where the catalog is kept (default: .sluice)");
}

function showing(parent: Command, usage: string, description: string): Command {
  return targeted(parent, usage, description).addOption(formatOption(["table", "json"]));
}

function adding(parent: Command, description: string): Command {
  return saving(
    targeted(parent, "add <name>", description).option("--set <key=value>", "a setting; may be repeated", collect),
  );
}

function saving(command: Command): Command {
  return command
    .option("--description <text>", "what it holds")
    .option("--replace", "replace one of the same name")
    .option("--no-check", "save it without trying it first");
}

function formatOption(formats: readonly string[]): Option {
  return new Option("--format <format>", "by default table on a terminal, else json").choices(formats);
}

function collect(next: string, all: readonly string[] = []): string[] {
  return [...all, next];
}
