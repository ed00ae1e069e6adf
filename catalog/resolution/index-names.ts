import { within } from "../../connectors/support/within.ts";
import type { IndexName, Indices } from "../sources/source.ts";

/** How long a cluster that failed is left alone by those who can do without its names. */
const PAUSE_AFTER_FAILURE = 5000;

/** Milliseconds that a listing waits for a cluster, and for one that was too slow last time. */
const LISTING_PATIENCE = { first: 2000, again: 200 };

interface Attempt {
  readonly started: number;
  readonly names: Promise<readonly IndexName[] | undefined>;
  readonly followsFailure: boolean;
  ended?: { readonly at: number; readonly failed: boolean };
}

const lastAttempts = new WeakMap<Indices, Attempt>();
const slowClusters = new WeakMap<Indices, { late?: readonly IndexName[] }>();

/**
 * A cluster's names if they can be had within `patience` milliseconds. The time counts from when the cluster was
 * asked, so one that hangs delays only the first callers, and nobody waits for one that failed last time.
 */
export function namesWithin(indices: Indices, patience: number): Promise<readonly IndexName[] | undefined> {
  const attempt = currentAttempt(indices);
  return within(attempt.followsFailure ? 0 : attempt.started + patience - Date.now(), attempt.names);
}

/** Asks the cluster anew. A success ends any pause. */
export async function freshNames(indices: Indices): Promise<readonly IndexName[]> {
  const names = await indices.names({ fresh: true });
  lastAttempts.delete(indices);
  return names;
}

/**
 * For a list of all tables, which one cluster must not hold up. Undefined if its names are not there in time. A cluster that
 * is only slow is listed by the latest answer that came too late.
 */
export async function namesToList(indices: Indices): Promise<readonly IndexName[] | undefined> {
  const slow = slowClusters.get(indices);
  const asked = freshNames(indices);
  // `within` would hide why it failed.
  const names = await Promise.race([asked, within(LISTING_PATIENCE[slow ? "again" : "first"], asked)]);
  if (names) {
    slowClusters.delete(indices);
    return names;
  }
  const state = slowClusters.get(indices) ?? {};
  slowClusters.set(indices, state);
  void asked.catch(() => undefined).then((late) => Object.assign(state, { late }));
  return state.late;
}

function currentAttempt(indices: Indices): Attempt {
  const last = lastAttempts.get(indices);
  if (last && (!last.ended || (last.ended.failed && Date.now() - last.ended.at < PAUSE_AFTER_FAILURE))) return last;

  const attempt: Attempt = {
    started: Date.now(),
    followsFailure: last?.ended?.failed ?? false,
    names: indices
      .names()
      .catch(() => undefined)
      .then((names) => {
        attempt.ended = { at: Date.now(), failed: names === undefined };
        return names;
      }),
  };
  lastAttempts.set(indices, attempt);
  return attempt;
}
