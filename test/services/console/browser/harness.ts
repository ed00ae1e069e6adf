import { readFile } from "node:fs/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Browser, Locator, Page } from "playwright-core";
import { build } from "vite";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, vi } from "vitest";
import { DEMO_DASHBOARD } from "../../../../services/cli/demo-dashboard.ts";
import { writeDemoLake } from "../../../../services/cli/demo-lake.ts";
import { launchBrowser } from "../../../support/browser.ts";
import { startProxy } from "../../../support/proxy.ts";
import { scratchFolder } from "../../../support/scratch.ts";
import { startSluice, type TestSluice } from "../../../support/server.ts";
import { createBucket, putObject, s3 } from "../../../support/services.ts";

export let sluice: TestSluice;
export let browser: Browser;
export let page: Page;
export let lake: string;
let complaints: string[];

/** Builds the console once, and gives each test a new page. */
export function setUpConsole() {
  beforeAll(async () => {
    vi.stubEnv("NODE_ENV", "production");
    await build({ root: fileURLToPath(new URL("../../../../services/console", import.meta.url)), logLevel: "warn" });
    vi.unstubAllEnvs();
    lake = scratchFolder({ "numbers.csv": `n\n${Array.from({ length: 10_000 }, (_, n) => n + 1).join("\n")}\n` });
    [browser, sluice] = await Promise.all([launchBrowser(), startSluice({ settings: { local_roots: [lake] } })]);
    await writeDemoLake(lake);
    await sluice.register("data_source", "disk", { type: "local" });
    for (const [name, glob] of [
      ["access_logs", "access_logs/**/*.parquet"],
      ["services", "services.csv"],
      ["numbers", "numbers.csv"],
    ]) {
      await sluice.register("dataset", name, { data_source: "disk", resource: `${pathToFileURL(lake)}/${glob}` });
    }
    await sluice.request("PUT", "/_dashboard/demo", DEMO_DASHBOARD);
  });
  afterAll(() => Promise.all([browser?.close(), sluice?.close()]));

  beforeEach(() => {
    complaints = [];
    return startPageIn("UTC");
  });
  afterEach(async () => {
    await page.context().close();
    expect(complaints).toEqual([]);
  });
}

/** Every test also fails on a script error, a breach of the content security policy or a request to elsewhere. */
export async function startPageIn(timezoneId: string) {
  await page?.context().close();
  page = await (await browser.newContext({ viewport: { width: 1400, height: 900 }, timezoneId })).newPage();
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()));
  page.on("request", (request) => request.url().includes(sluice.url) || complaints.push(request.url()));
}

export const open = (place: string, parameters = {}) =>
  page.goto(`${sluice.url}/console/#/${place}?${new URLSearchParams(parameters)}`);
export const button = (name: string, within: Page | Locator = page) =>
  within.getByRole("button", { name, exact: true });
export const region = (name: string) => page.getByRole("region", { name, exact: true });
export const field = (label: string) => page.getByLabel(label, { exact: true });
export const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: 30_000 });
export const textOf = (locator: Locator) => eventually(async () => (await locator.allTextContents()).join("|"));
export const saved = async (name: string) => (await sluice.request("GET", `/_dashboard/${name}`)).body.dashboards[0];

export async function write(query: string) {
  await page.getByRole("textbox", { name: "Query" }).press("Control+a");
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText(query);
}

export async function downloaded(trigger: Locator) {
  const [file] = await Promise.all([page.waitForEvent("download"), trigger.click()]);
  return readFile(await file.path(), "utf8");
}

export async function drag(from: { x: number; y: number }, right: number, down: number) {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(from.x + right, from.y + down, { steps: 6 });
  await page.mouse.up();
}

export const editorText = () => eventually(async () => (await page.locator(".cm-line").allTextContents()).join("\n"));

/** Another tab of the same browser. */
export async function openTab(address: string) {
  const tab = await page.context().newPage();
  await tab.goto(address);
  return tab;
}

/** Fails unless the action makes the browser ask a question. */
export async function answering(answer: "accept" | "dismiss", action: () => Promise<unknown>) {
  await Promise.all([page.waitForEvent("dialog").then((dialog) => dialog[answer]()), action()]);
}

/** The server takes the next PUT, and its answer waits for `deliver` or is lost. */
export async function holdAnswers() {
  let decide: (delivers: boolean) => void;
  const decided = new Promise((resolve) => {
    decide = resolve;
  });
  let isHolding = true;
  await page.route(/version=/, async (route) => {
    if (!isHolding) return route.continue();
    isHolding = false;
    const response = await route.fetch();
    await ((await decided) ? route.fulfill({ response }) : route.abort());
  });
  return { deliver: () => decide(true), lose: () => decide(false) };
}

/** A dataset of the numbers 503 and 504 in S3, behind a proxy that can hang or fail. */
export async function stalledDataset(name: string) {
  const [bucket, proxy] = await Promise.all([createBucket(), startProxy(s3.endpoint)]);
  onTestFinished(() => proxy.close());
  await putObject(bucket, "a.csv", "n\n503\n504\n");
  const settings = { endpoint: proxy.url, access_key: s3.accessKey, secret_key: s3.secretKey };
  await sluice.register("data_source", `${name}-source`, { type: "s3", settings });
  await sluice.register("dataset", name, { data_source: `${name}-source`, resource: `s3://${bucket}/*.csv` });
  const meddle = async (fault) => {
    proxy.intercept(() => fault);
    await sluice.request("POST", `/_query/dataset/${name}/_refresh`);
  };
  /** Its answers wait until the returned function is called. */
  function hold() {
    let release: (fault: undefined) => void;
    const released = new Promise<undefined>((resolve) => {
      release = resolve;
    });
    proxy.intercept(() => released);
    return () => release(undefined);
  }
  return { hang: () => meddle({ stallAfter: 1 }), fail: () => meddle({ respond: { status: 403 } }), hold };
}
