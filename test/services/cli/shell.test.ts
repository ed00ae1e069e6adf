import { readFileSync, statSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Client } from "../../../services/cli/client.ts";
import { complete } from "../../../services/cli/shell/complete.ts";
import { EntryReader } from "../../../services/cli/shell/entry-reader.ts";
import { onOneLine } from "../../../services/cli/statements.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { startSluice, type TestSluice } from "../../support/server.ts";
import { runSluice, startCommand } from "./run-sluice.ts";

const folder = scratchFolder({ "a.csv": "city,total,unit price\nOslo,5,1\n" });
let server: TestSluice;
beforeAll(async () => {
  server = await startSluice({ settings: { local_roots: [folder] } });
  await server.register("data_source", "disk", { type: "local" });
  await server.register("dataset", "sales-eu", { data_source: "disk", resource: `file://${folder}/a.csv` });
});
afterAll(() => server.close());

test.each([
  ["ROW a = 1\n| KEEP a;", ["ROW a = 1\n| KEEP a"]],
  ["ROW a = 1; ROW b = 2; // both", ["ROW a = 1", "ROW b = 2"]],
  ['ROW a = "\\";", `;` = """;\n;""" // ;\n/* ; */', []],
  ['SET time_zone = "UTC";\nROW a = 1;', ['SET time_zone = "UTC";\nROW a = 1']],
  ["SELECT ';', \";\", $$;$$, e'\\';' -- ;\n, 4 // 2;", ["SELECT ';', \";\", $$;$$, e'\\';' -- ;\n, 4 // 2"]],
  ["\\sql\nFROM t WHERE a = '\\';", ["\\sql", "FROM t WHERE a = '\\'"]],
  ["\\explain SELECT ';';", ["\\explain SELECT ';'"]],
  ["// why\nSELECT 1;", ["SELECT 1"]],
  ["/* a\n; */ ;;\nexit;", ["\\quit"]],
])("the entries in %j", (text, entries) => {
  const reader = new EntryReader("esql");
  expect(text.split("\n").flatMap((line) => reader.read(line))).toEqual(entries);
});

test("a query keeps its meaning on one line", () => {
  expect(onOneLine('ROW a = "x  // y" // why\n  | KEEP a', "esql")).toBe('ROW a = "x  // y" | KEEP a');
});

test.each([
  ["esql", "fr‸", ["from "]],
  ["esql", "FROM sa‸", ["sales-eu"]],
  ["esql", "FROM sales-eu\n| LOO‸", ["LOOKUP JOIN "]],
  ["esql", "FROM sales-eu | WHERE to‸", ["total"]],
  ["esql", "FROM sales-eu | KEEP un‸", ["`unit price`"]],
  ["esql", "FROM sales-eu | STATS n = COUNT(*) BY city | SORT ‸", ["n", "city"]],
  ["esql", "FROM sales-eu | EVAL TO_UP‸", ["TO_UPPER("]],
  ["esql", 'FROM sales-eu | WHERE city == "to‸', []],
  ["esql", "FROM nothing | WHERE zz‸", []],
  ["sql", "SELECT * FROM sa‸", ['"sales-eu"']],
  ["sql", 'SELECT un‸ FROM "sales-eu"', ['"unit price"']],
  ["sql", "SELECT 1 HAV‸", ["HAVING "]],
  ["sql", "SELECT regexp_repl‸", ["regexp_replace("]],
] as const)("completes %s %j", async (language, text, options) => {
  const [before = "", after] = text.split("‸");
  expect((await complete(new Client(new URL(server.url), {}), language, before, before + after))[0]).toEqual(options);
});

test("a script runs until its first failure", async () => {
  const input =
    "\\refresh\n\\format tsv\nROW a = 1 | LIMIT 1;\n\\d sales-eu\nSELECT 2 AS b;\nROW c = nope;\nROW d = 4;";
  expect(await runSluice(["shell", "--url", server.url], { input })).toEqual({
    status: 1,
    stdout: expect.stringMatching(/^a\n1\ncolumn.*unit price │ integer\nb\n2\n$/s),
    stderr: expect.stringContaining("Unknown column [nope]"),
  });
});

describe("at a terminal", () => {
  function open(env = {}) {
    const { terminal, printed, done } = startCommand(["shell", "--url", server.url], { columns: 100, env });
    async function type(keys: string, expected: RegExp) {
      const before = printed();
      terminal.stdin.write(keys);
      const since = (stream: "stdout" | "stderr") => printed()[stream].slice(before[stream].length);
      await vi.waitFor(() => expect(since("stderr") + since("stdout")).toMatch(expected), 20_000);
    }
    return { type, leave: () => type("\x04", /\n/).then(() => done) };
  }

  test("a query of several lines comes back as one, in a later shell too", async () => {
    const env = { SLUICE_HISTORY: `${scratchFolder()}/new/history` };
    const first = open(env);
    await first.type("ROW a = 6 // six\r| EVAL b = a * 7\r\r", /6 │ 42.*esql> /s);
    await first.type(" ROW hidden = 8;\r", /1 row.*esql> /s);
    expect((await first.leave()).status).toBe(0);
    expect(readFileSync(env.SLUICE_HISTORY, "utf8")).toBe('"ROW a = 6 | EVAL b = a * 7;"\n');
    expect(statSync(env.SLUICE_HISTORY).mode & 0o777).toBe(0o600);

    const second = open(env);
    await second.type("\x1b[A\r", /6 │ 42.*esql> /s);
    await second.leave();
  });

  test("it outlives a mistake, a cancelled query and dropped input", async () => {
    const { type, leave } = open();
    await type("ROW a = nope;\r", /Unknown column.*esql> /s);
    await type("SELECT count(*) FROM range(1000000000000000) t(i) WHERE i % 7 = 3;\r", /\d\.\d s/);
    await type("\x03", /Cancelled.*esql> /s);
    await type("ROW half =\rtyped\x03", /\^C.*esql> /s);
    await type("\x1b[200~ROW a = 1\r\r| EVAL b = 2;\x1b[201~\r", /1 │ 2.*esql> /s);
    await type("FROM sa\t", /sales-eu/);
    await type(";\r", /Oslo.*esql> /s);
    await leave();
  });
});
