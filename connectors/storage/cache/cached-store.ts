import type { Range } from "../../support/ranges.ts";
import { unlessAborted } from "../../support/unless-aborted.ts";
import type { Access, ListingPage, ListingRequest, ObjectStore, Sink, StoredObject, Usage } from "../object-store.ts";
import { type ChunkCache, chunkKey } from "./chunk-cache.ts";
import type { MadeFiles } from "./made-files.ts";
import { PAGE_BYTES } from "./pages.ts";

/** A shorter range would leave much of its last page empty. */
const LEAST_STREAMED_BYTES = 2 * PAGE_BYTES;

/** A store that fetches only the bytes that the cache lacks. Listings pass through, so they still tell versions. */
export class CachedStore implements ObjectStore {
  readonly id: string;
  readonly made: MadeFiles | undefined;
  readonly #store: ObjectStore;
  readonly #cache: ChunkCache;

  constructor(store: ObjectStore, cache: ChunkCache, remembers = true) {
    this.id = store.id;
    this.made = remembers ? cache.made : undefined;
    this.#store = store;
    this.#cache = cache;
  }

  list(request: ListingRequest, access: Access): Promise<ListingPage> {
    return this.#store.list(request, access);
  }

  stat(bucket: string, key: string, access: Access): Promise<StoredObject | undefined> {
    return this.#store.stat(bucket, key, access);
  }

  localPath(object: StoredObject): string | undefined {
    return this.#store.localPath(object);
  }

  async read(object: StoredObject, range: Range, access: Access): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(Math.max(0, within(object, range).end - range.start));
    await this.stream(object, range, access, (bytes, position) => bytes.copy(buffer, position - range.start));
    return buffer;
  }

  stream(object: StoredObject, range: Range, access: Access, sink: Sink): Promise<void> {
    return this.#stream(object, range, access, sink, true);
  }

  async makeFile(recipe: string, path: string, { usage }: Access, make: () => Promise<void>): Promise<void> {
    const key = `${this.id}\n${recipe}`;
    const size = await this.#cache.made.restore(key, path);
    if (size !== undefined) return noteHit(usage, size);
    await make();
    await this.#cache.made.offer(key, path);
  }

  /** With `mayWait`, it lets a fetch of the same range that is under way fill the cache first. */
  async #stream(object: StoredObject, range: Range, access: Access, sink: Sink, mayWait: boolean): Promise<void> {
    access.signal.throwIfAborted();
    const key = chunkKey(this.id, object);
    const parts = this.#cache.locate(key, within(object, range));
    // One request for all the gaps costs less than one for each.
    const first = parts.findIndex(({ chunk }) => !chunk);
    const last = parts.findLastIndex(({ chunk }) => !chunk);
    if (first < last) parts.splice(first, last - first + 1, spanOf(parts.slice(first, last + 1)));

    await Promise.all(
      parts.map(async ({ chunk, ...part }) => {
        if (chunk && (await this.#cache.stream(chunk, part, sink))) return noteHit(access.usage, part.end - part.start);
        if (part.end - part.start < LEAST_STREAMED_BYTES) {
          const fetched = await this.#store.read(object, part, access);
          this.#cache.keep(key, part.start, fetched);
          return sink(fetched, part.start);
        }
        const twin = mayWait && this.#cache.underWay(key, part);
        if (twin) return unlessAborted(twin, access.signal).then(() => this.#stream(object, part, access, sink, false));
        await this.#cache.keepStream(key, part, (keep) =>
          this.#store.stream(object, part, access, (bytes, position) => {
            keep(bytes, position);
            sink(bytes, position);
          }),
        );
      }),
    );
  }
}

function noteHit(usage: Usage, bytes: number): void {
  usage.cacheHits++;
  usage.cachedBytes += bytes;
}

function within({ size }: StoredObject, { start, end }: Range): Range {
  return { start, end: Math.min(end, size) };
}

function spanOf(parts: readonly Range[]): Range {
  return { start: (parts[0] as Range).start, end: (parts.at(-1) as Range).end };
}
