import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { createIndex, describeSearch, search } from "../../../support/services.ts";
import { button, drag, eventually, field, lake, open, page, region, saved, sluice, textOf } from "./harness.ts";

const ODD = 'a "b" \\ ?_tend\n| DROP n';
const at = (minute: number) => new Date(Date.UTC(2025, 2, 1, 0, minute)).toISOString();

/** One a minute. Every third is tagged, and the last hundred are in the index. */
const EVENTS = Array.from({ length: 300 }, (_, n) => ({
  "@timestamp": at(n),
  n,
  message: n % 50 === 0 ? "Disk full" : "All well",
  ...(n % 3 === 0 && { tags: n % 2 === 0 ? ["red", ODD] : "red" }),
}));

export function explore() {
  const count = () => textOf(region("Findings").locator("strong[role=status]"));

  describeSearch("over a wide index and its archive", () => {
    test("searches, filters, opens a row, zooms, goes back, and hands the search on", async () => {
      const empty = Array.from({ length: 2400 }, (_, n) => [`empty${n}`, { type: "keyword" }]);
      const typed = {
        "@timestamp": { type: "date" },
        n: { type: "long" },
        message: { type: "text" },
        tags: { type: "keyword" },
      };
      const index = await createIndex({
        settings: { "mapping.total_fields.limit": 3000 },
        mappings: { properties: { ...typed, ...Object.fromEntries(empty) } },
        documents: EVENTS.slice(200),
      });
      await writeFile(
        join(lake, "old.ndjson"),
        EVENTS.slice(0, 200).map((event) => `${JSON.stringify(event)}\n`),
      );
      await sluice.register("data_source", "hot", { type: "elasticsearch", settings: search });
      await sluice.register("dataset", "old", { data_source: "disk", resource: `${pathToFileURL(lake)}/old.ndjson` });
      await sluice.request("PUT", "/_query/view/events", { tiers: [`hot:${index}`, "old"], cutover: at(200) });
      onTestFinished(async () => {
        for (const path of ["/_dashboard/found", "/_query/view/events", "/_query/data_source/hot"])
          await sluice.request("DELETE", path);
      });

      await open("explore");
      await field("Source").fill("events");
      await page.keyboard.press("Enter");
      await button("Go to the newest that match").click();
      await count().toBe("300 rows");
      await textOf(region("Filled in these rows").locator(".entry > button")).toBe("@timestamp|message|n|tags");
      expect(await page.getByRole("complementary").getByRole("listitem").count()).toBeLessThan(200);
      await button("Show more rows").click();
      await textOf(region("Findings")).toContain("The newest 200 are shown");

      await button("Column n").click();
      await button("tags").click();
      await textOf(region("Top values of tags").locator(".entry")).toBe(`(no value)200|red100|${ODD}50`);
      await page.getByRole("button", { name: /^Filter out tags a/ }).click();
      await count().toBe("250 rows");
      await page.getByRole("button", { name: /^tags is not/ }).click();
      await count().toBe("50 rows");
      await field("Search in KQL").fill("message: disk");
      await page.keyboard.press("Enter");
      await textOf(page.locator("td")).toBe(`${at(150)}|150|${at(0)}|0`);

      await page.locator("td").first().click();
      await textOf(page.getByRole("dialog").locator("code")).toMatch(/old\.ndjson$/);
      await button("Rows around it").click();
      const around = Array.from({ length: 21 }, (_, offset) => 160 - offset);
      await textOf(page.getByRole("dialog").locator("td.numeric")).toBe(around.join("|"));
      await textOf(page.locator("tr[aria-current] td.numeric")).toBe("150");
      await button("More on both sides").click();
      await eventually(() => page.getByRole("dialog").locator("table").getAttribute("aria-rowcount")).toBe("62");
      await textOf(page.locator("tr[aria-current] td.numeric")).toBe("150");
      await button("Fields").click();
      await button("Next row").click();
      await textOf(page.getByRole("dialog").locator("dd").first()).toBe(at(0));
      await textOf(page.getByRole("dialog").locator("mark")).toBe("Disk");
      await page.keyboard.press("Escape");

      await page.goBack();
      await count().toBe("50 rows");
      await page.reload();
      await count().toBe("50 rows");
      const { x, y, width } = await page.locator("canvas").boundingBox();
      await drag({ x: x + width - 120, y: y + 40 }, 60, 0);
      await count().toMatch(/^1\d rows/);
      await page.goBack();
      await count().toBe("50 rows");

      await button("Add to dashboard").click();
      await field("Panel title").fill("Odd");
      await field("Dashboard title").fill("Found");
      await button("Add").click();
      await region("Odd").getByRole("img", { name: "bar chart of rows" }).waitFor();
      expect((await saved("found")).time.to).toMatch(/^2025-03-01T04:59/);
      await page.goBack();
      await page.getByRole("link", { name: "Open as ES|QL" }).click();
      await eventually(() => region("Outcome").textContent()).toContain("50 rows");
    });
  });

  test("sorts all rows that match, works on columns and cells, and is found again from another page", async () => {
    await open("explore", { source: "numbers", columns: '["n"]' });
    const heading = button("n", region("Rows"));
    await heading.click();
    await textOf(page.locator("td").first()).toBe("10000");
    await textOf(region("Findings")).toContain("The 100 with the highest n are shown");
    await page.locator("td").first().hover();
    await button("Filter out n 10000").click();
    await textOf(page.locator("td").first()).toBe("9999");
    expect(await page.getByRole("dialog").count()).toBe(0);
    await page.getByRole("link", { name: "Dashboards" }).click();
    await page.getByRole("heading", { name: "Dashboards" }).waitFor();
    await page.getByRole("link", { name: "Explore" }).click();
    await textOf(page.locator("td").first()).toBe("9999");
    await heading.hover();
    await button("Remove column n").click();
    await textOf(page.locator("th")).toBe("Summary");
    expect(page.url()).not.toContain("sort");
  });

  test("completes odd fields and values, shows an empty one, and finds new files on a second Search", async () => {
    const rows = ['say "hi" \\ now', "", "other"].map((value) => `${JSON.stringify({ "odd name": value })}\n`);
    await writeFile(join(lake, "odd1.ndjson"), rows);
    await sluice.register("dataset", "odd", { data_source: "disk", resource: `${pathToFileURL(lake)}/odd*.ndjson` });
    await open("explore", { source: "odd" });
    await button("odd name").click();
    await textOf(region("Top values of odd name").locator(".entry")).toMatch(/^""1\|/);
    await field("Search in KQL").pressSequentially("nam");
    await page.keyboard.press("Tab");
    await page.keyboard.type("sa");
    await textOf(field("Suggestions").getByRole("option")).toBe('say "hi" \\ now');
    for (const key of ["ArrowDown", "Enter", "Enter"]) await page.keyboard.press(key);
    await count().toBe("1 row");
    await textOf(page.locator("td mark")).toBe('say "hi" \\ now');
    await writeFile(join(lake, "odd2.ndjson"), rows);
    await button("Search").click();
    await count().toBe("2 rows");
    await field("Search in KQL").fill("nothing: 1");
    await page.keyboard.press("Enter");
    await textOf(page.locator(".notice")).toMatch(/^There is no column \[nothing\]/);
  });

  test("shows a source without times, and the mistake in a search", async () => {
    await open("explore", { source: "services", filters: '[["team","is","discovery"]]' });
    await count().toBe("2 rows");
    await field("Search in KQL").fill("service: (");
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("alert")).toMatch(/^The search failedFailed to parse the query \[service: \(\]/);
    await textOf(page.locator("td")).toBe("");
  });
}
