import type { JsonObject } from "../../contract/table.ts";
import type { StoredObject } from "../../storage/object-store.ts";
import type { RowGroup } from "../metadata/footer.ts";

const REASONS = ["statistics", "bloom_filter", "page_index", "filter_columns", "sort_order", "limit"] as const;

/** Why a row group was skipped, or how it was used. */
export type Fate = (typeof REASONS)[number] | "read" | "answered";

/** What became of the row groups of the files that a query got to. */
export class Tally {
  footersRead = 0;
  pagesSkipped = 0;
  wholeObjects = 0;
  readonly #fates = new Map<string, Map<number, Fate>>();

  /** A later fate replaces an earlier one, except that a row group of which any part was read stays read. */
  note({ uri }: StoredObject, { firstRow }: Pick<RowGroup, "firstRow">, fate: Fate): void {
    const ofFile = this.#fates.get(uri) ?? new Map<number, Fate>();
    if (ofFile.get(firstRow) !== "read") this.#fates.set(uri, ofFile.set(firstRow, fate));
  }

  toJson(): JsonObject {
    const fates = [...this.#fates.values()].flatMap((ofFile) => [...ofFile.values()]);
    const count = (fate: Fate): number => fates.filter((each) => each === fate).length;
    return {
      row_groups: { kept: count("read") + count("answered"), total: fates.length },
      row_groups_skipped_by: Object.fromEntries(REASONS.filter(count).map((reason) => [reason, count(reason)])),
      row_groups_answered_by_footers: count("answered"),
      pages_skipped: this.pagesSkipped,
      footers_read: this.footersRead,
      whole_objects_read: this.wholeObjects,
    };
  }
}
