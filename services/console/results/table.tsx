import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Cell, Column, Row, Rows } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { counted, exactText, formatNumber } from "../ui/format.ts";
import { isNumeric } from "./column-kinds.ts";
import { shownColumns } from "./shown-columns.ts";
import { type Order, sortedRows } from "./sort-rows.ts";

const ROW_HEIGHT = 28;
const SPARE_ROWS = 8;
const SUMMARY_WIDTH = 1550;
/** Browsers cannot scroll through an element much taller than this many rows. */
const MAX_ROWS = 500_000;

/** The characters of a value that a cell draws. The row's dialog has them all. */
export const CELL_LENGTH = 500;

/** For rows that come in order, and that the table must not sort itself. */
export interface Sorting {
  readonly order?: Order | undefined;
  canSort(column: Column): boolean;
  sort(column: Column): void;
}

interface Props extends Rows {
  readonly onOrder?: (order: Order | undefined) => void;
  /** In place of the dialog that shows a row. One click then opens it. */
  readonly onOpen?: (row: Row) => void;
  readonly marked?: Row | undefined;
  /** Shown under a column's name. */
  readonly underName?: (column: Column) => ComponentChildren;
  readonly leastWidth?: number;
  readonly sorting?: Sorting;
  readonly drawCell?: (cell: Cell, column: Column) => ComponentChildren;
}

/** Draws only the rows in sight. The arrow keys move through them, and Enter shows one in full. */
export function Table(props: Props): VNode {
  const { columns, rows: given, onOrder, onOpen, marked, underName, leastWidth = 0, sorting, drawCell } = props;
  const scroller = useRef<HTMLElement>(null);
  const [sight, setSight] = useState({ first: 0, count: 30 });
  const [order, setOrder] = useState<Order>();
  const [current, setCurrent] = useState(0);
  const [opened, setOpened] = useState<Row>();
  const rows = useMemo(() => sortedRows({ columns, rows: given }, order).slice(0, MAX_ROWS), [columns, given, order]);
  const [showsEmpty, setShowsEmpty] = useState(false);
  const drawn = useMemo(
    () =>
      (showsEmpty ? [...columns.keys()] : shownColumns({ columns, rows: given })).map((at) => {
        const column = columns[at] as Column;
        const width = Math.max(widthOf(column, at, given), leastWidth);
        return { at, column, width, numeric: isNumeric(column) ? "numeric" : undefined };
      }),
    [columns, given, showsEmpty],
  );
  const shownOrder = sorting ? sorting.order : order;

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    if (marked) element.scrollTop = (rows.indexOf(marked) + 1) * ROW_HEIGHT - element.clientHeight / 2;
  }, [marked]);

  useLayoutEffect(() => {
    onOrder?.(order);
    return () => onOrder?.(undefined);
  }, [order]);

  function measure(): void {
    if (!scroller.current) return;
    const { scrollTop, clientHeight } = scroller.current;
    const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const count = Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    setSight((last) => (last.first === first && last.count === count ? last : { first, count }));
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(scroller.current as HTMLElement);
    return () => observer.disconnect();
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    const element = scroller.current;
    if (event.target !== element || !element) return;
    const page = Math.floor(element.clientHeight / ROW_HEIGHT) - 1;
    const moves: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -rows.length,
      End: rows.length,
      Enter: 0,
    };
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    const next = Math.max(Math.min(current + move, rows.length - 1), 0);
    setCurrent(next);
    if (move === 0 && rows[next]) (onOpen ?? setOpened)(rows[next]);
    element.scrollTop = Math.min(
      Math.max(element.scrollTop, (next + 2) * ROW_HEIGHT - element.clientHeight),
      next * ROW_HEIGHT,
    );
  }

  function cycleOrder(column: number): void {
    if (order?.column !== column) setOrder({ column, direction: "ascending" });
    else setOrder(order.direction === "ascending" ? { column, direction: "descending" } : undefined);
  }

  const first = Math.min(sight.first, Math.max(rows.length - sight.count, 0));
  const shown = rows.slice(first, first + sight.count);
  const gap = (count: number): VNode | false =>
    count > 0 && <tr class="gap" style={{ height: `${count * ROW_HEIGHT}px` }} />;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard. */}
      <section class="table" ref={scroller} tabIndex={0} aria-label="Rows" onScroll={measure} onKeyDown={onKeyDown}>
        <table
          aria-rowcount={rows.length + 1}
          style={{ minWidth: `${drawn.reduce((sum, { width }) => sum + width, 0)}px` }}
        >
          <thead>
            <tr>
              {drawn.map(({ at, column, width, numeric }) => (
                <th
                  key={at}
                  class={numeric}
                  style={{ width: `${width}px` }}
                  aria-sort={shownOrder?.column === at ? shownOrder.direction : undefined}
                >
                  <button
                    type="button"
                    title={`${column.name} (${column.type})`}
                    disabled={sorting?.canSort(column) === false}
                    onClick={() => (sorting ? sorting.sort(column) : cycleOrder(at))}
                  >
                    {column.name}
                  </button>
                  {underName?.(column)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody title={`${onOpen ? "Click" : "Double-click"} a row, or press Enter, to see it in full`}>
            {gap(first)}
            {shown.map((row, offset) => (
              <tr
                key={first + offset}
                aria-rowindex={first + offset + 2}
                class={first + offset === current ? "current" : undefined}
                aria-current={row === marked || undefined}
                onClick={({ target }) => {
                  setCurrent(first + offset);
                  if (getSelection()?.isCollapsed && !(target as Element).closest("button")) onOpen?.(row);
                }}
                onDblClick={() => onOpen || setOpened(row)}
              >
                {drawn.map(({ at, column, numeric }) => (
                  <td key={at} class={row[at] === null ? `null ${numeric ?? ""}` : numeric}>
                    {drawCell ? drawCell(row[at] ?? null, column) : exactText(row[at]).slice(0, CELL_LENGTH)}
                  </td>
                ))}
              </tr>
            ))}
            {gap(rows.length - first - shown.length)}
          </tbody>
        </table>
      </section>
      {drawn.length < columns.length && (
        <div class="row hidden-columns">
          <small>Hidden, with no value in these rows: {counted(columns.length - drawn.length, "column")}</small>
          <Button quiet onClick={() => setShowsEmpty(true)}>
            Show them
          </Button>
        </div>
      )}
      {given.length > MAX_ROWS && (
        <small>The table shows the first {formatNumber(MAX_ROWS)} rows. A download has them all.</small>
      )}
      {opened && (
        <Dialog title="Row" onClose={() => setOpened(undefined)}>
          <dl class="facts">
            {drawn.map(({ at, column: { name } }) => [
              <dt key={`name ${at}`}>{name}</dt>,
              <dd key={at}>{exactText(opened[at])}</dd>,
            ])}
          </dl>
        </Dialog>
      )}
    </>
  );
}

function widthOf({ name, type }: Column, at: number, rows: readonly Row[]): number {
  if (type === "summary") return SUMMARY_WIDTH;
  const sample = [...rows.slice(0, 100), ...rows.slice(-100)];
  const characters = Math.max(name.length + 2, ...sample.map((row) => exactText(row[at]).length));
  return Math.round(Math.min(characters, 70) * 7.6) + 32;
}
