import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SluiceError } from "../../../../connectors/contract/errors.ts";
import type { Expression } from "../../../../services/esql/syntax/ast.ts";
import { readParameters } from "../../../../services/esql/syntax/parameters.ts";
import { parse } from "../../../../services/esql/syntax/parse.ts";
import { closestNames } from "../../../../services/language/closest-names.ts";

function show(node: Expression): string {
  switch (node.kind) {
    case "name":
      return node.name;
    case "literal":
      return `${node.type}<${node.values.join(",")}>`;
    case "call":
      return `(${[node.name, ...node.args.map(show)].join(" ")})`;
    case "cast":
      return `(::${node.type} ${show(node.operand)})`;
    case "time_span":
      return `${node.amount}${node.unit}`;
    case "map":
      return `{${[...node.entries].map(([key, value]) => `${key}=${show(value)}`)}}`;
    case "in_subquery":
      return `(IN ${node.operands.map(show).join(" ")} ${node.query.source.kind})`;
    case "star":
      return "*";
  }
}

const commandOf = (text: string, params?: unknown) =>
  parse(`FROM t | ${text}`, readParameters(params)).query.commands[0];
const expressionOf = (text: string, params?: unknown) => show(commandOf(`WHERE ${text}`, params).condition);

test.each([
  ["a + b * c - d", "(- (+ a (* b c)) d)"],
  ["a OR b AND NOT c == d OR e", "(OR a (AND b (NOT (== c d))) e)"],
  ["a == b IS NOT NULL", "(IS NOT NULL (== a b))"],
  ["-a::LONG::string", "(NEGATE (::string (::long a)))"],
  ["a -1 - - 2", "(- (- a integer<1>) integer<-2>)"],
  ["-2147483648 + 2147483648", "(+ integer<-2147483648> long<2147483648>)"],
  ["9223372036854775808", "unsigned_long<9223372036854775808>"],
  ["18446744073709551616", "double<18446744073709552000>"],
  [
    "f(1., .5, 4E5, [1, 2.5], [true], null)",
    "(F double<1> double<0.5> double<400000> double<1,2.5> boolean<true> null<>)",
  ],
  ["t - 1day + -2 Hours", "(+ (- t 1day) -2hours)"],
  [String.raw`"a\"\\\t" == """b\n""""`, '(== keyword<a"\\\t> keyword<b\\n">)'],
  ["`a``b`.c . @d /* x /* y */ z */ // end", "a`b.c.@d"],
  ["a NOT IN (from, to)", "(NOT (IN a from to))"],
  ['a NOT LIKE ("x*", "y*") AND b RLIKE "z"', "(AND (NOT (LIKE a keyword<x*> keyword<y*>)) (RLIKE b keyword<z>))"],
  ['a::keyword : "x"', "(: (::keyword a) keyword<x>)"],
  ["(a, b) NOT IN (FROM u) OR c IN (row x = 1)", "(OR (NOT (IN a b from)) (IN c row))"],
  ['count(*) + first(a, {"k": {"n": 1}})', "(+ (COUNT *) (FIRST a {k={n=integer<1>}}))"],
])("%s", (text, tree) => {
  expect(expressionOf(text)).toBe(tree);
});

test.each([
  ["KEEP a*.b, `x*`*, first", { patterns: [{ pieces: ["a", ".b"] }, { pieces: ["x*", ""] }, { pieces: ["first"] }] }],
  ["RENAME a AS b, d = c", { renames: [{ from: { name: "a" } }, { from: { name: "c" }, to: { name: "d" } }] }],
  ["SORT a DESC NULLS LAST, b", { items: [{ descending: true, nulls: "last" }, { descending: false }] }],
  ["LIMIT 3 BY a, b", { count: { values: [3n] }, by: [{ name: "a" }, { name: "b" }] }],
  ["STATS BY k = a", { kind: "stats", aggregates: [], keys: [{ name: { name: "k" } }] }],
  ["inline stats n = COUNT() WHERE a", { kind: "inline_stats", aggregates: [{ filter: { name: "a" } }] }],
  ['DISSECT a "%{b}" append_separator = ","', { pattern: { value: "%{b}" }, appendSeparator: "," }],
  ["LEFT OUTER JOIN (FROM u) ON a, b", { type: "left", right: { kind: "subquery" }, on: [{}, {}] }],
  ["FORK (WHERE a | LIMIT 1) (FUSE)", { branches: [[{}, { kind: "limit" }], [{ kind: "fuse", method: "rrf" }]] }],
  ['ENRICH _any:p ON a WITH b = "|" | LIMIT 1', { kind: "unsupported", name: "ENRICH", span: { start: 9, end: 40 } }],
])("%s", (text, command) => {
  expect(commandOf(text)).toMatchObject(command);
});

test("sources, metadata and settings", () => {
  const text = '\uFEFFSET time_zone = "UTC"; FROM logs-*, -a.1,"b, c", eu:<d-{now/d}>/* x */ METADATA _id, _file.path';
  expect(parse(text)).toMatchObject({
    settings: [{ name: "time_zone", value: { values: ["UTC"] } }],
    query: {
      source: {
        sources: ["logs-*", "-a.1", "b", "c", "eu:<d-{now/d}>"].map((pattern) => ({ pattern })),
        metadata: [{ name: "_id" }, { name: "_file.path" }],
      },
    },
  });
});

test("a field's span is the text that names it", () => {
  const text = "ROW (1 + 2) * (3) /* c */ , x = 1";
  const [{ span, expression }] = parse(text).query.source.fields;
  expect([span, expression.span].map(({ start, end }) => text.slice(start, end))).toEqual(
    Array(2).fill("(1 + 2) * (3)"),
  );
});

describe("parameters", () => {
  test.each([
    ["?? == ? + ?", ["a.b", 3000000000n, 1.5], "(== a.b (+ long<3000000000> double<1.5>))"],
    ["??2(?1, ?1)", [["x", "y"], "mv_union"], "(MV_UNION keyword<x,y> keyword<x,y>)"],
    ["?f.??g == ?v", [{ f: { identifier: "a" } }, { g: "b" }, { v: { value: null } }], "(== a.b null<>)"],
    ["?constructor", [{ constructor: [1n, 0.5] }], "double<1,0.5>"],
  ])("%s", (text, params, tree) => {
    expect(expressionOf(text, params)).toBe(tree);
  });

  test("only a pattern has wildcards", () => {
    const { patterns } = commandOf("KEEP ?p, ??n", [{ p: { pattern: "a*" } }, { n: "b*" }]);
    expect(patterns.map(({ pieces }) => pieces)).toEqual([["a", ""], ["b*"]]);
  });

  test.each([
    ["? + ?1", [1n], "Inconsistent parameter declaration"],
    ["? + ?", [1n], "No parameter is defined for position 2"],
    ["?0", [1n], "No parameter is defined for position 0"],
    ["?stauts", [{ status: 1n }], "did you mean [status]?"],
    ["a.?b", [{ b: "x" }], "for a name write [??b]"],
    ["?p", [{ p: { pattern: "a*" } }], "only KEEP and DROP"],
    ["??", [null], "must be one string"],
    ["a", {}, "must be an array"],
    ["a", [1n, { b: 1n }], "both named and unnamed"],
    ["a", [{ "1b": 1n }, { c: [1n, "x"] }], /Failed to parse params: entry 1: .*; entry 2: /],
    ["a", [{ p: { pattern: "a" } }], "must contain *"],
  ])("%s is refused (%#)", (text, params, message) => {
    expect(() => expressionOf(text, params)).toThrow(message);
  });
});

test.each([
  ["", "line 1:1: expected FROM, ROW or SHOW but found the end of the query"],
  ["SELECT * FROM t", "Send SQL to /_sql"],
  ["FORM t", "Did you mean FROM?"],
  ["FROM t\n| WHRE a", /^line 2:3: .*Did you mean WHERE\?$/],
  ['ROW a = "😊" | WHERE a = 1', /^line 1:23: .*Use \[==\] to compare$/],
  ["FROM t | WHERE a == 'x'", "double quotes"],
  ["FROM t | WHERE a > 1 LIMIT 5", "Put a pipe before LIMIT"],
  ["FROM t WHERE a", "Put a pipe before WHERE"],
  ["FROM t | ORDER BY a", "| SORT key"],
  ["FROM t | LIMIT 5 OFFSET 5", "There is no OFFSET"],
  ["FROM t | STATS COUNT(DISTINCT a)", "COUNT_DISTINCT"],
  ["FROM t | EVAL 1 AS b", "name = expression"],
  ["FROM t | KEEP user-agent", "needs backticks"],
  ["FROM t | EVAL a.first", "`first`"],
  ["FROM t;", "semicolon"],
  ["FROM t | WHERE a -- not this one", "Comments start with //"],
  ["FROM t | WHERE a < b < c", "do not chain"],
  ["FROM t | RENAME a* AS b", "wildcards"],
  [String.raw`ROW a = "\d"`, "line 1:10: unknown escape [\\d]"],
  ['ROW a = "x\n"', "line 1:9: this string is not closed"],
  ["ROW a = 1 /* /* */", "line 1:11: this comment is never closed"],
  ['ROW a = [1, "x"]', "only numbers"],
  ["ROW a = 1e999", "too large"],
  ['ROW f({"a": 1, "a": 2})', "given twice"],
])("%j is refused", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test.each([
  ["parentheses", `ROW ${"(".repeat(50_000)}`],
  ["negations", `ROW ${"NOT ".repeat(50_000)}a`],
  ["signs", `ROW ${"-".repeat(50_000)}a`],
  ["sums", `ROW 1${"+1".repeat(50_000)}`],
  ["casts", `ROW 1${"::int".repeat(50_000)}`],
  ["maps", `SET a = ${'{"a":'.repeat(50_000)}`],
  ["subqueries", "FROM (".repeat(50_000)],
  ["forks", `FROM t | ${"FORK (".repeat(50_000)}`],
  ["commands", `FROM t${"| DEDUP".repeat(50_000)}`],
])("endless %s are refused", (_, text) => {
  expect(() => parse(text)).toThrow(/^line 1:\d+: the query (nests|chains) more than/);
});

test("long flat lists are not nesting", () => {
  expect(commandOf(`WHERE ${"a OR ".repeat(5000)}a`).condition.args).toHaveLength(5001);
});

test("any text gives a tree or a positioned error", () => {
  const words = `FROM ROW SET | WHERE EVAL KEEP STATS BY FORK JOIN LOOKUP ON TS IN NOT IS NULL LIKE AS a b.c * 1 2.5 day
    ( ) [ ] { } , ; : :: = == - " """ "x" \` \\ /* */ // ? ?? ?1 ' \n`.split(/ +/);
  const piece = fc.oneof(
    { weight: 9, arbitrary: fc.constantFrom(...words) },
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const start = fc.constantFrom("", "FROM t | ", "ROW ", "FROM t | WHERE a ");
  const property = fc.property(start, fc.array(piece), fc.constantFrom("", " "), (head, pieces, gap) => {
    try {
      expect(parse(head + pieces.join(gap), readParameters(["a"])).query.source).toBeDefined();
    } catch (error) {
      expect(error).toBeInstanceOf(SluiceError);
      expect(error.message).toMatch(/^line \d+:\d+: /);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test.each([
  ["stauts", ["status"]],
  ["HOST", ["host"]],
  ["method", ["http.method"]],
  ["x", []],
  ["duration", []],
])("the names closest to %s", (name, near) => {
  expect(closestNames(name, ["status", "host", "cost", "http.method", "y"])).toEqual(near);
});
