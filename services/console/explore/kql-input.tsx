import type { VNode } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { useLoad } from "../ui/use-action.ts";
import type { Exploring } from "./exploring.ts";
import { type Suggestion, suggestFields, suggestValues, type Wanted, wantedAt } from "./kql-completion.ts";

/** Values cost a query, which waits for a pause in the typing. */
const PAUSE = 150;

interface Props {
  readonly exploring: Exploring | undefined;
  /** The fields that the loaded rows fill. */
  readonly filled: ReadonlySet<string>;
  readonly value: string;
  readonly onChange: (value: string) => void;
}

/** Suggests fields and their values. Enter searches, unless an arrow key has chosen a suggestion. */
export function KqlInput({ exploring, filled, value, onChange }: Props): VNode {
  const input = useRef<HTMLInputElement>(null);
  const list = useId();
  const [wanted, setWanted] = useState<Wanted>();
  const [chosen, setChosen] = useState(-1);
  const values = useLoad(
    async (signal) => {
      if (!exploring || wanted?.field === undefined) return undefined;
      await new Promise((resolve) => setTimeout(resolve, PAUSE));
      return { wanted, found: await suggestValues(exploring, wanted, signal) };
    },
    [wanted],
  ).value;

  function offered(): Suggestion[] {
    if (!exploring || !wanted) return [];
    if (wanted.field === undefined) return suggestFields(wanted.typed, exploring.fields.values(), filled);
    return values?.wanted === wanted ? values.found : [];
  }
  const suggestions = offered();

  function onInput(): void {
    const { value, selectionStart } = input.current as HTMLInputElement;
    onChange(value);
    setWanted(wantedAt(value.slice(0, selectionStart ?? undefined)));
    setChosen(-1);
  }

  function take({ text }: Suggestion): void {
    input.current?.setRangeText(text, wanted?.start ?? 0, input.current.selectionStart ?? 0, "end");
    onInput();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey } = event;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    const taken = suggestions[key === "Tab" && !shiftKey ? Math.max(chosen, 0) : key === "Enter" ? chosen : -1];
    if (suggestions.length > 0 && (step || taken || key === "Escape")) event.preventDefault();
    if (taken) take(taken);
    else if (step) setChosen(Math.max(-1, Math.min(chosen + step, suggestions.length - 1)));
    else if (/^(?:Enter|Escape|Home|End|ArrowLeft|ArrowRight)$/.test(key)) setWanted(undefined);
  }

  return (
    <div class="kql">
      <input
        ref={input}
        type="text"
        role="combobox"
        aria-label="Search in KQL"
        aria-autocomplete="list"
        aria-controls={list}
        aria-expanded={suggestions.length > 0}
        aria-activedescendant={suggestions[chosen] && `${list}-${chosen}`}
        placeholder="timeout, or service: checkout and status >= 500"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        value={value}
        onInput={onInput}
        onKeyDown={onKeyDown}
        onPointerDown={() => setWanted(undefined)}
        onBlur={() => setWanted(undefined)}
      />
      {suggestions.length > 0 && (
        <div id={list} class="card" role="listbox" aria-label="Suggestions">
          {suggestions.map((suggestion, at) => (
            <button
              key={suggestion.text}
              id={`${list}-${at}`}
              type="button"
              role="option"
              tabIndex={-1}
              aria-selected={at === chosen}
              // The caret stays in the search.
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => take(suggestion)}
            >
              <span>{suggestion.label}</span>
              <small>{suggestion.detail}</small>
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
