import { type Column, type ColumnType, MANY_COLUMNS, type Scalar } from "../../../connectors/contract/column.ts";
import {
  ALWAYS,
  type Cell,
  type Comparison,
  type ComputedPredicate,
  holdsComputed,
  MIRRORED,
  NEVER,
  OPPOSITE,
  type PatternPart,
  type Predicate,
} from "../../../connectors/contract/predicate.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { cidrRange } from "../../../connectors/values/ip.ts";
import { takesCellTests } from "../../language/cell-tests.ts";
import { compared, inBlock, inInstants, listed, type Subject } from "../../language/comparisons.ts";
import { parseLikePattern } from "../../language/patterns/like.ts";
import type { Emitter } from "../emit/emitter.ts";
import { keepSql } from "../emit/row-sql.ts";
import { attributesNeededBy, withoutFutileSearches } from "../emit/sparse-searches.ts";
import { COMPARISONS } from "../functions/comparison.ts";
import { instantRangeOf, timeRangeOf } from "../functions/date/instant-range.ts";
import type { ScalarFunction } from "../functions/definition.ts";
import { FUNCTIONS_BY_NAME } from "../functions/table.ts";
import { describeExpression } from "../plan/describe.ts";
import { type Attribute, attributesIn, type Call, call, type Expression } from "../plan/expression.ts";
import type { Scan } from "../plan/plan.ts";
import { CellTests } from "./cell-tests.ts";
import { columnView } from "./column-view.ts";
import { isSearch } from "./search.ts";
import { needOf } from "./search-needs.ts";

const MOST_COMPUTED = 8;

type Source = Pick<Scan, "table" | "columns">;

/** A predicate that holds for exactly the rows on which the condition is true. */
export function toPredicate(condition: Expression, source: Source, emitter: Emitter): Predicate {
  return new Translator(source, emitter).translate(condition, false);
}

/** The same for all of a scan's conditions. Each computed one nests its source's SQL, so many become one. */
export function toPredicates(conditions: readonly Expression[], source: Source, emitter: Emitter): Predicate[] {
  const translator = new Translator(source, emitter);
  const predicates = conditions.map((condition) => translator.translate(condition, false));
  const parts = predicates.flatMap((each) => (each.kind === "and" ? each.operands : [each]));
  if (parts.filter((part) => part.kind === "computed" && !part.test).length <= MOST_COMPUTED) return predicates;
  const computed = conditions.filter((_, at) => holdsComputed(predicates[at] as Predicate)) as [Call, ...Call[]];
  const and = FUNCTIONS_BY_NAME.get("AND") as ScalarFunction;
  const all = computed.length === 1 ? computed[0] : call(and, "boolean", computed, computed[0].site);
  const description = computed.map(describeExpression).join(" AND ");
  return [...predicates.filter((each) => !holdsComputed(each)), { ...translator.computed(all, false), description }];
}

class Translator {
  readonly #columns: ReadonlyMap<Attribute, Column>;
  readonly #emitter: Emitter;
  readonly #cellTests: CellTests | undefined;

  constructor({ table, columns }: Source, emitter: Emitter) {
    this.#cellTests = takesCellTests(table) ? new CellTests(columns, emitter) : undefined;
    this.#columns = columns;
    this.#emitter = emitter;
  }

  /** With `negated`, the rows on which it is false. Those on which it is null are in neither. */
  translate(condition: Expression, negated: boolean): Predicate {
    if (condition.kind === "literal") return condition.constant === !negated ? ALWAYS : NEVER;
    if (condition.kind === "reference") {
      return {
        kind: "compare",
        column: this.#columns.get(condition.attribute) as Column,
        comparison: "=",
        value: !negated,
      };
    }
    const { name } = condition.definition;
    if (name === "NOT") return this.translate(condition.args[0] as Expression, !negated);
    if (name === "$IS_TRUE" && !negated) return this.translate(condition.args[0] as Expression, false);
    // Under an `or` no part would be judged exactly, and each would be weighed for every split.
    if (name === "OR" && isWideSearch(condition)) return this.computed(condition, negated);
    if (name === "AND" || name === "OR") {
      return junction(
        (name === "AND") === negated ? "or" : "and",
        condition.args.map((each) => this.translate(each, negated)),
      );
    }
    return (
      this.#leaf(condition, negated) ??
      this.#cellTests?.translate(condition, negated) ??
      this.computed(condition, negated)
    );
  }

  #leaf({ definition: { name }, args }: Call, negated: boolean): Predicate | undefined {
    const [tested, ...rest] = args as [Expression, ...Expression[]];
    const comparison = COMPARISONS.get(name);
    if (comparison) return this.#comparison(tested, negated ? OPPOSITE[comparison] : comparison, rest[0] as Expression);

    const isNullTest = name === "IS NULL" || name === "IS NOT NULL";
    const wantsValue = (name === "IS NOT NULL") !== negated;
    if (isNullTest && tested.kind === "literal") return (tested.constant !== null) === wantsValue ? ALWAYS : NEVER;
    const subject = tested && this.#subject(tested);
    if (!subject) return undefined;
    if (isNullTest) return subject.within ? undefined : { kind: "null", column: subject.column, negated: wantsValue };
    if (name === "TRANGE") {
      const range = negated ? undefined : timeRangeOf(args, this.#emitter.environment);
      return range && inInstants(subject, range);
    }

    if (!rest.every((each) => each.kind === "literal" && !Array.isArray(each.constant))) return undefined;
    const values = rest.map(({ constant }) => constant as Scalar | null).filter((value) => value !== null);
    if (name === "IN") {
      if (negated && values.length < rest.length) return NEVER;
      return rest.every(({ type }) => type === rest[0]?.type)
        ? listed(subject, values, (rest[0]?.type ?? "null") as ColumnType, negated)
        : undefined;
    }
    if (values.length < rest.length) return undefined;
    const tests = values.map((value) =>
      typeof value === "string" ? textTest(name, subject.column, value, negated) : undefined,
    );
    if (tests.length === 0 || !tests.every((test) => test !== undefined)) return undefined;
    return junction(negated ? "and" : "or", tests);
  }

  #comparison(left: Expression, comparison: Comparison, right: Expression): Predicate | undefined {
    if (left.kind === "literal" && right.kind !== "literal") return this.#comparison(right, MIRRORED[comparison], left);
    if (right.kind !== "literal" || Array.isArray(right.constant)) return undefined;
    const value = right.constant as Scalar;
    const subject = this.#subject(left);
    if (subject) return compared(subject, comparison, value, right.type as ColumnType);
    if (left.kind !== "call" || left.type !== right.type) return undefined;

    const range = instantRangeOf(left.definition.name, left.args, comparison, value, this.#emitter.environment);
    const date = range && this.#subject(left.args.find((each) => each.kind !== "literal") as Expression);
    return range && date && inInstants(date, range);
  }

  #subject(expression: Expression): Subject | undefined {
    const view = columnView(expression);
    return view && { ...view, column: this.#columns.get(view.attribute) as Column };
  }

  computed(written: Call, negated: boolean): ComputedPredicate {
    const condition = negated
      ? call(FUNCTIONS_BY_NAME.get("NOT") as ScalarFunction, "boolean", [written], written.site)
      : written;
    const attributes = [...attributesIn(condition)];
    const places = new Map(attributes.map((attribute, at) => [attribute, at]));
    const needed = attributesNeededBy([condition]);
    const optional = attributes.map((attribute) => !needed.has(attribute));
    const kept = (rows: Sql, cells: readonly Cell[], report?: Emitter["report"]): Sql => {
      const cellOf = (attribute: Attribute): Cell => cells[places.get(attribute) as number] as Cell;
      const left = withoutFutileSearches(condition, (attribute) => !cellOf(attribute).isEmpty);
      return keepSql(rows, [left], { ...this.#emitter, report }, cellOf);
    };
    return {
      kind: "computed",
      columns: attributes.map((attribute) => this.#columns.get(attribute) as Column),
      description: negated ? `NOT (${describeExpression(written)})` : describeExpression(written),
      keep: (rows, cells) => kept(rows, cells),
      optional,
      need: needOf(condition, places),
      mayWarn(lists) {
        let reports = 0;
        const cells = lists.map((list, at) => ({ sql: sql`c${at}`, list }));
        kept(sql`FROM batch`, cells, () => sql`${++reports}`);
        return reports > 0;
      },
    };
  }
}

function isWideSearch(condition: Call): boolean {
  return isSearch(condition) && attributesIn(condition).size > MANY_COLUMNS;
}

function junction(kind: "and" | "or", operands: readonly Predicate[]): Predicate {
  const flat = operands.flatMap((operand) => (operand.kind === kind ? operand.operands : [operand]));
  const deciding = flat.find(
    (operand) => (operand.kind === "and" || operand.kind === "or") && operand.operands.length === 0,
  );
  return deciding ?? (flat.length === 1 ? (flat[0] as Predicate) : { kind, operands: flat });
}

/** A function that tests a column against one constant string. */
function textTest(name: string, column: Column, value: string, negated: boolean): Predicate | undefined {
  const like = (pattern: readonly PatternPart[]): Predicate => ({ kind: "like", column, pattern, negated });
  const literal = value === "" ? [] : [{ literal: value }];
  switch (name) {
    case "LIKE":
      return like(parseLikePattern(value));
    case "STARTS_WITH":
      return like([...literal, "any"]);
    case "ENDS_WITH":
      return like(["any", ...literal]);
    case "CONTAINS":
      return like(["any", ...literal, "any"]);
    case "CIDR_MATCH": {
      const block = cidrRange(value);
      return block && inBlock(column, block, negated);
    }
    default:
      return undefined;
  }
}
