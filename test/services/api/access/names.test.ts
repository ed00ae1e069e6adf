import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { scratchFolder } from "../../../support/scratch.ts";
import { startSluice, type TestSluice } from "../../../support/server.ts";
import { admin, reader, type SignedIn, signedIn } from "./keys.ts";

const lake = scratchFolder({ "access.csv": "id,path\n1,/a\n2,/b\n", "payroll.csv": "id,salary\n1,77777\n" });
const dashboard = (query: string) => ({
  title: "Board",
  panels: [{ id: 1, title: "Panel", type: "table", query, x: 0, y: 0, w: 1, h: 1 }],
});

let servers: TestSluice[];
let ops: SignedIn;
let board: SignedIn;
/** The same key on a server where all that it may not read was never defined. */
let boardElsewhere: SignedIn;

beforeAll(async () => {
  const api_keys = [admin("ops"), reader("board", ["access_*", "-*_raw"]), reader("all"), reader("none", [])];
  servers = await Promise.all([1, 2].map(() => startSluice({ settings: { api_keys, local_roots: [lake] } })));
  [board, boardElsewhere] = servers.map((server) => signedIn(server, "board"));
  const dataset = (data_source, file) => ({ data_source, resource: `${pathToFileURL(lake)}/${file}.csv` });
  for (const server of servers.toReversed()) {
    ops = signedIn(server, "ops");
    await ops.put("/_query/data_source/disk", { type: "local" });
    await ops.put("/_query/dataset/access_logs", dataset("disk", "access"));
    await ops.put("/_query/view/access_first", { query: "FROM access_logs | WHERE id == 1" });
    await ops.put("/_query/view/access_pay", { query: "FROM payroll" });
    await ops.put("/_query/view/access_nested", { query: "FROM pay_view" });
    await ops.put("/_dashboard/access_board", dashboard("FROM access_logs"));
  }
  await ops.put("/_query/data_source/vault", { type: "local" });
  for (const name of ["payroll", "access_raw", "payroll_old"])
    await ops.put(`/_query/dataset/${name}`, dataset("vault", "payroll"));
  await ops.send("POST", "/_query/dataset/payroll_old/_disable");
  await ops.put("/_query/view/pay_view", { query: "FROM payroll" });
  await ops.put("/_dashboard/pay_board", dashboard("FROM payroll"));
  // Whatever can be cached about them now is.
  await Promise.all([ops.esql("FROM payroll, access_raw"), ops.sql("FROM payroll")]);
});
afterAll(() => Promise.all(servers.map((server) => server.close())));

/** The reader gets the very answer that it would if the names did not exist, and an admin gets another. */
async function expectHidden(method: string, path: string, body?: object) {
  const [here, elsewhere, unlimited] = await Promise.all(
    [board, boardElsewhere, ops].map(async ({ send }) => {
      const { status, text, warnings } = await send(method, path, body);
      return { status, warnings, text: text.replace(/"(took|\w+_in_millis)":\d+/g, "") };
    }),
  );
  expect(here).toEqual(elsewhere);
  expect(unlimited).not.toEqual(here);
  expect(here.text).not.toMatch(/77777|salary/);
}

describe("a name that may not be read is one that does not exist", () => {
  const ESQL = [
    "FROM payroll",
    "FROM access_raw",
    "FROM payroll_old",
    "FROM access_logs, payroll",
    "FROM payrol",
    "FROM pay*",
    "FROM vault",
    "FROM vault:payroll",
    "FROM disk:payroll",
    'FROM "<payroll>"',
    "FROM payroll::data",
    "SET wildcards_match_datasets = true; FROM *, -access_pay, -access_nested, -access_logs",
    "FROM access_logs | LOOKUP JOIN payroll ON id | SORT id",
    "FROM access_logs, (FROM payroll) | SORT id, path",
    "FROM access_logs | WHERE id IN (FROM payroll | KEEP id)",
    "FROM access_logs | FORK (LOOKUP JOIN payroll ON id) (LIMIT 0) | SORT id",
    "FROM pay_view",
    "FROM access_pay",
    "FROM access_nested",
  ];
  const SQL = [
    "FROM payroll",
    'FROM "PAYROLL"',
    "FROM payrol",
    "FROM access_logs JOIN payroll USING (id)",
    "SELECT (SELECT max(salary) FROM payroll)",
    "WITH p AS (FROM payroll) FROM p",
    "FROM access_pay",
    "FROM text_search(payroll, 'salary', '77777')",
    "FROM vector_search(payroll, [1.0])",
    "FROM rrf(text_search(access_logs, 'a'), text_search(payroll, 'a'), join_key => 'id')",
    "DESCRIBE payroll",
    "SUMMARIZE payroll",
    "SHOW TABLES",
  ];

  test.each(ESQL)("%s", async (query) => {
    for (const path of ["/_query", "/_query/explain"]) await expectHidden("POST", path, { query });
  });

  test.each(SQL)("SQL: %s", (query) => expectHidden("POST", "/_sql", { query }));

  test("in SQL's explain, and in an async query", async () => {
    await expectHidden("POST", "/_sql/explain", { query: "FROM payroll" });
    await expectHidden("POST", "/_query/async", { query: "FROM payroll", wait_for_completion_timeout: "1m" });
  });

  test.each([
    "/_query/dataset",
    "/_query/dataset/payroll",
    "/_query/dataset/pay*",
    "/_query/dataset/payroll/_schema",
    "/_query/view",
    "/_query/view/pay_view",
    "/_dashboard",
    "/_dashboard/pay_board",
    "/_export",
    "/_export?dashboards=pay_board",
    "/_resolve/index/*",
    "/_resolve/index/payroll",
    "/payroll/_mapping",
    "/pay*/_field_caps?fields=*",
    "/access_pay/_mapping",
  ])("GET %s", (path) => expectHidden("GET", path));
});

test.each([
  `FROM read_csv('${lake}/payroll.csv')`,
  `FROM '${lake}/payroll.csv'`,
  "FROM duckdb_tables()",
  "FROM information_schema.tables",
  "FROM query('FROM payroll')",
  "FROM query_table('payroll')",
])("SQL has no way round the catalog: %s", async (query) => {
  const { text } = await board.sql(query);
  expect(text).not.toMatch(/77777|salary|pay_view/);
});

test("a reader has the use of what it may read", async () => {
  expect((await board.esql("FROM access_first | LOOKUP JOIN access_logs ON id")).body.values).toEqual([[1, "/a"]]);
  expect((await board.sql("SELECT count(*) FROM access_logs")).body.rows).toEqual([[2]]);
  expect((await board.esql("FROM access_log")).text).toContain("did you mean [access_logs]");
  expect((await board.send("GET", "/_query/dataset/access_logs/_schema")).body.columns).toHaveLength(2);
  expect((await board.send("GET", "/_dashboard")).body.dashboards).toMatchObject([{ name: "access_board" }]);
  expect((await board.send("GET", "/_export")).text).not.toContain('"kind":"data_source"');
});

test("a reader with no list reads every name, and one with an empty list none", async () => {
  expect((await signedIn(servers[0], "all").esql("FROM access_pay")).body.values).toEqual([[1, 77777]]);
  expect((await signedIn(servers[0], "none").sql("SHOW TABLES")).body.rows).toEqual([]);
});
