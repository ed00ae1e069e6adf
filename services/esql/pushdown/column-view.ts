import type { ColumnType } from "../../../connectors/contract/column.ts";
import { MAX_MILLIS, MAX_NANOS, NANOS_PER_MILLI } from "../../../connectors/contract/dates/instant.ts";
import type { Scalar } from "../../../connectors/contract/scalar.ts";
import { WHOLE_RANGES } from "../functions/numeric/whole.ts";
import { type Attribute, type Expression, isCall } from "../plan/expression.ts";
import { type EsqlType, isOneOf, STRING } from "../types.ts";

export interface WholeRange {
  readonly least: bigint;
  readonly greatest: bigint;
}

/** An expression that is a column, perhaps widened in a way that keeps its order. */
export interface ColumnView {
  readonly attribute: Attribute;
  /** Whether two values of the column can become one, as longs past 2^53 do in a double. */
  readonly rounds: boolean;
  /** Set if values of the column outside this range become null. */
  readonly within?: WholeRange;
}

export const DATES_IN_NANOS: WholeRange = { least: 0n, greatest: MAX_NANOS / NANOS_PER_MILLI };

export function columnView(expression: Expression): ColumnView | undefined {
  if (expression.kind === "reference") return { attribute: expression.attribute, rounds: false };
  const [inner, base] = expression.kind === "call" ? expression.args : [];
  const view = inner && !base && isWidening(expression, inner.type) ? columnView(inner) : undefined;
  if (!view || inner?.type === expression.type) return view;
  if (expression.type === "date_nanos") return { ...view, within: DATES_IN_NANOS };
  return { ...view, rounds: view.rounds || (expression.type === "double" && view.attribute.type === "long") };
}

/** A view that keeps different values apart, as long as they lie `within` its range. */
export function faithfulView(expression: Expression): ColumnView | undefined {
  const view = columnView(expression);
  return view?.rounds ? undefined : view;
}

function isWidening(expression: Expression, from: EsqlType): boolean {
  if (isCall(expression, "TO_STRING", "TO_TEXT")) return isOneOf(from, STRING);
  if (isCall(expression, "TO_LONG")) return from === "integer" || from === "long";
  if (isCall(expression, "TO_DOUBLE")) return from === "integer" || from === "long" || from === "double";
  if (isCall(expression, "TO_DATE_NANOS")) return from === "date" || from === "date_nanos";
  return isCall(expression, "TO_INTEGER", "TO_DATETIME", "TO_IP", "TO_BOOLEAN") && from === expression.type;
}

export function rangeOf(type: ColumnType): WholeRange | undefined {
  if (type === "date") return { least: -BigInt(MAX_MILLIS), greatest: BigInt(MAX_MILLIS) };
  if (type === "date_nanos") return { least: -MAX_NANOS, greatest: MAX_NANOS };
  return type === "integer" || type === "long" || type === "unsigned_long" ? WHOLE_RANGES[type] : undefined;
}

/** The whole numbers of a column's type on either side of a value of a wider type. They are equal if it is one. */
export function neighbours(
  value: Scalar,
  from: EsqlType,
  to: ColumnType,
): { floor: bigint; ceiling: bigint } | undefined {
  if (typeof value === "number") {
    return Number.isFinite(value) ? { floor: BigInt(Math.floor(value)), ceiling: BigInt(Math.ceil(value)) } : undefined;
  }
  if (typeof value !== "bigint") return undefined;
  if (from === "date" && to === "date_nanos")
    return { floor: value * NANOS_PER_MILLI, ceiling: value * NANOS_PER_MILLI };
  if (from !== "date_nanos" || to !== "date") return { floor: value, ceiling: value };
  const rest = ((value % NANOS_PER_MILLI) + NANOS_PER_MILLI) % NANOS_PER_MILLI;
  const floor = (value - rest) / NANOS_PER_MILLI;
  return { floor, ceiling: rest === 0n ? floor : floor + 1n };
}

/** The value of a column's type that equals a value of a wider type, if there is one. */
export function narrowed(value: Scalar, from: EsqlType, to: ColumnType): Scalar | undefined {
  const range = rangeOf(to);
  if (!range) return value;
  const near = neighbours(value, from, to);
  return near && near.floor === near.ceiling && near.floor >= range.least && near.floor <= range.greatest
    ? near.floor
    : undefined;
}
