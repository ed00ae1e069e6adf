import { joinSql, type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import { refuse } from "../dialect.ts";
import { formatInstant, parseInstant } from "./date-formats.ts";
import { formatNumber, parseNumber } from "./number-formats.ts";
import { constantOf, failsIf, type Operand, type Rules, rule } from "./rule.ts";

/** By the other spellings of each. */
const UNITS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    microsecond: "us usec usecs",
    millisecond: "ms msec msecs",
    second: "s sec secs",
    minute: "m min mins",
    hour: "h hr hrs",
    day: "d",
    week: "w",
    month: "mon mons",
    quarter: "qtr",
    year: "y yr yrs",
    decade: "dec decs",
    century: "c cent centuries",
    millennium: "mil mils millennia",
  }).flatMap(([unit, others]) =>
    [unit, `${unit}s`, ...others.split(" ")].map((each): [string, string] => [each, unit]),
  ),
);
const OTHER_FIELDS = /^(?:epoch|dow|isodow|doy|isoyear|timezone(?:_hour|_minute)?)$/;
const YEARS_IN: Readonly<Record<string, number>> = { century: 100, millennium: 1000 };
const INTERVAL_PARTS: Readonly<Record<string, Sql>> = {
  years: sql`1 year`,
  months: sql`1 month`,
  weeks: sql`7 days`,
  days: sql`1 day`,
  hours: sql`1 hour`,
  mins: sql`1 minute`,
  secs: sql`1 second`,
};

function unitOf(field: Operand, allowsOthers: boolean): string {
  const written = constantOf(field, "A unit of time").toLowerCase();
  return (
    UNITS.get(written) ??
    (allowsOthers && OTHER_FIELDS.test(written) ? written : refuse(`The unit [${written}] is not supported`))
  );
}

/** A field that has a fraction, exactly. */
function fractionalField(unit: string, { sql: value, kind }: Operand): Sql | undefined {
  const scaled = (count: Sql, factor: Sql): Sql => sql`(${count}::DECIMAL(18, 0) * ${factor})`;
  if (unit === "second") return scaled(sql`date_part('microsecond', ${value})`, sql`0.000001`);
  if (unit === "millisecond") return scaled(sql`date_part('microsecond', ${value})`, sql`0.001`);
  if (unit !== "epoch" || kind === "date") return undefined;
  // A year has 365.25 days here, and `epoch_us` would give it 360.
  const ofYears = kind === "interval" ? sql` + year(${value}) * 453600000000` : sql``;
  return scaled(sql`(epoch_us(${value})${ofYears})`, sql`0.000001`);
}

/** To DuckDB the year before 1 is 0, and to PostgreSQL it is -1. */
function withoutYearZero(unit: string, counted: Sql, value: Sql): Sql {
  if (unit === "decade") return sql`floor(date_part('year', ${value}) / 10)::BIGINT`;
  return unit === "year" || unit === "isoyear" ? sql`(${counted} - (${counted} <= 0)::BIGINT)` : counted;
}

/** ICU reads `UTC+2` with the other sign, and gives `EST` and its like other rules. */
function checkZone({ constant }: Operand): void {
  if (constant === undefined || /^(?:utc|gmt|z|zulu|[a-z]+\/[\w/+-]+)$/i.test(constant)) return;
  refuse(`The time zone [${constant}] is not supported. Use UTC, or a full name such as Europe/Paris`);
}

function inUtc({ sql: value, kind }: Operand): Sql {
  return kind === "timestamp" || kind === "timestamptz" || kind === "date" ? sql`${value}::TIMESTAMP` : value;
}

function truncated(unit: string, value: Sql): Sql {
  const years = YEARS_IN[unit];
  // Centuries start in the year 1.
  if (years) return sql`(date_trunc(${text(unit)}, ${value} - INTERVAL 1 YEAR) + INTERVAL 1 YEAR)`;
  return sql`date_trunc(${text(unit)}, ${value})`;
}

const now = rule(0, () => sql`now()`);

export const DATE_RULES: Rules = {
  // The parser makes this of `extract` too, which gives a numeric in place of a float.
  date_part: rule(
    2,
    ([field, value], { written, isInWhere, compared }) => {
      const unit = unitOf(field, true);
      const counted = sql`date_part(${text(unit)}, ${value.sql})`;
      const isAlike = value.kind === "interval" || compared?.texts.every((each) => Number(each) >= 1);
      const part = isAlike ? counted : withoutYearZero(unit, counted, value.sql);
      const exact = fractionalField(unit, value);
      if (written !== "extract") return sql`${unit === "epoch" ? part : (exact ?? part)}::DOUBLE`;
      return exact ?? (isInWhere ? part : sql`${part}::DECIMAL(18, 0)`);
    },
    { takes: ["text", "timestamptz"] },
  ),
  date_trunc: rule(
    [2, 3],
    ([field, value, zone]) => {
      const unit = unitOf(field, false);
      if (value.kind === "interval" && YEARS_IN[unit]) return undefined;
      if (!zone)
        return value.kind === "date" ? sql`${truncated(unit, value.sql)}::TIMESTAMPTZ` : truncated(unit, value.sql);
      checkZone(zone);
      return sql`timezone(${zone.sql}, ${truncated(unit, sql`timezone(${zone.sql}, ${inUtc(value)}::TIMESTAMPTZ)`)})`;
    },
    { takes: ["text", "timestamptz"] },
  ),
  date_bin: rule(
    3,
    ([stride, value, origin]) => {
      const width = sql`CASE WHEN year(${stride.sql}) <> 0 OR month(${stride.sql}) <> 0
        THEN error('timestamps cannot be binned into intervals containing months or years') ELSE ${stride.sql} END`;
      const bin = sql`time_bucket(${width}, ${inUtc(value)}, ${inUtc(origin)})`;
      return value.kind === "timestamp" && origin.kind !== "timestamptz" ? bin : sql`${bin}::TIMESTAMPTZ`;
    },
    { takes: ["interval", "timestamp", "timestamp"] },
  ),
  timezone: rule(
    2,
    ([zone, value]) => {
      checkZone(zone);
      const instant =
        value.kind === "date" ? sql`${value.sql}::TIMESTAMPTZ` : value.kind === "timestamp" ? inUtc(value) : value.sql;
      return sql`timezone(${/^z(?:ulu)?$/i.test(zone.constant ?? "") ? sql`'UTC'` : zone.sql}, ${instant})`;
    },
    { takes: ["text", "timestamptz"] },
  ),
  age: rule(
    [1, 2],
    ([later, earlier]) =>
      sql`age(${earlier ? [inUtc(later), inUtc(earlier)] : [sql`now()::DATE::TIMESTAMP`, inUtc(later)]})`,
    {
      takes: ["timestamp", "timestamp"],
    },
  ),
  make_date: rule(
    3,
    ([year, month, day], { self }) => {
      if (Number(year.constant) > 0) return self;
      const date = sql`make_date(${year.sql} + (${year.sql} < 0)::INTEGER, ${month.sql}, ${day.sql})`;
      return sql`CASE WHEN ${year.sql} = 0 THEN error('date field value out of range') ELSE ${date} END`;
    },
    { takes: ["int4", "int4", "int4"] },
  ),
  make_interval: rule([0, 7], (operands) => {
    const names = Object.keys(INTERVAL_PARTS);
    const parts = operands.map(({ sql: count, name }, at) => {
      const unit = INTERVAL_PARTS[name || (names[at] as string)] ?? refuse(`make_interval has no argument [${name}]`);
      return sql`INTERVAL ${text(unit)} * ${count}::DOUBLE`;
    });
    return joinSql([sql`INTERVAL 0 DAY`, ...parts], sql`+`);
  }),
  statement_timestamp: now,
  clock_timestamp: now,
  to_char: rule(2, ([value, format], { compared }) => {
    const picture = constantOf(format, "The format of to_char");
    if (value.kind === "whole" || value.kind === "numeric" || value.kind === "float")
      return formatNumber(value, picture);
    if (value.kind === "interval") refuse("to_char is not supported for an interval");
    const instant = value.kind === "time" ? sql`(DATE '2000-01-01' + ${value.sql})` : sql`${value.sql}::TIMESTAMP`;
    const written = formatInstant(instant, picture, value.kind !== "timestamp");
    return compared
      ? written
      : failsIf(sql`year(${instant}) < 1`, "to_char is not supported before the year 1", written);
  }),
  to_number: rule(2, ([value, format]) => parseNumber(value.sql, constantOf(format, "The format of to_number"))),
  to_timestamp: rule([1, 2], ([value, format]) =>
    format
      ? sql`${parseInstant(value.sql, constantOf(format, "The format of to_timestamp"))}::TIMESTAMPTZ`
      : sql`to_timestamp(${value.sql}::DOUBLE)`,
  ),
  to_date: rule(
    2,
    ([value, format]) => sql`${parseInstant(value.sql, constantOf(format, "The format of to_date"))}::DATE`,
  ),
};
