import { type Moment, UnknownSourceError } from "../../../catalog/namespace.ts";
import { sql } from "../../../connectors/contract/sql.ts";
import type { Table } from "../../../connectors/contract/table.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { escapeLevel } from "../../../connectors/support/name-levels.ts";
import { suggestion } from "../../language/closest-names.ts";
import type { Compilation } from "../compilation.ts";
import { searchTables, type TableSearch } from "../search/table-search.ts";
import { unshadowedClockWords } from "../syntax/clock.ts";
import { movedTo, ownLocation, problemAt } from "../syntax/problems.ts";
import { childrenOf, descendants, isQuery, type Node, rename, replace } from "../syntax/tree.ts";
import type { Catalog } from "./catalog.ts";
import { dataColumns, type SqlColumn } from "./columns.ts";
import { expandInformationSchema, recordsSql } from "./information-schema.ts";
import type { InternalNames } from "./internal-names.ts";

/** One use of a catalog name. A self-join has two, each with a fetch of its own. */
export interface Reference {
  /** What the statement now calls it. */
  readonly placeholder: string;
  readonly name: string;
  readonly alias: string;
  readonly node: Node;
  /** The query in whose FROM it stands. */
  readonly query: Node;
  readonly tables: readonly Table[];
  /** Metadata columns follow the tables' own, if the query names them. */
  readonly columns: SqlColumn[];
  /** Words such as `localtime` that can only mean the clock in its statement. */
  readonly clockWords: ReadonlySet<string>;
}

/** A tree in which placeholders stand for the catalog's names. */
export interface BoundStatement {
  readonly root: Node;
  readonly references: readonly Reference[];
}

/** What was taken off the statement's table references. */
interface Clauses {
  readonly searches: ReadonlyMap<Node, TableSearch>;
  readonly moments: ReadonlyMap<Node, Moment>;
  /** The ES|QL of those that were written as `esql('…')`. */
  readonly pipelines: ReadonlyMap<Node, string>;
}

/**
 * Gives every table and CTE a name of Sluice's own. No name that the user wrote is left for DuckDB to look up, so none
 * can lead to a file, a system table or a temporary table.
 */
export async function bindReferences(
  root: Node,
  catalog: Catalog,
  { searches, moments, pipelines }: Clauses,
  compilation: Compilation,
): Promise<Reference[]> {
  const { text, names, planner, session } = compilation;
  for (const node of descendants(root)) if (node.type === "SHOW_REF") await expandShow(node, catalog, compilation);
  await planner.keepNames(
    root,
    descendants(root).filter(({ type }) => type === "BASE_TABLE"),
  );
  await expandInformationSchema(root, catalog, compilation);
  const uses = catalogUses(root, names);
  for (const [node, { problem }] of searches) {
    if (!uses.some((use) => use.node === node))
      throw problem("searches an index, a dataset or a view, and not a WITH query");
  }
  const ofQuery = [...moments.keys()].find((node) => !uses.some((use) => use.node === node));
  if (ofQuery) throw problemAt(text, ofQuery, "AT needs an Iceberg or Delta table, and not a WITH query");
  const bound = await Promise.all(
    uses.map(async ({ node, query }) => {
      const pipeline = pipelines.get(node);
      const { name, tables: found } = await (pipeline === undefined
        ? findTables(node, moments.get(node), catalog, text)
        : openPipeline(node, pipeline, catalog, text));
      const search = searches.get(node);
      const tables = search ? await searchTables(found, search, session, catalog.pushdown) : found;
      const placeholder = names.add(name);
      node.alias ||= node.qualified_name?.path.at(-1);
      rename(node, [placeholder]);
      const columns = await dataColumns(tables, compilation);
      return { placeholder, name, alias: node.alias as string, node, query, tables, columns };
    }),
  );
  // On thousands of columns, `flatMap` is many times slower.
  const columns = ([] as SqlColumn[]).concat(...bound.map((each) => each.columns));
  const clockWords = unshadowedClockWords(root, columns);
  return bound.map((each) => ({ ...each, clockWords }));
}

/** Renames the CTEs and their uses, and gives the table references that are left. */
function catalogUses(root: Node, names: InternalNames): Pick<Reference, "node" | "query">[] {
  const uses: Pick<Reference, "node" | "query">[] = [];

  function visit(node: Node, query: Node, outer: ReadonlyMap<string, string>): void {
    let ctes = outer;
    for (const entry of node.cte_map?.map ?? []) {
      const internal = names.add(entry.key);
      const widened = new Map(ctes).set(folded(entry.key), internal);
      const recursion = childrenOf(entry.value).find(({ type }) => type === "RECURSIVE_CTE_NODE");
      if (recursion) recursion.cte_name = internal;
      // The anchor of a recursion still means the table of that name.
      if (recursion?.left) visit(recursion.left, node, ctes);
      visit(entry.value, node, recursion ? widened : ctes);
      entry.key = internal;
      ctes = widened;
    }
    if (node.type === "BASE_TABLE") {
      const path = node.qualified_name?.path ?? [];
      const schema = path.slice(0, -1);
      const cte = ["", "recurring"].includes(folded(schema.join("."))) && ctes.get(folded(path.at(-1) ?? ""));
      if (!cte) uses.push({ node, query });
      else {
        node.alias ||= path.at(-1);
        rename(node, [...schema, cte]);
      }
    }
    const done = [node.cte_map, node.type === "RECURSIVE_CTE_NODE" && node.left];
    for (const child of childrenOf(node)) if (!done.includes(child)) visit(child, isQuery(node) ? node : query, ctes);
  }

  visit(root, root, new Map());
  return uses;
}

async function openPipeline(
  node: Node,
  esql: string,
  catalog: Catalog,
  text: string,
): Promise<Pick<Reference, "name" | "tables">> {
  return {
    name: "esql",
    tables: await catalog.open(esql).catch((error) => Promise.reject(movedTo(text, node, error))),
  };
}

async function findTables(
  node: Node,
  at: Moment | undefined,
  catalog: Catalog,
  text: string,
): Promise<Pick<Reference, "name" | "tables">> {
  const path = node.qualified_name?.path ?? [];
  const written = path.join(".");
  // DuckDB reads a bare `search:orders` as the table `orders` with the alias `search`.
  const prefixed = `${node.alias}:${written}`;
  const isPrefixed = Buffer.from(text).subarray(ownLocation(node)).toString().startsWith(prefixed);
  const [source, ...rest] = path;
  // In `ice.sales."a.b"` the last dot belongs to the table's name, and parts no levels.
  const levels = rest.map((name, at) => (at > 0 && at === rest.length - 1 ? escapeLevel(name) : name));
  const dotted = rest.length > 0 ? [`${source}:${levels.join(".")}`] : [];
  // `information_schema` has every table in the schema `public`.
  const inSchema = path.length <= 3 && folded(path.at(-2) ?? "") === "public" ? path.slice(-1) : [];
  const unprefixed = [...(catalog.prefersSchema ? inSchema : []), written, ...dotted, ...inSchema];
  const spellings = (isPrefixed ? [prefixed] : unprefixed).flatMap((name) => [name, folded(name)]);
  if (isPrefixed) node.alias = "";
  let unknown: UnknownSourceError | undefined;
  for (const name of new Set(spellings)) {
    try {
      return { name, tables: await catalog.resolve(name, at) };
    } catch (error) {
      if (!(error instanceof UnknownSourceError)) throw movedTo(text, node, error);
      // `ice.db.table` is answered with the tables of that catalog.
      const isOfCatalog =
        rest.length > 1 && name === dotted[0] && error.known.some((each) => each.startsWith(`${source}:`));
      if (!unknown || isOfCatalog) unknown = error;
    }
  }
  const { pattern, known, hint } = unknown as UnknownSourceError;
  const near = suggestion(pattern, known);
  const advice = hint?.replace(/the query starts with SET (\w+) = true;/, "[settings.$1] is true");
  throw problemAt(text, node, `Unknown table [${pattern}]${near}${advice ? `${near ? "" : "."} ${advice}` : ""}`);
}

/** Leaves only the DESCRIBE or SUMMARIZE of a query. The other forms would show DuckDB's own tables and settings. */
async function expandShow(node: Node, catalog: Catalog, { text: query, planner }: Compilation): Promise<void> {
  if (node.query) return;
  if (node.show_type !== "SHOW_SPECIAL" || !['"tables"', "__show_tables_expanded"].includes(node.table_name ?? "")) {
    throw problemAt(query, node, "SHOW lists only TABLES. Use DESCRIBE for the columns of one");
  }
  const names = recordsSql(await catalog.names(), { name: "VARCHAR", kind: "VARCHAR", source: "VARCHAR" });
  const listing = await planner.query(sql`FROM (FROM ${names} ORDER BY ALL)`);
  replace(node, listing.from_table as Node);
}
