import { z } from "zod";

const UNITS = ["b", "k", "m", "g", "t", "p"];

/** A size such as `64mb` or a count of bytes. */
export function byteSizeSetting(min: number): z.ZodType<number> {
  const error = `must be a size such as [64mb], of at least ${min} bytes`;
  return z
    .union([z.number(), z.string().transform(toBytes)], { error })
    .refine((bytes) => Number.isSafeInteger(bytes) && bytes >= min, error);
}

function toBytes(size: string): number {
  const [, amount, unit = "b"] = /^(\d+(?:\.\d+)?)\s*(?:([kmgtp])b?|b)?$/.exec(size.trim().toLowerCase()) ?? [];
  return Math.floor(Number(amount) * 1024 ** UNITS.indexOf(unit));
}
