import { readdirSync } from "node:fs";
import { join } from "node:path";
import { tableFromIPC } from "apache-arrow";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { S3Objects } from "../../../connectors/storage/s3-objects.ts";
import { duckFile } from "../../connectors/parquet/files.ts";
import { type CountingProxy, startProxy } from "../../support/proxy.ts";
import { startSluice, type TestSluice } from "../../support/server.ts";
import { createBucket, describeS3, putObject, s3 } from "../../support/services.ts";

const FILES = 3;
const ROWS = 20_000;
const SUM = "FROM events | STATS total = SUM(n) | LIMIT 1";
const TOTAL = [[(FILES * ROWS * (ROWS - 1)) / 2]];

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

describeS3("queries in flight", () => {
  let api: TestSluice;
  let proxy: CountingProxy;
  let bucket: string;

  async function withEvents(settings = {}) {
    const server = await startSluice({ settings });
    const source = { endpoint: proxy.url, access_key: s3.accessKey, secret_key: s3.secretKey };
    await server.register("data_source", "lake", { type: "s3", settings: source });
    await server.register("dataset", "events", { data_source: "lake", resource: `s3://${bucket}/*.parquet` });
    return server;
  }

  beforeAll(async () => {
    bucket = await createBucket();
    // The padding keeps `n` out of the tail that is read for the footer.
    const file = await duckFile(`SELECT range AS n, sha256(range::VARCHAR) AS padding FROM range(${ROWS})`);
    for (let at = 0; at < FILES; at++) await putObject(bucket, `${at}.parquet`, file);
    proxy = await startProxy(s3.endpoint);
  });
  beforeEach(async () => {
    await api?.close();
    proxy.reset();
    api = await withEvents();
  });
  afterAll(() => Promise.all([api.close(), proxy.close()]));

  const isData = ({ range }) => /^bytes=4-/.test(range ?? "");
  const dataReads = () => proxy.requests.filter(isData);
  const running = async () => Object.entries((await api.request("GET", "/_query/queries")).body.queries);
  const spooled = () =>
    readdirSync(join(api.sluice.settings.data_dir, "spool"), { recursive: true }).filter((name) => name.includes("."));

  /** Holds the matching requests until the returned function is called. */
  function hold(matches = isData) {
    let release: () => void;
    const released = new Promise<undefined>((resolve) => {
      release = () => resolve(undefined);
    });
    proxy.intercept((request) => (matches(request) ? released : undefined));
    return release;
  }

  function leavingClient(query = SUM) {
    const leaving = new AbortController();
    const headers = { "content-type": "application/json" };
    fetch(`${api.url}/_query`, {
      method: "POST",
      headers,
      body: JSON.stringify({ query }),
      signal: leaving.signal,
    }).catch(() => {});
    return () => leaving.abort();
  }

  describe("are listed", () => {
    test.each([
      ["/_query", "esql", SUM],
      ["/_sql", "sql", "SELECT sum(n) FROM events"],
    ])("from %s, with the client's id and their progress", async (path, language, query) => {
      const release = hold();
      const reply = api.request("POST", path, { query }, { "x-opaque-id": "panel-1" });
      await eventually(() => expect(dataReads()).toHaveLength(FILES));
      const [[id, entry]] = await running();
      expect(entry).toMatchObject({ language, query, opaque_id: "panel-1", progress: { fraction: null, rows: 0 } });
      expect(entry.progress.bytes).toBe(proxy.bytes);
      expect((await api.request("GET", `/_query/queries/${id}`)).body).toMatchObject({ query, data_nodes: ["sluice"] });
      release();
      expect((await reply).status).toBe(200);
      expect(await running()).toEqual([]);
      expect((await api.request("GET", `/_query/queries/${id}`)).status).toBe(404);
    });

    test("with the share of the rows that has been read", async () => {
      await api.close();
      api = await withEvents({ limits: { spool: 800_000 } });
      const release = hold((request) => isData(request) && request.url.includes("/2.parquet"));
      const reply = api.query(SUM);
      await eventually(async () => {
        const { fraction, rows } = (await running())[0][1].progress;
        expect(rows).toBeGreaterThan(0);
        expect(fraction).toBeCloseTo(rows / (FILES * ROWS));
      });
      release();
      expect((await reply).body.values).toEqual(TOTAL);
    });
  });

  describe("whose client prefers not to wait", () => {
    const ask = (path: string, query: string) => api.request("POST", path, { query }, { prefer: "respond-async" });

    test.each([
      ["/_query", SUM, "values"],
      ["/_sql", "SELECT sum(n) FROM events", "rows"],
    ])("get a 202 from %s, and then their answer once", async (path, query, key) => {
      const release = hold();
      const { status, body } = await ask(path, query);
      const collect = () => api.request("GET", `/_query/pending/${body.id}`);
      expect([status, (await collect()).status]).toEqual([202, 202]);
      release();
      await eventually(async () => expect((await collect()).body[key]).toEqual(TOTAL));
      expect((await collect()).status).toBe(410);
      await eventually(() => expect(spooled()).toEqual([]));
    });

    test("are cancelled at the source on request, or once nobody asks for them", async () => {
      hold();
      const timers = vi.spyOn(globalThis, "setTimeout");
      const [first] = [await ask("/_query", SUM), await ask("/_query", SUM)];
      const [lapse] = timers.mock.calls.findLast(([, delay]) => delay === 15_000);
      timers.mockRestore();
      await eventually(() => expect(dataReads()).toHaveLength(FILES));
      await api.request("DELETE", `/_query/pending/${first.body.id}`);
      expect(await running()).toHaveLength(1);
      lapse();
      await eventually(() => expect(dataReads().map(({ aborted }) => aborted)).toEqual([true, true, true]));
      expect(await running()).toEqual([]);
    });
  });

  describe("that are identical", () => {
    const watchRuns = () => vi.spyOn(api.sluice.engine.queue, "run");

    test("run once, and the first client's leaving does not cancel the others", async () => {
      const runs = watchRuns();
      const release = hold();
      const leave = leavingClient();
      await eventually(() => expect(dataReads()).toHaveLength(FILES));
      const replies = Promise.all([api.query(SUM), api.query(SUM)]);
      await eventually(async () => expect(await running()).toHaveLength(3));
      leave();
      await eventually(async () => expect(await running()).toHaveLength(2));
      release();
      expect((await replies).map(({ body }) => body.values)).toEqual([TOTAL, TOTAL]);
      expect(runs).toHaveBeenCalledTimes(1);
      expect(dataReads().map(({ aborted }) => aborted)).toEqual([false, false, false]);
      await eventually(() => expect(spooled()).toEqual([]));
    });

    test("are cancelled at the source when the last client leaves", async () => {
      hold();
      const clients = [leavingClient(), leavingClient()];
      await eventually(async () => expect([(await running()).length, dataReads().length]).toEqual([2, FILES]));
      for (const leave of clients) leave();
      await eventually(() => expect(dataReads().map(({ aborted }) => aborted)).toEqual([true, true, true]));
      proxy.reset();
      expect((await api.query(SUM)).body.values).toEqual(TOTAL);
    });

    test("do not join a run from before a change to the catalog", async () => {
      const release = hold();
      const before = api.query(SUM);
      await eventually(() => expect(dataReads()).toHaveLength(FILES));
      await api.register("dataset", "events", { data_source: "lake", resource: `s3://${bucket}/0.parquet` });
      const after = api.query(SUM);
      await eventually(async () => expect(await running()).toHaveLength(2));
      release();
      expect([(await before).body.values, (await after).body.values]).toEqual([TOTAL, [[TOTAL[0][0] / FILES]]]);
    });

    test("but for a parameter's type, or the format, run apart", async () => {
      const runs = watchRuns();
      const release = hold();
      const body = (value) => `{"query": "${SUM} | EVAL p = ?", "params": [${value}]}`;
      const replies = Promise.all([
        api.request("POST", "/_query", body("1")),
        api.request("POST", "/_query", body("1.0")),
        api.request("POST", "/_query?format=ndjson", body("1")),
      ]);
      await eventually(() => expect(runs).toHaveBeenCalledTimes(3));
      release();
      expect((await replies).map(({ body }) => body.columns?.[1].type ?? body.p)).toEqual(["integer", "double", 1]);
    });
  });

  test("of different panels share the listing, the footers and the downloads", async () => {
    const release = hold();
    const reads = vi.spyOn(S3Objects.prototype, "read");
    const panels = ["SUM(n)", "AVG(n)", "MEDIAN(n)", "COUNT_DISTINCT(n)"];
    const replies = Promise.all(panels.map((measure) => api.query(`FROM events | STATS ${measure} | LIMIT 1`)));
    await eventually(() =>
      expect(reads.mock.calls.filter(([, { start }]) => start === 4)).toHaveLength(panels.length * FILES),
    );
    reads.mockRestore();
    release();
    expect((await replies).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
    const asked = proxy.requests.map(({ url, range }) => `${url} ${range}`);
    expect(asked).toHaveLength(1 + 2 * FILES);
    expect(new Set(asked).size).toBe(asked.length);
  });

  test("with LIMIT 0 ask nothing of the source once the schema is cached", async () => {
    await api.request("PUT", "/_query/view/recent", { query: "FROM events | WHERE n > 5" });
    await putObject(bucket, "text/day=1/a.csv", "n\n1\n");
    await api.register("dataset", "lines", { data_source: "lake", resource: `s3://${bucket}/text/**/*.csv` });
    await api.query("FROM events, lines | LIMIT 0");
    proxy.reset();
    for (const [path, query] of [
      ["/_query", "FROM events | limit 0"],
      ["/_query", "FROM lines | WHERE day == 1 | LIMIT 0"],
      ["/_query", "FROM recent | STATS c = COUNT(*) BY n | SORT c | LIMIT 10 | LIMIT 0"],
      ["/_query", "FROM events | LOOKUP JOIN events ON n | INLINE STATS m = MAX(n) | LIMIT 0"],
      ["/_query/async", "FROM events | EVAL m = n + 1 | LIMIT 0"],
      ["/_sql", "SELECT n, count(*) FROM events GROUP BY n LIMIT 0"],
    ]) {
      const waiting = path.includes("async") && { wait_for_completion_timeout: "1m" };
      const { body } = await api.request("POST", path, { query, ...waiting });
      expect(
        body.columns.map(({ name }) => name),
        query,
      ).toContain("n");
      expect(proxy.requests, query).toEqual([]);
    }
  });

  describe("that are async", () => {
    const submit = (extra = {}, query = SUM) =>
      api.request("POST", "/_query/async", { query, wait_for_completion_timeout: "0s", ...extra });
    const finish = (extra = {}, query = SUM) => submit({ wait_for_completion_timeout: "1m", ...extra }, query);
    const get = (id, parameters = "") => api.request("GET", `/_query/async/${id}?${parameters}`);
    const flags = ({ headers }) =>
      ["id", "is-running", "is-partial"].map((name) => headers.get(`x-elasticsearch-async-${name}`));
    const allAborted = () => expect(dataReads().map(({ aborted }) => aborted)).toEqual([true, true, true]);

    async function heldQuery(extra = {}) {
      const release = hold();
      const reply = await submit(extra);
      await eventually(() => expect(dataReads()).toHaveLength(FILES));
      return { reply, id: reply.body.id, release };
    }

    test("and finish in time are not kept", async () => {
      const reply = await finish({}, "FROM events | STATS total = SUM(n)");
      expect(reply.body).toMatchObject({ is_running: false, is_partial: false, values: TOTAL });
      expect([reply.body.id, ...flags(reply)]).toEqual([undefined, null, "?0", "?0"]);
      expect(reply.warnings).toEqual(["No limit defined, adding default limit of [1000]"]);
      await eventually(() => expect(spooled()).toEqual([]));
    });

    test("show progress, and then give the result in any format until it is deleted", async () => {
      const { reply, id, release } = await heldQuery({ profile: true });
      expect(reply.body).toMatchObject({ is_running: true, columns: [], values: [], progress: { rows: 0 } });
      expect(flags(reply)).toEqual([id, "?1", "?1"]);
      expect(await get(id, "format=csv")).toMatchObject({ status: 200, text: "" });
      expect((await running()).map(([key]) => key)).toEqual([id]);
      release();
      const done = await get(id, "wait_for_completion_timeout=1m");
      expect(done.body).toMatchObject({
        id,
        is_running: false,
        is_partial: false,
        values: TOTAL,
        profile: { sources: [{ name: "events" }] },
      });
      const fetched = (format) => fetch(`${api.url}/_query/async/${id}?format=${format}`);
      expect(await (await fetched("csv")).text()).toBe(`total\r\n${TOTAL}\r\n`);
      expect(tableFromIPC(await (await fetched("arrow")).arrayBuffer()).get(0).total).toBe(BigInt(TOTAL[0][0]));
      expect((await api.request("POST", `/_query/async/${id}/stop`)).body).toMatchObject({
        is_partial: false,
        values: TOTAL,
      });
      expect(dataReads()).toHaveLength(FILES);
      expect((await api.request("DELETE", `/_query/async/${id}`)).body).toEqual({ acknowledged: true });
      expect([(await get(id)).status, (await api.request("DELETE", `/_query/async/${id}`)).status]).toEqual([404, 404]);
      await eventually(() => expect(spooled()).toEqual([]));
    });

    test("give no rows once stopped", async () => {
      const { id } = await heldQuery();
      const waiting = get(id, "wait_for_completion_timeout=1m");
      for (const reply of [await api.request("POST", `/_query/async/${id}/stop`), await waiting, await get(id)]) {
        expect(reply.body).toMatchObject({ is_running: false, is_partial: true, values: [] });
        expect(flags(reply)).toEqual([id, "?0", "?1"]);
      }
      await eventually(allAborted);
    });

    test.each([
      ["deleted", (id) => api.request("DELETE", `/_query/async/${id}`)],
      ["expired", (id) => get(id, "keep_alive=1ms")],
    ])("are cancelled when %s", async (_how, end) => {
      const { id } = await heldQuery();
      await end(id);
      await eventually(allAborted);
      expect((await get(id)).status).toBe(404);
    });

    test("are cancelled when the server stops", async () => {
      await heldQuery();
      await api.close();
      await eventually(allAborted);
      api = await withEvents();
    });

    test("keep their failure", async () => {
      const { id } = (await submit({}, "FROM events | KEEP nothing")).body;
      const { status, body } = await get(id, "wait_for_completion_timeout=1m");
      expect([status, body.error.reason]).toEqual([400, expect.stringContaining("Unknown column [nothing]")]);
    });

    test("leave half of the disk for other results", async () => {
      await api.close();
      api = await withEvents({ limits: { results: 2_000_000 } });
      const keep = () => finish({ keep_on_completion: true }, "FROM events | KEEP padding | LIMIT 3500");
      const first = await keep();
      expect((await keep()).body).toMatchObject({
        status: 429,
        error: { reason: expect.stringContaining("half of [limits.results]") },
      });
      await api.request("DELETE", `/_query/async/${first.body.id}`);
      expect((await keep()).body.values).toHaveLength(3500);
    });

    test.each([{ keep_alive: "0s" }, { keep_alive: "25d" }, { wait_for_completion_timeout: "soon" }])(
      "refuse %j",
      async (extra) => {
        expect((await submit(extra)).body).toMatchObject({
          status: 400,
          error: { reason: expect.stringContaining(Object.keys(extra)[0]) },
        });
      },
    );
  });
});
