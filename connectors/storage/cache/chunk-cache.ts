import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { firstWhere } from "../../support/first-where.ts";
import { type Range, split } from "../../support/ranges.ts";
import type { Sink, StoredObject } from "../object-store.ts";
import { type CachedFile, CacheFolder } from "./cache-folder.ts";
import { MADE_PREFIX, MadeFiles } from "./made-files.ts";
import { PagedRange, PagePool, writePieces } from "./pages.ts";
import { SmallFileReader } from "./small-file-reader.ts";

/** A chunk is read and checked whole, however little of it is wanted. */
const MAX_CHUNK_BYTES = 2 * 1024 * 1024;
/** Past this, chunks go uncached: a slow disk must not slow queries or fill memory. */
const MAX_UNWRITTEN_BYTES = 112 * 1024 * 1024;
/** Of those, the part that may wait for a query to end. */
const MAX_PUT_OFF_BYTES = 64 * 1024 * 1024;
/** A chunk's name says all that is known of it, so there is no index that a crash could leave behind or damage. */
const FILE_NAME = /^v1-([0-9a-f]{40})-(\d+)-(\d+)-(\d+)-(\d+)$/;

interface ChunkFacts extends Range {
  readonly key: string;
  readonly checksum: number;
  readonly storedAt: number;
}

/** A range of one version of an object, in a file of its own. */
interface Chunk extends ChunkFacts, CachedFile {
  /** These two are settled when the writing starts. */
  name: string;
  checksum: number;
  /** Its bytes, until the file is complete. */
  unwritten?: readonly Buffer[];
}

export interface CacheCounts {
  /** On disk now. */
  readonly bytes: number;
  readonly hits: number;
  readonly misses: number;
  /** Files that were gone or failed their checksum when read. */
  readonly damaged: number;
  /** Splits that were answered by remembered results. */
  readonly remembered: number;
  /** Splits that learned filters ruled out, and splits of which filters were learned. */
  readonly ruledOut: number;
  readonly learned: number;
  /** Files whose columnar copies were read in their place. */
  readonly copied: number;
}

export function chunkKey(storeId: string, { uri, version, size }: StoredObject): string {
  return createHash("sha256").update(`${storeId}\n${version}\n${size}\n${uri}`).digest("hex").slice(0, 40);
}

/** Fetched bytes on disk. Any fault of its own is only a miss. */
export class ChunkCache {
  /** They share the chunks' budget. */
  readonly made: MadeFiles;
  readonly #folder: CacheFolder;
  /** In order, and never overlapping. */
  readonly #byObject = new Map<string, Chunk[]>();
  readonly #reader = new SmallFileReader(MAX_CHUNK_BYTES);
  readonly #pages = new PagePool(MAX_UNWRITTEN_BYTES);
  readonly #streams = new Map<string, Promise<void>>();
  readonly #counts = { hits: 0, misses: 0, damaged: 0 };
  readonly #putOff = new Set<Chunk>();
  #unwrittenBytes = 0;
  #queries = 0;

  private constructor(folder: CacheFolder, version: string) {
    this.#folder = folder;
    this.made = new MadeFiles(folder, version);
  }

  /** Takes over what an earlier run left at `path`, which no other process may use. `version` is Sluice's. */
  static async open(path: string, budget: number, version = ""): Promise<ChunkCache> {
    const folder = new CacheFolder(path, budget);
    const cache = new ChunkCache(folder, version);
    const names = await folder.open();
    const oldestFirst = names.flatMap(parseFileName).sort((a, b) => a.storedAt - b.storedAt);
    for (const facts of oldestFirst) if (!cache.#add(facts)) folder.remove(fileNameOf(facts));
    cache.made.adopt(names.filter((name) => name.startsWith(MADE_PREFIX)));
    return cache;
  }

  get counts(): CacheCounts {
    const { hits, misses, damaged } = this.#counts;
    const made = this.made.counts;
    return { ...made, hits: hits + made.hits, misses, damaged: damaged + made.damaged, bytes: this.#folder.bytes };
  }

  /** The range, cut into the chunks that overlap it and the gaps between them. */
  locate(key: string, { start, end }: Range): (Range & { readonly chunk?: Chunk })[] {
    const chunks = this.#byObject.get(key) ?? [];
    const parts: ReturnType<ChunkCache["locate"]> = [];
    for (let at = firstWhere(chunks, (chunk) => chunk.end > start), next = start; next < end; ) {
      const chunk = chunks[at];
      const part =
        chunk && chunk.start <= next
          ? { start: next, end: Math.min(chunk.end, end), chunk: chunks[at++] }
          : { start: next, end: Math.min(chunk?.start ?? end, end) };
      parts.push(part);
      next = part.end;
    }
    return parts;
  }

  /** False, with nothing streamed, if the chunk has gone or is damaged. */
  async stream(chunk: Chunk, { start, end }: Range, sink: Sink): Promise<boolean> {
    if (!this.#folder.use(chunk)) return false;
    const pour = (pieces: readonly Buffer[]): boolean => {
      let position = chunk.start;
      for (const piece of pieces) {
        const [from, to] = [Math.max(start, position), Math.min(end, position + piece.length)];
        if (from < to) sink(piece.subarray(from - position, to - position), from);
        position += piece.length;
      }
      return true;
    };
    const pourIfWhole = (bytes: Buffer): boolean =>
      bytes.length === chunk.size && crc32(bytes) === chunk.checksum && pour([bytes]);
    const isHit = chunk.unwritten
      ? pour(chunk.unwritten)
      : await this.#reader.read(this.#folder.pathOf(chunk.name), pourIfWhole);
    if (isHit) this.#counts.hits++;
    else if (this.#folder.drop(chunk)) this.#counts.damaged++;
    return isHit;
  }

  /** Keeps those of the fetched bytes that it lacks. They are written in the background, so they must not change. */
  keep(key: string, offset: number, bytes: Buffer): void {
    this.#counts.misses++;
    for (const gap of this.#gapsIn(key, { start: offset, end: offset + bytes.length }))
      this.#hold(key, gap, [bytes.subarray(gap.start - offset, gap.end - offset)]);
  }

  /** The same for a long range, whose bytes `fetch` gives as they come. Nothing is kept if that fails. */
  async keepStream(key: string, range: Range, fetch: (sink: Sink) => Promise<void>): Promise<void> {
    const name = `${key} ${range.start} ${range.end}`;
    const parts = this.#gapsIn(key, range).map((gap) => new PagedRange(gap, this.#pages));
    const kept = fetch((bytes, position) => {
      for (const part of parts) part.fill(bytes, position);
    }).then(() => {
      this.#counts.misses++;
      for (const part of parts.splice(0)) this.#hold(key, part.range, part.pieces);
    });
    this.#streams.set(
      name,
      kept.catch(() => undefined),
    );
    try {
      await kept;
    } finally {
      this.#streams.delete(name);
      for (const { pieces } of parts.splice(0)) this.#pages.giveBack(pieces);
    }
  }

  /** Ends when `keepStream` of the same range does, if that has begun. It never fails. */
  underWay(key: string, { start, end }: Range): Promise<void> | undefined {
    return this.#streams.get(`${key} ${start} ${end}`);
  }

  /** For the time of a query, from which writing would take the processor. All that waits is written when any one ends. */
  putOffWrites(): () => void {
    this.#queries++;
    return () => {
      this.#queries--;
      void this.#catchUp();
    };
  }

  /** Gives the bytes that it held. Queries that run keep what they hold. */
  async clear(): Promise<number> {
    const { bytes } = this.#folder;
    this.#folder.clear();
    this.made.startAfresh();
    await this.settle();
    return bytes;
  }

  /** Waits until the disk holds what the cache says that it does. */
  settle(): Promise<void> {
    for (const chunk of this.#putOff) void this.#write(chunk);
    return this.#folder.settle();
  }

  /** One at a time, since the next query may have begun. */
  async #catchUp(): Promise<void> {
    for (const chunk of [...this.#putOff]) if (this.#putOff.has(chunk)) await this.#write(chunk);
  }

  #gapsIn(key: string, range: Range): Range[] {
    return this.locate(key, range).flatMap((part) => (part.chunk ? [] : split(part, MAX_CHUNK_BYTES)));
  }

  #hold(key: string, { start, end }: Range, pieces: readonly Buffer[]): void {
    const hasRoom = this.#unwrittenBytes + end - start <= MAX_UNWRITTEN_BYTES;
    const chunk = hasRoom && this.#add({ key, start, end, checksum: 0, storedAt: Date.now() });
    if (!chunk) {
      this.#pages.giveBack(pieces);
      return;
    }
    chunk.unwritten = pieces;
    this.#unwrittenBytes += chunk.size;
    if (this.#queries > 0 && this.#unwrittenBytes <= MAX_PUT_OFF_BYTES) this.#putOff.add(chunk);
    else void this.#write(chunk);
  }

  #add(facts: ChunkFacts): Chunk | undefined {
    const { key, start, end } = facts;
    const size = end - start;
    const chunk: Chunk = { ...facts, name: fileNameOf(facts), size, worth: size, forget: () => this.#forget(chunk) };
    if (this.locate(key, chunk).some((part) => part.chunk) || !this.#folder.add(chunk)) return undefined;
    const chunks = this.#byObject.get(key) ?? [];
    chunks.splice(positionOf(chunks, chunk), 0, chunk);
    this.#byObject.set(key, chunks);
    return chunk;
  }

  #forget(chunk: Chunk): void {
    const chunks = this.#byObject.get(chunk.key) as Chunk[];
    chunks.splice(positionOf(chunks, chunk), 1);
    if (chunks.length === 0) this.#byObject.delete(chunk.key);
    if (this.#putOff.delete(chunk)) this.#release(chunk);
  }

  async #write(chunk: Chunk): Promise<void> {
    const pieces = chunk.unwritten as readonly Buffer[];
    this.#putOff.delete(chunk);
    chunk.checksum = pieces.reduce((checksum, piece) => crc32(piece, checksum), 0);
    chunk.name = fileNameOf(chunk);
    await this.#folder.write(chunk, (path) => writePieces(path, pieces));
    this.#release(chunk);
  }

  #release(chunk: Chunk): void {
    this.#pages.giveBack(chunk.unwritten ?? []);
    chunk.unwritten = undefined;
    this.#unwrittenBytes -= chunk.size;
  }
}

function fileNameOf({ key, start, end, checksum, storedAt }: ChunkFacts): string {
  return `v1-${key}-${start}-${end}-${checksum}-${storedAt}`;
}

function parseFileName(name: string): ChunkFacts[] {
  const [, key, ...numbers] = FILE_NAME.exec(name) ?? [];
  const [start = 0, end = 0, checksum = 0, storedAt = 0] = numbers.map(Number);
  return key && start < end ? [{ key, start, end, checksum, storedAt }] : [];
}

function positionOf(chunks: readonly Chunk[], { start }: Chunk): number {
  return firstWhere(chunks, (other) => other.start >= start);
}
