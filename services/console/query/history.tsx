import type { VNode } from "preact";
import type { Language } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Empty } from "../ui/states.tsx";
import { stored } from "../ui/stored.ts";

export interface Draft {
  readonly language: Language;
  readonly query: string;
}

const MAX_ENTRIES = 100;
const entries = stored<readonly (Draft & { readonly at: number })[]>("history", []);

export function addToHistory({ language, query }: Draft): void {
  const others = entries.value.filter((entry) => entry.query !== query);
  entries.value = [{ language, query, at: Date.now() }, ...others].slice(0, MAX_ENTRIES);
}

export function History({ onChoose }: { readonly onChoose: (draft: Draft) => void }): VNode {
  const clear = (): void => {
    entries.value = [];
  };
  return (
    <aside class="card history" aria-label="History">
      <header>
        <h2>History</h2>
        <Button quiet disabled={entries.value.length === 0} onClick={clear}>
          Clear
        </Button>
      </header>
      {entries.value.length === 0 && (
        <Empty icon="history" title="Nothing yet">
          <p>The queries you run are kept here, in this browser only.</p>
        </Empty>
      )}
      {entries.value.map(({ language, query, at }) => (
        <button key={query} type="button" onClick={() => onChoose({ language, query })}>
          <code>{query}</code>
          <small>{new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}</small>
        </button>
      ))}
    </aside>
  );
}
