import { folded } from "../../../connectors/support/folded.ts";
import { givenNames, probedType, probeOf } from "../athena/operand-types.ts";
import type { Compilation } from "../compilation.ts";
import { columnNamed } from "../sources/column-names.ts";
import type { BoundStatement } from "../sources/references.ts";
import { withStandIns } from "../sources/stand-ins.ts";
import { problemAt } from "../syntax/problems.ts";
import { descendants, functionName, isQuery, type Node, ownNodes, replace } from "../syntax/tree.ts";
import { familyOf, ZONED_TIMESTAMP } from "../types.ts";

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
    const type = (await this.#probe([node])) ?? (await this.#probe(this.#twinsOf(node)));
    if (type !== undefined) return type;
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
    const shapeOf = (each: Node): string =>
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
    const shape = shapeOf(node);
    return (own ?? []).filter((each) => each.class === node.class && shapeOf(each) === shape);
  }

  /** Empty if the statement binds all the same, and undefined if it fails for another reason. */
  async #probe(nodes: readonly Node[]): Promise<string | undefined> {
    const { planner, names } = this.#compilation;
    const { references } = withStandIns(this.#bound, names) ?? this.#bound;
    for (const { placeholder, columns } of references) planner.defineTable(placeholder, columns);
    const written = nodes.map((node) => ({ ...node }));
    for (const node of nodes) replace(node, await probeOf(0, { ...node, alias: "" }, node, planner));
    const { plans } = await planner.printAndPlan(this.#bound.root);
    for (const [at, node] of nodes.entries()) replace(node, written[at] as Node);
    if (!("error" in plans)) return "";
    return (
      probedType(plans.error_message)?.type ?? (/serializ|not implemented/.test(plans.error_type) ? "" : undefined)
    );
  }
}
