import type { StoredObject } from "../../storage/object-store.ts";
import type { DatasetSettings } from "../dataset-settings.ts";
import type { FileSchema } from "../file-format.ts";
import { inParallel } from "../in-parallel.ts";
import { checkSameSchemas, mergeSchemas } from "./merge-schemas.ts";

export type SchemaReader = (object: StoredObject, sampleRows: number) => Promise<FileSchema | undefined>;

export const NO_SCHEMA: FileSchema = { columns: [], warnings: [] };

const LEAST_ROWS_PER_FILE = 100;

/** Under `first_file_wins`, `files` are the candidates in order; otherwise they are all the dataset's files. */
export async function inferSchema(
  files: readonly StoredObject[],
  settings: DatasetSettings,
  read: SchemaReader,
): Promise<FileSchema> {
  const { schema_resolution: resolution, schema_sample_size: sampleSize } = settings;
  if (resolution === "first_file_wins") {
    for (const file of files) {
      const schema = await read(file, sampleSize);
      if (schema) return schema;
    }
    return NO_SCHEMA;
  }
  // A power of two, so that one more file seldom changes every file's sample and with it the cache key.
  const share = Math.floor(sampleSize / 2 ** Math.ceil(Math.log2(files.length)));
  const rows = Math.max(share, Math.min(LEAST_ROWS_PER_FILE, sampleSize));
  const schemas = await inParallel(files, (file) => read(file, rows));
  const inspected = files.flatMap(({ uri }, at) => (schemas[at] ? { uri, schema: schemas[at] } : []));
  if (resolution === "strict") checkSameSchemas(inspected);
  return mergeSchemas(inspected);
}
