import { SQL_TYPES } from "../../../../connectors/contract/column.ts";
import { type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import type { WHOLE } from "../../types.ts";
import type { CallContext, Operand } from "../definition.ts";
import { arithmeticException, orFail } from "./failures.ts";

export type WholeType = (typeof WHOLE)[number];

/** The value in a type with room for the sum, difference or negation of any two of its kind. */
export function widened({ sql: value, type }: Operand): Sql {
  return sql`CAST(${value} AS ${type === "integer" ? sql`BIGINT` : sql`HUGEINT`})`;
}

/** A result worked out in a wider type, brought back to the call's own. Overflow gives null and a warning. */
export function narrowedOrFail(wide: Sql, operands: readonly Operand[], context: CallContext): Sql {
  const type = context.type as WholeType;
  const failure = context.fail(arithmeticException`${text(type)} overflow`);
  return orFail(sql`TRY_CAST(${wide} AS ${SQL_TYPES[type]})`, operands, failure);
}

export function asDouble({ sql: value, type }: Operand): Sql {
  return type === "double" ? value : sql`CAST(${value} AS DOUBLE)`;
}
