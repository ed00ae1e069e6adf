import type { ErrorPolicy } from "../../files/conversion/error-policy.ts";
import type { FileScan, FileSource } from "../../files/file-format.ts";
import type { Layout } from "../columns/layout.ts";
import { type ParquetFile, unreadable } from "../parquet-file.ts";

const MAX_NAMED_COLUMNS = 5;

/** Reports how each file's schema differs from the dataset's. */
export class DriftCheck {
  readonly #source: FileSource;
  readonly #scan: FileScan;
  readonly #policy: ErrorPolicy;
  readonly #seen = new Set<Layout>();
  readonly #reported = new Set<string>();

  constructor(source: FileSource, scan: FileScan, policy: ErrorPolicy) {
    this.#source = source;
    this.#scan = scan;
    this.#policy = policy;
  }

  /** Whether the file's rows are to be read. All count as read, so that pruning never raises the ratio of errors. */
  admits(file: ParquetFile, layout: Layout): boolean {
    const { rows } = file.footer;
    if (rows === 0) return false;
    if (!this.#seen.has(layout)) this.#checkSchema(file, layout);
    this.#seen.add(layout);
    const problems = layout.unconvertible.map(({ stored, field }) => ({
      place: `[${file.object.uri}], every row`,
      cause: `column [${stored.column.name}] is of type [${field.type}] here, which cannot be read as [${stored.column.type}]. To read it, declare the column as [keyword] in [mappings].`,
      scope: "value" as const,
    }));
    this.#policy.record(rows, problems.length > 0 ? rows : 0, problems);
    return problems.length === 0 || !this.#policy.skipsRows;
  }

  #checkSchema({ object }: ParquetFile, layout: Layout): void {
    const { dataset, context } = this.#source;
    for (const { stored, instant } of layout.readings.values()) {
      if (!instant || stored.format === undefined) continue;
      const cause = `column [${stored.column.name}] already holds instants, so remove its [format] from [mappings]`;
      throw unreadable(dataset, object, cause);
    }

    const missing = this.#unreported(layout.missing.filter(({ declared }) => declared).map(({ path }) => path));
    if (missing) {
      context.warn(`In dataset [${dataset}], [${object.uri}] lacks the declared ${missing}; it reads as null there.`);
    }
    if (!this.#scan.warnOfExtraColumns) return;
    const known = new Set([...this.#scan.schema.map(({ path }) => path), ...(this.#scan.hiddenColumns ?? [])]);
    const extra = this.#unreported([...layout.schema.fields.keys()].filter((name) => !known.has(name)));
    if (extra) {
      context.warn(
        `In dataset [${dataset}], [${object.uri}] has the ${extra}, which the first file lacks. To read every file's columns, set [schema_resolution] to [union_by_name].`,
      );
    }
  }

  /** Words the names that no earlier file was reported for. */
  #unreported(names: readonly string[]): string | undefined {
    const fresh = names.filter((name) => !this.#reported.has(name));
    for (const name of fresh) this.#reported.add(name);
    if (fresh.length === 0) return undefined;
    const more = fresh.length > MAX_NAMED_COLUMNS ? ` and ${fresh.length - MAX_NAMED_COLUMNS} more` : "";
    return `${fresh.length === 1 ? "column" : "columns"} [${fresh.slice(0, MAX_NAMED_COLUMNS).join(", ")}]${more}`;
  }
}
