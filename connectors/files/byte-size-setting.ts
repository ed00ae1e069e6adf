import { z } from "zod";
import { parseSize } from "../../config/units.ts";

/** A size such as `64mb` or a count of bytes. */
export function byteSizeSetting(min: number): z.ZodType<number> {
  const error = `must be a size such as [64mb], of at least ${min} bytes`;
  return z
    .union([z.number(), z.string().transform((size) => parseSize(size) ?? -1)], { error })
    .refine((bytes) => Number.isSafeInteger(bytes) && bytes >= min, error);
}
