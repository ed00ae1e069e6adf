import type { Column } from "../../contract/column.ts";
import type { ComputedPredicate, Need, Predicate } from "../../contract/predicate.ts";
import { type Bounds, type ColumnFacts, keyOf } from "./column-facts.ts";
import { domainOf, type Leaf, type Proof } from "./domain.ts";

/** No row passes, every row does, or those do for which the residual predicate holds. */
export type Verdict = "none" | "all" | Predicate;

/** With more values than this, false positives alone would keep most splits. */
export const MOST_PROBED_KEYS = 1000;
const ONLY_NAN: Bounds = { min: Number.NaN, max: Number.NaN };

/**
 * What facts about some rows leave of a predicate. `year = 2025 AND status >= 500` is `none` for rows of 2024,
 * `status >= 500` for rows of 2025, and `all` if their least status is 503 and none is null.
 */
export function judge(predicate: Predicate, factsOf: (column: Column) => ColumnFacts): Verdict {
  return simplify(predicate, (leaf) => {
    if (leaf.kind !== "computed") return prove(leaf, factsOf(leaf.column));
    return !leaf.need || mayMeet(leaf.need, (at) => factsOf(leaf.columns[at] as Column)) ? undefined : false;
  });
}

function mayMeet(need: Need, factsAt: (at: number) => ColumnFacts): boolean {
  if ("of" in need) return need.of.filter((each) => mayMeet(each, factsAt)).length >= need.least;
  const facts = factsAt(need.at);
  if (facts.nulls === "all") return false;
  return ("word" in need ? facts.mayHoldWord?.(need.word) : facts.mayHoldValue?.(keyOf(need.value))) !== false;
}

/** The same, for a caller that has proofs of its own. What is left is made of the very leaves that were given. */
export function simplify(predicate: Predicate, proofOf: (leaf: Leaf | ComputedPredicate) => Proof): Verdict {
  if (!("operands" in predicate)) {
    const proof = proofOf(predicate);
    return proof === undefined ? predicate : proof ? "all" : "none";
  }
  const { kind } = predicate;
  const operands: Predicate[] = [];
  for (const operand of predicate.operands) {
    const verdict = simplify(operand, proofOf);
    if (typeof verdict === "object") operands.push(verdict);
    else if (verdict === (kind === "and" ? "none" : "all")) return verdict;
  }
  return operands.length > 1 ? { kind, operands } : (operands[0] ?? (kind === "and" ? "all" : "none"));
}

export function prove(leaf: Leaf, facts: ColumnFacts): Proof {
  const { nulls, bounds, mayHoldNaN, mayBeEscaped, mayHoldValue } = facts;
  if (leaf.kind === "null") return nulls && (nulls === "all") !== leaf.negated;
  if (nulls === "all") return false;
  const keys = mayHoldValue && domainOf(leaf).keys;
  if (keys && keys.length <= MOST_PROBED_KEYS && !keys.some(mayHoldValue)) return false;
  if (!bounds) return undefined;
  const domain = domainOf(leaf);
  const proof = domain.holds(bounds);
  if (mayHoldNaN && domain.holds(ONLY_NAN) !== proof) return undefined;
  if (mayBeEscaped && domain.holdsEscaped !== proof) return undefined;
  // A null fails every test of a value.
  return proof && nulls !== "none" ? undefined : proof;
}

export function leavesOf(verdict: Verdict): Leaf[] {
  if (typeof verdict === "string" || verdict.kind === "computed") return [];
  return "operands" in verdict ? verdict.operands.flatMap(leavesOf) : [verdict];
}
