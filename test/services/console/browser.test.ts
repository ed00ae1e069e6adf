import { describe, expect, test } from "vitest";
import { chromiumPath } from "../../support/browser.ts";
import { catalog } from "./browser/catalog.ts";
import { dashboards } from "./browser/dashboards.ts";
import { explore } from "./browser/explore.ts";
import { button, eventually, open, page, setUpConsole, sluice, textOf } from "./browser/harness.ts";
import { keys } from "./browser/keys.ts";
import { queryPage } from "./browser/query-page.ts";
import { timeZone } from "./browser/time-zone.ts";

const isSkipped = !chromiumPath && process.env.CI !== "true";
if (isSkipped) console.warn("The console's browser tests are skipped: there is no [chromium] on PATH.");

describe.skipIf(isSkipped)("the console", () => {
  setUpConsole();

  test("is where / sends a browser, and not a client", async () => {
    const response = await page.goto(sluice.url);
    expect(response.headers()["content-security-policy"]).toMatch(
      /^default-src 'none'; script-src 'self';(?!.*unsafe)/,
    );
    await textOf(page.getByRole("heading", { level: 1 })).toBe("Access logs");
    expect((await sluice.request("GET", "/")).body.name).toBe("sluice");
  });

  test("follows the system's theme until one is chosen, which it remembers", async () => {
    await page.emulateMedia({ colorScheme: "dark" });
    await open("catalog");
    await button("Use the light theme").click();
    await page.reload();
    await eventually(() => page.locator("html").getAttribute("data-theme")).toBe("light");
  });

  describe("explore", explore);
  describe("query page", queryPage);
  describe("dashboard", dashboards);
  describe("catalog", catalog);
  describe("in a time zone", timeZone);
  describe("with API keys", keys);
});
