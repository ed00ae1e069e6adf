import type { ScalarFunction } from "./definition.ts";
import { caseFunctions } from "./string/change-case.ts";
import { encodingFunctions } from "./string/encodings.ts";
import { inspectingFunctions } from "./string/inspect.ts";
import { jsonExtract } from "./string/json-extract.ts";
import { replace } from "./string/replace.ts";
import { reshapingFunctions } from "./string/reshape.ts";

export const stringFunctions: readonly ScalarFunction[] = [
  ...inspectingFunctions,
  ...reshapingFunctions,
  ...caseFunctions,
  ...encodingFunctions,
  replace,
  jsonExtract,
];
