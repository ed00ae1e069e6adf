import type { Column } from "../../../connectors/contract/column.ts";
import { type Attribute, type Expression, isCall, literal } from "../plan/expression.ts";
import { faithfulView } from "../pushdown/column-view.ts";

/** A cluster reads a query at its field's precision, so that 0.1 finds the float that prints as 0.1. So must a scan. */
export function atStoredPrecision(search: Expression, columns: ReadonlyMap<Attribute, Column>): Expression {
  if (search.kind !== "call") return search;
  const [field, query] = search.args;
  const column =
    field && isCall(search, "MATCH", ":") ? columns.get(faithfulView(field)?.attribute as Attribute) : undefined;
  if (column?.role === "data" && column.native?.type === "FLOAT") {
    const single = String(query?.constant).trim() === "" ? Number.NaN : Math.fround(Number(query?.constant));
    const isNumber = Number.isFinite(single) && typeof query?.constant !== "boolean" && query?.constant !== null;
    return isNumber ? { ...search, args: search.args.with(1, literal("double", single)) } : search;
  }
  const args = search.args.map((argument) => atStoredPrecision(argument, columns));
  return args.every((argument, at) => argument === search.args[at]) ? search : { ...search, args };
}
