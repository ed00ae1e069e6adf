import type { VNode } from "preact";

const PATHS = {
  query: "M3 4l4 4-4 4M9 12h4",
  dashboards: "M2.5 2.5h4.5v6H2.5zM9 2.5h4.5V6H9zM2.5 10.5H7v3H2.5zM9 8h4.5v5.5H9z",
  catalog: "M3 4c0-2.4 10-2.4 10 0S3 6.4 3 4v8c0 2.4 10 2.4 10 0V4M3 8c0 2.4 10 2.4 10 0",
  data_source: "M2.5 3h11v4h-11zM2.5 9h11v4h-11zM5 5h.1M5 11h.1",
  dataset: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13",
  index: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.5 10.5L14 14",
  view: "M1.5 8c3-5.5 10-5.5 13 0-3 5.5-10 5.5-13 0zM8 6.3a1.7 1.7 0 1 0 .01 0",
  sun: "M8 5.5a2.5 2.5 0 1 0 .01 0M8 1.5V3M8 13v1.5M1.5 8H3M13 8h1.5M3.4 3.4l1 1M11.6 11.6l1 1M3.4 12.6l1-1M11.6 4.4l1-1",
  moon: "M13.5 9.5a5.7 5.7 0 1 1-7-7 5 5 0 0 0 7 7z",
  run: "M4.5 3l8.5 5-8.5 5z",
  stop: "M4 4h8v8H4z",
  clock: "M8 2a6 6 0 1 0 .01 0M8 4.8V8l2.2 1.5",
  globe: "M8 2a6 6 0 1 0 .01 0M2 8h12M8 2c-3.2 3.3-3.2 8.7 0 12 3.2-3.3 3.2-8.7 0-12",
  history: "M2.5 8a5.6 5.6 0 1 0 1.8-4L2.5 5.7M2.5 2.7v3h3M8 5.3v3l2 1.2",
  refresh: "M13.5 8a5.6 5.6 0 1 1-1.8-4l1.8 1.7M13.5 2.7v3h-3",
  zoom_out: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.5 10.5L14 14M5 7h4",
  link: "M6.5 9.5l3-3M7 4.5l1-1a3.2 3.2 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 0 1 3.5 8l1-1",
  download: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  upload: "M8 10.7v-8M4.8 5.7L8 2.5l3.2 3.2M3 13.5h10",
  add: "M8 3v10M3 8h10",
  subtract: "M3 8h10",
  column: "M2.5 3h11v10h-11zM6.2 3v10M9.8 3v10",
  explore: "M8 2a6 6 0 1 0 .01 0M10.5 5.5L9 9l-3.5 1.5L7 7z",
  left: "M10 3.5L5.5 8l4.5 4.5",
  right: "M6 3.5L10.5 8 6 12.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  close: "M4 4l8 8M12 4l-8 8",
  edit: "M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8z",
  remove: "M3 4.5h10M6.3 4.5v-2h3.4v2M4.3 4.5l.6 9h6.2l.6-9",
  settings: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  move: "M8 2v12M2 8h12M6.3 3.7L8 2l1.7 1.7M6.3 12.3L8 14l1.7-1.7M3.7 6.3L2 8l1.7 1.7M12.3 6.3L14 8l-1.7 1.7",
  folder: "M2 3.5h4.2l1.5 1.7H14v7.3H2z",
  check: "M3 8.5L6.5 12 13 4.5",
  warning: "M8 2.3l6.3 11.2H1.7zM8 6.5v3.2M8 11.6v.1",
  plan: "M5.5 2h5v3.5h-5zM1.5 10.5h5V14h-5zM9.5 10.5h5V14h-5zM8 5.5V8M4 10.5V8h8v2.5",
  chart: "M2.5 2.5v11h11M5 10l2.5-3.5 2 2L13 4",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { readonly name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
