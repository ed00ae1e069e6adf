import type { ColumnType } from "../contract/column.ts";
import { shown } from "../files/conversion/describe-bad-value.ts";
import { type TextFile, unreadable } from "../text/text-file.ts";

export interface HeaderColumn {
  readonly name: string;
  /** Whether the header leaves it blank, so that it is named by its position. */
  readonly unnamed: boolean;
  /** From a header such as `age:integer`. */
  readonly type?: ColumnType;
}

const NAMED_TYPES: readonly ColumnType[] = [
  "boolean",
  "integer",
  "long",
  "unsigned_long",
  "double",
  "keyword",
  "text",
  "date",
  "date_nanos",
  "ip",
  "version",
];
const TYPE_OF_NAME = new Map<string, ColumnType>([
  ...NAMED_TYPES.map((type) => [type, type] as const),
  ["bool", "boolean"],
  ["int", "integer"],
  ["float", "double"],
  ["string", "keyword"],
  ["datetime", "date"],
]);

export function positionalName(at: number, { source }: TextFile): string {
  return `${source.settings.column_prefix}${at}`;
}

export function headerColumns(header: readonly string[], file: TextFile): HeaderColumn[] {
  const columns = header.map((cell, at): HeaderColumn => {
    const [, name = "", typeName = ""] = /^(.+?)\s*:\s*(\w+)$/.exec(cell.trim()) ?? [];
    const type = TYPE_OF_NAME.get(typeName.toLowerCase());
    if (type) return { name, unnamed: false, type };
    return { name: cell.trim() || positionalName(at, file), unnamed: cell.trim() === "" };
  });
  const names = new Set<string>();
  for (const { name } of columns) {
    if (names.has(name)) {
      const remedy = "To read the columns by position, set [header_row] to false and [skip_rows] to 1.";
      throw unreadable(file, `its header has the name ${shown(name)} twice. ${remedy}`);
    }
    names.add(name);
  }
  return columns;
}
