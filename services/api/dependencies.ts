import type { Kind } from "../../catalog/names.ts";
import { folded } from "../../connectors/support/folded.ts";
import { matchesWildcard } from "../../connectors/support/wildcard.ts";
import { esqlTokens } from "../completion/esql-tokens.ts";
import { languageOf } from "../completion/language-of.ts";
import type { Language } from "../completion/wanted-at.ts";
import { is, isName as isSqlName, tokensOf } from "../sql/syntax/tokens.ts";
import type { VisibleCatalog } from "./access/visible-catalog.ts";

export interface Named {
  readonly kind: Kind;
  readonly name: string;
}

interface User extends Named {
  /** What it reads: names, which may have wildcards and a data source before a colon. */
  readonly patterns: readonly string[];
}

/** The definitions that read one, directly or through others. It reads their text, and asks no source. */
export function dependentsOf(catalog: VisibleCatalog, used: Named): Named[] {
  const users = usersIn(catalog);
  const start = users.filter((each) => isSame(each, used));
  return reach(start, users, (found, other) => reads(other, found)).slice(start.length);
}

/** The definitions that these dashboards read. A bare name that none has may be an index of any cluster. */
export function dependenciesOf(catalog: VisibleCatalog, dashboards: readonly string[]): Named[] {
  const users = usersIn(catalog);
  const clusters = new Set(
    catalog.dataSources(["*"]).flatMap(({ name, type }) => (type === "elasticsearch" ? name : [])),
  );
  const defined = new Set(users.flatMap(({ kind, name }) => (kind === "dataset" || kind === "view" ? name : [])));
  const readsIndex = ({ patterns }: User): boolean =>
    patterns.some((each) => !each.includes(":") && !defined.has(each));
  const start = users.filter(({ kind, name }) => kind === "dashboard" && dashboards.includes(name));
  const isRead = (found: User, other: User): boolean =>
    reads(found, other) || (other.kind === "data source" && clusters.has(other.name) && readsIndex(found));
  return reach(start, users, isRead).slice(start.length);
}

function isSame(a: Named, b: Named): boolean {
  return a.kind === b.kind && a.name === b.name;
}

function reach(start: readonly User[], all: readonly User[], leadsTo: (found: User, other: User) => boolean): Named[] {
  const found = new Set(start);
  for (const each of found) for (const other of all) if (!found.has(other) && leadsTo(each, other)) found.add(other);
  return [...found].map(({ kind, name }) => ({ kind, name }));
}

function reads({ patterns }: User, { kind, name }: Named): boolean {
  if (kind === "dashboard") return false;
  if (kind !== "data source") return patterns.some((pattern) => matchesWildcard(pattern, name));
  return patterns.some((pattern) => /[:.]/.test(pattern) && matchesWildcard(pattern.split(/[:.]/)[0] ?? "", name));
}

function usersIn(catalog: VisibleCatalog): User[] {
  const listed = (text: string): string[] => text.split(",").map((part) => part.trim());
  return [
    ...catalog.dataSources(["*"]).map(({ name }): User => ({ kind: "data source", name, patterns: [] })),
    ...catalog.datasets(["*"]).map(({ name, data_source, mappings }): User => {
      const followed = typeof mappings?.from === "string" ? listed(mappings.from) : [];
      return { kind: "dataset", name, patterns: [`${data_source}:`, ...followed] };
    }),
    ...catalog.views(["*"]).map(({ name, tiers = [], query = "", language = "esql" }): User => {
      return { kind: "view", name, patterns: [...tiers, ...namesIn(query, language)].flatMap(listed) };
    }),
    ...catalog.dashboards(["*"]).map(({ name, panels, variables }): User => {
      const ofVariables = variables.flatMap(({ query }) => (query ? namesIn(query, languageOf(query)) : []));
      const ofPanels = panels.flatMap(({ query, language }) => namesIn(query, language));
      return { kind: "dashboard", name, patterns: [...ofVariables, ...ofPanels].flatMap(listed) };
    }),
  ];
}

function namesIn(query: string, language: Language): string[] {
  if (language === "sql") return sqlNamesIn(query);
  const isName = ({ role, next }: { readonly role: unknown; readonly next: string }): boolean =>
    role === "source" || (role === "string" && next === "source");
  return esqlTokens(query).flatMap((token) => (isName(token) ? token.value : []));
}

/** Those after FROM or JOIN, and after a comma in a FROM clause. */
function sqlNamesIn(query: string): string[] {
  const tokens = tokensOf(query);
  const isInFrom = [false];
  return tokens.flatMap((token, at) => {
    if (is(token, "(")) isInFrom.push(false);
    else if (is(token, ")")) isInFrom.pop();
    else if (is(token, "from", "select", "where", "group", "order", "having", "qualify", "window", "limit")) {
      isInFrom.splice(-1, 1, is(token, "from"));
    }
    const [first, joint, second] = tokens.slice(at + 1, at + 4);
    const isNext = is(token, "from", "join") || (is(token, ",") && isInFrom.at(-1));
    if (!isNext || !isSqlName(first)) return [];
    return folded(is(joint, ":", ".") ? `${first.value}:${second?.value}` : first.value);
  });
}
