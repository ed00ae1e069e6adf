import type { Settings } from "../../config/settings.ts";
import type { FileFormat, FileSource, FormatReader } from "../files/file-format.ts";
import { TextReader } from "../text/text-reader.ts";
import { CsvFiles } from "./csv-files.ts";
import { CsvScan } from "./csv-scan.ts";
import { inferSchema } from "./infer-schema.ts";

/** CSV and TSV. */
export class CsvFormat implements FileFormat {
  readonly #limits: Settings["limits"];

  constructor(settings: Settings) {
    this.#limits = settings.limits;
  }

  open(source: FileSource): FormatReader {
    const files = new CsvFiles();
    return new TextReader(source, this.#limits, {
      async readSchema(file, sampleRows) {
        const opened = await files.open(file);
        return opened && inferSchema(opened, file, sampleRows);
      },
      scan: (columns, schema) => new CsvScan(source, files, columns, schema),
    });
  }
}
