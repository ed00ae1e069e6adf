import pLimit from "p-limit";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { locate, newConnector, openDataset } from "../../support/datasets.ts";
import { type CountingProxy, startProxy } from "../../support/proxy.ts";
import { column, readRows, withContext } from "../../support/scan.ts";
import { createBucket, deleteObject, describeS3, putObject, s3 } from "../../support/services.ts";
import { ONE_ROW } from "./support.ts";

describeS3("datasets in S3", () => {
  let proxy: CountingProxy;
  let bucket: string;
  const listings = () => proxy.requests.filter(({ url }) => url.includes("list-type"));
  const put = (files: Record<string, string | Uint8Array>) =>
    pLimit(16).map(Object.entries(files), ([key, body]) => putObject(bucket, key, body));
  const open = (context, pattern: string, connector?) =>
    openDataset(context, { resource: `s3://${bucket}/${pattern}` }, { endpoint: proxy.url, connector });
  const read = (pattern: string, connector?) =>
    withContext(async (context) =>
      (await readRows(await open(context, pattern, connector), context, { columns: ["v"] })).flat().sort(),
    );

  beforeAll(async () => {
    [proxy, bucket] = await Promise.all([startProxy(s3.endpoint), createBucket()]);
  });
  beforeEach(() => proxy.reset());
  afterAll(() => proxy.close());

  test("a filter on one of 24 months reads one object, and a repeat lists nothing", async () => {
    const months = Array.from({ length: 24 }, (_, at) => [
      `m/year=${2023 + Math.floor(at / 12)}/month=${(at % 12) + 1}/p.csv`,
      `v\n${at}\n`,
    ]);
    await put({ ...Object.fromEntries(months), "m/year=2025/": new Uint8Array() });
    const connector = newConnector();
    const query = async (context) => {
      const table = await open(context, "m/**/*.csv", connector);
      const equals = (name, value) => ({ kind: "compare", column: column(table, name), comparison: "=", value });
      expect(await readRows(table, context, { filters: [equals("year", 2024n), equals("month", 3n)] })).toEqual([
        [14n, 2024n, 3n],
      ]);
      return table.profile();
    };
    expect(await withContext(query)).toMatchObject({
      listing_requests: 1,
      requests: proxy.requests.length,
      files: { kept: 1, total: 24 },
    });
    proxy.reset();
    expect(await withContext(query)).toMatchObject({ listing_requests: 0, bytes: proxy.bytes });
    expect(new Set(proxy.requests.map(({ url }) => decodeURIComponent(url.split("?")[0])))).toEqual(
      new Set([`/${bucket}/m/year=2024/month=3/p.csv`]),
    );
  });

  test("matches beyond the first thousand keys are found, in one folder and among many", {
    timeout: 120_000,
  }, async () => {
    const filler = Array.from({ length: 1001 }, (_, at) => [`many/a b+${at}/filler.txt`, "x"]);
    await put({ ...Object.fromEntries(filler), "many/a b+999/z.csv": "v\n1\n", "many/z.csv": "v\n2\n" });
    expect(await read("many/*.csv")).toEqual([2n]);
    expect(await read("many/**/*.csv")).toEqual([1n, 2n]);
    expect(listings().length).toBeLessThanOrEqual(6);
  });

  test("named objects are read without listing", async () => {
    await put({ "named/a b+%#.csv": ONE_ROW, "named/1.csv": ONE_ROW });
    expect(await read("named/a b+%#.csv")).toEqual([1n]);
    expect(await read("named/{1..3}.csv")).toEqual([1n]);
    expect(listings()).toEqual([]);
  });

  test("a new file appears once the listing has expired or is forgotten, but never within a query", async () => {
    await put({ "new/1.csv": "v\n1\n" });
    const [patient, hasty] = [newConnector(), newConnector({ cache: { listing_ttl: 50 } })];
    await read("new/*.csv", patient);
    await withContext(async (context) => {
      const table = await open(context, "new/*.csv", hasty);
      await put({ "new/2.csv": "v\n2\n" });
      await vi.waitFor(async () => expect(await read("new/*.csv", hasty)).toEqual([1n, 2n]), 10_000);
      expect(await readRows(table, context)).toEqual([[1n]]);
    });
    expect(await read("new/*.csv", patient)).toEqual([1n]);
    patient.forget("data");
    expect(await read("new/*.csv", patient)).toEqual([1n, 2n]);
  });

  test("an object that was replaced at the same length, or deleted, is listed again", async () => {
    await put({ "swap/1.csv": "v\n1\n", "swap/2.csv": "v\n2\n" });
    const connector = newConnector();
    await read("swap/*.csv", connector);
    await put({ "swap/1.csv": "v\n7\n" });
    expect(await read("swap/*.csv", connector)).toEqual([2n, 7n]);
    await deleteObject(bucket, "swap/2.csv");
    expect(await read("swap/*.csv", connector)).toEqual([7n]);
  });

  test("finding no files is not remembered", async () => {
    const connector = newConnector();
    await expect(read("late/*.csv", connector)).rejects.toThrow("matched no files");
    await put({ "late/1.csv": ONE_ROW });
    expect(await read("late/*.csv", connector)).toEqual([1n]);
  });

  test("a denied object is named with its dataset", async () => {
    await put({ "denied/1.csv": ONE_ROW, "denied/2.csv": ONE_ROW });
    proxy.intercept(({ url }) => (url.includes("/2.csv") ? { respond: { status: 403 } } : undefined));
    await expect(read("denied/*.csv")).rejects.toThrow(
      /^Access denied reading \[s3:.*denied\/2\.csv\].*dataset \[data\]/,
    );
  });

  test("a preview shows the files and partitions", async () => {
    await put({ "shown/k=1/a.csv": ONE_ROW, "shown/k=2/a.csv": ONE_ROW });
    const located = locate({ resource: `s3://${bucket}/shown/**/*.csv` });
    expect(await withContext((context) => newConnector().describeFiles(...located, context))).toMatchObject({
      file_count: 2,
      total_bytes: 8,
      files: [{ path: `s3://${bucket}/shown/k=1/a.csv`, size: 4 }, {}],
      partitions: [{ name: "k", type: "integer", value_count: 2, values: ["1", "2"] }],
    });
  });
});
