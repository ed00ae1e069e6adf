import type { Field } from "./field.ts";

export interface FloatFormat {
  readonly fractionBits: number;
  readonly leastExponent: number;
  readonly greatest: number;
}

export const FLOAT_FORMATS: ReadonlyMap<string, FloatFormat> = new Map([
  ["float", { fractionBits: 23, leastExponent: -126, greatest: (2 - 2 ** -23) * 2 ** 127 }],
  ["half_float", { fractionBits: 10, leastExponent: -14, greatest: 65_504 }],
]);

const WHOLE_BITS: ReadonlyMap<string, bigint> = new Map([
  ["byte", 8n],
  ["short", 16n],
  ["integer", 32n],
  ["token_count", 32n],
]);

/** The least and greatest value of a whole number or instant, in the field's own unit. */
export function wholeRangeOf({ mapped }: Field): readonly [bigint, bigint] {
  if (mapped === "unsigned_long") return [0n, 2n ** 64n - 1n];
  const half = 2n ** ((WHOLE_BITS.get(mapped) ?? 64n) - 1n);
  return [mapped === "date_nanos" ? 0n : -half, half - 1n];
}

/** The distance between neighbouring floats of about this size. */
export function floatStep(value: number, { fractionBits, leastExponent }: FloatFormat): number {
  const estimate = Math.floor(Math.log2(Math.abs(value)));
  const exponent = 2 ** estimate > Math.abs(value) ? estimate - 1 : estimate;
  return 2 ** (Math.max(exponent, leastExponent) - fractionBits);
}

/**
 * A `scaled_float` is its stored whole number divided by the factor. Some clusters multiply by the inverse instead, and
 * answer 2.0300000000000002 for 2.03, so what they send is rounded like what a document says.
 */
export function nearestStep(value: number, scalingFactor: number): number {
  // Adding zero turns -0 into 0, as the index's whole numbers do.
  return Math.round(value * scalingFactor) / scalingFactor + 0;
}

/** The double that the field holds for this one. */
export function narrowNumber(value: number, { mapped, scalingFactor }: Field): number {
  if (scalingFactor !== undefined) return nearestStep(value, scalingFactor);
  const format = FLOAT_FORMATS.get(mapped);
  if (!format) return value;
  const single = Math.fround(value);
  const step = floatStep(single, format);
  const steps = single / step;
  const isTie = Math.abs(steps % 1) === 0.5;
  return (isTie ? 2 * Math.round(steps / 2) : Math.round(steps)) * step;
}
