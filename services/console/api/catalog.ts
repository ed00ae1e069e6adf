import { type Reply, request } from "./client.ts";
import { definitionPath, readDefinitions, type Versioned } from "./definitions.ts";
import { isAdmin } from "./identity.ts";
import {
  type Answer,
  type Column,
  type Facts,
  type Language,
  type Row,
  type Rows,
  type RunOptions,
  runQuery,
} from "./queries.ts";

interface Definition extends Versioned {
  readonly description?: string;
  readonly enabled?: false;
  /** Set for one that the configuration defines, which the console cannot change. */
  readonly defined_in?: string;
}

export interface DataSource extends Definition {
  readonly kind: "data_source";
  readonly type: string;
  readonly settings: Facts;
}

export interface Dataset extends Definition {
  readonly kind: "dataset";
  readonly data_source: string;
  readonly resource: string;
  readonly settings?: Facts;
  readonly mappings?: Facts;
}

/** It has a query, or else tiers. */
export interface View extends Definition {
  readonly kind: "view";
  readonly query?: string;
  readonly language?: Language;
  readonly grants_access?: boolean;
  readonly tiers?: readonly string[];
  readonly time_field?: string;
  readonly cutover?: string;
}

export type Defined = DataSource | Dataset | View;

/** What a cluster or a catalog of tables has, with no definition here. */
export interface Listed {
  readonly kind: "index" | "table";
  readonly name: string;
  readonly noun: "index" | "alias" | "data stream" | "table";
  readonly data_source: string;
}

export type Entry = Defined | Listed;
export type Kind = Entry["kind"];
export type TestOutcome = Facts & { readonly status: string; readonly error?: string };

export interface Preview extends Rows {
  readonly about: Facts & { readonly table?: Facts & { readonly history: readonly Facts[] } };
  readonly warnings: readonly string[];
}

export interface Folder {
  readonly folders: readonly string[];
  readonly files: readonly { readonly path: string; readonly size: number }[];
  /** Set if there are more. It is the `after` that gives them. */
  readonly next?: string;
}

/** It asks no source, so it is quick whatever state they are in. */
export async function loadDefinitions(signal?: AbortSignal): Promise<Defined[]> {
  const kinds = (["data_source", "dataset", "view"] as const).filter((kind) => isAdmin.value || kind !== "data_source");
  const lists = kinds.map(async (kind) =>
    (await readDefinitions(kind, undefined, signal)).map((definition) => ({ ...definition, kind }) as Defined),
  );
  return (await Promise.all(lists)).flat();
}

const NOUNS = { tables: "table", indices: "index", aliases: "alias", data_streams: "data stream" } as const;

/** A source that fails gives a warning. One that hangs holds this up. */
export async function loadListed(signal?: AbortSignal): Promise<Reply<Listed[]>> {
  type Resolved = Partial<Record<keyof typeof NOUNS, readonly { readonly name: string }[]>>;
  // Each comes with its source before a colon, and also bare if a query can name it so.
  const { body, ...reply } = await request<Resolved>("GET", "/_resolve/index/*,*:*", { signal });
  const all = Object.entries(NOUNS).flatMap(([key, noun]) =>
    (body[key as keyof Resolved] ?? []).map(({ name }) => ({ name, noun })),
  );
  const counts = new Map<string, number>();
  const bareOf = (name: string): string => name.slice(name.indexOf(":") + 1);
  for (const { name } of all) counts.set(bareOf(name), (counts.get(bareOf(name)) ?? 0) + (name.includes(":") ? 1 : 0));
  const [names, tables] = [all, body.tables ?? []].map((each) => new Set(each.map(({ name }) => name)));
  const listed = all.flatMap(({ name, noun }): Listed[] => {
    if (!name.includes(":") || (noun !== "table" && tables?.has(name))) return [];
    const bare = bareOf(name);
    const shown = noun !== "table" && names?.has(bare) && counts.get(bare) === 1 ? bare : name;
    return [{ kind: noun === "table" ? noun : "index", name: shown, noun, data_source: name.split(":")[0] ?? "" }];
  });
  return { ...reply, body: listed.sort((a, b) => a.name.localeCompare(b.name)) };
}

/** The entries that a query can read. */
export function tablesOf(entries: readonly Entry[]): Entry[] {
  return entries.filter((entry) => entry.kind !== "data_source" && !("enabled" in entry));
}

/** The columns that an ES|QL query would give. It reads no rows. */
export function columnsOf(query: string, parameters = new Map(), options: RunOptions = {}): Promise<Answer> {
  return runQuery({ language: "esql", query: `${query}\n| LIMIT 0`, parameters }, options);
}

/** That of a tiered view. It only chooses a default, so a failure counts as none. */
export async function timeFieldOf(source: string, signal: AbortSignal): Promise<string | undefined> {
  const views = await readDefinitions<View>("view", undefined, signal).catch(() => []);
  return views.find(({ name }) => name === source)?.time_field;
}

/** With a saved source's name, the secrets that the body leaves out are taken from it. */
export async function testDataSource(name: string | undefined, body?: object): Promise<TestOutcome> {
  return (await request<TestOutcome>("POST", `${definitionPath("data_source", name)}/_test`, { body })).body;
}

export async function browse(source: string, folder: string, after: string, signal: AbortSignal): Promise<Folder> {
  const path = `${definitionPath("data_source", source)}/_browse?${new URLSearchParams({ folder, after })}`;
  return (await request<Folder>("GET", path, { signal })).body;
}

export async function previewDataset(body: object, rows: number, signal?: AbortSignal): Promise<Preview> {
  type Body = Facts & { readonly columns: Column[]; readonly values: Row[] };
  const reply = await request<Body>("POST", `/_query/dataset/_preview?rows=${rows}`, { body, signal });
  const { columns, values, ...about } = reply.body;
  return { columns, rows: values, about, warnings: reply.warnings };
}

export function refreshDataset(name: string): Promise<unknown> {
  return request("POST", `${definitionPath("dataset", name)}/_refresh`);
}
