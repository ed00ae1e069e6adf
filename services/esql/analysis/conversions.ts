import type { FunctionDefinition } from "../functions/definition.ts";
import { FUNCTIONS_BY_NAME } from "../functions/table.ts";
import type { EsqlType } from "../types.ts";

const CONVERSIONS: readonly (readonly [EsqlType, string, ...string[]])[] = [
  ["boolean", "TO_BOOLEAN", "bool"],
  ["integer", "TO_INTEGER", "int"],
  ["long", "TO_LONG"],
  ["unsigned_long", "TO_UNSIGNED_LONG"],
  ["double", "TO_DOUBLE"],
  ["keyword", "TO_STRING", "string"],
  ["text", "TO_TEXT"],
  ["date", "TO_DATETIME", "datetime"],
  ["date_nanos", "TO_DATE_NANOS"],
  ["ip", "TO_IP"],
  ["version", "TO_VERSION"],
  ["dense_vector", "TO_DENSE_VECTOR"],
  ["date_period", "TO_DATEPERIOD"],
  ["time_duration", "TO_TIMEDURATION"],
];

/** The function behind `::name`, by every name that a type has. */
export const CASTS: ReadonlyMap<string, FunctionDefinition> = new Map(
  CONVERSIONS.flatMap(([type, conversion, ...aliases]) =>
    [type, ...aliases].map((name) => [name, FUNCTIONS_BY_NAME.get(conversion) as FunctionDefinition] as const),
  ),
);
