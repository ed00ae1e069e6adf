import { createReadStream, createWriteStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { stringify } from "lossless-json";
import pLimit from "p-limit";
import type { Settings } from "../../../config/settings.ts";
import { SluiceError } from "../../../connectors/contract/errors.ts";
import { ABSENT, type S3Folder } from "../../../connectors/storage/s3-folder.ts";
import type { SpooledRows } from "../../engine/spooled-text.ts";
import { noRoomForAsync } from "../async/async-query.ts";
import { type AsyncRecord, hasExpired, parseRecord } from "./async-record.ts";

const ROOT = "async/";
const RECORD = "query.json";
/** Nothing else under the root is ever swept. */
const OWN_KEY = /^async\/([\w-]+)\/(query\.json|result-\d+)$/;
const SWEPT_AT_ONCE = 4;
const PIECE_BYTES = 8 * 1024 * 1024;
const PIECES_AT_ONCE = 3;
/** A piece gets this many times the timeout of a small object. */
const PIECE_PATIENCE = 6;
const MAX_ATTEMPTS = 50;

/** What a listing tells of one query. */
interface Listed {
  /** Of its record. */
  version?: string;
  readonly pieces: string[];
}

/**
 * Async queries in the shared store: `async/ID/query.json`, and the result beside it in pieces. Unlike the parts of a
 * multipart upload, the pieces that a dead replica leaves show in a listing, and so are swept up.
 */
export class AsyncStore {
  readonly #folder: S3Folder;
  readonly #settings: Settings["shared_store"];
  /** From the last sweep, so that the next reads only the records that have changed. */
  #expiries = new Map<string, { readonly version?: string; readonly expires: number }>();
  /** These two are as last listed, with this replica's own since. */
  #resultBytes: number | undefined;
  #queries = 0;
  #sweeping: Promise<void> | undefined;

  constructor(folder: S3Folder, settings: Settings["shared_store"]) {
    this.#folder = folder;
    this.#settings = settings;
  }

  /** Throws a 429 unless the store may hold one more query. */
  async admit(most: number): Promise<void> {
    // Some may have expired or been deleted since the last count.
    if (this.#queries >= most) await this.sweep().catch(() => undefined);
    if (this.#queries >= most) {
      throw noRoomForAsync(`The replicas keep ${most} async queries, as many as [limits.max_async_queries] allows`);
    }
    this.#queries++;
  }

  /** Ids are random, so a record that is in the way is this one, from a request whose answer was lost. */
  async create(id: string, record: AsyncRecord): Promise<void> {
    await this.#folder.replace(recordName(id), ABSENT, printed(record));
  }

  /**
   * Gives the record as it then is, or undefined if it is gone or has expired. `edit` may be applied twice, and gives
   * its argument back to change nothing.
   */
  async update(id: string, edit: (record: AsyncRecord) => AsyncRecord): Promise<AsyncRecord | undefined> {
    const record = await this.#update(id, (stored) => (hasExpired(stored) ? stored : edit(stored)));
    return record && !hasExpired(record) ? record : undefined;
  }

  read(id: string): Promise<AsyncRecord | undefined> {
    return this.update(id, (record) => record);
  }

  /** The record is left for the sweep, so that a report from its replica cannot bring it back. */
  async expire(id: string): Promise<void> {
    await this.update(id, (record) => ({ ...record, expires: 0 }));
  }

  /** Throws a 429 unless the store has room for so many more bytes of results. */
  async reserve(bytes: number): Promise<void> {
    const most = this.#settings.results_size;
    // Others may have deleted some since the last count.
    if (this.#resultBytes === undefined || this.#resultBytes + bytes > most) await this.#list();
    const total = (this.#resultBytes ?? 0) + bytes;
    if (total > most) {
      throw noRoomForAsync(`Async results would take ${total} bytes, and [shared_store.results_size] allows ${most}`);
    }
    this.#resultBytes = total;
  }

  upload(id: string, { file, bytes }: SpooledRows, signal: AbortSignal): Promise<void> {
    return eachPiece(bytes, async (start, length) => {
      signal.throwIfAborted();
      const piece = await buffer(createReadStream(file.path, { start, end: start + length - 1 }));
      await this.#folder.write(pieceName(id, start), piece, { signal, timeout: this.#pieceTimeout });
    });
  }

  async download(id: string, { file, bytes }: SpooledRows, signal: AbortSignal): Promise<void> {
    await writeFile(file.path, "");
    await eachPiece(bytes, async (start, length) => {
      const piece = await this.#folder.read(pieceName(id, start), { signal, timeout: this.#pieceTimeout });
      if (piece?.bytes.length !== length) {
        const reason = `Part of the result of async query [${id}] is missing from the shared store. Run the query again`;
        throw new SluiceError("resource_not_found_exception", reason);
      }
      await pipeline([piece.bytes], createWriteStream(file.path, { start, flags: "r+" }));
    });
  }

  async deleteResult(id: string): Promise<void> {
    for await (const { key } of this.#folder.list(`${ROOT}${id}/`)) {
      if (key !== recordName(id)) await this.#folder.delete(key);
    }
  }

  /** Removes the queries that have expired or were deleted, and pieces that belong to none. */
  sweep(): Promise<void> {
    this.#sweeping ??= this.#sweepAll().finally(() => {
      this.#sweeping = undefined;
    });
    return this.#sweeping;
  }

  async #sweepAll(): Promise<void> {
    const listed = await this.#list();
    this.#expiries = new Map([...this.#expiries].filter(([id]) => listed.has(id)));
    const limit = pLimit(SWEPT_AT_ONCE);
    // One record that cannot be read must not keep the others.
    await allToTheEnd([...listed].map(([id, entry]) => limit(() => this.#sweepOne(id, entry))));
  }

  async #sweepOne(id: string, { version, pieces }: Listed): Promise<void> {
    const known = this.#expiries.get(id);
    if (known && known.version === version && known.expires > Date.now()) return;
    // Marked first, so that a renewal at the last moment either wins or is refused.
    const record = await this.#update(id, (stored) =>
      hasExpired(stored) && stored.expires > 0 ? { ...stored, expires: 0 } : stored,
    );
    if (record && record.expires > 0) return void this.#expiries.set(id, { version, expires: record.expires });
    for (const name of [...pieces, recordName(id)]) await this.#folder.delete(name);
    this.#queries--;
  }

  get #pieceTimeout(): number {
    return PIECE_PATIENCE * this.#settings.timeout;
  }

  async #update(id: string, edit: (record: AsyncRecord) => AsyncRecord): Promise<AsyncRecord | undefined> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const stored = await this.#folder.read(recordName(id));
      if (!stored) return undefined;
      const before = parseRecord(id, stored.bytes);
      const after = edit(before);
      if (after === before || (await this.#folder.replace(recordName(id), stored.version, printed(after))))
        return after;
    }
    throw new SluiceError("unavailable_exception", `Async query [${id}] is changed by too many requests at once`);
  }

  async #list(): Promise<Map<string, Listed>> {
    const listed = new Map<string, Listed>();
    let resultBytes = 0;
    for await (const { key, size, version } of this.#folder.list(ROOT)) {
      const [, id, name] = OWN_KEY.exec(key) ?? [];
      if (id === undefined) continue;
      const entry = listed.get(id) ?? { pieces: [] };
      listed.set(id, entry);
      if (name === RECORD) entry.version = version;
      else {
        entry.pieces.push(key);
        resultBytes += size;
      }
    }
    this.#resultBytes = resultBytes;
    this.#queries = listed.size;
    return listed;
  }
}

function recordName(id: string): string {
  return `${ROOT}${id}/${RECORD}`;
}

function pieceName(id: string, start: number): string {
  return `${ROOT}${id}/result-${start / PIECE_BYTES}`;
}

function printed(record: AsyncRecord): Buffer {
  return Buffer.from(stringify(record) as string);
}

/** Starts no piece after one has failed. */
async function eachPiece(bytes: number, move: (start: number, length: number) => Promise<void>): Promise<void> {
  for (let first = 0; first < bytes; first += PIECES_AT_ONCE * PIECE_BYTES) {
    const starts = Array.from({ length: PIECES_AT_ONCE }, (_, at) => first + at * PIECE_BYTES);
    await allToTheEnd(
      starts.filter((start) => start < bytes).map((start) => move(start, Math.min(PIECE_BYTES, bytes - start))),
    );
  }
}

/** As `Promise.all`, but a failure is thrown only once nothing is under way. */
async function allToTheEnd(tasks: readonly Promise<void>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
