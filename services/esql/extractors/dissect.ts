// PLACEHOLDER from LEAD, uncommitted: SYNTAX, overwrite this file.
import type { Extractor } from "./extractor.ts";
export function dissect(..._: unknown[]): Extractor {
  throw new Error("not written yet");
}
