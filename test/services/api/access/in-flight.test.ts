import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type CountingProxy, startProxy } from "../../../support/proxy.ts";
import { startSluice, type TestSluice } from "../../../support/server.ts";
import { createBucket, describeS3, putObject, s3 } from "../../../support/services.ts";
import { admin, reader, type SignedIn, signedIn } from "./keys.ts";

describeS3("other people's queries", () => {
  let server: TestSluice;
  let proxy: CountingProxy;
  let [ops, pay, colleague, board]: SignedIn[] = [];

  beforeAll(async () => {
    const bucket = await createBucket();
    await putObject(bucket, "payroll.csv", "salary\n77777\n");
    proxy = await startProxy(s3.endpoint);
    const api_keys = [admin("ops"), reader("pay", ["pay*"]), reader("colleague", ["pay*"]), reader("board", ["a*"])];
    server = await startSluice({ settings: { api_keys, cache: { data_size: 0 } } });
    [ops, pay, colleague, board] = api_keys.map(({ name }) => signedIn(server, name));
    const settings = { endpoint: proxy.url, access_key: s3.accessKey, secret_key: s3.secretKey };
    await ops.put("/_query/data_source/lake", { type: "s3", settings });
    await ops.put("/_query/dataset/payroll", { data_source: "lake", resource: `s3://${bucket}/payroll.csv` });
  });
  afterAll(() => Promise.all([server.close(), proxy.close()]));

  const running = async ({ send }: SignedIn) => Object.keys((await send("GET", "/_query/queries")).body.queries);

  test("one in flight is neither shared with nor shown to a key with other rights", async () => {
    let release = () => {};
    const held = new Promise<undefined>((resolve) => {
      release = () => resolve(undefined);
    });
    proxy.intercept(() => held);
    const answers = [ops.esql("FROM payroll"), pay.esql("FROM payroll")];
    await vi.waitFor(async () => expect(await running(ops)).toHaveLength(2), { timeout: 30_000 });

    expect((await board.esql("FROM payroll")).text).toContain("Unknown index [payroll]");
    expect(await running(board)).toEqual([]);
    const [own, ...others] = await running(pay);
    expect(others).toEqual([]);
    expect((await pay.send("GET", `/_query/queries/${own}`)).body.query).toBe("FROM payroll");
    expect((await colleague.send("GET", `/_query/queries/${own}`)).status).toBe(404);

    const { id } = (await pay.send("POST", "/_query", { query: "FROM payroll" }, { prefer: "respond-async" })).body;
    for (const method of ["GET", "DELETE"]) {
      for (const other of [colleague, ops])
        expect((await other.send(method, `/_query/pending/${id}`)).status).toBe(410);
    }
    expect((await pay.send("DELETE", `/_query/pending/${id}`)).status).toBe(200);

    release();
    for (const { body } of await Promise.all(answers)) expect(body.values).toEqual([[77777]]);
  });

  test("an async result belongs to its key", async () => {
    const asked = { query: "FROM payroll", keep_on_completion: true, wait_for_completion_timeout: "1m" };
    const { id } = (await pay.send("POST", "/_query/async", asked)).body;
    const path = `/_query/async/${id}`;
    const attempts = async ({ send }: SignedIn) => {
      const replies = [await send("GET", path), await send("POST", `${path}/stop`), await send("DELETE", path)];
      return replies.map(({ status, text }) => [status, text]);
    };
    const ofOthers = [await attempts(colleague), await attempts(board), await attempts(ops)];

    expect((await pay.send("GET", path)).body.values).toEqual([[77777]]);
    await pay.send("DELETE", path);
    const onceGone = await attempts(pay);
    expect(onceGone.map(([status]) => status)).toEqual([404, 404, 404]);
    for (const replies of ofOthers) expect(replies).toEqual(onceGone);
  });
});
