import type { Settings } from "../../config/settings.ts";
import { type ErrorType, SluiceError } from "../../connectors/contract/errors.ts";
import type { Failure, Planner } from "./planner.ts";
import type { InternalNames } from "./sources/internal-names.ts";
import { originalLocation, problemAt } from "./syntax/problems.ts";
import { READ_ONLY } from "./syntax/sandbox.ts";
import type { Node } from "./syntax/tree.ts";

const CAUSED_BY_THE_QUERY =
  /^(?:Binder|Catalog|Conversion|Decimal|Divide by Zero|Invalid Input|Invalid type|Mismatch Type|Not implemented|Out of Range|Parser|Syntax) Error: /;

/** DuckDB ends a message with the statement around the fault, and carets under it. */
const QUOTED_LINE = /\n\n(LINE \d+: .*)\n( *)(\^+)$/;

/** Advice that a statement here cannot follow. */
const CHANGE_A_SETTING = /(?:, or SET \w+=[^.]*(?=\.)|\s*Use "SET [^"]*"[^.]*\.)/g;

export function parseError(query: string, { error_type, error_message, position }: Failure): SluiceError {
  const at = position === undefined ? undefined : Number(position);
  const problem = (message: string): SluiceError =>
    problemAt(query, at, message.replace(CHANGE_A_SETTING, ""), "parsing_exception");
  if (error_message.includes("cannot have two aliases"))
    return problem(`${error_message}. Write a name with a colon in quotes: "source:index"`);
  if (error_type !== "not implemented" || !error_message.includes("serialized")) return problem(error_message);
  return problem(
    /\bpivot/i.test(query) ? `${READ_ONLY}. A PIVOT must list its columns: ON year IN (2024, 2025)` : READ_ONLY,
  );
}

/** Tells of DuckDB's errors in the user's terms, although DuckDB saw only the rewritten statement. */
export class StatementErrors {
  readonly #query: string;
  readonly #tree: Node;
  readonly #printed: string;
  readonly #names: InternalNames;
  readonly #planner: Planner;

  /** `printed` is DuckDB's print of `tree`, whose locations are those in `query`. */
  constructor(query: string, tree: Node, printed: string, names: InternalNames, planner: Planner) {
    this.#query = query;
    this.#tree = tree;
    this.#printed = printed;
    this.#names = names;
    this.#planner = planner;
  }

  /** The error to throw in place of one from DuckDB. One that is not about the query is left as it is. */
  async explain(error: unknown, type: ErrorType, { data_dir, local_roots }: Settings): Promise<unknown> {
    if (error instanceof SluiceError || !(error instanceof Error)) return error;
    const raw = error.message.replace(/^Failed to \w+ \w+: /, "");
    if (!CAUSED_BY_THE_QUERY.test(raw)) return error;
    const message = raw.replace(QUOTED_LINE, "").replace(CAUSED_BY_THE_QUERY, "");
    // A file of a dataset is named by its URI, which is no secret.
    const withoutUris = message.replace(/\[file:[^\]]*\]/g, "");
    const namesPath = (folder: string): boolean =>
      folder.length > 1 && withoutUris.includes(folder) && !this.#query.includes(folder);
    if ([data_dir, ...local_roots].some(namesPath)) return error;
    return this.problem(message, this.#offsetOfQuote(raw), type);
  }

  /** `offset` counts bytes of the print. */
  async problem(message: string, offset: number | undefined, type: ErrorType): Promise<SluiceError> {
    const reparsed = await this.#planner.parse(this.#printed);
    const [tree] = "error" in reparsed ? [] : reparsed;
    const at = tree && offset !== undefined ? originalLocation(this.#tree, tree, offset) : undefined;
    return problemAt(
      this.#query,
      at,
      this.#names
        .hideIn(message)
        .replace(CHANGE_A_SETTING, "")
        .trim()
        .replace(/\s*\n\s*/g, "\n"),
      type,
    );
  }

  /** Finds the longest stretch of the quoted line, from its first caret on, that the print has too. */
  #offsetOfQuote(message: string): number | undefined {
    const [, line, indent, carets] = QUOTED_LINE.exec(message) ?? [];
    if (line === undefined || indent === undefined || carets === undefined) return undefined;
    for (let end = line.length; end >= Math.min(indent.length + carets.length, line.length - "...".length); end--) {
      const found = this.#printed.indexOf(line.slice(indent.length, end));
      if (found >= 0) return Buffer.byteLength(this.#printed.slice(0, found));
    }
    return undefined;
  }
}
