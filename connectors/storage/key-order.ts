import type { StoredObject } from "./object-store.ts";

/** S3's order, by UTF-8 bytes. It differs from JavaScript's only in putting surrogate pairs last. */
export function compareKeys(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  let at = 0;
  while (at < shared && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export function keyOf(entry: StoredObject | string): string {
  return typeof entry === "string" ? entry : entry.key;
}

export function inKeyOrder(entries: readonly (StoredObject | string)[]): (StoredObject | string)[] {
  return entries.toSorted((a, b) => compareKeys(keyOf(a), keyOf(b)));
}
