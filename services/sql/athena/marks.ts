import { folded } from "../../../connectors/support/folded.ts";
import { columnNamed } from "../sources/column-names.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { BoundStatement } from "../sources/references.ts";
import { descendants, functionName, type Node, operandsOf } from "../syntax/tree.ts";

/** DuckDB has these names too, but not for the arguments that Athena gives them. */
export const SHARED_NAMES: ReadonlySet<string | undefined> = new Set([
  "date_add",
  "cardinality",
  "element_at",
  "reduce",
  "filter",
  "split",
  "if",
]);

/** DuckDB's functions whose first operand must be text. */
const READS_TEXT =
  /^(?:substr(?:ing)?|left|right|!?~~\*?|(?:not_)?i?like_escape|split(?:_part)?|string_split|replace|regexp_\w+|length|strpos|position|starts_with|ends_with|[lr]?trim|lower|upper)$/;

export function isAddressCast(node: Node): boolean {
  return node.class === "CAST" && folded(node.type_expr?.type_name ?? "") === "ipaddress";
}

/** The structs in the type of a cast, at any depth. */
export function structsIn(type: Node["type_expr"]): Node[] {
  const parts: NonNullable<Node["type_expr"]>[] = type?.children?.length ? descendants(type) : [];
  return parts.filter(({ type_name = "" }) => folded(type_name) === "struct");
}

/** The calls that read text from a name which a source has for a time. */
export function textCallsOnTimes({ root, references }: BoundStatement): Node[] {
  return descendants(root).filter((node) => {
    const name = READS_TEXT.test(functionName(node) ?? "") ? operandsOf(node)[0]?.column_names?.at(-1) : undefined;
    return name !== undefined && references.some((each) => columnNamed(each, name)?.type.startsWith("TIMESTAMP"));
  });
}

/** The names that may mean an array of objects in files, since all columns beneath them are lists. */
export function namesOfObjectLists({ root, references }: BoundStatement): Node[] {
  const inFiles = references.filter(({ tables }) => tables.every((table) => table.class === "dataset"));
  const above = new Set<string>();
  for (const { columns } of inFiles)
    for (const { list, name } of columns)
      for (let end = list ? name.indexOf(".") : -1; end > 0; end = name.indexOf(".", end + 1))
        above.add(folded(name.slice(0, end)));
  // A table's alias means its whole row.
  for (const { alias } of references) above.delete(folded(alias));
  if (above.size === 0) return [];
  const isArray = (path: readonly string[]): boolean => {
    const object = folded(path.join("."));
    const isSingle = ({ list, name }: SqlColumn): boolean => !list && folded(name).startsWith(`${object}.`);
    return above.has(object) && !inFiles.some(({ columns }) => columns.some(isSingle));
  };
  return descendants(root).filter(({ column_names: path }) => path && (isArray(path) || isArray(path.slice(1))));
}
