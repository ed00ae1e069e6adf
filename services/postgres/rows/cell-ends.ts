export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const NEWLINE = 0x0a;
const EACH_BYTE = 0x01010101;

/** Of four bytes of CSV, read with the lowest first, how many come before a comma or a line break. */
export function bytesOfCell(word: number): number {
  const found = zerosIn(word ^ 0x2c2c2c2c) | zerosIn(word ^ 0x0a0a0a0a);
  return found === 0 ? 4 : (31 - Math.clz32(found & -found)) >> 3;
}

/** Its lowest bit that is set lies in the lowest byte of `word` that is zero. */
function zerosIn(word: number): number {
  return (word - EACH_BYTE) & ~word & (EACH_BYTE << 7);
}
