import type { Completion, CompletionContext, CompletionResult, CompletionSource } from "@codemirror/autocomplete";
import { PROCESSING_COMMANDS, RESERVED_WORDS, SOURCE_COMMANDS } from "../../esql/syntax/keywords.ts";
import { columnsOf, loadCatalog, tablesOf } from "../api/catalog.ts";
import { request } from "../api/client.ts";
import type { Language, Scalar } from "../api/queries.ts";
import { esqlPieces } from "./esql-tokens.ts";
import { esqlColumn, esqlSource, sqlName } from "./quote-name.ts";

type Parameters = ReadonlyMap<string, Scalar>;

interface FunctionEntry {
  readonly name: string;
  readonly parameters: readonly string[];
  readonly summary: string;
}

const SECOND_WORDS: Readonly<Record<string, string>> = {
  INLINE: " STATS",
  INNER: " JOIN",
  LEFT: " JOIN",
  LOOKUP: " JOIN",
};
const SQL_WORDS = (
  "SELECT,DISTINCT,FROM,WHERE,GROUP BY,HAVING,ORDER BY,LIMIT,OFFSET,JOIN,LEFT JOIN,ON,AS,AND,OR,NOT,IN,IS NULL," +
  "IS NOT NULL,LIKE,BETWEEN,CASE,WHEN,THEN,ELSE,END,CAST,INTERVAL,WITH,UNION ALL,OVER,PARTITION BY,ASC,DESC"
).split(",");

const WORD = /[\w@.?]*$/;
const SOURCE = /[\w.:*-]*$/;
const CACHE_TIME = 30_000;
const cache = new Map<string, Promise<readonly Completion[]>>();

/** Completion stays quiet about failures: running the query reports them. */
function cached(key: string, load: () => Promise<readonly Completion[]>): Promise<readonly Completion[]> {
  const found = cache.get(key);
  if (found) return found;
  const loading = load().catch(() => []);
  cache.set(key, loading);
  setTimeout(() => cache.delete(key), CACHE_TIME);
  return loading;
}

const words = (labels: Iterable<string>): Completion[] => [...labels].map((label) => ({ label, type: "keyword" }));

function tables(language: Language): Promise<readonly Completion[]> {
  const quote = language === "sql" ? sqlName : esqlSource;
  return cached(`tables ${language}`, async () =>
    tablesOf(await loadCatalog()).map(({ name, kind }) => ({
      label: name,
      apply: quote(name),
      detail: kind,
      type: "class",
    })),
  );
}

function columns(language: Language, query: string, parameters: Parameters): Promise<readonly Completion[]> {
  const quote = language === "sql" ? sqlName : esqlColumn;
  return cached(`columns ${language} ${query}`, async () =>
    (await columnsOf(query, new Map(parameters))).map(({ name, type }) => ({
      label: name,
      apply: quote(name),
      detail: type,
      type: "property",
      boost: 50,
    })),
  );
}

function functions(language: Language): Promise<readonly Completion[]> {
  return cached(`functions ${language}`, async () => {
    const entries = (await request<Record<Language, FunctionEntry[]>>("GET", "/_console/functions"))[language];
    return entries.map(({ name, parameters, summary }) => ({
      label: name,
      detail: `(${parameters.join(", ")})`,
      info: summary,
      type: "function",
      apply: (view, _completion, from, to) =>
        view.dispatch({ changes: { from, to, insert: `${name}()` }, selection: { anchor: from + name.length + 1 } }),
    }));
  });
}

type Offer = readonly [typed: RegExp, options: readonly (readonly Completion[] | Promise<readonly Completion[]>)[]];

function esqlOffer(before: string, parameters: Parameters): Offer | undefined {
  const all = esqlPieces(before);
  const last = all.at(-1);
  const isInText =
    last?.end === before.length && (last.role === "comment" || last.kind === "invalid" || last.kind === "string");
  if (isInText && !before.endsWith("\n")) return undefined;
  const isTyping = last?.end === before.length && last.kind !== "symbol";
  const pieces = isTyping ? all.slice(0, -1) : all;
  const pipe = pieces.findLast(({ role }) => role === "pipe");
  const previous = pieces.at(-1);
  if (previous?.next === "source") return previous.role === "source" ? undefined : [SOURCE, [tables("esql")]];
  if (previous?.role === "command" && previous.next === "command") return [WORD, [words(["JOIN", "STATS"])]];
  if ((previous?.next ?? "command") === "command") {
    return [
      WORD,
      [words(pipe ? PROCESSING_COMMANDS.map((word) => word + (SECOND_WORDS[word] ?? "")) : SOURCE_COMMANDS)],
    ];
  }
  const known = pipe ? columns("esql", before.slice(0, pipe.start).trim(), parameters) : [];
  return [WORD, [known, functions("esql"), words(RESERVED_WORDS)]];
}

function sqlOffer(before: string, whole: string): Offer | undefined {
  if (/--.*$/.test(before) || before.split("'").length % 2 === 0) return undefined;
  if (/\b(?:FROM|JOIN)\s+[\w.:*-]*$/i.test(before)) return [SOURCE, [tables("sql")]];
  const named = [...whole.matchAll(/\b(?:FROM|JOIN)\s+(?:"([^"]+)"|([\w.-]+))/gi)].map(
    ([, quoted, bare]) => quoted ?? bare ?? "",
  );
  const known = named.map((name) => columns("sql", `FROM ${esqlSource(name)}`, new Map()));
  return [/[\w@?]*$/, [...known, functions("sql"), words(SQL_WORDS)]];
}

/** Offers commands, sources, functions, parameters, and the columns that reach the cursor's place in the query. */
export function completionSource(language: Language, parameters: () => Parameters): CompletionSource {
  return async ({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> => {
    const before = state.sliceDoc(0, pos);
    const offer = language === "sql" ? sqlOffer(before, state.doc.toString()) : esqlOffer(before, parameters());
    if (!offer) return null;
    const [pattern, options] = offer;
    const typed = pattern.exec(before.slice(-200))?.[0] ?? "";
    if (/^\d/.test(typed) || (typed === "" && !explicit && pattern !== SOURCE)) return null;
    const markers = [...parameters().keys()].map((name) => ({ label: `?${name}`, type: "variable" }));
    return {
      from: pos - typed.length,
      options: typed.startsWith("?") ? markers : (await Promise.all(options)).flat(),
      validFor: new RegExp(`^${pattern.source}`),
    };
  };
}
