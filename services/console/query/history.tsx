import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TimeRange } from "../../../catalog/time-range.ts";
import type { Language } from "../api/queries.ts";
import { describeRange, usesTime } from "../time/time-range.ts";
import { Button } from "../ui/button.tsx";
import { formatMoment } from "../ui/format.ts";
import { Empty } from "../ui/states.tsx";
import { stored } from "../ui/stored.ts";

export interface Asked {
  readonly language: Language;
  readonly query: string;
  /** Only for a query that uses it. */
  readonly range?: TimeRange;
}

type Entry = Asked & { readonly at: number };

const MAX_ENTRIES = 100;
const entries = stored<readonly Entry[]>("user", "history", []);

const keyOf = ({ language, query, range }: Asked): string => JSON.stringify([language, query, range]);

function add(added: readonly Entry[]): void {
  const keys = new Set(added.map(keyOf));
  entries.change((last) =>
    [...added, ...last.filter((entry) => !keys.has(keyOf(entry)))].sort((a, b) => b.at - a.at).slice(0, MAX_ENTRIES),
  );
}

export function addToHistory({ language, query, range }: Asked): void {
  add([{ language, query, range: usesTime(query) ? range : undefined, at: Date.now() }]);
}

export function History({ onChoose }: { readonly onChoose: (asked: Asked) => void }): VNode {
  const [cleared, setCleared] = useState<readonly Entry[]>([]);

  function clear(): void {
    setCleared(entries.value);
    entries.change(() => []);
  }

  function undo(): void {
    add(cleared);
    setCleared([]);
  }

  return (
    <aside class="card history" aria-label="History">
      <header>
        <h2>History</h2>
        <span class="spacer" />
        {cleared.length > 0 && (
          <Button quiet onClick={undo}>
            Undo
          </Button>
        )}
        <Button quiet disabled={entries.value.length === 0} onClick={clear}>
          Clear
        </Button>
      </header>
      {entries.value.length === 0 && (
        <Empty icon="history" title="Nothing yet">
          <p>The queries you run are kept here, in this browser only.</p>
        </Empty>
      )}
      {entries.value.map(({ at, ...asked }) => (
        <button key={keyOf(asked)} type="button" onClick={() => onChoose(asked)}>
          <code>{asked.query}</code>
          <small>
            {formatMoment(at)}
            {asked.range && ` · ${describeRange(asked.range)}`}
          </small>
        </button>
      ))}
    </aside>
  );
}
