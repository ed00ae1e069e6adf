import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  type CompletionSource,
  insertBracket,
} from "@codemirror/autocomplete";
import { esqlColumn, esqlSource, sqlName } from "../../completion/quote-name.ts";
import { wantedAt } from "../../completion/wanted-at.ts";
import { columnsOf, loadCatalog, tablesOf } from "../api/catalog.ts";
import { request } from "../api/client.ts";
import { type Language, marker, type Scalar } from "../api/queries.ts";

type Parameters = ReadonlyMap<string, Scalar>;

interface FunctionEntry {
  readonly name: string;
  readonly parameters: string;
  readonly summary: string;
}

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
    const { functions: entries } = await request<{ functions: FunctionEntry[] }>(
      "GET",
      `/_console/functions/${language}`,
    );
    return entries.map(({ name, parameters, summary }) => ({
      label: name,
      detail: `(${parameters})`,
      info: summary || undefined,
      type: "function",
      apply(view, _completion, from, to) {
        view.dispatch({ changes: { from, to, insert: name }, selection: { anchor: from + name.length } });
        // As if typed, so that typing the closing bracket steps over it.
        const brackets = insertBracket(view.state, "(");
        if (brackets) view.dispatch(brackets);
      },
    }));
  });
}

/** Offers commands, sources, functions, parameters, and the columns that reach the cursor's place in the query. */
export function completionSource(language: Language, parameters: () => Parameters): CompletionSource {
  return async ({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> => {
    const before = state.sliceDoc(0, pos);
    const wanted = wantedAt(language, before, state.doc.toString());
    if (!wanted) return null;
    const { pattern } = wanted;
    const typed = pattern.exec(before.slice(-200))?.[0] ?? "";
    if (/^\d/.test(typed) || (typed === "" && !explicit && !wanted.tables)) return null;
    const options = [
      ...wanted.columnsOf.map((query) => columns(language, query, language === "sql" ? new Map() : parameters())),
      wanted.tables ? tables(language) : [],
      wanted.functions ? functions(language) : [],
      words(wanted.words),
    ];
    const markers = [...parameters().keys()].map((name) => ({ label: marker(language, name), type: "variable" }));
    return {
      from: pos - typed.length,
      options: /^[?$]/.test(typed) ? markers : (await Promise.all(options)).flat(),
      validFor: new RegExp(`^${pattern.source}`),
    };
  };
}
