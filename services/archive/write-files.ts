import type { SpoolFile } from "../../connectors/contract/query-context.ts";
import type { Sql } from "../../connectors/contract/sql.ts";
import { documentColumns } from "../../connectors/elasticsearch/documents/document-columns.ts";
import type { Schema } from "../../connectors/elasticsearch/mapping/schema.ts";
import type { ArchiveNote } from "../../connectors/parquet/metadata/sluice-notes.ts";
import type { Session } from "../engine/session.ts";
import { ArchiveFile } from "./archive-file.ts";
import type { HeldHits } from "./held-hits.ts";
import { MAX_UNMAPPED_COLUMNS, RowGroupBuilder } from "./row-group.ts";

/** When a row group or a file is full. */
export interface Sizes {
  readonly groupRows: number;
  /** Of the hits, as JSON. */
  readonly groupBytes: number;
  readonly fileBytes: number;
}

export const USUAL_SIZES: Sizes = { groupRows: 122_880, groupBytes: 48 * 2 ** 20, fileBytes: 2 ** 30 };

/** Keeps a footer near 20 MB at most, well within what readers accept. */
const MAX_CHUNKS_IN_FILE = 200_000;

export interface Writing {
  readonly session: Session;
  readonly hits: HeldHits;
  /** Those of `hits.rows` that are to be written. */
  readonly rows: Sql;
  readonly schemas: readonly Schema[];
  readonly note: ArchiveNote;
  readonly sizes: Sizes;
  /** All that is left to do then runs outside this thread. */
  onBuilt(): void;
}

/** The hits as Parquet files, in order of time. DuckDB compresses each row group while the next is being built. */
export async function* writeFiles(writing: Writing): AsyncGenerator<{ file: SpoolFile; rows: number }> {
  const { session, hits, rows, schemas, note, sizes } = writing;
  const builder = new RowGroupBuilder(documentColumns(schemas), schemas.length);
  let file = new ArchiveFile(session);
  let compressing = Promise.resolve();
  let bytes = 0;

  async function* finishFile(): AsyncGenerator<{ file: SpoolFile; rows: number }> {
    yield { file: await file.finish(builder.columns, builder.metadata, note), rows: file.rows };
    file = new ArchiveFile(session);
  }

  async function* finishGroup(): AsyncGenerator<{ file: SpoolFile; rows: number }> {
    const [plain, count] = [await session.spool.reserve(0, "parquet"), builder.rows];
    const filled = await builder.flush(plain.path);
    bytes = 0;
    await compressing;
    if (file.bytes >= sizes.fileBytes || file.chunks >= MAX_CHUNKS_IN_FILE) yield* finishFile();
    compressing = file.addGroup(plain.path, count, filled).finally(() => plain.release());
    // It is awaited with the next group.
    compressing.catch(() => {});
  }

  for await (const some of hits.inOrder(rows)) {
    for (const hit of some) {
      builder.add(hit.schema, hit.bytes, hit.start, hit.start + hit.length);
      bytes += hit.length;
      if (builder.rows >= sizes.groupRows || bytes >= sizes.groupBytes) yield* finishGroup();
    }
  }
  if (builder.rows > 0) yield* finishGroup();
  builder.release();
  writing.onBuilt();
  await compressing;
  if (file.rows > 0) yield* finishFile();
  if (builder.hasOverflowed)
    session.warn(`A day has more than ${MAX_UNMAPPED_COLUMNS} unmapped fields. The others are kept only in [_source]`);
}
