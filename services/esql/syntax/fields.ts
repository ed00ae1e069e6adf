import type { AggregateField, Field } from "./ast.ts";
import type { Cursor } from "./cursor.ts";
import { parseExpression } from "./expressions.ts";

/** `[name =] expression, …` */
export function parseFields(cursor: Cursor): Field[] {
  return cursor.separatedBy(",", parseField);
}

function parseField(cursor: Cursor): Field {
  const { start } = cursor;
  const first = parseExpression(cursor);
  const isNamed = first.kind === "name" && first.span.start === start && cursor.accept("=");
  const expression = isNamed ? parseExpression(cursor) : first;
  return { name: isNamed ? first : undefined, expression, span: cursor.spanFrom(start) };
}

export function parseAggregateField(cursor: Cursor): AggregateField {
  const field = parseField(cursor);
  const filter = cursor.accept("WHERE") ? parseExpression(cursor) : undefined;
  return { ...field, filter, span: cursor.spanFrom(field.span.start) };
}
