import { existsSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SourceChangedError } from "../../../connectors/contract/errors.ts";
import { sql } from "../../../connectors/contract/sql.ts";
import type { Table } from "../../../connectors/contract/table.ts";
import { DiskBudget } from "../../../services/engine/disk-budget.ts";
import { spoolText } from "../../../services/engine/spooled-text.ts";
import { runEsql } from "../../support/esql.ts";
import { memoryTable } from "../../support/memory-table.ts";
import { withContext } from "../../support/scan.ts";

const MEGABYTE = 1024 * 1024;
const never = new AbortController().signal;

/** `batches` batches of `rows` rows each, with a key `k` and a text that does not compress. */
function generated(name: string, batches: number, rows: number): Table {
  const table = memoryTable(name, { columns: { k: "long", [name]: "keyword" }, rows: [] });
  return {
    ...table,
    scan: (request) => ({
      ...table.scan(request),
      async *batches() {
        const items = request.columns.map(
          (column, at) => sql`${column.name === "k" ? sql`range` : sql`sha256(range::VARCHAR)`} AS c${at}`,
        );
        for (let at = 0; at < batches; at++) {
          const select = sql`SELECT ${items} FROM range(${at * rows}, ${(at + 1) * rows})`;
          yield { kind: "rows", sql: select, lists: [false, false], last: false, release: async () => {} };
        }
      },
    }),
  };
}

test("a satisfied LIMIT stops the reading", async () => {
  const t = memoryTable("t", {
    columns: { n: "long" },
    rows: Array.from({ length: 100 }, (_, n) => [n]),
    batchRows: 10,
  });
  expect((await runEsql("FROM t | WHERE n % 2 == 0 | LIMIT 12", { tables: { t } })).rows).toHaveLength(12);
  expect(t.batchesRead).toBe(3);
});

test("a join side larger than the memory limit spills", async () => {
  // 1.5M rows of 72 bytes.
  const tables = { l: generated("l", 1, 3), r: generated("r", 15, 100_000) };
  const query = "FROM l | LOOKUP JOIN r ON k | STATS COUNT(*) WHERE l == r";
  expect(
    (await runEsql(query, { tables, pushdown: false, settings: { limits: { memory: 64 * MEGABYTE } } })).rows,
  ).toEqual([[3]]);
});

test("a result past its disk budget is refused, and the budget is whole again", async () => {
  const options = { tables: { t: generated("t", 1, 20_000) }, settings: { limits: { results: MEGABYTE } } };
  await expect(runEsql("FROM t | LIMIT 20000", options)).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining("[limits.results]"),
  });
  expect((await runEsql("FROM t | LIMIT 10000", options)).rows).toHaveLength(10_000);
});

test("cancelling stops a running statement, and frees files and clean-ups", async () => {
  const cancellation = new AbortController();
  const cleaned: string[] = [];
  let path = "";
  const running = withContext(
    async (session) => {
      ({ path } = await session.spool.reserve(1, "txt"));
      writeFileSync(path, "x");
      session.onClose(() => Promise.reject(new Error("a clean-up that fails")));
      session.onClose(() => void cleaned.push("closed"));
      const endless = session.database.rows(sql`SELECT sum(hash(range)) FROM range(1000000000000000)`);
      setImmediate(() => cancellation.abort());
      await endless;
    },
    { signal: cancellation.signal },
  );
  await expect(running).rejects.toMatchObject({ type: "task_cancelled_exception" });
  expect([cleaned, existsSync(path)]).toEqual([["closed"], false]);
});

test("a query is run once more, and only once, after a source has changed", async () => {
  const attempt = (failures: number) => {
    let attempts = 0;
    return withContext(async (session) => {
      session.warn(`attempt ${++attempts}`);
      if (attempts <= failures) throw new SourceChangedError("changed");
      return session.warnings;
    });
  };
  expect(await attempt(1)).toEqual(["attempt 2"]);
  await expect(attempt(2)).rejects.toThrow("changed");
});

test("the disk budget admits waiters in order, forgets cancelled ones and refuses what can never fit", async () => {
  const budget = new DiskBudget(10, "limits.spool");
  const admitted: string[] = [];
  const cancellation = new AbortController();
  await budget.take(8, never);
  const cancelled = budget.take(9, cancellation.signal);
  const waiting = [
    budget.take(6, never).then(() => admitted.push("large")),
    budget.take(1, never).then(() => admitted.push("small")),
  ];
  cancellation.abort(new Error("gone"));
  await expect(cancelled).rejects.toThrow("gone");
  expect(admitted).toEqual([]);
  budget.giveBack(8);
  await Promise.all(waiting);
  expect([admitted, budget.used]).toEqual([["large", "small"], 7]);
  await expect(budget.take(11, never)).rejects.toThrow("[limits.spool] allows 10 bytes");
});

test("a result that fails while it is being written never hangs", async () => {
  const lines = sql`SELECT CASE WHEN range < 20000 THEN range::VARCHAR ELSE error('a late row') END FROM range(20001)`;
  // With DuckDB's default settings, the deadlock came within a few dozen tries.
  for (let round = 0; round < 100; round++) {
    const attempt = () => expect(withContext((session) => spoolText(session, lines))).rejects.toThrow("a late row");
    await Promise.all([attempt(), attempt()]);
  }
});
