import type { Panel } from "../../../catalog/dashboard.ts";

export type PanelContent = Omit<Panel, "id" | "x" | "y" | "w" | "h">;
export type Place = Pick<Panel, "x" | "y" | "w" | "h">;

export const GRID_COLUMNS = 12;

/** Adds a panel in the first free place that fits it. */
export function withPanel(panels: readonly Panel[], content: PanelContent): Panel[] {
  const [w, h] = content.type === "number" ? [3, 2] : [6, 5];
  const id = Math.max(0, ...panels.map((panel) => panel.id)) + 1;
  for (let y = 0; ; y++) {
    for (let x = 0; x + w <= GRID_COLUMNS; x++) {
      const overlaps = (other: Place): boolean =>
        x < other.x + other.w && other.x < x + w && y < other.y + other.h && other.y < y + h;
      if (!panels.some(overlaps)) return [...panels, { ...content, id, x, y, w, h }];
    }
  }
}
