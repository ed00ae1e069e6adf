import { useEffect, useState } from "preact/hooks";

export interface Outcome<Value> {
  readonly isBusy: boolean;
  readonly value?: Value;
  readonly error?: Error;
}

/** Work that the user starts. */
export function useAction<Value>(action: () => Promise<Value>): Outcome<Value> & { start(): void } {
  const [outcome, setOutcome] = useState<Outcome<Value>>({ isBusy: false });
  function start(): void {
    setOutcome({ isBusy: true });
    action().then(
      (value) => setOutcome({ isBusy: false, value }),
      (error) => setOutcome({ isBusy: false, error }),
    );
  }
  return { ...outcome, start };
}

/** Loads again whenever `inputs` change, cancelling the load before. The last value stays while the next loads. */
export function useLoad<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
  inputs: readonly unknown[],
): Outcome<Value> {
  const [outcome, setOutcome] = useState<Outcome<Value>>({ isBusy: true });
  useEffect(() => {
    const stale = new AbortController();
    setOutcome(({ value }) => ({ isBusy: true, value }));
    load(stale.signal).then(
      (value) => stale.signal.aborted || setOutcome({ isBusy: false, value }),
      (error) => stale.signal.aborted || setOutcome({ isBusy: false, error }),
    );
    return () => stale.abort();
  }, inputs);
  return outcome;
}
