import { beforeAll, expect, test } from "vitest";
import { duckFile } from "../connectors/parquet/files.ts";
import { startOnTrino } from "./cluster.ts";

const world = await startOnTrino();

// So few distinct values get a dictionary and a bloom filter. Read as signed, the unsigned bounds are the wrong way round.
const REPEATED = `SELECT v.* FROM range(1000), (VALUES
  (1::TINYINT, 1::SMALLINT, 1::INTEGER, 1::BIGINT, 1::UTINYINT, 1::USMALLINT, 1::UINTEGER, 1::UBIGINT, 0.5::FLOAT,
    DATE '2024-01-01', TIMESTAMP '2024-01-01 00:00:00', 'a', {'n': 1, 'u': 1::UINTEGER, 's': 'a'}),
  (-7, -7, -7, -7, 200, 60000, 4000000000, 18000000000000000000, -7, '1960-01-01', '1960-01-01 00:00:00', 'é',
    {'n': -7, 'u': 4000000000, 's': NULL}),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
) AS v(i8, i16, i32, i64, u8, u16, u32, u64, f32, day, t, s, o)`;

beforeAll(async () => {
  await world.addFiles("repeated", { "a.parquet": await duckFile(REPEATED) });
});

test.each([
  "i8 == -7 AND i16 == -7 AND i32 == -7 AND i64 == -7",
  "i8 IN (1, 3) AND i16 IN (1, 3) AND i32 IN (1, 3) AND i64 IN (1, 3)",
  "u8 == 200 AND u16 == 60000",
  "u32 == 4000000000 AND u64 == 18000000000000000000",
  "u32 == 1 AND u64 == 1::unsigned_long",
  'f32 == 0.5 AND s == "a"',
  'day == "1960-01-01" AND t == "1960-01-01" AND s == "é"',
  "u8 IS NULL AND u16 IS NULL AND u32 IS NULL AND u64 IS NULL",
  "u32 IS NOT NULL AND u64 IS NOT NULL AND i32 > 0",
  "o.n == -7 AND o.s IS NULL AND o.u IS NOT NULL",
  'o.s == "a" AND o.u == 1',
  "o.n IS NULL AND o.u IS NULL",
])("Trino's own skipping by bounds and bloom filters loses no row of %s", async (condition) => {
  const { rows } = await world.onBoth(`FROM repeated | WHERE ${condition} | STATS COUNT(*), MAX(s) | LIMIT 1`);
  expect(rows[0][0]).toBe(1000);
});
