import { typeWithOid } from "../../sql/postgres/types.ts";

/** The types whose binary form is made straight from the bytes of their text. */
export const SHORTCUT = { none: 0, bool: 1, int2: 2, int4: 3, int8: 4, float8: 5, date: 6, timestamp: 7 } as const;
/** Bytes. */
export const LONGEST_SHORTCUT = 8;

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const PLUS = 0x2b;
const LETTER_T = 0x74;
/** So many are exact in a double. */
const MOST_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: MOST_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
const DATE_LENGTH = "2000-01-01".length;
const TIMESTAMP_LENGTH = "2000-01-01 00:00:00".length;
const DAYS_FROM_YEAR_0 = 730_425;
const WORD = 2 ** 32;

export function shortcutFor(oid: number): number {
  const name = typeWithOid(oid)?.name.replace(/tz$/, "");
  return SHORTCUT[name as keyof typeof SHORTCUT] ?? SHORTCUT.none;
}

/** Writes a cell's binary form at `to`, and gives its size. 0 is for an unusual value, which is left to the type's codec. */
export function writeShortcut(
  shortcut: number,
  bytes: Buffer,
  start: number,
  end: number,
  target: DataView,
  to: number,
): number {
  switch (shortcut) {
    case SHORTCUT.bool:
      target.setUint8(to, bytes[start] === LETTER_T ? 1 : 0);
      return 1;
    case SHORTCUT.int2:
      target.setInt16(to, wholeIn(bytes, start, end));
      return 2;
    case SHORTCUT.int4:
      target.setInt32(to, wholeIn(bytes, start, end));
      return 4;
    case SHORTCUT.int8:
      return writeInt64(wholeIn(bytes, start, end), target, to);
    case SHORTCUT.float8:
      return writeFloat(bytes, start, end, target, to);
    case SHORTCUT.date:
      if (end - start !== DATE_LENGTH || bytes[start + 4] !== MINUS) return 0;
      target.setInt32(to, daysAt(bytes, start));
      return 4;
    case SHORTCUT.timestamp:
      return writeTimestamp(bytes, start, end, target, to);
    default:
      return 0;
  }
}

function wholeIn(bytes: Buffer, start: number, end: number): number {
  const isNegative = bytes[start] === MINUS;
  let value = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) value = 10 * value + ((bytes[at] as number) - ZERO);
  return isNegative ? -value : value;
}

function pairAt(bytes: Buffer, at: number): number {
  return 10 * (bytes[at] as number) + (bytes[at + 1] as number) - 11 * ZERO;
}

function writeInt64(value: number, target: DataView, to: number): number {
  if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return 0;
  target.setInt32(to, Math.floor(value / WORD));
  target.setInt32(to + 4, value);
  return 8;
}

/** A quotient of two exact doubles is rounded once, just as the text would be. */
function writeFloat(bytes: Buffer, start: number, end: number, target: DataView, to: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let digits = 0;
  let point = end - 1;
  let isShort = end - first <= MOST_DIGITS;
  for (let at = first; at < end && isShort; at++) {
    const digit = (bytes[at] as number) - ZERO;
    if (digit === POINT - ZERO) point = at;
    else if (digit >= 0 && digit <= 9) digits = 10 * digits + digit;
    else isShort = false;
  }
  const size = isShort
    ? digits / (POWERS_OF_TEN[end - point - 1] as number)
    : Number(bytes.toString("latin1", first, end));
  target.setFloat64(to, first > start ? -size : size);
  return Number.isNaN(size) ? 0 : 8;
}

/** Since 2000. Years are counted from March, so that a leap day comes last. */
function daysAt(bytes: Buffer, start: number): number {
  const month = pairAt(bytes, start + 5);
  const year = 100 * pairAt(bytes, start) + pairAt(bytes, start + 2) - (month < 3 ? 1 : 0);
  const centuries = (year / 100) | 0;
  const ofYear = (((153 * (month < 3 ? month + 9 : month - 3) + 2) / 5) | 0) + pairAt(bytes, start + 8) - 1;
  return 365 * year + (year >> 2) - centuries + (centuries >> 2) + ofYear - DAYS_FROM_YEAR_0;
}

function writeTimestamp(bytes: Buffer, start: number, end: number, target: DataView, to: number): number {
  const last = bytes[end - 3] === PLUS ? end - 3 : end;
  const point = start + TIMESTAMP_LENGTH;
  // Such as `infinity`, a year of five digits, or one that ends in BC.
  if (last < point || bytes[start + 4] !== MINUS || (bytes[end - 1] as number) > ZERO + 9) return 0;
  const ofDay = 3600 * pairAt(bytes, start + 11) + 60 * pairAt(bytes, start + 14) + pairAt(bytes, start + 17);
  const whole = (86_400 * daysAt(bytes, start) + ofDay) * 1e6;
  if (Math.abs(whole) > Number.MAX_SAFE_INTEGER) return 0;
  const micros = last > point ? wholeIn(bytes, point + 1, last) * (POWERS_OF_TEN[7 - (last - point)] as number) : 0;
  return writeInt64(whole + micros, target, to);
}
