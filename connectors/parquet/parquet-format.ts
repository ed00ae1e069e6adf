import type { Settings } from "../../config/settings.ts";
import type { FileFormat, FileSource, FormatReader } from "../files/file-format.ts";
import { MetadataCache } from "./metadata/metadata-cache.ts";
import { ParquetReader } from "./parquet-reader.ts";

/** One for the whole server, since it holds the cache of footers. */
export class ParquetFormat implements FileFormat {
  readonly #cache: MetadataCache;

  constructor(settings: Settings) {
    this.#cache = new MetadataCache(settings);
  }

  open(source: FileSource): FormatReader {
    return new ParquetReader(source, this.#cache);
  }
}
