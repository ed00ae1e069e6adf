import type { Language } from "../../completion/wanted-at.ts";
import type { Role } from "../../language/roles.ts";
import { zone } from "../time/zone.ts";
import { type Reply, request } from "./client.ts";
import { requestQuery } from "./pending.ts";

export type { Language };
export type Scalar = string | number | bigint | boolean | null;
export type Cell = Scalar | object;
export type Row = readonly Cell[];
export type Facts = Readonly<Record<string, unknown>>;

export interface Column {
  readonly name: string;
  readonly type: string;
}

export interface Rows {
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
  /** One for each column. */
  readonly roles?: readonly Role[];
}

export interface Question {
  readonly language: Language;
  readonly query: string;
  /** What `?name`, or in SQL `$name`, may stand for. Only those that the query mentions are sent. */
  readonly parameters: ReadonlyMap<string, Scalar>;
}

export interface Answer extends Rows, Omit<Reply<unknown>, "body"> {
  readonly milliseconds: number;
  /** By the default limit. */
  readonly leftRowsOut: boolean;
  readonly profile: Profile | undefined;
}

export interface Profile {
  readonly sources: readonly (Facts & { readonly name: string; readonly class: string })[];
  readonly joins: readonly string[];
}

export interface Progress {
  readonly fraction: number | null;
  readonly rows: number;
  readonly bytes: number;
}

export interface PlanStep {
  readonly step: string;
  readonly source?: number;
  readonly order?: string;
  readonly inputs?: readonly PlanStep[];
}

export interface PlannedSource {
  readonly name: string;
  readonly class: string;
  readonly columns: readonly string[];
  readonly estimated_rows: number;
  readonly asked: Facts | null;
  readonly local: readonly { readonly what: string; readonly why: string }[];
}

export interface Explanation {
  readonly plan: PlanStep;
  readonly sources: readonly PlannedSource[];
}

interface AnswerBody {
  readonly columns: readonly Column[];
  readonly values?: readonly Row[];
  readonly rows?: readonly Row[];
  readonly annotations: { readonly roles: readonly Role[]; readonly rows_left_out: boolean };
  readonly profile?: Profile;
}

export interface RunOptions {
  /** Aborting cancels the work at the sources. */
  readonly signal?: AbortSignal;
  /** Lists the sources' files anew. */
  readonly isFresh?: boolean;
  /** Most of a wide source's columns are empty in any few rows. */
  readonly dropsNullColumns?: boolean;
  /** Watching also asks for the profile. */
  readonly watch?: (progress: Progress) => void;
}

const PATHS: Readonly<Record<Language, string>> = { esql: "/_query", sql: "/_sql" };
const PROGRESS_INTERVAL = 400;

/** How a query writes a parameter. */
export function marker(language: Language, parameter: string): string {
  return `${language === "sql" ? "$" : "?"}${parameter}`;
}

export function mentions(query: string, parameter: string): boolean {
  return [...query.matchAll(/[?$](\w+)/g)].some(([, name]) => name === parameter);
}

function bodyOf({ query, parameters }: Question): object {
  const params = [...parameters].filter(([name]) => mentions(query, name)).map(([name, value]) => ({ [name]: value }));
  return { query, time_zone: zone.value, params: params.length > 0 ? params : undefined };
}

export async function runQuery(question: Question, options: RunOptions = {}): Promise<Answer> {
  const { signal, isFresh, dropsNullColumns, watch } = options;
  const path = `${PATHS[question.language]}${dropsNullColumns ? "?drop_null_columns" : ""}`;
  const started = performance.now();
  const id = `console-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
  const stopWatching = watch && watchProgress(id, watch);
  const { body, ...reply } = await requestQuery<AnswerBody>(path, {
    body: { ...bodyOf(question), annotate: true, profile: watch && true },
    headers: { "x-opaque-id": id, ...(isFresh && { "cache-control": "no-cache" }) },
    signal,
  }).finally(stopWatching);
  return {
    ...reply,
    columns: body.columns,
    rows: body.values ?? body.rows ?? [],
    roles: body.annotations.roles,
    leftRowsOut: body.annotations.rows_left_out,
    profile: body.profile,
    milliseconds: performance.now() - started,
  };
}

/** With a notice first if rows were left out. */
export function warningsOf({ leftRowsOut, rows, warnings }: Answer): readonly string[] {
  const first = `These are only the first ${rows.length.toLocaleString("en-US")} rows. Add a LIMIT to get more.`;
  return leftRowsOut ? [first, ...warnings] : warnings;
}

export function explainQuery(question: Question, signal: AbortSignal): Promise<Reply<Explanation>> {
  return request("POST", `${PATHS[question.language]}/explain`, { body: bodyOf(question), signal });
}

function watchProgress(id: string, watch: (progress: Progress) => void): () => void {
  type Running = { readonly queries: Record<string, { readonly opaque_id?: string; readonly progress?: Progress }> };
  let isWatching = true;
  async function look(): Promise<void> {
    // Progress is a courtesy: the query's own answer reports any failure.
    const running = await request<Running>("GET", "/_query/queries").catch(() => undefined);
    if (!isWatching || !running) return;
    const progress = Object.values(running.body.queries).find(({ opaque_id }) => opaque_id === id)?.progress;
    if (progress) watch(progress);
    timer = setTimeout(look, PROGRESS_INTERVAL);
  }
  let timer = setTimeout(look, PROGRESS_INTERVAL);
  return () => {
    isWatching = false;
    clearTimeout(timer);
  };
}
