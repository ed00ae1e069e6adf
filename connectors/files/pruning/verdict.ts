/**
 * What a path proves of a condition, for the rows under it. In this order, AND is the least of its operands' verdicts
 * and OR the greatest.
 */
export const Verdict = {
  /** No row passes. */
  none: 0,
  /** A longer path may settle it. */
  deeper: 1,
  /** No folder's name can settle it. */
  rows: 2,
  /** Every row passes. */
  all: 3,
} as const;

export type Verdict = (typeof Verdict)[keyof typeof Verdict];
