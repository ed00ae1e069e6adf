import { expect, test } from "vitest";
import { parseGlob, spellings } from "../../../connectors/files/patterns/glob.ts";
import { matches, mayMatchBeyond } from "../../../connectors/files/patterns/wildcards.ts";

test.each([
  ["*.csv", ["a.csv", ".csv"], ["x/a.csv", "a.CSV", "a.csv.gz"]],
  ["a?c", ["abc", "a😀c"], ["ac", "a/c"]],
  ["**/a", ["a", "x/a", "x/y/a"], ["xa", "a/x"]],
  ["x/**/a", ["x/a", "x/y/z/a"], ["xa", "x/ya"]],
  ["x/**", ["x", "x/a", "x/a/b"], ["xa"]],
  ["**/_t/**", ["_t/a", "x/_t/y/a"], ["x_t/a"]],
  ["a**", ["a", "ab"], ["a/b"]],
  ["[a-c][!x][^y]", ["aaa", "cyx"], ["daa", "axa", "aay", "a/a"]],
  ["[]a][-b][c-]", ["]--", "abc"], ["bbc"]],
  ["[*][?][[][{]]}\\", ["*?[{]}\\"], ["a?[{]}\\"]],
  ["{a,b*,[0-9],}.x", ["a.x", "bcd.x", "7.x", ".x"], ["c.x"]],
  ["{a/b,**/c}/d", ["a/b/d", "c/d", "x/y/c/d"], ["a/d"]],
  ["{year}", ["year"], ["2024"]],
  ["{1..2,x}{a..c}", ["1..2a..c"], ["1a"]],
])("%s", (pattern, matching, others) => {
  const glob = parseGlob(pattern);
  expect([...matching, ...others].filter((path) => matches(glob, path))).toEqual(matching);
});

test.each([
  ["{8..11}", "8 9 10 11"],
  ["{3..01}", "03 02 01"],
  ["{0..2}{a,b}", "0a 0b 1a 1b 2a 2b"],
])("%s spells %s", (pattern, expected) => {
  expect(spellings(parseGlob(pattern), 6)?.join(" ")).toBe(expected);
});

test.each(["[a", "[]", "[a/b]", "[[:alpha:]]", "[z-a]", "{a,b", "{a,{b}}", "{0..1024}", "{1..99999999999999999999}"])(
  "%s is invalid",
  (pattern) => {
    expect(() => parseGlob(pattern)).toThrow(`Invalid glob pattern [${pattern}]: `);
  },
);

test.each([
  ["*/2024/*.csv", ["x/", "x/2024/"], ["x/2023/", "x/2024/y/"]],
  ["{a,b/c}/**", ["a/", "b/", "b/c/d/"], ["c/", "b/d/"]],
])("%s rules out folders", (pattern, possible, others) => {
  expect([...possible, ...others].filter((folder) => mayMatchBeyond(parseGlob(pattern), folder))).toEqual(possible);
});

test("a pattern that would make a regular expression backtrack for years finishes", () => {
  expect(matches(parseGlob(`${"*a".repeat(40)}b`), "a".repeat(1000))).toBe(false);
});
