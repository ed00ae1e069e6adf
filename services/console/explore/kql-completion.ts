import { kqlName, kqlString } from "../../completion/quote-name.ts";
import type { Column } from "../api/queries.ts";
import { exactText } from "../ui/format.ts";
import type { Exploring } from "./exploring.ts";
import { canFilter } from "./search-queries.ts";
import { visibleText } from "./value-text.tsx";

const MAX_FIELDS = 12;
const TOKENS = /"(?:\\.|[^"\\])*"?|(?:\\.|[^\s():<>="{}])+|\S/gs;

/** The word at the caret. */
export interface Wanted {
  readonly start: number;
  readonly typed: string;
  /** Set if the word is a value of this field. */
  readonly field?: string;
}

export interface Suggestion {
  readonly label: string;
  readonly detail?: string;
  /** It takes the word's place. */
  readonly text: string;
}

const unquoted = (token: string): string => token.replace(/^"|\\(.)|"$/gs, "$1");

/** `before` is the search up to the caret. */
export function wantedAt(before: string): Wanted | undefined {
  const tokens = [...before.matchAll(TOKENS)];
  const last = tokens.at(-1);
  const isInWord = last && last.index + last[0].length === before.length && !/^[():<>={}]$/.test(last[0]);
  const word = isInWord ? tokens.pop() : undefined;
  if (word && /^"(?:\\.|[^"\\])*"$/s.test(word[0])) return undefined;
  const place = { start: word?.index ?? before.length, typed: unquoted(word?.[0] ?? "") };
  const [name, sign] = [tokens.at(-2)?.[0], tokens.at(-1)?.[0]];
  if (sign === ":" && name) return { ...place, field: unquoted(name) };
  return word && !/^[<>=]$/.test(sign ?? "") && !/^(?:and|or|not)$/i.test(word[0]) ? place : undefined;
}

/** Those that the loaded rows fill come first, and then those that start with what was typed. */
export function suggestFields(typed: string, fields: Iterable<Column>, filled: ReadonlySet<string>): Suggestion[] {
  const word = typed.toLowerCase();
  const rank = ({ name }: Column): number => (filled.has(name) ? 0 : 2) + (name.toLowerCase().startsWith(word) ? 0 : 1);
  return [...fields]
    .filter(({ name }) => name.toLowerCase().includes(word))
    .sort((a, b) => rank(a) - rank(b) || a.name.length - b.name.length)
    .slice(0, MAX_FIELDS)
    .map(({ name, type }) => ({ label: name, detail: type, text: `${kqlName(name)}: ` }));
}

/** The most frequent in the time range. Only a keyword's can be asked for by their start. */
export async function suggestValues(
  { fields, queries, ask }: Exploring,
  { field = "", typed }: Wanted,
  signal: AbortSignal,
): Promise<Suggestion[]> {
  const column = fields.get(field);
  if (!column || !canFilter(column) || /^(?:text|date)/.test(column.type)) return [];
  const { rows } = await ask(queries.valuesStarting(field, column.type === "keyword" ? typed : ""), { signal });
  return rows
    .map(([, value]) => exactText(value))
    .filter((text) => text.startsWith(typed))
    .map((text) => ({ label: visibleText(text), text: `${kqlString(text)} ` }));
}
