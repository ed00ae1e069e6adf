import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Cell } from "../api/queries.ts";
import { Button, Choice } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { SearchBox } from "../ui/fields.tsx";
import { exactText } from "../ui/format.ts";
import { copy } from "../ui/share.ts";
import type { Exploring, Fields } from "./exploring.ts";
import { ColumnButton, FilterButtons } from "./field-buttons.tsx";
import { RowsAround } from "./rows-around.tsx";
import { Marked, visibleText } from "./value-text.tsx";

const TABS = [
  ["fields", "Fields"],
  ["around", "Rows around it"],
] as const;

/** Past this many, the values of a field get no buttons each. */
const MAX_VALUES = 20;

interface Props {
  readonly exploring: Exploring;
  /** The loaded rows, to step through. */
  readonly rows: readonly Fields[];
  readonly row: Fields;
  readonly onOpen: (row: Fields | undefined) => void;
}

export function RowDialog({ exploring, rows, row, onOpen }: Props): VNode {
  const [tab, setTab] = useState<"fields" | "around">("fields");
  const [typed, setTyped] = useState("");
  const { time } = exploring.queries;
  const origin = row.get("_file.path") ?? row.get("_name") ?? exploring.search.source;
  const shown = [...row].filter((pair) => exactText(pair).toLowerCase().includes(typed.trim().toLowerCase()));
  const valuesOf = (cell: Cell): Cell[] => (Array.isArray(cell) && cell.length <= MAX_VALUES ? cell : [cell]);

  const at = rows.indexOf(row);
  const [previous, next] = at < 0 ? [] : [rows[at - 1], rows[at + 1]];
  const copyRow = (): unknown => copy(exactText(Object.fromEntries(row)), "Row", "Select the text to copy it.");

  function open(other: Fields): void {
    onOpen(other);
    setTab("fields");
  }

  return (
    <Dialog wide title="Row" onClose={() => onOpen(undefined)}>
      <p class="muted">
        From <code>{exactText(origin)}</code>
      </p>
      <div class="row">
        {time && <Choice label="Show" value={tab} options={TABS} onChange={setTab} />}
        <Button quiet icon="left" label="Previous row" disabled={!previous} onClick={() => onOpen(previous)} />
        <Button quiet icon="right" label="Next row" disabled={!next} onClick={() => onOpen(next)} />
        <Button quiet icon="copy" onClick={copyRow}>
          Copy as JSON
        </Button>
        <span class="spacer" />
        {tab === "fields" && <SearchBox label="Find a field or a value" value={typed} onChange={setTyped} />}
      </div>
      {tab === "around" && time ? (
        <RowsAround exploring={exploring} row={row} time={time} onOpen={open} />
      ) : (
        <dl class="facts whole-row">
          {shown.map(([name, cell]) => [
            <dt key={`name ${name}`}>
              {name} <ColumnButton exploring={exploring} field={name} />
            </dt>,
            <dd key={name}>
              {valuesOf(cell).map((value, at) => (
                <div key={at}>
                  <Marked text={value === "" ? visibleText(value) : exactText(value)} words={exploring.wordsIn(name)} />
                  {!Array.isArray(value) && <FilterButtons exploring={exploring} field={name} value={value} />}
                </div>
              ))}
            </dd>,
          ])}
        </dl>
      )}
    </Dialog>
  );
}
