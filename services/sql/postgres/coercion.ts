import { printedByDuckDb, sql } from "../../../connectors/contract/sql.ts";
import type { Compilation } from "../compilation.ts";
import { problemAt } from "../syntax/problems.ts";
import { type Node, replace } from "../syntax/tree.ts";
import { Refusal, refuse } from "./dialect.ts";
import { literalSql, losesOffset } from "./literals.ts";
import { type Prepared, placedAt } from "./prepare.ts";
import type { Rewriter } from "./rewriter.ts";
import { type Kind, mismatchOf, type PostgresType, postgresTypeOf, typeNamed } from "./types.ts";
import { NULL_TYPE, type Typing } from "./typing.ts";

const DROPPED_OFFSET =
  "A timestamp without time zone ignores the offset in a string, and the sources' are in UTC. Cast the string to timestamptz to keep it";
const LITERAL_TYPES: Readonly<Record<string, string>> = { INTEGER: "INTEGER", NUMERIC: "DECIMAL", BOOLEAN: "BOOLEAN" };
const NUMBERS: readonly Kind[] = ["whole", "numeric", "float"];
const INSTANTS: ReadonlySet<Kind> = new Set(["date", "timestamp", "timestamptz"]);

/** Brings operands to the types that PostgreSQL gives them, and refuses those that it cannot compare. */
export class Coercion {
  readonly #typing: Typing;
  readonly #prepared: Prepared;
  readonly #compilation: Compilation;
  readonly #rewriter: Rewriter;

  constructor(typing: Typing, prepared: Prepared, compilation: Compilation, rewriter: Rewriter) {
    this.#typing = typing;
    this.#prepared = prepared;
    this.#compilation = compilation;
    this.#rewriter = rewriter;
  }

  async compare(operands: readonly Node[]): Promise<void> {
    await this.unify(operands);
    const types = await this.checkComparable(operands);
    if (types.includes("JSON")) refuse("Comparing JSON values is not supported. Compare what ->> gives");
    for (const [at, operand] of operands.entries()) {
      // DuckDB would bring the other side down to a real, and cannot compare nanoseconds with a zoned instant.
      if (types[at] === "FLOAT" && types.some((type) => type !== "FLOAT"))
        await this.#rewriter.become(operand, sql`$1::DOUBLE`, [operand]);
      if (types[at] === "TIMESTAMP WITH TIME ZONE" && types.includes("TIMESTAMP_NS"))
        await this.#rewriter.become(operand, sql`$1::TIMESTAMP`, [operand]);
    }
  }

  /** Gives their types, which are empty for literals. A string has the type of the others by now. */
  async checkComparable(operands: readonly Node[]): Promise<string[]> {
    const types: string[] = [];
    for (const operand of operands) types.push(operand.literal ? "" : await this.#typing.typeOf(operand));
    const known = operands.flatMap(({ literal }, at) => {
      const type = literal ? LITERAL_TYPES[literal.kind] : types[at];
      return type && type !== NULL_TYPE ? postgresTypeOf(type) : [];
    });
    const mismatch = mismatchOf(known);
    if (mismatch) refuse(mismatch);
    return types;
  }

  /** Gives the string literals among `nodes` the type of the others. */
  async unify(nodes: readonly Node[], operator?: string): Promise<void> {
    if (!nodes.some(isUnknown)) return;
    const typed = await this.#widest(
      nodes.filter(({ literal }) => literal?.kind !== "STRING" && literal?.kind !== "NULL_LITERAL"),
    );
    if (!typed) return operator === "generate_series" ? this.coerce(nodes, typeNamed("int4")) : undefined;
    const [kind, stored] = [await this.#typing.kindOf(typed), await this.#typing.typeOf(typed)];
    if (kind === "null") return;
    const type = kind === "numeric" ? typeNamed(kind) : postgresTypeOf(stored);
    if (operator === "generate_series" && kind !== "whole") {
      await this.coerce(nodes.slice(2), typeNamed("interval"));
      return this.coerce(nodes, kind === "interval" ? typeNamed("timestamptz") : type);
    }
    if (INSTANTS.has(kind) && operator === "+") return this.coerce(nodes, typeNamed("interval"));
    if (kind === "interval" && (operator === "*" || operator === "/")) return this.coerce(nodes, typeNamed("float8"));
    return this.coerce(nodes, stored === "TIMESTAMP_NS" ? { ...type, stored: printedByDuckDb(stored) } : type);
  }

  /** The first, unless it is a number and another is of a wider kind. */
  async #widest([first, ...others]: readonly Node[]): Promise<Node | undefined> {
    const rankOf = async (node: Node): Promise<number> => NUMBERS.indexOf(await this.#typing.kindOf(node));
    if (!first || others.length === 0 || (await rankOf(first)) < 0) return first;
    let widest = first;
    for (const other of others) if (!other.literal && (await rankOf(other)) > (await rankOf(widest))) widest = other;
    return widest;
  }

  async coerce(nodes: readonly (Node | null | undefined)[], type: PostgresType): Promise<void> {
    const unknown = nodes.filter(isUnknown);
    for (const node of unknown) this.#prepared.infer(node, type);
    if (type.kind === "text") return;
    if (unknown.some(({ literal }) => losesOffset(literal?.text as string, type)))
      this.#compilation.session.warn(DROPPED_OFFSET);
    const values = unknown.map((node) => {
      try {
        return literalSql(node.literal?.text as string, type);
      } catch (error) {
        throw error instanceof Refusal ? problemAt(this.#compilation.text, node, error.message) : error;
      }
    });
    const parsed = await this.#compilation.planner.expressions(values);
    for (const [at, node] of unknown.entries()) {
      replace(node, placedAt(parsed[at] as Node, node));
      this.#typing.rewritten(node, false);
    }
  }
}

function isUnknown(node: Node | null | undefined): node is Node {
  return node?.literal?.kind === "STRING";
}
