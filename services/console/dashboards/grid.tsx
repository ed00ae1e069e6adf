import { type GridItemHTMLElement, GridStack } from "gridstack";
import "gridstack/dist/gridstack.css";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Panel } from "../../../catalog/dashboard.ts";
import { GRID_COLUMNS, type Place } from "./panel-layout.ts";

interface Props {
  readonly panels: readonly Panel[];
  readonly isEditing: boolean;
  readonly onMove: (places: ReadonlyMap<number, Place>) => void;
  /** `nudge` moves the panel by an arrow key, or with Shift resizes it. */
  readonly children: (panel: Panel, nudge: (event: KeyboardEvent) => void) => VNode;
}

const ARROWS: Readonly<Record<string, readonly [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Preact makes the cells and what is in them. GridStack only places them. */
export function Grid({ panels, isEditing, onMove, children }: Props): VNode {
  const element = useRef<HTMLDivElement>(null);
  const [grid, setGrid] = useState<GridStack | null>(null);

  useLayoutEffect(() => {
    const options = {
      column: GRID_COLUMNS,
      cellHeight: 56,
      margin: 5,
      handle: ".panel-heading",
      auto: false,
      animate: false,
    };
    const created = GridStack.init(options, element.current as HTMLElement);
    setGrid(created);
    return () => void created?.destroy(false);
  }, []);

  useLayoutEffect(() => {
    if (!grid) return;
    const places = (): Map<number, Place> =>
      new Map(grid.engine.nodes.map(({ id, x = 0, y = 0, w = 1, h = 1 }) => [Number(id), { x, y, w, h }]));
    grid
      .off("change")
      .on("change", () => isEditing && onMove(places()))
      .batchUpdate();
    for (const { el } of [...grid.engine.nodes]) if (el && !el.isConnected) grid.removeWidget(el, false);
    for (const { id, x, y, w, h } of panels) {
      const cell = cellOf(id);
      if (!cell.gridstackNode) grid.makeWidget(cell, { id: `${id}`, x, y, w, h, minW: 2, minH: 2 });
    }
    grid.batchUpdate(false).setStatic(!isEditing);
  });

  function cellOf(id: number): GridItemHTMLElement {
    return element.current?.querySelector(`[data-panel="${id}"]`) as GridItemHTMLElement;
  }

  function nudge(id: number, event: KeyboardEvent): void {
    const [right, down] = ARROWS[event.key] ?? [];
    const { x = 0, y = 0, w = 1, h = 1 } = cellOf(id).gridstackNode ?? {};
    if (!grid || right === undefined || down === undefined) return;
    event.preventDefault();
    if (event.shiftKey) return void grid.update(cellOf(id), { w: Math.max(w + right, 2), h: Math.max(h + down, 2) });
    // Panels settle upward, so a step up or down must pass a whole neighbour.
    const [neighbour] = down === 0 ? [] : grid.engine.collideAll({}, { x, w, y: down > 0 ? y + h : y - 1, h: 1 });
    if (neighbour?.el && down > 0) grid.update(neighbour.el, { y });
    else grid.update(cellOf(id), { x: Math.max(x + right, 0), y: neighbour?.y ?? y });
  }

  return (
    <div class="grid-stack" ref={element}>
      {panels.map((panel) => (
        <div key={panel.id} class="grid-stack-item" data-panel={panel.id}>
          <div class="grid-stack-item-content">{children(panel, (event) => nudge(panel.id, event))}</div>
        </div>
      ))}
    </div>
  );
}
