import { expect, test } from "vitest";
import { filesNamed, ListedKeys, ONE_ROW, planningConnector, readLocal } from "./support.ts";

const names = ["a.csv", "a1.csv", "a[1].csv", "b.csv", "c,d.csv", "logs/a.csv", "logs/x/a.csv", "logs2/a.csv"];

test.each([
  ["a[[]1].csv", ["a[1].csv"]],
  ["{a,b,missing}.csv", ["a.csv", "b.csv"]],
  ["c[,]d.csv", ["c,d.csv"]],
  ["logs/*.csv", ["logs/a.csv"]],
  ["logs*/a.csv", ["logs/a.csv", "logs2/a.csv"]],
  [
    ["logs/**/*.csv", "**/a.csv", "a.csv"],
    ["a.csv", "logs/a.csv", "logs/x/a.csv", "logs2/a.csv"],
  ],
])("%s", async (pattern, expected) => {
  expect((await readLocal(filesNamed(names), pattern)).names).toEqual(expected);
});

test("a file whose name looks like a pattern gives its own rows", async () => {
  expect((await readLocal({ "a[1].csv": "v\n1\n", "a1.csv": "v\n2\n" }, "a[[]1].csv")).rows).toEqual([[1n]]);
});

const clutter = {
  ...filesNamed(["_SUCCESS", ".part.crc", "_temporary/0/p.csv", "dir_$folder$", "_k=v/p.csv", "dir/p", "old/p.csv"]),
  "empty.csv": "",
};

test.each([
  [undefined, ["_k=v/p.csv", "dir/p", "old/p.csv"]],
  [
    ["old/**", "**/p", ".*"],
    ["_SUCCESS", "_k=v/p.csv", "_temporary/0/p.csv"],
  ],
])("markers, empty files and the exclusions %j are not data", async (file_exclusions, expected) => {
  expect((await readLocal(clutter, "", { settings: { format: "csv", file_exclusions } })).names).toEqual(expected);
});

test.each([100, 1])(
  "files that are named are never excluded, with max_glob_expansion %i",
  async (max_glob_expansion) => {
    const found = await readLocal(filesNamed(["_a.csv", "_b.csv"]), "_{a,b}.csv", {
      serverSettings: { limits: { max_glob_expansion } },
    });
    expect(found.names).toEqual(["_a.csv", "_b.csv"]);
  },
);

test.each([
  ["*.tsv", /\*\.tsv\] matched no files \(dataset \[data\]\)$/],
  ["_*.csv", "matched no files but those that [file_exclusions] leaves out"],
  [["a.csv", "gone.csv"], "gone.csv] matched no files: there is no such file"],
  ["empty.csv", "matched no files with any content"],
  ["[a.csv", /^Invalid glob pattern \[file:.*\(dataset \[data\]\)$/],
])("%s fails", async (pattern, message) => {
  await expect(readLocal({ "a.csv": ONE_ROW, "_b.csv": ONE_ROW, "empty.csv": "" }, pattern)).rejects.toThrow(message);
});

test("a part with no files only warns if another has some", async () => {
  const { warnings } = await readLocal(filesNamed(["a.csv", "_b.csv"]), ["a*.csv", "_*.csv"]);
  expect(warnings).toEqual([expect.stringContaining("[_*.csv] matched no files but")]);
});

test("a file of another format is an error, and so is a damaged one", async () => {
  const files = { "a.csv": ONE_ROW, "b.parquet": "not really" };
  await expect(readLocal(files, "*", { settings: { format: "csv" } })).rejects.toThrow(
    "b.parquet] has the extension of [parquet]",
  );
  await expect(readLocal(files, "*.parquet")).rejects.toThrow(/b\.parquet/);
});

const delta = ["t/_delta_log/0.json", "t/d=1/part-0.parquet", "t/part-1.parquet"];
const iceberg = ["t/data/d=1/0.parquet", "t/metadata/v1.metadata.json"];

test.each([
  [
    "Delta Lake",
    delta,
    ["**/*.parquet", "t/**/*.parquet", "t/*.parquet", "t/part-*.parquet", "t/d=1/*.parquet", "t/d=*/*.parquet"],
  ],
  ["Iceberg", iceberg, ["**/*.parquet", "t/**/*.parquet", "t/data/**/*.parquet", "t/data/d=1/*.parquet"]],
])("a table of %s is refused, however the pattern enters it", async (kind, keys, patterns) => {
  for (const pattern of patterns) {
    const read = (settings) =>
      planningConnector().plan(new ListedKeys(keys), { resource: `s3://b/${pattern}`, settings });
    await expect(read({}), pattern).rejects.toThrow(
      new RegExp(`\\[s3://b/t/\\] is an? ${kind} table.*read_raw_table_files`),
    );
    expect((await read({ read_raw_table_files: true })).keys).not.toEqual([]);
  }
});

test("folders that are only called data and metadata are not a table", async () => {
  const store = new ListedKeys(["data/0.parquet", "metadata/readme.txt"]);
  expect((await planningConnector().plan(store, { resource: "s3://b/**/*.parquet" })).keys).toEqual(["data/0.parquet"]);
});
