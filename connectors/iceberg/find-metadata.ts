import { SluiceError, SourceChangedError } from "../contract/errors.ts";
import type { StoredObject } from "../storage/object-store.ts";
import type { TableSource } from "../tables/snapshot.ts";
import type { Weighed } from "../tables/table-cache.ts";
import { tableError } from "../tables/table-error.ts";
import { nameOf, type TableStore } from "../tables/table-store.ts";
import type { TableMetadata } from "./table-metadata.ts";

const FOLDER = "metadata/";
const METADATA_FILE = /\.metadata\.json(?:\.gz)?$/;
/** What leads the number, its digits, and what follows. A bare UUID may also start with digits. */
const NUMBERED = /^(v?)(\d+)(\.|-(?![0-9a-f]{4}-))/;
/** Past this many new versions, listing the folder is quicker than asking for each. */
const MOST_STEPS = 4;
/** No table has had so many commits. */
const CLOCK_NUMBERS = 1e9;
/** How the names of a table's early versions begin: with a catalog, and without one. */
const EARLY_NAMES = ["00", "v"];
/** Only a listing of the whole folder shows a file that is named in neither way. */
const MOST_MILLIS_FOLLOWED = 300_000;

export interface Found {
  /** The files that may be the current one. More than one is ambiguous. */
  readonly newest: readonly StoredObject[];
  /** The last to be written, if that has a lower number. */
  readonly rival?: StoredObject | undefined;
  /** What else the listing showed, by URI, which spares a request for each. */
  readonly listed: ReadonlyMap<string, StoredObject>;
}

interface Followed extends Weighed {
  readonly newest: StoredObject;
  readonly until: number;
}

/** Looks in a table's folder. `version-hint.text` may lag, so the highest number decides. */
export async function findMetadata({ files, cache }: TableSource): Promise<Found> {
  const key = ["iceberg folder", files.scope, files.root];
  const before = cache.get<Followed>(key);
  const followed = before && Date.now() < before.until && (await follow(before.newest, files));
  if (followed) {
    cache.set(key, { ...before, newest: followed });
    return { newest: [followed], listed: new Map() };
  }
  const first = await files.list(FOLDER);
  const objects = [...first.objects, ...(first.next === undefined ? [] : await files.listAll(FOLDER, first.next))];
  const candidates = objects.filter(({ key: name }) => METADATA_FILE.test(name));
  const highest = candidates.reduce((most, each) => Math.max(most, numberOf(each)), -1);
  const tied = candidates.filter((each) => numberOf(each) === highest);
  const newest = tied.length > 1 ? await hintedAmong(tied, objects, files) : tied;
  const last = candidates.reduce((a, b) => ((b.modified ?? 0) > (a.modified ?? 0) ? b : a), newest[0] as StoredObject);
  const rival = tied.includes(last) ? undefined : last;
  // Snowflake and BigQuery number by the clock, so there the next number cannot be asked for.
  const isCounted = highest >= 0 && highest < CLOCK_NUMBERS;
  if (first.next !== undefined && tied.length === 1 && isCounted && !rival) {
    cache.set(key, { newest: newest[0], until: Date.now() + MOST_MILLIS_FOLLOWED, weight: 0 });
  }
  return { newest, rival, listed: new Map(objects.map((object) => [object.uri, object])) };
}

/** Throws where only a catalog could tell. `read` parses a metadata file. */
export async function currentOf(
  { newest, rival }: Found,
  read: (object: StoredObject) => Promise<TableMetadata>,
): Promise<StoredObject> {
  const [first, second] = newest as [StoredObject, StoredObject?];
  const other = second ?? (rival && (await startsAgain(rival, first, read)) ? rival : undefined);
  if (!other) return first;
  throw tableError(
    `Only a catalog knows whether [${first.uri}] or [${other.uri}] is the table's current metadata. Set [resource] to that file, or read the table through its catalog`,
  );
}

/**
 * The numbers start again when a table is dropped and made anew, or moves to a catalog that names its files otherwise.
 * A commit that failed is of the same table, and a creation that failed has no snapshot.
 */
async function startsAgain(
  rival: StoredObject,
  highest: StoredObject,
  read: (object: StoredObject) => Promise<TableMetadata>,
): Promise<boolean> {
  // A writer may delete what it failed to commit at any time.
  const [own, other] = await Promise.all([read(highest), read(rival).catch(unlessUnavailable)]);
  if (!other?.snapshots?.length || (other["last-updated-ms"] ?? 0) <= (own["last-updated-ms"] ?? 0)) return false;
  return other["table-uuid"] !== own["table-uuid"] || startOf(rival, 0)[0] !== startOf(highest, 0)[0];
}

function unlessUnavailable(error: unknown): undefined {
  if (error instanceof SourceChangedError || (error instanceof SluiceError && error.status < 500)) return undefined;
  throw error;
}

/** The hint is a number, or the start of a name. */
async function hintedAmong(
  tied: readonly StoredObject[],
  objects: readonly StoredObject[],
  files: TableStore,
): Promise<readonly StoredObject[]> {
  const file = objects.find((object) => nameOf(object) === "version-hint.text");
  const hint = file && (await files.read(file)).toString().trim();
  const named = tied.filter((each) => [`${hint}.`, `v${hint}.`].some((start) => `${nameOf(each)}.`.startsWith(start)));
  return hint && named.length === 1 ? named : tied;
}

/** Spares the listing of a folder of many pages. Undefined if only that can tell. */
async function follow(known: StoredObject, files: TableStore): Promise<StoredObject | undefined> {
  const [last, ...early] = await Promise.all([
    lastAfter(known, files),
    ...EARLY_NAMES.map((start) => firstPage(files, start)),
  ]);
  // An early version that was written later shows that the numbers may have started again.
  return last && !early.flat().some(({ modified = 0 }) => modified > (last.modified ?? 0)) ? last : undefined;
}

async function firstPage(files: TableStore, start: string): Promise<StoredObject[]> {
  return (await files.list(FOLDER, start)).objects.filter(({ key }) => METADATA_FILE.test(key));
}

/** Asks for the versions after the last that was seen, one by one. */
async function lastAfter(known: StoredObject, files: TableStore): Promise<StoredObject | undefined> {
  const numbered = (number: number): Promise<StoredObject[]> => firstPage(files, startOf(known, number));
  const from = numberOf(known);
  let [current, next] = await Promise.all([numbered(from), numbered(from + 1)]);
  if (current.length !== 1 || current[0]?.version !== known.version) return undefined;
  for (let step = 1; next.length === 1 && step <= MOST_STEPS; step++)
    [current, next] = [next, await numbered(from + step + 1)];
  return next.length === 0 ? current[0] : undefined;
}

function numberOf(object: StoredObject): number {
  return Number(NUMBERED.exec(nameOf(object))?.[2] ?? -1);
}

/** How the name of another version starts, if it is spelled as this one is. */
function startOf(object: StoredObject, number: number): string {
  const [, lead = "", digits = "", end = ""] = NUMBERED.exec(nameOf(object)) ?? [];
  return lead + String(number).padStart(digits.length, "0") + end;
}
