import type { DataFile } from "../files/file-format.ts";
import { firstRangeBytes } from "./download.ts";
import { ahead } from "./read-ahead.ts";
import type { TextFile } from "./text-file.ts";
import type { Piece, SyntaxScan } from "./text-syntax.ts";

const MAX_OPEN_FILES = 128;
const MAX_BYTES_AHEAD = 16 * 1024 * 1024;

export interface FilePiece extends Piece {
  readonly file: DataFile;
}

interface OpenFile {
  readonly file: DataFile;
  readonly pieces: AsyncGenerator<Piece>;
  readonly first: Promise<IteratorResult<Piece>>;
  readonly bytes: number;
}

/** The pieces of all files in order. The starts of the next files are fetched meanwhile, so small ones overlap. */
export async function* fetchPieces(
  files: readonly DataFile[],
  syntax: SyntaxScan,
  textFile: (file: DataFile) => TextFile,
): AsyncGenerator<FilePiece> {
  const open: OpenFile[] = [];
  let opened = 0;
  let bytesAhead = 0;
  try {
    for (let finished = 0; finished < files.length; finished++) {
      for (; opened < files.length && open.length < MAX_OPEN_FILES && bytesAhead < MAX_BYTES_AHEAD; opened++) {
        const file = files[opened] as DataFile;
        const text = textFile(file);
        if (text.cautious && open.length > finished) break;
        const pieces = syntax.pieces(text);
        open.push({ file, pieces, first: ahead(pieces.next()), bytes: firstRangeBytes(text) });
        bytesAhead += firstRangeBytes(text);
      }
      const { file, pieces, first, bytes } = open[0] as OpenFile;
      for (let next = await first; !next.done; next = await pieces.next()) yield { ...next.value, file };
      open.shift();
      bytesAhead -= bytes;
    }
  } finally {
    await Promise.allSettled(open.map(({ pieces }) => pieces.return(undefined)));
  }
}
