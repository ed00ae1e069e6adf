// Exact percentiles by SQL that can spill. DuckDB's own are quicker, but hold every value in memory.
import { allOf, anyOf, type Sql, sql } from "../../connectors/contract/sql.ts";
import { scalarSql } from "../../connectors/values/scalar.ts";
import type { Hold } from "../engine/relation.ts";

/** `x * s - (x * s - x)` rounds a double to its first 8 bits. */
const SPLITTER = scalarSql(2 ** (53 - 8) + 1, "double");
/** Larger values share a bin, so that the product above stays finite. */
const LARGEST_BINNED = sql`1e290::DOUBLE`;

export interface GroupedValues {
  /** A SELECT of `keys` and `value`. It is read several times, so it must give the same rows each time. */
  readonly rows: Sql;
  readonly keys: readonly Sql[];
  /** A DOUBLE over `value`, which never falls as `value` rises. By default it is `value`, cast. */
  readonly magnitude?: Sql;
  /** A column of `rows` that says how many times each value counts. */
  readonly weight?: Sql;
  /** Shares count from the greatest value. */
  readonly descending?: boolean;
}

/**
 * One row for each group that has a value, with its keys. The percentile at `shares[N]` lies between the values
 * `low_N` and `high_N`, at the fraction `part_N` of the way. `total` counts the values.
 */
export function neighboursSql(values: GroupedValues, shares: readonly number[], hold: Hold): Sql {
  const { rows, keys, weight, descending } = values;
  const ranks = shares.map((share) => sql`((total - 1) * ${scalarSql(share, "double")})`);
  const holds = (rank: Sql): Sql =>
    sql`(${descending ? sql`total - 1 - ${rank}` : rank} BETWEEN earlier AND earlier + amount - 1)`;
  const isWanted = anyOf(ranks.flatMap((rank) => [holds(sql`floor(${rank})`), holds(sql`ceil(${rank})`)]));
  const counted =
    weight &&
    sql`(SELECT ${[...keys, sql`value`]}, sum(${weight})::BIGINT AS amount
    FROM (${rows}) WHERE value IS NOT NULL GROUP BY ALL)`;
  const candidates = counted ? sql`(${rankedSql(counted, keys, sql`value`)})` : byBins(values, isWanted, hold);
  const groups = [...keys, sql`total`];
  const picks = ranks.flatMap((rank, at) => [
    sql`max(CASE WHEN ${holds(sql`floor(${rank})`)} THEN value END) AS low_${at}`,
    sql`max(CASE WHEN ${holds(sql`ceil(${rank})`)} THEN value END) AS high_${at}`,
    sql`${rank} - floor(${rank}) AS part_${at}`,
  ]);
  return sql`SELECT ${[...groups, ...picks]} FROM ${candidates} GROUP BY ${groups}`;
}

/** Adds `earlier` and `total` to rows that have an `amount`. */
function rankedSql(amounts: Sql, keys: readonly Sql[], order: Sql): Sql {
  const group = keys.length > 0 ? sql`PARTITION BY ${keys}` : sql``;
  const through = (end: Sql): Sql =>
    sql`(sum(amount) OVER (${group} ORDER BY ${order} ROWS BETWEEN UNBOUNDED PRECEDING AND ${end}))::BIGINT`;
  return sql`SELECT *, ${through(sql`CURRENT ROW`)} - amount AS earlier, ${through(sql`UNBOUNDED FOLLOWING`)} AS total
    FROM ${amounts}`;
}

/** The wanted values with their ranks. All are counted in bins, and only the bins that hold a wanted one are sorted. */
function byBins(values: GroupedValues, isWanted: Sql, hold: Hold): Sql {
  const { rows, keys, magnitude = sql`value::DOUBLE` } = values;
  const present = sql`FROM (${rows}) WHERE value IS NOT NULL`;
  const bounded = sql`greatest(least(${magnitude}, ${LARGEST_BINNED}), -${LARGEST_BINNED})`;
  // Measured from one of their own, values that are large and close together still fall into many bins.
  const origin = hold(sql`SELECT ${bounded} AS origin ${present} LIMIT 1`);
  const distances = sql`SELECT ${[...keys, sql`value`]}, ${bounded} - (FROM ${origin}) AS distance ${present}`;
  const bin = sql`distance * ${SPLITTER} - (distance * ${SPLITTER} - distance)`;
  const binned = sql`SELECT * EXCLUDE (distance), ${bin} AS bin FROM (${distances})`;

  const groups = [...keys, sql`total`];
  const place = [...keys, sql`bin`];
  const bins = hold(
    sql`SELECT ${place}, count(*) AS amount, min(value) AS lowest, max(value) AS highest FROM (${binned}) GROUP BY ALL`,
  );
  const wanted = hold(sql`FROM (${rankedSql(bins, keys, sql`bin`)}) WHERE ${isWanted}`);
  const mixed = hold(sql`SELECT ${place}, earlier, total FROM ${wanted} WHERE lowest < highest`);
  const unsorted = hold(sql`SELECT mixed.*, value
    FROM (${binned}) AS given JOIN ${mixed} AS mixed ON ${sameKeysSql(place, sql`given`, sql`mixed`)}`);
  const numbered = sql`SELECT ${groups}, value, 1 AS amount,
    earlier + row_number() OVER (PARTITION BY ${place} ORDER BY value) - 1 AS earlier FROM ${unsorted}`;
  return hold(sql`FROM (${numbered}) WHERE ${isWanted}
    UNION ALL SELECT ${groups}, lowest, amount, earlier FROM ${wanted} WHERE lowest = highest`);
}

/**
 * For doubles: the keys of each group that has a value, and as `percentile_N` what `quantile_cont` gives for `shares[N]`.
 * No formula in SQL rounds as that does, since a compiler may fuse its steps. `fill` calls the same code for the gap
 * between two points.
 */
export function percentilesSql(values: GroupedValues, shares: readonly number[], hold: Hold): Sql {
  const { keys } = values;
  const group = keys.length > 0 ? sql`PARTITION BY ${keys}` : sql``;
  const results = shares.map((_, at) => {
    const [low, high, part] = [sql`low_${at}`, sql`high_${at}`, sql`part_${at}`];
    const between = sql`fill([${low}, NULL, ${high}][point]) OVER (${group} ORDER BY [0, ${part}, 1][point])`;
    return sql`CASE WHEN ${part} = 0 THEN ${low} WHEN isfinite(${low}) AND isfinite(${high}) THEN ${between}
      ELSE ${low} + ${high} END AS percentile_${at}`;
  });
  const points = sql`SELECT *, unnest([1, 2, 3]) AS point FROM (${neighboursSql(values, shares, hold)})`;
  return sql`SELECT * EXCLUDE (point) FROM (SELECT ${[...keys, ...results]}, point FROM (${points})) WHERE point = 2`;
}

/** For doubles: the same rows, with what `mad` gives as `percentile_0`. */
export function medianDeviationSql(values: GroupedValues, hold: Hold): Sql {
  const { rows, keys } = values;
  const items = [...keys.map((key) => sql`given.${key}`), sql`abs(value - percentile_0) AS value`];
  const medians = hold(percentilesSql(values, [0.5], hold));
  const on = sameKeysSql(keys, sql`given`, sql`medians`);
  const deviations = sql`SELECT ${items} FROM (${rows}) AS given JOIN ${medians} AS medians ON ${on}`;
  return percentilesSql({ rows: deviations, keys }, [0.5], hold);
}

export function sameKeysSql(keys: readonly Sql[], left: Sql, right: Sql): Sql {
  return allOf(keys.map((key) => sql`${left}.${key} IS NOT DISTINCT FROM ${right}.${key}`));
}
