import { computed, signal } from "@preact/signals";

/** A value that the browser remembers. Where storage is blocked, full or damaged, it lasts for the visit. */
export interface Stored<Value> {
  readonly value: Value;
  /** Starts from what is stored now, so that tabs do not undo each other. */
  change(edit: (last: Value) => Value): void;
}

/** Whose it is: this browser's, its user's in every tab, or its user's in this tab. */
type Scope = "browser" | "user" | "tab";

/** The name of the API key in use. It is empty on a server without keys. */
export const owner = signal("");

export function unlessBlocked<Value>(use: () => Value): Value | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

function prefixOf(scope: Scope): string {
  return scope === "browser" || !owner.value ? "sluice." : `sluice.user.${encodeURIComponent(owner.value)}/`;
}

export function stored<Value>(scope: Scope, key: string, initial: Value): Stored<Value> {
  const storage = (): Storage => (scope === "tab" ? sessionStorage : localStorage);
  const unsaved = new Map<string, Value>();
  const changes = signal(0);
  globalThis.addEventListener?.("storage", (event) => event.key === prefixOf(scope) + key && changes.value++);

  function read(): Value {
    const name = prefixOf(scope) + key;
    return unsaved.get(name) ?? unlessBlocked(() => JSON.parse(storage().getItem(name) ?? "null")) ?? initial;
  }

  const current = computed(() => ({ changes: changes.value, value: read() }));
  return {
    get value() {
      return current.value.value;
    },
    change(edit) {
      const [name, next] = [prefixOf(scope) + key, edit(read())];
      unsaved.set(name, next);
      unlessBlocked(() => {
        storage().setItem(name, JSON.stringify(next));
        unsaved.delete(name);
      });
      changes.value++;
    },
  };
}

/** All that belongs to the user, and what was stored while the server asked for no key. */
export function forgetStored(): void {
  const isOwn = (name: string): boolean =>
    (owner.value !== "" && name.startsWith(prefixOf("user"))) || /^sluice\.(?:history|query|explore)$/.test(name);
  unlessBlocked(() => {
    for (const storage of [sessionStorage, localStorage]) {
      for (const name of Object.keys(storage).filter(isOwn)) storage.removeItem(name);
    }
  });
}
