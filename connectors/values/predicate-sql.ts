import type { Column } from "../contract/column.ts";
import type { Cell, CellTest, Comparison, ComputedPredicate, PatternPart, Predicate } from "../contract/predicate.ts";
import { allOf, anyOf, type Sql, sql, text } from "../contract/sql.ts";
import { scalarListSql, scalarSql } from "./scalar.ts";

export const COMPARISON_SQL: Readonly<Record<Comparison, Sql>> = {
  "=": sql`=`,
  "!=": sql`<>`,
  "<": sql`<`,
  "<=": sql`<=`,
  ">": sql`>`,
  ">=": sql`>=`,
};

/** DuckDB takes about 20 µs to bind each item of an IN list, and next to nothing to parse one string. */
const LONGEST_IN_LIST = 200;

/** DuckDB's optimizer takes quadratic time over an OR of ANDs, unless that stands inside another expression. */
export const LONGEST_BARE_OR = 100;

/**
 * A SELECT of the rows of the SELECT `rows` for which every predicate holds, with all their columns and perhaps more.
 * A `computed` predicate without a `test` inside an `or` counts as holding, as does a hint, so the result is then a superset.
 */
export function keepMatching(rows: Sql, predicates: readonly Predicate[], cellOf: (column: Column) => Cell): Sql {
  const conjuncts = predicates.flatMap(conjunctsOf);
  const conditions = conjuncts.map((predicate) => predicateSql(predicate, cellOf));
  return conjuncts
    .filter(
      (predicate): predicate is ComputedPredicate =>
        predicate.kind === "computed" && !predicate.test && !predicate.isHint,
    )
    .reduce(
      (kept, computed) => computed.keep(kept, computed.columns.map(cellOf)),
      sql`SELECT * FROM (${rows}) WHERE ${allOf(conditions)}`,
    );
}

/** True where the predicate holds, and false or NULL elsewhere. `computed` predicates without a `test` count as holding. */
export function predicateSql(predicate: Predicate, cellOf: (column: Column) => Cell): Sql {
  switch (predicate.kind) {
    case "and":
      return allOf(predicate.operands.map((operand) => predicateSql(operand, cellOf)));
    case "or":
      return anyHolds(predicate.operands.map((operand) => predicateSql(operand, cellOf)));
    case "computed":
      return predicate.test ? cellTestSql(predicate.test, cellOf(predicate.columns[0] as Column)) : sql`true`;
    case "null":
      return sql`(${cellOf(predicate.column).sql} IS ${predicate.negated ? sql`NOT NULL` : sql`NULL`})`;
    default: {
      const cell = cellOf(predicate.column);
      if (!(predicate.anyValue && cell.list)) return valueTestSql(predicate, onlyValue(cell));
      if (predicate.kind !== "in") return someValue(cell, (value) => valueTestSql(predicate, value));
      return sql`list_has_any(${cell.sql}, ${scalarListSql(predicate.values, predicate.column.type)})`;
    }
  }
}

/** True where the test holds, and false or NULL elsewhere. */
export function cellTestSql({ anyValue, negated, passesSql }: CellTest, cell: Cell): Sql {
  if (anyValue) return negated ? sql`((${someValue(cell, passesSql)}) IS NOT TRUE)` : someValue(cell, passesSql);
  return negated ? sql`(NOT ${passesSql(onlyValue(cell))})` : passesSql(onlyValue(cell));
}

/** True where one of the conditions is, and false or NULL elsewhere. */
export function anyHolds(conditions: readonly Sql[]): Sql {
  return conditions.length > LONGEST_BARE_OR ? sql`(${anyOf(conditions)} IS TRUE)` : anyOf(conditions);
}

function valueTestSql(test: Extract<Predicate, { kind: "compare" | "in" | "like" }>, value: Sql): Sql {
  switch (test.kind) {
    case "compare":
      return sql`(${value} ${COMPARISON_SQL[test.comparison]} ${scalarSql(test.value, test.column.type)})`;
    case "in":
      if (test.values.length === 0) return test.negated ? sql`(${value} IS NOT NULL)` : sql`false`;
      return sql`(${value} ${test.negated ? sql`NOT IN` : sql`IN`} (${itemsSql(test)}))`;
    case "like": {
      const pattern = text(test.pattern.map(likeText).join(""));
      return sql`(${value} ${test.negated ? sql`NOT LIKE` : sql`LIKE`} ${pattern} ESCAPE '\')`;
    }
  }
}

/** True if one of the cell's values passes, and false or NULL otherwise. */
export function someValue(cell: Cell, passes: (value: Sql) => Sql): Sql {
  if (!cell.list) return passes(cell.sql);
  return sql`list_bool_or(list_transform(${cell.sql}, lambda candidate: ${passes(sql`candidate`)}))`;
}

/** The cell's value if it has exactly one. */
function onlyValue(cell: Cell): Sql {
  return cell.list ? sql`(CASE WHEN len(${cell.sql}) = 1 THEN (${cell.sql})[1] END)` : cell.sql;
}

/** The cell as a list, whether or not it is one. */
export function asList(cell: Cell): Sql {
  return cell.list ? cell.sql : sql`(CASE WHEN ${cell.sql} IS NOT NULL THEN [${cell.sql}] END)`;
}

export function conjunctsOf(predicate: Predicate): Predicate[] {
  return predicate.kind === "and" ? predicate.operands.flatMap(conjunctsOf) : [predicate];
}

function itemsSql({ column, values }: Extract<Predicate, { kind: "in" }>): Sql {
  if (values.length <= LONGEST_IN_LIST) return sql`${values.map((value) => scalarSql(value, column.type))}`;
  return sql`SELECT unnest(${scalarListSql(values, column.type)})`;
}

/** With a backslash as the escape. */
export function likeText(part: PatternPart): string {
  if (part === "any") return "%";
  if (part === "one") return "_";
  return part.literal.replace(/[\\%_]/g, "\\$&");
}
