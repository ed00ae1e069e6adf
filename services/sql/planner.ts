import type { DuckDBType } from "@duckdb/node-api";
import { LRUCache } from "lru-cache";
import type { Database } from "../../connectors/contract/query-context.ts";
import { identifier, printedByDuckDb, type Sql, sql, text } from "../../connectors/contract/sql.ts";
import type { Connection } from "../engine/connection.ts";
import type { Session } from "../engine/session.ts";
import { parsePlanJson, parseTreeJson, treeJson } from "./duckdb-json.ts";
import { type Definitions, PlanningInstance } from "./planning-instance.ts";
import { type Expression, type Operator, typeName, type Value } from "./pushdown/plan.ts";
import type { Functions } from "./syntax/functions.ts";
import { descendants, type Node, ownNodes } from "./syntax/tree.ts";
import { familyOf } from "./types.ts";

/** What DuckDB says of a statement that it cannot parse or bind. */
export interface Failure {
  readonly error: true;
  readonly error_type: string;
  readonly error_message: string;
  readonly position?: string;
}

export interface DescribedColumn {
  readonly name: string;
  readonly typeName: string;
  readonly type: DuckDBType;
}

/**
 * The literals of a long IN, for which the tree has one placeholder. The tree keeps the least and the greatest of each
 * kind, so that DuckDB gives the comparison the same type.
 */
interface LongList {
  /** It occurs in `placeholder` and in `items`, and nowhere else. */
  readonly name: string;
  readonly placeholder: Sql;
  readonly items: Sql;
  /** A list of the same values, which is quick to plan. */
  valuesSql(type: Sql): Sql;
}

/** A few hundred statements. */
const REMEMBERED_CHARACTERS = 4_000_000;

/** By question and by the definitions that it was asked under, which are all that an answer depends on. */
const answers = new LRUCache<string, object>({ maxSize: REMEMBERED_CHARACTERS });

/** DESCRIBE gives a name, a type and four more for each column. */
const DESCRIBED_FIELDS = 6;

const NO_DEFINITIONS: Definitions = { tables: [] };

let planning: Promise<PlanningInstance> | undefined;

/** It takes a tenth of a second, mostly off the main thread, so whoever expects SQL calls this early. */
export function startPlanning(): Promise<PlanningInstance> {
  planning ??= PlanningInstance.start();
  return planning;
}

/** Parses, prints and plans for one query. */
export class Planner {
  readonly functions: Functions;
  /** Works out constants. */
  readonly database: Pick<Database, "rows">;
  readonly #instance: PlanningInstance;
  readonly #signal: AbortSignal;
  readonly #tables = new Map<string, Sql>();
  readonly #lists: LongList[] = [];
  #macros: Sql | undefined;

  private constructor(instance: PlanningInstance, signal: AbortSignal) {
    this.#instance = instance;
    this.#signal = signal;
    this.functions = instance.functions;
    this.database = { rows: (select) => instance.use(NO_DEFINITIONS, signal, (database) => database.rows(select)) };
  }

  static async open({ signal }: Session): Promise<Planner> {
    return new Planner(await startPlanning(), signal);
  }

  /** Makes an empty table for later plans, in the place of any other of that name. */
  defineTable(name: string, columns: readonly { readonly name: string; readonly type: Sql }[]): void {
    const definitions = columns.map((column) => sql`${identifier(column.name)} ${column.type}`);
    this.#tables.set(name, sql`CREATE TEMP TABLE ${identifier(name)} (${definitions})`);
  }

  /** From now on, prints and plans have the list's items, although DuckDB is shown only its placeholder. */
  defineList(list: LongList): void {
    this.#lists.push(list);
  }

  /** What DuckDB is shown of a print. */
  shortened(printed: Sql): Sql {
    return this.#lists.reduce((each, list) => printedByDuckDb(each.split(list.items).join(list.placeholder)), printed);
  }

  /** Unlike macros that read the clock, these stay the same, and are kept with the tables. */
  defineFunctions(statements: Sql): void {
    this.#tables.set("", statements);
  }

  /** One more such macro, whose name stands for its body. Tells whether it is new. */
  defineFunction(name: string, statement: Sql): boolean {
    const isNew = !this.#tables.has(name);
    this.#tables.set(name, statement);
    return isNew;
  }

  defineMacros(statements: Sql): void {
    this.#macros = statements;
  }

  async parse(statements: string): Promise<Node[] | Failure> {
    const [json = ""] = await this.#texts(sql`SELECT json_serialize_sql(${text(statements)})`);
    const parsed = parseTreeJson(json) as Failure | { error: false; statements: { node: Node }[] };
    return parsed.error ? parsed : parsed.statements.map(({ node }) => node);
  }

  /** The tree of a query of Sluice's own. */
  async query(select: Sql): Promise<Node> {
    const parsed = await this.parse(this.shortened(select));
    if ("error" in parsed) throw new Error(parsed.error_message);
    return parsed[0] as Node;
  }

  async expressions(items: readonly Sql[]): Promise<Node[]> {
    return items.length === 0 ? [] : ((await this.query(sql`SELECT ${items}`)).select_list ?? []);
  }

  async print(query: Node): Promise<Sql> {
    const [printed = ""] = await this.#texts(sql`SELECT ${printedSql(query)}`);
    return this.#spelledOut(printed);
  }

  async printExpressions(expressions: readonly Node[]): Promise<Sql[]> {
    if (expressions.length === 0) return [];
    const select = await this.query(sql`SELECT 1`);
    const prints = expressions.map((each) => printedSql({ ...select, select_list: [{ ...each, alias: "" }] }));
    const row = await this.#texts(sql`SELECT ${prints}`);
    return row.map((printed) => this.#spelledOut(printed.slice("SELECT ".length)));
  }

  /** A result column is named after its expression. This fixes the names of those with a part that is about to change. */
  async keepNames(root: Node, parts: readonly Node[]): Promise<void> {
    const changing = new Set(parts);
    const unnamed = (parts.length > 0 ? descendants(root) : [])
      .flatMap(({ select_list = [] }) => select_list)
      .filter((item) => !item.alias && descendants(item).some((node) => changing.has(node)))
      .filter((item) => !ownNodes(item).some((node) => node.class === "STAR"));
    const printed = await this.printExpressions(unnamed);
    for (const [at, item] of unnamed.entries()) item.alias = item.column_names?.at(-1) ?? printed[at];
  }

  /** The optimized plan of each statement. */
  async plan(statements: Sql): Promise<Operator[] | Failure> {
    const [json = ""] = await this.#texts(sql`SELECT ${planSql(text(this.shortened(statements)))}`, this.#definitions);
    return this.#withItems(parsePlans(json));
  }

  /** The plan of each statement as the binder leaves it. */
  async bind(statements: Sql): Promise<Operator[] | Failure> {
    const bound = sql`SELECT json_serialize_plan(${text(this.shortened(statements))}, optimize := false)`;
    const [json = ""] = await this.#texts(bound, this.#definitions);
    return parsePlans(json);
  }

  async printAndPlan(node: Node): Promise<{ statement: Sql; plans: Operator[] | Failure }> {
    const both = sql`SELECT printed, ${planSql(sql`printed`)} FROM (SELECT ${printedSql(node)} AS printed)`;
    const [printed = "", json = ""] = await this.#texts(both, this.#definitions);
    return { statement: this.#spelledOut(printed), plans: await this.#withItems(parsePlans(json)) };
  }

  /** `root` is its tree, if it is known to bind. A statement that differs only in its WHERE then has the same columns. */
  async describe(printed: Sql, root?: Node): Promise<DescribedColumn[]> {
    const statement = this.shortened(printed);
    const definitions = this.#definitions;
    const texts = await this.#texts(
      sql`DESCRIBE ${statement}`,
      definitions,
      root && JSON.stringify({ ...root, where_clause: null }),
    );
    const [names, typeNames] = [0, 1].map((field) => texts.filter((_, at) => at % DESCRIBED_FIELDS === field));
    // The same names stand for the same types in any statement.
    const types = await this.#remembered(JSON.stringify(typeNames), definitions, (database) =>
      database.columnTypes(sql`FROM (${statement}) LIMIT 0`),
    );
    return types.map((type, at) => ({ name: names?.[at] as string, typeName: typeNames?.[at] as string, type }));
  }

  #spelledOut(printed: string): Sql {
    return printedByDuckDb(this.#lists.reduce((each, list) => each.split(list.placeholder).join(list.items), printed));
  }

  /** Gives each IN that ends in a placeholder its constants, in the type that DuckDB chose to compare in. */
  async #withItems(plans: Operator[] | Failure): Promise<Operator[] | Failure> {
    if (this.#lists.length === 0 || "error" in plans) return plans;
    for (const test of plans.flatMap((plan) => descendants(plan as Node)) as Expression[]) {
      const items = /^COMPARE_(NOT_)?IN$/.test(test.type) ? (test.children as Expression[]) : [];
      const last = JSON.stringify(items.at(-1) ?? {});
      const list = this.#lists.find(({ name }) => last.includes(`"${name}"`));
      const type = items[0]?.return_type;
      if (!list || !type || familyOf(typeName(type)) === "other") continue;
      const [json = ""] = await this.#texts(
        sql`SELECT ${planSql(text(sql`SELECT ${list.valuesSql(printedByDuckDb(typeName(type)))}`))}`,
      );
      const folded = parsePlans(json);
      const values = "error" in folded ? undefined : folded[0]?.expressions?.[0]?.value?.value;
      if (!values) continue;
      items.pop();
      for (const value of (values as { children: Value[] }).children)
        items.push({ type: "VALUE_CONSTANT", value: { ...value, type } });
    }
    return plans;
  }

  get #definitions(): Definitions {
    return { tables: [...this.#tables.values()], macros: this.#macros };
  }

  #texts(select: Sql, definitions = NO_DEFINITIONS, question: string = select): Promise<string[]> {
    const key = [...definitions.tables, definitions.macros, question].join(";");
    return this.#remembered(key, definitions, async (database) => (await database.rows(select)).flat().map(String));
  }

  async #remembered<Answer extends object>(
    key: string,
    definitions: Definitions,
    ask: (database: Connection) => Promise<Answer>,
  ): Promise<Answer> {
    const known = answers.get(key);
    if (known) return known as Answer;
    const answer = await this.#instance.use(definitions, this.#signal, ask);
    answers.set(key, answer, { size: key.length + String(answer).length });
    return answer;
  }
}

function planSql(statements: Sql): Sql {
  return sql`json_serialize_plan(${statements}, optimize := true)`;
}

function parsePlans(json: string): Operator[] | Failure {
  // That is what comes of a constant whose bytes are not UTF-8, such as a BIT.
  if (json === "") return { error: true, error_type: "serialization", error_message: "The plan has no JSON" };
  const planned = parsePlanJson(json) as Failure | { error: false; plans: Operator[] };
  return planned.error ? planned : planned.plans;
}

function printedSql(node: Node): Sql {
  return sql`json_deserialize_sql(${text(treeJson({ error: false, statements: [{ node }] }))})`;
}
