import { expect, test } from "vitest";
import { sql } from "../../../connectors/contract/sql.ts";
import { parseFileDataset } from "../../../connectors/files/dataset-definition.ts";
import { column, withContext } from "../../support/scan.ts";
import { and, computed, ListedKeys, or, planningConnector } from "./support.ts";

const resource = "s3://b/**/*.csv";
const plan = (keys, settings, where) => planningConnector().plan(new ListedKeys(keys), { resource, settings }, where);
const nameOf = (key: string) => /(\w+)\.csv/.exec(key)[1];

const lake = [
  "y=2023/m=10/k=east/a.csv",
  "y=2024/m=01/k=west/b.csv",
  "y=2024/m=03/k=__HIVE_DEFAULT_PARTITION__/c.csv",
  "y=2024/m=2/d.csv",
];

test.each([
  ["m = 3", (is) => is("m", "=", 3), "c", 0],
  ["m > 9", (is) => is("m", ">", 9), "a", 0],
  ["y = 2024 and m <= 2", (is) => and(is("y", "=", 2024), is("m", "<=", 2)), "bd", 0],
  ["k is null", (is) => is("k", "null"), "cd", 0],
  ["k is not null", (is) => is("k", "not null"), "ab", 0],
  ["k != east", (is) => is("k", "!=", "east"), "b", 0],
  ["m in", (is) => is("m", "in", [10, 1, 7]), "ab", 0],
  ["k not in", (is) => is("k", "not in", ["west"]), "a", 0],
  ["k like", (is) => is("k", "like", "?e*"), "b", 0],
  ["k not like", (is) => is("k", "not like", "w*"), "a", 0],
  ["y = 2023 or m = 3", (is) => or(is("y", "=", 2023), is("m", "=", 3)), "ac", 0],
  ["y = 2024 or status = 500", (is) => or(is("y", "=", 2024), is("status", "=", 500)), "abcd", 1],
  ["y = 2023, status = 500", (is) => [is("y", "=", 2023), is("status", "=", 500)], "a", 1],
  ["never", () => or(), "", undefined],
  [
    "y * 100 + m > 202401",
    (_, table) => computed(table, ["y", "m"], (y, m) => sql`${y} * 100 + ${m} > 202401`),
    "cd",
    0,
  ],
  ["coalesce(k, 'x') = 'x'", (_, table) => computed(table, ["k"], (k) => sql`coalesce(${k}, 'x') = 'x'`), "cd", 0],
  ["m = status", (_, table) => computed(table, ["m", "status"], () => sql`false`), "abcd", 1],
  ["upper(_file.name)", (_, table) => computed(table, ["_file.name"], (name) => sql`upper(${name}) = 'B.CSV'`), "b", 0],
  ["_file.name in", (is) => is("_file.name", "in", ["a.csv", "d.csv"]), "ad", 0],
  ["_file.path like", (is) => is("_file.path", "like", "s3://b/y=2024/m=0*"), "bc", 0],
  ["_file.path >=", (is) => is("_file.path", ">=", "s3://b/y=2024/m=03/k"), "cd", 0],
  ["_file.directory =", (is) => is("_file.directory", "=", "s3://b/y=2024/m=2"), "d", 0],
  ["_file.size >", (is) => is("_file.size", ">", 4), "", undefined],
  ["_class = index", (is) => is("_class", "=", "index"), "", undefined],
  ["_name = data", (is) => is("_name", "=", "data"), "abcd", 0],
])("%s", async (_, where, expected, openFilters) => {
  const { keys, open } = await plan(lake, {}, where);
  expect([keys.map(nameOf).join(""), open?.length]).toEqual([expected, openFilters]);
});

const hours = ["2023/12/31/23/a", "2024/01/01/00/b", "2024/01/01/01/c", "2024/02/29/12/d"].map((path) => `${path}.csv`);
const partition_path = "{year}/{month}/{day}/{hour}";
const grains = (operand: string) => `year(${operand}), month(${operand}), day(${operand}), hour(${operand})`;
const NEW_YEAR = 1_704_067_200;

test.each([
  [grains("ts"), (is) => is("ts", ">=", "2024-01-01T00:00Z"), "bcd"],
  [grains("ts"), (is) => is("ts", "<", "2024-01-01T01:00Z"), "ab"],
  [grains("ts"), (is) => is("ts", "<=", "2024-01-01T01:00Z"), "abc"],
  [grains("ts"), (is) => and(is("ts", ">", "2023-12-31T23:30Z"), is("ts", "<", "2024-01-01T00:30Z")), "ab"],
  [grains("ts"), (is) => is("ts", "in", ["2024-02-29T12:59Z", "2020-01-01"]), "d"],
  [grains("ts"), (is) => is("ts", "!=", "2024-01-01T00:00Z"), "abcd"],
  [grains("ts"), (is) => is("ts", "null"), "abcd"],
  [`${grains("ts")}, lag(ts, 20m)`, (is) => is("ts", "=", "2023-12-31T23:45Z"), "ab"],
  [`${grains("ts")}, lag(ts, 20m)`, (is) => is("ts", "=", "2023-12-31T23:35Z"), "a"],
  [`${grains("ts")}, lead(ts, 1h)`, (is) => is("ts", "=", "2024-01-01T00:10Z"), "ab"],
  ["year(ts)", (is) => [is("ts", ">=", "2024-01-15"), is("hour", "<", 5)], "bc"],
  [grains("nanos"), (is) => is("nanos", ">=", "2024-01-01T01:00Z"), "cd"],
  [grains("epoch"), (is) => is("epoch", "<", NEW_YEAR * 1000), "a"],
  [grains("epoch, epoch_second"), (is) => is("epoch", "<", NEW_YEAR), "a"],
  ["hour=status", (is) => is("status", "in", [1, 23]), "ac"],
])("partition_spec %s, %s", async (partition_spec, where, expected) => {
  const { keys, open, warnings } = await plan(hours, { partition_path, partition_spec }, where);
  expect([keys.map(nameOf).join(""), open.length, warnings]).toEqual([expected, 1, []]);
});

test.each([
  ["month(ts)", (is) => is("ts", ">", "2025-01-01"), "do not add up to a date"],
  ["year(host)", (is) => is("host", ">", "2025"), "it is of type [keyword]"],
  ["year(absent)", () => [], "no such column"],
  ["year(epoch)", (is) => is("epoch", "<", NEW_YEAR), "look like [epoch_second]"],
  ["year(epoch, epoch_second)", (is) => is("epoch", ">", NEW_YEAR * 1000), "look like [epoch_millis]"],
])("partition_spec %s warns and prunes nothing", async (partition_spec, where, cause) => {
  const { keys, warnings } = await plan(hours, { partition_path, partition_spec }, where);
  expect([keys, warnings]).toEqual([hours, [expect.stringContaining(cause)]]);
});

test("a key may hold a whole date, and a folder that names no date is read", async () => {
  const keys = ["2024-03-14/a", "2024-03-15/b", "2024-03-99/c", "20240316/d", "__HIVE_DEFAULT_PARTITION__/e"].map(
    (path) => `dt=${path}.csv`,
  );
  const found = await plan(keys, { partition_spec: "dt=day(ts), hour(ts)" }, (is) =>
    is("ts", "=", "2024-03-15T10:00Z"),
  );
  expect(found.keys.map(nameOf).join("")).toBe("bce");
  expect(found.warnings).toEqual([expect.stringContaining("[hour], because no folder has that key")]);
});

test("join keys prune, and the explanation says what the paths settled", () =>
  withContext(async (context) => {
    const dataset = parseFileDataset({ name: "data", resource }, "s3");
    const table = await planningConnector().connector.open(dataset, new ListedKeys(lake), context);
    const equals = (name, value) => ({ kind: "compare", column: column(table, name), comparison: "=", value });
    const scan = table.scan({
      columns: [],
      filters: [equals("y", 2024n), equals("status", 500n)],
      keyFilters: [equals("m", 1n)],
    });
    expect(await scan.estimate()).toMatchObject({ rows: 1 });
    expect(await scan.explain()).toMatchObject({
      asked: {
        files: { kept: 1, total: 4 },
        first_files: [`s3://b/${lake[1]}`],
        settled_by_path: [expect.stringContaining("2024")],
      },
      local: [{ what: expect.stringContaining("status") }],
    });
  }));
