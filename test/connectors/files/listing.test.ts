import fc from "fast-check";
import { expect, test } from "vitest";
import { parseFileDataset } from "../../../connectors/files/dataset-definition.ts";
import { withContext } from "../../support/scan.ts";
import { ListedKeys, planningConnector } from "./support.ts";

const resource = "s3://b/t/**/*.csv";
const times = (count: number, make) => Array.from({ length: count }, (_, at) => make(at));
const hourly = times(2 * 365 * 24, (hour) => {
  const [, year, month, day, ofDay] = /(\d+)-(\d+)-(\d+)T(\d+)/.exec(
    new Date(Date.UTC(2022, 0, 1, hour)).toISOString(),
  );
  return `t/year=${year}/month=${month}/day=${day}/hour=${ofDay}/part.csv`;
});
const settings = { partition_spec: "year(ts), month(ts), day(ts), hour(ts)" };
const lastDay = (is) => is("ts", ">", "2023-12-30T22:30Z");

test("a small dataset costs one request, however many folders it has", async () => {
  const store = new ListedKeys(hourly.slice(0, 900));
  const { table } = await planningConnector().plan(store, { resource }, (is) => is("hour", "=", 3));
  expect(table.profile()).toMatchObject({ listing_requests: 1, files: { kept: 38, total: 900 } });
});

test("the last day of years of hourly folders lists a few of them, and a repeat lists nothing", async () => {
  const store = new ListedKeys(hourly);
  const { plan } = planningConnector({ limits: { max_listed_objects: 2000, max_discovered_files: 50 } });
  const { keys, table } = await plan(store, { resource, settings }, lastDay);
  expect(keys).toEqual(hourly.slice(-26));
  expect(table.profile().files).toEqual({ kept: 26, total: null });
  expect(store.requests.length).toBeLessThanOrEqual(12);
  expect(store.keysSent).toBeLessThan(1150);
  expect((await plan(store, { resource, settings }, lastDay)).table.profile()).toMatchObject({
    requests: 0,
    cache_hits: 1,
  });
});

test.each([
  ["hourly folders", hourly],
  ["one folder", times(10_000, (at) => `t/${at}.csv`)],
  ["a folder for each file", times(10_000, (at) => `t/id=${at}/a.csv`)],
  ["a few large folders", times(10_000, (at) => `t/k=${at % 4}/${at}.csv`)],
])("opening %s lists little, and reading them all takes about a request for each page", async (_, keys) => {
  const store = new ListedKeys(keys);
  const { plan } = planningConnector();
  await plan(store, { resource }, (is) => is("_class", "=", "index"));
  expect(store.keysSent).toBeLessThanOrEqual(2100);
  const all = await plan(store, { resource });
  expect(all.keys).toEqual(store.keys);
  expect(all.table.profile().files).toEqual({ kept: keys.length, total: keys.length });
  expect(store.requests.length).toBeLessThanOrEqual(6 + keys.length / 400);
});

test("the start of a name narrows the listing", async () => {
  const store = new ListedKeys(times(5000, (at) => `t/${at}.csv`));
  expect((await planningConnector().plan(store, { resource: "s3://b/t/499*.csv" })).keys).toHaveLength(11);
  expect(store.keysSent).toBe(11);
});

test.each(["max_listed_objects", "max_discovered_files"])("%s counts what is left after pruning", async (limit) => {
  const store = new ListedKeys(hourly.slice(0, 100));
  const { plan, connector } = planningConnector({ limits: { [limit]: 24 } });
  expect((await plan(store, { resource }, (is) => is("day", "=", 2))).keys).toHaveLength(24);
  await expect(plan(store, { resource })).rejects.toThrow(`[limits.${limit}]`);
  await withContext(async (context) => {
    const table = await connector.open(parseFileDataset({ name: "data", resource }, "s3"), store, context);
    expect((await table.scan({ columns: [], filters: [], keyFilters: [] }).estimate()).rows).toBeGreaterThan(1e9);
  });
});

test("a search with no match stops at max_listed_objects", async () => {
  const store = new ListedKeys(times(9000, (at) => `t/${at}.txt`));
  await expect(planningConnector({ limits: { max_listed_objects: 1500 } }).plan(store, { resource })).rejects.toThrow(
    "max_listed_objects",
  );
  expect(store.requests).toHaveLength(2);
});

test("a query that is cancelled does not fail one that waits for its listing", async () => {
  const store = new ListedKeys(["t/a.csv"]);
  const list = store.list.bind(store);
  const first = new AbortController();
  const { connector } = planningConnector();
  const dataset = parseFileDataset({ name: "data", resource }, "s3");
  await withContext(async (context) => {
    store.list = (_, { signal }) =>
      new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    const cancelled = connector.open(dataset, store, { ...context, signal: first.signal });
    const waiting = [1, 2].map(() => connector.open(dataset, store, context));
    await new Promise((resolve) => setImmediate(resolve));
    store.list = list;
    first.abort(new Error("cancelled"));
    await expect(cancelled).rejects.toThrow("cancelled");
    expect(await Promise.all(waiting)).toHaveLength(2);
  });
  expect(store.requests).toHaveLength(1);
});

test("any keys, page size and order of queries find exactly the files that match", async () => {
  const folder = fc.constantFrom("a", "a-b", "a0", "é", "😀", "～", "", ...times(12, (at) => `k=${at}`));
  const key = fc.tuple(
    fc.array(folder, { maxLength: 3 }),
    fc.constantFrom("a.csv", "k=5.csv", "z.csv", "_x.csv", "n.txt", ""),
  );
  const keys = fc.array(
    key.map(([folders, name]) => ["t", ...folders, name].join("/")),
    { maxLength: 150, size: "max" },
  );
  const queries = fc.array(fc.option(fc.integer({ min: 0, max: 11 })), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(keys, fc.integer({ min: 1, max: 40 }), queries, async (some, pageSize, bounds) => {
    const store = new ListedKeys([...some, "t/k=1/a.csv"], pageSize);
    const { plan } = planningConnector();
    const body = {
      resource,
      settings: { partition_sample_size: 3 },
      mappings: { properties: { k: { type: "integer" } } },
    };
    for (const bound of bounds) {
      const found = await plan(store, body, (is) => (bound === null ? [] : is("k", ">=", bound)));
      const kOf = (path: string) => Number(/\/k=(\d+)\//.exec(path)?.[1]);
      const expected = store.keys.filter(
        (path) => /\/[^_/][^/]*\.csv$/.test(path) && (bound === null || kOf(path) >= bound),
      );
      expect(found.keys.toSorted()).toEqual(expected.toSorted());
    }
  });
  await fc.assert(property, { seed: 20240315, numRuns: 150 });
});
