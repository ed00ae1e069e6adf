import pLimit from "p-limit";
import type { Catalog } from "../../catalog/catalog.ts";
import type { DataSourceDefinition } from "../../catalog/definitions.ts";
import { UnknownSourceError } from "../../catalog/namespace.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import type { DayCount, IndexDocuments, Period } from "../../connectors/elasticsearch/documents/index-documents.ts";
import { IndexTable } from "../../connectors/elasticsearch/index-table.ts";
import { SEVERAL_DAYS } from "../../connectors/files/archive-layout.ts";
import type { Address, WritableStore } from "../../connectors/storage/object-writer.ts";
import { DAY } from "../../connectors/values/dates/instant.ts";
import type { Engine } from "../engine/engine.ts";
import type { Session } from "../engine/session.ts";
import { archiveDay, type Day, type DayOutcome, type DayProgress } from "./archive-day.ts";
import { ArchiveFolder } from "./archive-folder.ts";
import { type Sizes, USUAL_SIZES } from "./write-files.ts";

/** A day starts again each time that another run adds to it first. */
const MAX_ATTEMPTS = 20;
const NO_DAY: DayProgress = { built: Promise.resolve(), done: Promise.resolve() };

export interface ArchiveRequest extends Period {
  /** Names and patterns, as in FROM. */
  readonly indices: readonly string[];
  readonly destination: DataSourceDefinition;
  /** Its key is empty, or ends in a slash. */
  readonly root: Address;
  readonly timeField: string;
  readonly dryRun: boolean;
  readonly sizes?: Sizes;
}

export interface ArchiveListener {
  /** `fetched` of about `total` documents have come from the cluster. */
  onProgress(day: string, fetched: number, total: number): void;
  /** In the order of the days. */
  onDay(outcome: DayOutcome): void;
  onWarning(message: string): void;
}

export interface ArchiveHost {
  readonly catalog: Catalog;
  readonly engine: Engine;
  readonly signal: AbortSignal;
}

type Opened = { readonly session: Session; readonly indices: IndexDocuments[]; readonly folder: ArchiveFolder };

/** Adds to an archive the documents of a period that it lacks. The next day is fetched while one is being written. */
export async function archive(request: ArchiveRequest, host: ArchiveHost, listener: ArchiveListener): Promise<void> {
  const { catalog, engine } = host;
  const { timeField, dryRun, sizes = USUAL_SIZES } = request;
  const stopping = new AbortController();
  const signal = AbortSignal.any([host.signal, stopping.signal]);
  const warned = new Set<string>();

  function inSession<Result>(work: (opened: Opened) => Promise<Result>): Promise<Result> {
    let attempts = 0;
    return engine.session(signal, async (session) => {
      if (++attempts > MAX_ATTEMPTS) throw refusal(request, "other runs keep adding to the same day. Let them finish");
      const store = catalog.lend(request.destination, session).writable?.() as WritableStore;
      const folder = new ArchiveFolder(store, request.root, timeField, session.signal);
      const result = await work({ session, folder, indices: await openIndices(request, catalog, session) });
      for (const warning of session.warnings) if (!warned.has(warning)) listener.onWarning(warning);
      for (const warning of session.warnings) warned.add(warning);
      return result;
    });
  }

  const days = await inSession((opened) => planDays(request, opened));
  const total = days.reduce((sum, { documents }) => sum + documents, 0);
  const fetching = pLimit(1);
  const running: DayProgress[] = [];
  let before = 0;
  try {
    for (const day of days) {
      await running.at(-2)?.done;
      const [dayBefore = NO_DAY, start] = [running.at(-1), before];
      let onBuilt = (): void => {};
      const built = new Promise<void>((resolve) => {
        onBuilt = resolve;
      });
      const onFetched = (documents: number): void => listener.onProgress(day.name, start + documents, total);
      const done = inSession((opened) => {
        const destination = catalog.lend(request.destination, opened.session);
        return archiveDay(day, {
          ...opened,
          destination,
          timeField,
          dryRun,
          sizes,
          fetching,
          dayBefore,
          onFetched,
          onBuilt,
        });
      }).then((outcome) => listener.onDay(outcome));
      // Its failure is met in its turn.
      done.then(onBuilt, onBuilt);
      running.push({ built, done });
      before += day.documents;
    }
    for (const { done } of running.slice(-2)) await done;
  } finally {
    stopping.abort();
    await Promise.allSettled(running.map(({ done }) => done));
  }
}

async function openIndices(request: ArchiveRequest, catalog: Catalog, session: Session): Promise<IndexDocuments[]> {
  const resolving = catalog.namespace(session).resolve(request.indices, { wildcardsMatchDatasets: false });
  const tables = await resolving.catch((error) => {
    throw error instanceof UnknownSourceError ? new SluiceError("verification_exception", error.message) : error;
  });
  const indices = tables.map((table) => {
    if (table instanceof IndexTable) return table.documents(request.timeField);
    throw refusal(request, `[${table.name}] is not an index, an alias or a data stream`);
  });
  if (indices.some(({ time }) => time)) return indices;
  throw refusal(request, `it has no field [${request.timeField}]`);
}

/** The folders to add to, in order, each with about how many documents belong in it. */
async function planDays(
  request: ArchiveRequest,
  { session, indices, folder }: Opened,
): Promise<(Day & { documents: number })[]> {
  const { since, until } = request;
  await folder.checkTimeField();
  const byStart = new Map<number, DayCount>();
  let timeless = 0;
  for (const each of indices) {
    const survey = await each.survey(request);
    timeless += survey.timeless;
    for (const { start, documents, isShared } of survey.days) {
      const known = byStart.get(start);
      byStart.set(start, {
        start,
        documents: documents + (known?.documents ?? 0),
        isShared: isShared || !!known?.isShared,
      });
    }
    const lost = each.unreadable.map(({ name }) => name);
    if (lost.length > 0)
      session.warn(
        `The cluster cannot give back [${lost.join(", ")}], which [${each.schema.targets}] keeps neither in _source nor in doc values`,
      );
  }
  if (timeless > 0) {
    const documents = timeless === 1 ? "1 document has" : `${timeless} documents have`;
    session.warn(`${documents} no [${request.timeField}]. No time range holds such a document, so it is not archived`);
  }
  const counts = [...byStart.values()].sort((a, b) => a.start - b.start);
  const days = counts.map(({ start, documents }) => ({
    name: new Date(start).toISOString().split("T")[0] as string,
    portion: { since: Math.max(since, start), until: Math.min(until, start + DAY) },
    documents,
  }));
  const midnights = [...new Set(counts.flatMap(({ start, isShared }) => (isShared ? [start, start + DAY] : [])))];
  return midnights.length === 0
    ? days
    : [...days, { name: SEVERAL_DAYS, portion: { since, until, midnights }, documents: 0 }];
}

function refusal({ indices }: ArchiveRequest, problem: string): SluiceError {
  return new SluiceError("illegal_argument_exception", `Cannot archive [${indices.join(",")}]: ${problem}`);
}
