/** Laid out here, for the eye. */
export const LAYOUTS = ["table", "records"] as const;
export const BINARY_FORMATS: readonly string[] = ["arrow", "parquet"];
/** Beside the layouts, the API's formats, whose bytes are passed on as they come. */
export const FORMATS: readonly string[] = [
  ...LAYOUTS,
  "json",
  "ndjson",
  "csv",
  "tsv",
  "txt",
  "yaml",
  ...BINARY_FORMATS,
];
