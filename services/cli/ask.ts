import { randomUUID } from "node:crypto";
import { text as readText } from "node:stream/consumers";
import { parse, stringify } from "lossless-json";
import { ConfigError } from "../../config/config-error.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import type { Language } from "../completion/wanted-at.ts";
import type { Client, Reply } from "./client.ts";
import { BINARY_FORMATS, LAYOUTS } from "./formats.ts";
import { harmlessLines, harmlessText } from "./harmless-text.ts";
import { showProgress } from "./progress-bar.ts";
import { counted, durationText } from "./quantities.ts";
import { resultPages } from "./result-pages.ts";
import type { Layout } from "./table-printer.ts";
import { isCapable, painter, type Terminal, write } from "./terminal.ts";

export interface Question {
  readonly text: string;
  readonly language: Language;
  /** By default a table on a terminal, and otherwise JSON. */
  readonly format?: string;
  readonly explain?: boolean;
  readonly timeZone?: string;
}

const PATHS: Readonly<Record<Language, string>> = { esql: "/_query", sql: "/_sql" };

/** Runs one query. The result goes to standard output, and all else to standard error. */
export async function ask(client: Client, question: Question, terminal: Terminal): Promise<void> {
  const { stdout } = terminal;
  const { format = stdout.isTTY ? "table" : "json", explain, language } = question;
  if (stdout.isTTY && BINARY_FORMATS.includes(format)) {
    throw new ConfigError(`The format ${format} is not for a terminal. Send it to a file, with > result.${format}`);
  }
  const layout = LAYOUTS.find((each) => each === format);
  const started = performance.now();
  const path = PATHS[language] + (explain ? "/explain" : `?format=${layout ? "json" : format}`);
  const reply = await send(client, path, question, terminal);
  const took = performance.now() - started;

  let { warnings } = reply;
  if (explain)
    await write(stdout, `${harmlessLines(stringify(parse(await readText(reply.body)), undefined, 2) ?? "")}\n`);
  else if (layout) warnings = await printTable(reply, layout, took, terminal);
  else {
    for await (const chunk of reply.body) await write(stdout, chunk);
    if (format === "json") await write(stdout, "\n");
  }
  printWarnings(warnings, terminal);
}

export function printWarnings(warnings: readonly string[], { stderr, env }: Terminal): void {
  for (const warning of warnings)
    stderr.write(`${painter(stderr, env)("yellow", "Warning:")} ${harmlessText(warning)}\n`);
}

async function send(
  client: Client,
  path: string,
  { text, timeZone }: Question,
  { stderr, env }: Terminal,
): Promise<Reply> {
  const id = `cli-${randomUUID()}`;
  const stopProgress = isCapable(stderr, env) ? showProgress(client, id, stderr) : undefined;
  try {
    return await client.send("POST", path, {
      body: { query: text, time_zone: timeZone },
      headers: { "x-opaque-id": id },
    });
  } catch (error) {
    if (!(error instanceof SluiceError)) throw error;
    const { withCarets } = await import("./with-carets.ts");
    throw new SluiceError(error.type, withCarets(error, text, stderr.columns || undefined));
  } finally {
    stopProgress?.();
  }
}

/** Gives the warnings. */
async function printTable(reply: Reply, layout: Layout, took: number, terminal: Terminal): Promise<readonly string[]> {
  const { stdout, env } = terminal;
  const { TablePrinter } = await import("./table-printer.ts");
  const printer = new TablePrinter(layout, terminal);
  let { warnings } = reply;
  for await (const page of resultPages(reply.body)) {
    await write(stdout, printer.format(page));
    warnings = page.warnings ?? warnings;
  }
  const time = stdout.isTTY ? `, ${durationText(took)}` : "";
  const hint = printer.hasCut ? "; the format `records` shows long values whole" : "";
  await write(stdout, `${painter(stdout, env)("dim", `(${counted(printer.rowCount, "row")}${time}${hint})`)}\n`);
  return warnings;
}
