import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { CachedStore } from "../../../connectors/storage/cache/cached-store.ts";
import { ChunkCache } from "../../../connectors/storage/cache/chunk-cache.ts";
import type { ObjectStore, StoredObject } from "../../../connectors/storage/object-store.ts";
import { type CountingProxy, startProxy } from "../../support/proxy.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { createBucket, describeS3, putObject, s3 } from "../../support/services.ts";
import { newAccess, newStore, rootKeys } from "./support.ts";

const KB = 1024;
const content = Buffer.from(Uint32Array.from({ length: 1280 * KB }, (_, at) => at).buffer);

describeS3("the data cache", () => {
  let proxy: CountingProxy;
  let bucket: string;
  let object: StoredObject;
  let plain: ObjectStore;

  beforeAll(async () => {
    proxy = await startProxy(s3.endpoint);
    bucket = await createBucket();
    await putObject(bucket, "a", content);
    plain = newStore({ endpoint: proxy.url, ...rootKeys }).forDataset({});
    object = await plain.stat(bucket, "a", newAccess());
  });
  afterAll(() => proxy.close());

  async function open({ folder = scratchFolder(), budget = 64 * KB * KB } = {}) {
    const cache = await ChunkCache.open(folder, budget);
    const store = new CachedStore(plain, cache);
    /** Checks the bytes, and gives the ranges that were fetched for them. */
    async function fetched(start, end) {
      proxy.reset();
      const bytes = await store.read(object, { start, end }, newAccess());
      expect(bytes.equals(content.subarray(start, end))).toBe(true);
      await cache.settle();
      return proxy.requests.map(({ range }) => range.replace("bytes=", ""));
    }
    const files = () => readdirSync(folder).map((name) => join(folder, name));
    const onDisk = () => files().reduce((total, path) => total + statSync(path).size, 0);
    return { folder, cache, store, fetched, files, onDisk };
  }

  test("fetches only what is missing, and several gaps with one request", async () => {
    const { fetched, onDisk } = await open();
    expect(await fetched(1000, 2000)).toEqual(["1000-1999"]);
    expect(await fetched(1200, 1800)).toEqual([]);
    expect(await fetched(1500, 3000)).toEqual(["2000-2999"]);
    expect(await fetched(0, 4000)).toEqual(["0-3999"]);
    expect(await fetched(0, content.length + 5)).toEqual([`4000-${content.length - 1}`]);
    expect(await fetched(0, content.length)).toEqual([]);
    expect(onDisk()).toBe(content.length);
  });

  test("serves what an earlier run left, from files that only their owner can read", async () => {
    const first = await open();
    await first.fetched(0, 5000);
    const { fetched, files } = await open({ folder: first.folder });
    expect(await fetched(0, 5000)).toEqual([]);
    expect(files().map((path) => statSync(path).mode & 0o777)).toEqual([0o600]);
  });

  test("serves chunks from memory during a query, and then writes those that are left", async () => {
    const { cache, store, onDisk } = await open({ budget: 16 * KB });
    const resume = cache.putOffWrites();
    const read = (at) => store.read(object, { start: at * 8 * KB, end: (at + 1) * 8 * KB }, newAccess());
    for (const at of [0, 1, 2]) await read(at);
    proxy.reset();
    expect((await read(2)).equals(content.subarray(16 * KB, 24 * KB))).toBe(true);
    expect([proxy.requests.length, onDisk()]).toEqual([0, 0]);
    resume();
    await vi.waitFor(() => expect(onDisk()).toBeGreaterThanOrEqual(16 * KB), { timeout: 30_000 });
    await cache.settle();
    expect(onDisk()).toBe(16 * KB);
  });

  test("keeps a range that is too long to wait for the end of its query, and fetches it once for two readers", async () => {
    const long = randomBytes(70 * KB * KB + 12_345);
    await putObject(bucket, "long", long);
    const { cache, store, onDisk } = await open({ budget: 100 * KB * KB });
    const stored = await store.stat(bucket, "long", newAccess());
    const isRead = async (start) =>
      (await store.read(stored, { start, end: long.length }, newAccess())).equals(long.subarray(start));
    proxy.reset();
    const resume = cache.putOffWrites();
    expect(await Promise.all([isRead(7), isRead(7)])).toEqual([true, true]);
    resume();
    await cache.settle();
    expect([await isRead(99_999), proxy.requests.length, onDisk()]).toEqual([true, 1, long.length - 7]);
  });

  test("shares nothing between versions or between data sources", async () => {
    const { cache, store } = await open();
    const read = async (from, version) => `${await from.read(version, { start: 0, end: 3 }, newAccess())}`;
    await putObject(bucket, "b", "old");
    expect(await read(store, await store.stat(bucket, "b", newAccess()))).toBe("old");
    await putObject(bucket, "b", "new");
    const newer = await store.stat(bucket, "b", newAccess());
    expect(await read(store, newer)).toBe("new");
    const stranger = newStore({ endpoint: proxy.url, ...rootKeys, secret_key: "wrong" }).forDataset({});
    await expect(read(new CachedStore(stranger, cache), newer)).rejects.toThrow(/signature/i);
  });

  test("drops the least recently used to stay within its budget, also when that has shrunk", async () => {
    const { folder, fetched, onDisk } = await open({ budget: 24 * KB });
    const block = (at) => fetched(at * 8 * KB, (at + 1) * 8 * KB);
    for (const at of [0, 1, 2, 0, 3]) await block(at);
    expect([await block(0), await block(2), await block(3)]).toEqual([[], [], []]);
    expect(await block(1)).toHaveLength(1);
    await fetched(100 * KB, 200 * KB);
    expect(onDisk()).toBe(24 * KB);
    await (await open({ folder, budget: 8 * KB })).cache.settle();
    expect(onDisk()).toBe(8 * KB);
  });

  test.each([
    ["has a changed byte", (path) => writeFileSync(path, readFileSync(path).fill(0xff, 700, 701))],
    ["is cut short", (path) => truncateSync(path, 100)],
    ["has grown", (path) => truncateSync(path, 9000)],
    ["is gone", (path) => rmSync(path)],
  ])("a file that %s is fetched again and replaced", async (_, damage) => {
    const { cache, fetched, files, onDisk } = await open();
    await fetched(0, 5000);
    for (let again = 0; again < 2; again++) {
      files().forEach(damage);
      expect(await fetched(0, 5000)).toEqual(["0-4999"]);
      expect(await fetched(0, 5000)).toEqual([]);
    }
    expect([cache.counts.damaged, onDisk()]).toEqual([2, 5000]);
  });

  test("reads go on while nothing can be written", async () => {
    const { folder, cache, fetched } = await open();
    rmSync(folder, { recursive: true });
    writeFileSync(folder, "");
    expect([await fetched(0, 10), await fetched(0, 10)]).toEqual([["0-9"], ["0-9"]]);
    expect(cache.counts.bytes).toBe(0);
    rmSync(folder);
    expect([await fetched(0, 10), await fetched(0, 10)]).toEqual([["0-9"], []]);
  });

  test("overlapping reads at once, under constant eviction, all get their bytes", async () => {
    const { cache, store, onDisk } = await open({ budget: 64 * KB });
    const range = fc.tuple(fc.nat(200 * KB), fc.integer({ min: 1, max: 30 * KB }));
    await fc.assert(
      fc.asyncProperty(fc.array(range, { minLength: 8, maxLength: 16 }), async (ranges) => {
        const reads = ranges.map(async ([start, length]) => {
          const bytes = await store.read(object, { start, end: start + length }, newAccess());
          return bytes.equals(content.subarray(start, start + length));
        });
        expect(await Promise.all(reads)).not.toContain(false);
      }),
      { seed: 8, numRuns: 15 },
    );
    await cache.settle();
    expect(onDisk()).toBeLessThanOrEqual(cache.counts.bytes);
    expect(cache.counts).toMatchObject({ damaged: 0, hits: expect.toSatisfy((hits) => hits > 0) });
  });
});
