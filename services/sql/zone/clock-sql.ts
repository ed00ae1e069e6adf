import { printedByDuckDb, type Sql, sql, text } from "../../../connectors/contract/sql.ts";
import { floorDivSql } from "../../../connectors/values/dates/instant.ts";
import { fixedOffset, offsetSql } from "../../../connectors/values/dates/zone.ts";
import { once } from "../../../connectors/values/once.ts";
import { bucketStartSql } from "../../language/dates/grid-sql.ts";
import { ZONED_TIMESTAMP } from "../types.ts";

// DuckDB itself always runs in UTC. A *clock* is the TIMESTAMP that a zone's clocks show at an instant.

/** In a plan, the member of a struct whose value is no further from the other member than a zone is from UTC. */
export const NEAR_BY_A_ZONE = "sluice_zone_shift";

const NANOS = "TIMESTAMP_NS";

/** Text with a time and then a zone, or the word for the start of 1970. */
const NAMES_A_ZONE = String.raw`(?i):\d\d(?:\.\d*)?\s*[a-z+-]|epoch`;

export const asType = (value: Sql, type: string): Sql => sql`CAST(${value} AS ${printedByDuckDb(type)})`;

/** A cast would round nanoseconds, and so move the end of a day into the next. */
export function microsSql(instant: Sql, type: string): Sql {
  if (type !== NANOS) return asType(instant, "TIMESTAMP");
  const micros = sql`make_timestamp(${floorDivSql(sql`epoch_ns(${instant})`, 1000)})`;
  return whereFinite(instant, micros, "TIMESTAMP");
}

function whereFinite(instant: Sql, value: Sql, type: string): Sql {
  return sql`CASE WHEN isfinite(${instant}) THEN ${asType(value, type)} ELSE ${asType(instant, type)} END`;
}

/** Has `move` move a TIMESTAMP, and keeps the finer digits of one that has them. */
function moved(value: Sql, type: string, move: (micros: Sql) => Sql): Sql {
  if (type !== NANOS) return move(microsSql(value, type));
  const nanos = once(
    microsSql(value, type),
    (micros) => sql`make_timestamp_ns(epoch_ns(${value}) + (epoch_us(${move(micros)}) - epoch_us(${micros})) * 1000)`,
  );
  return whereFinite(value, nanos, type);
}

/** A TIMESTAMP, or a TIMESTAMP_NS for one. */
export function clockSql(instant: Sql, type: string, zone: string): Sql {
  const offset = fixedOffset(zone);
  return moved(instant, type, (micros) =>
    offset === undefined
      ? sql`timezone(${text(zone)}, CAST(${micros} AS TIMESTAMPTZ))`
      : sql`(${micros} + to_microseconds(${offset * 1000}))`,
  );
}

/** The reverse, in `type`. Of a time that happens twice, DuckDB takes the second and ES|QL the first. */
export function fromClockSql(clock: Sql, type: string, zone: string): Sql {
  const offset = fixedOffset(zone);
  const second = (local: Sql): Sql => sql`CAST(timezone(${text(zone)}, ${local}) AS TIMESTAMP)`;
  const instant = moved(clock, type, (micros) => {
    if (offset !== undefined) return sql`(${micros} - to_microseconds(${offset * 1000}))`;
    return once(micros, (local) => {
      const byEarlierOffset = sql`(${second(sql`${local} - INTERVAL 24 HOUR`)} + INTERVAL 24 HOUR)`;
      return sql`CASE WHEN ${clockSql(byEarlierOffset, "TIMESTAMP", zone)} = ${local} THEN ${byEarlierOffset} ELSE ${second(local)} END`;
    });
  });
  return asType(instant, type);
}

/** `value`, in a form from which a plan's reader can tell that it lies within a zone's offset of `near`. */
export function nearSql(value: Sql, near: Sql): Sql {
  const both = sql`struct_pack(${printedByDuckDb(NEAR_BY_A_ZONE)} := ${value}, near := ${near})`;
  return sql`struct_extract(invoke(lambda zone_pair: zone_pair, ${both}), ${text(NEAR_BY_A_ZONE)})`;
}

/** East of Greenwich. NULL for an infinite instant. */
export function offsetSecondsSql(instant: Sql, type: string, zone: string): Sql {
  const millis = sql`epoch_ms(${microsSql(instant, type)})`;
  return sql`CASE WHEN isfinite(${instant}) THEN ${offsetSql(millis, zone)}::BIGINT // 1000 END`;
}

/** `+01:00`, with seconds only if there are any. */
export function offsetTextSql(instant: Sql, type: string, zone: string): Sql {
  return once(offsetSecondsSql(instant, type, zone), (seconds) => {
    const digits = sql`make_timestamp(abs(${seconds}) * 1000000)::TIME::VARCHAR`;
    return sql`(CASE WHEN ${seconds} < 0 THEN '-' ELSE '+' END || regexp_replace(${digits}, ':00$', ''))`;
  });
}

/** `+01` or `+05:30`, as DuckDB writes one. Empty for an infinite instant. */
export function shortOffsetSql(instant: Sql, type: string, zone: string): Sql {
  return sql`coalesce(regexp_replace(${offsetTextSql(instant, type, zone)}, ':00$', ''), '')`;
}

/** What a cast to VARCHAR gives. */
export function toTextSql(instant: Sql, type: string, zone: string): Sql {
  const clock = sql`CAST(${clockSql(instant, type, zone)} AS VARCHAR)`;
  return type === ZONED_TIMESTAMP ? sql`(${clock} || ${shortOffsetSql(instant, type, zone)})` : clock;
}

/** The text from which a cast to TIMETZ gives the zone's time and offset. */
export function timeOfDaySql(instant: Sql, type: string, zone: string): Sql {
  return sql`split_part(${toTextSql(asType(instant, type === NANOS ? "TIMESTAMP" : type), ZONED_TIMESTAMP, zone)}, ' ', -1)`;
}

/** What a cast from VARCHAR gives. An offset in the text counts, whatever the type. */
export function fromTextSql(written: Sql, type: string, zone: string): Sql {
  const named = asType(sql`CAST(${written} AS TIMESTAMPTZ)`, "TIMESTAMP");
  const own = asType(written, type);
  const withZone = type === NANOS ? moved(own, type, () => named) : named;
  return sql`CASE WHEN regexp_matches(${written}, ${text(NAMES_A_ZONE)}) THEN ${asType(withZone, type)}
    ELSE ${fromClockSql(own, type, zone)} END`;
}

/** The start of a bucket of so many milliseconds, which divide a day, as ES|QL's BUCKET finds it. A TIMESTAMP. */
export function evenBucketSql(instant: Sql, type: string, millis: number, zone: string): Sql {
  const whole = floorDivSql(sql`epoch_us(${microsSql(instant, type)})`, 1000);
  const start = once(whole, (each) => bucketStartSql({ kind: "fixed", millis }, each, zone));
  return whereFinite(instant, sql`epoch_ms(${start})`, "TIMESTAMP");
}

/** The instant at which the clocks showed `clock`, by the offset of `instant` if that held then too. A TIMESTAMP. */
export function keepingOffsetSql(clock: Sql, instant: Sql, zone: string): Sql {
  if (fixedOffset(zone) !== undefined) return fromClockSql(clock, "TIMESTAMP", zone);
  return once(clock, (local) =>
    once(
      sql`${local} - to_seconds(coalesce(${offsetSecondsSql(instant, "TIMESTAMP", zone)}, 0))`,
      (kept) => sql`CASE WHEN ${clockSql(kept, "TIMESTAMP", zone)} = ${local} THEN ${kept}
        ELSE ${fromClockSql(local, "TIMESTAMP", zone)} END`,
    ),
  );
}

/** The months and days of an interval. */
export function periodSql(interval: Sql): Sql {
  return sql`(to_months((year(${interval}) * 12 + month(${interval}))::INTEGER) + to_days(day(${interval})::INTEGER))`;
}

/** Months and days move the clock, and the rest of an interval is elapsed time. Of the type that `+` gives. */
export function shiftedSql(instant: Sql, type: string, interval: Sql, zone: string): Sql {
  const period = periodSql(interval);
  const day = moved(instant, type, (micros) =>
    keepingOffsetSql(sql`${clockSql(micros, "TIMESTAMP", zone)} + ${period}`, micros, zone),
  );
  return sql`(${asType(day, type)} + (${interval} - ${period}))`;
}
