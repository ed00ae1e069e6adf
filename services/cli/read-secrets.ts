import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { ConfigError } from "../../config/config-error.ts";
import { Interruption } from "./interruption.ts";
import type { Terminal } from "./terminal.ts";

const USAGE = "--secret is written KEY, KEY=env:VARIABLE or KEY=file:PATH. It never takes the secret itself";

/** A bare key is asked for on a terminal, and is otherwise the next line of standard input. */
export async function readSecrets(
  options: readonly string[],
  keys: readonly string[],
  terminal: Terminal,
): Promise<Record<string, string>> {
  const secrets = new Map<string, string | undefined>();
  const toAsk: string[] = [];
  for (const option of options) {
    const [, key, place, name = ""] = /^(\w+)(?:=(env|file):(.+))?$/s.exec(option) ?? [];
    if (key === undefined) throw new ConfigError(USAGE);
    if (!keys.includes(key)) throw new ConfigError(`The secrets of this type of source are [${keys.join(", ")}]`);
    if (place === undefined) toAsk.push(key);
    else secrets.set(key, place === "env" ? terminal.env[name] : readFileSync(name, "utf8").replace(/\r?\n$/, ""));
  }
  if (toAsk.length > 0) for await (const [key, value] of askFor(toAsk, terminal)) secrets.set(key, value);
  return Object.fromEntries(
    [...secrets].map(([key, value]) => {
      if (!value) throw new ConfigError(`The secret [${key}] is empty`);
      return [key, value];
    }),
  );
}

async function* askFor(
  keys: readonly string[],
  { stdin, stderr }: Terminal,
): AsyncIterable<[string, string | undefined]> {
  // With no output, nothing typed is echoed.
  const input = createInterface({ input: stdin, terminal: stdin.isTTY === true, historySize: 0 });
  const lines = input[Symbol.asyncIterator]();
  let isInterrupted = false;
  input.on("SIGINT", () => {
    isInterrupted = true;
    input.close();
  });
  try {
    for (const key of keys) {
      if (stdin.isTTY) stderr.write(`${key} (hidden): `);
      const { value } = await lines.next();
      if (stdin.isTTY) stderr.write("\n");
      if (isInterrupted) throw new Interruption("SIGINT");
      yield [key, value];
    }
  } finally {
    input.close();
  }
}
