import type { Column } from "../../../connectors/contract/column.ts";
import type { Predicate } from "../../../connectors/contract/predicate.ts";
import { identifier, type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import type { AggregateRequest, Batch, Bucket, Measure, Table } from "../../../connectors/contract/table.ts";
import { PartialsReader } from "../../engine/partials.ts";
import type { Relation } from "../../engine/relation.ts";
import { BUCKETS } from "../pushdown/coarse-keys.ts";
import { type ComputedColumn, isComputed } from "../pushdown/computed-columns.ts";
import type { Fetch } from "../pushdown/fetches.ts";
import { givesWeights, isState, type PartialAggregates } from "../pushdown/summaries.ts";
import { faithfulOrigin, isStored, type SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { familyOf } from "../types.ts";
import { bucketOfStep, stepKeySql } from "../zone/buckets.ts";
import { cellsIn, unlessSeveral, valueSql } from "./cells.ts";
import { ComputedStates } from "./computed-states.ts";
import { relationOf } from "./relations.ts";

export interface SummaryOffer {
  readonly request: AggregateRequest;
  read(partials: Pick<Batch, "sql" | "lists">): Relation;
}

const AGGREGATES: Readonly<Record<Measure["function"], Sql>> = {
  count: sql`count`,
  sum: sql`sum`,
  min: sql`min`,
  max: sql`max`,
};

/** The summary of a batch of rows. Unreduced, it has one row for each of them, and its states may have narrower types. */
export function summarySql(rows: Relation, { columns, reference }: Fetch, summary: PartialAggregates): Relation {
  const { states, truncated, clockSteps, represented } = summary;
  const batch = identifier(reference.alias);
  const value = (column: SqlColumn): Sql =>
    isComputed(column) ? sql`(${column.sql})` : sql`${batch}.${identifier(column.name)}`;
  const key = (column: SqlColumn): Sql => {
    const [unit, step] = [truncated.get(column), clockSteps.get(column)];
    if (step) return stepKeySql(value(column), step);
    return unit ? sql`date_trunc(${text(unit)}, ${value(column)})` : value(column);
  };
  // DuckDB may have simplified an expression so that one of its columns is not read.
  const isRepresented = (column: SqlColumn): boolean | undefined =>
    represented.get(column)?.every(({ inputs }) => inputs.every((input) => columns.includes(input)));
  const sampled = columns.filter((column) => isRepresented(column) && (isFloat(column) || !hasDistinctEquals(column)));
  const outcomes = [...new Set(sampled.flatMap((column) => represented.get(column) ?? []))];
  const keys = [
    ...columns.filter((column) => !sampled.includes(column)).flatMap((column) => exactKeys(key(column), column)),
    ...outcomes.map((each) => outcomeSql(each, reference)),
  ];
  const grouping = keys.length > 0 ? sql`GROUP BY ${keys}` : sql`HAVING count(*) > 0`;
  const oneRow = sql`first({${sampled.map((column, at) => fieldsSql(sql`v${at}`, value(column), column))}})`;
  const sample = (column: SqlColumn): Sql => {
    const field = sql`${oneRow}.v${sampled.indexOf(column)}`;
    // `first` of a struct drops the sign of a zero.
    return isFloat(column) ? sql`CASE WHEN ${field}_1 THEN -abs(${field}_0) ELSE ${field}_0 END` : sql`${field}_0`;
  };
  const grouped = (column: SqlColumn): Sql => {
    if (!isState(column)) return sampled.includes(column) ? sample(column) : key(column);
    return sql`${AGGREGATES[column.function]}(${column.argument ? value(column.argument) : sql`*`})::${column.type}`;
  };
  const single = (column: SqlColumn): Sql => {
    if (!isState(column)) return key(column);
    if (!column.argument) return sql`1`;
    return column.function === "count" ? sql`(${value(column.argument)} IS NOT NULL)::INTEGER` : value(column.argument);
  };
  const relation = (cell: (column: SqlColumn) => Sql, clauses: Sql): Relation =>
    relationOf([...columns, ...states], cell, sql`FROM (${rows.sql}) AS ${batch} ${clauses}`);
  if (summary.weight) return relation(single, sql``);
  return { ...relation(grouped, grouping), isSummary: true, unreduced: relation(single, sql``) };
}

/** Whether it can hold equal values that an expression tells apart, as -0.0 and 0.0, or a month and 30 days. */
function hasDistinctEquals({ type }: SqlColumn): boolean {
  return /\b(FLOAT|DOUBLE|INTERVAL|VARIANT)\b/.test(type);
}

function isFloat({ type }: SqlColumn): boolean {
  return familyOf(type) === "float";
}

/** What to group by so that such equal values stay apart. */
function exactKeys(value: Sql, column: SqlColumn): Sql[] {
  if (!hasDistinctEquals(column)) return [value];
  return [value, isFloat(column) ? sql`signbit(${value})` : sql`${value}::VARCHAR`];
}

/** The same as fields of a struct, named `prefix_0` and `prefix_1`. */
function fieldsSql(prefix: Sql, value: Sql, column: SqlColumn): Sql {
  return sql`${exactKeys(value, column).map((each, at) => sql`${prefix}_${at}: ${each}`)}`;
}

/**
 * Rows on which the expression fails form a group, and it fails again if the statement gets that far with them. The
 * lambda keeps DuckDB from moving a repeated part out of the TRY.
 */
function outcomeSql(column: ComputedColumn, { placeholder: unusedName }: Reference): Sql {
  const fields = fieldsSql(sql`v`, sql`(${column.sql})`, column);
  return sql`invoke(lambda ${identifier(unusedName)}: TRY({${fields}}), 0)`;
}

/** What to ask of a table so that it summarises its rows itself, or the reason why it cannot. */
export function offerSummary(
  { columns, reference }: Fetch,
  { states: all, truncated, localDays, clockSteps, unnested, weight }: PartialAggregates,
  table: Table,
  filters: readonly Predicate[],
): SummaryOffer | string {
  const computed = new ComputedStates(all, columns, reference, table);
  // A product of 128 bits could overflow where the sum does not.
  const local = computed.expressions.find(({ type }) => !givesWeights(table) || type.endsWith("HUGEINT"));
  if (local) return `${local.sql} is computed row by row`;
  const states = all.filter(({ argument }) => !argument || !isComputed(argument));
  const present = (column: SqlColumn | undefined): column is SqlColumn => column?.origins.has(table) === true;
  const originOf = (column: SqlColumn): Column => column.origins.get(table) as Column;
  const ordered = states.flatMap((state) => (state.function === "count" ? [] : [state.argument])).filter(present);
  const measured = [...new Set(states.map(({ argument }) => argument).filter(present))];
  const keys = [...new Set([...columns, ...computed.grouped])].filter(present);
  const bucketOf = (column: SqlColumn): Bucket | undefined => {
    if (computed.grouped.includes(column)) return undefined;
    const step = clockSteps.get(column);
    if (step) return bucketOfStep(step, originOf(column), filters, table);
    // A cluster's copy of the zone's rules may not be DuckDB's.
    const zone = table.capabilities.has("aggregation") ? undefined : localDays.get(column);
    return zone ? { kind: "calendar", unit: "day", zone } : BUCKETS.get(truncated.get(column) ?? "");
  };
  // A cluster can group the rows that have one item, and sends the others.
  const groupsLists = table.class === "index" && table.capabilities.has("aggregation");
  const isUnfitList = (column: SqlColumn): boolean =>
    column.list && (!groupsLists || measured.includes(column) || truncated.has(column));
  const unfit =
    [...keys, ...measured].find(
      (column) => isUnfitList(column) || isStored(originOf(column)) || originOf(column).type === "dense_vector",
    ) ?? [...ordered, ...keys.filter(bucketOf)].find((column) => !faithfulOrigin(column, table));
  if (unfit) return `the source does not see the values of [${unfit.name}] as SQL does`;

  const groups = keys.map((column) => ({
    column: originOf(column),
    bucket: bucketOf(column),
    several: unnested.has(column) ? ("each" as const) : undefined,
  }));
  const reader = new PartialsReader(groups);
  const measures: Measure[] = [];
  const cell = (measure: Measure): Sql => {
    const same = (other: Measure): boolean =>
      other.function === measure.function && other.column === measure.column && !other.filter && !measure.filter;
    const at = measures.findIndex(same);
    return reader.measure(at >= 0 ? at : measures.push(measure) - 1);
  };
  const rowCount = cell({ function: "count" });
  // A cluster measures every value of a field, so it has several in some row if it has more values than rows with one.
  const several = new Map(
    measured
      .filter((column) => table.capabilities.has("multi_valued_measures") && !originOf(column).singleValued)
      .map((each) => {
        const column = originOf(each);
        // Counting the rows without one costs a cluster less, since they are usually few.
        const empty = cell({ function: "count", filter: { kind: "null", column, negated: false } });
        return [each, sql`${cell({ function: "count", column })} > ${rowCount} - ${empty}`];
      }),
  );
  const stateValues = new Map<SqlColumn, Sql>(
    states.map((state) => {
      const { function: name, argument, type } = state;
      if (argument && !present(argument)) return [state, sql`${name === "count" ? sql`0` : sql`NULL`}::${type}`];
      const column = argument && originOf(argument);
      const measure = cell({ function: name, column });
      const shared = column && name !== "count" ? argument.sharedInstantSql?.(measure, column) : undefined;
      const value = sql`(${shared ?? measure})::${type}`;
      const hasSeveral = argument && several.get(argument);
      return [state, column && hasSeveral ? unlessSeveral(hasSeveral, value, column, table) : value];
    }),
  );
  if (weight) stateValues.set(weight, sql`(${rowCount})::${weight.type}`);
  const readComputed =
    computed.expressions.length > 0 &&
    computed.reader((name, column) => cell({ function: name, column: column && originOf(column) }));

  return {
    request: { groups, measures },
    read(batch) {
      const cellOf = cellsIn(
        groups.map(({ column }) => column),
        batch.lists,
      );
      const value = (column: SqlColumn): Sql => stateValues.get(column) ?? valueSql(column, table, cellOf);
      return (readComputed || relationOf)([...columns, ...all, ...(weight ? [weight] : [])], value, reader.from(batch));
    },
  };
}
