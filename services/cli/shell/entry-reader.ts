import type { Language } from "../../completion/wanted-at.ts";
import { firstStatement, onOneLine } from "../statements.ts";

export const QUIT = "\\quit";

const BARE_WORDS: ReadonlyMap<string, string> = new Map([
  ["help", "\\help"],
  ["exit", QUIT],
  ["quit", QUIT],
  ["\\q", QUIT],
]);

/** Gathers lines into entries: statements, and commands that start with a backslash. */
export class EntryReader {
  language: Language;
  /** The lines of a statement that has not ended. */
  pending = "";

  constructor(language: Language) {
    this.language = language;
  }

  /** Gives the entries that this line ends. */
  read(line: string): string[] {
    const word = line.replace(/[;\s]+$/, "").trim();
    const command = BARE_WORDS.get(word.toLowerCase()) ?? word;
    if (!this.pending && /^\\(?!explain\b)/.test(command)) {
      if (command === "\\sql" || command === "\\esql") this.language = command === "\\sql" ? "sql" : "esql";
      return [command];
    }
    const entries: string[] = [];
    this.pending += `${line}\n`;
    for (
      let found = firstStatement(this.pending, this.language);
      found;
      found = firstStatement(this.pending, this.language)
    ) {
      entries.push(found[0]);
      this.pending = found[1].trimStart();
    }
    // A comment that is still open must stay, to be closed.
    if (this.#isBlank(this.pending) && !this.pending.includes("/*")) this.pending = "";
    return entries.filter((entry) => !this.#isBlank(entry));
  }

  /** Ends the statement that is under way, if there is one. */
  flush(): string[] {
    const entry = this.pending.trimEnd();
    this.pending = "";
    return this.#isBlank(entry) ? [] : [entry];
  }

  #isBlank(text: string): boolean {
    return onOneLine(text, this.language) === "";
  }
}
