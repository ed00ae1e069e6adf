import type { Terminal } from "./terminal.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export class Interruption extends Error {
  readonly signal: (typeof SIGNALS)[number];

  constructor(signal: Interruption["signal"]) {
    super("Cancelled");
    this.signal = signal;
  }
}

/** A signal aborts `work`, which gets to clean up. A second one ends the process at once. */
export async function untilInterrupted(
  terminal: Terminal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const controller = new AbortController();
  const listeners = SIGNALS.map((name) => [name, () => controller.abort(new Interruption(name))] as const);
  for (const [name, listener] of listeners) terminal.once(name, listener);
  try {
    await work(controller.signal);
  } catch (error) {
    throw controller.signal.reason ?? error;
  } finally {
    for (const [name, listener] of listeners) terminal.off(name, listener);
  }
}
