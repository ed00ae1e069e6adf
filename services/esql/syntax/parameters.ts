import { SluiceError } from "../../../connectors/contract/errors.ts";
import { isObject } from "../../../connectors/contract/json.ts";
import { type LiteralValue, NULL_VALUE, type TypedValues, typeValues } from "./literal-values.ts";

export type QueryParameter =
  ({ readonly kind: "value" } & TypedValues) | { readonly kind: "identifier" | "pattern"; readonly text: string };

export interface QueryParameters {
  /** Every entry, named or not, in the order given. */
  readonly inOrder: readonly QueryParameter[];
  readonly byName: ReadonlyMap<string, QueryParameter>;
}

export const NO_PARAMETERS: QueryParameters = { inOrder: [], byName: new Map() };

class BadParameter extends Error {}

/**
 * Checks a request's `params`, in which whole numbers are `bigint`.
 *
 *     readParameters([{ status: 500n }, { field: { identifier: "host" } }])
 */
export function readParameters(raw: unknown): QueryParameters {
  if (raw === undefined || raw === null) return NO_PARAMETERS;
  if (!Array.isArray(raw)) throw failure(['[params] must be an array, such as [1, "a"] or [{"name": 1}]']);
  const inOrder: QueryParameter[] = [];
  const byName = new Map<string, QueryParameter>();
  const problems: string[] = [];
  for (const [at, entry] of raw.entries()) {
    try {
      const [name, parameter] = isObject(entry) ? readNamed(entry) : [undefined, readValue(entry)];
      if (name !== undefined) byName.set(name, parameter);
      inOrder.push(parameter);
    } catch (error) {
      if (!(error instanceof BadParameter)) throw error;
      problems.push(`entry ${at + 1}: ${error.message}`);
    }
  }
  if (raw.some(isObject) && !raw.every(isObject)) {
    problems.push("Params cannot contain both named and unnamed parameters");
  }
  if (problems.length > 0) throw failure(problems);
  return { inOrder, byName };
}

function failure(problems: readonly string[]): SluiceError {
  return new SluiceError("x_content_parse_exception", `Failed to parse params: ${problems.slice(0, 10).join("; ")}`);
}

function onlyEntry(object: object, problem: string): [string, unknown] {
  const [first, ...others] = Object.entries(object);
  if (!first || others.length > 0) throw new BadParameter(problem);
  return first;
}

function readNamed(entry: object): [string, QueryParameter] {
  const [name, given] = onlyEntry(entry, "a named parameter is an object with exactly one key");
  if (!/^[A-Za-z_]\w*$/.test(name)) {
    throw new BadParameter(
      `[${name}] is not a valid parameter name; start with a letter or _, and use only letters, digits and _`,
    );
  }
  return [name, isObject(given) ? readClassified(name, given) : readValue(given)];
}

function readClassified(name: string, given: object): QueryParameter {
  const expected = `[${name}] must have exactly one of the keys [value], [identifier] and [pattern]`;
  const [key, content] = onlyEntry(given, expected);
  const kind = key.toLowerCase();
  if (kind === "value") return readValue(content);
  if (kind !== "identifier" && kind !== "pattern") throw new BadParameter(expected);
  if (typeof content !== "string" || content === "") {
    throw new BadParameter(`the ${kind} [${name}] must be a string that is not empty`);
  }
  if (kind === "pattern" && !content.includes("*")) throw new BadParameter(`the pattern [${name}] must contain *`);
  return { kind, text: content };
}

function readValue(given: unknown): QueryParameter {
  const values: unknown[] = Array.isArray(given) ? given : [given];
  if (given === null || values.length === 0) return { kind: "value", ...NULL_VALUE };
  const typed = values.every(isLiteralValue) ? typeValues(values) : undefined;
  if (!typed) {
    throw new BadParameter("a value is a string, number, boolean or null, or a list of one kind without nulls");
  }
  if (typed.values.some((value) => typeof value === "number" && !Number.isFinite(value))) {
    throw new BadParameter("the number is too large for a double");
  }
  return { kind: "value", ...typed };
}

function isLiteralValue(value: unknown): value is LiteralValue {
  return ["string", "boolean", "bigint", "number"].includes(typeof value);
}
