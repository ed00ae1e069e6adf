import { stringify } from "lossless-json";
import type { Cell, Rows } from "../api/queries.ts";
import { exactText } from "../ui/format.ts";
import { isAmount } from "./chart-data.ts";

/** A spreadsheet runs text that starts like this as a formula. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

function csvField(cell: Cell): string {
  if (cell === null) return "";
  const text = exactText(cell);
  if (isAmount(cell) || typeof cell === "boolean") return text;
  // Text is always quoted, so that a spreadsheet that splits at semicolons finds no formula inside it either.
  return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** Safe to open in a spreadsheet. The byte-order mark makes Excel read it as UTF-8. */
export function toCsv({ columns, rows }: Rows): string {
  return `\uFEFF${[columns.map(({ name }) => name), ...rows].map((row) => `${row.map(csvField).join(",")}\r\n`).join("")}`;
}

/** Every value exactly as it came. */
export function toNdjson({ columns, rows }: Rows): string {
  const keys = columns.map(({ name }) => stringify(name));
  return rows.map((row) => `{${row.map((cell, at) => `${keys[at]}:${stringify(cell)}`).join(",")}}\n`).join("");
}
