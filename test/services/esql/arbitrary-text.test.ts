import fc from "fast-check";
import { expect, test } from "vitest";
import { SluiceError } from "../../../connectors/contract/errors.ts";
import { FUNCTIONS } from "../../../services/esql/functions/table.ts";
import { runEsql } from "../../support/esql.ts";
import type { TableData } from "../../support/memory-table.ts";

const SEED = Number(process.env.SLUICE_TEST_SEED ?? 7);
const RUNS = Number(process.env.SLUICE_TEST_RUNS ?? 500);

const t: TableData = {
  batchRows: 2,
  columns: {
    i: "integer",
    l: "long",
    u: "unsigned_long",
    d: "double",
    s: "keyword",
    x: "text",
    b: "boolean",
    "@timestamp": "date",
    n: "date_nanos",
    p: "ip",
    v: "version",
    e: "dense_vector",
  },
  rows: [
    [1, 2, 3, 0.5, "a b", "Some text", true, "2024-01-01", "2024-01-01", "10.0.0.1", "1.2.3", [1, 2]],
    [
      -(2 ** 31),
      2n ** 63n - 1n,
      2n ** 64n - 1n,
      -1e308,
      "",
      "",
      false,
      "1901-01-01",
      "2262-01-01",
      "::1",
      "bad",
      [0, 0],
    ],
    [
      [1, 2],
      [0, 0],
      [1, 5],
      [1e308, 1e308],
      ["(", "%"],
      ["a", "b"],
      [true, false],
      ["1970-01-01", "9999-01-01"],
      ["1970-01-01", "2000-01-01"],
      ["::", "1.1.1.1"],
      ["1", "2"],
      [3],
    ],
    [],
  ],
};

const pick = fc.constantFrom;
const column = pick(...Object.keys(t.columns));
const constant = pick(
  "0",
  "1",
  "-1",
  "2",
  "2147483647",
  "9223372036854775807",
  "0.5",
  "1e308",
  "null",
  "true",
  '""',
  '"a"',
  '"year"',
  '"2024-01-01"',
  '"[("',
  '"\'"',
  "[1, 2]",
  '["a", "b"]',
  "1 day",
  "3 hours",
  '{"a": 1}',
);
const namesOf = (isAggregate: boolean) =>
  FUNCTIONS.filter(
    ({ kind, group }) => group !== "internal" && group !== "operator" && (kind !== "scalar") === isAggregate,
  );

/** Mostly the right number of arguments, of any types. */
const callOf = (isAggregate: boolean, argument: fc.Arbitrary<string>) =>
  pick(...namesOf(isAggregate)).chain(({ name, parameters }) =>
    fc
      .array(argument, {
        minLength: parameters.filter(({ optional }) => !optional).length,
        maxLength: parameters.length,
      })
      .map((args) => `${name}(${args.join(", ")})`),
  );

const { expression } = fc.letrec<{ expression: string }>((tie) => ({
  expression: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: column, weight: 5 },
    { arbitrary: constant, weight: 2 },
    callOf(false, tie("expression")),
    fc
      .tuple(
        tie("expression"),
        pick("+", "-", "*", "/", "%", "==", "<", "AND", "LIKE", "RLIKE", ":"),
        tie("expression"),
      )
      .map((parts) => `(${parts.join(" ")})`),
    fc
      .tuple(tie("expression"), pick("long", "string", "date", "ip", "double", "boolean", "version"))
      .map((parts) => parts.join("::")),
  ),
}));

const TEMPLATES = [
  "EVAL z = $1",
  "EVAL z = $3",
  "WHERE $1",
  "SORT $1 DESC, $2",
  "LIMIT 1 BY $1",
  "STATS $4",
  "STATS $4 BY $1",
  "STATS $4 WHERE $1",
  "INLINE STATS z = $4 BY $2",
  "MV_EXPAND $2",
  "KEEP $2",
  "DROP $2",
  "DEDUP",
  "LOOKUP JOIN t ON $2",
  "WHERE $1 NOT IN (FROM t | KEEP $2)",
  "WHERE $2 IN ($1, $2)",
  "FORK (WHERE $1) (SORT $2)",
  'DISSECT $2 "%{a} %{b}"',
  'GROK $2 "%{WORD:a}"',
  "URI_PARTS z = $2",
];
const command = fc
  .tuple(pick(...TEMPLATES), expression, column, callOf(false, expression), callOf(true, expression))
  .map(([template, ...parts]) => template.replace(/\$(\d)/g, (_, at) => parts[Number(at) - 1] as string));
const query = fc.array(command, { minLength: 1, maxLength: 2 }).map((commands) => ["FROM t", ...commands].join(" | "));

const damaged = fc
  .tuple(query, fc.nat(), fc.nat(3), fc.string({ unit: "binary", maxLength: 3 }))
  .map(([text, at, cut, inserted]) => {
    const start = at % text.length;
    return text.slice(0, start) + inserted + text.slice(start + cut);
  });

async function outcome(text: string) {
  try {
    await runEsql(text, { tables: { t } });
    return "result";
  } catch (error) {
    if (!(error instanceof SluiceError)) throw error;
    expect(error.message).toMatch(/^(Found \d+ problems?\n)?line \d+:\d+: /);
    return error.type;
  }
}

test.each([
  ["well-formed queries", query, ["result", "verification_exception"]],
  ["damaged queries", damaged, ["result", "verification_exception", "parsing_exception"]],
  ["noise", fc.string({ unit: "binary" }), ["parsing_exception"]],
])(
  "%s give a result or a positioned error",
  async (_, texts, outcomes) => {
    const seen = new Set<string>();
    await fc.assert(
      fc.asyncProperty(texts, async (text) => void seen.add(await outcome(text))),
      { seed: SEED, numRuns: RUNS, endOnFailure: true },
    );
    expect([...seen]).toEqual(expect.arrayContaining(outcomes));
  },
  600_000,
);

test.each([
  ["nested calls", `ROW a = 1 | MV_EXPAND a | EVAL a = ${"ABS(".repeat(300)}a${")".repeat(300)}`, 1],
  ["a long sum", `ROW a = 1 | MV_EXPAND a | EVAL a = ${Array(300).fill("a").join(" + ")}`, 300],
  ["many commands", `ROW a = 1 | MV_EXPAND a ${"| EVAL a = a + 1 | WHERE a > 0 ".repeat(40)}`, 41],
  ["columns that double", `ROW a = 1 | MV_EXPAND a ${"| EVAL a = a * a ".repeat(60)} | WHERE a == 1`, 1],
  ["a long IN list", `ROW a = 4321 | MV_EXPAND a | WHERE a IN (${Array.from({ length: 10_000 }, (_, n) => n)})`, 4321],
])("%s are answered", async (_, text, value) => {
  expect((await runEsql(text)).rows).toEqual([[value]]);
});
