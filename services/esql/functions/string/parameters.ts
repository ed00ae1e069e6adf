import { STRING } from "../../types.ts";
import type { Parameter } from "../definition.ts";

export function stringParameter(name: string, traits?: Partial<Parameter>): Parameter {
  return { name, accepts: STRING, ...traits };
}

export function integerParameter(name: string, traits?: Partial<Parameter>): Parameter {
  return { name, accepts: ["integer"], ...traits };
}
