import { readFileSync } from "node:fs";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { type CountingProxy, startProxy } from "../../../support/proxy.ts";
import { startSluice, type TestSluice } from "../../../support/server.ts";
import { createBucket, describeS3, s3, s3Client } from "../../../support/services.ts";
import { LOG_FILES } from "./logs.ts";

const page = readFileSync(new URL("../../../../docs/athena-tables.md", import.meta.url), "utf8");

/** Each with the days of 2025 whose files it may fetch. */
const FILTERS: [table: string, filter: string, days: string][] = [
  ["alb_access_logs", "date_parse(day, '%Y/%m/%d') >= DATE '2025-06-02'", "06/02 06/03"],
  ["alb_access_logs", "parse_datetime(day, 'yyyy/MM/dd') < TIMESTAMP '2025-06-01' AND client_port > 0", "05/31"],
  ["alb_access_logs", "day_of_week(date_parse(day, '%Y/%m/%d')) = 7", "06/01"],
  ["alb_access_logs", "replace(day, '/', '') IN ('20250531', '20250603')", "05/31 06/03"],
  ["alb_access_logs", "substr(time, 1, 10) = '2025-06-03'", "06/03"],
  ["alb_access_logs", "time LIKE '2025-06-03T0_:%.123456Z'", "06/03"],
  ["routed", "date_parse(day, '%Y/%m/%d') >= DATE '2025-06-03'", "06/03"],
  ["renamed", "CAST(right(folder, 2) AS INTEGER) = 2", "06/02"],
  ["cloudtrail_logs", "substr(eventtime, 1, 10) = '2025-06-03'", "06/03"],
  ["cloudtrail_logs", "substring(eventtime, 1, 7) >= '2025-06' AND left(eventtime, 13) < '2025-06-01T12'", "06/01"],
  ["cloudtrail_logs", "split_part(eventtime, 'T', 1) IN ('2025-06-03')", "06/03"],
  ["cloudtrail_logs", "eventtime LIKE '2025-06-03T1%'", "06/03"],
  ["cloudtrail_logs", "starts_with(eventtime, '2025-06-01T04')", "06/01"],
  ["cloudtrail_logs", "eventtime NOT LIKE '2025-06%'", "05/31 06/01 06/02 06/03"],
  ["cloudtrail_logs", "regexp_like(eventtime, ':02Z$') AND substr(eventtime, 12, 2) > '10'", "05/31 06/01 06/02 06/03"],
];

describeS3("date filters over AWS's tables", () => {
  let api: TestSluice;
  let proxy: CountingProxy;

  beforeAll(async () => {
    const Bucket = await createBucket();
    for (const [Key, Body] of Object.entries(LOG_FILES))
      await s3Client().send(new PutObjectCommand({ Bucket, Key, Body }));
    proxy = await startProxy(s3.endpoint);
    api = await startSluice({ settings: { cache: { data_size: "0" } } });
    await api.register("data_source", "lake", {
      type: "s3",
      settings: { endpoint: proxy.url, access_key: s3.accessKey, secret_key: s3.secretKey },
    });
    for (const [, block] of page.matchAll(/`{3}yaml\n(.*?)`{3}/gs)) {
      const { datasets, views = {} } = parse(block.replace("my-logs", Bucket));
      for (const [name, body] of Object.entries<object>(datasets)) await api.register("dataset", name, body);
      for (const [name, body] of Object.entries(views)) await api.request("PUT", `/_query/view/${name}`, body);
      // The truth: as in AWS's tables the times are text, and no folder is tied to them.
      const asText = block.replace(/type: date(_nanos)?/, "type: keyword").replace(/ *partition_spec.*\n/, "");
      for (const [name, body] of Object.entries<object>(parse(asText.replace("my-logs", Bucket)).datasets))
        await api.register("dataset", `${name}_as_text`, body);
    }
    const views = {
      routed: "SELECT * FROM alb_access_logs WHERE target_port = 80",
      renamed: "SELECT day AS folder, time FROM alb_files",
      first_rows: "SELECT day FROM alb_files ORDER BY time LIMIT 13",
      june: "SELECT day FROM alb_files WHERE day >= '2025/06'",
    };
    for (const [name, query] of Object.entries(views))
      await api.request("PUT", `/_query/view/${name}`, { language: "sql", query });
    await api.request("PUT", "/_query/view/first_piped", { query: "FROM alb_files | SORT time | LIMIT 13" });
  });
  afterAll(() => Promise.all([api.close(), proxy.close()]));

  async function rowsOf(query: string, settings = {}) {
    const { body } = await api.request("POST", "/_sql", { query, settings });
    if (body.error) throw new Error(body.error.reason);
    return body.rows;
  }

  test.each(FILTERS)("%s WHERE %s", async (table, filter, days) => {
    const select = (from: string) => `SELECT count(*) FROM ${from} WHERE ${filter}`;
    const asText =
      table === "cloudtrail_logs" ? "cloudtrail_logs_as_text" : /\btime\b/.test(filter) && "alb_files_as_text";
    const truth = await rowsOf(select(asText || table), { pushdown: false });
    expect(truth[0][0]).toBeGreaterThan(0);
    proxy.reset();
    expect(await rowsOf(select(table))).toEqual(truth);
    const fetched = proxy.requests.flatMap(({ url }) => /^[^?]*\/2025\/(\d\d\/\d\d)\//.exec(url)?.[1] ?? []);
    expect([...new Set(fetched)].sort().join(" ")).toBe(days);
  });

  test.each([
    ["cloudtrail_logs", "cloudtrail_logs_as_text", "eventtime"],
    ["alb_access_logs", "alb_files_as_text", "time"],
  ])("a time of %s reads as the text in the files", async (table, asText, time) => {
    const select = (from: string) =>
      `WITH logs AS (FROM ${from}) SELECT substr(${time}, 1), substr(${time}, 1, 7), length(${time}), replace(${time}, 'T', ' '),
      split_part(${time}, ':', 3), count(*) FROM logs GROUP BY 1, substr(${time}, 1, 7), 3, 4, 5 ORDER BY 1`;
    expect(await rowsOf(select(table))).toEqual(await rowsOf(select(asText)));
  });

  test.each(["first_rows", "first_piped"])("a filter stays above the limit of %s", async (view) => {
    expect(await rowsOf(`SELECT count(*) FROM ${view} WHERE right(day, 2) = '01'`)).toEqual([[1]]);
  });

  test("a filter may fail for a folder that the view leaves out", async () => {
    const filter = "CAST(replace(day, '2025/06/', '') AS INTEGER) = 2";
    expect(await rowsOf(`SELECT count(*) FROM june WHERE ${filter}`)).toEqual([[12]]);
  });
});
