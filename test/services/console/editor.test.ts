import { expect, test } from "vitest";
import { instantOf } from "../../../catalog/time-range.ts";
import { esqlPieces } from "../../../services/console/editor/esql-tokens.ts";
import { placeProblems, syntaxProblem } from "../../../services/console/editor/problems.ts";
import { esqlColumn, esqlSource } from "../../../services/console/editor/quote-name.ts";
import { parse } from "../../../services/esql/syntax/parse.ts";

test.each([
  ["FROM logs-*, b METADATA _id", "command:FROM source:logs-* source:b keyword:METADATA"],
  ['row a = abs(-1) // "x"', 'command:row function:abs number:1 comment:// "x"'],
  ["FROM a | LOOKUP JOIN b-1 ON k", "command:FROM source:a pipe:| command:LOOKUP command:JOIN source:b-1 keyword:ON"],
  ['FROM a | WHERE limit == ?n AND s == "open', "command:FROM source:a pipe:| command:WHERE parameter:?n keyword:AND"],
])("%s is highlighted", (query, expected) => {
  const roles = esqlPieces(query).flatMap(({ role, start, end }) =>
    role ? `${role}:${query.slice(start, end).trim()}` : [],
  );
  expect(roles.join(" ")).toBe(expected);
});

test.each([
  ["FROM a\n| KEEP host.nmae", "Found 1 problem\nline 2:8: Unknown column [host.nmae]", ["host.nmae"]],
  ['ROW a = "😀", b = c, d = e', "Found 2 problems\nline 1:18: bad\nline 1:25: bad", ["c", "e"]],
  ["FROM a |", "line 1:9: expected a command", ["|"]],
  ["FROM a", "line 7:1: in a view", []],
])("the problems of %s are underlined", (query, reason, underlined) => {
  expect(placeProblems(reason, query).map(({ from, to }) => query.slice(from, to))).toEqual(underlined);
});

test("the editor's syntax check knows the parameters", () => {
  expect(syntaxProblem("FROM a | LIMIT ?n", new Map([["n", 5]]))).toBeUndefined();
  expect(syntaxProblem("FROM a | LIMIT ?m", new Map([["n", 5]]))).toMatch(/^line 1:16: Unknown query parameter/);
});

test.each(["plain", "a.b", "@timestamp", "with space", "back`tick", "by", "1st", "_"])(
  "the completed column %s parses",
  (name) => {
    expect(
      parse(`FROM ${esqlSource("a=(b)")} | KEEP ${esqlColumn(name)} | SORT ${esqlColumn(name)}`).query.commands,
    ).toHaveLength(2);
  },
);

test.each([
  ["now", "2025-03-10T12:00:00.000Z"],
  ["now-90m", "2025-03-10T10:30:00.000Z"],
  ["now+1w", "2025-03-17T12:00:00.000Z"],
  ["2025-03-01", "2025-03-01T00:00:00.000Z"],
  ["2025-03-01 14:30", "2025-03-01T14:30:00.000Z"],
  ["2025-03-01T14:30:05.5+01:00", "2025-03-01T13:30:05.500Z"],
  ["2025-02-31", null],
  ["yesterday", null],
])("the time %s is %s", (text, instant) => {
  expect(new Date(instantOf(text, Date.parse("2025-03-10T12:00:00Z"))).toJSON()).toBe(instant);
});
