import { LosslessNumber } from "lossless-json";
import { describe, expect, test } from "vitest";
import { chartData, suggestDisplay } from "../../../services/console/results/chart-data.ts";
import { bucketsBetween } from "../../../services/console/results/empty-buckets.ts";
import { toCsv, toNdjson } from "../../../services/console/results/export-rows.ts";
import { sortedRows } from "../../../services/console/results/sort-rows.ts";
import { withUnit } from "../../../services/console/ui/format.ts";

const result = (columns, rows) => ({
  columns: columns.split(" ").map((column) => ({ name: column.split(":")[0], type: column.split(":")[1] })),
  roles: columns.split(" ").map((column) => column.split(":")[2] ?? null),
  rows,
});
const [MONDAY, TUESDAY] = ["2025-03-03T00:00:00.000Z", "2025-03-04T00:00:00.000Z"];

describe("a CSV download", () => {
  test.each([
    ["=1+1", `"'=1+1"`],
    ["+1", `"'+1"`],
    ["-cmd", `"'-cmd"`],
    ["@SUM(A1)", `"'@SUM(A1)"`],
    ["  =1", `"'  =1"`],
    ["\tx", `"'\tx"`],
    ["a;=1", `"a;=1"`],
    ['say "hi",\nthen go', `"say ""hi"",\nthen go"`],
    [-5, "-5"],
    [-9007199254740993n, "-9007199254740993"],
    [new LosslessNumber("-12345678901234567.89"), "-12345678901234567.89"],
    [null, ""],
    ["", `""`],
    [["a", "b"], `"[""a"",""b""]"`],
  ])("writes %s as %s", (cell, field) => {
    expect(toCsv(result("=a:keyword", [[cell]]), true)).toBe(`\uFEFF"'=a"\r\n${field}\r\n`);
  });
});

test("an NDJSON download is exact, whatever the columns are called", () => {
  expect(toNdjson(result("__proto__:long b:keyword", [[2n ** 63n - 1n, "=1"]]))).toBe(
    '{"__proto__":9223372036854775807,"b":"=1"}\n',
  );
});

test("an NDJSON download has a key for each of two columns with one name", () => {
  expect(toNdjson(result("a:long a:long a_2:long", [[1, 2, 3]]))).toBe('{"a":1,"a_3":2,"a_2":3}\n');
});

test("a plain CSV download changes no value", () => {
  expect(toCsv(result("@timestamp:keyword", [["=1"]]), false)).toBe('"@timestamp"\r\n"=1"\r\n');
});

test.each([
  ["number", "n:long:count", "[[1]]"],
  ["line", "n:long:count day:date:key", `[[1, "${MONDAY}"], [2, "${TUESDAY}"]]`],
  ["line", "day:TIMESTAMP n:HUGEINT", `[["${MONDAY}", 1], ["${TUESDAY}", 2]]`],
  ["bar", "n:long host:keyword", '[[1, "a"], [2, null]]'],
  ["bar", "n:long:count status:integer:key", "[[1, 200], [1, 500]]"],
  ["bar", "status:integer n:long", "[[200, 1], [500, 1]]"],
  ["table", "n:long host:keyword", '[[1, "a"], [2, "a"]]'],
  ["table", "n:long host:keyword", '[[[1, 2], "a"], [2, "b"]]'],
  ["table", "n:long day:date", `[[1, "${MONDAY}"], [2, null]]`],
  ["table", "host:keyword", '[["a"], ["b"]]'],
  ["table", "n:long", "[]"],
])("a %s suits columns %s with rows %s", (display, columns, rows) => {
  expect(suggestDisplay(result(columns, JSON.parse(rows)))).toBe(display);
});

test("numeric keys share the axis", () => {
  const data = chartData(result("year:integer:key n:long:count month:integer:key", [[2025, 7, 3]]));
  expect(data).toMatchObject({ places: ["2025 · 3"], series: [{ name: "n" }] });
});

test.each([
  [
    "count",
    [
      [1, 0, 0, 0],
      [2, 3, 0, 4],
    ],
  ],
  [
    "measure",
    [
      [1, undefined, undefined, undefined],
      [2, 3, undefined, 4],
    ],
  ],
])("a second key splits a %s into series, in time order and with the empty buckets", (role, values) => {
  const rows = [
    [3, TUESDAY, 500],
    [4, "2025-03-06T00:00:00.000Z", 500],
    [2, MONDAY, 500],
    [1, MONDAY, 200],
  ];
  const data = chartData(result(`n:long:${role} day:date:key status:integer:key`, rows));
  expect(data.series.map(({ name }) => name)).toEqual(["200", "500"]);
  expect(data.series.map((each) => data.places.map((place) => each.values.get(place)))).toEqual(values);
});

test.each([
  ["2025-01-01 2025-02-01 2025-05-01", "2025-03-01 2025-04-01"],
  ["2025-01-01T00:00Z 2025-01-01T00:10Z 2025-01-01T00:25Z", "2025-01-01T00:05 2025-01-01T00:15 2025-01-01T00:20"],
  ["2025-03-30T00:00+01:00 2025-03-31T00:00+02:00 2025-04-02T00:00+02:00", "2025-04-01T00:00"],
  ["2025-01-01", ""],
  ["2025-01-01T00:00:00.001Z 2025-01-01T00:00:00.002Z 2025-01-02", undefined],
])("the buckets between %s are %s", (times, between) => {
  expect(
    bucketsBetween(times.split(" "), "UTC")
      ?.map((time) => time.slice(0, 16))
      .join(" "),
  ).toBe(between);
});

test("a table sorts NaN and then nulls last", () => {
  const rows = [[2], ["NaN"], [null], ["-Infinity"], [10], [1]];
  const sorted = (direction) => sortedRows(result("x:double", rows), { column: 0, direction }).flat();
  expect(sorted("ascending")).toEqual(["-Infinity", 1, 2, 10, "NaN", null]);
  expect(sorted("descending")).toEqual([10, 2, 1, "-Infinity", "NaN", null]);
});

test.each([
  [9007199254740993n, undefined, "9,007,199,254,740,993"],
  [0.000123456, undefined, "0.000123"],
  [12.3456, "%", "12.35%"],
  [99.996, undefined, "99.996"],
  [0.99996, undefined, "0.99996"],
  [99.99999999999999, undefined, "100"],
  [250, "ms", "250 ms"],
  [1_340_000, "bytes", "1.3 MB"],
])("%s with the unit %s reads %s", (value, unit, text) => {
  expect(withUnit(value, unit)).toBe(text);
});
