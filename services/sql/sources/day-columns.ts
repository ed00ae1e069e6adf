import type { Column } from "../../../connectors/contract/column.ts";
import { sql } from "../../../connectors/contract/sql.ts";
import type { Table } from "../../../connectors/contract/table.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { daysIn, isDayText, seenDaysWarning, sharedDays } from "../../language/days.ts";
import type { Compilation } from "../compilation.ts";
import { comparedIn, descendants, functionName, type Node, operandsOf } from "../syntax/tree.ts";

interface Sourced {
  readonly name: string;
  readonly origins: ReadonlyMap<Table, Column>;
}

const REMEDY = "Write a day as '2025-01-31T00:00:00Z' and compare the column without a cast";

/** In a zone, a column that is known to hold only days is a DATE, which no clock moves. */
export function asDate(column: Column): Column {
  return column.role === "data" && column.days === "known" ? { ...column, native: { type: sql`DATE` } } : column;
}

/** Warns where the statement takes for days a column that may also hold times. It goes by the column's name. */
export function warnOfSeenDays(root: Node, columns: readonly Sourced[], zone: string, { session }: Compilation): void {
  const doubtful = columns.filter(({ origins }) => sharedDays([...origins.values()].map(daysIn)) === "seen");
  if (doubtful.length === 0) return;
  const used = new Set(descendants(root).flatMap((node) => takenForDays(node).map(columnName)));
  for (const { name } of doubtful) if (used.has(folded(name))) session.warn(seenDaysWarning(name, zone, REMEDY));
}

function columnName({ column_names: path }: Node): string | undefined {
  return path && folded(path.at(-1) ?? "");
}

function takenForDays(node: Node): Node[] {
  if (isDate(node)) return node.child ? [node.child] : operandsOf(node);
  const compared = comparedIn(node);
  return compared.some((each) => isDate(each) || isDayText(each.literal?.text)) ? compared : [];
}

function isDate(node: Node): boolean {
  const name = node.class === "CAST" ? node.type_expr?.type_name : (functionName(node) ?? columnName(node));
  return ["date", "current_date", "today"].includes(folded(name ?? ""));
}
