import { createInterface } from "node:readline";
import type { Client } from "../client.ts";
import type { QueryOptions } from "../query.ts";
import type { Terminal } from "../terminal.ts";
import { withClient } from "../with-client.ts";
import { runEntry, type ShellState } from "./commands.ts";
import { EntryReader, QUIT } from "./entry-reader.ts";
import { Prompt } from "./prompt.ts";

export function shell(options: QueryOptions, terminal: Terminal): Promise<void> {
  const { sql, format, timeZone } = options;
  const state: ShellState = { language: sql ? "sql" : "esql", format, timeZone };
  return withClient(options, terminal, async ({ client, signal }) => {
    // A wrong --url should show now, not at the first query.
    await client.json("GET", "/health");
    if (terminal.stdin.isTTY) await new Prompt(client, state, terminal).run(signal);
    else await runScript(client, state, terminal, signal);
    signal.throwIfAborted();
  });
}

/** Stops at the first failure. */
async function runScript(client: Client, state: ShellState, terminal: Terminal, signal: AbortSignal): Promise<void> {
  const reader = new EntryReader(state.language);
  const lines = createInterface({ input: terminal.stdin, crlfDelay: Number.POSITIVE_INFINITY, signal });
  try {
    for await (const line of lines) {
      for (const entry of reader.read(line.replace(/^\ufeff/, ""))) {
        if (entry === QUIT) return;
        await runEntry(entry, client, state, terminal);
      }
    }
    for (const entry of reader.flush()) await runEntry(entry, client, state, terminal);
  } finally {
    lines.close();
  }
}
