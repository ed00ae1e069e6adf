import { expect, test } from "vitest";
import { DEMO_DASHBOARD } from "../../../../services/cli/demo-dashboard.ts";
import { describeS3 } from "../../../support/services.ts";

import {
  answering,
  button,
  downloaded,
  drag,
  eventually,
  field,
  holdAnswers,
  open,
  openTab,
  page,
  region,
  saved,
  sluice,
  stalledDataset,
  textOf,
  write,
} from "./harness.ts";

export function dashboards() {
  const panel = (id, title, query, type = "number") => ({ id, title, type, query, x: 3 * id - 3, y: 0, w: 3, h: 3 });

  test("of the demo draws every panel, and follows its variable and a drag over time", async () => {
    await open("dashboards/demo");
    await eventually(() => page.locator("canvas, output, table").count()).toBe(DEMO_DASHBOARD.panels.length);
    const requests = async () => Number((await region("Requests").locator("output").textContent()).replace(",", ""));
    const all = await requests();
    await field("Service").selectOption("search");
    await eventually(requests).toBeLessThan(all / 4);
    await eventually(() => page.getByRole("progressbar").count()).toBe(0);
    const ofService = await requests();
    const { x, y } = await region("Latency").boundingBox();
    await drag({ x: x + 200, y: y + 120 }, 150, 0);
    await eventually(requests).toBeLessThan(ofService / 3);
    const zoomed = await requests();
    await page.reload();
    await eventually(requests).toBe(zoomed);
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  test("refreshes by itself, while a failing panel leaves the others alone", async () => {
    const panels = [panel(1, "Broken", "FROM missing"), panel(2, "Until", "ROW until = ?_tend | LIMIT 1")];
    await sluice.request("PUT", "/_dashboard/mixed", { title: "Mixed", refresh_seconds: 1, panels });
    await open("dashboards/mixed");
    await textOf(region("Broken").getByRole("alert")).toContain("Unknown index [missing]");
    const first = await region("Until").locator("output").textContent();
    await eventually(async () => (await region("Until").locator("output").textContent()) > first).toBe(true);
  });

  test("is made from a query, then given a variable and a panel, arranged and saved", async () => {
    await open("query", { esql: "FROM services | STATS n = COUNT(*) | LIMIT 1" });
    await button("Add to dashboard").click();
    await field("Panel title").fill("Services");
    await field("Dashboard title").fill("My Board");
    await page.keyboard.press("Enter");
    await textOf(region("Services").locator("output")).toBe("5");

    await button("Edit").click();
    await button("Settings").click();
    await button("Add variable").click();
    await field("Variable name").fill("word");
    await field("Values come from").selectOption("values");
    await field("Values, one on each line").fill('plain\n" | DROP a\n');
    await button("Apply").click();
    await field("word").selectOption('" | DROP a');
    await button("Add panel").click();
    await field("Title").fill("Echo");
    await write("ROW a = ?word | LIMIT 1");
    await button("Apply").click();
    await textOf(region("Echo").locator("td")).toBe('" | DROP a');

    const { x, y } = await region("Echo").boundingBox();
    await drag({ x: x + 100, y: y + 15 }, 480, 0);
    const mover = region("Services").getByRole("button", { name: /^Move/ });
    for (const key of ["ArrowRight", "Shift+ArrowDown"]) await mover.press(key);
    await button("Save").click();
    await button("Edit").waitFor();
    expect((await saved("my-board")).panels).toMatchObject([
      { x: 1, y: 0, w: 3, h: 3 },
      { x: 6, y: 0, w: 6 },
    ]);
  });

  test("keeps unsaved changes when leaving is declined or someone else has saved, and can discard them", async () => {
    const body = { title: "Shared", panels: [panel(1, "A", "ROW a = 1"), panel(2, "B", "ROW b = 2")] };
    await sluice.request("PUT", "/_dashboard/shared", body);
    await open("dashboards/shared");
    await button("Edit").click();
    await button("Remove panel", region("A")).click();
    await textOf(page.locator(".panel h2")).toBe("B");
    await answering("dismiss", () => page.getByRole("link", { name: "Catalog" }).click());
    await sluice.request("PUT", "/_dashboard/shared", body);
    await button("Save").click();
    await textOf(page.getByRole("alert")).toContain("has been saved elsewhere");
    await answering("accept", () => button("Discard").click());
    await textOf(page.locator("output")).toBe("1|2");
  });

  test("is exported, deleted and imported again", async () => {
    await sluice.request("PUT", "/_dashboard/moving", { title: "Moving", panels: [panel(1, "A", "ROW a = 1")] });
    await open("dashboards/moving");
    await button("Export").click();
    const text = await downloaded(button("Export", page.getByRole("dialog")));
    await button("Edit").click();
    await button("Delete").click();
    await button("Delete", page.getByRole("dialog")).click();
    await button("Import").click();
    await field("NDJSON file").setInputFiles({
      name: "moving.ndjson",
      mimeType: "text/plain",
      buffer: Buffer.from(text),
    });
    await button("Import", page.getByRole("dialog")).click();
    await textOf(page.getByRole("status")).toBe("Imported 1 definition");
    await page.getByRole("link", { name: "Moving" }).waitFor();
  });

  const two = [panel(1, "A", "ROW a = 1"), panel(2, "B", "ROW b = 2")];
  const titlesOf = async (name) => (await saved(name)).panels.map(({ title }) => title).join();

  async function removeA(name) {
    await sluice.request("PUT", `/_dashboard/${name}`, { title: name, panels: two });
    await open(`dashboards/${name}`);
    await button("Edit").click();
    await button("Remove panel", region("A")).click();
  }

  test("that was deleted and made again meanwhile is a conflict, which offers a copy", async () => {
    await removeA("remade");
    await sluice.request("DELETE", "/_dashboard/remade");
    await sluice.request("PUT", "/_dashboard/remade", { title: "Theirs", panels: two });
    await button("Delete").click();
    await button("Delete", page.getByRole("dialog")).click();
    await button("Delete anyway").waitFor();
    await page.keyboard.press("Escape");
    await button("Save").click();
    await button("Save as a copy").click();
    await textOf(page.getByRole("heading", { level: 1 })).toBe("remade (copy)");
    expect([await titlesOf("remade"), await titlesOf("remade-copy")]).toEqual(["A,B", "B"]);
  });

  test("keeps an edit made during a slow save, and does not conflict with a save whose answer was lost", async () => {
    await removeA("patient");
    const slow = await holdAnswers();
    await button("Save").click();
    await region("B").getByRole("button", { name: /^Move/ }).press("ArrowRight");
    slow.deliver();
    await textOf(page.locator(".toast")).toBe("Dashboard saved");
    (await holdAnswers()).lose();
    await button("Save").click();
    await textOf(page.getByRole("alert")).toContain("did not answer");
    await region("B").getByRole("button", { name: /^Move/ }).press("ArrowRight");
    await button("Save").click();
    await button("Edit").waitFor();
    expect((await saved("patient")).panels).toMatchObject([{ title: "B", x: 5 }]);
  });

  test("keeps its default range unless asked, and a panel's draft on Escape", async () => {
    await removeA("zoomed");
    await button("Zoom out").click();
    await button("Edit panel").click();
    await field("Unit").fill("a unit that is far too long");
    for (const _ of [1, 2]) await answering("dismiss", () => page.keyboard.press("Escape"));
    await button("Apply", page.getByRole("dialog")).click();
    await textOf(page.getByRole("alert")).toContain("[unit]");
    await answering("accept", () => button("Cancel").click());
    await button("Save").click();
    await button("Edit").click();
    expect((await saved("zoomed")).time).toEqual({ from: "now-24h", to: "now" });
    await field("Make this time range and refresh the default").check();
    await button("Save").click();
    await button("Edit").waitFor();
    expect((await saved("zoomed")).time.from).toMatch(/^20/);
  });

  test("keeps a number that its variable no longer lists a number, and never drops a filter", async () => {
    const variables = [
      { name: "code", query: "-- Codes\nFROM numbers SELECT n WHERE n < 3" },
      { name: "lost", query: "FROM missing" },
    ];
    const panels = [
      panel(1, "Typed", "FROM numbers | WHERE n == ?code | STATS SUM(n)"),
      panel(2, "Filtered", "FROM numbers | WHERE ?lost IS NULL | STATS COUNT(*)"),
    ];
    await sluice.request("PUT", "/_dashboard/typed", { title: "Typed", variables, panels });
    await open("dashboards/typed", { "var-code": "503" });
    await textOf(region("Typed").locator("output")).toBe("503");
    await textOf(region("Filtered")).toMatch(/^FilteredThe variable lost has no value.*missing/s);
  });

  test("keeps a series hidden by the legend through a refresh", async () => {
    const query = 'ROW one = 1, two = TO_LONG(?_tend::date), label = "a"';
    await sluice.request("PUT", "/_dashboard/legend", {
      title: "L",
      panels: [{ ...panel(1, "A", query, "bar"), w: 8 }],
    });
    await open("dashboards/legend");
    const canvas = page.locator("canvas");
    const { height } = await canvas.boundingBox();
    let moves = 0;
    async function tooltip() {
      await canvas.hover({ position: { x: 300 + (moves++ % 2), y: 30 } });
      return (await page.locator(".chart-tooltip").allTextContents()).join();
    }
    await eventually(tooltip).toMatch(/^aone1two/);
    await canvas.click({ position: { x: 30, y: height - 11 } });
    await eventually(tooltip).toMatch(/^atwo/);
    const before = await tooltip();
    await button("Refresh").click();
    await eventually(async () => [before, ""].includes(await tooltip())).toBe(false);
    expect(await tooltip()).toMatch(/^atwo/);
  });

  describeS3("over a source that hangs or fails", () => {
    const waiting = Array.from({ length: 8 }, (_, n) => ({
      ...panel(n + 1, `Slow ${n}`, `FROM crowd | STATS n = COUNT(*) + ${n}`),
      x: 3 * (n % 4),
      y: 3 * Math.floor(n / 4),
    }));
    const running = async () => Object.keys((await sluice.request("GET", "/_query/queries")).body.queries).length;

    test("holds up no other panel or tab with eight panels, cancels them on leaving, and gets their answers", async () => {
      const release = (await stalledDataset("crowd")).hold();
      const panels = [...waiting, { ...panel(9, "Quick", "ROW a = 77"), x: 0, y: 6 }];
      await sluice.request("PUT", "/_dashboard/crowd", { title: "Crowd", panels });
      await open("dashboards/crowd");
      await textOf(page.locator("output")).toBe("77");
      const other = await openTab(`${sluice.url}/console/#/query?esql=ROW+b+%3D+88`);
      await textOf(other.locator("td")).toBe("88");
      await other.close();
      expect(await running()).toBe(8);
      await open("dashboards");
      // Sooner than the server would give them up by itself.
      await expect.poll(running, { timeout: 10_000 }).toBe(0);

      // As behind a balancer whose other replica answers first.
      await page.route(/pending/, (route) => route.fulfill({ status: 410, json: { error: { reason: "Not here" } } }), {
        times: 3,
      });
      await page.goBack();
      await textOf(page.locator("output")).toBe("77");
      release();
      await textOf(page.locator("output")).toBe("2|3|4|5|6|7|8|9|77");
    });

    test("goes on refreshing its other panels, and marks what is old", async () => {
      const source = await stalledDataset("moody");
      const variables = [{ name: "first", query: "FROM moody | WHERE ?_tend IS NOT NULL | SORT n" }];
      const panels = [
        panel(1, "Moody", "FROM moody | STATS COUNT(*)"),
        panel(2, "Until", "ROW until = ?_tend"),
        panel(3, "Chosen", "ROW n = ?first"),
      ];
      await sluice.request("PUT", "/_dashboard/moody", { title: "Moody", refresh_seconds: 1, variables, panels });
      await open("dashboards/moody");
      await textOf(page.locator("output")).toMatch(/^2\|.*\|503$/);
      await source.fail();
      await textOf(region("Moody")).toMatch(/^MoodyStale\d\d:\d\d:\d\d2.*moody/);
      await source.hang();
      await eventually(() => region("Moody").getAttribute("aria-busy")).toBe("true");
      const until = await region("Until").locator("output").textContent();
      await textOf(region("Until").locator("output")).not.toBe(until);
      await button("Zoom out").click();
      await textOf(region("Chosen")).toContain("Waiting");
      await field("first").selectOption("504");
      await textOf(region("Chosen").locator("output")).toBe("504");
    });
  });
}
