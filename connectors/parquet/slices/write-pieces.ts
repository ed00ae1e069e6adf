import { type FileHandle, open } from "node:fs/promises";
import pLimit from "p-limit";
import { MAX_REQUEST_BYTES, type ParquetFile } from "../parquet-file.ts";
import { type Range, split } from "../ranges.ts";

interface Fetched extends Range {
  readonly file: ParquetFile;
  /** Is shown the piece's first bytes. */
  readonly inspect?: (bytes: Buffer) => void;
}

export type Piece = Buffer | Fetched;

/** Neighbouring pieces, fetched together and written with one call. */
interface Block {
  readonly offset: number;
  readonly pieces: Piece[];
  size: number;
}

/** Times the size of a block, this bounds the memory that a download takes. */
const BLOCKS_IN_FLIGHT = 32;

/** Writes the pieces one after another, and then whatever `ending` gives. */
export async function writePieces(path: string, pieces: readonly Piece[], ending?: () => Buffer): Promise<void> {
  const blocks = blocksOf(pieces);
  const handle = await open(path, "w");
  const limit = pLimit(BLOCKS_IN_FLIGHT);
  try {
    await limit.map(blocks, async (block) => writeAt(handle, await fetchBlock(block), block.offset));
    const { offset, size } = blocks.at(-1) as Block;
    if (ending) await writeAt(handle, ending(), offset + size);
  } finally {
    limit.clearQueue();
    await handle.close();
  }
}

function blocksOf(pieces: readonly Piece[]): Block[] {
  let block: Block = { offset: 0, pieces: [], size: 0 };
  const blocks = [block];
  let lastFile: ParquetFile | undefined;
  for (const piece of pieces.flatMap(withinRequestSize)) {
    const size = Buffer.isBuffer(piece) ? piece.length : piece.end - piece.start;
    if (!Buffer.isBuffer(piece)) {
      const staysTogether = piece.file.isSmall && piece.file === lastFile;
      if (lastFile && !staysTogether && block.size + size > MAX_REQUEST_BYTES) {
        block = { offset: block.offset + block.size, pieces: [], size: 0 };
        blocks.push(block);
      }
      lastFile = piece.file;
    }
    block.pieces.push(piece);
    block.size += size;
  }
  return blocks;
}

function withinRequestSize(piece: Piece): Piece | Piece[] {
  if (Buffer.isBuffer(piece) || piece.end - piece.start <= MAX_REQUEST_BYTES) return piece;
  const { file, inspect } = piece;
  return split(piece, MAX_REQUEST_BYTES).map((part, at) => ({
    ...part,
    file,
    inspect: at === 0 ? inspect : undefined,
  }));
}

async function fetchBlock({ pieces, size }: Block): Promise<Buffer> {
  const byFile = new Map<ParquetFile, (Fetched & { readonly target: number })[]>();
  const block = Buffer.allocUnsafe(size);
  let target = 0;
  for (const piece of pieces) {
    if (Buffer.isBuffer(piece)) {
      target += piece.copy(block, target);
    } else {
      const ofFile = byFile.get(piece.file) ?? [];
      ofFile.push({ ...piece, target });
      byFile.set(piece.file, ofFile);
      target += piece.end - piece.start;
    }
  }
  await Promise.all(
    [...byFile].map(async ([file, wanted]) => {
      for (const [at, bytes] of (await file.read(wanted)).entries()) {
        wanted[at]?.inspect?.(bytes);
        bytes.copy(block, wanted[at]?.target);
      }
    }),
  );
  return block;
}

async function writeAt(handle: FileHandle, bytes: Buffer, offset: number): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    done += (await handle.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
  }
}
