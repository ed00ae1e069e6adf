import { Decompress } from "fzstd";
import { takeHead } from "./read-ahead.ts";
import { Xxh64 } from "./xxh64.ts";

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a5;
/** What the zstd command accepts unless told otherwise. */
const MAX_WINDOW_BYTES = 128 * 1024 * 1024;
const RUN_LENGTH_BLOCK = 1;
const OUTPUT_BYTES = 512 * 1024;

type Take = (bytes: number) => Promise<Buffer>;

export function isZstd(head: Buffer): boolean {
  return head.length >= 4 && (head.readUInt32LE() === FRAME_MAGIC || head.readUInt32LE() >>> 4 === SKIPPABLE_MAGIC);
}

/**
 * Walks the frames of RFC 8878 and hands fzstd one block at a time. That bounds the output of each step, and gives
 * the place to verify checksums, which fzstd skips.
 */
export async function* unzstd(chunks: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  let pending: Buffer = Buffer.alloc(0);
  const has = async (bytes: number): Promise<boolean> => {
    if (pending.length < bytes) pending = Buffer.concat([pending, await takeHead(chunks, bytes - pending.length)]);
    return pending.length >= bytes;
  };
  const take: Take = async (bytes) => {
    if (!(await has(bytes))) throw new Error("unexpected end of file");
    const taken = pending.subarray(0, bytes);
    pending = pending.subarray(bytes);
    return taken;
  };
  while (await has(1)) {
    const magic = await take(4);
    if (!isZstd(magic)) throw new Error("unknown data after a frame");
    if (magic.readUInt32LE() === FRAME_MAGIC) yield* frame(magic, take);
    else
      for (let left = (await take(4)).readUInt32LE(); left > 0; left -= OUTPUT_BYTES)
        await take(Math.min(left, OUTPUT_BYTES));
  }
}

async function* frame(magic: Buffer, take: Take): AsyncGenerator<Buffer> {
  const { header, checked } = await readHeader(take);
  const hash = new Xxh64();
  let output: Uint8Array[] = [];
  let outputBytes = 0;
  const decoder = new Decompress((block) => {
    if (checked) hash.update(block);
    output.push(block);
    outputBytes += block.length;
  });
  for (let before = [magic, header], last = false; !last; before = []) {
    const blockHeader = await take(3);
    const bits = blockHeader.readUIntLE(0, 3);
    last = (bits & 1) === 1;
    const body = await take(((bits >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : bits >> 3);
    const checksum = await take(last && checked ? 4 : 0);
    decoder.push(Buffer.concat([...before, blockHeader, body, checksum]), last);
    if (checksum.length > 0 && BigInt(checksum.readUInt32LE()) !== BigInt.asUintN(32, hash.digest())) {
      throw new Error("incorrect checksum");
    }
    if (last || outputBytes >= OUTPUT_BYTES) {
      yield Buffer.concat(output);
      output = [];
      outputBytes = 0;
    }
  }
}

async function readHeader(take: Take): Promise<{ header: Buffer; checked: boolean }> {
  const descriptor = await take(1);
  const flags = descriptor.readUInt8();
  const singleSegment = (flags & 0x20) !== 0;
  const window = await take(singleSegment ? 0 : 1);
  const dictionary = await take((1 << (flags & 3)) >> 1);
  const contentSize = await take(flags >> 6 === 0 ? Number(singleSegment) : 1 << (flags >> 6));
  if (dictionary.some((byte) => byte !== 0)) throw new Error("it needs a dictionary");
  const windowBytes = singleSegment
    ? contentSize.reduceRight((size, byte) => size * 256 + byte, 0)
    : 2 ** (10 + (window.readUInt8() >> 3)) * (1 + (window.readUInt8() & 7) / 8);
  if (windowBytes > MAX_WINDOW_BYTES) throw new Error("its window is larger than 128mb");
  return { header: Buffer.concat([descriptor, window, dictionary, contentSize]), checked: (flags & 4) !== 0 };
}
