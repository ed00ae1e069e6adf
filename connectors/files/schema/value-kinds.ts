import type { ColumnType } from "../../contract/column.ts";
import { compileDateFormat } from "../../values/dates/date-format.ts";
import { floorNanos, INSTANT_TYPES, type InstantType, instantScalar } from "../../values/dates/instant.ts";
import { parseIsoInstant } from "../../values/dates/iso.ts";
import { parseIp } from "../../values/ip.ts";
import { PLACEHOLDER, shown } from "../conversion/describe-bad-value.ts";
import { groupedNumberPattern } from "../conversion/number-from-text.ts";
import type { DatasetSettings } from "../dataset-settings.ts";
import type { FileColumn, StoredColumn } from "../file-format.ts";

/** Text that stays text, although a setting or another source could make something else of it. */
export type Doubt =
  "code" | "unsigned_long" | "huge_number" | "separated_number" | "amount" | "local_date" | "placeholder" | "ip";

/** An instant outside the range of `date_nanos` is far off. */
export type ValueKind =
  "blank" | "boolean" | "integer" | "long" | "double" | "keyword" | InstantType | `far_${InstantType}` | Doubt;

/** The type that text of each kind spells. The other kinds are just text. */
export const SPELLED_TYPES: Readonly<Partial<Record<ValueKind, ColumnType>>> = {
  blank: "null",
  boolean: "boolean",
  integer: "integer",
  long: "long",
  unsigned_long: "unsigned_long",
  double: "double",
  date: "date",
  date_micros: "date_micros",
  date_nanos: "date_nanos",
  far_date: "date",
  far_date_micros: "date_micros",
  far_date_nanos: "date_micros",
  ip: "ip",
};

const ISO_DATE = /^\d{4}-\d\d-\d\d(?:$|[T ]\d)/;
/** As in `2024-03-15 10:00:00 IST`, `2024-3-5 9:00` and `15/Mar/2024:10:00:00 +0000`. */
const NEARLY_ISO =
  /^(?:\d{4}-\d\d?-\d\d?|\d\d\/[A-Z][a-z]{2}\/\d{4})(?:[T :]\d\d?:\d\d[\d:.,]*(?: ?[+-][\d:]+)?(?: [A-Z]{2,4})?)?$/;
const LOCAL_DATE =
  /^(?:\d\d?([/.-])\d\d?\1(?:\d\d|\d{4})|\d{4}([/.])\d\d?\2\d\d?|\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})(?:,? \d\d?:\d\d.*)?$/i;
/** As in `$9.50`, `-€1,200`, `(£3)`, `9,50 €`, `USD 5` and `12%`. */
const AMOUNT =
  /^[(+-]?(?:(?:\p{Sc}|USD|EUR|GBP|CHF|JPY|R\$) ?-?\d[\d.,' ]*|\d[\d.,' ]*\s?(?:\p{Sc}|%|USD|EUR|GBP|CHF|JPY))\)?$/u;
const NUMBER =
  /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?$|^[+-]?\d(?:\.\d+)?e[+-]?[012]\d\d$|^(?:NaN|[+-]?Inf(?:inity)?)$/i;
/** Postal codes and the like keep their zeros, and telephone numbers their plus. */
const CODE = /^0\d+$|^\+\d{7,}$/;
const GROUPED = {
  ".": new RegExp(`^${groupedNumberPattern(".")}$`),
  ",": new RegExp(`^${groupedNumberPattern(",")}$`),
};

/** Tells what a value without padding could be read as. */
export function kindReader(
  { datetime_format, decimal_separator: separator }: Partial<DatasetSettings>,
  format = datetime_format,
): (value: string) => ValueKind {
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
    if (AMOUNT.test(value)) return "amount";
    const kind = dateKind(value);
    return kind === "keyword" && /^[\da-f:.]{2,45}$/i.test(value) && parseIp(value) ? "ip" : kind;
  };
}

/** `digits` has an optional sign and no leading zero. */
export function wholeNumberKind(digits: string): ValueKind {
  if (digits.length < 10) return "integer";
  if (digits.length > 21) return "huge_number";
  const value = BigInt(digits);
  if (BigInt.asIntN(32, value) === value) return "integer";
  if (BigInt.asIntN(64, value) === value) return "long";
  return BigInt.asUintN(64, value) === value ? "unsigned_long" : "huge_number";
}

/** For the text of a date in any format. With a time as well, it would have more digits. */
export function lacksTime(date: string): boolean {
  return !date.includes(":") && date.replace(/\D/g, "").length <= "yyyyMMdd".length;
}

/** Tells dates from other text. */
function dateKindReader(format: string | undefined): (value: string) => ValueKind {
  const compiled = format === undefined ? undefined : compileDateFormat(format);
  return (value) => {
    // A number is never taken for a date, even if the format would read it.
    if (/^[+-]?[\d.]*$/.test(value) && !LOCAL_DATE.test(value)) return "keyword";
    const iso = !compiled && ISO_DATE.test(value) ? parseIsoInstant(value, "UTC", { blankForT: true }) : undefined;
    const nanos = compiled?.parse(value) ?? iso;
    if (nanos === undefined) {
      const isOtherDate = LOCAL_DATE.test(value) || NEARLY_ISO.test(value) || (compiled && ISO_DATE.test(value));
      return isOtherDate ? "local_date" : "keyword";
    }
    const type = INSTANT_TYPES.find((each) => floorNanos(nanos, each) === nanos) as InstantType;
    return instantScalar(nanos, "date_nanos") === undefined ? `far_${type}` : type;
  };
}

export const CUTS_NANOS = "No type has nanoseconds outside 1677 to 2262, so digits below a microsecond are dropped.";
export const ROUNDS_LONGS =
  "Doubles lose precision past 2^53; to keep every digit, declare it as [keyword] in [mappings].";

/** Tells what a value that did not convert to its column's inferred type says of that column. */
export function spellingReader(settings: DatasetSettings): (value: string, stored: StoredColumn) => FileColumn {
  const readers = new Map<string | undefined, (value: string) => ValueKind>();
  return (value, { path: name, column, format }) => {
    const kindOf = readers.get(format) ?? kindReader(settings, format);
    readers.set(format, kindOf);
    const kind = kindOf(value.trim());
    const found: FileColumn = { name, type: "keyword", spells: SPELLED_TYPES[kind], farOff: kind.startsWith("far_") };
    const holds = `Column [${column.name}] holds ${shown(value)}.`;
    if (kind === "far_date_nanos") return { ...found, rounds: true, warning: `${holds} ${CUTS_NANOS}` };
    const isRounded = column.type === "double" && ["long", "unsigned_long", "huge_number"].includes(kind);
    return isRounded ? { ...found, spells: "double", rounds: true, warning: `${holds} ${ROUNDS_LONGS}` } : found;
  };
}
