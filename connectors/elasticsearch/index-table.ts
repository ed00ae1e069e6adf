import type { Column } from "../contract/column.ts";
import type { Scan, ScanRequest, SourceProfile, Table } from "../contract/table.ts";
import { IndexScan } from "./index-scan.ts";
import { INDEX_METADATA } from "./mapping/schema.ts";
import { Searcher, type SearcherParts } from "./reading/searcher.ts";

/** Some indices with one schema, as one query sees them. */
export class IndexTable implements Table {
  readonly name: string;
  readonly class = "index";
  readonly columns: readonly Column[];
  readonly metadata = INDEX_METADATA;
  readonly searchable = true;
  readonly #searcher: Searcher;
  #scans = 0;

  constructor(name: string, parts: SearcherParts) {
    this.name = name;
    this.columns = [...parts.schema.fields].map(([column, { type }]) => ({ role: "data", name: column, type }));
    this.#searcher = new Searcher(name, parts);
  }

  scan(request: ScanRequest): Scan {
    const mayBeRepeated = request.keyFilters.length > 0 || (request.expectedRows !== undefined && !request.limit);
    if (++this.#scans > 1 || mayBeRepeated) this.#searcher.shared = true;
    return new IndexScan(request, this.#searcher);
  }

  profile(): SourceProfile {
    return this.#searcher.profile();
  }
}
