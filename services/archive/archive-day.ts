import { stat } from "node:fs/promises";
import type { LimitFunction } from "p-limit";
import type { Source } from "../../catalog/sources/source.ts";
import { SluiceError, SourceChangedError } from "../../connectors/contract/errors.ts";
import { ReplanError } from "../../connectors/contract/findings.ts";
import type { Sql } from "../../connectors/contract/sql.ts";
import type { IndexDocuments, Portion, Selection } from "../../connectors/elasticsearch/documents/index-documents.ts";
import type { RawPage } from "../../connectors/elasticsearch/documents/raw-hits.ts";
import type { Schema } from "../../connectors/elasticsearch/mapping/schema.ts";
import { ARCHIVE_VERSION } from "../../connectors/parquet/metadata/sluice-notes.ts";
import type { Upload } from "../../connectors/storage/object-writer.ts";
import type { Session } from "../engine/session.ts";
import type { ArchiveFolder, DayContents } from "./archive-folder.ts";
import { ArchivedDocuments, type Uuids } from "./archived-documents.ts";
import { HeldHits, type Identity } from "./held-hits.ts";
import { type Sizes, writeFiles } from "./write-files.ts";

/** Past this many late documents, fetching the whole day again costs less than asking for each. */
const MAX_IDS = 10_000;

/** One folder of the archive, and the documents that belong in it. */
export interface Day {
  readonly name: string;
  readonly portion: Portion;
}

export interface DayOutcome {
  readonly day: string;
  /** How many the cluster has. */
  readonly documents: number;
  /** How many of them the archive lacked. */
  readonly added: number;
  readonly files: number;
  readonly bytes: number;
}

export interface DayProgress {
  /** Settles once its last row group is left to DuckDB, or it is done. */
  readonly built: Promise<unknown>;
  readonly done: Promise<unknown>;
}

export interface DayContext {
  readonly session: Session;
  readonly indices: readonly IndexDocuments[];
  readonly destination: Source;
  readonly folder: ArchiveFolder;
  readonly timeField: string;
  readonly dryRun: boolean;
  readonly sizes: Sizes;
  /** One day fetches at a time. */
  readonly fetching: LimitFunction;
  /** Days are turned into columns one at a time, and appear in order. */
  readonly dayBefore: DayProgress;
  onBuilt(): void;
  onFetched(documents: number): void;
}

interface Selected extends Selection {
  readonly schema: Schema;
}

/** The documents that the archive lacks. Without `hits` they were only counted. */
interface Missing {
  readonly count: number;
  readonly hits?: { readonly held: HeldHits; readonly rows: Sql };
}

/** Adds to one day what it lacks. Throws `ReplanError` if another run added to it meanwhile, so that it starts again. */
export async function archiveDay(day: Day, context: DayContext): Promise<DayOutcome> {
  const { contents, portion, selected, missing } = await context.fetching(async () => {
    // Listed first, so that the cluster is seen at a later moment than the files were written from.
    const contents = await context.folder.contents(day.name);
    // What a killed run left unfinished is finished with it.
    const periods = [day.portion, ...contents.pending];
    const since = Math.min(...periods.map((each) => each.since));
    const portion = { ...day.portion, since, until: Math.max(...periods.map((each) => each.until)) };
    const selected = await select(context.indices, portion);
    return { contents, portion, selected, missing: await findMissing(day, selected, contents, context) };
  });
  await context.dayBefore[missing.count > 0 && !context.dryRun ? "built" : "done"];
  const outcome = { day: day.name, documents: countOf(selected), added: missing.count, files: 0, bytes: 0 };
  if (context.dryRun) return outcome;
  const written =
    missing.count > 0 ? await add({ ...day, portion }, missing, selected, contents.nextNumber, context) : {};
  await context.folder.settle(day.name, contents.pending);
  return { ...outcome, ...written };
}

async function select(indices: readonly IndexDocuments[], portion: Portion): Promise<Selected[]> {
  const selected: Selected[] = [];
  for (const each of indices) if (each.time) selected.push({ ...(await each.select(portion)), schema: each.schema });
  return selected.filter(({ count }) => count > 0);
}

async function findMissing(
  day: Day,
  selected: readonly Selected[],
  { files }: DayContents,
  context: DayContext,
): Promise<Missing> {
  const { session } = context;
  const count = countOf(selected);
  if (count === 0 || (files.length === 0 && context.dryRun)) return { count };

  async function fetch(
    identity: Identity,
    pagesOf: (each: Selected) => AsyncIterable<RawPage>,
    expected?: number,
  ): Promise<HeldHits> {
    const held = await HeldHits.open(session, identity);
    for (const [schema, each] of selected.entries()) {
      for await (const page of pagesOf(each)) {
        await held.add(schema, page);
        context.onFetched(held.count);
      }
    }
    if (expected === undefined || held.count === expected) return held;
    throw new SourceChangedError(
      `The cluster counted ${expected} documents for [${day.name}] but gave ${held.count}, so the day was not written`,
    );
  }

  if (files.length === 0) {
    const held = await fetch("none", (each) => each.documents(), count);
    return { count, hits: { held, rows: held.rows } };
  }
  const archived = new ArchivedDocuments(session, context.destination, files, uuidsOf(selected));
  const ids = await archived.unknownIds((await fetch("name", (each) => each.names(), count)).rows, MAX_IDS + 1);
  if (ids.length === 0) return { count: 0 };
  const held = await (ids.length > MAX_IDS
    ? fetch("content", (each) => each.documents(), count)
    : fetch("content", (each) => each.documents(ids)));
  if (held.count < ids.length)
    throw new SourceChangedError(`The cluster did not give all the documents that it named for [${day.name}]`);
  const { rows, count: missing } = await archived.missing(held.rows);
  return { count: missing, hits: { held, rows } };
}

async function add(
  { name, portion }: Day,
  { count, hits }: Missing,
  selected: readonly Selected[],
  first: number,
  { session, folder, timeField, sizes, dayBefore, onBuilt }: DayContext,
): Promise<Pick<DayOutcome, "files" | "bytes">> {
  const { held, rows } = hits as NonNullable<Missing["hits"]>;
  const note = { version: ARCHIVE_VERSION, time_field: timeField, indices: uuidsOf(selected) };
  const schemas = selected.map(({ schema }) => schema);
  const uploads: Upload[] = [];
  let [written, bytes] = [0, 0];
  try {
    for await (const { file, rows: inFile } of writeFiles({
      session,
      hits: held,
      rows,
      schemas,
      note,
      sizes,
      onBuilt,
    })) {
      written += inFile;
      bytes += (await stat(file.path)).size;
      uploads.push(await folder.upload(name, first + uploads.length, file.path));
      await file.release();
    }
    if (written !== count) {
      const reason = `The files for [${name}] have ${written} rows, but ${count} documents were to be added, so the day was not written`;
      throw new SluiceError("external_server_exception", reason);
    }
    const pending = {
      first,
      last: first + uploads.length - 1,
      since: Math.max(portion.since, Number.MIN_SAFE_INTEGER),
      until: portion.until,
    };
    await dayBefore.done;
    if (!(await folder.publish(name, uploads, pending))) throw new ReplanError();
    return { files: uploads.length, bytes };
  } finally {
    await Promise.all(uploads.map((upload) => upload.discard()));
  }
}

function countOf(selected: readonly Selected[]): number {
  return selected.reduce((total, { count }) => total + count, 0);
}

function uuidsOf(selected: readonly Selected[]): Uuids {
  return Object.fromEntries(selected.flatMap(({ schema }) => schema.identities.map(({ name, uuid }) => [name, uuid])));
}
