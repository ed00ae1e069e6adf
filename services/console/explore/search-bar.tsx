import type { ReadonlySignal } from "@preact/signals";
import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { tablesOf } from "../api/catalog.ts";
import { useCatalog } from "../catalog/use-catalog.ts";
import { TimePicker } from "../time/time-picker.tsx";
import { Button } from "../ui/button.tsx";
import type { Exploring } from "./exploring.ts";
import { KqlInput } from "./kql-input.tsx";
import type { Filter, Search } from "./search.ts";
import { visibleText } from "./value-text.tsx";

interface Props {
  readonly search: Search;
  readonly exploring: Exploring | undefined;
  readonly filled: ReadonlySignal<ReadonlySet<string>>;
  readonly onChange: (changes: Partial<Search>) => void;
}

/** What was typed stays until the search has another value, as after Back. */
function useTyped(value: string): [string, (text: string) => void] {
  const [typed, setTyped] = useState({ over: value, text: value });
  if (typed.over !== value) setTyped({ over: value, text: value });
  return [typed.over === value ? typed.text : value, (text) => setTyped({ over: value, text })];
}

export function SearchBar({ search, exploring, filled, onChange }: Props): VNode {
  const list = useId();
  const [source, setSource] = useTyped(search.source);
  const [kql, setKql] = useTyped(search.kql);
  // Listing them asks every cluster, which the search need not share its time with.
  const [offersNames, setOffersNames] = useState(false);

  /** Another source has other fields. */
  function apply(changes: Partial<Search> = {}): void {
    const next = { source: source.trim(), kql, ...changes };
    onChange(
      next.source === search.source ? next : { ...next, filters: [], columns: [], timeField: "", sort: undefined },
    );
  }

  function onSourceInput(event: InputEvent & { readonly currentTarget: HTMLInputElement }): void {
    const { value } = event.currentTarget;
    setSource(value);
    // A choice from the list needs no Enter.
    if ((event.inputType ?? "insertReplacementText") === "insertReplacementText") apply({ source: value });
  }

  return (
    <div class="toolbar search-bar">
      <form
        class="row"
        aria-label="Search"
        onSubmit={(event) => {
          event.preventDefault();
          apply();
        }}
      >
        <input
          type="text"
          list={list}
          aria-label="Source"
          placeholder="A name, or logs-*"
          value={source}
          onInput={onSourceInput}
          onFocus={() => setOffersNames(true)}
          onPointerEnter={() => setOffersNames(true)}
        />
        {offersNames && <SourceNames id={list} />}
        <KqlInput exploring={exploring} filled={filled.value} value={kql} onChange={setKql} />
        <Button primary submit icon="index">
          Search
        </Button>
      </form>
      <TimePicker
        range={search.range}
        isUnused={exploring !== undefined && !exploring.queries.time}
        onChange={(range) => apply({ range })}
      />
    </div>
  );
}

function SourceNames({ id }: { readonly id: string }): VNode {
  return (
    <datalist id={id}>
      {tablesOf(useCatalog().entries).map(({ name }) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}

export function FilterChips({
  filters,
  onChange,
}: {
  filters: readonly Filter[];
  onChange: (filters: Filter[]) => void;
}): VNode | null {
  if (filters.length === 0) return null;
  return (
    <fieldset class="row chips" aria-label="Filters">
      {filters.map((filter, at) => {
        const { field, value, isNegated } = filter;
        const text = `${field} ${value === null ? (isNegated ? "has a value" : "has no value") : `is ${isNegated ? "not " : ""}${visibleText(value)}`}`;
        return (
          <span key={text} class={isNegated ? "chip negated" : "chip"}>
            <button
              type="button"
              title="Turn it around"
              onClick={() => onChange(filters.with(at, { ...filter, isNegated: !isNegated }))}
            >
              {text}
            </button>
            <Button
              quiet
              icon="close"
              label={`Remove ${text.slice(0, 80)}`}
              onClick={() => onChange(filters.toSpliced(at, 1))}
            />
          </span>
        );
      })}
    </fieldset>
  );
}
