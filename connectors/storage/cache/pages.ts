// Memory for chunks that wait to be written. It is used again, since fresh memory costs more than the copy and the checksum.
import { open } from "node:fs/promises";
import type { Range } from "../../support/ranges.ts";
import { BufferPool } from "../buffer-pool.ts";

export const PAGE_BYTES = 64 * 1024;

export class PagePool {
  readonly #pages: BufferPool;
  readonly #own = new WeakMap<ArrayBufferLike, Buffer>();

  constructor(mostKeptBytes: number) {
    this.#pages = new BufferPool(PAGE_BYTES, mostKeptBytes / PAGE_BYTES);
  }

  take(): Buffer {
    const page = this.#pages.take();
    this.#own.set(page.buffer, page);
    return page;
  }

  /** Only once nothing reads or writes them any more. Those that are no part of its pages are ignored. */
  giveBack(pieces: readonly Buffer[]): void {
    for (const page of pieces.flatMap(({ buffer }) => this.#own.get(buffer) ?? [])) this.#pages.giveBack(page);
  }
}

/** The bytes of one range, as they arrive. */
export class PagedRange {
  readonly range: Range;
  /** Each is a page, but the last may be cut short. */
  readonly pieces: Buffer[] = [];
  readonly #pool: PagePool;

  constructor(range: Range, pool: PagePool) {
    this.range = range;
    this.#pool = pool;
  }

  /** Copies those of the bytes that lie in its range. */
  fill(bytes: Buffer, position: number): void {
    const { start, end } = this.range;
    for (let next = Math.max(start, position); next < Math.min(end, position + bytes.length); ) {
      const at = Math.floor((next - start) / PAGE_BYTES);
      while (this.pieces.length <= at)
        this.pieces.push(this.#pool.take().subarray(0, end - start - this.pieces.length * PAGE_BYTES));
      next += bytes.copy(this.pieces[at] as Buffer, (next - start) % PAGE_BYTES, next - position);
    }
  }
}

export async function writePieces(path: string, pieces: readonly Buffer[]): Promise<void> {
  const handle = await open(path, "w", 0o600);
  try {
    const { bytesWritten } = await handle.writev(pieces);
    const size = pieces.reduce((total, { length }) => total + length, 0);
    if (bytesWritten < size) throw new Error(`Only a part of [${path}] was written`);
  } finally {
    await handle.close();
  }
}
