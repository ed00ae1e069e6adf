import { type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import type { Compilation } from "../compilation.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, functionName, type Node, operandsOf, replace } from "../syntax/tree.ts";
import { nameColumns } from "./column-names.ts";
import { FACT_NAMES, type Parameter, type PostgresDialect } from "./dialect.ts";
import { parseWithFreeWords } from "./free-words.ts";
import { sampleOf } from "./literals.ts";
import { GIVES_ROWS } from "./rules/table.ts";
import { SourceText } from "./source-text.ts";
import { selectMembers } from "./table-shapes.ts";
import { type PostgresType, typeNamed, typeWithOid } from "./types.ts";

/** A statement of PostgreSQL's as DuckDB's tree, with its columns named and its parameters in place. */
export interface Prepared {
  readonly root: Node;
  readonly source: SourceText;
  /** Whether it may have JSON that PostgreSQL would print in a way of its own: `jsonb`, or what a function builds. */
  readonly respellsJson: boolean;
  /** Whether the node stands for a parameter that has no value yet. */
  isSample(node: Node | undefined): node is Node;
  /** The node's place wants this type. The first such place decides for a parameter. */
  infer(node: Node, type: PostgresType): void;
  parameterOids(): number[];
}

export async function prepare({ parameters, facts }: PostgresDialect, compilation: Compilation): Promise<Prepared> {
  const { text: query, planner } = compilation;
  const source = new SourceText(query);
  const root = await parseWithFreeWords(compilation, source.respelled);
  nameColumns(root, source, query);

  const oids = parameters.map(({ oid }) => oid);
  const samples = new Map<Node, number>();
  const values = new Map<Node, Sql>();
  for (const node of descendants(root)) {
    dropSchemas(node);
    if (node.type === "TABLE_FUNCTION") await selectMembers(node, compilation);
    if (node.type === "TABLE_FUNCTION") await selectFrom(node, compilation);
    const fact = factAt(node, source, facts, query);
    if (fact) values.set(node, fact);
    if (node.class !== "PARAMETER") continue;
    const at = Number(node.identifier) - 1;
    const parameter = parameters[at];
    if (!parameter) throw problemAt(query, node, `There is no parameter $${node.identifier}`);
    if (parameter.value === undefined) samples.set(node, at);
    values.set(node, parameterSql(parameter));
  }
  const parsed = await planner.expressions([...values.values()]);
  for (const [at, node] of [...values.keys()].entries()) replace(node, placedAt(parsed[at] as Node, node));

  return {
    root,
    source,
    respellsJson: source.hasWord(/^jsonb|^to_jsonb$|^json_(?:build|agg)/) || oids.includes(typeNamed("jsonb").oid),
    isSample: (node): node is Node => node !== undefined && samples.has(node),
    infer(node, type) {
      const at = samples.get(node);
      if (at === undefined || node.literal?.kind !== "STRING") return;
      oids[at] ||= type.oid;
      node.literal = { kind: "STRING", text: sampleOf(type) };
    },
    parameterOids: () => oids.map((oid) => oid || typeNamed("text").oid),
  };
}

/** Errors in what Sluice wrote are told at the expression that it stands for. */
export function placedAt(tree: Node, { query_location }: Node): Node {
  for (const node of descendants(tree))
    if (typeof node.query_location === "number") node.query_location = query_location;
  return tree;
}

/** Text is left without a type, since drivers declare it for any string. */
function parameterSql({ oid, value }: Parameter): Sql {
  const type = typeWithOid(oid);
  const literal = value === null ? sql`NULL` : text(value ?? sampleOf(type));
  if (!type || type.kind === "text") return literal;
  const numeric = type.element ? sql`DECIMAL[]` : sql`DECIMAL`;
  return sql`${literal}::${(type.element ?? type).kind === "numeric" ? numeric : type.stored}`;
}

/** Every table is in `public`, and every function in `pg_catalog`. */
function dropSchemas(node: Node): void {
  const schema = node.column_names?.slice(0, 2).indexOf("public") ?? -1;
  if (node.column_names && schema >= 0 && node.column_names.length > schema + 2)
    node.column_names = node.column_names.slice(schema + 1);
  if (node.function_name !== undefined && node.qualified_name?.path[0] === "pg_catalog")
    Object.assign(node, { schema: "", qualified_name: { path: node.qualified_name.path.slice(1) } });
}

/** `FROM f(x)` becomes `FROM (SELECT f(x))`, so that one rule serves both places. */
async function selectFrom(table: Node, { planner }: Compilation): Promise<void> {
  const call = table.function as Node;
  const name = functionName(call) ?? "";
  if (!GIVES_ROWS.test(name) || table.with_ordinality === "WITH_ORDINALITY") return;
  const { alias, column_name_alias, query_location } = table;
  const subquery = (await planner.query(sql`FROM (SELECT 1)`)).from_table as Node;
  const column = name.includes("_array_elements") ? "value" : alias || name;
  // Its children were listed before this change, so the call must stay the same object.
  (subquery.subquery as { node: Node }).node.select_list = [Object.assign(call, { alias: column, query_location })];
  replace(table, { ...subquery, column_name_alias });
  table.alias = alias || name;
}

function factAt(node: Node, source: SourceText, facts: PostgresDialect["facts"], query: string): Sql | undefined {
  const isKeyword =
    node.column_names?.length === 1 && /^(?:current_|session_user$|user$)/.test(source.wordAt(node) ?? "");
  const name = isKeyword ? node.column_names?.[0] : functionName(node);
  if (name === undefined || !FACT_NAMES.has(name) || (isKeyword && name === "current_setting")) return undefined;
  if (name === "pg_backend_pid") return sql`${text(facts[name] ?? "0")}::INTEGER`;
  if (name !== "current_setting") return sql`${text(facts[name] ?? "")}::VARCHAR`;
  const [setting, mayBeMissing] = operandsOf(node).map(({ literal }) => literal?.text.toLowerCase());
  const value = facts[`setting ${setting}`];
  if (value !== undefined) return sql`${text(value)}::VARCHAR`;
  if (setting === undefined) throw problemAt(query, node, "current_setting is supported only for a constant name");
  if (mayBeMissing !== "true") throw problemAt(query, node, `unrecognized configuration parameter "${setting}"`);
  return sql`NULL::VARCHAR`;
}
