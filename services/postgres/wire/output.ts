import type { PostgresError } from "../errors.ts";
import { formatAt } from "./frontend.ts";

const FIRST_SIZE = 4096;
/** Beyond the sizes that Node cuts from a shared pool. */
const LONG_PART = 64 * 1024;

/** A column of a result. */
export interface Field {
  readonly name: string;
  readonly oid: number;
  readonly size: number;
  readonly modifier: number;
}

export function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

/** Messages on their way out, in one buffer. */
export class Output {
  /** Whoever has called `reserve` may write here, and move `length`. */
  bytes = Buffer.allocUnsafe(FIRST_SIZE);
  view = viewOf(this.bytes);
  length = 0;
  #start = 0;
  /** In a long result the next part is likely to need as much room. */
  #lastTaken = 0;

  reserve(more: number): void {
    if (this.length + more > this.bytes.length) this.#grow(more);
  }

  #grow(more: number): void {
    const larger = Buffer.allocUnsafe(Math.max(2 * this.bytes.length, this.length + more, this.#lastTaken));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.view = viewOf(larger);
  }

  /** Gives what was written, and starts afresh. */
  take(): Buffer {
    const taken = this.bytes.subarray(0, this.length);
    this.#lastTaken = this.length + (this.length >> 3);
    this.bytes = Buffer.allocUnsafe(FIRST_SIZE);
    this.view = viewOf(this.bytes);
    this.length = 0;
    return taken;
  }

  /** Takes back what `take` gave, once it has left. In a long result, fresh memory would cost as much as the writing. */
  reuse(taken: Buffer): void {
    if (this.length > 0 || taken.length < LONG_PART) return;
    this.bytes = Buffer.from(taken.buffer as ArrayBuffer);
    this.view = viewOf(this.bytes);
  }

  begin(type: string): this {
    this.#start = this.byte(type.charCodeAt(0)).length;
    return this.int32(0);
  }

  end(): this {
    this.view.setInt32(this.#start, this.length - this.#start);
    return this;
  }

  byte(value: number): this {
    this.reserve(1);
    this.bytes[this.length++] = value;
    return this;
  }

  int16(value: number): this {
    return this.byte(value >> 8).byte(value);
  }

  int32(value: number): this {
    this.reserve(4);
    this.view.setInt32(this.length, value);
    this.length += 4;
    return this;
  }

  int64(value: bigint): this {
    this.reserve(8);
    this.length = this.bytes.writeBigInt64BE(value, this.length);
    return this;
  }

  raw(bytes: Uint8Array): this {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
    return this;
  }

  /** A NUL would end it early, and what follows would be read as other fields. */
  text(value: string): this {
    return this.raw(Buffer.from(value.replaceAll("\0", "\ufffd"))).byte(0);
  }

  /** A message with nothing in it. */
  signal(type: string): this {
    return this.begin(type).end();
  }

  complete(tag: string): void {
    this.begin("C").text(tag).end();
  }

  report(
    severity: "FATAL" | "ERROR" | "WARNING",
    { code, message, position }: Pick<PostgresError, "code" | "message"> & { position?: number },
  ): void {
    this.begin(severity === "WARNING" ? "N" : "E")
      .text(`S${severity}`)
      .text(`V${severity}`)
      .text(`C${code}`)
      .text(`M${message}`);
    if (position !== undefined) this.text(`P${position}`);
    this.byte(0).end();
  }

  /** No column names its table, or JDBC would ask the catalog about it. */
  describeRows(fields: readonly Field[] | undefined, formats: readonly number[] = []): void {
    if (!fields) return void this.signal("n");
    this.begin("T").int16(fields.length);
    for (const [at, { name, oid, size, modifier }] of fields.entries())
      this.text(name).int32(0).int16(0).int32(oid).int16(size).int32(modifier).int16(formatAt(formats, at));
    this.end();
  }
}
