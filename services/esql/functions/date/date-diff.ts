import { type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import {
  DAY,
  dateOfMillisSql,
  HOUR,
  MINUTE,
  nanoOfMilliSql,
  SECOND,
} from "../../../../connectors/values/dates/instant.ts";
import { instantOfLocalSql } from "../../../../connectors/values/dates/zone.ts";
import { once } from "../../../../connectors/values/once.ts";
import type { Grid } from "../../../language/dates/grid.ts";
import { localStartSql } from "../../../language/dates/grid-sql.ts";
import { INSTANT, STRING } from "../../types.ts";
import { defineFunction, type Operand } from "../definition.ts";
import { illegalArgument, invalidArgument } from "../numeric/failures.ts";
import { instantTypeOf, millisSql, withLocalTime } from "./instant-operand.ts";
import { type Choices, chosenSql } from "./named-choice.ts";

/** Days and months are counted on the wall clock, and the rest as time passes. */
type Unit = Grid | { readonly kind: "nanos"; readonly nanos: number };

const UNIT_NAMES: readonly (readonly [string, Unit])[] = [
  ["year years yy yyyy", { kind: "months", months: 12 }],
  ["quarter quarters qq q", { kind: "months", months: 3 }],
  ["month months mm m", { kind: "months", months: 1 }],
  ["week weeks wk ww", { kind: "days", days: 7 }],
  ["day days dd d dayofyear dy y weekday weekdays dw", { kind: "days", days: 1 }],
  ["hour hours hh", { kind: "fixed", millis: HOUR }],
  ["minute minutes mi n", { kind: "fixed", millis: MINUTE }],
  ["second seconds ss s", { kind: "fixed", millis: SECOND }],
  ["millisecond milliseconds ms", { kind: "fixed", millis: 1 }],
  ["microsecond microseconds mcs", { kind: "nanos", nanos: 1000 }],
  ["nanosecond nanoseconds ns", { kind: "nanos", nanos: 1 }],
];

const LISTED =
  "YEAR, QUARTER, MONTH, DAYOFYEAR, DAY, WEEK, WEEKDAY, HOUR, MINUTE, SECOND, MILLISECOND, MICROSECOND, NANOSECOND";

const UNITS: Choices<Unit> = {
  what: "date part to add",
  warning: (name) => illegalArgument`A value of [${text(LISTED)}] or their aliases is required; received [${name}]`,
  byName: new Map(UNIT_NAMES.flatMap(([names, unit]) => names.split(" ").map((name) => [name, unit] as const))),
};

const NEAR_MICROS = 2n ** 62n - 1n;

interface Point {
  readonly millis: Sql;
  readonly local: Sql;
  /** Left out where it is zero. */
  readonly nanoOfMilli?: Sql;
}

/** Whole units, cut toward zero: a BIGINT or a HUGEINT. */
function elapsedSql(unit: Unit, start: Point, end: Point): Sql {
  const nanos = sql`(${end.nanoOfMilli ?? sql`0`} - ${start.nanoOfMilli ?? sql`0`})`;
  if (unit.kind === "nanos")
    return sql`((${end.millis} - ${start.millis})::HUGEINT * 1000000 + ${nanos}) // ${unit.nanos}`;
  // Half a millisecond stands for any fraction of one, and keeps the sum within a BIGINT.
  const whole = (millis: Sql, length: number): Sql =>
    (start.nanoOfMilli ?? end.nanoOfMilli)
      ? sql`((${millis}) * 2 + sign(${nanos})) // ${length * 2}`
      : sql`(${millis}) // ${length}`;
  if (unit.kind === "fixed") return whole(sql`${end.millis} - ${start.millis}`, unit.millis);
  const days = whole(sql`${end.local} - ${start.local}`, DAY);
  if (unit.kind === "days") return sql`${days} // ${unit.days}`;
  const first = dateOfMillisSql(start.local);
  const packed = (date: Sql): Sql => once(date, (day) => sql`(year(${day}) * 12 + month(${day})) * 32 + day(${day})`);
  return sql`(${packed(sql`${first} + (${days})::INTEGER`)} - ${packed(first)}) // ${32 * unit.months}`;
}

function withPoint(date: Operand, zone: string, use: (point: Point) => Sql): Sql {
  const nanoOfMilli = date.type !== "date" ? nanoOfMilliSql(date.sql, instantTypeOf(date)) : undefined;
  return withLocalTime(date, zone, (local) => use({ millis: millisSql(date), local, nanoOfMilli }));
}

/** The `period` that holds `local`, as a list: its ends as instants, its ends on the wall clock, and odd nanoseconds. */
function periodEndsSql(period: Unit, local: Sql, zone: string): Sql {
  if (period.kind === "nanos") return sql`[0, 0, 0, 0, ${period.nanos}]`;
  const ends = [0, 1].map((ahead) => localStartSql(period, local, ahead));
  // An hour lasts an hour, even the one that the clocks repeat.
  const instants = period.kind === "fixed" ? ends : ends.map((end) => instantOfLocalSql(end, zone));
  return sql`[${instants}, ${ends}, 0]`;
}

export const diffFunctions = [
  defineFunction({
    name: "DATE_DIFF",
    group: "date",
    summary: "How many whole units pass from one date to another. It is negative if the end comes first.",
    parameters: [
      { name: "unit", accepts: STRING },
      { name: "startTimestamp", accepts: INSTANT },
      { name: "endTimestamp", accepts: INSTANT },
    ],
    returns: "integer",
    toSql: ([unit, start, end], context) => {
      const elapsed = chosenSql(unit, UNITS, { others: [start, end], context, sqlType: sql`BIGINT` }, (chosen) => {
        const zone = chosen.kind === "days" || chosen.kind === "months" ? context.timeZone : "UTC";
        const exact = withPoint(start, zone, (from) => withPoint(end, zone, (to) => elapsedSql(chosen, from, to)));
        const types = [start.type, end.type];
        if (chosen.kind !== "fixed" || types.includes("date_nanos") || !types.includes("date_micros")) return exact;
        // Microseconds subtract at once, unless the dates are so far apart that the difference overflows.
        const isNear = (date: Operand): Sql => sql`epoch_us(${date.sql}) BETWEEN ${-NEAR_MICROS} AND ${NEAR_MICROS}`;
        return sql`CASE WHEN ${isNear(start)} AND ${isNear(end)}
          THEN (epoch_us(${end.sql}) - epoch_us(${start.sql})) // ${chosen.millis * 1000} ELSE ${exact} END`;
      });
      return once(elapsed, (count) => {
        const message = invalidArgument`[${count}] out of [integer] range`;
        return sql`coalesce(TRY_CAST(${count} AS INTEGER), CASE WHEN ${count} IS NOT NULL THEN ${context.fail(message)} END)`;
      });
    },
    examples: [
      { call: 'DATE_DIFF("hours", "2024-03-15T10:00:00Z", "2024-03-16T12:59:00Z")', result: 26 },
      { call: 'DATE_DIFF("month", "2024-01-31", "2024-02-29")', result: 0 },
      { call: 'DATE_DIFF("ms", "2024-01-01", "2025-01-01")', result: null, warns: true },
    ],
  }),
  defineFunction({
    name: "DATE_UNIT_COUNT",
    group: "date",
    summary: "How many whole `to_unit` fit in the `from_unit` that holds a date. The units are those of `DATE_DIFF`.",
    parameters: [
      { name: "to_unit", accepts: STRING },
      { name: "from_unit", accepts: STRING },
      { name: "date", accepts: INSTANT },
    ],
    returns: "long",
    toSql: ([unit, period, date], context) => {
      const ends = withLocalTime(date, context.timeZone, (local) =>
        chosenSql(period, UNITS, { others: [unit, date], context, sqlType: sql`BIGINT[]` }, (chosen) =>
          periodEndsSql(chosen, local, context.timeZone),
        ),
      );
      return once(ends, (list) => {
        const start = { millis: sql`${list}[1]::BIGINT`, local: sql`${list}[3]::BIGINT` };
        const end = { millis: sql`${list}[2]`, local: sql`${list}[4]`, nanoOfMilli: sql`${list}[5]` };
        const count = chosenSql(
          unit,
          UNITS,
          { others: [period], context },
          (chosen) => sql`(${elapsedSql(chosen, start, end)})::BIGINT`,
        );
        return sql`CASE WHEN ${date.sql} IS NOT NULL THEN ${count} END`;
      });
    },
    examples: [
      { call: 'DATE_UNIT_COUNT("day", "month", "2024-02-10")', result: 29 },
      { call: 'DATE_UNIT_COUNT("hour", "week", "2024-02-10")', result: 168 },
    ],
  }),
];
