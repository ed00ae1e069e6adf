import type { ScalarFunction } from "../functions/definition.ts";

/** How a command such as GROK turns one string into several columns, doing the costly part once per row. */
export interface Extractor {
  /** Takes the input. Its result is opaque: one value of any SQL type, typed `unsupported`. */
  readonly match: ScalarFunction;
  /** In output order. Each `extract` takes the result of `match`, and then the input again. */
  readonly outputs: readonly { readonly name: string; readonly extract: ScalarFunction }[];
}
