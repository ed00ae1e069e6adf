import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { startProxy } from "../../../support/proxy.ts";
import { startRestCatalog, writeIds, writeTable } from "../../../support/rest-catalog.ts";
import {
  createBucket,
  createIndex,
  describeS3,
  describeSearch,
  putObject,
  s3,
  search,
} from "../../../support/services.ts";

import {
  answering,
  button,
  eventually,
  field,
  holdAnswers,
  lake,
  open,
  page,
  region,
  sluice,
  textOf,
} from "./harness.ts";

export function catalog() {
  test("finds a column, and closes a form that is left by Back", async () => {
    await open("catalog/dataset/access_logs");
    await field("Find a column").fill("STATUS");
    await textOf(page.locator("td:first-child")).toBe("status_code");
    await open("catalog/dataset/services");
    await page.getByRole("heading", { name: "services" }).waitFor();
    await button("Edit").click();
    await field("Description").fill("half");
    await answering("accept", () => page.goBack());
    await eventually(() => page.getByRole("dialog").count()).toBe(0);
  });

  const definition = async (kind, name) => (await sluice.request("GET", `/_query/${kind}/${name}`)).body[`${kind}s`][0];

  test("registers a doubtful CSV with no JSON, from the preview's warnings", async () => {
    await writeFile(join(lake, "german.csv"), "day;price;zip\n01/02/2024;1.234,50;12345\n");
    await open("catalog/data_source/disk");
    await textOf(region("Details")).toContain("Used by");
    await button("Add dataset").click();
    await field("Name").fill("german");
    await button("Browse").click();
    await button(`${pathToFileURL(lake)}/`).click();
    await page.getByRole("button", { name: "german.csv" }).click();
    await page
      .locator("th", { hasText: "price" })
      .getByRole("img", { name: /decimal_separator/ })
      .waitFor();
    await button("The comma marks decimals").click();
    await button("The day comes first").click();
    await field("Type of zip").selectOption("keyword");
    await textOf(page.locator("td")).toBe("2024-02-01T00:00:00.000Z|1234.5|12345");
    await field("Resource").press("x");
    await textOf(page.locator("td")).toBe("");
    await field("Resource").fill(`${pathToFileURL(lake)}/german.csv`);
    await button("Save").click();
    await textOf(region("Details").locator("td")).toBe("day|date|price|double|zip|keyword");
  });

  test("saves a result as a view, meets another's edit, and names what reads it before deleting", async () => {
    await open("query", { esql: "FROM services | KEEP team" });
    await button("Save as view").click();
    await field("Name").fill("teams");
    await button("Save").click();
    await button("Edit").click();
    await field("Description").fill("Mine");
    const theirs = (description) =>
      sluice.request("PUT", "/_query/view/teams", { query: "FROM services", description });
    await theirs("Theirs");
    await button("Save").click();
    await button("Reload").click();
    await eventually(() => field("Description").inputValue()).toBe("Theirs");
    await field("Description").fill("Mine");
    await theirs("Theirs again");
    await button("Save").click();
    await button("Overwrite").click();
    await textOf(region("Details")).toContain("Mine");

    await button("Add view").click();
    await field("Name").fill("teams");
    await button("Tiers").click();
    await field("Recent rows from").fill("services");
    await field("Older rows from").fill("numbers");
    await button("Save").click();
    await textOf(page.getByRole("dialog").getByRole("alert")).toContain("The name teams is taken");
    await button("Save as a copy").click();
    await page.waitForURL(/teams-copy/);
    expect(await definition("view", "teams-copy")).toMatchObject({ tiers: ["services", "numbers"] });
    expect(await definition("view", "teams")).toMatchObject({ description: "Mine" });

    await open("catalog/dataset/numbers");
    await button("Delete").click();
    await textOf(page.getByRole("dialog").getByRole("link")).toContain("teams-copy");
  });

  test("stays open during a slow save, and sends nothing that was entered for another type", async () => {
    await open("catalog");
    await button("Add data source").click();
    await field("Name").fill("patient");
    await field("Other settings").fill('{"requester_pays": true}');
    await field("Type").selectOption("local");
    const slow = await holdAnswers();
    await button("Save").click();
    await page.keyboard.press("Escape");
    expect(await button("Cancel").isDisabled()).toBe(true);
    slow.deliver();
    await page.waitForURL(/patient/);
    expect((await definition("data_source", "patient")).settings).toEqual({});
  });

  describeS3("with S3", () => {
    test("adds a catalog, and shows its tables with their columns", async () => {
      const location = `s3://${await createBucket()}/orders`;
      const catalog = await startRestCatalog({
        "Sales/orders": await writeTable(location, [await writeIds(location, [7])]),
      });
      onTestFinished(async () => {
        await sluice.request("DELETE", "/_query/data_source/ice");
        await catalog.close();
      });
      await open("catalog");
      await button("Add data source").click();
      await field("Type").selectOption("iceberg_rest");
      const settings = {
        Endpoint: catalog.url,
        "S3 endpoint": s3.endpoint,
        "Access key": s3.accessKey,
        "Secret key": s3.secretKey,
      };
      for (const [label, text] of Object.entries({ Name: "ice", ...settings })) await field(label).fill(text);
      await button("Test").click();
      await page.getByText("Connected").waitFor();
      await button("Save").click();
      await page.getByRole("link", { name: "ice:Sales.orders" }).click();
      await textOf(region("Details").locator("td")).toBe("id|long");
      await button("History").click();
      await textOf(region("Details")).toMatch(/1 version.*operation/);
      await open("query");
      await page.getByRole("textbox", { name: "Query" }).pressSequentially("FROM ice:Sa");
      await page.getByRole("option", { name: "ice:Sales.orders" }).click();
      await page.keyboard.press("Control+Enter");
      await textOf(page.locator("td")).toBe("7");
    });

    test("adds and tests a data source, previews and saves a dataset, and edits without retyping secrets", async () => {
      const bucket = await createBucket();
      await putObject(bucket, "pets.csv", "pet,legs\ncat,4\n");
      await open("catalog");
      await button("Add data source").click();
      for (const [label, text] of [
        ["Name", "lake"],
        ["Endpoint", s3.endpoint],
        ["Access key", s3.accessKey],
        ["Secret key", "wrong"],
      ]) {
        await field(label).fill(text);
      }
      await button("Test").click();
      await textOf(page.getByRole("alert")).toContain("The test failed");
      await field("Secret key").fill(s3.secretKey);
      await button("Test").click();
      await page.getByText("Connected").waitFor();
      await field("Endpoint").fill(`${s3.endpoint}/`);
      expect(await page.getByText("Connected").count()).toBe(0);
      await field("Endpoint").fill(s3.endpoint);
      await button("Save").click();
      await button("Edit").click();
      await button("Replace the secret key").click();
      await field("Secret key").fill(s3.secretKey);
      await field("Description").fill("Edited");
      await button("Save").click();
      await textOf(region("Details")).toContain("Edited");

      await button("Add dataset").click();
      await field("Name").fill("pets");
      await button("Browse").click();
      await button(`s3://${bucket}/`).click();
      await button("Use all *.csv files").click();
      await textOf(page.locator("td")).toBe("4|cat");
      await button("Save").click();
      await textOf(region("Details").locator("td")).toBe("legs|integer|pet|keyword");
    });
  });

  describeSearch("with a cluster", () => {
    test("lists an index and a view with their columns, and counts the documents skipped", async () => {
      const index = await createIndex({
        mappings: { properties: { n: { type: "long" } } },
        documents: [{ n: 1 }, { n: 2 }, { n: 3 }],
      });
      await sluice.register("data_source", "search", { type: "elasticsearch", settings: search });
      await sluice.request("PUT", "/_query/view/doubled", { query: `FROM ${index} | EVAL twice = n * 2` });
      await open("catalog/view/doubled");
      await textOf(page.locator("td")).toBe("n|long|twice|long");
      await field("Filter by name").fill(index);
      await page.getByRole("link", { name: index }).click();
      await textOf(page.locator("td")).toBe("n|long");
      await textOf(region("Details").locator("dd")).toBe("search");
      await open("query", { esql: `FROM ${index} | WHERE n == 2` });
      await button("Plan").click();
      await textOf(page.getByRole("article")).toContain("Documents1 fetched, 2 not fetched");
    });

    test("says why a cluster's indices are missing, and does not wait for one that hangs", async () => {
      const proxy = await startProxy(search.endpoint);
      await sluice.register("data_source", "down", { type: "elasticsearch", settings: { endpoint: proxy.url } });
      onTestFinished(() => Promise.all([sluice.request("DELETE", "/_query/data_source/down"), proxy.close()]));
      proxy.intercept(() => ({ respond: { status: 401 } }));
      await open("catalog/index/somewhere");
      await textOf(page.locator(".notice")).toMatch(/\[down\] did not answer.*401/);
      await textOf(region("Details")).toContain("may be in a source that did not answer");
      await page.route(/_resolve/, () => {});
      await page.reload();
      await textOf(page.getByRole("navigation", { name: "Catalog" })).toMatch(/access_logs.*Waiting for the sources/);
    });
  });
}
