import { sql } from "../../../connectors/contract/sql.ts";
import type { Compilation } from "../compilation.ts";
import type { BoundStatement } from "../sources/references.ts";
import { problemAt } from "../syntax/problems.ts";
import {
  childrenOf,
  comparedIn,
  copyOf,
  descendants,
  functionName,
  isQuery,
  type Node,
  operandsOf,
  replace,
} from "../syntax/tree.ts";
import { readArray } from "./array-text.ts";
import { Coercion } from "./coercion.ts";
import { columnsOf } from "./column-names.ts";
import { Refusal, refuse } from "./dialect.ts";
import { decimalSql } from "./literals.ts";
import type { Prepared } from "./prepare.ts";
import { mayBeRepeated, overwrite, Rewriter } from "./rewriter.ts";
import { expandRows, isRow } from "./row-comparisons.ts";
import { castSql, castTarget } from "./rules/casts.ts";
import { jsonValue } from "./rules/json-values.ts";
import type { Call, Operand, Operands, Rule } from "./rules/rule.ts";
import { RULES } from "./rules/table.ts";
import { QUANTIFIED } from "./source-text.ts";
import { streamSeries } from "./table-shapes.ts";
import { arrayOf, postgresTypeOf, typeNamed } from "./types.ts";
import { type Scope, Typing } from "./typing.ts";

/** Their operands have one type, which a string literal among them takes. */
const ALIKE = /^(?:greatest|least|nullif|array_cat|@>|<@|&&|[-+*/%]|mod|generate_series)$/;
const COLLECTS = /^(?:array|string|jsonb?)_agg$/;

/**
 * Rewrites a bound statement, from the inside out, so that DuckDB gives PostgreSQL's answer. What already agrees stays
 * as it is, and so keeps its pushdown. Gives the error to throw if the statement binds although a type was not found.
 */
export async function translate(
  statement: BoundStatement,
  prepared: Prepared,
  compilation: Compilation,
): Promise<Error | undefined> {
  const typing = new Typing(statement, compilation);
  await new Translation(typing, prepared, compilation).query(statement.root, undefined);
  if (!typing.doubt) return undefined;
  const [reason] = compilation.names
    .hideIn(String(typing.doubt.error))
    .replace(/^.*Error: /, "")
    .split("\n");
  return problemAt(compilation.text, typing.doubt.node, reason as string);
}

class Translation {
  readonly #typing: Typing;
  readonly #prepared: Prepared;
  readonly #compilation: Compilation;
  /** The operands of comparisons in a WHERE, whose exact type shows nowhere. */
  readonly #filtered = new WeakSet<Node>();
  readonly #compared = new WeakMap<Node, Call["compared"]>();
  /** What is known of a value from how it was made. */
  readonly #traits = new WeakMap<Node, Pick<Operand, "isRespelled" | "isComplete">>();
  readonly #rewriter: Rewriter;
  readonly #coercion: Coercion;

  constructor(typing: Typing, prepared: Prepared, compilation: Compilation) {
    this.#typing = typing;
    this.#prepared = prepared;
    this.#compilation = compilation;
    this.#rewriter = new Rewriter(typing, compilation);
    this.#coercion = new Coercion(typing, prepared, compilation, this.#rewriter);
  }

  async query(query: Node, outer: Scope | undefined): Promise<void> {
    const ctes: Scope["ctes"][number][] = [];
    for (const entry of query.cte_map?.map ?? []) {
      const body = entry.value.query_node as Node;
      if (body.type !== "RECURSIVE_CTE_NODE") await this.query(body, { ctes: [...ctes], outer });
      else {
        // The anchor gives the types of the whole.
        const anchor = { ...entry, value: { ...entry.value, query_node: body.left } };
        await this.query(body.left as Node, { ctes: [...ctes], outer });
        await this.query(body.right as Node, { ctes: [...ctes, anchor], outer });
      }
      this.#typing.offer(body, entry.value.aliases);
      ctes.push(entry);
    }
    const { from_table: from, group_expressions: groups, where_clause: where } = query;
    if (from) await this.#table(from, { ctes, outer });
    for (const node of where ? descendants(where, (each) => !isQuery(each)) : [])
      for (const operand of comparedIn(node)) this.#filtered.add(operand);
    for (const child of childrenOf(query)) {
      if (child !== query.cte_map && child !== from) await this.#visit(child, { ctes, from, groups, outer });
    }
    await streamSeries(query, this.#compilation.planner);
    await this.#coercion.coerce([where, query.having], typeNamed("bool"));
    if (query.setop_type) for (const column of columnsOf(query)) await this.#coercion.unify(column);
  }

  async #table(table: Node, scope: Scope): Promise<void> {
    const { left, right, condition, subquery } = table;
    if (table.type === "JOIN" && left && right) {
      await this.#table(left, scope);
      await this.#table(right, { ctes: [], from: left, outer: scope });
      const both = { ...table, condition: null, join_type: "INNER", ref_type: "CROSS", using_columns: [] };
      if (condition) await this.#visit(condition, { ...scope, from: both });
    } else if (table.function) {
      for (const operand of operandsOf(table.function)) await this.#visit(operand, scope);
    } else if (table.source) {
      await this.#table(table.source, scope);
      for (const child of childrenOf(table))
        if (child !== table.source) await this.#visit(child, { ...scope, from: table.source });
    } else {
      for (const child of childrenOf(table)) await this.#visit(child, scope);
      this.#typing.offer(subquery?.node, table.column_name_alias);
    }
  }

  async #visit(node: Node, scope: Scope): Promise<void> {
    if (isQuery(node)) return this.query(node, scope);
    if (node.type === "DESCENDING" && node.null_order === "ORDER_DEFAULT") node.null_order = "NULLS FIRST";
    if (node.class === "LAMBDA" || node.class === "TYPE") return;
    this.#typing.place(node, scope);
    if (node.literal && node.literal.kind !== "NUMERIC") return;
    try {
      const rows = expandRows(node);
      if (rows) await this.#rewriter.become(node, rows.test, rows.operands);
      const array = node.subquery_type === "ANY" ? searchedArray(node) : undefined;
      if (array) return await this.#any(node, array, scope);
      const written = node.function_name === undefined ? undefined : this.#prepared.source.callName(node);
      const name = this.#operationOf(node);
      this.#noteComparison(node, name);
      for (const child of childrenOf(node)) if (child !== node.qualified_name) await this.#visit(child, scope);
      await this.#rewrite(node, name ?? node.type, written);
    } catch (error) {
      throw error instanceof Refusal ? problemAt(this.#compilation.text, node, error.message) : error;
    }
  }

  #noteComparison(node: Node, name: string | undefined): void {
    const operands = name === "~~" || name === "!~~" ? operandsOf(node) : comparedIn(node);
    const [subject, second] = operands.filter(({ literal }) => !literal);
    if (!subject || second) return;
    const texts = operands.flatMap(({ literal }) => literal?.text ?? []);
    this.#compared.set(subject, { texts, isOrdered: /THAN|BETWEEN/.test(node.type ?? "") });
  }

  /** The name of its rule. */
  #operationOf(node: Node): string | undefined {
    const { source } = this.#prepared;
    const [name, pattern] = [functionName(node), operandsOf(node)[1]];
    if (name === "||") return source.operatorOf(node);
    if (!pattern || functionName(pattern) !== QUANTIFIED) return name;
    const quantifier = source.wordAt(pattern) === "all" ? "all" : "any";
    const [array, more] = operandsOf(pattern);
    if (!array || more || !RULES.has(`${name} any`)) refuse("This LIKE is not supported. Give it one array");
    overwrite(pattern, array);
    return `${name} ${quantifier}`;
  }

  async #rewrite(node: Node, name: string | undefined, written: string | undefined): Promise<void> {
    if (node.literal) {
      // To DuckDB, one with an exponent is a float.
      const { text: digits } = node.literal;
      if (/e[+-]?(?:\d|[12]\d)$/i.test(digits) && digits.length < 12)
        await this.#rewriter.become(node, decimalSql(digits), []);
      return;
    }
    if (node.class === "CAST") return this.#cast(node);
    if (node.type === "LIMIT_MODIFIER") return this.#coercion.coerce([node.limit, node.offset], typeNamed("int8"));
    if (node.class === "CONJUNCTION" || node.type === "OPERATOR_NOT")
      return this.#coercion.coerce(node.children ?? [], typeNamed("bool"));
    if (node.case_checks) {
      await this.#coercion.coerce(
        node.case_checks.map(({ when_expr }) => when_expr),
        typeNamed("bool"),
      );
      return this.#coercion.unify([...node.case_checks.map(({ then_expr }) => then_expr), node.else_expr as Node]);
    }
    if (comparedIn(node).length > 0) return this.#coercion.compare(comparedIn(node));
    if (node.type === "OPERATOR_COALESCE" || node.type === "ARRAY_CONSTRUCTOR")
      return this.#coercion.unify(operandsOf(node));
    if (name === "lag" || name === "lead") return this.#fitDefault(operandsOf(node));
    if (node.distinct && node.class === "FUNCTION" && !node.order_bys?.orders?.length && COLLECTS.test(name ?? ""))
      return this.#sortDistinct(node, name as string);
    if (name === "quantile_cont") return this.#interpolateFloats(node);
    if (name === "sum" && (await this.#typing.kindOf(operandsOf(node)[0] ?? node)) === "interval")
      return this.#sumIntervals(node);
    if (ALIKE.test(name ?? "")) await this.#coercion.unify(operandsOf(node), name);
    const tested = name === "nullif" ? operandsOf(node) : [node.child, columnsOf(node.subquery?.node)[0]?.[0]];
    if (tested.every((each) => each !== undefined && each !== null)) await this.#coercion.checkComparable(tested);
    const rule = RULES.get(name);
    if (rule) await this.#apply(rule, node, name as string, written);
  }

  async #apply(rule: Rule, node: Node, name: string, written: string | undefined): Promise<void> {
    const nodes = operandsOf(node);
    if (nodes.length < rule.needs[0] || nodes.length > rule.needs[1])
      refuse(`The function [${name}] with ${nodes.length} arguments is not supported`);
    for (const [at, type] of (rule.takes ?? []).entries()) await this.#coercion.coerce([nodes[at]], typeNamed(type));
    // No zone has the name that stands for any text.
    if (name === "timezone" && this.#prepared.isSample(nodes[0])) nodes[0].literal = { kind: "STRING", text: "UTC" };
    if (node.function_name !== undefined && !node.is_operator) {
      const own = rule.renamed ?? name;
      Object.assign(node, { function_name: own, qualified_name: { path: [own] } });
    }
    const operands: Operand[] = [];
    for (const [at, each] of nodes.entries())
      operands.push({ ...(await this.#operand(each, at + 2)), name: node.arguments?.[at]?.name });
    const rewrite = rule.rewrite(operands as unknown as Operands, {
      self: sql`$1`,
      written,
      isInWhere: this.#filtered.has(node),
      compared: this.#compared.get(node),
    });
    await this.#rewriter.become(node, rewrite, [node, ...nodes]);
    if (name === "->" || name === "#>") this.#traits.set(node, { isRespelled: operands[0]?.isRespelled });
  }

  async #operand(node: Node, position: number): Promise<Operand> {
    const [kind, type] = [await this.#typing.kindOf(node), await this.#typing.typeOf(node)];
    let inner = node;
    while (inner.class === "CAST" && inner.child && (kind === "text" || kind === "whole")) inner = inner.child;
    const isSame = inner === node || inner.literal?.kind === (kind === "text" ? "STRING" : "INTEGER");
    return {
      sql: sql`$${position}`,
      kind,
      type,
      isRespelled: this.#prepared.respellsJson,
      ...this.#traits.get(node),
      constant: isSame && kind !== "null" ? inner.literal?.text : undefined,
    };
  }

  async #cast(node: Node): Promise<void> {
    const { source } = this.#prepared;
    const [child = {}, target] = [node.child, castTarget(node, source)];
    // The parser makes casts of its own, as of `INTERVAL '1' DAY`.
    if (!target || node.try_cast || (typeof node.query_location !== "number" && !this.#prepared.isSample(child)))
      return;
    if (isRow(child)) refuse("A cast of a row is not supported");
    this.#prepared.infer(child, target.type);
    const from = await this.#operand(child, 1);
    await this.#rewriter.become(node, castSql(from, target), [child]);
    if (target.type.name === "json" && from.kind !== "json") this.#traits.set(node, { isRespelled: false });
    if (target.type.kind === "numeric" && from.kind !== "numeric") this.#traits.set(node, { isComplete: true });
  }

  /** DuckDB would interpolate between decimals in their own scale. */
  async #interpolateFloats(node: Node): Promise<void> {
    await this.#coercion.coerce(operandsOf(node), typeNamed("float8"));
    for (const { expression = {} } of node.order_bys?.orders ?? []) {
      if (/^(?:DECIMAL.*|FLOAT)$/.test(await this.#typing.typeOf(expression)))
        await this.#rewriter.become(expression, sql`$1::DOUBLE`, [expression]);
    }
  }

  /** DuckDB would bring the default of `lag` to the value's type, and not both to a common one. */
  async #fitDefault([value, offset, fallback]: readonly Node[]): Promise<void> {
    await this.#coercion.coerce([offset], typeNamed("int4"));
    if (!value || !fallback || !mayBeRepeated(fallback)) return;
    await this.#coercion.unify([value, fallback]);
    await this.#rewriter.become(value, sql`CASE WHEN true THEN $1 ELSE $2 END`, [value, copyOf(fallback)]);
  }

  /** PostgreSQL finds distinct values by sorting them, and statements count on that order. */
  async #sortDistinct(node: Node, name: string): Promise<void> {
    const [, separator] = operandsOf(node);
    if (separator && name !== "string_agg") refuse(`The function [${name}] takes one argument`);
    const values = node.arguments?.slice(0, 1);
    Object.assign(node, { function_name: "list", qualified_name: { path: ["list"] }, arguments: values });
    await this.#rewriter.become(node, sql`list_sort($1, 'ASC', 'NULLS LAST')`, [node]);
    if (name === "array_agg") return;
    if (name !== "string_agg")
      return this.#rewriter.become(node, sql`to_json(${jsonValue(await this.#operand(node, 1))})`, [node]);
    const known = sql`nullif(list_filter($1, lambda item: item IS NOT NULL), [])`;
    const between = separator ? sql`coalesce($2, '')` : sql`','`;
    await this.#rewriter.become(
      node,
      sql`array_to_string(${known}, ${between})`,
      separator ? [node, separator] : [node],
    );
  }

  /** DuckDB has no such sum. */
  async #sumIntervals(node: Node): Promise<void> {
    Object.assign(node, { function_name: "list", qualified_name: { path: ["list"] } });
    const known = sql`list_filter($1, lambda item: item IS NOT NULL)`;
    await this.#rewriter.become(node, sql`list_reduce(nullif(${known}, []), lambda total, item: total + item)`, [node]);
  }

  /** `= ANY` of an array that is written out becomes an IN, which sources understand. */
  async #any(node: Node, array: Node, scope: Scope): Promise<void> {
    const value = node.child as Node;
    await this.#visit(value, scope);
    const kind = await this.#typing.kindOf(value);
    const type = postgresTypeOf(await this.#typing.typeOf(value));
    const declared = array.class === "CAST" ? castTarget(array, this.#prepared.source)?.type : undefined;
    const inner = declared?.element?.kind === type.kind ? (array.child as Node) : array;
    this.#prepared.infer(inner, declared ?? arrayOf(type));
    const written = inner.literal?.kind === "STRING" ? inner.literal.text : undefined;
    const texts =
      written === undefined ? undefined : (readArray(written) ?? refuse(`malformed array literal: "${written}"`));
    const items =
      texts?.map(
        (item): Node => ({
          ...inner,
          literal: item === null ? { kind: "NULL_LITERAL", text: "" } : { kind: "STRING", text: item },
        }),
      ) ?? (inner.type === "ARRAY_CONSTRUCTOR" ? inner.children : undefined);
    if (node.comparison_type === "COMPARE_EQUAL" && items?.length) {
      const [test = {}] = await this.#compilation.planner.expressions([sql`1 IN (1)`]);
      for (const item of items) await this.#visit(item, scope);
      replace(node, { ...test, children: [value, ...items] });
      return this.#coercion.compare([value, ...items]);
    }
    await this.#visit(array, scope);
    if (kind === "unknown")
      await this.#coercion.coerce([value], postgresTypeOf(await this.#typing.typeOf(array)).element ?? type);
    await this.#coercion.coerce([array], arrayOf(type));
    if (!mayBeRepeated(array)) return;
    // DuckDB takes a NULL array for an empty one.
    await this.#rewriter.become(node, sql`CASE WHEN $2 IS NOT NULL THEN $1 END`, [node, array, value]);
  }
}

/** The parser makes `ANY(array)` into `ANY(SELECT unnest(array))`. */
function searchedArray({ subquery }: Node): Node | undefined {
  const { select_list: [item] = [], from_table } = subquery?.node ?? {};
  const isMade =
    from_table?.type === "EMPTY" && item?.function_name === "unnest" && typeof item.query_location !== "number";
  return isMade ? operandsOf(item)[0] : undefined;
}
