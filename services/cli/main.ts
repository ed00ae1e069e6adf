import { Command, Option } from "commander";
import { ConfigError } from "../../config/config-error.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import { VERSION } from "../version.ts";

const EXIT_FAILED = 1;
const EXIT_MISUSED = 2;

const program = new Command("sluice")
  .description("Query files in S3 and indices in Elasticsearch or OpenSearch as one namespace.")
  .version(VERSION)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT_MISUSED));

const configOption = (): Option =>
  new Option("--config <file>", "settings and definitions (default: ./sluice.yaml, if present)");

// Each command loads its own code, so that help and a query against a server start at once.
program
  .command("serve")
  .description("run the service")
  .addOption(configOption())
  .option("--data-dir <folder>", "where the catalog and temporary files are kept (default: .sluice)")
  .option("--host <address>", "a loopback address to listen on (default: 127.0.0.1)")
  .option("--port <number>", "the port to listen on; 0 picks a free one (default: 9280)")
  .action(async (options) => (await import("./serve.ts")).serve(options));

program
  .command("demo")
  .description("make a small lake on local disk, answer a first query, and serve")
  .option("--data-dir <folder>", "where the lake and the catalog are kept", ".sluice-demo")
  .option("--port <number>", "the port to listen on; 0 picks a free one (default: 9280)")
  .action(async (options) => (await import("./demo.ts")).demo(options));

program
  .command("query")
  .description("run one ES|QL query, in this process or on a server")
  .argument("<text>", "the query")
  .addOption(new Option("--url <url>", "ask a running server").conflicts(["config", "dataset"]))
  .addOption(configOption())
  .option("--dataset <name=glob>", "give local files a name; may be repeated", (next, all: string[] = []) => [
    ...all,
    next,
  ])
  .option("--explain", "print the plan and read no rows")
  .addOption(new Option("--format <format>", "(default: table on a terminal, else json)").choices(["table", "json"]))
  .action(async (text, options) => (await import("./query.ts")).query(text, options));

// A reader such as `head` may stop early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  const isSystemError = error instanceof Error && "syscall" in error;
  if (!(error instanceof ConfigError || error instanceof SluiceError || isSystemError)) throw error;
  console.error(error.message);
  process.exitCode = error instanceof ConfigError ? EXIT_MISUSED : EXIT_FAILED;
}
