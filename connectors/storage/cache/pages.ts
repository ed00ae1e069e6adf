// Memory for chunks that wait to be written. Fresh memory and the system's file cache each cost several times as much
// processor time as the copy and the checksum do, so pages are used again and can go straight to the disk.
import { constants } from "node:fs";
import { open } from "node:fs/promises";
import type { Range } from "../../support/ranges.ts";

declare const WebAssembly: { Memory: new (limits: { initial: number }) => { readonly buffer: ArrayBuffer } };

/** That of WebAssembly, whose memory is the only kind that is aligned as direct writes need. */
export const PAGE_BYTES = 64 * 1024;
/** Only those that were ever filled take memory. */
const PAGES = 2560;
const SECTOR_BYTES = 4096;
const IDLE_MS = 60_000;

export class PagePool {
  #memory: ArrayBuffer | undefined;
  #spare: Buffer[] = [];
  /** An idle server gives the memory back. */
  readonly #idle = setTimeout(() => {
    if (this.#spare.length === PAGES) [this.#memory, this.#spare] = [undefined, []];
  }, IDLE_MS).unref();

  /** Not cleared. Once all are taken, it gives ordinary memory. */
  take(): Buffer {
    this.#memory ??= this.#allocate();
    return this.#spare.pop() ?? Buffer.allocUnsafeSlow(PAGE_BYTES);
  }

  /** Whether they are its own, or the starts of its own. */
  owns(pieces: readonly Buffer[]): boolean {
    return pieces.every(({ buffer }) => buffer === this.#memory);
  }

  /** Only once nothing reads or writes them any more. Others than its own are ignored. */
  giveBack(pieces: readonly Buffer[]): void {
    for (const { buffer, byteOffset } of pieces)
      if (buffer === this.#memory) this.#spare.push(Buffer.from(buffer, byteOffset, PAGE_BYTES));
    this.#idle.refresh();
  }

  #allocate(): ArrayBuffer {
    try {
      const { buffer } = new WebAssembly.Memory({ initial: PAGES });
      this.#spare = Array.from({ length: PAGES }, (_, at) => Buffer.from(buffer, at * PAGE_BYTES, PAGE_BYTES));
      return buffer;
    } catch {
      // The address space may be limited.
      return new ArrayBuffer(0);
    }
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

/** With `isDirect`, the pieces must be a pool's, and bypass the system's file cache where the file system allows it. */
export async function writePieces(path: string, pieces: readonly Buffer[], isDirect: boolean): Promise<void> {
  const { O_WRONLY, O_CREAT, O_TRUNC, O_DIRECT } = constants;
  const size = pieces.reduce((total, { length }) => total + length, 0);
  async function write(buffers: readonly Buffer[], flags: number): Promise<void> {
    const handle = await open(path, O_WRONLY | O_CREAT | O_TRUNC | flags, 0o600);
    try {
      const { bytesWritten } = await handle.writev(buffers);
      if (bytesWritten < size) throw new Error(`Only a part of [${path}] was written`);
      if (bytesWritten > size) await handle.truncate(size);
    } finally {
      await handle.close();
    }
  }
  if (!isDirect || !O_DIRECT) return write(pieces, 0);
  const sectors = pieces.map(({ buffer, byteOffset, length }) =>
    Buffer.from(buffer, byteOffset, Math.ceil(length / SECTOR_BYTES) * SECTOR_BYTES).fill(0, length),
  );
  return write(sectors, O_DIRECT).catch(() => write(pieces, 0));
}
