import type { DatasetSettings } from "../files/dataset-settings.ts";
import type { Layout } from "./detect-layout.ts";
import type { Field } from "./split-rows.ts";

/** Why a row does not fit its header, if it does not. Separators after its last value do no harm. */
export function widthFault(fields: readonly Field[], layout: Layout, settings: DatasetSettings): string | undefined {
  const { header, width, dialect } = layout;
  if (header === undefined || fields.length === width) return undefined;
  const counts = `the row has ${fields.length} ${fields.length === 1 ? "field" : "fields"} and the header ${width}.`;
  if (fields.length > width) {
    if (fields.slice(width).every((field) => field === null)) return undefined;
    return `${counts} A value that holds [${dialect.delimiter}] must be quoted; or else check [delimiter] and [skip_rows].`;
  }
  const onlyUnnamedMissing = header.slice(fields.length).every((name) => name.trim() === "");
  if (settings.pad_short_rows || onlyUnnamedMissing) return undefined;
  return `${counts} To fill short rows with nulls, set [pad_short_rows] to true.`;
}
