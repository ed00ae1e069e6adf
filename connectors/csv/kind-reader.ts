import { PLACEHOLDER } from "../files/conversion/describe-bad-value.ts";
import { groupedNumberPattern } from "../files/conversion/number-from-text.ts";
import type { DatasetSettings } from "../files/dataset-settings.ts";
import { dateKindReader, type ValueKind, wholeNumberKind } from "../text/type-tally.ts";

const NUMBER =
  /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?$|^[+-]?\d(?:\.\d+)?e[+-]?[012]\d\d$|^(?:NaN|[+-]?Inf(?:inity)?)$/i;
/** Postal codes and the like keep their zeros, and telephone numbers their plus. */
const CODE = /^0\d+$|^\+\d{7,}$/;
const GROUPED = {
  ".": new RegExp(`^${groupedNumberPattern(".")}$`),
  ",": new RegExp(`^${groupedNumberPattern(",")}$`),
};

/** Tells what a value without padding could be read as. */
export function kindReader({
  datetime_format: format,
  decimal_separator: separator,
}: DatasetSettings): (value: string) => ValueKind {
  const dateKind = dateKindReader(format);
  return (value) => {
    if (CODE.test(value)) return "code";
    let number = value;
    if (separator !== undefined && /\d/.test(value)) {
      number = GROUPED[separator].test(value)
        ? value.replace(/[^\de+-]/gi, (mark) => (mark === separator ? "." : ""))
        : "";
    }
    if (NUMBER.test(number)) {
      if (/^0\d/.test(number)) return "code";
      return /^[+-]?\d+$/.test(number) ? wholeNumberKind(number) : "double";
    }
    if (/^(?:true|false)$/i.test(value)) return "boolean";
    if (PLACEHOLDER.test(value)) return "placeholder";
    if (/\d/.test(value) && (GROUPED[","].test(value) || GROUPED["."].test(value))) return "separated_number";
    return dateKind(value);
  };
}
