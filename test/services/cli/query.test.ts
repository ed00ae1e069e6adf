import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import { startSluice, type TestSluice } from "../../support/server.ts";
import { runSluice, startCommand } from "./run-sluice.ts";

const folder = scratchFolder({
  "data/a.csv": "city,total\nOslo,9007199254740993\nRome,70\n",
  "eu/a.txt": "city;total\nOslo;5\n",
  "views.yaml": "views:\n  logs: { query: ROW a = 1 }\n",
});
const local = ["--data-dir", `${folder}/state`, "--dataset", `sales=${folder}/data/*.csv`];
const SALES = "FROM sales | SORT city | LIMIT 5";
const ENDLESS = "SELECT count(*) FROM range(1000000000000000) t(i) WHERE i % 7 = 3";

let server: TestSluice;
beforeAll(async () => {
  server = await startSluice({ settings: { local_roots: [folder] } });
  await server.register("data_source", "disk", { type: "local" });
  await server.register("dataset", "sales", { data_source: "disk", resource: `file://${folder}/data/*.csv` });
});
afterAll(() => server.close());

describe.each([
  ["in this process", () => local],
  ["on a server", () => ["--url", server.url]],
])("%s", (_, target) => {
  test.each([
    [
      "table",
      "city │            total\n─────┼─────────────────\nOslo │ 9007199254740993\nRome │               70\n(2 rows)\n",
    ],
    ["csv", "city,total\r\nOslo,9007199254740993\r\nRome,70\r\n"],
    ["ndjson", '{"city":"Oslo","total":9007199254740993}\n{"city":"Rome","total":70}\n'],
  ])("prints %s", async (format, stdout) => {
    expect(await runSluice(["query", ...target(), "--format", format, SALES])).toEqual({
      status: 0,
      stdout,
      stderr: "",
    });
  });

  test("runs SQL in a time zone", async () => {
    const options = ["--format", "csv", "--time-zone", "Asia/Tokyo"];
    const { stdout } = await runSluice(["query", ...target(), ...options, "SELECT epoch_ms(0) AS t"]);
    expect(stdout).toBe("t\r\n1970-01-01T09:00:00.000+09:00\r\n");
  });

  test("takes the query from standard input, gives a pipe JSON, and warns on standard error", async () => {
    const { stdout, stderr } = await runSluice(["query", ...target()], {
      input: "\ufeffFROM sales\r\n| STATS COUNT(*);\r\n",
    });
    expect(JSON.parse(stdout).values).toEqual([[2]]);
    expect(stderr).toBe("Warning: No limit defined, adding default limit of [1000]\n");
  });

  test("points at a mistake", async () => {
    expect(await runSluice(["query", ...target(), "FROM sales | KEEP nope"])).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("  FROM sales | KEEP nope\n                    ^\n"),
    });
  });

  test("shows progress on long work, and Ctrl-C cancels it", async () => {
    const { terminal, printed, done } = startCommand(["query", ...target(), ENDLESS], { columns: 80 });
    await vi.waitFor(() => expect(printed().stderr).toMatch(/\d\.\d s/), 20_000);
    terminal.emit("SIGINT");
    expect(await done).toEqual({ status: 130, stdout: "", stderr: expect.stringContaining("\r\x1b[KCancelled\n") });
    await vi.waitFor(
      async () => expect((await server.request("GET", "/_query/queries")).body.queries).toEqual({}),
      20_000,
    );
  });
});

test("a large result arrives whole through a table", async () => {
  const { stdout } = await runSluice(["query", ...local, "--sql", "--format", "table", "FROM range(30000) ORDER BY 1"]);
  expect(stdout.split("\n").slice(2, -2).map(Number)).toEqual(Array.from({ length: 30000 }, (_, at) => at));
});

test("a table shows SQL's nested values as they are", async () => {
  const text = `SELECT '{"a":1,"a":2}'::JSON AS j, {'__proto__': [1]} AS s`;
  const { stdout } = await runSluice(["query", "--url", server.url, "--format", "records", text]);
  expect(stdout).toContain('j │ {"a":1,"a":2}\ns │ {"__proto__":[1]}\n');
});

test("binary formats pass through untouched", async () => {
  const { terminal, done } = startCommand(["query", ...local, "--format", "parquet", SALES]);
  await done;
  const copy = scratchFolder({ "a.parquet": terminal.stdout.bytes() });
  const { stdout } = await runSluice(["query", "--dataset", `sales=${copy}/a.parquet`, "--format", "tsv", SALES]);
  expect(stdout).toBe("city\ttotal\nOslo\t9007199254740993\nRome\t70\n");
});

test("--dataset takes settings", async () => {
  const files = [
    "--dataset",
    `sales=${folder}/eu/a.txt`,
    "--dataset-setting=format=csv",
    "--dataset-setting=delimiter=;",
  ];
  expect(JSON.parse((await runSluice(["query", ...files, SALES])).stdout).values).toEqual([["Oslo", 5]]);
});

test("SLUICE_URL names the server, unless an option asks for this process", async () => {
  const env = { SLUICE_URL: server.url };
  expect(await runSluice(["query", "--explain", SALES], { env })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('"plan"'),
  });
  expect((await runSluice(["query", "--data-dir", `${folder}/state`, SALES], { env })).status).toBe(1);
});

test.each([
  [[], 2, "Give a query"],
  [["--format", "xml", "ROW a = 1"], 2, "Allowed choices"],
  [["--format", "arrow", "ROW a = 1"], 2, "not for a terminal"],
  [["--time-zone", "Mars/Olympus", "SELECT 1"], 1, "Invalid [time_zone] [Mars/Olympus]"],
  [["--url", "localhost", "ROW a = 1"], 2, "written like http://"],
  [["--dataset", `logs=${folder}/**`, "FROM logs"], 2, "--dataset-setting KEY=VALUE"],
  [["--config", `${folder}/views.yaml`, "--dataset", "logs=*.csv", "FROM logs"], 2, "--dataset: [logs] is already"],
  [["--dataset", "logs", "FROM logs"], 2, "NAME=GLOB"],
  [["--dataset", `logs=${folder}/none/*.csv`, "FROM logs"], 4, "none/*.csv"],
  [["ROW \x1b[2J"], 1, "ROW \\u001b[2J"],
])("%j ends with status %i", async (args, status, message) => {
  expect(await runSluice(["query", ...args], { columns: 80 })).toEqual({
    status,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
