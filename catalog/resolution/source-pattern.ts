import { SluiceError } from "../../connectors/contract/errors.ts";
import { resolveDateMathName } from "./date-math-name.ts";

/** One entry of a comma list: `[-][source:]name[::data]`. Both parts may hold wildcards. */
export interface SourcePattern {
  /** As written. */
  readonly text: string;
  readonly excludes: boolean;
  readonly source: string | undefined;
  readonly name: string;
}

// A date-math name may hold colons of its own.
const PATTERN = /^(?<sign>-?)(?:(?<source>[^:<]+):(?<innerSign>-?))?(?<name><.+>|[^:]+)(?:::(?<selector>[^:]+))?$/s;

export function parseSourcePattern(text: string, now: number): SourcePattern {
  const { sign, source, innerSign, name, selector = "data" } = PATTERN.exec(text)?.groups ?? {};
  if (name === undefined) {
    throw new SluiceError("illegal_argument_exception", `Invalid index name [${text}]; write name or source:name`);
  }
  if (selector !== "data") {
    throw new SluiceError(
      "illegal_argument_exception",
      `The selector [::${selector}] in [${text}] is not supported; only [::data] is`,
    );
  }
  return {
    text,
    excludes: Boolean(sign || innerSign),
    source,
    name: name.startsWith("<") && name.endsWith(">") ? resolveDateMathName(name, now) : name,
  };
}
