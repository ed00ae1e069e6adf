import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "playwright-core";
import { launchBrowser } from "../../support/browser.ts";
import type { Section } from "../bench.ts";
import { ARCHIVE_DAYS, HOT_DAYS } from "../data/wide-logs.ts";
import { figure, table, verdict } from "../measure/markdown.ts";
import { medianMs, type Run } from "../measure/race.ts";
import { startWideLogs } from "./wide-logs.ts";

const TARGET_MS = 1000;
const TAB_START_MS = 700;

const SCREENS = [
  { id: "explore-day", title: "The last day, which is Explore's default", days: 1 },
  { id: "explore-month", title: "The last 30 days, in both tiers", days: 30 },
];

/** What the first screen has: a histogram, rows, and the fields that they fill. */
const PARTS = [".histogram canvas", ".findings td", '[aria-label="Filled in these rows"] li'];

/** Runs in the page, whose clock starts when its address is opened. It ends with the frame that has every part. */
const UNTIL_DRAWN = `new Promise((resolve, reject) => {
  (function look() {
    const problem = document.querySelector("[role=alert]");
    if (problem) reject(new Error(problem.textContent));
    else if (!${JSON.stringify(PARTS)}.every((part) => document.querySelector(part))) requestAnimationFrame(look);
    else setTimeout(() => resolve(performance.now()));
  })();
})`;

/** Each run is a new tab of one browser, which has the console's files in its cache after the first. */
async function tabsOf(browser: Browser): Promise<(address: string) => Promise<Run>> {
  const context = await browser.newContext({ viewport: { width: 1366, height: 768 } });
  return async (address) => {
    const page = await context.newPage();
    try {
      // Chromium starts several processes for a new tab, which is before anybody could open an address in it.
      await sleep(TAB_START_MS);
      await page.goto(address, { waitUntil: "commit" });
      return { ms: await page.evaluate<number>(UNTIL_DRAWN) };
    } finally {
      await page.close();
    }
  };
}

export const explore: Section = {
  name: "explore",
  title: "Explore's first screen on the tiered logs, in Chromium, with a new time range each time",
  async run(bench) {
    const chosen = bench.chosen(SCREENS);
    if (chosen.length === 0) return [];
    const { sluice, dayStart } = await startWideLogs(bench);
    const browser = await launchBrowser();
    bench.versions.add(`Chromium ${browser.version()}`);
    try {
      const open = await tabsOf(browser);
      const rows: string[][] = [];
      for (const { id, title, days } of chosen) {
        let runs = 0;
        const run = (): Promise<Run> => {
          const seconds = runs++;
          const [from = "", to = ""] = [days, 0].map((back) =>
            new Date(Date.parse(dayStart(ARCHIVE_DAYS + HOT_DAYS - back)) + seconds * 1000).toISOString(),
          );
          return open(`${sluice.url}/console/#/explore?${new URLSearchParams({ source: "logs", from, to })}`);
        };
        const [timing] = await bench.race(id, [{ name: "Chromium", run }]);
        rows.push([
          title,
          figure(timing?.first?.ms ?? Number.NaN),
          bench.cell(timing),
          verdict(medianMs(timing), TARGET_MS),
        ]);
      }
      return [table(["Time range", "First, ms", "Warm, ms", "Within 1 s"], rows)];
    } finally {
      await browser.close();
    }
  },
};
