import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openShop } from "../services/postgres/shop.ts";
import { launchBrowser } from "../support/browser.ts";
import { scratchFolder } from "../support/scratch.ts";
import { CACHE_FOLDER, installFromCondaForge } from "../support/servers/conda.ts";
import { freePort, startServerProcess } from "../support/servers/server-process.ts";
import { beside, KEY, WITH_KEY } from "./programs.ts";

/** Its package allows versions of these that it cannot run with. */
const OLDER = ["flask-limiter<3.11", "marshmallow<4", "setuptools<81"];
const CONFIG = `SECRET_KEY = "a key that serves only this one test"
WTF_CSRF_ENABLED = False
TALISMAN_ENABLED = False
# Otherwise a new tab is replaced once it has been saved.
FEATURE_FLAGS = {"SQLLAB_BACKEND_PERSISTENCE": False}
`;

const shop = await openShop(WITH_KEY);
const python = join(await installFromCondaForge("superset=4.1.2", "psycopg2", ...OLDER), "bin/python");
const [folder, port] = [scratchFolder({ "config.py": CONFIG }), await freePort()];
const superset = await startServerProcess(python, [beside("superset_server.py"), String(port)], {
  url: `http://127.0.0.1:${port}`,
  readyPath: "/health",
  folder,
  env: { SUPERSET_HOME: folder, SUPERSET_CONFIG_PATH: join(folder, "config.py") },
});
const browser = await launchBrowser();
afterAll(() => Promise.all([browser.close(), superset.stop()]));
const page = await browser.newPage({ baseURL: superset.url, viewport: { width: 1400, height: 900 } });
page.setDefaultTimeout(30_000);
await page.route(
  ({ origin }) => origin !== superset.url,
  (route) => route.abort(),
);

async function call(path: string, data?: object) {
  const response = await page.request.fetch(`/api/v1/${path}`, { method: data ? "POST" : "GET", data });
  expect(response.ok(), `${path}: ${await response.text()}`).toBe(true);
  return response.json();
}

let database: number;
let dataset: number;

beforeAll(async () => {
  // The API takes the session of the login form. Without one it says only "Missing Authorization Header".
  const login = await page.request.post("/login/", { form: { username: "admin", password: "admin" }, maxRedirects: 0 });
  expect(login.status()).toBe(302);
  expect((await call("me/")).result.username).toBe("admin");
  const connection = {
    database_name: "Sluice",
    sqlalchemy_uri: `postgresql://me:${KEY}@127.0.0.1:${shop.port}/sluice`,
  };
  await call("database/test_connection/", connection);
  database = (await call("database/", connection)).id;
  dataset = (await call("dataset/", { database, schema: "public", table_name: "events" })).id;
}, 300_000);

/** For whoever wants to look. */
const keepPicture = (name: string) => page.screenshot({ path: join(CACHE_FOLDER, `superset-${name}.png`) });

test("it finds the schemas and the columns, and runs a statement", async () => {
  expect((await call(`database/${database}/schemas/`)).result.sort()).toEqual(["information_schema", "public"]);
  const { columns } = await call(`database/${database}/table_metadata/?schema=public&name=events`);
  const types = ["n INTEGER", "at TIMESTAMP", "local TIMESTAMP", "kind TEXT", "day TEXT"];
  expect(columns.map(({ name, type }) => `${name} ${type}`)).toEqual(types);
  const typed = { database_id: database, schema: "public", sql: "SELECT 7 / 2 AS half, count(*) FROM orders" };
  expect((await call("sqllab/execute/", typed)).data).toEqual([{ half: 3, count: 7 }]);
});

test("SQL Lab lists the tables, and shows the columns and the rows of one", async ({ onTestFinished }) => {
  onTestFinished(async () => void (await keepPicture("table")));
  await page.goto(`/sqllab/?dbid=${database}&schema=public&sql=SELECT%201`);
  await page.getByRole("combobox", { name: /Select table/ }).click();
  const options = page.locator(".ant-select-item-option-content");
  await options.filter({ hasText: "orders" }).waitFor();
  expect(await options.allTextContents()).toEqual(["customers", "events", "orders"]);
  await options.filter({ hasText: "customers" }).click();
  await page.keyboard.press("Escape");
  for (const text of ["Full Name", "Émile Borel"]) await page.getByText(text).first().waitFor();
});

test.for([
  ["P1D", "2024-03-05T00:00:00", 24, 59.5],
  ["PT1M", "2024-03-06T00:00:00", 1, 48],
] as const)("it draws a time chart with the grain %s", async ([grain, until, hours, first], { onTestFinished }) => {
  onTestFinished(async () => void (await keepPicture(`chart-${grain}`)));
  const range = { expressionType: "SIMPLE", clause: "WHERE", subject: "at", operator: "TEMPORAL_RANGE" };
  const params = {
    viz_type: "echarts_timeseries_line",
    datasource: `${dataset}__table`,
    x_axis: "at",
    time_grain_sqla: grain,
    metrics: ["count", { expressionType: "SIMPLE", aggregate: "AVG", column: { column_name: "n" }, label: "mean" }],
    adhoc_filters: [{ ...range, comparator: `2024-03-03T00:00:00 : ${until}` }],
  };
  const saved = { slice_name: "Events", viz_type: params.viz_type, datasource_id: dataset, datasource_type: "table" };
  const { id } = await call("chart/", { ...saved, params: JSON.stringify(params) });
  const [response] = await Promise.all([page.waitForResponse(/chart\/data/), page.goto(`/explore/?slice_id=${id}`)]);
  const [start, step] = [Date.UTC(2024, 2, 3), hours * 3_600_000];
  expect((await response.json()).result[0].data).toEqual(
    Array.from({ length: (Date.parse(`${until}Z`) - start) / step }, (_, at) => ({
      at: start + at * step,
      count: hours,
      mean: first + at * hours,
    })),
  );
  // Axes and labels are grey, so a colour at the right end is a line that has been drawn to there.
  await page.waitForFunction(`(() => {
    const canvas = document.querySelector(".chart-container canvas");
    const pixels = canvas?.getContext("2d").getImageData(canvas.width * 0.9, 60, 5, canvas.height - 60).data ?? [];
    return pixels.some((red, at) => at % 4 === 0 && pixels[at + 3] > 200 && pixels[at + 2] - red > 50);
  })()`);
});
