import { SluiceError } from "../../contract/errors.ts";
import type { StoredObject } from "../../storage/object-store.ts";
import type { FileDataset } from "../dataset-definition.ts";
import type { DatasetSettings } from "../dataset-settings.ts";
import type { FileSchema } from "../file-format.ts";
import { inParallel } from "../in-parallel.ts";
import { checkSameSchemas, mergeSchemas } from "./merge-schemas.ts";

export type SchemaReader = (object: StoredObject, sampleRows: number) => Promise<FileSchema | undefined>;

const NO_SCHEMA: FileSchema = { columns: [], warnings: [] };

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
      const schema = await read(file, sampleSize).catch((error) => {
        throw files.length > 1 ? asSchemaFailure(error) : error;
      });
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

/** Says why a file was read although the query's filter may rule it out. */
function asSchemaFailure(error: unknown): unknown {
  if (!(error instanceof SluiceError) || error.type !== "external_client_exception") return error;
  const hint = "This file gives the schema; [file_order] or [file_exclusions] can choose another";
  return new SluiceError(error.type, `${error.message.replace(/\.$/, "")}. ${hint}`, { cause: error.cause });
}

/** What the first Parquet file has of the declared columns, so that a type that can never be read is refused at once. */
export async function declaredPart(
  [first]: readonly StoredObject[],
  { settings, mappings }: FileDataset,
  read: SchemaReader,
): Promise<FileSchema> {
  if (settings.format !== "parquet" || first === undefined) return NO_SCHEMA;
  const schema = await read(first, settings.schema_sample_size).catch((error) => {
    // The file may be archived or damaged, which matters only to a query that reads it.
    if (error instanceof SluiceError && error.type !== "task_cancelled_exception") return undefined;
    throw error;
  });
  const paths = new Set(mappings.columns.map(({ path }) => path));
  return { columns: schema?.columns.filter(({ name }) => paths.has(name)) ?? [], warnings: [] };
}
