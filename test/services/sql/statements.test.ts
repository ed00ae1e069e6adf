import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { ColumnType, NativeType } from "../../../connectors/contract/column.ts";
import { sql } from "../../../connectors/contract/sql.ts";
import type { ScanRequest } from "../../../connectors/contract/table.ts";
import { sourceOnlyField } from "../../../connectors/elasticsearch/mapping/field.ts";
import { nativeTypeOf } from "../../../connectors/elasticsearch/mapping/field-shape.ts";
import { describePredicate } from "../../../connectors/values/describe-predicate.ts";
import { Connection } from "../../../services/engine/connection.ts";
import { RowStore } from "../../../services/engine/row-store.ts";
import { memoryTable, type TableData } from "../../support/memory-table.ts";
import { runSql } from "../../support/sql.ts";

const people: TableData = {
  columns: { id: "long", name: "keyword", "address.city": "keyword", born: "date", ip: "ip", age: "integer" },
  rows: [
    [1, "Ann", "Oslo", "1990-01-02T03:04:05.006Z", "10.0.0.1", 30],
    [2, "Bo", "Rome", "2001-06-01T00:00:00Z", "::1", 20],
    [3, "Cy", "Oslo", null, null, null],
  ],
  batchRows: 2,
};
const pets: TableData = {
  columns: { owner: "integer", pet: "keyword" },
  rows: [
    [1, "cat"],
    [1, "dog"],
    [9, "eel"],
    [null, "fox"],
  ],
  costPerRow: 100,
};
const tagged: TableData = {
  columns: { id: "long", tag: "keyword" },
  rows: [
    [1, "a"],
    [2, ["b", "c"]],
  ],
};
const cased: TableData = { columns: { a: "long", A: "keyword", id: "double" }, rows: [[1, "x", 0.5]] };
const tables = { people, pets, tagged, cased, "search:people": people, "logs-*": pets };

describe.each([true, false])("with pushdown %s", (pushdown) => {
  test.each<[string, unknown[][], unknown?]>([
    ["SELECT address.city, p.address.city FROM people p WHERE id = 2", [["Rome", "Rome"]]],
    ["SELECT x.address.city FROM (FROM people) x WHERE address.city > 'P'", [["Rome"]]],
    ["SELECT * EXCLUDE (address.city, born, ip) FROM people WHERE id = 2", [[2, "Bo", 20]]],
    ["SELECT id, '1'::BIT, 1::BIGNUM > id FROM people WHERE id = 2", [[2, "1", false]]],
    ["SELECT _name, * FROM pets WHERE pet = 'eel'", [["pets", 9, "eel"]]],
    [
      "SELECT pets.*, pets._class, _file.name FROM pets WHERE _name = 'pets' AND owner = 9",
      [[9, "eel", "dataset", null]],
    ],
    ["SELECT born, ip FROM people WHERE ip = '10.0.0.1'", [["1990-01-02T03:04:05.006Z", "10.0.0.1"]]],
    ["SELECT count(*) FROM people WHERE ip <> '0:0::1'", [[2]]],
    ['SELECT count(*) FROM "logs-*", "search:people"', [[12]]],
    ["SELECT count(people.id) FROM search:people", [[3]]],
    ["SELECT count(*) FROM search.people", [[3]]],
    [
      'SELECT id, a, A_1 FROM "tagged,cased" ORDER BY id',
      [
        [0.5, 1, "x"],
        [1, null, null],
        [2, null, null],
      ],
    ],
    ["WITH people AS (FROM people WHERE id = 1) SELECT people.name FROM people", [["Ann"]]],
    [
      "WITH RECURSIVE people AS (SELECT id FROM people WHERE id = 3 UNION ALL SELECT id + 1 FROM people WHERE id < 4) FROM people ORDER BY 1",
      [[3], [4]],
    ],
    ["SELECT name FROM people WHERE id = ? OR name = ? ORDER BY 1", [["Ann"], ["Bo"]], [1n, "Bo"]],
    ["SELECT name FROM people WHERE born > $since AND id IN $ids", [["Bo"]], { since: "2000-01-01", ids: [1n, 2n] }],
    ["SELECT $a, $b", [["'; --", 1.5]], [{ a: "'; --" }, { b: 1.5 }]],
    [
      "SELECT count(DISTINCT t) FROM (SELECT now() t FROM people WHERE born < now() UNION ALL SELECT current_timestamp)",
      [[1]],
    ],
    [
      "SELECT column_name, column_type FROM (DESCRIBE pets)",
      [
        ["owner", "INTEGER"],
        ["pet", "VARCHAR"],
      ],
    ],
    [
      "DESCRIBE tagged",
      [
        ["id", "BIGINT", "YES", null, null, null],
        ["tag", "VARCHAR", "YES", null, null, null],
      ],
    ],
    [
      "SELECT min, max FROM (SUMMARIZE pets)",
      [
        ["1", "9"],
        ["cat", "fox"],
      ],
    ],
    ["SELECT * FROM (SHOW TABLES) LIMIT 1", [["cased", "dataset", null]]],
    ["SELECT count(*) FROM people USING SAMPLE 100% (bernoulli)", [[3]]],
    [
      "PIVOT pets ON pet IN ('cat', 'eel') USING count(*) GROUP BY owner ORDER BY owner",
      [
        [1, 1, 0],
        [9, 0, 1],
        [null, 0, 0],
      ],
    ],
    ["SELECT id FROM tagged WHERE id = 2", [[2]]],
    ["SELECT tag FROM tagged ORDER BY id", [[["a"]], [["b", "c"]]]],
    ["SELECT tag FROM tagged WHERE id = 1 OR tag = 'z'", [["a"]]],
    ["SELECT count(*) FROM people WHERE 1 = 0; -- none", [[0]]],
  ])("%s", async (query, rows, params) => {
    expect((await runSql(query, { tables, pushdown, params })).rows).toEqual(rows);
  });
});

test("result columns keep their names and DuckDB's types", async () => {
  const { columns } = await runSql(
    "SELECT address.city, count(*), sum(id), avg(age) AS n, 1 AS n FROM people GROUP BY 1",
    { tables },
  );
  expect(columns.map(({ name, type }) => `${name} ${type}`)).toEqual([
    "address.city VARCHAR",
    "count_star() BIGINT",
    "sum(id) HUGEINT",
    "n DOUBLE",
    "n INTEGER",
  ]);
});

test.each([
  [
    "12345678901234567890.10, 9223372036854775807, 2::HUGEINT << 100",
    "12345678901234567890.10,9223372036854775807,2535301200456458802993406410752",
  ],
  ["1.50, -0.5::DECIMAL(2,2)", "1.50,-0.50"],
  ["1.1::FLOAT, [1.1::FLOAT, 'nan', NULL], '-inf'::DOUBLE", '1.1,[1.1,"NaN",null],"-Infinity"'],
  [
    `{'a"': [1], b: NULL}, MAP {1: 'x\n'}, (1, 'b'), []::INT[], NULL`,
    '{"a\\"":[1],"b":null},{"1":"x\\n"},[1,"b"],[],null',
  ],
  [
    "DATE '2024-01-02', TIMESTAMPTZ '2024-01-02 03:00:00.000001+01', TIMESTAMP_NS '2024-01-02'",
    '"2024-01-02","2024-01-02T02:00:00.000001Z","2024-01-02T00:00:00.000Z"',
  ],
  [`'{"a":\n1}'::JSON, INTERVAL 1 DAY, 'infinity'::TIMESTAMP, 1::TINYINT`, '{"a":1},"1 day","infinity",1'],
])("%s as JSON", async (values, json) => {
  expect((await runSql(`SELECT ${values}`)).json).toBe(`[[${json}]]`);
});

test.each<[string, RegExp, unknown?]>([
  ["SELECT 'é',\n  'é', 1 1", /^line 2:10: syntax error at or near "1"$/],
  ["select   'é',\n\n nme from people", /^line 3:2: Referenced column "nme" not found.*, did you mean \[name\]\?$/],
  ["SELECT 1 FROM  peple", /^line 1:16: Unknown table \[peple\], did you mean \[people\]\?$/],
  ["SELECT  uppr(name) FROM people", /^line 1:9: Unknown function \[uppr\], did you mean \[upper\]\?$/],
  ["SELECT id,\n  name::INT FROM people", /^line 2:\d+: Could not convert string 'Ann'/],
  ["SELECT id FROM people\nWHERE  name::INT > 1", /^line 2:\d+: Could not convert string 'Ann'/],
  ["WITH c AS (SELECT 1 a) SELECT c.b FROM c", /^line 1:31: .*"c" does not have a column named "b"/],
  ["SELECT name, count(*) FROM people", /^line 1:8: column "name" must appear in the GROUP BY/],
  ["SELECT ?, ?", /^line 1:11: \[params\] has no value for the parameter \[\$2\]/, [1n]],
  ["SELECT ?", /does not use value 2/, [1n, 2n]],
  ["SELECT 1 // 0", /^line 1:10: Division by zero.*this expression\.$/],
  ["SELECT (SELECT id FROM people)", /only return a single row\.$/],
  ["SELECT error('no ' || name) FROM people WHERE name = 'Ann'", /no Ann$/],
  ["PIVOT pets ON pet", /must list its columns/],
  ["FROM search:people p", /in quotes/],
  ["SELECT _name FROM people NATURAL JOIN tagged", /select it in a subquery first/],
])("%s is refused", async (query, message, params) => {
  const error = await runSql(query, { tables, params }).catch((caught) => caught);
  expect(error).toMatchObject({ status: 400, message: expect.stringMatching(message) });
  expect(error.message).not.toMatch(/sluice\d|temporary_|LINE|\bc\d\b/);
});

/** Each has a ^ where its error must point. DuckDB itself gives most of these no position. */
test.each<[string, string, unknown?]>([
  ["DESCRIBE ^'a/b.csv'", "Unknown table [a/b.csv]"],
  ["-- nope\nSUMMARIZE ^nope", "Unknown table [nope]"],
  [" ^SHOW DATABASES", "only TABLES"],
  ["SELECT 'é', ^address.* FROM people", "take all with COLUMNS('^address[.]')"],
  ["SELECT ^address FROM people", "Name one, as in address.city"],
  ["SELECT p.address.^* FROM people p", "star expression"],
  ["SELECT ^nope.* FROM people", '"nope" not found'],
  ["SELECT * EXCLUDE (^nope) FROM people", "EXCLUDE list"],
  ["SELECT * REPLACE (1 AS ^nope) FROM people", "REPLACE list"],
  ["SELECT COLUMNS([^'nope']) FROM people", "was not found"],
  ["SELECT id FROM people JOIN pets USING (^id)", "right side of join"],
  ["SELECT id FROM people ^GROUP BY 7", "out of range"],
  ["SELECT id FROM people ^UNION SELECT 1, 2", "same number of result columns"],
  ["SELECT id FROM people UNION SELECT 1 ORDER BY ^nope", "Could not ORDER BY"],
  ["SELECT id FROM people ^QUALIFY id > 1", "window function"],
  ["SELECT sum(id) OVER ^w FROM people", "does not exist"],
  ["SELECT name ^COLLATE nope FROM people", "Collation"],
  ["SELECT 1 FROM ^pets p(a, b, c)", "3 columns specified"],
  ["SELECT ({a: 1}).^b", "Could not find key"],
  ["SELECT ^#9 FROM people", "out of range"],
  ["SELECT strftime(born, ^'%Q') FROM people", "format specifier"],
  ["SELECT regexp_matches(name, ^'(') FROM people", "missing )"],
  ["SELECT ^quantile_cont(id, 2) FROM people", "QUANTILE"],
  ["SELECT 9223372036854775807 ^+ id FROM people", "Overflow"],
  ["\n^SELECT 9223372036854775807 + id, 1 + id FROM people", "Overflow"],
  ["FROM people USING ^SAMPLE 200%", "out of range"],
  ["FROM people ^ASOF JOIN pets ON id = owner", "inequality"],
  ["SELECT ';'; ^DROP TABLE people", "Only queries"],
  ["SELECT ^?", "goes by position, but [params] gives its values by name. Write $a here", [{ a: 1n }]],
  ["SELECT ^$a", 'goes by name, but [params] gives its values by position. Write ? here, or send {"a": …}', [1n]],
  ["SELECT ^$sinse", "did you mean [since]?", { since: 1n }],
  ["FROM rrf(text_search(people, 'a'), text_search(pets, 'a'), join_key => ^'id')", "[pets] has no column [id]"],
  ["FROM rrf(text_search(pets, 'a'), text_search(pets, 'b'), join_key => ^'ownr')", "did you mean [owner]?"],
  ["FROM text_search(pets, 'a', k => ^1, k => 2)", "has the option [k] twice"],
  ["FROM text_search(pets, ^repeat('a ', 2000))", "at most 1024 words"],
  ["SELECT ^#3 FROM pets, people WHERE pets._name = 'pets'", "select it in a subquery first"],
  [String.raw`SELECT ^COLUMNS('(.*)') AS "x\1" FROM pets WHERE _name = 'pets'`, "select it in a subquery first"],
])("%s is refused at the mark", async (marked, message, params) => {
  const lines = marked.slice(0, marked.indexOf("^")).split("\n");
  const error = await runSql(marked.replace("^", ""), { tables, params }).catch((caught) => caught);
  expect(error).toMatchObject({ status: 400, message: expect.stringContaining(message) });
  expect(error.message).toMatch(new RegExp(`^line ${lines.length}:${(lines.at(-1) as string).length + 1}: `));
});

test.each([
  "COLUMNS('.*')",
  "upper(COLUMNS('pet|name'))",
  "COLUMNS(lambda c: true)",
  "* LIKE '%e%'",
  "concat(*COLUMNS(*))",
  String.raw`COLUMNS('(own)er') AS "\1"`,
  "x",
  "to_json(x), x.pet, #2",
  "(SELECT x), (SELECT max(x) FROM (SELECT 7 AS seven) x)",
  "(SELECT y FROM (SELECT x.*) y)",
  "list_transform([1], lambda x: x + 1)",
  "owner AS x, to_json(x)",
])("SELECT %s is the same when the query also names metadata", async (items) => {
  const answer = async (condition: string) => {
    const { columns, rows } = await runSql(`SELECT ${items} FROM pets x WHERE ${condition}`, { tables });
    return { columns, rows };
  };
  expect(await answer("owner = 9 AND _name = 'pets' AND x._class = 'dataset'")).toEqual(await answer("owner = 9"));
});

function asked({ columns, filters, keyFilters, limit, aggregate }: ScanRequest) {
  return [
    columns.map(({ name }) => name).join(),
    ...filters.map(describePredicate),
    ...keyFilters.map((keys) => `keys ${describePredicate(keys)}`),
    limit && `first ${limit.count} ${limit.order.map(({ column }) => column.name)}`.trim(),
    aggregate &&
      `by ${aggregate.groups.map(({ column, bucket }) => `${column.name}${bucket ? " bucketed" : ""}`)}: ${aggregate.measures.map((each) => each.function)}`,
  ]
    .filter(Boolean)
    .join(" | ");
}

test.each([
  ["SELECT name FROM people WHERE age > 20.5 AND name NOT LIKE 'A_'", 'name,age | age >= 21 | name NOT LIKE "A?"'],
  [
    "SELECT id FROM people WHERE born::DATE = '2001-06-01'",
    "id,born | born >= 2001-06-01T00:00:00.000Z | born <= 2001-06-01T23:59:59.999Z",
  ],
  [
    "SELECT id FROM people WHERE NOT (id IN (1, 5) OR age BETWEEN 1 AND 3)",
    "id,age | id NOT IN (2 values) | (age <= 0 OR age >= 4)",
  ],
  ["SELECT name FROM people ORDER BY age DESC LIMIT 1 OFFSET 1", "name,age | first 2 age"],
  ["SELECT name FROM people LEFT JOIN pets ON owner = id ORDER BY age LIMIT 1", "id,name,age | first 1 age"],
  ["SELECT name FROM people WHERE lower(name) = 'bo' LIMIT 1", "name"],
  ["SELECT name, avg(age) FROM people WHERE id > 1 GROUP BY 1", "name,age,id | id > 1 | by name: count,sum,count"],
  ["SELECT date_trunc('year', born), count(*) FROM people GROUP BY ALL", "born | by born bucketed: count"],
  ["SELECT pet, max(age) FROM people LEFT JOIN pets ON owner = id GROUP BY 1", "id,age | by id: count,max"],
  ["SELECT born::DATE, hour(born), count(*) FROM people GROUP BY ALL", "born | by born bucketed: count"],
  ["SELECT born::DATE, epoch(born), count(*) FROM people GROUP BY ALL", "born | by born: count"],
  ["SELECT lower(name), count(*) FROM people GROUP BY ALL", "name | by name: count"],
  ["SELECT median(age) FROM people", "age"],
  ["SELECT max(age * 2) FROM people", "age | by age: count"],
  ["SELECT name, sum(age * id) FROM people GROUP BY 1", "name,id,age"],
  ["SELECT n FROM (SELECT count(*) n, sum(age * id), max(name) FROM people)", "by : count"],
  ["SELECT pet FROM people JOIN pets ON owner = id", "id"],
  ["SELECT pet FROM pets WHERE EXISTS (FROM people WHERE id = owner)", "id"],
  ["SELECT pet FROM pets LEFT JOIN people ON owner = id WHERE name IS NULL", "id,name"],
])("%s asks for %s", async (query, expected) => {
  const table = memoryTable("people", people);
  await runSql(query, { tables: { people: table, pets } });
  expect(table.requests.map(asked)).toEqual([expected]);
});

test.each([
  ["FROM people JOIN pets ON owner = id", true],
  ["FROM people LEFT JOIN pets ON owner = id", true],
  ["FROM people WHERE NOT EXISTS (FROM pets WHERE owner = id)", true],
  ["FROM people WHERE id IN (SELECT owner FROM pets)", true],
  ["FROM people WHERE id NOT IN (SELECT owner FROM pets)", false],
  ["FROM people RIGHT JOIN pets ON owner = id", false],
  ["FROM people FULL JOIN pets ON owner = id", false],
  ["FROM people JOIN pets ON owner IS NOT DISTINCT FROM age", false],
  ["FROM people JOIN (FROM pets ORDER BY pet LIMIT 1) ON owner = id", false],
  ["FROM people JOIN pets ON owner = id OR pet = name", false],
])("whether %s sends keys to pets: %s", async (query, sends) => {
  const table = memoryTable("pets", pets);
  await runSql(query, { tables: { people, pets: table } });
  expect(table.requests.map(({ keyFilters }) => keyFilters.length > 0)).toEqual([sends]);
});

test.each([
  ["SELECT id FROM people WHERE name.lower() = 'bo'", [[2]]],
  ["SELECT id FROM people p WHERE p.address.city.upper() = 'ROME' AND address.city.len() = 4", [[2]]],
  ["SELECT _name.upper() FROM people WHERE main.abs(id) = 1", [["PEOPLE"]]],
  ["SELECT max(owner, 3) FROM pets", [[[9, 1, 1]]]],
])("%s gives %j", async (query, expected) => {
  expect((await runSql(query, { tables })).rows).toEqual(expected);
});

describe("an expression in or around an aggregate", () => {
  const words: TableData = {
    columns: { id: "long", word: "keyword" },
    rows: Array.from({ length: 100 }, (_, id) => [id, id === 50 ? "fifty" : String(id)]),
    batchRows: 25,
  };

  test.each([
    ["SELECT sum(id * 2), avg(id / 2), max(length(word)) FROM words", [[9900, 24.75, 5]]],
    ["SELECT sum(word::INTEGER) FROM words WHERE word NOT ILIKE 'F%'", [[4900]]],
    ["SELECT count(nullif(word, 'fifty')) FROM words LEFT JOIN (SELECT 1) ON true", [[99]]],
    ["SELECT count(*) FILTER (WHERE id >= 25 AND length(word) > 0) FROM words", [[75]]],
    [
      "SELECT id // 50, count(*) FROM words JOIN (SELECT 1) ON true GROUP BY 1 ORDER BY 1",
      [
        [0, 50],
        [1, 50],
      ],
    ],
  ])("keeps one row of each batch: %s", async (query, expected) => {
    const add = vi.spyOn(RowStore.prototype, "add");
    onTestFinished(() => add.mockRestore());
    expect((await runSql(query, { tables: { words } })).rows).toEqual(expected);
    expect(add.mock.contexts[0].rowCount).toBe(4);
  });

  test.each([
    "SELECT sum(word::INTEGER) FROM words JOIN pets ON owner = id % 50 + id // 50 * 100",
    "SELECT sum(word::INTEGER) FROM words WHERE id + 1 IN (SELECT owner + 1 FROM pets) OR id + 1 = 2",
    "SELECT sum(word::INTEGER) FROM pets LEFT JOIN words ON owner + 1 = id + 1",
    "SELECT n FROM (SELECT count(*) n, sum(word::INTEGER) FROM words)",
    "SELECT word::INTEGER % 2, word::INTEGER > 3, count(*) FROM pets LEFT JOIN words ON owner + 1 = id + 1 GROUP BY ALL ORDER BY ALL",
    "SELECT word::INTEGER % 2, word::INTEGER > 3, count(*) FROM words JOIN pets ON owner + 1 = id + 1 GROUP BY ALL ORDER BY ALL",
  ])("does not fail on a row that it never gets: %s", async (query) => {
    const rows = async (pushdown: boolean) => (await runSql(query, { tables: { words, pets }, pushdown })).rows;
    expect(await rows(true)).toEqual(await rows(false));
  });

  test.each([
    "SELECT sum(word::INTEGER) FROM words",
    "SELECT nullif(word::INTEGER // 100, 0), count(*) FROM words GROUP BY 1",
  ])("fails on a row that it does get: %s", async (query) => {
    await expect(runSql(query, { tables: { words } })).rejects.toThrow("'fifty'");
  });
});

test("a LIMIT stops the reading, also behind a condition that no source understands", async () => {
  const table = memoryTable("people", people);
  const { rows } = await runSql("SELECT id FROM people WHERE lower(name) = 'bo' LIMIT 1", {
    tables: { people: table },
  });
  expect([rows, table.batchesRead]).toEqual([[[2]], 1]);
});

/** A table of one column, `x`, that says what SQL should see. */
function shaped(type: ColumnType, native: NativeType | undefined, value: unknown) {
  const table = memoryTable("t", { columns: { x: type }, rows: [[value]] });
  return { tables: { t: { ...table, columns: [{ role: "data" as const, name: "x", type, native }] } } };
}

test("a vector field has its length", async () => {
  const native = nativeTypeOf({ ...sourceOnlyField("x", "dense_vector"), dimensions: 2 });
  const { columns, rows } = await runSql("FROM t", shaped("dense_vector", native, [0.1, 2]));
  expect([columns, rows]).toEqual([[{ name: "x", type: "FLOAT[2]" }], [[[0.1, 2]]]]);
});

test("a value is never rounded to a type that other files gave the column", async () => {
  await expect(runSql("FROM t", shaped("double", { type: sql`FLOAT` }, 0.1))).rejects.toThrow(
    "[x] of [t] has a value that does not fit its type, FLOAT",
  );
});

test("a remembered plan serves only tables with the same columns", async () => {
  const answer = async (type: ColumnType, value: unknown) => {
    const { columns, rows } = await runSql("SELECT max(x) FROM t WHERE x > '1'", shaped(type, undefined, value));
    return [columns[0]?.type, rows];
  };
  expect(await answer("long", 10)).toEqual(["BIGINT", [[10]]]);
  expect(await answer("keyword", "a")).toEqual(["VARCHAR", [["a"]]]);
  expect(await answer("long", 1)).toEqual(["BIGINT", [[null]]]);
});

test.each([
  ["now()", true],
  ["current_date", true],
  ["current_date.year()", true],
  ["localtimestamp", true],
  ["current_time", true],
  ["ago(INTERVAL 1 DAY)", true],
  [`"age"(TIMESTAMP '2020-01-01')`, true],
  ["age /* since */ (TIMESTAMP '2020-01-01')", true],
  ["age AS current_age FROM people WHERE name <> 'now'", false],
])("whether SELECT %s is planned anew at another time: %s", async (select, anew) => {
  const statements = vi.spyOn(Connection.prototype, "rows");
  onTestFinished(() => statements.mockRestore());
  await runSql(`SELECT ${select}`, { tables: { people } });
  statements.mockClear();
  await runSql(`SELECT ${select}`, { tables: { people } });
  expect(statements.mock.calls.some(([text]) => text.includes("json_serialize_plan"))).toBe(anew);
});

test.each([
  "ts = '2025-01-01 09:00:00+02'",
  "ts BETWEEN '2025-01-01T08:30:00+02:00' AND '2025-01-01T02:30:00-05:00'",
  "date_trunc('hour', ts) IN ('2025-01-01T09:00+02:00')",
  "note = '2025-01-01 09:00:00+02'",
])("a string's offset counts only beside an instant: %s", async (condition) => {
  const rows = [
    [1, "2025-01-01T07:00:00Z", "2025-01-01 09:00:00+02"],
    [2, "2025-01-01T09:00:00Z", null],
  ];
  const events: TableData = { columns: { id: "long", ts: "date", note: "keyword" }, rows };
  expect((await runSql(`SELECT id FROM events WHERE ${condition}`, { tables: { events } })).rows).toEqual([[1]]);
});
