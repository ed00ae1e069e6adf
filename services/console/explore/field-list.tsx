import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Column } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { SearchBox } from "../ui/fields.tsx";
import { exactText, formatNumber } from "../ui/format.ts";
import { Busy, Caution, Problem } from "../ui/states.tsx";
import { useLoad } from "../ui/use-action.ts";
import { type Exploring, type Fields, warningsWithoutPlaces } from "./exploring.ts";
import { ColumnButton, FilterButtons } from "./field-buttons.tsx";
import { visibleText } from "./value-text.tsx";

const PAGE = 40;

interface Props {
  readonly exploring: Exploring;
  /** Undefined until some have come. */
  readonly rows: readonly Fields[] | undefined;
}

/** The chosen fields, then those that the loaded rows fill, the most often filled first, and then the rest. */
export function FieldList({ exploring, rows }: Props): VNode {
  const [typed, setTyped] = useState("");
  const [opened, setOpened] = useState<string>();
  const [limit, setLimit] = useState(PAGE);
  const counts = useMemo(() => {
    const found = new Map<string, number>();
    for (const row of rows ?? []) for (const name of row.keys()) found.set(name, (found.get(name) ?? 0) + 1);
    return found;
  }, [rows]);

  const words = typed.toLowerCase().split(/\s+/);
  const matching = [...exploring.fields.values()].filter(({ name }) =>
    words.every((word) => name.toLowerCase().includes(word)),
  );
  const isChosen = ({ name }: Column): boolean => exploring.search.columns.includes(name);
  const countOf = ({ name }: Column): number => counts.get(name) ?? 0;
  const others = matching.filter((field) => !isChosen(field)).sort((a, b) => countOf(b) - countOf(a));
  const groups = [
    ["Columns", matching.filter(isChosen), Infinity],
    ["Filled in these rows", others.filter(countOf), 3 * limit],
    [rows ? "Empty in these rows" : "All fields", others.filter((field) => countOf(field) === 0), limit],
  ] as const;

  function entry({ name, type }: Column): VNode {
    return (
      <li key={name}>
        <div class="entry">
          <button
            type="button"
            title={name}
            aria-expanded={name === opened}
            onClick={() => setOpened(name === opened ? undefined : name)}
          >
            {name}
          </button>
          <small>{type}</small>
          <ColumnButton exploring={exploring} field={name} />
        </div>
        {name === opened && <TopValues exploring={exploring} field={name} />}
      </li>
    );
  }

  return (
    <aside class="card entries fields" aria-label="Fields">
      <SearchBox
        label="Find a field"
        placeholder={`Find among ${formatNumber(exploring.fields.size)} fields`}
        value={typed}
        onChange={setTyped}
      />
      {groups.map(
        ([title, fields, shown]) =>
          fields.length > 0 && (
            <section key={title} aria-label={title}>
              <h2>
                {title} <span class="badge">{formatNumber(fields.length)}</span>
              </h2>
              <ul>{fields.slice(0, shown).map(entry)}</ul>
              {fields.length > shown && (
                <Button quiet onClick={() => setLimit(limit * 4)}>
                  Show more
                </Button>
              )}
            </section>
          ),
      )}
    </aside>
  );
}

/** Counted in all rows that match, and not only in those that are loaded. */
function TopValues({ exploring, field }: { readonly exploring: Exploring; readonly field: string }): VNode {
  const query = exploring.queries.topValues(field);
  const { value, error, isBusy } = useLoad((signal) => exploring.ask(query, { signal }), [query, exploring.ask]);
  const rows = isBusy ? [] : (value?.rows ?? []);
  return (
    <section class="top-values" aria-label={`Top values of ${field}`}>
      {isBusy && <Busy />}
      {error && <Problem error={error} />}
      <Caution warnings={warningsWithoutPlaces(value)} />
      {rows.map(([count, cell = null]) => (
        <div
          key={exactText([cell])}
          class="entry"
          style={{ "--share": `${(100 * Number(count)) / Number(rows[0]?.[0])}%` }}
        >
          <span class={cell === null ? "muted" : undefined} title={exactText(cell)}>
            {cell === null ? "(no value)" : visibleText(exactText(cell)).slice(0, 200)}
          </span>
          <small>{formatNumber(Number(count))}</small>
          <FilterButtons exploring={exploring} field={field} value={cell} />
        </div>
      ))}
      <Button quiet onClick={() => exploring.filter({ field, value: null, isNegated: true })}>
        Only rows that have a value
      </Button>
    </section>
  );
}
