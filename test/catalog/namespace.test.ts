import { afterEach, describe, expect, test, vi } from "vitest";
import { byName } from "../../catalog/definitions.ts";
import { UnknownSourceError } from "../../catalog/namespace.ts";
import { QueryNamespace } from "../../catalog/resolution/query-namespace.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import { Findings } from "../../connectors/contract/findings.ts";

const index = (name, kind = "index") => ({ name, kind, hidden: name.startsWith(".") });
const source = (name, type, enabled = true) => ({ name, type, enabled, settings: {}, secrets: {} });
const dataset = (name, data_source = "lake", resource = "s3://b/*.parquet") => ({
  name,
  data_source,
  resource,
  enabled: true,
});

const EAST = ["logs-1", "logs-2", "logs-old", "incidents", "shared", ".tasks", "orders"].map((name) => index(name));
const WEST = [index("logs-west"), index("shared"), index("late", "data_stream")];
const DATASETS = [dataset("archive"), dataset("logs-cold"), dataset("late"), dataset("orders", "east", "orders")];

/** Sources that give tables named after what was opened. */
function world({ west = async () => WEST, sources = [], datasets = [] } = {}) {
  const clusters = { east: vi.fn(async () => EAST), west: vi.fn(west) };
  const definitions = {
    dataSources: byName([
      source("lake", "s3"),
      source("east", "elasticsearch"),
      source("west", "elasticsearch"),
      ...sources,
    ]),
    datasets: byName([...DATASETS, ...datasets]),
    views: new Map(),
  };
  const connections = new Map(
    [...definitions.dataSources.keys()].map((name) => [
      name,
      {
        indices: { names: clusters[name], open: async (expressions) => [{ name: `${name}:${expressions}` }] },
        tables: { names: () => new Promise(() => undefined) },
        openDataset: async (opened) => [{ name: opened.name }],
      },
    ]),
  );
  const warnings = [];
  const cancellation = new AbortController();
  const context = { signal: cancellation.signal, findings: new Findings(), warn: (message) => warnings.push(message) };
  const namespace = () =>
    new QueryNamespace(
      definitions,
      ({ name }) => connections.get(name),
      async (dataset) => dataset,
      () => expect.unreachable("There are no tiers"),
      context,
    );
  const resolve = async (list, wildcardsMatchDatasets = false) =>
    (await namespace().resolve(list.split(","), { wildcardsMatchDatasets })).map(({ name }) => name);
  return { resolve, namespace, warnings, clusters, cancellation };
}

afterEach(() => vi.useRealTimers());

test.each([
  ["archive", ["archive"]],
  ["archive,archive", ["archive"]],
  ["incidents,archive", ["east:incidents", "archive"]],
  ["incidents::data", ["east:incidents"]],
  ["west:shared", ["west:shared"]],
  ["*:shared", ["east:shared", "west:shared"]],
  ["*:incidents", ["east:incidents"]],
  ["west:late", ["west:late"]],
  ["logs-*", ["east:logs-*", "west:logs-*"]],
  ["logs-*,-logs-old", ["east:logs-*,-logs-old", "west:logs-*"]],
  ["logs-*,-nothing", ["east:logs-*", "west:logs-*"]],
  ["logs-*,-west:*", ["east:logs-*"]],
  ["logs-*,east:-logs-*", ["west:logs-*"]],
  ["-logs-1,logs-1", ["east:logs-1"]],
  ["logs-1,logs-2,-logs-1", ["east:logs-2"]],
  ["sh*,-west:shared", ["east:sh*"]],
  ["archive,none-*", ["archive"]],
  [".tasks", ["east:.tasks"]],
  [".t*", ["east:.t*"]],
  ["orders", ["orders"]],
  ["east:orders", ["east:orders"]],
  ["orders,east:*", ["orders", "east:*,-orders"]],
])("%s is %j", async (list, tables) => {
  expect(await world().resolve(list)).toEqual(tables);
});

test.each([
  ["logs-*", ["logs-cold", "east:logs-*", "west:logs-*"]],
  ["logs-*,-logs-cold,-west:*", ["east:logs-*"]],
  ["east:logs-*", ["east:logs-*"]],
  ["ord*", ["orders"]],
])("when wildcards match datasets, %s is %j", async (list, tables) => {
  expect(await world().resolve(list, true)).toEqual(tables);
});

test.each([
  ["nothing", "nothing", undefined],
  ["archive,nothing", "nothing", undefined],
  ["*asks", "*asks", undefined],
  ["logs-1,-logs-*", "logs-1,-logs-*", undefined],
  ["west:incidents", "west:incidents", undefined],
  ["arch*", "arch*", "Wildcards skip datasets such as [archive]"],
  ["lake:archive", "lake:archive", "Write the dataset as [archive]"],
  ["north:a", "north:a", "There is no data source [north]"],
  ["lake", "lake", "[lake] is a data source"],
  ["<a-{now/y{MM|+01:00}}>", "<a-{now/y{MM|+01:00}}>", "The date math gives [a-01]"],
])("%s is unknown", async (list, pattern, hint) => {
  const error = await world()
    .resolve(list)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UnknownSourceError);
  expect(error).toMatchObject({ pattern, hint: hint && expect.stringContaining(hint) });
});

test.each([
  ["shared", "Write [east:shared] or [west:shared], or [*:shared]"],
  ["sh*", "[shared] is in more than one data source"],
  ["late", "names both the dataset [late] and the data stream [west:late]"],
  ["incidents::failures", "The selector [::failures]"],
  ["a:b:c", "Invalid index name [a:b:c]"],
])("%s is refused", async (list, message) => {
  await expect(world().resolve(list)).rejects.toThrow(message);
});

test("a name gives the same tables throughout a query", async () => {
  const namespace = world().namespace();
  const resolve = (...list) => namespace.resolve(list, { wildcardsMatchDatasets: false });
  const [first, second] = await Promise.all([resolve("archive", "incidents"), resolve("east:incidents", "archive")]);
  expect(first[0]).toBe(second[1]);
  expect(first[1]).toBe(second[0]);
});

test("an index that is newer than the cached names is found", async () => {
  const { resolve } = world({ west: async ({ fresh } = {}) => (fresh ? [index("new")] : []) });
  expect(await resolve("new")).toEqual(["west:new"]);
});

test("a clash ends as soon as the index is deleted", async () => {
  const { resolve } = world({ west: async ({ fresh } = {}) => (fresh ? [] : WEST) });
  expect(await resolve("late")).toEqual(["late"]);
});

describe("a list of all names", () => {
  async function listAfter(milliseconds, { namespace, warnings }) {
    warnings.length = 0;
    const arrived = vi.fn();
    void namespace().names().then(arrived);
    await vi.advanceTimersByTimeAsync(milliseconds);
    return arrived.mock.calls[0]?.[0].filter(({ source }) => source === "west").map(({ name }) => name);
  }
  const ALL = WEST.map(({ name }) => name);

  test("waits once for a cluster that hangs, and has it again as soon as it answers", async () => {
    vi.useFakeTimers();
    const made = world({ west: () => new Promise(() => undefined) });
    for (const patience of [2000, 200, 200]) {
      expect(await listAfter(patience, made)).toEqual([]);
      expect(made.warnings).toEqual(["Data source [west] did not answer in time, so its indices are not listed"]);
    }
    made.clusters.west.mockResolvedValue(WEST);
    expect(await listAfter(0, made)).toEqual(ALL);
    expect(made.warnings).toEqual([]);
  });

  test("has a slow cluster once its first answer has come", async () => {
    vi.useFakeTimers();
    const made = world({ west: () => new Promise((resolve) => setTimeout(resolve, 3000, WEST)) });
    expect(await listAfter(3000, made)).toEqual([]);
    expect(await listAfter(200, made)).toEqual(ALL);
  });

  test("waits once for a catalog that hangs", async () => {
    vi.useFakeTimers();
    const made = world({ sources: [source("ice", "iceberg_rest")] });
    for (const patience of [15_200, 200]) {
      expect(await listAfter(patience, made)).toEqual(ALL);
      expect(made.warnings).toEqual(["Data source [ice] did not answer in time, so its tables are not listed"]);
    }
  });
});

describe("with a cluster down", () => {
  const west = () => Promise.reject(new SluiceError("external_unavailable_exception", "[west] is down"));

  test("datasets work, and the cluster is not asked again for a while", async () => {
    vi.useFakeTimers();
    const { resolve, warnings, clusters } = world({ west });
    for (let round = 0; round < 3; round++) expect(await resolve("archive")).toEqual(["archive"]);
    expect(warnings).toEqual([]);
    expect(clusters.west).toHaveBeenCalledTimes(1);
    vi.advanceTimersByTime(5000);
    await resolve("archive");
    expect(clusters.west).toHaveBeenCalledTimes(2);
  });

  test("another cluster's bare name works, with a warning", async () => {
    const { resolve, warnings } = world({ west });
    expect(await resolve("incidents")).toEqual(["east:incidents"]);
    expect(warnings).toEqual(["Data source [west] did not answer, so names were looked up without it"]);
  });

  test.each(["east:logs-*", "logs-*,-west:*"])("%s does not ask it", async (list) => {
    const { resolve, clusters } = world({ west });
    expect(await resolve(list)).toEqual(["east:logs-*"]);
    expect(clusters.west).not.toHaveBeenCalled();
  });

  test.each(["logs-*", "west:shared", "nothing"])("%s fails rather than answer in part", async (list) => {
    await expect(world({ west }).resolve(list)).rejects.toMatchObject({
      status: 503,
      message: `Cannot look up [${list}]: [west] is down`,
    });
  });
});

describe("with a cluster that hangs", () => {
  const west = () => new Promise(() => {});

  test("only the first query of a dataset waits, and briefly", async () => {
    vi.useFakeTimers();
    const { resolve, clusters } = world({ west });
    for (const wait of [200, 1, 1]) {
      const resolving = resolve("archive");
      await vi.advanceTimersByTimeAsync(wait);
      expect(await resolving).toEqual(["archive"]);
    }
    expect(clusters.west).toHaveBeenCalledTimes(1);
  });

  test("a cancelled query stops waiting", async () => {
    const { resolve, cancellation } = world({ west });
    const resolving = resolve("west:shared");
    cancellation.abort(new Error("cancelled"));
    await expect(resolving).rejects.toThrow("cancelled");
  });
});

describe("what is disabled", () => {
  test.each([
    [{ datasets: [{ ...dataset("logs-cold"), enabled: false }] }, "Dataset [logs-cold] is disabled"],
    [{ sources: [source("lake", "s3", false)] }, "Dataset [logs-cold] is on data source [lake], which is disabled"],
  ])("cannot be named, and wildcards skip it with a warning", async (options, message) => {
    const { resolve, warnings } = world(options);
    await expect(resolve("logs-cold")).rejects.toThrow(message);
    expect(await resolve("logs-*", true)).toEqual(["east:logs-*", "west:logs-*"]);
    expect(warnings).toEqual([`${message}, so wildcards skipped it`]);
  });

  test("a cluster gives no names", async () => {
    const { resolve, warnings } = world({ sources: [source("west", "elasticsearch", false)] });
    expect(await resolve("shared,late")).toEqual(["east:shared", "late"]);
    await expect(resolve("west:shared")).rejects.toMatchObject({ hint: "Data source [west] is disabled" });
    expect(await resolve("logs-*")).toEqual(["east:logs-*"]);
    expect(warnings).toEqual(["Data source [west] is disabled, so wildcards skipped it"]);
  });
});
