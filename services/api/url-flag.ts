import { SluiceError } from "../../connectors/contract/errors.ts";

/** A URL parameter without a value is true. */
export function isOn(parameters: ReadonlyMap<string, string>, name: string, fallback = false): boolean {
  const given = parameters.get(name) ?? `${fallback}`;
  if (["", "true", "false"].includes(given)) return given !== "false";
  throw new SluiceError("illegal_argument_exception", `[${name}] must be true or false`);
}
