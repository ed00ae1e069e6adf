import { expect, test } from "vitest";
import { overColumn, quote } from "../../../support/column-query.ts";
import { runEsql } from "../../../support/esql.ts";

type Case = readonly [call: string, cell: unknown, result: unknown, warning?: string];

const JSON_TEXT = String.raw`{"a": {"b": [1, {"c": "x\"9"}]}, "p": 1.50, "e": -1E3, "n": null, "a.b": true, "*": 1, "q\"\\": 2, "0": 3}`;

const cases: readonly Case[] = [
  ["LENGTH(s)", "a😊", 2],
  ["BIT_LENGTH(s)", "a😊", 40],
  ['CONCAT(s, "-", s)', "a", "a-a"],
  ["CONCAT(s, s)", "x".repeat(600_000), null, "concatenating more than [1048576] bytes"],
  ["LEFT(s, -1)", "abc", ""],
  ['LEFT("abc", LENGTH(s))', "x", "a"],
  ["RIGHT(s, 2)", "a😊c", "😊c"],
  ["SUBSTRING(s, 0, 2)", "😊bc", "😊b"],
  ["SUBSTRING(s, -9, 2)", "abc", "ab"],
  ["SUBSTRING(s, -2147483648, 2147483647)", "abc", "abc"],
  ["SUBSTRING(s, 2147483647, 2147483647)", "abc", ""],
  ["SUBSTRING(s, 1, -LENGTH(s))", "abc", null, "Length parameter cannot be negative, found [-3]"],
  ['LOCATE(s, "b", 3)', "😊bab", 4],
  ['LOCATE(s, "b", -5)', "ab", 2],
  ['LOCATE(s, "b", 2147483647)', "ab", 0],
  ["TRIM(s)", "\0\t a\u00a0\r\n", "a\u00a0"],
  ["RTRIM(s)", " é ", " é"],
  ["REPEAT(s, 2147483647)", "", ""],
  ["REPEAT(s, 2147483647)", "ab", null, "more than [1048576] bytes"],
  ["SPACE(1 - LENGTH(s))", "abc", null, "Number parameter cannot be negative, found [-2]"],
  ["REVERSE(s)", "e\u0301👍🏽x", "x👍🏽e\u0301"],
  ['SPLIT(s, ",")', "", ""],
  ['SPLIT(s, "→ ")', "a→ b→ ", ["a", "b", ""]],
  ['SPLIT("a", s)', "", null, "cannot be empty"],
  ["TO_UPPER(s)", ["ﬁn", "maß"], ["FIN", "MASS"]],
  ["TO_LOWER(s)", "ΟΔΟΣ", "οδος"],
  ["LENGTH(s)", ["a", "b"], null, "single-value function encountered multi-value"],
  ["FROM_BASE64(s)", "w6k", "é"],
  ["FROM_BASE64(s)", "/0E=", "\ufffdA"],
  ["FROM_BASE64(s)", "YQ=a", null, "not valid Base64"],
  ["URL_ENCODE(s)", ["a b+*~", "%20"], ["a+b%2B%2A~", "%2520"]],
  ["URL_DECODE(s)", ["a+%2B%C3%A9", "%ffé%41"], ["a +é", "\ufffdéA"]],
  ["URL_DECODE(s)", ["%zz", "ok"], "ok", "Illegal hex characters"],
  ["URL_DECODE(s)", "a%4", null, "Incomplete trailing escape"],
  ['REPLACE(s, "a*", "-")', "baac", "-b--c-"],
  ['REPLACE(s, "x$", "y")', "x\nx\n", "x\ny\n"],
  [String.raw`REPLACE(s, "(?<n>a)(b)?", """$2$${"{n}"}\$\\$11""")`, "a", "a$\\a1"],
  [String.raw`REPLACE(s, """(\w)\1""", "$1")`, "aabbc😊", "abc😊"],
  [String.raw`REPLACE(s, """(?<=\d)(?=(\d{3})+$)""", ",")`, "1234567", "1,234,567"],
  [String.raw`REPLACE(s, """\Q.*\E|(?iu)É""", "")`, "a.*é", "a"],
  ['REPLACE(s, "a{1001}", "b")', "a".repeat(1002), "ba"],
  ['REPLACE("abc", s, "-")', "[ac]", "-b-"],
  ['REPLACE("abc", s, "-")', "(", null, "PatternSyntaxException: Unclosed group near index 1"],
  ['REPLACE("abc", "(b)", s)', "<$1>", "a<b>c"],
  ['REPLACE("abc", "(b)", s)', "$2", null, "No group 2"],
  ['REPLACE(s, "(a+)+(?=b)", "")', "a".repeat(200), "a".repeat(200)],
  [String.raw`REPLACE(s, """(a+)+\1b""", "")`, "a".repeat(200), null, "too many steps"],
  ['REPLACE(s, "a", s)', "a".repeat(5000), null, "Growing a string"],
  ['JSON_EXTRACT(s, "$.a.b[1].c")', JSON_TEXT, 'x"9'],
  ['JSON_EXTRACT(s, "a")', JSON_TEXT, String.raw`{"b":[1,{"c":"x\"9"}]}`],
  ['JSON_EXTRACT(s, "p")', JSON_TEXT, "1.50"],
  ['JSON_EXTRACT(s, "e")', JSON_TEXT, "-1E3"],
  ['JSON_EXTRACT(s, "n")', JSON_TEXT, null],
  ['JSON_EXTRACT(s, "0")', JSON_TEXT, "3"],
  [`JSON_EXTRACT(s, "[ 'a.b' ]")`, JSON_TEXT, "true"],
  [`JSON_EXTRACT(s, "['*']")`, JSON_TEXT, "1"],
  [`JSON_EXTRACT(s, ${quote(String.raw`['q"\\']`)})`, JSON_TEXT, "2"],
  ['JSON_EXTRACT(s, "")', " 2.50 ", "2.50"],
  ['JSON_EXTRACT(s, "a.x")', JSON_TEXT, null, "path [a.x] does not exist"],
  ['JSON_EXTRACT(s, "a.b[99999999999]")', JSON_TEXT, null, "array index out of bounds"],
  ['JSON_EXTRACT(s, "a")', "{a", null, "invalid JSON input"],
  [`JSON_EXTRACT(${quote(JSON_TEXT)}, s)`, "p", "1.50"],
  [`JSON_EXTRACT(${quote(JSON_TEXT)}, s)`, "a[*]", null, "Invalid JSON path"],
  ['HASH(s, "abc")', "sha", "a9993e364706816aba3e25717850c26c9cd0d89d"],
  ['HASH("SHA-512/224", s)', "abc", "4634270f707b6a54daae7530460842e20e37ed265ceee9a43e8924aa"],
  ['HASH(s, "abc")', "crc", null, "NoSuchAlgorithmException: crc MessageDigest not available"],
  ['s LIKE "100%_?*"', "100%_\n", true],
  ['s LIKE "100%"', "1000", false],
  [String.raw`s LIKE """a\*\\*"""`, "a*\\b", true],
  [`s LIKE "${"*a?".repeat(20)}b"`, "a".repeat(200), false],
  ['s RLIKE "a{1500}"', "a".repeat(1500), true],
  ['s RLIKE ("x", "~(a.*)&.b")', "bb", true],
];

test.each(cases)("%s (%#)", async (call, cell, result, warning) => {
  const { values, warnings } = await overColumn(`EVAL r = ${call}`, [cell, null]);
  expect(values).toEqual([result, null]);
  expect(warnings.slice(1)).toEqual(warning ? [expect.stringContaining(warning)] : []);

  const constant = Array.isArray(cell) ? `[${cell.map(quote)}]` : quote(String(cell));
  if (!warning) expect((await runEsql(`ROW s = ${constant} | EVAL r = ${call} | KEEP r`)).rows).toEqual([[result]]);
});

test.each([
  ["~(a.*)", ["", "b", "ba"]],
  ["a~b", ["a", "abb", "ac"]],
  ["(@&~(@a@))+b", ["b"]],
])("RLIKE %s", async (pattern, expected) => {
  const cells = ["", "a", "ab", "abb", "ac", "b", "ba"];
  const { values } = await overColumn(`EVAL r = s RLIKE "${pattern}"`, cells);
  expect(cells.filter((_, at) => values[at])).toEqual(expected);
});

test.each(['MV_LIKE(s, "b*")', 'MV_RLIKE(s, "b(.&~x)")'])("%s looks at every value", async (call) => {
  const { values, warnings } = await overColumn(`EVAL r = ${call}`, [["a", "bc"], ["a", "c"], "bc", null]);
  expect({ values, warnings }).toEqual({ values: [true, false, true, false], warnings: [] });
});

test.each([
  ["TO_UPPER", (letter: string) => letter.toUpperCase()],
  ["TO_LOWER", (letter: string) => letter.toLowerCase()],
])("%s follows Unicode's full case mapping", async (name, change) => {
  const letters = Array.from({ length: 0xffff }, (_, at) => String.fromCharCode(at)).filter(
    (letter) => /[\p{Script=Latin}\p{Script=Greek}\p{Script=Armenian}]/u.test(letter) && change(letter).length > 1,
  );
  expect((await overColumn(`EVAL r = ${name}(s)`, letters)).values).toEqual(letters.map(change));
});

test("case follows the locale", async () => {
  expect((await overColumn("EVAL r = TO_UPPER(s)", ["i"], { locale: "tr-TR" })).values).toEqual(["İ"]);
});

test.each([
  ["REPEAT(s, -1)", "Number parameter cannot be negative"],
  ['REPLACE(s, "[a", "")', "Invalid regex pattern for REPLACE [[a]: Unclosed character class"],
  ['REPLACE(s, "a", "$")', "Illegal group reference"],
  ['REPLACE(s, "((a{999}){999}){999}", "")', "too large"],
  [`REPLACE(s, "${"(".repeat(5000)}", "")`, "levels of nesting"],
  ['JSON_EXTRACT(s, "a..b")', "Invalid JSON path"],
  ['HASH("crc", s)', "not available"],
  [String.raw`s LIKE """a\b"""`, "a backslash must be followed by"],
  ['s LIKE ["a", "b"]', "a pattern is one string"],
  ['s RLIKE "(a"', "Invalid regex pattern for RLIKE [(a]"],
  ['s RLIKE "<a>"', "number range"],
])("a bad constant is refused (%#)", async (call, message) => {
  await expect(overColumn(`EVAL r = ${call}`, ["a"])).rejects.toThrow(message);
});
