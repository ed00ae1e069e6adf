import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { type CountingProxy, startProxy } from "./proxy.ts";
import { createBucket, createIndex, describeS3, describeSearch, putObject, s3, search } from "./services.ts";

describeS3("the proxy in front of S3", () => {
  let proxy: CountingProxy;
  let read: (range?: string) => Promise<string | undefined>;

  beforeAll(async () => {
    proxy = await startProxy(s3.endpoint);
    const bucket = await createBucket();
    await putObject(bucket, "a b.txt", "0123456789");
    const credentials = { accessKeyId: s3.accessKey, secretAccessKey: s3.secretKey };
    const client = new S3Client({ endpoint: proxy.url, region: "us-east-1", credentials, maxAttempts: 1 });
    read = async (range) => {
      const object = await client.send(new GetObjectCommand({ Bucket: bucket, Key: "a b.txt", Range: range }));
      return object.Body?.transformToString();
    };
  });
  beforeEach(() => proxy.reset());
  afterAll(() => proxy.close());

  test("keeps signatures valid and counts bytes", async () => {
    expect(await read("bytes=2-5")).toBe("2345");
    expect(proxy.requests).toMatchObject([{ method: "GET", range: "bytes=2-5", status: 206, bytes: 4 }]);
  });

  test.each([
    { fault: { cutAfter: 3 }, seen: { status: 200, bytes: 3 } },
    { fault: { reset: true }, seen: { status: 0, bytes: 0 } },
    { fault: { respond: { status: 503 } }, seen: { status: 503, bytes: 0 } },
  ])("injects $fault", async ({ fault, seen }) => {
    proxy.intercept(() => fault);
    await expect(read()).rejects.toThrow();
    expect(proxy.requests).toMatchObject([seen]);
  });
});

describeSearch("the proxy in front of a cluster", () => {
  test("records request bodies", async () => {
    const index = await createIndex({ documents: [{ _id: "a", n: 1 }, '{"n":2}'] });
    const proxy = await startProxy(search.endpoint);
    const body = '{"query":{"term":{"_id":"a"}}}';
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${proxy.url}/${index}/_count`, { method: "POST", headers, body });
    expect(await response.json()).toMatchObject({ count: 1 });
    expect(proxy.requests).toMatchObject([{ body, status: 200 }]);
    await proxy.close();
  });
});
