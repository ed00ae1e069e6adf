import fc from "fast-check";
import { stringify } from "lossless-json";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createIndex, describeS3AndSearch } from "../../support/services.ts";
import { FRACTIONS, INSTANTS, randomQuery, WORDS } from "./random-queries.ts";
import { startWorld, type World } from "./world.ts";

const SEED = Number(process.env.SLUICE_TEST_SEED ?? 20_240_315);
const QUERIES = Number(process.env.SLUICE_TEST_RUNS ?? 60);

const mappings = fc.record({
  n: fc.constantFrom(
    { type: "long" },
    { type: "integer" },
    { type: "byte", null_value: 3 },
    { type: "long", doc_values: false },
  ),
  d: fc.constantFrom(
    { type: "double" },
    { type: "float" },
    { type: "half_float" },
    { type: "scaled_float", scaling_factor: 4 },
  ),
  s: fc.constantFrom(
    { type: "keyword" },
    { type: "keyword", ignore_above: 8 },
    { type: "keyword", normalizer: "lowercase" },
    { type: "text" },
    { type: "text", fields: { raw: { type: "keyword", ignore_above: 256 } } },
  ),
  t: fc.constantFrom({ type: "date" }, { type: "date", index: false }),
});

function rows(withArrays: boolean) {
  const cell = <Value>(...values: Value[]) => {
    const value = fc.constantFrom(...values);
    const array = { arbitrary: fc.array(value, { minLength: 2, maxLength: 3 }), weight: withArrays ? 1 : 0 };
    return fc.oneof({ arbitrary: value, weight: 5 }, fc.constant(null), array);
  };
  const row = fc.record({
    n: cell(-1, 0, 1, 2, 3),
    d: cell(...FRACTIONS),
    s: cell(...WORDS),
    t: cell(...INSTANTS),
    b: cell(true, false),
    part: fc.nat(3),
  });
  return fc.array(row, { minLength: 40, maxLength: 40 });
}

/** The rows as a DuckDB SELECT. With arrays, every column but `id` and `part` is a list. */
function selectOf(data: object[], withArrays: boolean, timestamp: string) {
  const suffix = withArrays ? "[]" : "";
  const types = {
    id: "BIGINT",
    part: "INTEGER",
    n: `INTEGER${suffix}`,
    d: `DOUBLE${suffix}`,
    s: `VARCHAR${suffix}`,
    t: timestamp + suffix,
    b: `BOOLEAN${suffix}`,
  };
  const asStored = (name: string, value: unknown) =>
    withArrays && value !== null && name !== "id" && name !== "part" ? [value].flat() : value;
  const stored = data.map((row) =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name, asStored(name, value)])),
  );
  return `SELECT unnest(from_json('${JSON.stringify(stored)}', '${JSON.stringify([types])}'), max_depth := 2)`;
}

describeS3AndSearch("pushdown never changes an answer", () => {
  let world: World;
  beforeAll(async () => {
    world = await startWorld();
  });
  afterAll(() => world.close());

  test.each([
    { at: 0, withArrays: false, timestamp: "TIMESTAMP_MS" },
    { at: 1, withArrays: false, timestamp: "TIMESTAMP" },
    { at: 2, withArrays: true, timestamp: "TIMESTAMP_MS" },
    { at: 3, withArrays: true, timestamp: "TIMESTAMP" },
  ])(
    "on random mappings, with arrays: $withArrays, and $timestamp in the files",
    async ({ at, withArrays, timestamp }) => {
      const seed = SEED + at;
      const [[properties, hot, cold]] = fc.sample(fc.tuple(mappings, rows(withArrays), rows(withArrays)), {
        seed,
        numRuns: 1,
        unbiased: true,
      });
      // An array of values on both sides of `ignore_above` is the probe's documented blind spot.
      const documents = hot.map((row, id) => ({
        ...row,
        id,
        s: Array.isArray(row.s) ? row.s.map((word) => word.slice(0, 8)) : row.s,
      }));
      const index = await createIndex({ mappings: { properties }, settings: { number_of_shards: 2 }, documents });
      const dataset = `cold_${at}`;
      await world.addDataset(
        dataset,
        selectOf(
          cold.map((row, id) => ({ ...row, id: id + 100 })),
          withArrays,
          timestamp,
        ),
      );

      let withRows = 0;
      const answer = async (query: string, pushdown: boolean) =>
        (await world.ask(query, { pushdown })).rows.map((row) => stringify(row)).sort();
      await fc.assert(
        fc.asyncProperty(randomQuery(index, dataset), async (query) => {
          const expected = await answer(query, false);
          expect(await answer(query, true), JSON.stringify(properties)).toEqual(expected);
          if (expected.length > 0) withRows++;
        }),
        { seed, numRuns: QUERIES, endOnFailure: true },
      );
      expect(withRows).toBeGreaterThan(QUERIES / 2);
    },
    600_000,
  );
});
