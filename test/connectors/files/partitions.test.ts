import { expect, test } from "vitest";
import { filesNamed, readLocal } from "./support.ts";

const inFolders = (folders: string[], options = {}, pattern = "**/*.csv") =>
  readLocal(filesNamed(folders.map((folder) => `${folder}/d.csv`)), pattern, options);

test.each([
  [["a%2Fb", "a%2520b", "100%", "%C3%A9", "%ff"], "keyword", ["%ff", "100%", "a%20b", "a/b", "é"]],
  [["a+b", "a b"], "keyword", ["a b", "a+b"]],
  [["", "NULL"], "keyword", ["", "NULL"]],
  [["__HIVE_DEFAULT_PARTITION__", "7"], "integer", [null, 7n]],
  [["01", "2", "10", "-3", "006"], "integer", [-3n, 1n, 10n, 2n, 6n]],
  [["00501", "10001"], "keyword", ["00501", "10001"]],
  [["1", "3000000000"], "long", [1n, 3000000000n]],
  [["18446744073709551615"], "unsigned_long", [18446744073709551615n]],
  [["-1", "18446744073709551615"], "keyword", ["-1", "18446744073709551615"]],
  [["1.0", "2.5", "3"], "double", [1, 2.5, 3]],
  [["1.10", "1.1"], "keyword", ["1.1", "1.10"]],
  [["TRUE", "false"], "boolean", [false, true]],
  [["2024-01-15", "1e5"], "keyword", ["1e5", "2024-01-15"]],
])("the values %j are %s", async (texts, type, values) => {
  const { types, rows } = await inFolders(
    texts.map((text) => `k=${text}`),
    { columns: ["k"] },
  );
  expect([types, rows.flat()]).toEqual([`v:integer k:${type}`, values]);
});

test.each([
  [["b=1/a=2/b=3"], {}, "b:integer a:integer", [[1n, 2n]]],
  [[".", "y=1", "k=x=y", "=1", "a.b=1"], {}, "y:integer", [[null], [null], [null], [null], [1n]]],
  [["YQ=", "other"], {}, "", [[], []]],
  [["k=NULL", "k=1"], { partition_null_value: "NULL" }, "k:integer", [[null], [1n]]],
  [["k=1"], { partition_detection: "none" }, "", [[]]],
  [["x/2024/raw/03"], { partition_path: "{year}/raw/{month}" }, "year:integer month:integer", [[2024n, 3n]]],
  [["k=1/2024"], { partition_path: "{year}" }, "k:integer", [[1n]]],
  [
    ["k=1/__HIVE_DEFAULT_PARTITION__"],
    { partition_path: "{y}", partition_detection: "template" },
    "y:keyword",
    [["__HIVE_DEFAULT_PARTITION__"]],
  ],
])("the folders %j with %j", async (folders, settings, types, values) => {
  const found = await inFolders(folders, { settings });
  expect([found.types, found.rows.map((row) => row.slice(1))]).toEqual([`v:integer ${types}`.trim(), values]);
});

test.each([
  [["2024/raw", "x/2024/raw"], "lie at different depths"],
  [["2024/raw", "2024/cooked"], "does not match [partition_path]"],
])("a template that does not fit %j gives no columns, and says so", async (folders, cause) => {
  const { types, warnings } = await inFolders(folders, { settings: { partition_path: "{year}/raw" } });
  expect([types, warnings]).toEqual(["v:integer", [expect.stringContaining(cause)]]);
});

test("keys in the fixed part of the resource count", async () => {
  expect((await inFolders(["env=prod/t/y=1"], {}, "env=prod/t/**/*.csv")).rows).toEqual([[1n, "prod", 1n]]);
});

test("the path wins over a column of the file, with one warning", async () => {
  const { types, rows, warnings } = await readLocal({ "k=path/d.csv": "k,v\nfile,1\n" }, "**/*.csv");
  expect([types, rows]).toEqual(["v:integer k:keyword", [[1n, "path"]]]);
  expect(warnings).toEqual([expect.stringContaining("[k] is both in the files and a partition key")]);
});

test("a key with a metadata column's name is renamed", async () => {
  const { types, warnings } = await inFolders(["_index=a"]);
  expect([types, warnings]).toEqual([
    "v:integer _partition._index:keyword",
    [expect.stringContaining("[_partition._index]")],
  ]);
});

test.each([
  ["03", { type: "keyword" }, "03"],
  ["00501", { type: "long" }, 501n],
  ["2024-03-15", { type: "date" }, 1710460800000n],
  ["20240315", { type: "date_nanos", format: "yyyyMMdd" }, 1710460800000000000n],
  ["1.2.3.4", { type: "ip" }, Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 1, 2, 3, 4)],
])("k=%s can be declared as %j", async (text, declaration, value) => {
  const { rows } = await inFolders([`k=${text}`], {
    mappings: { properties: { key: { ...declaration, path: "k" } } },
    columns: ["key"],
  });
  expect(rows.flat().map((cell) => (cell instanceof Uint8Array ? Uint8Array.from(cell) : cell))).toEqual([value]);
});

test.each([
  ["x", "long"],
  ["20240315", "date"],
])("k=%s declared as %s is an error", async (text, type) => {
  await expect(inFolders([`k=${text}`], { mappings: { properties: { k: { type } } } })).rejects.toThrow(
    `partition value [${text}] of [k]`,
  );
});

test.each([
  [["k=1", "k=2x", "k=3"], "v:integer k:keyword", [["1"], ["2x"], ["3"]]],
  [
    ["k=1", "k=2/j=x", "k=3"],
    "v:integer k:integer j:keyword",
    [
      [1n, null],
      [2n, "x"],
      [3n, null],
    ],
  ],
])("what the sample missed of %j widens the columns", async (folders, types, values) => {
  for (const enabled of [true, false]) {
    const found = await inFolders(folders, {
      settings: { partition_sample_size: 1 },
      serverSettings: { cache: { enabled } },
    });
    expect([found.types, found.rows.map((row) => row.slice(1))]).toEqual([types, values]);
  }
});

test("metadata columns describe each file", async () => {
  const columns = ["_class", "_name", "_file.name", "_file.directory", "_file.size", "_file.modified"];
  const { rows, folder } = await inFolders(["a b"], { columns });
  expect(rows).toEqual([["dataset", "data", "d.csv", `file://${folder}/a b`, 4n, expect.any(BigInt)]]);
});
