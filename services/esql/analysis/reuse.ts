import type { Plan } from "../plan/plan.ts";
import { inputsOf, outputOf } from "../plan/traversal.ts";
import type { Analysis } from "./analysis.ts";

/** Each use copies the plan, so nested uses would otherwise multiply it without end. */
const LARGEST_REPLAYED = 100;

export interface Reused {
  /** May stand at several places in what is given to `around`. */
  readonly rows: Plan;
  around(body: Plan): Plan;
}

/**
 * Lets several parts of a plan read the same rows. Plain scans are simply read again, from the same listing or point in
 * time, so that each use gets its own pushdown. What is costly or could come out differently is computed once.
 */
export function reuse(plan: Plan, analysis: Analysis): Reused {
  if (isReplayable(plan) && sizeOf(plan) <= LARGEST_REPLAYED) return { rows: plan, around: (body) => body };
  const id = analysis.input.emitter.nextId();
  return {
    rows: { kind: "reuse", id, attributes: [...outputOf(plan)] },
    around: (body) => ({ kind: "share", id, input: plan, body }),
  };
}

function isReplayable(plan: Plan): boolean {
  return ["scan", "row", "eval", "filter", "expand", "union"].includes(plan.kind) && inputsOf(plan).every(isReplayable);
}

function sizeOf(plan: Plan): number {
  return inputsOf(plan).reduce((size, input) => size + sizeOf(input), 1);
}
