import { ConfigError } from "../../../config/config-error.ts";
import { esqlSource } from "../../completion/quote-name.ts";
import type { Language } from "../../completion/wanted-at.ts";
import { ask, printWarnings } from "../ask.ts";
import type { Client } from "../client.ts";
import { tableOf } from "../definitions.ts";
import { BINARY_FORMATS, FORMATS } from "../formats.ts";
import { languageOf } from "../statements.ts";
import { type Terminal, write } from "../terminal.ts";
import { columnsOf, tableNames } from "./catalog-names.ts";

/** What the shell's commands change. */
export interface ShellState {
  language: Language;
  format?: string;
  readonly timeZone?: string;
}

export const TEXT_FORMATS = FORMATS.filter((format) => !BINARY_FORMATS.includes(format));

const HELP = `End a query with ; or an empty line. Tab completes, and twice lists the choices.
Ctrl-C cancels a query or drops what is typed. Ctrl-D leaves.

  \\list            datasets, views and indices
  \\describe NAME   the columns of one; also \\d
  \\explain QUERY   the plan, without reading rows
  \\esql, \\sql      choose the language; SELECT and WITH are always SQL
  \\format NAME     ${TEXT_FORMATS.join(", ")}
  \\refresh         look for new files now
  \\help            this text
  \\quit            leave; also \\q
`;

export const COMMAND_NAMES = [...new Set(HELP.match(/\\\w{2,}/g))];

/** Runs a query, or a command that starts with a backslash. */
export async function runEntry(entry: string, client: Client, state: ShellState, terminal: Terminal): Promise<void> {
  const [, command, rest = entry] = /^\s*\\(\S*)\s*(.*)$/s.exec(entry) ?? [];
  const argument = rest.replace(/[;\s]+$/, "");
  const print = (text: string): Promise<void> => write(terminal.stdout, text);
  switch (command === "d" ? (argument ? "describe" : "list") : command) {
    case undefined:
    case "explain":
      return ask(
        client,
        { ...state, text: rest, language: languageOf(rest, state.language), explain: !!command },
        terminal,
      );
    case "list": {
      const tables = await tableNames(client, ({ message }) => printWarnings([message], terminal));
      if (tables.length === 0)
        return print("Nothing to query yet. Start with --dataset, or run `sluice dataset add`.\n");
      return print(
        tableOf(
          ["name", "kind"],
          tables.map(({ name, kind }) => [name, kind]),
          terminal,
        ),
      );
    }
    case "describe": {
      if (!argument) throw new ConfigError("\\describe needs a name. \\list shows them");
      const columns = await columnsOf(client, `FROM ${argument.startsWith('"') ? argument : esqlSource(argument)}`);
      return print(
        tableOf(
          ["column", "type"],
          columns.map(({ name, type }) => [name, type]),
          terminal,
        ),
      );
    }
    case "refresh":
      return void (await client.json("POST", "/_query/dataset/*/_refresh"));
    case "format":
      if (!TEXT_FORMATS.includes(argument)) throw new ConfigError(`The formats are ${TEXT_FORMATS.join(", ")}`);
      state.format = argument;
      return;
    case "esql":
    case "sql":
      state.language = command as Language;
      return;
    case "help":
    case "?":
      return print(HELP);
    default:
      throw new ConfigError(`There is no command \\${command}. \\help lists them`);
  }
}
