import { METADATA_TYPES } from "../../../connectors/contract/column.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { columnPath, descendants } from "../syntax/tree.ts";
import type { SqlColumn } from "./columns.ts";
import type { BoundStatement, Reference } from "./references.ts";

/** `address.city` parses as a column of the table `address`. Where it is one column's name, its parts are joined. */
export function joinDottedNames({ root, references }: BoundStatement): void {
  const nodes = descendants(root);
  const isKnown = (name: string): boolean =>
    METADATA_TYPES.has(name) || references.some((reference) => columnNamed(reference, name) !== undefined);
  const tables = nodes.filter((node) => node.class === undefined && node.alias);

  function joined(parts: readonly string[], among: (name: string) => boolean): string[] | undefined {
    const length = parts.findLastIndex((_, at) => among(folded(parts.slice(0, at + 1).join(".")))) + 1;
    return length === 0 ? undefined : [parts.slice(0, length).join("."), ...parts.slice(length)];
  }

  for (const node of nodes) {
    for (const excluded of node.qualified_exclude_list ?? []) {
      const name = [excluded.catalog, excluded.schema, excluded.table, excluded.column].filter(Boolean).join(".");
      if (isKnown(folded(name))) Object.assign(excluded, { catalog: "", schema: "", table: "", column: name });
    }
    const parts = columnPath(node);
    const [first = "", ...rest] = parts;
    if (rest.length === 0) continue;
    const whole = joined(parts, (name) => name.includes(".") && isKnown(name));
    const qualified = tables
      .filter(({ alias = "" }) => folded(alias) === folded(first))
      .map((table) => {
        const reference = references.find((each) => each.node === table);
        if (!reference) return joined(rest, isKnown) ?? rest;
        return joined(rest, (name) => METADATA_TYPES.has(name) || columnNamed(reference, name) !== undefined);
      })
      .find((names) => names !== undefined);
    const path = qualified ? [first, ...qualified] : (whole ?? parts);
    if (node.column_names) node.column_names = path;
    else node.qualified_name = { path: [...path, node.function_name as string] };
  }
}

export function columnNamed({ columns }: Pick<Reference, "columns">, name: string): SqlColumn | undefined {
  const wanted = folded(name);
  return columns.find((column) => column.name.length === wanted.length && folded(column.name) === wanted);
}
