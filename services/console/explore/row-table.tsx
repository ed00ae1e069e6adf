import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Cell, Column, Row } from "../api/queries.ts";
import { CELL_LENGTH, type Sorting, Table } from "../results/table.tsx";
import { Button } from "../ui/button.tsx";
import { exactText } from "../ui/format.ts";
import type { Exploring, Fields } from "./exploring.ts";
import { FilterButtons } from "./field-buttons.tsx";
import { canFilter, ORIGIN } from "./search-queries.ts";
import { isRepeated, Marked } from "./value-text.tsx";

interface Props {
  readonly exploring: Exploring;
  readonly rows: readonly Fields[];
  /** The place of a row to point out, among rows that keep their order in time. */
  readonly marked?: number;
  readonly onOpen: (row: Fields) => void;
}

const SUMMARY: Column = { name: "Summary", type: "summary" };
const SUMMARY_FIELDS = 12;

/** The time and the chosen columns. Until some are chosen, a summary of each row stands in for them. */
export function RowTable({ exploring, rows, marked, onOpen }: Props): VNode {
  const { search, fields, queries, wordsIn } = exploring;
  const { time } = queries;
  const { columns, cells } = useMemo(() => {
    const chosen = search.columns.map((name) => fields.get(name) ?? { name, type: "null" });
    const columns = [...new Set([...(time ? [time] : []), ...(chosen.length > 0 ? chosen : [SUMMARY])])];
    const cellOf = (row: Fields, column: Column): Cell =>
      column === SUMMARY ? summaryOf(row, time) : (row.get(column.name) ?? null);
    return { columns, cells: rows.map((row): Row => columns.map((column) => cellOf(row, column))) };
  }, [rows, search.columns, fields, time]);

  function drawCell(cell: Cell, column: Column): ComponentChildren {
    if (column === SUMMARY) return drawSummary(cell as Summary, wordsIn);
    const hasButtons = column !== time && !Array.isArray(cell);
    return (
      <>
        <Marked text={exactText(cell).slice(0, CELL_LENGTH)} words={cell === null ? undefined : wordsIn(column.name)} />
        {hasButtons && <FilterButtons exploring={exploring} field={column.name} value={cell} />}
      </>
    );
  }

  function columnTools({ name }: Column): ComponentChildren {
    const at = search.columns.indexOf(name);
    const moved = search.columns.toSpliced(at, 1).toSpliced(at - 1, 0, name);
    return (
      at >= 0 && (
        <span class="tools">
          {at > 0 && (
            <Button
              quiet
              icon="left"
              label={`Move ${name} left`}
              onClick={() => exploring.change({ columns: moved })}
            />
          )}
          <Button quiet icon="close" label={`Remove column ${name}`} onClick={() => exploring.toggleColumn(name)} />
        </span>
      )
    );
  }

  return (
    <Table
      columns={columns}
      rows={cells}
      marked={cells[marked ?? -1]}
      sorting={marked === undefined ? sortingOf(exploring, columns) : { canSort: () => false, sort() {} }}
      drawCell={drawCell}
      underName={columnTools}
      leastWidth={130}
      onOpen={(row) => onOpen(rows[cells.indexOf(row)] as Fields)}
    />
  );
}

/** The server sorts, since the loaded rows are only some of those that match. */
function sortingOf({ queries, change }: Exploring, columns: readonly Column[]): Sorting {
  const { sort, time } = queries;
  const column = columns.findIndex((each) => each !== SUMMARY && each.name === sort?.field);
  return {
    order: sort && { column, direction: sort.isDescending ? "descending" : "ascending" },
    canSort: canFilter,
    sort({ name: field }) {
      if (field !== sort?.field) change({ sort: field === time?.name ? undefined : { field, isDescending: true } });
      else change({ sort: sort.isDescending ? { field, isDescending: false } : undefined });
    },
  };
}

type Summary = readonly (readonly [field: string, value: Cell])[];

function summaryOf(row: Fields, time: Column | undefined): Summary {
  const own = [...row].filter(([name]) => name !== time?.name && !ORIGIN.includes(name) && !isRepeated(row, name));
  return own.sort(([a], [b]) => Number(b === "message") - Number(a === "message"));
}

/** After the message come the fields in which a searched word was found. */
function drawSummary(summary: Summary, wordsIn: Exploring["wordsIn"]): VNode[] {
  const parts = summary.map(([name, value]) => {
    const [text, words] = [exactText(value).slice(0, CELL_LENGTH), wordsIn(name)];
    return { name, text, words, rank: name === "message" ? 0 : words?.test(text) ? 1 : 2 };
  });
  return parts
    .sort((a, b) => a.rank - b.rank)
    .slice(0, SUMMARY_FIELDS)
    .map(({ name, text, words }) => (
      <span key={name} class="pair" data-name={name === "message" ? undefined : name}>
        <Marked text={text} words={words} />
      </span>
    ));
}
