import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { loadConfig } from "../../../../config/load-config.ts";
import { duckFile } from "../../../connectors/parquet/files.ts";
import { scratchFolder } from "../../../support/scratch.ts";
import { startSluice, type TestSluice } from "../../../support/server.ts";

const PRIVATE = "v\nclassified\n";
let folder: string;
let server: TestSluice;

beforeAll(async () => {
  const parquet = (v) => duckFile(`SELECT '${v}' AS v`);
  folder = scratchFolder({
    "outside/a.csv": PRIVATE,
    "outside/a.parquet": await parquet("classified"),
    "root-2/a.csv": PRIVATE,
    "root/open.csv": "v\nopen\n",
    "root/swapped.csv": "v\nopen\n",
    "root/odd/[a].parquet": await parquet("open"),
    "root/data/a.csv": PRIVATE,
    "root/password.txt": PRIVATE,
    "root/keys/a.csv": PRIVATE,
    "root/mounted.key": "classified".repeat(4),
    "root/sluice.yaml": `{ local_roots: [.], data_dir: data, private_paths: [keys], port: 0, embeddings: { model: "\${file:password.txt}" } } # classified`,
  });
  for (const [link, target] of [
    ["file.csv", "outside/a.csv"],
    ["folder", "outside"],
    ["to-data", "root/data"],
    ["data/secret.key", "root/mounted.key"],
    ["odd/a.parquet", "outside/a.parquet"],
  ])
    symlinkSync(join(folder, target), join(folder, "root", link));
  chmodSync(join(folder, "root/mounted.key"), 0o600);
  server = await startSluice(loadConfig({ file: join(folder, "root/sluice.yaml"), environment: {} }));
  await server.register("data_source", "disk", { type: "local" });
});
afterAll(() => server.close());

const dataset = (path: string) => ({
  data_source: "disk",
  resource: `file://${folder}/${path}`,
  settings: path.includes("parquet") ? {} : { format: "csv" },
});
const preview = (path: string) => server.request("POST", "/_query/dataset/_preview", dataset(path));

test("a file under a root is read", async () => {
  expect((await preview("root/open.csv")).body.values).toEqual([["open"]]);
});

test.each([
  "outside/a.csv",
  "root-2/a.csv",
  "root*/a.csv",
  "root/../outside/a.csv",
  "root/%2e%2e/outside/a.csv",
  "root/{..,none}/outside/a.csv",
  "root/*/../../outside/a.csv",
  "root/file.csv",
  "root/f*.csv",
  "root/folder/a.csv",
  "root/folder/*.csv",
  "root/**/a.csv",
  "root/odd/*.parquet",
  "root/data/a.csv",
  "root/data/catalog.json",
  "root/data/*",
  "root/to-data/a.csv",
  "root/sluice.yaml",
  "root/password.txt",
  "root/keys/a.csv",
  "root/mounted.key",
])("%s is not", async (path) => {
  const { status, text } = await preview(path);
  expect([400, 403, 404]).toContain(status);
  expect(text).not.toContain("classified");
});

test("a file's name is not a pattern to DuckDB", async () => {
  expect((await preview("root/odd/?a?.parquet")).body.values).toEqual([["open"]]);
});

test("a file that becomes a link after it was listed is not followed", async () => {
  await server.register("dataset", "swapped", dataset("root/swap*.csv"));
  expect((await server.query("FROM swapped")).body.values).toEqual([["open"]]);
  rmSync(join(folder, "root/swapped.csv"));
  symlinkSync(join(folder, "outside/a.csv"), join(folder, "root/swapped.csv"));
  expect((await server.query("FROM swapped")).status).toBe(403);
});
