import { LosslessNumber } from "lossless-json";
import { describe, expect, test } from "vitest";
import { chartData, suggestDisplay } from "../../../services/console/results/chart-data.ts";
import { toCsv, toNdjson } from "../../../services/console/results/export-rows.ts";
import { withUnit } from "../../../services/console/ui/format.ts";

const result = (columns, rows) => ({
  columns: columns.split(" ").map((column) => ({ name: column.split(":")[0], type: column.split(":")[1] })),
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
    expect(toCsv(result("=a:keyword", [[cell]]))).toBe(`\uFEFF"'=a"\r\n${field}\r\n`);
  });
});

test("an NDJSON download is exact, whatever the columns are called", () => {
  expect(toNdjson(result("__proto__:long b:keyword", [[2n ** 63n - 1n, "=1"]]))).toBe(
    '{"__proto__":9223372036854775807,"b":"=1"}\n',
  );
});

test.each([
  ["number", "esql", "n:long", [[1]]],
  [
    "line",
    "esql",
    "n:long day:date",
    [
      [1, MONDAY],
      [2, TUESDAY],
    ],
  ],
  [
    "line",
    "sql",
    "day:TIMESTAMP n:HUGEINT",
    [
      [MONDAY, 1],
      [TUESDAY, 2],
    ],
  ],
  [
    "bar",
    "esql",
    "n:long host:keyword",
    [
      [1, "a"],
      [2, null],
    ],
  ],
  [
    "bar",
    "esql",
    "n:long status:integer",
    [
      [1, 200],
      [1, 500],
    ],
  ],
  [
    "bar",
    "sql",
    "status:integer n:long",
    [
      [200, 1],
      [500, 1],
    ],
  ],
  [
    "table",
    "esql",
    "n:long host:keyword",
    [
      [1, "a"],
      [2, "a"],
    ],
  ],
  [
    "table",
    "esql",
    "n:long host:keyword",
    [
      [[1, 2], "a"],
      [2, "b"],
    ],
  ],
  [
    "table",
    "esql",
    "n:long day:date",
    [
      [1, MONDAY],
      [2, null],
    ],
  ],
  ["table", "esql", "host:keyword", [["a"], ["b"]]],
  ["table", "esql", "n:long", []],
])("a %s suits %s columns %s with rows %j", (display, language, columns, rows) => {
  expect(suggestDisplay(result(columns, rows), language)).toBe(display);
});

test("a second key splits a measure into series, in time order", () => {
  const rows = [
    [3, TUESDAY, 500],
    [2, MONDAY, 500],
    [1, MONDAY, 200],
  ];
  expect(chartData(result("n:long day:date status:integer", rows), "esql")).toEqual({
    isOverTime: true,
    isSplit: true,
    places: [MONDAY, TUESDAY],
    series: [
      { name: "200", values: new Map([[MONDAY, 1]]) },
      {
        name: "500",
        values: new Map([
          [TUESDAY, 3],
          [MONDAY, 2],
        ]),
      },
    ],
  });
});

test.each([
  [9007199254740993n, undefined, "9,007,199,254,740,993"],
  [0.000123456, undefined, "0.000123"],
  [12.3456, "%", "12.35%"],
  [250, "ms", "250 ms"],
  [1_340_000, "bytes", "1.3 MB"],
])("%s with the unit %s reads %s", (value, unit, text) => {
  expect(withUnit(value, unit)).toBe(text);
});
