import { METADATA_TYPES } from "../../../connectors/contract/column.ts";
import { identifier, type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import { folded } from "../../../connectors/support/folded.ts";
import type { Compilation } from "../compilation.ts";
import type { Planner } from "../planner.ts";
import { problemAt } from "../syntax/problems.ts";
import { columnPath, descendants, fromItems, isQuery, type Node, ownNodes, replace } from "../syntax/tree.ts";
import { columnNamed } from "./column-names.ts";
import { metadataColumn } from "./columns.ts";
import type { BoundStatement, Reference } from "./references.ts";

/** Gives a reference the metadata columns that its query names, and keeps them out of every form of `*`. */
export async function addMetadata(
  reference: Reference,
  bound: BoundStatement,
  compilation: Compilation,
): Promise<void> {
  const { query, alias, columns, tables } = reference;
  const wanted = namedMetadata(reference);
  if (wanted.length === 0) return;
  const { planner } = compilation;
  const own = ownNodes(query);
  const patterns = await patternsMatching(wanted, own, planner);

  const takesEveryColumn =
    fromItems(query).find(({ type, ref_type }) => type === "PIVOT" || ref_type === "NATURAL") ??
    own.find((node) => node.class === "POSITIONAL_REFERENCE" && Number(node.index) > columns.length) ??
    (patterns.size > 0 ? own.find((node) => /\\[1-9]/.test(node.alias ?? "")) : undefined);
  if (takesEveryColumn) {
    const forms = "PIVOT, UNPIVOT, NATURAL JOIN, a column's #position or a name made by COLUMNS";
    throw problemAt(
      compilation.text,
      takesEveryColumn,
      `To use [${wanted[0]}] with ${forms}, select it in a subquery first`,
    );
  }

  // A pattern has no EXCLUDE, but a filter over `*` does.
  for (const [star, pattern] of patterns) {
    const name = sql`lambda name: regexp_matches(name, ${pattern})`;
    replace(star, (await planner.expressions([sql`COLUMNS(${name})`]))[0] as Node);
  }
  await spellOutRows(reference, bound, planner);
  const unqualified = ownNodes(query).filter(({ relation_name }) => relation_name === "");
  const qualified = nodesSeeing(reference).filter(({ relation_name }) => folded(relation_name ?? "") === folded(alias));
  await planner.keepNames(query, qualified);
  for (const star of [...unqualified, ...qualified].filter(({ expr }) => !expr)) {
    const unlisted = wanted.filter((name) => !star.exclude_list?.map(folded).includes(name));
    star.qualified_exclude_list?.push(...unlisted.map((column) => ({ catalog: "", schema: "", table: alias, column })));
  }
  columns.push(...wanted.map((name) => metadataColumn(name, tables)));
}

/** The metadata that its own query names, or that a subquery names with its alias. */
function namedMetadata(reference: Reference): string[] {
  const { query, alias } = reference;
  const naming = descendants(query).filter((node) => node.using_columns || columnPath(node).length > 0);
  const own = new Set(ownNodes(query));
  const names = naming.flatMap((node) => {
    const [first = "", second] = columnPath(node).map(folded);
    if (second !== undefined && first === folded(alias)) return second;
    return own.has(node) ? [first, ...(node.using_columns ?? []).map(folded)] : [];
  });
  return [...new Set(names)].filter((name) => METADATA_TYPES.has(name) && !columnNamed(reference, name));
}

/** Each `COLUMNS('pattern')` that would take one of the names. */
async function patternsMatching(
  names: readonly string[],
  nodes: readonly Node[],
  planner: Planner,
): Promise<Map<Node, Sql>> {
  const stars = nodes.filter((node) => node.class === "STAR" && node.expr && !descendants(node.expr).some(isQuery));
  const printed = await planner.printExpressions(stars.map(({ expr }) => expr as Node));
  const matching = new Map<Node, Sql>();
  for (const [at, pattern] of printed.entries()) {
    const matches = sql`FROM unnest([${names.map(text)}]) names(name) WHERE regexp_matches(name, ${pattern})`;
    // That fails for a list or a lambda, which are no patterns, and for a bad pattern, which the binder reports.
    const found = await planner.database.rows(matches).catch(() => []);
    if (found.length > 0) matching.set(stars[at] as Node, pattern);
  }
  return matching;
}

/** A table's alias alone stands for its row, unless something else has that name. */
async function spellOutRows(
  reference: Reference,
  { root, references }: BoundStatement,
  planner: Planner,
): Promise<void> {
  const { node, query, alias, columns } = reference;
  const isAlias = (name: string): boolean => folded(name) === folded(alias);
  const isBare = ({ column_names }: Node): boolean => column_names?.length === 1 && column_names.every(isAlias);
  const { select_list = [], modifiers = [] } = query;
  const isResult = select_list.some((item) => isAlias(item.alias ?? ""));
  const sortKeys = isResult ? modifiers.flatMap((modifier) => descendants(modifier)) : [];
  const rows = nodesSeeing(reference).filter((each) => isBare(each) && !sortKeys.includes(each));
  const hides = (other: Node): boolean =>
    (other.class !== undefined && !select_list.includes(other) && isAlias(other.alias ?? "")) ||
    [...(other.column_name_alias ?? []), ...(other.aliases ?? [])].some(isAlias) ||
    (other.lhs !== undefined && descendants(other.lhs).some(isBare));
  if (rows.length === 0 || references.some((each) => columnNamed(each, alias)) || descendants(root).some(hides)) return;

  const names = columns.map(({ name }, at) => identifier(node.column_name_alias?.[at] ?? name));
  const row = sql`struct_pack(${names.map((name) => sql`${name} := ${identifier(alias)}.${name}`)})`;
  await planner.keepNames(query, rows);
  for (const [at, struct] of (await planner.expressions(rows.map(() => row))).entries())
    replace(rows[at] as Node, struct);
}

/** Those of its query, and of the subqueries in which no other table has its alias. */
function nodesSeeing({ query, alias }: Reference): Node[] {
  const hasAlias = (item: Node): boolean => item.class === undefined && folded(item.alias ?? "") === folded(alias);
  return descendants(query, (node) => node !== query.cte_map && !fromItems(node).some(hasAlias));
}
