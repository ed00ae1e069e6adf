import { METADATA_TYPES } from "../../../connectors/contract/column.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, folded, isQuery, type Node, ownNodes } from "../syntax/tree.ts";
import { metadataColumn, type SqlColumn } from "./columns.ts";
import type { Reference } from "./references.ts";

/** `address.city` parses as a column of the table `address`. Where it is one column's name, its parts are joined. */
export function joinDottedNames(root: Node, references: readonly Reference[]): void {
  const nodes = descendants(root);
  const known = new Set([
    ...references.flatMap(({ columns }) => columns.map(({ name }) => folded(name))),
    ...METADATA_TYPES.keys(),
  ]);
  const tables = nodes.filter((node) => node.class === undefined && node.alias);

  function joined(parts: readonly string[], among: (name: string) => boolean): string[] | undefined {
    const length = parts.findLastIndex((_, at) => among(folded(parts.slice(0, at + 1).join(".")))) + 1;
    return length === 0 ? undefined : [parts.slice(0, length).join("."), ...parts.slice(length)];
  }

  for (const node of nodes) {
    for (const excluded of node.qualified_exclude_list ?? []) {
      const name = [excluded.catalog, excluded.schema, excluded.table, excluded.column].filter(Boolean).join(".");
      if (known.has(folded(name))) Object.assign(excluded, { catalog: "", schema: "", table: "", column: name });
    }
    const parts = node.column_names ?? [];
    const [first = "", ...rest] = parts;
    if (rest.length === 0) continue;
    const whole = joined(parts, (name) => known.has(name) && name.includes("."));
    const qualified = tables
      .filter(({ alias = "" }) => folded(alias) === folded(first))
      .map((table) => {
        const reference = references.find((each) => each.node === table);
        if (!reference) return joined(rest, (name) => known.has(name)) ?? rest;
        return joined(rest, (name) => METADATA_TYPES.has(name) || columnNamed(reference, name) !== undefined);
      })
      .find((names) => names !== undefined);
    node.column_names = qualified ? [first, ...qualified] : (whole ?? parts);
  }
}

/** Gives a reference the metadata columns that its query names, and keeps them out of `*`. */
export function addMetadata(reference: Reference, text: string): void {
  const { query, alias, columns, tables } = reference;
  const mentions = descendants(query).flatMap(({ column_names = [], using_columns = [] }) => {
    const [first = "", second] = column_names.map(folded);
    return [second !== undefined && first === folded(alias) ? second : first, ...using_columns.map(folded)];
  });
  const own = new Set(
    ownNodes(query).flatMap(({ column_names = [], using_columns = [] }) =>
      [...column_names, ...using_columns].map(folded),
    ),
  );
  const isQualified = (name: string): boolean =>
    descendants(query).some(({ column_names }) => column_names?.map(folded).join("\0") === `${folded(alias)}\0${name}`);
  const wanted = [...new Set(mentions)].filter(
    (name) => METADATA_TYPES.has(name) && !columnNamed(reference, name) && (own.has(name) || isQualified(name)),
  );
  if (wanted.length === 0) return;

  const from = descendants(query.from_table as Node, (node) => !isQuery(node));
  const takesEveryColumn = from.find(({ type, ref_type }) => type === "PIVOT" || ref_type === "NATURAL");
  if (takesEveryColumn) {
    throw problemAt(
      text,
      takesEveryColumn,
      `To use [${wanted[0]}] with PIVOT, UNPIVOT or NATURAL JOIN, select it in a subquery first`,
    );
  }
  columns.push(...wanted.map((name) => metadataColumn(name, tables)));
  for (const star of ownNodes(query)) {
    if (star.class !== "STAR" || star.expr || !["", folded(alias)].includes(folded(star.relation_name ?? ""))) continue;
    const unlisted = wanted.filter((name) => !star.exclude_list?.map(folded).includes(name));
    star.qualified_exclude_list?.push(...unlisted.map((column) => ({ catalog: "", schema: "", table: alias, column })));
  }
}

export function columnNamed({ columns }: Pick<Reference, "columns">, name: string): SqlColumn | undefined {
  const wanted = folded(name);
  return columns.find((column) => column.name.length === wanted.length && folded(column.name) === wanted);
}
