import { sql } from "../../../connectors/contract/sql.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { givenNames, probedType, probeOf } from "../athena/operand-types.ts";
import type { Compilation } from "../compilation.ts";
import { columnNamed } from "../sources/column-names.ts";
import type { BoundStatement } from "../sources/references.ts";
import { withStandIns } from "../sources/stand-ins.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, functionName, isQuery, type Node, ownNodes, replace } from "../syntax/tree.ts";
import { familyOf, ZONED_TIMESTAMP } from "../types.ts";
import { type Shape, shapeOf } from "./shapes.ts";

/** For a value that has nothing to do with time, whatever its type is. */
export const TIMELESS = "TIMELESS";

const GIVES_NO_TIME =
  /^(?:count\w*|sum|len(?:gth)?|round|floor|ceil|year|month|day|hour|minute|date_?diff|epoch|row_number|(?:dense_)?rank|%|\/\/)$/;
const GIVES_INTERVAL = /^to_(?:year|quarter|month|week|day|hour|minute|(?:milli|micro)?second)s$/;

export function isTimestamp(type: string): boolean {
  return /^TIMESTAMP(?:_S|_MS|_NS|TZ_NS| WITH TIME ZONE)?$/.test(type);
}

/** Whether a value of the type can be, or be compared with, an instant. */
export function mayMeetInstants(type: string): boolean {
  return type !== TIMELESS && !["whole", "decimal", "float", "boolean"].includes(familyOf(type));
}

/** Finds the types of a statement's expressions. The tree must not change between two questions. */
export class OperandTypes {
  readonly #bound: BoundStatement;
  readonly #compilation: Compilation;
  readonly #known = new Map<Node, string>();
  /** Undefined where a name of a source's column may stand for something else without an alias saying so. */
  readonly #given: ReadonlySet<string> | undefined;
  #binds: boolean | undefined;

  constructor(bound: BoundStatement, compilation: Compilation) {
    this.#bound = bound;
    this.#compilation = compilation;
    const hidesNames = descendants(bound.root).some(
      (node) =>
        node.setop_type ||
        node.replace_list?.length ||
        node.rename_list?.length ||
        node.columns === true ||
        ["PIVOT", "TABLE_FUNCTION", "SHOW_REF", "RECURSIVE_CTE_NODE"].includes(node.type ?? "") ||
        functionName(node) === "unnest",
    );
    this.#given = hidesNames ? undefined : givenNames(bound.root);
  }

  /** What can be told without a question to DuckDB. */
  evident(node: Node): string | undefined {
    const { literal, column_names: path } = node;
    if (literal) return literal.kind === "STRING" ? "VARCHAR" : literal.kind === "NULL_LITERAL" ? "NULL" : TIMELESS;
    if (["COMPARISON", "CONJUNCTION", "BETWEEN", "LAMBDA"].includes(node.class ?? "")) return TIMELESS;
    if (path) return this.#columnType(path);
    const name = functionName(node) ?? "";
    if (name === "now") return ZONED_TIMESTAMP;
    return GIVES_NO_TIME.test(name) ? TIMELESS : GIVES_INTERVAL.test(name) ? "INTERVAL" : this.#known.get(node);
  }

  /** Empty if DuckDB never gets to the node, as in a statement that is wrong anyway. */
  async of(node: Node): Promise<string> {
    const type = this.#known.get(node) ?? this.evident(node) ?? (await this.#ask(node));
    this.#known.set(node, type);
    return type;
  }

  /** A query's columns, as the members of a struct. It has none if DuckDB never gets to the query. */
  async rowOf(query: Node): Promise<Shape> {
    return this.#row(query, await this.#rowProbe({ ...query }));
  }

  /** The same for expressions over what a PIVOT or an UNPIVOT reads. */
  async rowFrom(pivot: Node, items: Node[]): Promise<Shape> {
    const select = await this.#compilation.planner.query(sql`FROM (SELECT 1)`);
    const node = await this.#rowProbe({ ...select, select_list: items, from_table: pivot.source });
    const table = select.from_table as Node;
    return this.#row(pivot, { ...table, subquery: { ...table.subquery, node } });
  }

  async #rowProbe(query: Node): Promise<Node> {
    const { planner } = this.#compilation;
    const select = await planner.query(sql`SELECT sluice_row FROM (SELECT 1) sluice_row`);
    Object.assign(select.from_table?.subquery ?? {}, { node: query });
    return { ...select, select_list: [await probeOf(0, select.select_list?.[0] as Node, query, planner)] };
  }

  async #row(node: Node, probe: Node): Promise<Shape> {
    if (this.#binds === false) return shapeOf("");
    return shapeOf((await this.#probe([node], probe)) ?? (await this.#unknown(node)));
  }

  #columnType([first = "", second, third]: readonly string[]): string | undefined {
    const name = second ?? first;
    if (!this.#given || third !== undefined || this.#given.has(folded(name))) return undefined;
    const owners = this.#bound.references.filter(
      ({ alias }) => second === undefined || folded(alias) === folded(first),
    );
    const [type, other] = new Set(owners.flatMap((owner) => columnNamed(owner, name)?.type ?? []));
    return other === undefined ? type : undefined;
  }

  async #ask(node: Node): Promise<string> {
    if (this.#binds === false) return "";
    if (ownNodes(node).some((part) => part.class === "STAR" && part.columns)) return this.#ofSeveral(node);
    // An expression that is grouped by binds only while it reads the same in each place.
    return (await this.#probe([node])) ?? (await this.#probe(this.#twinsOf(node))) ?? this.#unknown(node);
  }

  async #unknown(node: Node): Promise<string> {
    this.#binds ??= (await this.#probe([])) !== undefined;
    if (!this.#binds) return "";
    const message = "With a [time_zone], the type of this must be known. Give it a name in a subquery or a WITH";
    throw problemAt(this.#compilation.text, node, message);
  }

  #ofSeveral(node: Node): string {
    const hasTimes = this.#bound.references.some(({ columns }) => columns.some(({ type }) => isTimestamp(type)));
    if (!hasTimes) return TIMELESS;
    const message = "With a [time_zone], COLUMNS cannot stand here, since it may hold timestamps. Name the columns";
    throw problemAt(this.#compilation.text, node, message);
  }

  /** The expressions of its query that read as it does. */
  #twinsOf(node: Node): Node[] {
    const formOf = (each: Node): string =>
      folded(
        JSON.stringify(each, (key, value) =>
          key === "alias" || key.startsWith("query_location")
            ? undefined
            : key === "column_names"
              ? value.at(-1)
              : value,
        ),
      );
    const own = descendants(this.#bound.root)
      .filter(isQuery)
      .map(ownNodes)
      .find((nodes) => nodes.includes(node));
    const form = formOf(node);
    return (own ?? []).filter((each) => each.class === node.class && formOf(each) === form);
  }

  /** Empty if the statement binds all the same, and undefined if it fails for another reason. */
  async #probe(nodes: readonly Node[], probe?: Node): Promise<string | undefined> {
    const { planner, names } = this.#compilation;
    const { references } = withStandIns(this.#bound, names) ?? this.#bound;
    for (const { placeholder, columns } of references) planner.defineTable(placeholder, columns);
    const written = nodes.map((node) => ({ ...node }));
    for (const node of nodes) replace(node, probe ?? (await probeOf(0, { ...node, alias: "" }, node, planner)));
    const { plans } = await planner.printAndPlan(this.#bound.root);
    for (const [at, node] of nodes.entries()) replace(node, written[at] as Node);
    if (!("error" in plans)) return "";
    return (
      probedType(plans.error_message)?.type ?? (/serializ|not implemented/.test(plans.error_type) ? "" : undefined)
    );
  }
}
