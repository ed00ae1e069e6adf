import { RESERVED_WORDS } from "../esql/syntax/keywords.ts";

export function esqlColumn(name: string): string {
  const isPlain = name
    .split(".")
    .every((part) => /^(?:[A-Za-z]|[_@]\w)\w*$/.test(part) && !RESERVED_WORDS.has(part.toUpperCase()));
  return isPlain ? name : `\`${name.replaceAll("`", "``")}\``;
}

export function esqlString(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}

export function esqlSource(name: string): string {
  return /^[\w.:-]+$/.test(name) ? name : esqlString(name);
}

/** The words that DuckDB takes for no column or table. */
const SQL_KEYWORDS = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check collate
  collation column columns concurrently constraint create cross default deferrable desc describe distinct do else end except
  false fetch for foreign freeze from full generated glob group having ilike in initially inner intersect into is isnull join
  lambda lateral leading left like limit map natural not notnull null offset on only or order outer overlaps pivot
  pivot_longer pivot_wider placing positional primary qualify references returning right select semi show similar some struct
  summarize symmetric table tablesample then to trailing true try_cast tuple union unique unpack unpivot using variadic
  verbose when where window with`.split(/\s+/),
);

export function isSqlKeyword(word: string): boolean {
  return SQL_KEYWORDS.has(word);
}

export function sqlName(name: string): string {
  return /^[a-z_][a-z\d_]*$/.test(name) && !isSqlKeyword(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

export function kqlString(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}

export function kqlName(name: string): string {
  return /^(?!(?:and|or|not)$)[\w.@-]+$/i.test(name) ? name : kqlString(name);
}

/** The pattern for values that start with the text. */
export function kqlPrefix(text: string): string {
  return `${text.replace(/\W/gu, "\\$&")}*`;
}
