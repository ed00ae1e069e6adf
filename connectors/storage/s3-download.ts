import type { IncomingHttpHeaders } from "node:http";
import { SluiceError } from "../contract/errors.ts";
import type { Range } from "../contract/ranges.ts";
import type { Sink, StoredObject } from "./object-store.ts";
import type { S3Connection } from "./s3-connection.ts";
import { S3Failure } from "./s3-failure.ts";
import { quotedEtag } from "./s3-listing.ts";
import type { Operation, S3Requests } from "./s3-requests.ts";

/** One range of one version of an object. After a fault it asks for the bytes that are still missing. */
export class S3Download {
  readonly #requests: S3Requests;
  readonly #operation: Operation;
  readonly #object: StoredObject;
  readonly #end: number;
  #position: number;

  constructor(requests: S3Requests, operation: Operation, object: StoredObject, range: Range) {
    this.#requests = requests;
    this.#operation = operation;
    this.#object = object;
    this.#end = Math.min(range.end, object.size);
    this.#position = Math.min(range.start, this.#end);
  }

  async toBuffer(): Promise<Buffer> {
    const start = this.#position;
    const buffer = Buffer.allocUnsafeSlow(this.#end - start);
    await this.pour((bytes, position) => bytes.copy(buffer, position - start));
    return buffer;
  }

  async pour(sink: Sink): Promise<void> {
    if (this.#position === this.#end) return;
    await this.#requests.send(this.#operation, async (connection) => {
      // A connection can break after its last byte.
      if (this.#position < this.#end) await this.#receive(connection, sink);
    });
  }

  async #receive(connection: S3Connection, sink: Sink): Promise<void> {
    const { bucket, key, version } = this.#object;
    const { access, backoff } = this.#operation;
    const span = `${this.#position}-${this.#end - 1}`;
    const headers = isEtag(version) ? { range: `bytes=${span}`, "if-match": version } : { range: `bytes=${span}` };
    await connection.request({ method: "GET", bucket, key, headers, signal: access.signal }, (status, answered) => {
      checkAnswer(this.#object, span, status, answered);
      return (received) => {
        const chunk = received.subarray(0, this.#end - this.#position);
        sink(chunk, this.#position);
        this.#position += chunk.length;
        access.usage.bytes += chunk.length;
        backoff.progressed();
      };
    });
    if (this.#position < this.#end) throw new S3Failure(undefined, "", "the response ended early");
  }
}

function isEtag(version: string): boolean {
  return version.startsWith('"');
}

/** Throws unless it is the wanted span of the listed version. */
function checkAnswer(
  { size, version, uri }: StoredObject,
  span: string,
  status: number,
  headers: IncomingHttpHeaders,
): void {
  const length = Number(headers["content-length"] ?? size);
  const sent = status === 206 ? String(headers["content-range"]) : `bytes 0-${length - 1}/${length}`;
  // Not every store honours If-Match.
  const sameEtag = !isEtag(version) || headers.etag === undefined || quotedEtag(String(headers.etag)) === version;
  if (sameEtag && sent === `bytes ${span}/${size}`) return;
  if (!sameEtag || /\/(\d+)$/.exec(sent)?.[1] !== String(size)) throw new S3Failure(412, "PreconditionFailed", "");
  throw new SluiceError(
    "external_client_exception",
    `Failed reading [${uri}]: the store was asked for [bytes ${span}] and sent [${sent}]`,
  );
}
