import { text as readText } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { parse, stringify } from "lossless-json";
import { SluiceError } from "../../connectors/contract/errors.ts";
import { formatTable, type PrintedResult } from "./format-table.ts";
import type { Question, Reply } from "./question.ts";
import { withCarets } from "./with-carets.ts";

const EXIT_INTERRUPTED = 130;

interface QueryOptions {
  readonly url?: string;
  readonly config?: string;
  readonly dataset?: readonly string[];
  readonly explain?: boolean;
  readonly format?: "table" | "json";
}

export async function query(text: string, options: QueryOptions): Promise<void> {
  const { url, config, dataset = [], explain = false, format = process.stdout.isTTY ? "table" : "json" } = options;
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  const question: Question = {
    text,
    explain,
    signal: interruption.signal,
    onReply: (reply) => print(reply, explain ? "plan" : format),
  };

  process.once("SIGINT", interrupt);
  try {
    if (url === undefined) await (await import("./ask-in-process.ts")).askInProcess(question, config, dataset);
    else await (await import("./ask-server.ts")).askServer(question, url);
  } catch (error) {
    if (interruption.signal.aborted) process.exitCode = EXIT_INTERRUPTED;
    else if (error instanceof SluiceError) throw new SluiceError(error.type, withCarets(error.message, text));
    else if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
  } finally {
    process.off("SIGINT", interrupt);
  }
}

async function print({ json, warnings }: Reply, format: "table" | "json" | "plan"): Promise<void> {
  if (format === "json") {
    await pipeline(json, process.stdout, { end: false });
    process.stdout.write("\n");
  } else {
    const body = parse(await readText(json));
    console.log(format === "plan" ? stringify(body, undefined, 2) : formatTable(body as PrintedResult));
  }
  for (const warning of warnings) console.error(`Warning: ${warning}`);
}
