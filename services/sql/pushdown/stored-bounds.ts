import type { Column } from "../../../connectors/contract/column.ts";
import { ALWAYS, type Predicate } from "../../../connectors/contract/predicate.ts";
import type { Test } from "./conditions.ts";

export function storedBounds(_test: Test, _column: Column): Predicate {
  return ALWAYS;
}
