import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, describe, expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { startSluice } from "../support/server.ts";
import { s3, search } from "../support/services.ts";
import { errorOf, rowsOf, withRig } from "./rig.ts";
import { WORKLOADS, type Workload } from "./workloads.ts";

const KB = 1024;
const ROOMY = 512 * KB * KB;
const FULL = /^507 The disk that holds Sluice's files is full.*\[data_dir\]/;

// A real disk, whose size can be changed. Mounting one takes root on Linux.
const disk = scratchFolder();
const mounting = spawnSync("mount", ["-t", "tmpfs", "-o", `size=${ROOMY}`, "sluice-test", disk], { encoding: "utf8" });
const isMounted = mounting.status === 0;
if (!isMounted) {
  // Not on the console, which the reporter leaves out for a file whose tests are all skipped.
  const cause = mounting.error?.message ?? mounting.stderr.trim();
  process.stderr.write(`\nSKIPPED: the tests of a full disk, since no tmpfs can be mounted: ${cause}\n\n`);
}
afterAll(() => void (isMounted && spawnSync("umount", ["--lazy", disk])));
afterEach(() => {
  for (const name of readdirSync(disk)) rmSync(join(disk, name), { recursive: true });
});

/** Runs `work` with this many bytes free. */
async function withRoom<Result>(room: number, work: () => Promise<Result>) {
  const resize = (bytes: number) => execFileSync("mount", ["-o", `remount,size=${bytes}`, disk]);
  const { blocks, bfree, bsize } = statfsSync(disk);
  resize((blocks - bfree) * bsize + room);
  return work().finally(() => resize(ROOMY));
}

describe.skipIf(!isMounted || !s3.endpoint || !search.endpoint)("a query on a full disk", () => {
  const settings = { data_dir: join(disk, "data") };

  test.each(["Parquet", "CSV", "gzipped NDJSON", "pages of an index"] as const)("while %s is fetched", async (name) => {
    const workload = await WORKLOADS[name]();
    await withRig({ workload, expect, settings }, async ({ ask }) => {
      for (const room of [0, 4 * KB]) expect(errorOf(await withRoom(room, ask))).toMatch(FULL);
    });
  });

  test("is right or refused however much room is left, and spoils no cache", async () => {
    const workload = await WORKLOADS.Parquet();
    const statuses = new Set<number>();
    for (const room of [300 * KB, 1200 * KB, 1800 * KB, 4000 * KB]) {
      await withRig({ workload, expect, settings: { data_dir: join(disk, `${room}`) } }, async ({ ask }) => {
        const reply = await withRoom(room, ask);
        statuses.add(reply.status);
        if (reply.status === 200) expect(rowsOf(reply)).toEqual(workload.answer());
        else expect(errorOf(reply)).toMatch(FULL);
      });
    }
    expect(statuses).toEqual(new Set([200, 507]));
  });

  describe("that reads no source", () => {
    const workload: Workload = { path: "/_sql", query: "SELECT 1", answer: () => [[1]] };
    const rows = (count: number) => `SELECT n, md5(n::VARCHAR) AS text FROM range(${count}) AS t(n)`;
    const asyncBody = { query: 'ROW a = "x"', wait_for_completion_timeout: "1m", keep_on_completion: true };

    test.each([
      ...["json", "csv", "txt", "parquet", "arrow"].map((format) => [
        `a result in ${format}`,
        `/_sql?format=${format}`,
        { query: rows(20_000) },
        100 * KB,
      ]),
      // Parquet fits, and Arrow is then written by Node.
      [
        "the second step to Arrow",
        "/_sql?format=arrow",
        { query: "SELECT repeat('x', 99) FROM range(9999)" },
        100 * KB,
      ],
      ["a result of a few bytes", "/_sql", { query: "SELECT 1" }, 0],
      ["an async result", "/_query/async", asyncBody, 0],
    ])("while %s is written", async (_, path, body, room) => {
      await withRig({ workload, expect, settings }, async ({ sluice }) => {
        expect(errorOf(await withRoom(room, () => sluice.request("POST", path, body)))).toMatch(FULL);
      });
    });

    test("while DuckDB spills, which it can again once there is room", async () => {
      const query = `SELECT max(place) FROM (SELECT row_number() OVER (ORDER BY text) AS place FROM (${rows(1_000_000)}))`;
      const small = { ...settings, limits: { memory: 64 * KB * KB } };
      await withRig({ workload, expect, settings: small }, async ({ sluice }) => {
        const ask = () => sluice.request("POST", "/_sql", { query });
        expect(errorOf(await withRoom(2000 * KB, ask))).toMatch(FULL);
        expect(rowsOf(await ask())).toEqual([[1_000_000]]);
      });
    });
  });
});

describe.skipIf(!isMounted)("a change to the catalog on a full disk", () => {
  const settings = { data_dir: join(disk, "data") };
  const contents = () =>
    readdirSync(settings.data_dir, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ name }) => [name, readFileSync(join(settings.data_dir, name), "utf8")]);

  test.each([
    ["of which nothing fits", 0, "view/new", { query: "ROW a = 2" }, FULL],
    ["of which a part fits", 4 * KB, "view/new", { query: `ROW a = "${"x".repeat(9000)}"` }, FULL],
    [
      "that needs a key",
      0,
      "data_source/new",
      { type: "s3", settings: { access_key: "a", secret_key: "b" } },
      /^503 .*secret.key cannot be made: The disk .* is full/,
    ],
  ])("%s is refused, changes nothing, and can be made later", async (_, room, name, body, error) => {
    const sluice = await startSluice({ settings });
    try {
      await sluice.request("PUT", "/_query/view/old", { query: "ROW a = 1" });
      const before = contents();
      expect(errorOf(await withRoom(room, () => sluice.request("PUT", `/_query/${name}`, body)))).toMatch(error);
      expect(contents()).toEqual(before);
      expect((await sluice.request("GET", `/_query/${name}`)).status).toBe(404);
      expect(rowsOf(await sluice.query("FROM old"))).toEqual([[1]]);
      expect((await sluice.request("PUT", `/_query/${name}`, body)).status).toBe(200);
    } finally {
      await sluice.close();
    }
  });
});
