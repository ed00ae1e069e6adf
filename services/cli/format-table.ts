import { stringify } from "lossless-json";

export interface PrintedResult {
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly values: readonly (readonly unknown[])[];
}

const NUMBER_TYPES = new Set(["integer", "long", "unsigned_long", "double"]);

export function formatTable({ columns, values }: PrintedResult): string {
  const rows = [columns.map(({ name }) => name), ...values].map((row) => row.map(cellText));
  const widths = columns.map((_, at) => rows.reduce((widest, row) => Math.max(widest, widthOf(row[at] ?? "")), 0));
  const align = (cell: string, at: number): string => {
    const padding = " ".repeat((widths[at] ?? 0) - widthOf(cell));
    return NUMBER_TYPES.has(columns[at]?.type ?? "") ? padding + cell : cell + padding;
  };
  const [heading, ...body] = rows.map((row) => row.map(align).join(" │ ").trimEnd());
  const rule = widths.map((width) => "─".repeat(width)).join("─┼─");
  return [heading, rule, ...body, `(${values.length} ${values.length === 1 ? "row" : "rows"})`].join("\n");
}

/** Control characters are spelled out, so that data can neither break a row nor drive the terminal. */
function cellText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(cellText).join(", ")}]`;
  const text = typeof value === "string" ? value : (stringify(value) as string);
  return text.replace(/\p{Cc}/gu, (control) =>
    control < "\x7f" ? JSON.stringify(control).slice(1, -1) : `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}

const DOUBLE_WIDTH = /[\p{Emoji_Presentation}\p{Script=Han}\p{Script=Hangul}\u3000-\u30ff\uff01-\uff60]/gu;

/** In a terminal's cells. */
function widthOf(text: string): number {
  return [...text.replace(/[\p{Mn}\p{Cf}]/gu, "").replace(DOUBLE_WIDTH, "  ")].length;
}
