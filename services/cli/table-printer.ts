import stringWidth from "string-width";
import { harmlessText } from "./harmless-text.ts";
import type { Page } from "./result-pages.ts";
import { type Paint, painter, type Terminal } from "./terminal.ts";

/** `records` gives each value a line of its own, and cuts none. */
export type Layout = "table" | "records";

const GAP = " │ ";
const GRAPHEMES = new Intl.Segmenter();
const NARROWEST_TEXT = 12;
/** Part of a date or an address tells little. */
const NEVER_CUT = /^(?:date|time|ip$)/i;

/** Lays a result out for the eye, a page at a time. On a terminal it keeps within the width. */
export class TablePrinter {
  readonly #paint: Paint;
  readonly #room: number;
  #layout: Layout;
  #widths: readonly number[] = [];
  #rowCount = 0;
  #hasCut = false;

  constructor(layout: Layout, { stdout, env }: Terminal) {
    this.#layout = layout;
    this.#paint = painter(stdout, env);
    this.#room = (stdout.isTTY && stdout.columns) || Number.POSITIVE_INFINITY;
  }

  get rowCount(): number {
    return this.#rowCount;
  }

  get hasCut(): boolean {
    return this.#hasCut;
  }

  format(page: Page): string {
    const names = page.columns.map(({ name }) => harmlessText(name));
    const table = this.#layout === "table" ? this.#table(names, page) : undefined;
    if (!table) this.#layout = "records";
    const lines = table ?? this.#records(names, page);
    this.#rowCount += page.rows.length;
    return lines.map((line) => `${line}\n`).join("");
  }

  /** Nothing, if the columns cannot stand side by side. */
  #table(names: readonly string[], { columns, rows }: Page): string[] | undefined {
    const texts = rows.map((row) => row.map(cellText));
    const isNumeric = columns.map((_, at) => rows.some((row) => /^[-\d]/.test(row[at] ?? "")));
    const natural = names.map((name, at) =>
      Math.max(this.#widths[at] ?? 0, stringWidth(name), ...texts.map((row) => stringWidth(row[at] ?? ""))),
    );
    const isWhole = columns.map(({ type }, at) => isNumeric[at] || NEVER_CUT.test(type));
    const least = natural.map((width, at) =>
      isWhole[at] ? width : Math.max(NARROWEST_TEXT, stringWidth(names[at] ?? "")),
    );
    const widths = fit(natural, least, this.#room - GAP.length * (names.length - 1));
    if (!widths) return undefined;

    const line = (cells: readonly string[], style: (text: string, at: number) => string): string =>
      cells
        .map((cell, at) => {
          const width = widths[at] ?? 0;
          const shown = this.#cut(cell, width);
          const padding = " ".repeat(width - stringWidth(shown));
          return isNumeric[at] ? padding + style(shown, at) : style(shown, at) + padding;
        })
        .join(this.#paint("dim", GAP))
        .trimEnd();
    const heading = [
      line(names, (name) => this.#paint("bold", name)),
      this.#paint("dim", widths.map((width) => "─".repeat(width)).join("─┼─")),
    ];
    const body = texts.map((cells, row) => line(cells, (text, at) => this.#styled(text, rows[row]?.[at])));
    const isUnchanged = widths.every((width, at) => width === this.#widths[at]);
    this.#widths = widths;
    return isUnchanged ? body : [...(this.#rowCount > 0 ? [""] : []), ...heading, ...body];
  }

  #records(names: readonly string[], { rows }: Page): string[] {
    if (this.#rowCount + rows.length === 0) return names.map((name) => this.#paint("bold", name));
    const width = Math.max(0, ...names.map((name) => stringWidth(name)));
    const labels = names.map(
      (name) => this.#paint("bold", name) + " ".repeat(width - stringWidth(name)) + this.#paint("dim", GAP),
    );
    return rows.flatMap((row, index) => [
      this.#paint("dim", `── row ${this.#rowCount + index + 1} `.padEnd(width + 12, "─")),
      ...row.map((value, at) => labels[at] + this.#styled(cellText(value), value)),
    ]);
  }

  #styled(text: string, json: string | undefined): string {
    return json === "null" ? this.#paint("dim", text) : text;
  }

  #cut(text: string, width: number): string {
    if (stringWidth(text) <= width) return text;
    this.#hasCut = true;
    let [kept, used] = ["", 0];
    for (const { segment } of GRAPHEMES.segment(text)) {
      used += stringWidth(segment);
      if (used >= width) break;
      kept += segment;
    }
    return `${kept}…`;
  }
}

/** Strings lose their quotes, and all else stays as JSON. */
function cellText(json: string): string {
  return harmlessText(json.startsWith('"') ? JSON.parse(json) : json);
}

/** Narrows the widest columns first, none below its `least`, until together they take no more than `room`. */
function fit(natural: readonly number[], least: readonly number[], room: number): readonly number[] | undefined {
  for (let cap = Math.min(room, Math.max(0, ...natural)); cap >= 0; cap--) {
    const widths = natural.map((width, at) => Math.min(width, Math.max(cap, least[at] ?? 0)));
    if (widths.reduce((sum, width) => sum + width, 0) <= room) return widths;
  }
  return undefined;
}
