import { readFile } from "node:fs/promises";
import { expect, onTestFinished, test } from "vitest";
import { createIndex, describeS3, describeSearch, search } from "../../../support/services.ts";

import {
  button,
  downloaded,
  drag,
  editorText,
  eventually,
  field,
  open,
  openTab,
  page,
  region,
  sluice,
  stalledDataset,
  textOf,
  write,
} from "./harness.ts";

const MARKUP = "<img src=x><b id=injected>bold</b>";

export function queryPage() {
  test("completes, runs by keyboard, keeps a history and reopens from its address", async () => {
    await open("query");
    for (const [typed, offered] of [
      ["FROM serv", "services"],
      [" | STA", "STATS"],
      [" BY te", "team"],
      [" | EVAL loud = to_upp", "TO_UPPER"],
    ]) {
      await page.getByRole("textbox", { name: "Query" }).pressSequentially(typed);
      await page.getByRole("option", { name: offered }).first().click();
    }
    await page.keyboard.type("team) | SORT loud");
    await page.keyboard.press("Control+Enter");
    await textOf(page.locator("td")).toMatch(/^discovery\|DISCOVERY\|identity/);
    expect(await page.locator(".notice").count()).toBe(0);
    const [address, query] = [page.url(), "FROM services | STATS BY team | EVAL loud = TO_UPPER(team) | SORT loud"];
    await button("History").click();
    await textOf(page.locator(".history code")).toBe(query);
    await page.evaluate(() => localStorage.clear());
    await page.goto("about:blank");
    await page.goto(address);
    await textOf(page.locator("td")).toMatch(/^discovery/);
  });

  test("underlines a syntax error as it is typed, and the server's once it has run", async () => {
    await open("query");
    await write("FROM services | KEPE team");
    await textOf(page.locator(".cm-lintRange-error")).toBe("KEPE");
    await write("FROM services\n| KEEP taem, service");
    await button("Run").click();
    await textOf(page.getByRole("alert")).toContain("did you mean [team]");
    await textOf(page.locator(".cm-lintRange-error")).toBe("taem");
  });

  test("runs SQL, with the time range", async () => {
    await open("query", {
      sql: 'SELECT country, COUNT(*) AS n FROM access_logs WHERE "@timestamp" >= $_tstart GROUP BY 1 ORDER BY 2 DESC',
      from: "now-24h",
      to: "now",
    });
    await textOf(page.locator("td").first()).toBe("US");
    await page.getByRole("img", { name: "bar chart of n" }).waitFor();
    await button("Plan").click();
    await textOf(page.getByRole("article", { name: "access_logs" })).toMatch(/Row groups\d read, [1-9] skipped/);
    await write("SELECT * FROM services ORDER BY ");
    await page.keyboard.type("te");
    await textOf(page.getByRole("option")).toMatch(/^teamkeyword\|.*\(/);
  });

  test("shows markup as text and 64-bit integers exactly, in the table, the tooltip and the downloads", async () => {
    await open("query", {
      esql: `ROW n = 9007199254740993, label = ["${MARKUP}", "=1+1"] | MV_EXPAND label | LIMIT 2`,
    });
    await textOf(page.locator("td")).toBe(`9007199254740993|${MARKUP}|9007199254740993|=1+1`);
    await page.locator("canvas").hover({ position: { x: 600, y: 40 } });
    await textOf(page.locator(".chart-tooltip")).toBe(`${MARKUP}n9,007,199,254,740,993`);
    expect(await page.locator("#injected").count()).toBe(0);
    expect(await downloaded(button("CSV"))).toContain(`9007199254740993,"'=1+1"\r\n`);
    expect(await downloaded(button("NDJSON"))).toContain('{"n":9007199254740993,"label":"=1+1"}\n');
  });

  test("draws few of 10,000 rows, and reaches any by keyboard", async () => {
    await open("query", { esql: "FROM numbers | SORT n | LIMIT 10000" });
    await region("Rows").press("End");
    await textOf(page.locator("td").last()).toBe("10000");
    expect(await page.locator("tr").count()).toBeLessThan(60);
    await page.keyboard.press("ArrowUp");
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("dialog").locator("dd")).toBe("9999");
    await page.keyboard.press("Escape");
    await button("n").dblclick();
    await textOf(page.locator("td").last()).toBe("1");
  });

  test("pictures the plan, and what was skipped", async () => {
    await open("query");
    await write(
      "FROM access_logs | WHERE @timestamp > NOW() - 1 day | LOOKUP JOIN services ON service | STATS SUM(bytes) BY team",
    );
    await button("Explain").click();
    await textOf(page.locator(".scan")).toMatch(/SCAN access_logs.*SCAN services/);
    await button("Run").click();
    await textOf(page.getByRole("article", { name: "access_logs" })).toMatch(
      /Row groups\d read, [1-9] skipped.*Bytes.* fetched, .*B not fetched/,
    );
  });

  describeSearch("after a join to an index", () => {
    test("shows the request that was sent, even if the plan cannot be had", async () => {
      const index = await createIndex({
        mappings: { properties: { service: { type: "keyword" }, pager: { type: "keyword" } } },
        documents: Array.from({ length: 2000 }, (_, n) => ({ service: n ? `other${n}` : "checkout", pager: `p${n}` })),
      });
      await sluice.register("data_source", "pagers", { type: "elasticsearch", settings: search });
      onTestFinished(() => sluice.request("DELETE", "/_query/data_source/pagers").then(() => undefined));
      const esql = `FROM services | WHERE team == "payments" AND ?_tend IS NOT NULL | LOOKUP JOIN ${index} ON service | KEEP pager`;
      const ran = page.waitForRequest(/_query$/);
      await open("query", { esql, from: "now-1h", to: "now" });
      await textOf(page.locator("td")).toBe("p0");
      await write("ROW half_written = 1");
      const explained = page.waitForRequest(/explain$/);
      await page.route(/explain$/, (route) => route.abort());
      await button("Plan").click();
      await textOf(page.getByRole("alert")).toContain("cannot be planned");
      await textOf(page.getByRole("article", { name: index }).locator("> .facts")).toMatch(
        /^Sent.*"service".*"checkout"/s,
      );
      const { query, params, time_zone } = (await ran).postDataJSON();
      expect((await explained).postDataJSON()).toEqual({ query, params, time_zone });
    });
  });

  test("hides the empty ones among many columns, until they are asked for", async () => {
    const empty = Array.from({ length: 60 }, (_, n) => `e${n} = null`);
    await open("query", { esql: `ROW ${empty}, n = [2, 1] | MV_EXPAND n` });
    await button("n").click();
    await textOf(page.locator("td")).toBe("1|2");
    await button("Show them").click();
    await eventually(() => page.locator("th").count()).toBe(61);
  });

  test("takes Enter for a new line, unless a completion was asked for", async () => {
    await open("query");
    await button("SQL").click();
    await page.getByRole("textbox", { name: "Query" }).pressSequentially("SELECT 1 AS n");
    await page.getByRole("option").first().waitFor();
    await page.keyboard.press("Enter");
    await page.keyboard.type('FROM "access_l');
    await page.getByRole("option", { name: "access_logs" }).click();
    await page.keyboard.type(' WHERE "@ti');
    await page.getByRole("option", { name: "@timestamp" }).click();
    await page.keyboard.type(" > $_ts");
    await page
      .locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)", { hasText: "$_tstart" })
      .waitFor();
    // The editor ignores keys for a list that is under 75 ms old.
    await page.waitForTimeout(100);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await editorText().toMatch(/^SELECT 1 AS n\nFROM access_logs WHERE "@timestamp" > \$_tstart$/);
  });

  test("says that rows were left out, also in a download, which has the table's order", async () => {
    await open("query", { esql: "FROM numbers | SORT n" });
    await textOf(page.locator(".notice")).toContain("only the first 1,000 rows");
    await button("n").dblclick();
    const [file] = await Promise.all([page.waitForEvent("download"), button("Plain CSV").click()]);
    expect(file.suggestedFilename()).toBe("result-first-1000-rows.csv");
    expect(await readFile(await file.path(), "utf8")).toMatch(/^"n"\r\n1000\r\n999\r\n/);
  });

  test("puts keys on the axis wherever they stand, and lets the user choose otherwise", async () => {
    await open("query", { sql: "SELECT count(*) AS hits, n % 3 AS rest FROM numbers GROUP BY rest" });
    await page.getByRole("img", { name: "bar chart of hits" }).waitFor();
    await button("Axes").click();
    await field("rest").selectOption("Value");
    await field("hits").selectOption("Axis");
    await page.reload();
    await textOf(region("Outcome")).toContain("hits");
    await button("Bar").click();
    await textOf(region("Outcome")).toContain("Several rows have the same hits");
  });

  test("keeps a draft through a reload, Back and a zoom, and runs only what ran", async () => {
    const esql = "FROM access_logs | WHERE @timestamp >= ?_tstart | STATS COUNT(*) BY BUCKET(@timestamp, 1 hour)";
    await open("query", { esql, from: "now-24h", to: "now" });
    await page.locator("canvas").waitFor();
    await write("FROM half_writ");
    const { x, y } = await page.locator("canvas").boundingBox();
    await drag({ x: x + 300, y: y + 60 }, 200, 0);
    await eventually(() => page.url()).toMatch(/from=20\d\d/);
    await page.goBack();
    await page.getByRole("button", { name: "Last 24 hours" }).first().waitFor();
    await page.reload();
    await editorText().toBe("FROM half_writ");
    expect(await page.getByRole("alert").count()).toBe(0);
    await open("query", { esql, from: "now-24h" });
    await textOf(page.locator(".notice")).toContain("no whole time range");
    await button("History").click();
    await textOf(page.locator(".history code")).toContain("FROM half_writ");
  });

  test("has one history for two tabs, whose Clear can be undone", async () => {
    await open("query", { esql: "ROW a = 1" });
    await button("History").click();
    await openTab(`${sluice.url}/console/#/query?esql=ROW+b+%3D+%3F_tend&from=now-1h&to=now`);
    await textOf(page.locator(".history > button")).toMatch(/^ROW b.*Last hour\|ROW a = 1/);
    await editorText().toBe("ROW a = 1");
    await button("Clear").click();
    await button("Undo").click();
    await textOf(page.locator(".history code")).toBe("ROW b = ?_tend|ROW a = 1");
  });

  test("underlines what Explain refuses, until the language changes", async () => {
    await open("query");
    await button("SQL").click();
    await write("FROM services WHER true");
    await button("Explain").click();
    await textOf(page.locator(".cm-lintRange-error")).toBe("WHER");
    await write("FROM missing");
    await button("Run").click();
    await button("Results").click();
    await textOf(page.locator(".cm-lintRange-error")).toBe("missing");
    await button("ES|QL").click();
    await textOf(page.locator(".cm-lintRange-error")).toBe("");
  });

  test.each([
    [1366, 600],
    [390, 844],
  ])("fits a screen of %i by %i", async (width, height) => {
    await page.setViewportSize({ width, height });
    await open("query", { esql: `FROM services${"\n| LIMIT 5".repeat(7)}` });
    const row = await page.locator("tbody tr").first().boundingBox();
    expect(row.y + row.height).toBeLessThan(height);
    for (const control of await page.locator(".button:visible, .top nav a").all()) {
      const box = await control.boundingBox();
      expect(box.x + box.width).toBeLessThanOrEqual(width);
    }
  });

  describeS3("over a source that hangs", () => {
    test("shows the time and the progress, cancels on the server, and does not start again on a reload", async () => {
      await (await stalledDataset("slow")).hang();
      await open("query");
      await write("FROM slow");
      await button("Run").dblclick();
      await textOf(region("Outcome")).toMatch(/Running for \d s.*read so far/);
      await button("Cancel").click();
      await textOf(region("Outcome")).toContain("Cancelled");
      await eventually(async () => (await sluice.request("GET", "/_query/queries")).body.queries).toEqual({});
      await page.reload();
      await textOf(region("Outcome")).toContain("was not run again");
    });
  });
}
