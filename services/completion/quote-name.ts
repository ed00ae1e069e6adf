import { RESERVED_WORDS } from "../esql/syntax/keywords.ts";

export function esqlColumn(name: string): string {
  const isPlain = name
    .split(".")
    .every((part) => /^(?:[A-Za-z]|[_@]\w)\w*$/.test(part) && !RESERVED_WORDS.has(part.toUpperCase()));
  return isPlain ? name : `\`${name.replaceAll("`", "``")}\``;
}

export function esqlSource(name: string): string {
  return /^[\w.:-]+$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`;
}

export function sqlName(name: string): string {
  return /^[a-z_][a-z\d_]*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}
