// The states of aggregates over expressions, from partials that a source made of the expressions' columns.
import { identifier, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Measure, Table } from "../../../connectors/contract/table.ts";
import type { Relation } from "../../engine/relation.ts";
import { type ComputedColumn, isComputed } from "../pushdown/computed-columns.ts";
import type { State } from "../pushdown/summaries.ts";
import { faithfulOrigin, isStored, type SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { relationOf } from "./relations.ts";

/** The cell of a partial that has this measure of the column, or of the rows. */
type MeasureOf = (name: Measure["function"], column?: SqlColumn) => Sql;

/**
 * The rows of a partial agree on `grouped`, so an expression over those is worked out once and counts for them all.
 * One more column may differ among them if the expression is linear in it: its two extremes then give the line.
 */
export class ComputedStates {
  readonly expressions: readonly ComputedColumn[];
  readonly grouped: readonly SqlColumn[];
  readonly #linear: ReadonlyMap<ComputedColumn, SqlColumn | undefined>;
  readonly #reference: Reference;

  constructor(states: readonly State[], keys: readonly SqlColumn[], reference: Reference, table: Table) {
    const expressions = [...new Set(states.flatMap(({ argument }) => argument ?? []).filter(isComputed))];
    const isMeasurable = (column: SqlColumn): boolean => {
      const origin = faithfulOrigin(column, table);
      return !!origin && !isStored(origin) && !keys.includes(column);
    };
    const chosen = expressions.map(({ linearIn }) => linearIn.findLast(isMeasurable));
    const grouped = new Set(expressions.flatMap(({ inputs }, at) => inputs.filter((input) => input !== chosen[at])));
    const linear = chosen.map((column) => (column && grouped.has(column) ? undefined : column));
    this.expressions = expressions;
    this.grouped = [...grouped];
    this.#linear = new Map(expressions.map((each, at) => [each, linear[at]]));
    this.#reference = reference;
  }

  /** Asks for its measures. The result gives `columns` from the cells of those that are not its own, and from `rest`. */
  reader(
    measureOf: MeasureOf,
  ): (columns: readonly SqlColumn[], value: (column: SqlColumn) => Sql, rest: Sql) => Relation {
    const { placeholder, alias } = this.#reference;
    const carried: Sql[] = [];
    let count = 0;
    const named = (items: Sql[], value: Sql): Sql => {
      const name = identifier(`${placeholder}_${count++}`);
      items.push(sql`${value} AS ${name}`);
      return name;
    };
    const rows = named(carried, measureOf("count"));
    // The linear columns are null in the first layer, at their least in the second, and at their greatest in the third.
    const layers: [Sql[], Sql[], Sql[]] = [[], [], []];
    const extremes = new Map<SqlColumn, readonly Sql[]>();
    const states = new Map<SqlColumn | undefined, (state: State) => Sql>();
    for (const [expression, column] of this.#linear) {
      const value = sql`(${expression.sql})`;
      if (!column) {
        states.set(expression, repeated(named(layers[0], value), rows));
        continue;
      }
      const measure = (name: Measure["function"]): Sql => named(carried, measureOf(name, column));
      const [filled, sum, least, greatest] = [measure("count"), measure("sum"), measure("min"), measure("max")];
      const ofNull = named(layers[0], sql`CASE WHEN ${rows} > ${filled} THEN ${value} END`);
      const [low, high] = [named(layers[1], value), named(layers[2], value)];
      const [empty, flat] = [repeated(ofNull, sql`(${rows} - ${filled})`), repeated(low, filled)];
      const slope = sql`(${high}::HUGEINT - ${low}) // nullif(${greatest}::HUGEINT - ${least}, 0)`;
      const rise = sql`coalesce((${slope}) * (${sum} - ${least}::HUGEINT * ${filled}), 0)`;
      extremes.set(column, [least, greatest]);
      states.set(expression, (state) => {
        if (state.function === "count") return sql`${empty(state)} + ${flat(state)}`;
        if (state.function === "sum") return sql`list_sum([${empty(state)}, ${flat(state)} + ${rise}])`;
        return sql`${state.function === "min" ? sql`least` : sql`greatest`}(${ofNull}, ${low}, ${high})`;
      });
    }

    return (columns, value, rest) => {
      const stateOf = (column: SqlColumn): Sql | undefined => states.get((column as State).argument)?.(column as State);
      const cells = [...new Set([...columns.filter((column) => !stateOf(column)), ...this.grouped])];
      const given = [
        ...cells.map((column) => sql`${value(column)} AS ${identifier(column.name)}`),
        ...[...extremes.keys()].map(({ name, type }) => sql`NULL::${type} AS ${identifier(name)}`),
      ];
      const layered = layers.reduce(
        (beneath, items, at) => {
          if (items.length === 0) return beneath;
          const moved = [...extremes].map(
            ([{ name, type }, ends]) => sql`${ends[at - 1] ?? sql`NULL`}::${type} AS ${identifier(name)}`,
          );
          const input = at > 0 ? sql`SELECT * REPLACE (${moved}) FROM (${beneath})` : beneath;
          return sql`SELECT *, ${items} FROM (${input}) AS ${identifier(alias)}`;
        },
        sql`SELECT ${[...given, ...carried]} ${rest}`,
      );
      const result = (column: SqlColumn): Sql => {
        const state = stateOf(column);
        return state ? sql`(${state})::${column.type}` : identifier(column.name);
      };
      return relationOf(columns, result, sql`FROM (${layered})`);
    };
  }
}

/** The state of a value that comes so many times. */
function repeated(value: Sql, times: Sql): (state: State) => Sql {
  return ({ function: name, type }) => {
    if (name === "count") return sql`(CASE WHEN ${value} IS NULL THEN 0 ELSE ${times} END)`;
    return name === "sum" ? sql`${value}::${type} * ${times}` : value;
  };
}
