import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import { startSluice, type TestSluice } from "../../support/server.ts";

const ACKNOWLEDGED = { acknowledged: true };
const REDACTED = "::es_redacted::";
const lake = {
  type: "s3",
  description: "Logs",
  settings: { access_key: "the-key", secret_key: "the-secret", region: "eu-west-1" },
};
const logs = { data_source: "lake", resource: "s3://logs/**/*.csv" };

const folder = scratchFolder({
  "sales/year=2024/a.csv": "id,total\n1,2.5\n2,4\n",
  "sales/year=2025/b.csv": "id,total\n3,8\n",
});
const local = (glob) => ({ data_source: "disk", resource: `file://${join(folder, glob)}` });

let api: TestSluice;
const namesAt = async (path) => Object.values((await api.request("GET", path)).body)[0].map(({ name }) => name);

beforeEach(async () => {
  api = await startSluice({
    settings: { local_roots: [folder] },
    dataSources: [{ name: "disk", body: { type: "local" }, origin: "sluice.yaml, line 2" }],
  });
  await api.register("data_source", "lake", lake);
  await api.register("dataset", "logs", logs);
});
afterEach(() => api.close());

test("a data source reads back with its secrets redacted, and can be sent back as it is", async () => {
  const { body } = await api.request("GET", "/_query/data_source?master_timeout=30s");
  const settings = { access_key: REDACTED, secret_key: REDACTED, region: "eu-west-1" };
  expect(body.data_sources).toEqual([
    { name: "disk", type: "local", settings: {}, defined_in: "sluice.yaml, line 2" },
    { name: "lake", type: "s3", description: "Logs", settings },
  ]);
  expect((await api.request("PUT", "/_query/data_source/lake?timeout=1s", { type: "s3", settings })).body).toEqual(
    ACKNOWLEDGED,
  );
  expect((await api.request("GET", "/_query/data_source/lake")).body.data_sources).toEqual([
    { name: "lake", type: "s3", settings },
  ]);
});

test("a dataset reads back as it was sent, and a PUT replaces all of it", async () => {
  const full = {
    ...logs,
    description: "All",
    settings: { delimiter: ";", skip_rows: 1 },
    mappings: { dynamic: false, properties: { id: { type: "long" } } },
  };
  for (const body of [full, logs]) {
    await api.register("dataset", "größe", body);
    expect((await api.request("GET", "/_query/dataset/größe")).body).toEqual({
      datasets: [{ name: "größe", ...body }],
    });
  }
});

test.each([
  ["", ["constructor", "logs", "logs-old"]],
  ["/logs-old,logs,logs", ["logs", "logs-old"]],
  ["/*-old", ["logs-old"]],
  ["/none*", []],
])("GET /_query/dataset%s", async (ending, names) => {
  for (const name of ["logs-old", "constructor"]) await api.register("dataset", name, logs);
  expect(await namesAt(`/_query/dataset${ending}`)).toEqual(names);
});

test("deleting is all or nothing", async () => {
  await api.register("dataset", "more", logs);
  expect((await api.request("DELETE", "/_query/dataset/logs,none")).status).toBe(404);
  expect(await namesAt("/_query/dataset")).toEqual(["logs", "more"]);
  expect((await api.request("DELETE", "/_query/dataset/logs,more")).body).toEqual(ACKNOWLEDGED);
  expect((await api.request("DELETE", "/_query/data_source/lake")).body).toEqual(ACKNOWLEDGED);
  expect(await namesAt("/_query/data_source")).toEqual(["disk"]);
});

test("a disabled source stays so through a PUT, and takes no queries or new datasets", async () => {
  await api.request("POST", "/_query/data_source/lake/_disable");
  await api.register("data_source", "lake", lake);
  expect((await api.request("GET", "/_query/data_source/lake")).body.data_sources[0].enabled).toBe(false);
  expect((await api.query("FROM logs")).body.error.reason).toContain("[lake], which is disabled");
  expect((await api.request("PUT", "/_query/dataset/more", logs)).body.error.reason).toBe(
    "data source [lake] is disabled",
  );
  await api.request("POST", "/_query/data_source/lake/_enable");
  expect((await api.request("PUT", "/_query/dataset/more", logs)).status).toBe(200);
});

const s3 = (settings) => ({ type: "s3", settings });

test.each([
  ["GET data_source/none", undefined, "404 resource_not_found_exception", "data source [none] not found"],
  ["GET dataset/logs,none", undefined, "404 resource_not_found_exception", "dataset [none] not found"],
  ["GET dataset/none/_schema", undefined, "404 resource_not_found_exception", "dataset [none] not found"],
  ["DELETE dataset/*", undefined, "404 resource_not_found_exception", "dataset [*] not found"],
  ["DELETE data_source/lake", undefined, "409 status_exception", "referenced by datasets [logs]"],
  ["DELETE data_source/disk", undefined, "409 status_exception", "is defined in sluice.yaml, line 2"],
  ["PUT data_source/lake", { type: "local" }, "409 status_exception", "cannot change the type"],
  ["PUT data_source/Lake", lake, "400 illegal_argument_exception", "must be lowercase"],
  ["PUT data_source/a", { type: "gcs" }, "400 illegal_argument_exception", "unknown data source type [gcs]"],
  ["PUT data_source/a", { type: "opensearch" }, "400 illegal_argument_exception", "Use [elasticsearch]"],
  ["PUT data_source/a", undefined, "400 x_content_parse_exception", "[type] is required"],
  ["PUT data_source/a", [], "400 x_content_parse_exception", "must be an object"],
  ["PUT data_source/a", { ...lake, setings: {} }, "400 x_content_parse_exception", "unknown field [setings]"],
  ["PUT data_source/a", { ...lake, description: "x".repeat(1001) }, "400 x_content_parse_exception", "1000 characters"],
  ["PUT data_source/a", s3({ secretkey: "the-secret" }), "400 validation_exception", "unknown setting [secretkey]"],
  ["PUT data_source/a", s3({ auth: "managed_identity" }), "400 validation_exception", "s3.managed_identity"],
  [
    "PUT data_source/a",
    s3({ auth: "anonymous", endpoint: "http://u:the-secret@localhost" }),
    "400 validation_exception",
    "[endpoint]",
  ],
  [
    "PUT data_source/a",
    s3({ auth: "anonymous", endpoint: "http://s3.invalid" }),
    "400 validation_exception",
    "allowed_endpoint_hosts",
  ],
  [
    "PUT data_source/a",
    { type: "local", settings: { root: "/" } },
    "400 validation_exception",
    "unknown setting [root]",
  ],
  ["PUT data_source/a", { type: "elasticsearch" }, "400 validation_exception", "[endpoint] is required"],
  [
    "PUT dataset/a",
    { ...logs, data_source: "none" },
    "404 resource_not_found_exception",
    "data source [none] not found",
  ],
  ["PUT dataset/a", { data_source: "lake" }, "400 x_content_parse_exception", "[resource] is required"],
  [
    "PUT dataset/a",
    { ...logs, settings: { secret_key: "the-secret" } },
    "400 validation_exception",
    "[secret_key] is a secret",
  ],
  ["PUT dataset/a", { ...logs, settings: { skip_rows: -1 } }, "400 validation_exception", "[skip_rows]"],
  ["PUT dataset/a", { ...logs, data_source: "disk" }, "400 validation_exception", "file://"],
  ["POST dataset/_preview?rows=1001", logs, "400 illegal_argument_exception", "[rows]"],
  ["POST data_source/_test", { type: "gcs" }, "400 illegal_argument_exception", "[gcs]"],
])("%s with %j is %s", async (route, body, outcome, reason) => {
  const [method, path] = route.split(" ");
  const reply = await api.request(method, `/_query/${path}`, body);
  expect(`${reply.status} ${reply.body.error?.type}`).toBe(outcome);
  expect(reply.body.error.reason).toContain(reason);
  expect(reply.text).not.toContain("the-secret");
});

test("a reference sent through the API is plain text", async () => {
  const description = `\${env:PATH}`;
  await api.register("data_source", "plain", { type: "local", description });
  expect((await api.request("GET", "/_query/data_source/plain")).body.data_sources[0].description).toBe(description);
});

describe("tools for registering", () => {
  const columns = [
    { name: "id", type: "integer" },
    { name: "total", type: "double" },
    { name: "year", type: "integer" },
  ];

  test("a preview gives files, partitions, types and rows, and saves nothing", async () => {
    const { body } = await api.request("POST", "/_query/dataset/_preview?rows=2", local("sales/**/*.csv"));
    expect(body.columns).toEqual(columns);
    expect(body.values).toHaveLength(2);
    expect(body).toMatchObject({ format: "csv", file_count: 2, partitions: [{ name: "year", type: "integer" }] });
    expect(body.files[1].path).toBe(`file://${folder}/sales/year=2025/b.csv`);
    expect(await namesAt("/_query/dataset")).toEqual(["logs"]);
  });

  test("previews of different definitions do not mix", async () => {
    const preview = (glob) => api.request("POST", "/_query/dataset/_preview", local(glob));
    const replies = await Promise.all(["sales/**/a.csv", "sales/**/b.csv"].map(preview));
    expect(replies.map(({ body }) => body.values.length)).toEqual([2, 1]);
  });

  test("a preview of what matches nothing says so", async () => {
    const { body } = await api.request("POST", "/_query/dataset/_preview", local("none/*.csv"));
    expect(body.error.reason).toContain("matched no files");
  });

  test("a saved dataset has a schema", async () => {
    await api.register("dataset", "sales", local("sales/**/*.csv"));
    expect((await api.request("GET", "/_query/dataset/sales/_schema")).body).toEqual({ name: "sales", columns });
  });

  test("a replaced definition takes effect at once", async () => {
    for (const [glob, count] of [
      ["sales/**/a.csv", 2],
      ["sales/**/b.csv", 1],
    ]) {
      await api.register("dataset", "sales", local(glob));
      expect((await api.query("FROM sales | STATS COUNT(*)")).body.values).toEqual([[count]]);
    }
  });

  test("a local source can be tested", async () => {
    expect((await api.request("POST", "/_query/data_source/disk/_test")).body).toEqual({ status: "success" });
  });
});
