import { type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import { once } from "../../../../connectors/values/once.ts";
import { failureSql } from "../../syntax/failure.ts";
import { familyOf, ZONED_TIMESTAMP } from "../../types.ts";
import { clockSql, fromClockSql, offsetTextSql, shiftedSql } from "../../zone/clock-sql.ts";
import { type AthenaFunction, type Call, Objection } from "../definition.ts";
import { OFFSET, offsetSql } from "./date-fields.ts";
import {
  formatSql,
  jodaParts,
  mysqlParts,
  namesZone,
  type Part,
  parseSql,
  readsWholeInstant,
} from "./date-patterns.ts";
import { isoInstantSql } from "./iso-dates.ts";

const isInstant = ({ type }: Call): boolean => familyOf(type) === "instant";
const zoned = (instant: Sql): Sql => sql`CAST(${instant} AS TIMESTAMPTZ)`;

/** A cast would round nanoseconds, and so move the end of a day into the next. */
const microsSql = (instant: Sql, { type }: Call): Sql =>
  type === "TIMESTAMP_NS" ? sql`make_timestamp(epoch_ns(${instant}) // 1000)` : instant;

/** AWS's tables have times as text. A dataset has them as instants, which need no reading, and so can prune. */
function parsedSql(value: Sql, call: Call, partsOf: (pattern: string) => Part[]): Sql {
  const pattern = call.constant(1);
  const parts = partsOf(pattern);
  if (!isInstant(call)) return parseSql(value, parts, pattern);
  if (call.type === "DATE" || readsWholeInstant(parts)) return sql`CAST(${microsSql(value, call)} AS TIMESTAMP)`;
  throw new Objection(`the first argument is a ${call.type} already, and the pattern is not that of a whole one`);
}

/** DuckDB has no name for an offset with minutes, and takes `+02:00` for a POSIX zone, west of Greenwich. */
function withOffsets(zone: Sql, call: Call, byOffset: (interval: Sql) => Sql, byName: Sql): Sql {
  const shifted = byOffset(sql`to_minutes(${offsetSql(zone)})`);
  const written = call.literal(1);
  if (written !== undefined) return new RegExp(`^(?:${OFFSET})$`).test(written) ? shifted : byName;
  return sql`CASE WHEN regexp_full_match(${zone}, ${text(OFFSET)}) THEN ${shifted} ELSE ${byName} END`;
}

function wallClockSql(instant: Sql, zone: Sql, call: Call): Sql {
  const byOffset = (interval: Sql): Sql => sql`CAST(${instant} AS TIMESTAMP) + ${interval}`;
  return withOffsets(zone, call, byOffset, sql`timezone(${zone}, ${zoned(instant)})`);
}

/** A pattern with an offset or a zone writes those of the request. */
function writtenSql(time: Sql, parts: readonly Part[], { zone }: Call): Sql {
  if (!zone || !namesZone(parts)) return formatSql(time, parts);
  const offset = offsetTextSql(time, "TIMESTAMP", zone);
  const own = parts.map((part): Part => {
    if (typeof part === "string" || !namesZone([part])) return part;
    const written =
      part.write === "UTC" ? text(zone) : part.write === "+0000" ? sql`replace(${offset}, ':', '')` : offset;
    return { ...part, write: () => written };
  });
  return formatSql(clockSql(time, "TIMESTAMP", zone), own);
}

/** A time of day that ends in an offset. */
const ISO_WITH_OFFSET = `(?i)T.*(?:${OFFSET})$`;

function isoTimestampSql(value: Sql, call: Call): Sql {
  if (isInstant(call)) return microsSql(value, call);
  const { zone } = call;
  if (!zone) return isoInstantSql(value, true);
  return once(
    isoInstantSql(value, true),
    (read) =>
      sql`CASE WHEN regexp_matches(${value}, ${text(ISO_WITH_OFFSET)}) THEN ${read} ELSE ${fromClockSql(read, "TIMESTAMP", zone)} END`,
  );
}

const UNITS_OF_DATES = ["day", "week", "month", "quarter", "year"];
const UNITS = ["millisecond", "second", "minute", "hour", ...UNITS_OF_DATES];

function addedSql([unit, amount, value]: readonly [Sql, Sql, Sql, ...Sql[]], call: Call): Sql {
  const units = call.type === "DATE" ? UNITS_OF_DATES : UNITS;
  const complaint = ` is no unit of a ${call.type === "DATE" ? "date" : "time"}. Use one of ${units.join(", ")}`;
  const written = call.literal(0)?.toLowerCase();
  if (written !== undefined && !units.includes(written)) throw new Objection(`[${written}]${complaint}`);
  const one = written
    ? sql`INTERVAL ${text(`1 ${written}`)}`
    : sql`CASE WHEN CASE WHEN lower(${unit}) IN (${units.map(text)}) THEN true ELSE ${failureSql("", unit, complaint)} END
        THEN CAST('1 ' || ${unit} AS INTERVAL) END`;
  const interval = sql`(${one} * CAST(${amount} AS BIGINT))`;
  // With a written unit, the sum stays in the tree, where the zone finds it.
  if (call.zone && !written && call.type.startsWith("TIMESTAMP"))
    return shiftedSql(value, call.type, interval, call.zone);
  const sum = sql`(${call.type === "VARCHAR" ? sql`CAST(${value} AS TIMESTAMP)` : value} + ${interval})`;
  return call.type === "DATE" ? sql`CAST(${sum} AS DATE)` : sum;
}

function part(name: string, aliases: string[], duck: Sql, summary: string, result: number): AthenaFunction {
  const examples = [[`${name}(DATE '2023-01-01')`, result]] as const;
  return { name, aliases, parameters: ["time"], summary, examples, toSql: ([time]) => sql`${duck}(${time})` };
}

export const DATES: readonly AthenaFunction[] = [
  {
    name: "from_iso8601_timestamp",
    parameters: ["text"],
    summary: "The instant that text in ISO 8601 names. An instant stays as it is.",
    examples: [["from_iso8601_timestamp('2025-06-01T12:30:00+02:00')", "2025-06-01T10:30:00.000Z"]],
    typeAt: 0,
    toSql: ([value], call) => zoned(isoTimestampSql(value, call)),
  },
  {
    name: "from_iso8601_date",
    parameters: ["text"],
    summary: "The date that text in ISO 8601 names, or that of an instant.",
    examples: [["from_iso8601_date('2025-W23-1')", "2025-06-02"]],
    typeAt: 0,
    toSql: ([value], call) =>
      sql`CAST(${isInstant(call) ? microsSql(value, call) : isoInstantSql(value, false)} AS DATE)`,
  },
  {
    name: "to_iso8601",
    parameters: ["time"],
    summary: "A date, or a time with milliseconds, in ISO 8601. One with a time zone ends in `Z`.",
    examples: [["to_iso8601(from_unixtime(1748772000))", "2025-06-01T10:00:00.000Z"]],
    typeAt: 0,
    clock: ({ type }) => (type === ZONED_TIMESTAMP ? undefined : "reads"),
    toSql([time], call) {
      const offset = call.type !== ZONED_TIMESTAMP ? "" : call.zone ? "ZZ" : "'Z'";
      const pattern = call.type === "DATE" ? "yyyy-MM-dd" : `yyyy-MM-dd'T'HH:mm:ss.SSS${offset}`;
      const written = writtenSql(time, jodaParts(pattern), call);
      return offset === "ZZ" ? sql`replace(${written}, '+00:00', 'Z')` : written;
    },
  },
  {
    name: "from_unixtime",
    parameters: ["seconds", "zone?"],
    summary: "The instant so many seconds after 1970, to the millisecond. With a zone, as `at_timezone` gives it.",
    examples: [["from_unixtime(1748772000.5)", "2025-06-01T10:00:00.500Z"]],
    typeAt: 0,
    clock: ({ count }) => (count > 1 ? "gives" : undefined),
    toSql([seconds, zone], call) {
      const read = sql`epoch_ms(CAST(floor(CAST(${seconds} AS DOUBLE) * 1000 + 0.5) AS BIGINT))`;
      const instant = isInstant(call) ? seconds : read;
      return zone ? wallClockSql(instant, zone, call) : zoned(instant);
    },
  },
  {
    name: "to_unixtime",
    parameters: ["time"],
    summary: "The seconds since 1970, as a DOUBLE.",
    examples: [["to_unixtime(TIMESTAMP '2025-06-01 10:00:00.5')", 1748772000.5]],
    toSql: ([time]) => sql`epoch(CAST(${time} AS TIMESTAMP))`,
  },
  {
    name: "date_parse",
    parameters: ["text", "format"],
    summary: "Reads a timestamp by MySQL's specifiers.",
    examples: [["date_parse('01/Jun/2025:10:30', '%d/%b/%Y:%H:%i')", "2025-06-01T10:30:00.000Z"]],
    typeAt: 0,
    clock: ({ type }) => (type.startsWith("TIMESTAMP") ? undefined : "gives"),
    toSql: ([value], call) => parsedSql(value, call, mysqlParts),
  },
  {
    name: "date_format",
    parameters: ["time", "format"],
    summary: "Writes a time by MySQL's specifiers.",
    examples: [["date_format(TIMESTAMP '2025-06-01 10:30:00', '%W %H:%i')", "Sunday 10:30"]],
    clock: () => "reads",
    toSql: ([time], call) => formatSql(time, mysqlParts(call.constant(1))),
  },
  {
    name: "parse_datetime",
    parameters: ["text", "pattern"],
    summary: "Reads an instant by Joda's letters.",
    examples: [["parse_datetime('2025-06-01 12:30 +0200', 'yyyy-MM-dd HH:mm Z')", "2025-06-01T10:30:00.000Z"]],
    typeAt: 0,
    clock: ({ type, constant }) =>
      type.startsWith("TIMESTAMP") || namesZone(jodaParts(constant(1))) ? undefined : "gives",
    toSql: ([value], call) => zoned(parsedSql(value, call, jodaParts)),
  },
  {
    name: "format_datetime",
    parameters: ["time", "pattern"],
    summary: "Writes a time by Joda's letters.",
    examples: [["format_datetime(TIMESTAMP '2025-06-01 10:30:00', 'd MMM yyyy')", "1 Jun 2025"]],
    clock: ({ constant }) => (namesZone(jodaParts(constant(1))) ? undefined : "reads"),
    toSql: ([time], call) => writtenSql(time, jodaParts(call.constant(1)), call),
  },
  {
    name: "date_add",
    parameters: ["unit", "amount", "time"],
    summary: "Adds so many of a unit, from `millisecond` to `year`. A date stays a date.",
    examples: [["date_add('month', 1, DATE '2025-01-31')", "2025-02-28"]],
    typeAt: 2,
    toSql: addedSql,
  },
  {
    name: "at_timezone",
    parameters: ["time", "zone"],
    summary: "What the clocks of a region or an offset show at that instant, as a TIMESTAMP.",
    examples: [["hour(at_timezone(from_unixtime(0), 'Asia/Tokyo'))", 9]],
    clock: () => "gives",
    toSql: ([time, zone], call) => wallClockSql(time, zone, call),
  },
  {
    name: "with_timezone",
    parameters: ["time", "zone"],
    summary: "The instant at which the clocks of a region or an offset show that time.",
    examples: [["with_timezone(TIMESTAMP '2025-06-01 12:00:00', 'Europe/Paris')", "2025-06-01T10:00:00.000Z"]],
    clock: () => "keeps",
    toSql([time, zone], call) {
      const local = sql`CAST(${time} AS TIMESTAMP)`;
      return withOffsets(
        zone,
        call,
        (interval) => zoned(sql`${local} - ${interval}`),
        sql`timezone(${zone}, ${local})`,
      );
    },
  },
  {
    name: "current_timezone",
    parameters: [],
    summary: "The statement's time zone.",
    examples: [["current_timezone()", "UTC"]],
    toSql: (_, { zone = "UTC" }) => sql`CAST(${text(zone)} AS VARCHAR)`,
  },
  {
    name: "last_day_of_month",
    parameters: ["time"],
    summary: "The last date of its month.",
    examples: [["last_day_of_month(DATE '2024-02-10')", "2024-02-29"]],
    toSql: ([time]) => sql`last_day(${time})`,
  },
  part("day_of_week", ["dow"], sql`isodow`, "From 1 for Monday to 7 for Sunday.", 7),
  part("day_of_month", [], sql`day`, "From 1 to 31.", 1),
  part("day_of_year", ["doy"], sql`dayofyear`, "From 1 to 366.", 1),
  part("week_of_year", [], sql`week`, "The ISO week, from 1 to 53.", 52),
  part("year_of_week", ["yow"], sql`isoyear`, "The year of the ISO week.", 2022),
];
