import type { Literal, LiteralType } from "./ast.ts";

export type LiteralValue = Literal["values"][number];
export type TypedValues = Pick<Literal, "type" | "values">;

export const NULL_VALUE: TypedValues = { type: "null", values: [] };

const WHOLE_RANGES: readonly (readonly [LiteralType, bigint, bigint])[] = [
  ["integer", -(2n ** 31n), 2n ** 31n],
  ["long", -(2n ** 63n), 2n ** 63n],
  ["unsigned_long", 0n, 2n ** 64n],
];

/** Gives one or more values the narrowest type that holds them all. Undefined if they are of different kinds. */
export function typeValues(values: readonly LiteralValue[]): TypedValues | undefined {
  if (values.every((value) => typeof value === "string")) return { type: "keyword", values };
  if (values.every((value) => typeof value === "boolean")) return { type: "boolean", values };
  if (!values.every((value) => typeof value === "bigint" || typeof value === "number")) return undefined;
  const whole = WHOLE_RANGES.find(([, least, beyond]) =>
    values.every((value) => typeof value === "bigint" && value >= least && value < beyond),
  );
  return whole ? { type: whole[0], values } : { type: "double", values: values.map(Number) };
}
