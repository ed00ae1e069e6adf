import { testCalls, testRefusals } from "./call-cases.ts";

const FOUR = "[10, 20, 30, 40]";
const VERSIONS = '["1.10", "x", "1.9", "1.9-rc"]::version';

testCalls([
  ["MV_COUNT(a)", ['"one"'], 1],
  ["MV_MIN(a)", [VERSIONS], "1.9-rc"],
  ["MV_MAX(a)", ['["9.0.0.1", "10.0.0.1"]::ip'], "10.0.0.1"],
  ['MV_SORT(a, "desc")', [VERSIONS], ["x", "1.10", "1.9", "1.9-rc"]],
  ["MV_DEDUPE(a)", ["[true, false, true]"], [false, true]],
  ["MV_DEDUPE(a)", ["[3, 3]"], 3],
  ["MV_SUM(MV_DEDUPE(MV_APPEND(a, a)))", [`[${Array.from({ length: 200 }, (_, at) => at)}]`], 19900],
  ["MV_SLICE(a, b, c)", [FOUR, "-9", "-3"], [10, 20]],
  ["MV_SLICE(a, b, c)", [FOUR, "-9", "-5"], null],
  ["MV_SLICE(a, b, c)", [FOUR, "3", "9"], 40],
  ["MV_SLICE(a, b)", [FOUR, "-6"], null],
  ["MV_SLICE(a, b)", ["10", "0"], 10],
  ["MV_CONCAT(a, b)", ['["", "x", ""]', '"-"'], "-x-"],
  ["MV_SUM(a)", ["[0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]"], 1],
  ["MV_SUM(a)", ["[9223372036854775807, 9]"], null, "long overflow"],
  ["MV_MEDIAN(a)", ["[-1, -2]"], -2],
  ["MV_MEDIAN(a)", ["[1.5e308, 1.5e308]"], 1.5e308],
  ["MV_MEDIAN_ABSOLUTE_DEVIATION(a)", ["[-9223372036854775808, 9223372036854775807]"], 9223372036854775807n],
  ["MV_MEDIAN_ABSOLUTE_DEVIATION(a)", ["7.5"], 0],
  ["MV_PERCENTILE(a, b)", [FOUR, "40"], 22],
  ["MV_PERCENTILE(a, b)", ["[-1.5e308, 1.5e308]", "50"], 0],
  ["MV_PERCENTILE(a, b)", [FOUR, "101"], null, "between 0 and 100, found [101.0]"],
  ["MV_APPEND(a, b)", ["1", "[2.5, 3]"], [1, 2.5, 3]],
  ["MV_INTERSECTION(a, b)", ["[3, 1, 3, 2]", "[2, 3]"], [3, 2]],
  ["MV_ZIP(a, b)", ['"k"', '["1", "2"]'], ["k,1", "2"]],
  ["MV_ZIP(a, b)", ["null::keyword", '["1", "2"]'], ["1", "2"]],
  ["MV_ZIP(null, null)", [], null],
  ["MV_UNION(a, b)", ["[2, 2]", "null::int"], 2],
  ["MV_DIFFERENCE(a, b)", ["[1, 2]", "null::int"], [1, 2]],
  ["MV_DIFFERENCE(a, b)", ["null::int", "[1, 2]"], null],
]);

testCalls(
  [
    ["MV_CONTAINS(a, b)", [FOUR, "[40, 10, 10]"], true],
    ["MV_CONTAINS(a, b)", [FOUR, "[40, 11]"], false],
  ],
  { ofNulls: true },
);

testCalls(
  [
    ["MV_INTERSECTS(a, b)", [FOUR, "null::int"], false],
    ["MV_IN_RANGE(a, b, c)", [FOUR, "21", "29.5"], false],
    ["MV_IN_RANGE(a, b, c)", [FOUR, "null::int", "50"], false],
    ['MV_IN_RANGE(a, "1.9.5", "1.11")', [VERSIONS], true],
    ['MV_IN_RANGE(a, b, c, {"include_lower": false})', ["5", "5", "6"], false],
  ],
  { ofNulls: false },
);

testRefusals([
  ["MV_SLICE([1, 2], 1, 0)", "Start offset is greater than end offset"],
  ["MV_SLICE([1, 2], -1, 0)", "different signs"],
  ['MV_SORT([1, 2], "up")', "expected one of [ASC, DESC] but got [up]"],
  ['MV_IN_RANGE(1, 1, 1, {"include_lower": 1})', "expected true or false"],
]);
