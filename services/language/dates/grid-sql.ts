import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import {
  DAY,
  dateOfMillisSql,
  epochDaySql,
  floorDivSql,
  floorModSql,
} from "../../../connectors/values/dates/instant.ts";
import { fixedOffset, instantOfLocalSql, localSql, offsetSql } from "../../../connectors/values/dates/zone.ts";
import { once } from "../../../connectors/values/once.ts";
import { type Grid, stepOf } from "./grid.ts";

/** `localStart` of grid.ts. */
export function localStartSql(grid: Grid, local: Sql, ahead = 0): Sql {
  if (grid.kind !== "months") {
    const { length, origin } = stepOf(grid);
    return sql`(${local} - ${floorModSql(sql`${local} - ${origin}`, length)} + ${ahead * length})`;
  }
  const date = dateOfMillisSql(local);
  const bucket = floorDivSql(sql`year(${date}) * 12 + month(${date}) - 13`, grid.months);
  return once(sql`(${bucket} + ${ahead}) * ${grid.months}`, (months) => {
    const first = sql`make_date(${floorDivSql(months, 12)} + 1, ${floorModSql(months, 12)} + 1, 1)`;
    return sql`${epochDaySql(first)} * ${DAY}`;
  });
}

/** `bucketStart` of grid.ts. */
export function bucketStartSql(grid: Grid, millis: Sql, zone: string): Sql {
  if (grid.kind !== "fixed" || fixedOffset(zone) !== undefined) {
    return instantOfLocalSql(
      once(localSql(millis, zone), (local) => localStartSql(grid, local)),
      zone,
    );
  }
  return once(offsetSql(millis, zone), (offset) =>
    once(sql`${localStartSql(grid, sql`(${millis} + ${offset})`)} - ${offset}`, (start) =>
      once(offsetSql(start, zone), (earlier) => {
        const acrossChange = once(
          changeSql(start, millis, offset, grid.millis, zone),
          (change) => sql`CASE WHEN ${start} + ${offset} >= ${change} + ${earlier} THEN ${change}
            ELSE ${localStartSql(grid, sql`(${change} - 1 + ${earlier})`)} - ${earlier} END`,
        );
        return sql`CASE WHEN ${earlier} = ${offset} THEN ${start} ELSE ${acrossChange} END`;
      }),
    ),
  );
}

/** Bisects for the instant between `from` and `to`, at most `distance` apart, at which `offset` came into force. */
function changeSql(from: Sql, to: Sql, offset: Sql, distance: number, zone: string): Sql {
  const steps = Array.from({ length: distance.toString(2).length }, (_, power) => sql`${2 ** power}`).reverse();
  const tried = sql`least(unchanged + stride, ${to})`;
  return sql`list_reduce([${steps}]::BIGINT[], lambda unchanged, stride:
    CASE WHEN ${offsetSql(tried, zone)} = ${offset} THEN unchanged ELSE ${tried} END, ${from}) + 1`;
}
