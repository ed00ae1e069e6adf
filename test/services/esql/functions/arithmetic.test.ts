import { testCalls, testRefusals } from "./call-cases.ts";

const BY_ZERO = "java.lang.ArithmeticException: / by zero";
const DAY = '"2024-03-31T12:00:00Z"::date';

testCalls([
  ["a + b", ["2147483646", "1"], 2147483647],
  ["a + b", ["2147483647", "1::long"], 2147483648],
  ["a + b", ["1", "2147483647"], null, "java.lang.ArithmeticException: integer overflow"],
  ["a + b", ["[1, 2]", "1"], null, "single-value function encountered multi-value"],
  ["a - b", ["-9223372036854775800", "9"], null, "java.lang.ArithmeticException: long overflow"],
  ["a - b", ["TO_UL(3)", "TO_UL(4)"], null, "unsigned_long overflow"],
  ["a * b", ["65536", "32768"], null, "integer overflow"],
  ["a * b", ["3037000499", "3037000499"], 9223372030926249001n],
  ["a * b", ["18000000000000000000", "18000000000000000000"], null, "unsigned_long overflow"],
  ["a * b", ["1e200", "-1e200"], null, "java.lang.ArithmeticException: not a finite double number: -Infinity"],
  ["a / b", ["-9", "2"], -4],
  ["a / b", ["9", "-1"], -9],
  ["a / b", ["9", "0"], null, BY_ZERO],
  ["a / b", ["0.0", "-0.0"], null, BY_ZERO],
  ["a / b", ["-2147483648", "-1"], null, "integer overflow"],
  ["a % b", ["-2147483648", "-1"], 0],
  ["a % b", ["9", "-4"], 1],
  ["a % b", ["-9.5", "4"], -1.5],
  ["a % b", ["9.5", "0"], null, BY_ZERO],
  ["-a", ["-9223372036854775808"], null, "long overflow"],
  ["(-a)::string", ["0.0"], "-0.0"],
  ["a - 1 month", [DAY], "2024-02-29T12:00:00.000Z"],
  ["90 minutes + a", [DAY], "2024-03-31T13:30:00.000Z"],
  ["a + -(1 week - 2 days)", [DAY], "2024-03-26T12:00:00.000Z"],
  ["a + (null + 1 day)", [DAY], null],
  ["a + 1 ms", ["TO_DATE_NANOS(7::long)"], "1970-01-01T00:00:00.001000007Z"],
  ["a - b", ["[1, 2]::dense_vector", "[0.5, 4]::dense_vector"], [0.5, -2]],
  ["a + [10, 20]", ["[1, 2]::dense_vector"], [11, 22]],
  ["b / a", ["[1, 2]::dense_vector", "3"], [3, 1.5]],
  ["a / b", ["[1, 2]::dense_vector", "0"], null, BY_ZERO],
  ["a * b", ["[1, 2]::dense_vector", "[1, 2, 3]::dense_vector"], null, "same dimensions"],
]);

testRefusals([
  ['"a" + "b"', "must be [numeric]"],
  [`${DAY} - ${DAY}`, "must be [date_period or time_duration]"],
  [`${DAY} + 1`, "must be [date_period or time_duration]"],
  [`1 day - ${DAY}`, "compatible types"],
  [`${DAY} + (1 day + 1 hour)`, "compatible types"],
  [`${DAY} + (2000000000 days + 2000000000 days)`, "too long"],
  ["-TO_UL(1)", "type [unsigned_long]"],
]);
