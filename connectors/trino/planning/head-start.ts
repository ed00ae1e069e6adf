import type { FileScan } from "../../files/file-format.ts";
import { MAX_TOP_ROWS, TopRows } from "../../files/splits/top-rows.ts";
import { type PinnedFile, total } from "./families.ts";

/**
 * The files of a sorted limit that Sluice reads itself before it asks Trino: the most promising ones, up to `budget`
 * bytes. Sluice stops once it has the best rows, and Trino would read on. None unless statistics put a whole row group
 * of these ahead of all the other files, as they do for the times of a log.
 */
export function headStart(scan: FileScan, files: readonly PinnedFile[], budget: number): PinnedFile[] {
  const top = TopRows.of(scan);
  if (!top || top.count > MAX_TOP_ROWS) return [];
  const ranked = top.bestFirst(files, ({ keys }) => top.bestFirst(keys, (key) => key)[0]);
  let left = budget;
  const end = ranked.findIndex(({ bytes }) => {
    left -= bytes;
    return left < 0;
  });
  const next = ranked[end];
  if (!next) return [];
  const head = ranked.slice(0, end);
  const isAhead = head.some(({ keys }) => keys.some((key) => next.keys.every((other) => top.isAhead(key, other))));
  return isAhead && total(head, "keptRows") >= top.count ? head : [];
}
