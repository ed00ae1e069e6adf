import { expect, test } from "vitest";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { RowStore } from "../../../services/engine/row-store.ts";
import { medianDeviationSql, percentilesSql } from "../../../services/language/percentiles.ts";
import { withContext } from "../../support/scan.ts";

const SHARES = [0, 0.001, 0.063, 0.31, 0.5, 0.937, 1];

const VALUES = {
  spread: sql`(hash(i) % 1000) / 7 - 50`,
  "few and repeated": sql`[200, 200, 200, 404, 500.5][(1 + hash(i) % 5)::INTEGER]`,
  "close together, after an outlier": sql`CASE WHEN i = 1 THEN -1e15 ELSE 1.7e12 + hash(i) % 5000 END`,
  "of every size": sql`(1 - i % 2 * 2) * 10.0 ** ((hash(i) % 628)::INTEGER - 321)`,
};

test.each(Object.entries(VALUES).flatMap(([name, value]) => [0, 1].map((keyCount) => ({ name, value, keyCount }))))(
  "percentiles that can spill are DuckDB's own, for values that are $name and $keyCount keys",
  ({ value, keyCount }) =>
    withContext(async ({ database }) => {
      const rows = sql`SELECT nullif(floor(sqrt(i)) % 40, 7) AS k,
        CASE WHEN i % 11 > 0 THEN (${value})::DOUBLE END AS value FROM range(4000) AS numbers(i)`;
      const keys = [sql`k`].slice(0, keyCount);
      async function compare(spilling: (hold: (rows: Sql) => Sql) => Sql, own: Sql[]) {
        const names = [...keys, ...own.map((_, at) => sql`percentile_${at}`)];
        const store = new RowStore(database);
        await store.add({ sql: sql``, columns: new Map(names.map((name) => [name, false])), spilling }, true);
        const found = await database.rows(sql`${store.all().sql} ORDER BY ALL`);
        const expected = await database.rows(
          sql`SELECT ${[...keys, ...own]} FROM (${rows}) WHERE value IS NOT NULL GROUP BY ALL ORDER BY ALL`,
        );
        expect(found).toEqual(expected);
      }
      await compare(
        (hold) => percentilesSql({ rows, keys }, SHARES, hold),
        SHARES.map((share) => sql`quantile_cont(value, ${share}::DOUBLE)`),
      );
      const counted = sql`SELECT k, value, count(*) AS n FROM (${rows}) GROUP BY ALL`;
      await compare(
        (hold) => percentilesSql({ rows: counted, keys, weight: sql`n`, descending: true }, SHARES.slice(1), hold),
        SHARES.slice(1).map((share) => sql`quantile_cont(value, -${share}::DOUBLE)`),
      );
      await compare((hold) => medianDeviationSql({ rows, keys }, hold), [sql`mad(value)`]);
    }),
);
