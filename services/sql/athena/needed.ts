import type { BoundStatement } from "../sources/references.ts";
import type { Functions } from "../syntax/functions.ts";
import { descendants, functionName, type Node, operandsOf } from "../syntax/tree.ts";
import { isAddressCast, namesOfObjectLists, SHARED_NAMES, structsIn, textCallsOnTimes } from "./marks.ts";

type Athena = typeof import("./rewrite.ts");

/** Loads what Athena's SQL takes, for a statement that may be written in it. */
export function athenaFor(root: Node, { allowed }: Functions): Promise<Athena> | undefined {
  const isNeeded = descendants(root).some((node) => {
    const name = functionName(node);
    if (name === undefined)
      return isAddressCast(node) || node.type === "ARRAY_EXTRACT" || structsIn(node.type_expr).length > 0;
    if (name === "if") return operandsOf(node).length === 2;
    if (name === "split" || name === "date_add") return operandsOf(node).length === 3;
    return name === "unnest" || SHARED_NAMES.has(name) || !allowed.has(name);
  });
  return isNeeded ? import("./rewrite.ts") : undefined;
}

/** The same for a statement that names an array of objects or reads a time as text, which shows only once its tables are known. */
export function athenaForColumns(bound: BoundStatement): Promise<Athena> | undefined {
  return namesOfObjectLists(bound).length > 0 || textCallsOnTimes(bound).length > 0
    ? import("./rewrite.ts")
    : undefined;
}
