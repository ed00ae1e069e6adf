import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Outcome<Value> {
  readonly isBusy: boolean;
  readonly value?: Value;
  readonly error?: Error;
}

/** Work that the user starts. Its outcome is gone once `subject`, the text of what it was about, has changed. */
export function useAction<Value, Given extends unknown[] = []>(
  action: (...given: Given) => Promise<Value>,
  subject = "",
): Outcome<Value> & { start(...given: Given): void } {
  const [outcome, setOutcome] = useState<Outcome<Value> & { readonly subject: string }>({ isBusy: false, subject });
  const starts = useRef(0);
  function start(...given: Given): void {
    const own = ++starts.current;
    const report = (news: Outcome<Value>): unknown => own === starts.current && setOutcome({ ...news, subject });
    report({ isBusy: true });
    action(...given).then(
      (value) => report({ isBusy: false, value }),
      (error) => report({ isBusy: false, error }),
    );
  }
  return { ...(outcome.subject === subject ? outcome : { isBusy: false }), start };
}

/** Loads again whenever `inputs` change, cancelling the load before. The last value stays while the next loads. */
export function useLoad<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
  inputs: readonly unknown[],
): Outcome<Value> {
  const [outcome, setOutcome] = useState<Outcome<Value>>({ isBusy: true });
  // An ordinary effect would wait for the page to be painted.
  useLayoutEffect(() => {
    const stale = new AbortController();
    setOutcome((last) => (last.isBusy ? last : { isBusy: true, value: last.value }));
    load(stale.signal).then(
      (value) => stale.signal.aborted || setOutcome({ isBusy: false, value }),
      (error) => stale.signal.aborted || setOutcome({ isBusy: false, error }),
    );
    return () => stale.abort();
  }, inputs);
  return outcome;
}
