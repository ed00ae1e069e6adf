import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import {
  button,
  downloaded,
  drag,
  eventually,
  field,
  lake,
  open,
  page,
  region,
  sluice,
  startPageIn,
  textOf,
} from "./harness.ts";

/** One an hour, from midnight in Berlin on the day before its clocks go back. */
const TIMES = Array.from({ length: 73 }, (_, hour) => new Date(Date.UTC(2025, 9, 24, 22 + hour)).toISOString());
const RANGE = { from: "2025-10-24T22:00:00Z", to: "2025-10-28T00:00:00Z" };
const BY_DAY = {
  esql: "FROM hourly | WHERE ts >= ?_tstart AND ts < ?_tend | STATS n = COUNT(*) BY day = BUCKET(ts, 1 day) | KEEP day, n | SORT day",
  sql: "SELECT date_trunc('day', ts) AS day, count(*) AS n FROM hourly WHERE ts >= $_tstart AND ts < $_tend GROUP BY 1 ORDER BY 1",
};
const BERLIN_DAYS =
  "2025-10-25T00:00:00.000+02:00|24|2025-10-26T00:00:00.000+02:00|25|2025-10-27T00:00:00.000+01:00|24";

export function timeZone() {
  const cells = (within = region("Outcome")) => textOf(within.locator("tbody td"));
  const rangeButton = () => page.getByTitle("Time range");
  async function chooseZone(typed: string) {
    await page.getByTitle("Time zone").click();
    await page.keyboard.type(typed);
    await page.keyboard.press("Enter");
  }

  beforeAll(async () => {
    await writeFile(join(lake, "hourly.csv"), `ts\n${TIMES.join("\n")}\n`);
    await sluice.register("dataset", "hourly", { data_source: "disk", resource: `${pathToFileURL(lake)}/hourly.csv` });
    return () =>
      Promise.all(["/_dashboard/zoned", "/_query/dataset/hourly"].map((path) => sluice.request("DELETE", path)));
  });
  beforeEach(() => startPageIn("Europe/Berlin"));

  test.each(["esql", "sql"] as const)(
    "asks in the browser's zone in %s, and then in a chosen one",
    async (language) => {
      await open("query", { [language]: BY_DAY[language], ...RANGE });
      await button("Table").click();
      await cells().toBe(BERLIN_DAYS);
      await textOf(rangeButton()).toContain("2025-10-25 00:00 to 2025-10-28 01:00");
      await textOf(rangeButton().locator("small")).toBe("UTC+02:00 to UTC+01:00");
      expect(await downloaded(button("NDJSON"))).toContain('{"day":"2025-10-26T00:00:00.000+02:00","n":25}');

      await rangeButton().click();
      await field("From").fill("2025-10-26 02:00+01:00");
      await field("To").fill("2025-10-27");
      await button("Apply").click();
      await cells().toBe("2025-10-26T00:00:00.000+02:00|22");
      await textOf(rangeButton()).toContain("2025-10-26 02:00+01:00 to 2025-10-27 00:00");
      await textOf(rangeButton().locator("small")).toBe("UTC+01:00");

      await chooseZone("kolkata");
      const inKolkata = "2025-10-26T00:00:00.000+05:30|18|2025-10-27T00:00:00.000+05:30|4";
      await cells().toBe(inKolkata);
      await page.reload();
      await textOf(rangeButton()).toContain("2025-10-26 06:30 to 2025-10-27 04:30");
      await page.getByTitle("Time zone").click();
      await page.getByRole("button", { name: "As the browser" }).click();
      await textOf(page.getByTitle("Time zone")).toContain("Berlin");
    },
  );

  test("starts a dashboard's today at the zone's midnight, and asks again in another zone", async () => {
    const panels = (["esql", "sql"] as const).map((language, at) => ({
      id: at + 1,
      title: language,
      type: "table",
      language,
      query: BY_DAY[language],
      x: 6 * at,
      y: 0,
      w: 6,
      h: 6,
    }));
    const { status, text } = await sluice.request("PUT", "/_dashboard/zoned", {
      title: "Zoned",
      time: { from: "now/d", to: "now+1d/d" },
      panels,
    });
    expect(status, text).toBe(200);
    await page.clock.setFixedTime("2025-10-26T22:30:00Z");
    await open("dashboards/zoned");
    await textOf(rangeButton()).toContain("Today");
    for (const { title } of panels) await cells(region(title)).toBe("2025-10-26T00:00:00.000+02:00|25");
    await chooseZone("tokyo");
    for (const { title } of panels) await cells(region(title)).toBe("2025-10-27T00:00:00.000+09:00|24");
    const time = region("sql").locator("time");
    const inTokyo = new Date(await time.getAttribute("datetime")).toLocaleString("sv-SE", { timeZone: "Asia/Tokyo" });
    expect(await time.textContent()).toBe(inTokyo.slice(11));
  });

  test("explores a tiered view by its own time field", async () => {
    await writeFile(join(lake, "orders.csv"), `@timestamp,placed\n2020-01-01T00:00:00Z,${TIMES[0]}\n`);
    for (const name of ["placed", "placed_before"])
      await sluice.register("dataset", name, { data_source: "disk", resource: `${pathToFileURL(lake)}/orders.csv` });
    await sluice.register("view", "all_placed", {
      tiers: ["placed", "placed_before"],
      time_field: "placed",
      cutover: "2025-01-01",
    });
    onTestFinished(async () => {
      for (const path of ["view/all_placed", "dataset/placed", "dataset/placed_before"])
        await sluice.request("DELETE", `/_query/${path}`);
    });
    await open("explore", { source: "all_placed", ...RANGE });
    await textOf(region("Findings").locator("tbody tr").first()).toContain("2025-10-25T00:00:00.000+02:00");
    expect(await field("Time field").inputValue()).toBe("placed");
  });

  test("explores and zooms on the zone's clock", async () => {
    await open("explore", { source: "hourly", ...RANGE });
    await textOf(region("Findings").locator("tbody tr").first()).toContain("2025-10-27T23:00:00.000+01:00");
    const box = await region("Findings").locator("canvas").boundingBox();
    const start = { x: box.x + box.width * 0.1, y: box.y + box.height / 2 };
    await page.mouse.move(start.x, start.y);
    await textOf(page.locator(".chart-tooltip strong")).toMatch(/^2025-10-25T0\d:00:00.000\+02:00$/);
    await drag(start, box.width * 0.4, 0);
    await eventually(() => page.url()).toMatch(/from=2025-10-25T/);
    const from = new URLSearchParams(page.url().split("?")[1]).get("from");
    await textOf(rangeButton()).toContain(
      new Date(from).toLocaleString("sv-SE", { timeZone: "Europe/Berlin" }).slice(0, 16),
    );
  });
}
