import type { ColumnType, Scalar } from "../../contract/column.ts";
import { compileDateFormat } from "../../values/dates/date-format.ts";
import { DAY, instantScalar, NANOS_PER_MILLI } from "../../values/dates/instant.ts";
import { parseIsoInstant } from "../../values/dates/iso.ts";
import { parseIp } from "../../values/ip.ts";
import { lacksTime } from "../schema/value-kinds.ts";

const WHOLE_RANGES: Partial<Record<ColumnType, readonly [bigint, bigint]>> = {
  integer: [-(2n ** 31n), 2n ** 31n - 1n],
  long: [-(2n ** 63n), 2n ** 63n - 1n],
  unsigned_long: [0n, 2n ** 64n - 1n],
};

const INFERRED_TYPES: readonly ColumnType[] = ["integer", "long", "unsigned_long", "double", "boolean"];

/** The narrowest type that all the values fit. */
export function inferPartitionType(values: readonly string[]): ColumnType {
  return (
    INFERRED_TYPES.find((type) => values.length > 0 && values.every((value) => fitsInferred(value, type))) ?? "keyword"
  );
}

/** Whether the type loses nothing that the folder's name says. Padding, as in `06` or `006`, says nothing; `00501` is a code. */
export function fitsInferred(text: string, type: ColumnType): boolean {
  if (type === "keyword") return true;
  if (/^0\d{3}/.test(text) || partitionValue(text, type) === undefined) return false;
  if (type === "boolean") return true;
  if (/^-?\d+$/.test(text)) return type !== "double" || Number.isSafeInteger(Number(text));
  const printed = String(Number(text));
  return type === "double" && /^-?\d+\.\d+$/.test(text) && (text === printed || text === `${printed}.0`);
}

/** A folder's text as a value of the type, or undefined if it is none. */
export function partitionValue(text: string, type: ColumnType, dateFormat?: string): Scalar | undefined {
  const range = WHOLE_RANGES[type];
  if (range) {
    const digits = /^([-+]?\d+)(?:\.0*)?$/.exec(text)?.[1];
    const value = digits === undefined ? undefined : BigInt(digits);
    return value !== undefined && range[0] <= value && value <= range[1] ? value : undefined;
  }
  switch (type) {
    case "keyword":
    case "text":
    case "version":
      return text;
    case "double":
      return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : undefined;
    case "boolean":
      return /^(true|false)$/i.test(text) ? text.length === 4 : undefined;
    case "ip":
      return parseIp(text);
    case "date":
    case "date_micros":
    case "date_nanos": {
      const nanos = dateFormat === undefined ? plainInstant(text) : compileDateFormat(dateFormat).parse(text);
      return nanos === undefined ? undefined : instantScalar(nanos, type);
    }
    default:
      return undefined;
  }
}

/** Whether the folder's text is a date without a time. */
export function namesDay(text: string, dateFormat?: string): boolean {
  const millis = lacksTime(text) ? partitionValue(text, "date", dateFormat) : undefined;
  return typeof millis === "bigint" && millis % BigInt(DAY) === 0n;
}

/** A number is epoch milliseconds, unless it looks like `20240315`, which needs a format to be read either way. */
function plainInstant(text: string): bigint | undefined {
  if (/^(19|20)\d\d[01]\d[0-3]\d([0-2]\d)?$/.test(text)) return undefined;
  return /^-?\d{5,}$/.test(text) ? BigInt(text) * NANOS_PER_MILLI : parseIsoInstant(text, "UTC", { blankForT: true });
}
