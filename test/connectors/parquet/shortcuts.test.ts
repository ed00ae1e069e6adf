import { describe, expect, test } from "vitest";
import { double, duckFile, int32, times, withStatistics } from "./files.ts";
import { is } from "./filters.ts";
import { describeStores } from "./lake.ts";

/** Three files of four row groups, in the order of `id`. */
const months = Object.fromEntries(
  await Promise.all(
    times(3, async (at) => [
      `month=${at + 1}/a.parquet`,
      await duckFile(
        `SELECT i AS id, make_timestamp(i) AS t, i % 3000 AS service, nullif(i, 5) AS gap, 's' || i AS s
         FROM range(${at * 8192}, ${(at + 1) * 8192}) t(i)`,
        "ROW_GROUP_SIZE 2048",
      ),
    ]),
  ),
);

describeStores((lake) => {
  describe("aggregates from footers", () => {
    test("counts, minima and maxima by partition", async () => {
      const { rows, profile } = await lake.aggregate(months, {
        by: ["month"],
        measures: [["count"], ["count", "id"], ["min", "id"], ["max", "t"]],
      });
      expect(rows).toEqual(
        times(3, BigInt).map((at) => [at + 1n, 8192n, 8192n, at * 8192n, (at * 8192n + 8191n) * 1000n]),
      );
      expect(profile.row_groups_answered_by_footers).toBe(12);
    });

    test("only the row groups at the edge of a filter are read", async () => {
      const { rows, profile } = await lake.aggregate(months, { measures: [["count"]], where: is("id", ">", 3000n) });
      expect(rows).toEqual([[24576n - 3001n]]);
      expect(profile).toMatchObject({ row_groups: { kept: 11 }, row_groups_answered_by_footers: 10 });
    });

    const fiveAndNull = duckFile("SELECT unnest([5, NULL]) AS x");
    const withNaN = duckFile("SELECT unnest([3, 'nan'::DOUBLE, 3]) AS x");
    const five = { min: int32(5), max: int32(5) };
    const three = { min: double(3), max: double(3), nulls: 0 };
    const shortened = { min: Buffer.from("ware"), max: Buffer.from("warf"), nulls: 0 };

    test.each([
      ["a null among equal values", fiveAndNull, { ...five, nulls: 1 }, ["count"], is("x", "=", 5n), 1n],
      ["equal values without a null count", fiveAndNull, five, ["count"], is("x", "=", 5n), 1n],
      ["values without a null count", fiveAndNull, five, ["count", "x"], undefined, 1n],
      ["NaN above the maximum", withNaN, three, ["max", "x"], undefined, Number.NaN],
      ["NaN that fails a filter", withNaN, three, ["count"], is("x", "<", 4), 2n],
      ["shortened bounds", duckFile("SELECT 'warehouse-17' AS x"), shortened, ["max", "x"], undefined, "warehouse-17"],
    ] as const)("%s has to be read", async (_, file, statistics, measure, where, expected) => {
      const { rows, profile } = await lake.aggregate(withStatistics(await file, statistics), {
        measures: [measure],
        where,
      });
      expect(rows).toEqual([[expected]]);
      expect(profile.row_groups_answered_by_footers).toBe(0);
    });
  });

  describe("sorted limits", () => {
    test.each([
      ["descending", { sort: "id", descending: true }, [24575n, 24574n], 1],
      ["ascending", { sort: "t", descending: false }, [0n, 1n], 1],
      ["filtered", { sort: "id", descending: true, where: is("service", "=", 7n) }, [24007n, 21007n], 5],
      ["with nulls last", { sort: "gap", descending: true }, [24575n, 24574n], 1],
      ["with nulls first", { sort: "gap", descending: true, nullsFirst: true }, [5n, 24575n], 2],
    ])("%s reads only the row groups that can win", async (_, options, expected, kept) => {
      const { rows, profile } = await lake.top(months, { ...options, count: 2, column: "id" });
      expect(rows).toEqual(expected);
      expect(profile.row_groups).toEqual({ kept, total: 12 });
    });

    test("row groups that tie are all read", async () => {
      const { profile } = await lake.top(months, { sort: "month", descending: true, count: 2, column: "id" });
      expect(profile.row_groups).toEqual({ kept: 4, total: 12 });
    });
  });
});
