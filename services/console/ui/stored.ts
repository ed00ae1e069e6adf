import { effect, type Signal, signal } from "@preact/signals";

/** A signal that this browser remembers. Where storage is blocked, full or damaged, it lasts for the visit. */
export function stored<Value>(key: string, initial: Value): Signal<Value> {
  const name = `sluice.${key}`;
  const state = signal(initial);
  try {
    state.value = JSON.parse(localStorage.getItem(name) ?? "null") ?? initial;
  } catch {}
  effect(() => {
    const text = JSON.stringify(state.value);
    try {
      localStorage.setItem(name, text);
    } catch {}
  });
  return state;
}
