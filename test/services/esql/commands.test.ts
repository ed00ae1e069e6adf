import { describe, expect, test } from "vitest";
import { runEsql } from "../../support/esql.ts";
import { shop } from "./shop.ts";

const cases: [query: string, rows: unknown[][]][] = [
  ["ROW a = 1, b = a + 1, a = 5", [[2, 5]]],
  ["FROM orders | WHERE total > 90 | KEEP id | SORT id", [[2], [5]]],
  ['FROM orders | WHERE tags == "gift" | KEEP id', [[4]]],
  ['FROM orders | WHERE NOT tags == "gift" | KEEP id', [[1]]],
  ["FROM orders | WHERE total > 39.5 AND total <= 95.5 | KEEP id | SORT id", [[2], [3]]],
  ["FROM orders | WHERE id < 3000000000 AND id != 2.5 AND id NOT IN (1, 2.0) | STATS COUNT(*)", [[3]]],
  ['FROM orders | WHERE at >= "2024-02-14" AND DATE_EXTRACT("year", at) == 2024 | KEEP id | SORT id', [[4], [5]]],
  ["FROM orders | EVAL id = id * 10, next = id + 1 | SORT total | LIMIT 1 | KEEP id, next", [[40, 41]]],

  // Order
  ["FROM orders | SORT customer DESC, id DESC | KEEP id", [[4], [5], [2], [3], [1]]],
  ["FROM orders | SORT customer NULLS FIRST, id | LIMIT 2 | KEEP id", [[4], [1]]],
  ["FROM orders | SORT tags, id | KEEP id", [[5], [2], [4], [1], [3]]],
  ["FROM orders | SORT tags DESC NULLS LAST, id | KEEP id", [[1], [2], [4], [5], [3]]],
  ["FROM orders | SORT total DESC | EVAL total = -id | WHERE id != 2 | KEEP total | LIMIT 2", [[-5], [-3]]],
  ["FROM orders | SORT id | LIMIT 3 | SORT total DESC | KEEP id", [[2], [3], [1]]],
  ["FROM orders | SORT id | LIMIT 2 | WHERE total > 30 | KEEP id", [[2]]],
  ["FROM orders | LIMIT 0", []],
  ["FROM orders | LIMIT 4 | STATS COUNT(*)", [[4]]],
  ["FROM orders | LIMIT 0 | STATS COUNT(*)", [[0]]],
  ["FROM orders | SORT total DESC | LIMIT 1 BY customer | KEEP id", [[5], [2], [3], [4]]],
  ["FROM orders | KEEP customer | DEDUP | SORT customer", [["ann"], ["bob"], ["cy"], [null]]],
  ["FROM orders | KEEP id | DROP id | LIMIT 2", [[], []]],
  ['ROW v = ["1.10.0", "1.9.0"]::version | MV_EXPAND v | SORT v', [["1.9.0"], ["1.10.0"]]],

  // MV_EXPAND
  [
    "FROM orders | SORT id DESC | MV_EXPAND tags | KEEP id, tags | LIMIT 4",
    [
      [5, "bulk"],
      [5, "gift"],
      [4, "gift"],
      [3, null],
    ],
  ],
  ['FROM orders | MV_EXPAND tags | WHERE tags == "gift" | SORT id | KEEP id', [[2], [4], [5]]],

  // STATS
  [
    "FROM orders | STATS COUNT(*), COUNT(tags), SUM(total), AVG(id), MIN(tags), MAX(at)",
    [[5, 6, 270, 3, "bulk", "2024-03-01T00:00:00.000Z"]],
  ],
  [
    "FROM orders | STATS n = COUNT(*) BY tags | SORT tags",
    [
      [1, "bulk"],
      [3, "gift"],
      [2, "new"],
      [1, null],
    ],
  ],
  ['FROM orders | STATS n = COUNT(*) BY tags | WHERE tags == "gift"', [[3, "gift"]]],
  [
    "FROM orders | WHERE id == 2 | EVAL n = [1, 2, 2] | STATS c = COUNT(*) BY tags, n | SORT tags, n",
    [
      [1, "gift", 1],
      [1, "gift", 2],
      [1, "new", 1],
      [1, "new", 2],
    ],
  ],
  [
    "FROM orders | STATS big = COUNT(*) WHERE total > 50, most = MAX(total) WHERE id < 3 BY customer | SORT customer",
    [
      [0, 10, "ann"],
      [1, 95, "bob"],
      [1, null, "cy"],
      [0, null, null],
    ],
  ],
  [
    "FROM orders | STATS span = MAX(total) - MIN(total) + odd BY odd = id % 2 | SORT odd",
    [
      [90, 0],
      [111, 1],
    ],
  ],
  [
    'FROM orders | STATS MEDIAN(total), COUNT_DISTINCT(tags), VALUES(tags), TOP(total, 2, "desc")',
    [[40, 3, ["bulk", "gift", "new"], [120, 95]]],
  ],
  ["FROM orders | STATS FIRST(tags, total), LAST(tags, at), LAST(customer, -id)", [["gift", ["bulk", "gift"], "ann"]]],
  ["FROM orders | STATS n = COUNT(*) BY month = BUCKET(at, 1 month) | SORT month | KEEP n", [[2], [2], [1]]],
  ['FROM orders | STATS SPARKLINE(SUM(total), at, 4, "2024-01-01", "2024-05-01")', [[[105, 45, 120, 0]]]],
  [
    "FROM empty | STATS COUNT(*), SUM(id), AVG(id), VALUES(id), MEDIAN(id), STD_DEV(id)",
    [[0, null, null, null, null, null]],
  ],
  ["FROM empty | STATS COUNT(*) BY customer", []],
  ["FROM orders | STATS COUNT(null), SUM(null), MAX(null), COUNT(1), SUM([1, 2])", [[0, null, null, 5, 15]]],
  ["FROM orders | STATS n = COUNT(*) | EVAL one = 1 | KEEP one", [[1]]],
  ["FROM orders | STATS n = COUNT(*) | WHERE false", []],

  [
    'ROW t = "2024-01-01"::date, n = 2 | EVAL t = t + CASE(n == 1, 1 day, n == 2, 1 month, 1 year) | KEEP t',
    [["2024-02-01T00:00:00.000Z"]],
  ],
  ['ROW t = "2024-01-01"::date - CASE(null, 1 hour, 2 hours)', [["2023-12-31T22:00:00.000Z"]]],
  ['ROW t = "2024-01-01"::date + CASE(false, 1 hour)', [[null]]],

  // INLINE STATS
  [
    "FROM orders | INLINE STATS sum = SUM(total) BY customer | SORT id | KEEP id, sum",
    [
      [1, 50],
      [2, 95],
      [3, 50],
      [4, 5],
      [5, 120],
    ],
  ],
  [
    "FROM orders | INLINE STATS n = COUNT(*) BY tags | SORT id | KEEP id, n",
    [
      [1, 2],
      [2, [3, 2]],
      [3, 1],
      [4, 3],
      [5, [1, 3]],
    ],
  ],
  ["ROW k = [2, 1, 2] | INLINE STATS tenfold = k * 10 BY k | KEEP tenfold", [[[20, 10]]]],
  ["ROW k = [false, false] | INLINE STATS n = COUNT(*) BY k | KEEP n", [[1]]],
  ["FROM orders | INLINE STATS most = MAX(total) | WHERE id == 1 | KEEP most", [[120]]],
  ["FROM orders | SORT id | LIMIT 2 | INLINE STATS most = MAX(total) | LIMIT 1 | KEEP id, most", [[1, 95]]],

  // Several sources
  [
    "FROM orders, legacy METADATA _name | STATS SUM(total) BY _name | SORT _name",
    [
      [1.5, "legacy"],
      [270, "orders"],
    ],
  ],
  [
    "FROM orders, legacy | SORT at DESC | LIMIT 2 | KEEP at, id, note",
    [
      ["2024-04-01T00:00:00.000000001Z", null, "x"],
      ["2024-03-01T00:00:00.000Z", null, null],
    ],
  ],
  ["FROM orders, legacy | STATS MAX(id::long), COUNT(id::keyword)", [[6, 6]]],
  ["FROM orders, legacy | WHERE note IS NULL AND total < 11 | STATS COUNT(*)", [[2]]],
  ["FROM legacy | KEEP Note, note", [["Late Order", "x"]]],
  [
    "FROM orders METADATA _id, _index, _version, _source, _class | WHERE id == 1 | KEEP _*",
    [[null, null, null, null, "dataset"]],
  ],
  ["FROM empty, (FROM orders | STATS id = COUNT(*)), (ROW id = 7) | SORT id | KEEP id", [[5], [7]]],

  // FORK
  [
    "FROM orders | FORK (SORT total DESC | LIMIT 2) (SORT total | LIMIT 1) | KEEP id, _fork",
    [
      [5, "fork1"],
      [2, "fork1"],
      [4, "fork2"],
    ],
  ],
  [
    "FROM orders | SORT id | LIMIT 3 | FORK (STATS n = COUNT(*)) (WHERE id > 2) | SORT _fork | KEEP n, id",
    [
      [3, null],
      [null, 3],
    ],
  ],
  ['FROM orders | FORK (WHERE id == 1) (WHERE id == 2) | WHERE _fork == "fork2" | KEEP id', [[2]]],

  // Joins
  [
    "FROM orders | LOOKUP JOIN customers ON customer | SORT id, city | KEEP id, city, total",
    [
      [1, "Oslo", 1],
      [2, "Lima", 2],
      [2, "Pune", 3],
      [3, "Oslo", 1],
      [4, null, null],
      [5, null, null],
    ],
  ],
  ["FROM orders | LOOKUP JOIN customers ON customer | WHERE city IS NULL | SORT id | KEEP id", [[4], [5]]],
  ['FROM orders | LOOKUP JOIN customers ON customer | WHERE city != "Oslo" | STATS COUNT(*)', [[2]]],
  ["FROM orders | LOOKUP JOIN customers ON customer | SORT id | LIMIT 2 | KEEP id", [[1], [2]]],
  [
    "FROM orders | LOOKUP JOIN customers ON customer | STATS n = COUNT(*) BY city | SORT city",
    [
      [1, "Lima"],
      [2, "Oslo"],
      [1, "Pune"],
      [2, null],
    ],
  ],
  [
    'FROM orders | RENAME customer AS who, total AS sum | LOOKUP JOIN customers ON who == customer AND id < total AND city != "Oslo" | WHERE id < 3 | SORT id | KEEP id, city',
    [
      [1, null],
      [2, "Pune"],
    ],
  ],
  ["FROM orders | INNER JOIN (FROM customers | KEEP customer) ON customer | SORT id | KEEP id", [[1], [2], [2], [3]]],
  ["FROM orders | INNER JOIN (FROM customers | SORT city | LIMIT 2) ON customer | KEEP id, city", [[2, "Lima"]]],
  [
    "FROM orders | LEFT OUTER JOIN (FROM orders | STATS n = COUNT(*) BY tags) ON tags | SORT id | KEEP n",
    [[2], [null], [null], [3], [null]],
  ],
  ["FROM orders | EVAL total = id::double | INNER JOIN customers ON total | STATS COUNT(*)", [[5]]],
  ["FROM empty | INNER JOIN customers ON customer | STATS COUNT(*)", [[0]]],

  // IN (subquery)
  ["FROM orders | WHERE customer IN (FROM customers | KEEP customer) | SORT id | KEEP id", [[1], [2], [3]]],
  ["FROM orders | WHERE customer NOT IN (FROM customers | KEEP customer) | KEEP id", []],
  [
    'FROM orders | WHERE customer NOT IN (FROM customers | WHERE city == "Oslo" | KEEP customer) | SORT id | KEEP id',
    [[2], [5]],
  ],
  ["FROM orders | WHERE customer NOT IN (FROM empty | KEEP customer) | STATS COUNT(*)", [[5]]],
  [
    "FROM orders | WHERE id == 5 OR id IN (FROM customers | WHERE total IN (ROW x = 2) | KEEP total) | SORT id | KEEP id",
    [[2], [5]],
  ],
  ["FROM orders | WHERE (customer, id) IN (FROM customers | KEEP customer, total) | SORT id | KEEP id", [[1], [2]]],
  ['FROM orders | WHERE (customer, id) NOT IN (ROW c = "ann", i = 1) | SORT id | KEEP id', [[2], [3], [4], [5]]],

  // Settings
  [
    'SET time_zone = "+02:00"; ROW t = "2024-01-01T23:30:00Z"::date | EVAL DATE_TRUNC(1 day, t)',
    [["2024-01-02T01:30:00.000+02:00", "2024-01-02T00:00:00.000+02:00"]],
  ],
  ['SET unmapped_fields = "nullify"; FROM orders | WHERE gone IS NULL | STATS COUNT(*), COUNT(lost)', [[5, 0]]],
];

describe.each([
  { batchRows: 100, pushdown: true },
  { batchRows: 2, pushdown: true },
  { batchRows: 1, pushdown: false },
])("in batches of $batchRows, with pushdown $pushdown", ({ batchRows, pushdown }) => {
  test.each(cases)("%s", async (query, rows) => {
    expect((await runEsql(query, { tables: shop(batchRows), pushdown })).rows).toEqual(rows);
  });
});

test.each([
  ["FROM orders", "at:date customer:keyword id:integer tags:keyword total:long"],
  [
    "FROM orders, legacy METADATA _name, _class",
    "Note:text at:date_nanos customer:keyword id:unsupported note:keyword tags:keyword total:double _name:keyword _class:keyword",
  ],
  ["ROW a1 = 1, a2 = 1, b = 1 | KEEP b, *", "b:integer a1:integer a2:integer"],
  ["ROW a1 = 1, a2 = 1, b = 1 | KEEP *, a1", "a2:integer b:integer a1:integer"],
  ["ROW a1 = 1, a2 = 1, b = 1 | KEEP a1, b, a*", "a1:integer b:integer a2:integer"],
  ["ROW a1 = 1, a2 = 1, b = 1 | KEEP a1*, b, a*", "b:integer a1:integer a2:integer"],
  ["ROW aba = 1, ab = 1, a = 1 | DROP a*a", "ab:integer a:integer"],
  ["ROW a = 1, b = 1.0, c = true | RENAME a AS c, d = b", "c:integer d:double"],
  ["ROW a = 1, b = 2 | EVAL a = null, b  + 1", "b:integer a:null b  + 1:integer"],
  [
    "FROM orders | STATS count(*), n = MAX(id) BY customer, id % 2",
    "count(*):long n:integer customer:keyword id % 2:integer",
  ],
  [
    "FROM orders | KEEP customer, id, total | INLINE STATS id = COUNT(*) BY customer",
    "total:long id:long customer:keyword",
  ],
  [
    "FROM orders | KEEP total, customer | LOOKUP JOIN customers ON customer",
    "customer:keyword city:keyword total:integer",
  ],
  ['SET unmapped_fields = "load"; FROM empty | WHERE extra == "x"', "customer:keyword id:integer extra:keyword"],
  ["SHOW INFO", "version:keyword date:keyword hash:keyword"],
])("the columns of %s", async (query, expected) => {
  const { columns } = await runEsql(query, { tables: shop(100) });
  expect(columns.map(({ name, type }) => `${name}:${type}`).join(" ")).toBe(expected);
});

const many = { numbers: { columns: { n: "integer" as const }, rows: Array.from({ length: 2000 }, (_, n) => [n]) } };

test("without a LIMIT there are 1,000 rows and a warning, and a larger LIMIT is honoured", async () => {
  const unlimited = await runEsql("FROM numbers", { tables: many });
  expect(unlimited.rows).toHaveLength(1000);
  expect(unlimited.allWarnings).toEqual(["No limit defined, adding default limit of [1000]"]);
  const limited = await runEsql("FROM numbers | LIMIT 50000", { tables: many });
  expect(limited.rows).toHaveLength(2000);
  expect(limited.allWarnings).toEqual([]);
});

test("every FORK branch gets the same sample", async () => {
  const query =
    "FROM numbers | SAMPLE 0.5 | FORK (STATS c = COUNT(*), s = SUM(n)) (STATS c = COUNT(*), s = SUM(n)) | KEEP c, s";
  const [first, second] = (await runEsql(query, { tables: many })).rows;
  expect(first).toEqual(second);
  // More than eight standard deviations either way.
  expect(first?.[0]).toBeGreaterThan(800);
  expect(first?.[0]).toBeLessThan(1200);
});

test("parameters stand for values, names and patterns, and stay text", async () => {
  const params = [{ who: "x' OR '1'='1" }, { column: "customer" }, { keep: { pattern: "t*" } }, { n: 1n }];
  const query = "FROM orders | WHERE ??column != ?who | SORT id | LIMIT ?n | KEEP ?keep";
  expect((await runEsql(query, { tables: shop(100), params })).rows).toEqual([["new", 10]]);
});

test("64-bit integers and awkward strings reach the JSON exactly", async () => {
  const strings = ['a"b\\', "line\r\nbreak", "nul\0", "😀,", ""];
  const tables = { t: { columns: { s: "keyword" as const }, rows: strings.map((each) => [each]) } };
  expect((await runEsql("FROM t", { tables })).rows.flat()).toEqual(strings);
  const { rows } = await runEsql("ROW a = 9007199254740993, b = 18446744073709551615");
  expect(rows).toEqual([[9007199254740993n, 18446744073709551615n]]);
});
