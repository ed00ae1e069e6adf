import { once } from "node:events";
import { createInterface, type Interface, type Key } from "node:readline";
import { VERSION } from "../../version.ts";
import type { Client } from "../client.ts";
import { Interruption } from "../interruption.ts";
import { reportFailure } from "../report-failure.ts";
import { languageOf, onOneLine } from "../statements.ts";
import { isCapable, type Output, painter, type Terminal } from "../terminal.ts";
import { COMMAND_NAMES, runEntry, type ShellState, TEXT_FORMATS } from "./commands.ts";
import { type Completions, complete } from "./complete.ts";
import { EntryReader, QUIT } from "./entry-reader.ts";
import { HISTORY_SIZE, History } from "./history.ts";

/** Has the terminal say where pasted text starts and ends. */
const MARK_PASTES = { on: "\x1b[?2004h", off: "\x1b[?2004l" };

/** The shell at a terminal. What is typed while a query runs waits its turn. */
export class Prompt {
  readonly #client: Client;
  readonly #state: ShellState;
  readonly #terminal: Terminal;
  /** Not standard output, if that goes to a file. */
  readonly #screen: Output;
  readonly #reader: EntryReader;
  readonly #history: History;
  /** The editor's own list, to which it adds single lines. */
  readonly #recalled: string[];
  readonly #editor: Interface;
  readonly #waiting: string[] = [];
  #running: AbortController | undefined;
  #working: Promise<void> | undefined;
  #isPasting = false;
  #isClosed = false;

  constructor(client: Client, state: ShellState, terminal: Terminal) {
    this.#client = client;
    this.#state = state;
    this.#terminal = terminal;
    this.#screen = terminal.stdout.isTTY ? terminal.stdout : terminal.stderr;
    this.#reader = new EntryReader(state.language);
    this.#history = new History(terminal);
    this.#recalled = [...this.#history.entries];
    this.#editor = createInterface({
      input: terminal.stdin,
      output: this.#screen,
      terminal: true,
      history: this.#recalled,
      historySize: HISTORY_SIZE,
      completer: (line: string, done: (error: null, result: Completions) => void) => {
        this.#complete(line).then((result) => done(null, result));
      },
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { stdin, env } = this.#terminal;
    const setMode = (mode: string): unknown => isCapable(this.#screen, env) && this.#screen.write(mode);
    stdin.on("keypress", (_text, { name }: Key) => {
      if (name?.startsWith("paste-")) this.#isPasting = name === "paste-start";
    });
    this.#editor.on("line", (line) => this.#onLine(line)).on("SIGINT", () => this.#onInterrupt());
    // Back from Ctrl-Z, the editor is paused.
    this.#editor.on("SIGCONT", () => this.#showPrompt());
    signal.addEventListener("abort", () => this.#editor.close());
    setMode(MARK_PASTES.on);
    this.#screen.write(`Sluice ${VERSION}. End a query with ; or an empty line. \\help says more.\n`);
    this.#showPrompt();
    await once(this.#editor, "close");
    this.#isClosed = true;
    if (!this.#working) this.#screen.write("\n");
    await this.#working;
    setMode(MARK_PASTES.off);
  }

  #onLine(line: string): void {
    const isPrivate = (this.#reader.pending || line).startsWith(" ");
    const entries = line.trim() === "" && !this.#isPasting ? this.#reader.flush() : this.#reader.read(line);
    for (const entry of isPrivate ? [] : entries.filter((each) => each !== QUIT)) {
      this.#history.add(/^\\(?!explain)/.test(entry) ? entry : `${onOneLine(entry, this.#reader.language)};`);
    }
    this.#recalled.splice(0, this.#recalled.length, ...this.#history.entries);
    this.#waiting.push(...entries);
    if (entries.length > 0) this.#working ??= this.#work();
    else if (!this.#working) this.#showPrompt();
  }

  async #work(): Promise<void> {
    this.#editor.setPrompt("");
    // Lets the rest of a paste be echoed first.
    await new Promise(setImmediate);
    for (let entry = this.#waiting.shift(); entry !== undefined; entry = this.#waiting.shift()) {
      if (entry === QUIT) return this.#editor.close();
      this.#running = new AbortController();
      try {
        await runEntry(entry, this.#client.until(this.#running.signal), this.#state, this.#terminal);
      } catch (error) {
        reportFailure(error, this.#terminal);
      }
    }
    this.#working = undefined;
    if (!this.#isClosed) this.#showPrompt();
  }

  #onInterrupt(): void {
    this.#waiting.length = 0;
    this.#reader.flush();
    this.#editor.write(null, { ctrl: true, name: "e" });
    if (this.#working) this.#running?.abort(new Interruption("SIGINT"));
    else {
      // What was typed stays on the screen, and the editor starts afresh below it.
      this.#screen.write(`^C${"\n".repeat(this.#editor.getCursorPos().rows + 1)}`);
      this.#setPrompt();
    }
    this.#editor.write(null, { ctrl: true, name: "u" });
  }

  #setPrompt(): void {
    const { language, pending } = this.#reader;
    const label = pending ? "-".padStart(language.length) : language;
    this.#editor.setPrompt(painter(this.#screen, this.#terminal.env)("bold", `${label}> `));
  }

  #showPrompt(): void {
    this.#setPrompt();
    this.#editor.prompt(true);
  }

  async #complete(line: string): Promise<Completions> {
    const { pending, language } = this.#reader;
    const among = (options: readonly string[], typed: string): Completions => [
      options.filter((each) => each.startsWith(typed)),
      typed,
    ];
    if (!pending && /^\\\w*$/.test(line)) return among(COMMAND_NAMES, line);
    if (line.startsWith("\\format ")) return among(TEXT_FORMATS, line.slice("\\format ".length));
    const asQuery = (text: string): string =>
      (pending + text).replace(/^\\d(?:escribe)? /, "FROM ").replace(/^\\explain /, "");
    const whole = asQuery(this.#editor.line);
    return complete(this.#client, languageOf(whole, language), asQuery(line), whole);
  }
}
