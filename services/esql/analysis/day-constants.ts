import { fixedOffset } from "../../../connectors/values/dates/zone.ts";
import { isDayText, midnightOf, seenDaysWarning } from "../../language/days.ts";
import type { FunctionDefinition } from "../functions/definition.ts";
import { type Expression, literal } from "../plan/expression.ts";
import type { Span } from "../syntax/ast.ts";
import type { Analysis } from "./analysis.ts";
import { isStringConstant } from "./string-constants.ts";

/**
 * The text that a column is to be compared with. A day has no zone, so beside a column of days it stands for the
 * instant that the column has for it. If the column may also hold times, the text stays and the user is told.
 */
export function besideColumn(text: string, column: Expression, span: Span, analysis: Analysis): string {
  const { timeZone } = analysis.input.settings;
  if (column.kind !== "reference" || !isDayText(text) || fixedOffset(timeZone) === 0) return text;
  const { days, label } = column.attribute;
  if (days === "seen") analysis.warn(span, seenDaysWarning(label, timeZone, 'Write a day as "2025-01-31T00:00:00Z"'));
  return days === "known" ? midnightOf(text) : text;
}

/** The arguments of a call, with `besideColumn` applied if the call tests one column against constants. */
export function withDayConstants(
  { name, returns }: FunctionDefinition,
  args: readonly Expression[],
  span: Span,
  analysis: Analysis,
): readonly Expression[] {
  const [column, other] = args.filter(({ kind }) => kind !== "literal");
  const isTest = returns === "boolean" || name === "MATCH" || name === ":";
  if (!isTest || other || column?.kind !== "reference" || !column.attribute.days) return args;
  const read = (text: unknown): string => besideColumn(text as string, column, span, analysis);
  return args.map((each) => {
    if (!isStringConstant(each)) return each;
    return literal(each.type, Array.isArray(each.constant) ? each.constant.map(read) : read(each.constant));
  });
}
