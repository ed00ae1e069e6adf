import { LRUCache } from "lru-cache";
import type { Settings } from "../../../config/settings.ts";
import type { Access, ByteRange, ObjectStore, StoredObject } from "../../storage/object-store.ts";
import type { Footer } from "./footer.ts";
import { type LoadedFooter, loadFooter } from "./load-footer.ts";

interface Load {
  readonly result: Promise<LoadedFooter>;
  readonly controller: AbortController;
  waiters: number;
}

const ENTRY_BYTES = 300;
const CHUNK_BYTES = 250;

/** Footers, bloom filters and page indexes, by store and object version. Each expires some time after its last use. */
export class MetadataCache {
  readonly #entries: LRUCache<string, Footer | Buffer> | undefined;
  readonly #loads = new Map<string, Load>();
  readonly #maxFooterSize: number;

  constructor({ cache, limits }: Settings) {
    const isOn = cache.footer_size > 0 && cache.footer_ttl > 0;
    const options = { maxSize: cache.footer_size, ttl: cache.footer_ttl, updateAgeOnGet: true };
    this.#entries = isOn ? new LRUCache(options) : undefined;
    this.#maxFooterSize = limits.max_footer_size;
  }

  /** Concurrent misses share one load, which is given up only when all of them have been cancelled. */
  async footer(store: ObjectStore, object: StoredObject, access: Access): Promise<LoadedFooter> {
    const { signal, usage } = access;
    signal.throwIfAborted();
    const key = keyOf(store, object, "footer");
    const footer = this.#entries?.get(key) as Footer | undefined;
    if (footer || this.#loads.has(key)) usage.cacheHits++;
    if (footer) return { footer };

    const load = this.#loads.get(key) ?? this.#startLoad(key, store, object, access);
    load.waiters++;
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        reject(signal.reason);
        if (--load.waiters > 0) return;
        this.#loads.delete(key);
        load.controller.abort(signal.reason);
      };
      signal.addEventListener("abort", leave, { once: true });
      load.result.finally(() => signal.removeEventListener("abort", leave)).then(resolve, reject);
    });
  }

  index(store: ObjectStore, object: StoredObject, range: ByteRange): Buffer | undefined {
    return this.#entries?.get(keyOf(store, object, range.start)) as Buffer | undefined;
  }

  keepIndex(store: ObjectStore, object: StoredObject, range: ByteRange, bytes: Buffer): void {
    // A copy, since `bytes` may be a view of a far larger read.
    const copy = Buffer.alloc(bytes.length, bytes);
    this.#entries?.set(keyOf(store, object, range.start), copy, { size: ENTRY_BYTES + copy.length });
  }

  #startLoad(key: string, store: ObjectStore, object: StoredObject, { usage }: Access): Load {
    const controller = new AbortController();
    const result = loadFooter(store, object, { signal: controller.signal, usage }, this.#maxFooterSize)
      .then((loaded) => {
        this.#entries?.set(key, loaded.footer, { size: memoryOf(loaded.footer) });
        return loaded;
      })
      .finally(() => controller.signal.aborted || this.#loads.delete(key));
    const load = { result, controller, waiters: 0 };
    this.#loads.set(key, load);
    return load;
  }
}

function keyOf(store: ObjectStore, { uri, version, size }: StoredObject, part: string | number): string {
  return `${store.id}\n${version}\n${size}\n${part}\n${uri}`;
}

function memoryOf({ groups }: Footer): number {
  let bytes = ENTRY_BYTES;
  for (const { chunks } of groups) {
    for (const { min, max } of chunks) bytes += CHUNK_BYTES + (min?.length ?? 0) + (max?.length ?? 0);
  }
  return bytes;
}
