import type { Column, Search } from "../../../connectors/contract/column.ts";
import { formatIsoInstant } from "../../../connectors/contract/dates/iso.ts";
import { formatIp } from "../../../connectors/contract/values/ip.ts";
import { epochNanosOf } from "../functions/date/instant-operand.ts";
import { matchOptions } from "../functions/full-text.ts";
import type { Call, Expression } from "../plan/expression.ts";
import { INSTANT, isOneOf, type OptionMap } from "../types.ts";

/** A MATCH as a cluster takes it. */
export function searchOf({ args }: Call, field: Column): Search | undefined {
  const [, query, options] = args as [Expression, Expression, Expression?];
  if (query.constant === null) return undefined;
  return {
    kind: "match",
    field: field.name,
    query: queryText(query),
    options: options ? matchOptions(options.constant as OptionMap) : {},
  };
}

function queryText({ type, constant }: Expression): string {
  if (constant instanceof Uint8Array) return formatIp(constant);
  return isOneOf(type, INSTANT) ? formatIsoInstant(epochNanosOf(constant as bigint, type), type) : String(constant);
}
