import { randomBytes } from "node:crypto";
import {
  CreateBucketCommand,
  DeleteBucketCommand,
  DeleteObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
} from "@aws-sdk/client-s3";
import { stringify } from "lossless-json";
import pLimit from "p-limit";
import { afterAll, describe } from "vitest";

export const s3 = {
  endpoint: process.env.SLUICE_TEST_S3_ENDPOINT ?? "",
  accessKey: process.env.SLUICE_TEST_S3_ACCESS_KEY ?? "",
  secretKey: process.env.SLUICE_TEST_S3_SECRET_KEY ?? "",
};
export const search = { endpoint: process.env.SLUICE_TEST_SEARCH_ENDPOINT ?? "" };

export const describeS3 = describe.skipIf(!s3.endpoint);
export const describeSearch = describe.skipIf(!search.endpoint);
export const describeS3AndSearch = describe.skipIf(!s3.endpoint || !search.endpoint);

const cleanUps: (() => Promise<unknown>)[] = [];

afterAll(async () => {
  await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
  client?.destroy();
});

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(6).toString("hex")}`;
}

let client: S3Client | undefined;

export function s3Client(): S3Client {
  client ??= new S3Client({
    endpoint: s3.endpoint,
    region: "us-east-1",
    forcePathStyle: true,
    credentials: { accessKeyId: s3.accessKey, secretAccessKey: s3.secretKey },
  });
  return client;
}

/** Gives the name of a new bucket, which is deleted after the test file. */
export async function createBucket(): Promise<string> {
  const bucket = uniqueName("sluice");
  await s3Client().send(new CreateBucketCommand({ Bucket: bucket }));
  cleanUps.push(() => deleteBucket(bucket));
  return bucket;
}

export async function putObject(bucket: string, key: string, body: string | Uint8Array): Promise<void> {
  await s3Client().send(new PutObjectCommand({ Bucket: bucket, Key: key, Body: body }));
}

export async function deleteObject(bucket: string, key: string): Promise<void> {
  await s3Client().send(new DeleteObjectCommand({ Bucket: bucket, Key: key }));
}

async function deleteBucket(bucket: string): Promise<void> {
  for await (const page of paginateListObjectsV2({ client: s3Client() }, { Bucket: bucket })) {
    await pLimit(16).map(page.Contents ?? [], (object) => deleteObject(bucket, object.Key as string));
  }
  await s3Client().send(new DeleteBucketCommand({ Bucket: bucket }));
}

/** One request straight to the cluster. A text body is sent as it is. Throws unless the answer is a success. */
export async function searchRequest(method: string, path: string, body?: object | string) {
  const response = await fetch(search.endpoint + path, {
    method,
    headers: { "content-type": "application/json" },
    body: typeof body === "string" ? body : stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
  return JSON.parse(text);
}

export interface IndexContents {
  /** A unique one by default. */
  readonly name?: string;
  readonly mappings?: object;
  readonly settings?: object;
  readonly aliases?: object;
  /** Objects, whose `_id` key becomes the id and whose bigints stay exact, or JSON text on one line. */
  readonly documents?: readonly (object | string)[];
}

const BULK_SIZE = 10_000;

/** Gives the name of a new, refreshed index, which is deleted after the test file. */
export async function createIndex(contents: IndexContents = {}): Promise<string> {
  const { name = uniqueName("sluice"), mappings, settings, aliases, documents = [] } = contents;
  await searchRequest("PUT", `/${name}`, { mappings, aliases, settings: { number_of_replicas: 0, ...settings } });
  cleanUps.push(() => searchRequest("DELETE", `/${name}?ignore_unavailable=true`));
  await addDocuments(name, documents);
  return name;
}

export async function addDocuments(index: string, documents: readonly (object | string)[]): Promise<void> {
  for (let start = 0; start < documents.length; start += BULK_SIZE) {
    const lines = documents.slice(start, start + BULK_SIZE).map(bulkLines);
    const answer = await searchRequest("POST", `/${index}/_bulk?filter_path=items.*.error`, lines.join(""));
    if (answer.items) throw new Error(`A document was refused: ${JSON.stringify(answer.items[0])}`);
  }
  await searchRequest("POST", `/${index}/_refresh`);
}

function bulkLines(document: object | string): string {
  if (typeof document === "string") return `{"index":{}}\n${document}\n`;
  const { _id, ...source } = document as { _id?: string };
  return `${JSON.stringify({ index: { _id } })}\n${stringify(source)}\n`;
}
