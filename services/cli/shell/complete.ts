import { esqlColumn, esqlSource, sqlName } from "../../completion/quote-name.ts";
import { type Language, wantedAt } from "../../completion/wanted-at.ts";
import type { Client } from "../client.ts";
import { harmlessText } from "../harmless-text.ts";
import { columnsOf, tableNames } from "./catalog-names.ts";

export type Completions = [options: string[], typed: string];
type Named = readonly { readonly name: string }[];

/** The keyboard waits while names are fetched. */
const PATIENCE = 3000;

/** What may finish the word that ends `before`. It is quiet about failures: running the query reports them. */
export async function complete(
  server: Client,
  language: Language,
  before: string,
  whole: string,
): Promise<Completions> {
  const wanted = wantedAt(language, before, whole);
  if (!wanted) return [[], ""];
  const client = server.until(AbortSignal.timeout(PATIENCE));
  const typed = wanted.pattern.exec(before.slice(-200))?.[0] ?? "";
  const [quoteTable, quoteColumn] = language === "sql" ? [sqlName, sqlName] : [esqlSource, esqlColumn];
  const [tables, callable, ...columns] = await Promise.all([
    wanted.tables ? tableNames(client, () => {}) : [],
    wanted.functions
      ? client.json<{ functions: Named }>("GET", `/_console/functions/${language}`).catch(() => undefined)
      : undefined,
    ...wanted.columnsOf.map((query) => columnsOf(client, query).catch(() => [])),
  ]);

  const matches = (name: string): boolean =>
    name.toLowerCase().startsWith(typed.toLowerCase()) && name === harmlessText(name);
  const offer = (named: Named, write: (name: string) => string): string[] =>
    named
      .map(({ name }) => name)
      .filter(matches)
      .map(write);
  const names = [...offer(tables, quoteTable), ...offer(columns.flat(), quoteColumn)];
  // Hundreds of functions would bury the columns, so they show only once no name fits, or for a capital letter.
  if (names.length > 0 && typed === typed.toLowerCase()) return [[...new Set(names)], typed];
  const inTypedCase = (word: string): string => (/[a-z]/.test(typed) ? word.toLowerCase() : word.toUpperCase());
  const words = [
    ...wanted.words.filter(matches).map((word) => `${word} `),
    ...offer(callable?.functions ?? [], (name) => `${name}(`),
  ];
  return [[...new Set([...names, ...words.map(inTypedCase)])], typed];
}
