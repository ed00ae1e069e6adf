// The usual spellings of values, read from their bytes. Each reader leaves any other spelling to `convertLeaf`.

const MINUS = 0x2d;
const DOT = 0x2e;
const ZERO = 0x30;
const COLON = 0x3a;
const LETTER_T = 0x54;
const LETTER_Z = 0x5a;
/** A double holds any whole number of so many digits, and the power of ten that divides it. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS }, (_, power) => Number(`1e${power}`));
const DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** NaN unless the bytes are all digits. */
function digitsAt(bytes: Buffer, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = (bytes[at] as number) - ZERO;
    if (digit < 0 || digit > 9) return Number.NaN;
    value = value * 10 + digit;
  }
  return value;
}

/** NaN unless the bytes are a sign and at most so many digits. */
export function plainWhole(bytes: Buffer, start: number, end: number, digits: number): number {
  const from = bytes[start] === MINUS ? start + 1 : start;
  if (end === from || end - from > digits) return Number.NaN;
  const value = digitsAt(bytes, from, end);
  return from === start ? value : 0 - value;
}

/** NaN unless it has few digits and no exponent. One division then gives the nearest double. */
export function plainDecimal(bytes: Buffer, start: number, end: number): number {
  const from = bytes[start] === MINUS ? start + 1 : start;
  if (end - from > EXACT_DIGITS) return Number.NaN;
  let point = from;
  while (point < end && bytes[point] !== DOT) point++;
  if (point === from) return Number.NaN;
  const scale = POWERS_OF_TEN[Math.max(0, end - point - 1)] as number;
  const value = (digitsAt(bytes, from, point) * scale + digitsAt(bytes, point + 1, end)) / scale;
  return from === start ? value : -value;
}

/** Epoch milliseconds of a time such as `2025-03-01T12:00:00Z`, with or without milliseconds, or else NaN. */
export function plainInstant(bytes: Buffer, start: number, end: number): number {
  const hasMillis = end - start === 24 && bytes[start + 19] === DOT;
  const isShaped =
    (hasMillis || end - start === 20) &&
    bytes[start + 4] === MINUS &&
    bytes[start + 7] === MINUS &&
    bytes[start + 10] === LETTER_T &&
    bytes[start + 13] === COLON &&
    bytes[start + 16] === COLON &&
    bytes[end - 1] === LETTER_Z;
  if (!isShaped) return Number.NaN;
  const year = digitsAt(bytes, start, start + 4);
  const month = digitsAt(bytes, start + 5, start + 7);
  const day = digitsAt(bytes, start + 8, start + 10);
  const hour = digitsAt(bytes, start + 11, start + 13);
  const minute = digitsAt(bytes, start + 14, start + 16);
  const second = digitsAt(bytes, start + 17, start + 19);
  const millis = hasMillis ? digitsAt(bytes, start + 20, start + 23) : 0;
  const isDay = year >= 1000 && day >= 1 && day <= (DAYS_IN_MONTH[month - 1] ?? 0);
  if (!(isDay && hour < 24 && minute < 60 && second < 60)) return Number.NaN;
  return Date.UTC(year, month - 1, day) + ((hour * 60 + minute) * 60 + second) * 1000 + millis;
}

/** Whether it is an IPv4 address, written as Sluice prints it. */
export function isPlainAddress(bytes: Buffer, start: number, end: number): boolean {
  let [from, parts] = [start, 0];
  for (let at = start; at <= end; at++) {
    if (at < end && bytes[at] !== DOT) continue;
    const isPadded = at - from > 1 && bytes[from] === ZERO;
    if (at === from || isPadded || !(digitsAt(bytes, from, at) <= 255)) return false;
    from = at + 1;
    parts++;
  }
  return parts === 4;
}
