import type { Readable } from "node:stream";
import type { JsonObject } from "../../connectors/contract/table.ts";

/** A finished query, which can be read until its session closes. Types have the language's own names. */
export interface Answer<Type extends string = string> {
  readonly columns: readonly { readonly name: string; readonly type: Type }[];
  readonly rowCount: number;
  /** The rows as JSON arrays with commas between them. */
  jsonRows(): Readable;
  profile(): JsonObject;
}
