import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { printWarnings } from "../ask.ts";
import { jsonOrText } from "../pairs.ts";
import type { Terminal } from "../terminal.ts";

export const HISTORY_SIZE = 1000;

/** Past statements. The file has one JSON string to a line and is only added to, so several shells can share it. */
export class History {
  /** The newest first. */
  readonly entries: string[] = [];
  readonly #terminal: Terminal;
  #file: string;

  constructor(terminal: Terminal) {
    const { SLUICE_HISTORY, XDG_STATE_HOME } = terminal.env;
    this.#terminal = terminal;
    this.#file = SLUICE_HISTORY ?? join(XDG_STATE_HOME || join(homedir(), ".local/state"), "sluice/history");
    this.#useFile((file) => {
      const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
      this.entries.push(
        ...lines
          .slice(-HISTORY_SIZE)
          .map((line) => String(jsonOrText(line)))
          .reverse(),
      );
    });
  }

  add(entry: string): void {
    if (entry === this.entries[0]) return;
    this.entries.unshift(entry);
    this.#useFile((file) => {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      appendFileSync(file, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
    });
  }

  #useFile(use: (file: string) => void): void {
    try {
      if (this.#file) use(this.#file);
    } catch (error) {
      this.#file = "";
      printWarnings([`The history is not being saved: ${(error as Error).message}`], this.#terminal);
    }
  }
}
