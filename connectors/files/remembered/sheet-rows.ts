// The SQL that turns the rows of a trial into those of a sheet.
import { type Column, indexOfColumn, SQL_TYPES } from "../../contract/column.ts";
import type { Predicate } from "../../contract/predicate.ts";
import { type Sql, sql } from "../../contract/sql.ts";
import type { AggregateRequest, Group, Measure } from "../../contract/table.ts";
import { keepMatching } from "../../values/predicate-sql.ts";
import { groupKeysSql, measureSql } from "../../values/reduce-rows.ts";
import type { Question } from "./question.ts";

export function isWholeSum({ function: name, column }: Measure): boolean {
  return name === "sum" && column?.type !== "double";
}

/** No rows, with the question's columns and `tag`. */
export function noRowsSql({ columns }: Question): Sql {
  const cells = columns.map(({ type }, at) => sql`NULL::${SQL_TYPES[type]} AS c${at}`);
  return sql`SELECT ${[...cells, sql`NULL::INTEGER AS tag`]} WHERE false`;
}

/** Of rows that have the question's columns and `tag`: those that pass its filters, whatever the range. */
export function passingSql(rows: Sql, { columns, filters, time }: Question): Sql {
  const timed: Predicate[] = time ? [{ kind: "null", column: time, negated: true }] : [];
  return keepMatching(rows, [...filters, ...timed], (column) => ({ sql: cellOf(columns, column), list: false }));
}

/** The partials or the top rows of each tag. */
export function resultSql(rows: Sql, question: Question, grain: number | undefined): Sql {
  const { columns, aggregate, scan } = question;
  const passing = passingSql(rows, question);
  if (aggregate) return partialsSql(passing, question, grain);
  const { count = 0, order = [] } = scan.request.limit ?? {};
  const keys = order.map(
    ({ column, descending, nullsFirst }) =>
      sql`${cellOf(columns, column)} ${descending ? sql`DESC` : sql`ASC`} NULLS ${nullsFirst ? sql`FIRST` : sql`LAST`}`,
  );
  return sql`FROM (${passing}) QUALIFY row_number() OVER (PARTITION BY tag ORDER BY ${keys}) <= ${count}`;
}

/** The partials of each tag, of rows that have passed the filters. */
export function partialsSql(rows: Sql, question: Question, grain: number | undefined): Sql {
  const { columns } = question;
  const aggregate = question.aggregate as AggregateRequest;
  const groups = groupsAt(question, grain);
  const measures = aggregate.measures.map((each) =>
    measureSql(each, (column) => ({ sql: cellOf(columns, column), list: false })),
  );
  return groupedSql(rows, groups, (at) => cellOf(columns, (groups[at] as Group).column), measures, aggregate);
}

/** As `resultSql`, from its own results, in which a tag may have come in several batches. */
export function mergedSql(results: Sql, question: Question, grain: number | undefined): Sql {
  const { aggregate } = question;
  if (!aggregate) return resultSql(results, question, grain);
  const measures = aggregate.measures.map(({ function: name }, at) => {
    const merge = name === "min" ? sql`min` : name === "max" ? sql`max` : sql`sum`;
    return sql`${merge}(c${aggregate.groups.length + at})`;
  });
  return groupedSql(results, groupsAt(question, grain), (at) => sql`c${at}`, measures, aggregate);
}

function groupedSql(
  rows: Sql,
  groups: readonly Group[],
  valueAt: (group: number) => Sql,
  measures: readonly Sql[],
  aggregate: AggregateRequest,
): Sql {
  const values = [
    ...groups.map(({ bucket }, at) => (bucket ? sql`min(${valueAt(at)})` : valueAt(at))),
    ...aggregate.measures.map((measure, at) => {
      // Parquet would round a HUGEINT to a double.
      const type = isWholeSum(measure) ? sql`::DECIMAL(38, 0)` : measure.function === "count" ? sql`::BIGINT` : sql``;
      return sql`(${measures[at] as Sql})${type}`;
    }),
  ];
  const keys = groups.flatMap((group, at) => groupKeysSql(group, valueAt(at)));
  return sql`FROM (SELECT ${values}, tag FROM (${rows}) GROUP BY ${[sql`tag`, ...keys]})
    AS partials(${values.map((_, at) => sql`c${at}`)}, tag)`;
}

function groupsAt({ aggregate, bucketed }: Question, millis: number | undefined): Group[] {
  return (aggregate?.groups ?? []).map((group, at) =>
    at === bucketed?.at && millis ? { ...group, bucket: { kind: "fixed", millis } } : group,
  );
}

function cellOf(columns: readonly Column[], column: Column): Sql {
  return sql`c${indexOfColumn(columns, column)}`;
}
