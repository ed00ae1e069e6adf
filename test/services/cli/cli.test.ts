import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { formatTable } from "../../../services/cli/format-table.ts";
import { withCarets } from "../../../services/cli/with-carets.ts";
import { SLUICE_FROM_SOURCE, spawnServer } from "../../support/programs.ts";
import { scratchFolder } from "../../support/scratch.ts";

const SALES = { "data/a.csv": "city,total\nOslo,5\nRome,70\n" };
const CONFIG = "local_roots: [data]\ndata_sources:\n  disk: { type: local }\n";

function sluice(cwd, ...args) {
  return new Promise((resolve) => {
    execFile(process.execPath, [...SLUICE_FROM_SOURCE, ...args], { cwd }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

describe("sluice query", () => {
  test("reads local files with no server or config, from any folder, and leaves nothing behind", async () => {
    const name = "100% [new], {a}?";
    const folder = scratchFolder({ [`${name}/data/a.csv`]: SALES["data/a.csv"] });
    const cwd = `${folder}/${name}`;
    expect(
      await sluice(cwd, "query", "--dataset", "sales=./data/*.csv", "--format", "table", "FROM sales | SORT city"),
    ).toEqual({
      status: 0,
      stdout: "city │ total\n─────┼──────\nOslo │     5\nRome │    70\n(2 rows)\n",
      stderr: "Warning: No limit defined, adding default limit of [1000]\n",
    });
    expect(readdirSync(cwd)).toEqual(["data"]);
  });

  test("points at a mistake", async () => {
    const { status, stdout, stderr } = await sluice(scratchFolder(), "query", "ROW a = 1 | KEEP nope");
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toContain("  ROW a = 1 | KEEP nope\n                   ^\n");
  });
});

describe("sluice serve", () => {
  test("takes ./sluice.yaml, answers `query --url`, stops cleanly, and leaves its catalog to `query`", async () => {
    const folder = scratchFolder({ ...SALES, "sluice.yaml": CONFIG });
    const server = await spawnServer([...SLUICE_FROM_SOURCE, "serve"], folder);
    const total = "FROM sales | STATS SUM(total) | LIMIT 1";
    try {
      const body = JSON.stringify({ data_source: "disk", resource: `file://${folder}/data/*.csv` });
      await fetch(`${server.url}/_query/dataset/sales`, {
        method: "PUT",
        headers: { "content-type": "application/json" },
        body,
      });
      expect(JSON.parse((await sluice(folder, "query", "--url", server.url, total)).stdout).values).toEqual([[75]]);
    } finally {
      expect(await server.stop()).toBe(0);
    }
    expect(JSON.parse((await sluice(folder, "query", total)).stdout).values).toEqual([[75]]);
    expect(await sluice(folder, "query", "--url", server.url, total)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`No complete answer from ${server.url}`),
    });
  });

  test("names a mistake in its config, with no stack trace", async () => {
    expect(await sluice(scratchFolder({ "my.yaml": "\nport: web" }), "serve", "--config", "my.yaml")).toEqual({
      status: 2,
      stdout: "",
      stderr: "my.yaml, line 2: [port] must be a whole number from 0 to 65535\n",
    });
  });
});

test("a table lines up, and data cannot drive the terminal", () => {
  const columns = [
    { name: "text", type: "keyword" },
    { name: "n", type: "long" },
  ];
  const values = [
    ["日本", 9007199254740993n],
    ["a\n\x1b[2J", null],
    [
      ["x", "y"],
      [1, 2],
    ],
  ];
  expect(formatTable({ columns, values }).split("\n")).toEqual([
    "text         │                n",
    "─────────────┼─────────────────",
    "日本         │ 9007199254740993",
    "a\\n\\u001b[2J │             null",
    "[x, y]       │           [1, 2]",
    "(3 rows)",
  ]);
});

test("each problem gets its caret", () => {
  expect(withCarets("Found 2 problems\nline 1:5: a\nline 2:4: b\nline 9:1: c", "ROW x\r\n\t| y")).toBe(
    "Found 2 problems\nline 1:5: a\n  ROW x\n      ^\nline 2:4: b\n  \t| y\n  \t  ^\nline 9:1: c",
  );
});
