import type { JsonObject } from "../../contract/table.ts";

/** What a query's scans of one dataset skipped, over the files that they got to. */
export class Tally {
  footersRead = 0;
  rowGroups = 0;
  readonly skippedBy = { statistics: 0, bloom_filters: 0, page_indexes: 0, filter_columns: 0 };
  pagesSkipped = 0;
  wholeObjects = 0;

  rowGroupsJson(): JsonObject {
    const skipped = Object.values(this.skippedBy).reduce((total, count) => total + count);
    return { kept: this.rowGroups - skipped, total: this.rowGroups };
  }

  toJson(): JsonObject {
    return {
      row_groups: this.rowGroupsJson(),
      row_groups_skipped_by: { ...this.skippedBy },
      pages_skipped: this.pagesSkipped,
      footers_read: this.footersRead,
      whole_objects_read: this.wholeObjects,
    };
  }
}
