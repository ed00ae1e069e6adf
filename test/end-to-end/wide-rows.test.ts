import { readFileSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";
import { tableFromIPC } from "apache-arrow";
import { parse } from "csv-parse/sync";
import { readParquet } from "parquet-wasm";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Connection } from "../../services/engine/connection.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startSluice, type TestSluice } from "../support/server.ts";
import {
  createBucket,
  createIndex,
  describeS3AndSearch,
  putObject,
  s3,
  search,
  uniqueName,
} from "../support/services.ts";
import { nested } from "../tools/spellings.ts";

const KINDS = [
  { type: "keyword", sql: "VARCHAR", arrow: "Utf8", value: (n) => `v,${n}` },
  { type: "long", sql: "BIGINT", arrow: "Int64", value: (n) => n * 7 },
  { type: "boolean", sql: "BOOLEAN", arrow: "Bool", value: (n) => n % 2 === 0 },
  { type: "double", sql: "DOUBLE", arrow: "Float64", value: (n) => n + 0.5 },
];
const FIELDS = Array.from({ length: 600 }, (_, at) => ({ name: `f.x${1000 + at}`, ...KINDS[at % 4] }));
const COLUMNS = [...FIELDS, { name: "n", ...KINDS[1] }];
const NAMES = COLUMNS.map(({ name }) => name);
const PROPERTIES = Object.fromEntries(COLUMNS.map(({ name, type }) => [name, { type }]));

/** Each third of them fills other fields. */
const RECORDS = Array.from({ length: 150 }, (_, n) => {
  const filled = [0, 1, 2, 3]
    .filter((nth) => (n + nth) % 3 > 0)
    .map((nth) => FIELDS[Math.floor(n / 50) * 204 + 5 * nth]);
  return { n, ...Object.fromEntries(filled.map(({ name, value }) => [name, value(n)])) };
});
const THIRDS = [0, 50, 100].map((start) => RECORDS.slice(start, start + 50));
const FILLED = NAMES.filter((name) => RECORDS.some((record) => name in record));

const rowsOf = (records, names = NAMES) => records.map((record) => names.map((name) => record[name] ?? null));
const latest = (count) => RECORDS.slice(-count).reverse();
const linesOf = (records) => records.map((record) => `${JSON.stringify(nested(record))}\n`).join("");

async function parquetOf(records, folder) {
  const connection = await (await DuckDBInstance.create()).connect();
  const columns = COLUMNS.map(({ name, sql }) => `"${name}": '${sql}'`);
  const json = `${scratchFolder({ "a.json": records.map((record) => JSON.stringify(record)).join("\n") })}/a.json`;
  const path = `${folder}/${records[0].n}.parquet`;
  await connection.run(`COPY (FROM read_json('${json}', columns = {${columns}})) TO '${path}'`);
  connection.closeSync();
  return readFileSync(path);
}

describeS3AndSearch("wide rows", () => {
  const [index, hot] = [uniqueName("wide"), uniqueName("wide")];
  let server: TestSluice;

  beforeAll(async () => {
    const [folder, bucket] = [scratchFolder(), await createBucket()];
    server = await startSluice({ settings: { local_roots: [folder] } });
    const mappings = { properties: PROPERTIES };
    await createIndex({ name: index, mappings, documents: RECORDS.map(nested) });
    await createIndex({ name: hot, mappings, documents: THIRDS[2].map(nested) });
    for (const [at, records] of THIRDS.entries()) {
      await putObject(bucket, `${at}.ndjson`, linesOf(records));
      await putObject(bucket, `${at}.parquet`, await parquetOf(records, folder));
    }
    const settings = { endpoint: s3.endpoint, access_key: s3.accessKey, secret_key: s3.secretKey };
    await server.register("data_source", "lake", { type: "s3", settings });
    await server.register("data_source", "disk", { type: "local" });
    await server.register("data_source", "search", { type: "elasticsearch", settings: search });
    const dataset = (name, resource, body = {}) =>
      server.register("dataset", name, { data_source: resource.startsWith("s3") ? "lake" : "disk", resource, ...body });
    await dataset("lines", `s3://${bucket}/*.ndjson`, { mappings });
    await dataset("columnar", `s3://${bucket}/*.parquet`);
    await dataset("on_disk", `file://${folder}/*.parquet`);
    await dataset("cold", `s3://${bucket}/{0,1}.ndjson`);
    await server.request("PUT", "/_query/view/both", { query: `FROM ${hot}, cold` });
    await dataset("borrowing", `s3://${bucket}/*.ndjson`, { mappings: { from: index } });
  });
  afterAll(() => server?.close());

  /** Also gives the most columns that a statement of the query's connection named. */
  async function ask(query, parameters = "", body = {}) {
    const spies = ["run", "rows"].map((method) => vi.spyOn(Connection.prototype, method));
    const response = await fetch(`${server.url}/${query.startsWith("FROM") ? "_query" : "_sql"}?${parameters}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ query, ...body }),
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const statements = spies.flatMap((spy) => spy.mock.calls.map(([statement]) => statement));
    for (const spy of spies) spy.mockRestore();
    expect(response.status, bytes.toString("utf8", 0, 500)).toBe(200);
    const widest = Math.max(
      ...statements.map((each) => each.match(/ AS |NULL::|coalesce|: '|" [A-Z]+,/g)?.length ?? 0),
    );
    const searched = Math.max(...statements.map((each) => each.match(/'v,\d|= 28\b|'v,1%/g)?.length ?? 0));
    return { bytes, text: bytes.toString(), widest, searched, last: statements.at(-1) };
  }
  async function table(query, parameters?, body?) {
    const { text, widest, searched, last } = await ask(query, parameters, body);
    const { columns, values, rows, ...rest } = JSON.parse(text);
    return { names: columns.map(({ name }) => name), columns, rows: values ?? rows, widest, searched, last, ...rest };
  }
  /** Far fewer than the mapping has, although a statement names each column several times. */
  const FEW = 250;

  describe.each([index, "lines", "columnar", "on_disk", `${hot},cold`, "both"].map((name, at) => [at, name]))(
    "source %i",
    (_at, source) => {
      const byNumber = (rows) => rows.toSorted((a, b) => a.at(-1) - b.at(-1));
      const doubled = (records) => rowsOf(records).map((row) => [...row.slice(1), row.at(-1) * 2, row[2] === null]);
      const CASES = [
        [`FROM ${source} | SORT n DESC | LIMIT 120`, rowsOf(latest(120))],
        [`SELECT * FROM "${source}" ORDER BY n DESC LIMIT 120`, rowsOf(latest(120))],
        [`FROM ${source} | WHERE n % 5 == 0 | LIMIT 1000`, rowsOf(RECORDS.filter(({ n }) => n % 5 === 0)), byNumber],
        [
          `SELECT * FROM "${source}" WHERE n % 5 = 0 LIMIT 1000`,
          rowsOf(RECORDS.filter(({ n }) => n % 5 === 0)),
          byNumber,
        ],
        [`FROM ${source} | LIMIT 50000`, rowsOf(RECORDS), byNumber],
        [`SELECT * FROM "${source}" LIMIT 50000`, rowsOf(RECORDS), byNumber],
        [`FROM ${source} | WHERE n > 1000 | LIMIT 5`, []],
        [
          `FROM ${source} | EVAL d = n * 2, e = f.x1002 IS NULL | DROP f.x1000 | SORT n DESC | LIMIT 70`,
          doubled(latest(70)),
        ],
        [
          `SELECT * EXCLUDE (f.x1000), n * 2 AS d, f.x1002 IS NULL FROM (FROM "${source}") ORDER BY n DESC LIMIT 70`,
          doubled(latest(70)),
        ],
      ];
      test.each(CASES.map((each, at) => [at, ...each]).map(([at, query, rows, order]) => [at, query, rows, order]))(
        "query %i gives the rows, and DuckDB sees only the columns with values",
        async (_at, query, expected, order = (rows) => rows) => {
          const { rows, widest, columns: given } = await table(query);
          // In SQL, the columns that the first file of text has come first.
          const rank = ({ name }) => NAMES.indexOf(name) + 1 || 1000;
          const columns = source === "lines" ? given.toSorted((a, b) => rank(a) - rank(b)) : given;
          const places = columns.map((column) => given.indexOf(column));
          expect(order(rows.map((row) => places.map((at) => row[at])))).toEqual(expected);
          expect(widest).toBeLessThan(FEW);
          if (expected[0]?.length > NAMES.length) return;
          const inSql = query.startsWith("SELECT");
          expect(columns).toEqual(COLUMNS.map(({ name, type, sql }) => ({ name, type: inSql ? sql : type })));
        },
      );

      test("a request's filter sees a column without values as null", async () => {
        const filter = { bool: { must_not: { exists: { field: "f.x1599" } }, filter: { range: { n: { gte: 148 } } } } };
        for (const pushdown of [true, false]) {
          const { rows } = await table(`FROM ${source} | SORT n DESC | LIMIT 9`, "", {
            filter,
            settings: { pushdown },
          });
          expect(rows).toEqual(rowsOf(latest(2)));
        }
      });
    },
  );

  test.each([
    ["a lookup", "FROM $ | WHERE n < 60 | LOOKUP JOIN columnar ON n | SORT n | LIMIT 99", RECORDS.slice(0, 60)],
    ["LIMIT BY", "FROM $ | SORT n | LIMIT 1 BY n | SORT n | LIMIT 999", RECORDS],
    ["LIMIT BY nulls", "FROM $ | SORT n | LIMIT 2 BY f.x1599 | SORT n | LIMIT 9", RECORDS.slice(0, 2)],
    ["FORK", "FROM $ | FORK (WHERE n < 2) (WHERE n > 148) | SORT n | LIMIT 9", [0, 1, 149].map((n) => RECORDS[n])],
    ["INLINE STATS", "FROM $ | INLINE STATS m = MAX(n) BY f.x1599 | WHERE n == m | LIMIT 9", latest(1)],
    ["MV_EXPAND", "FROM $ | MV_EXPAND f.x1599 | SORT f.x1598, n | LIMIT 3", RECORDS.slice(0, 3)],
    ["a join", "SELECT w.* FROM $ w JOIN (SELECT 149 AS k) ON n = k", latest(1)],
    ["a CTE", "WITH c AS (FROM $) SELECT * FROM c WHERE n IN (SELECT max(n) FROM c)", latest(1)],
    ["DISTINCT ON", "SELECT DISTINCT ON (f.x1599) * FROM $ ORDER BY n DESC", latest(1)],
  ])("%s carries them", async (_title, query, records) => {
    const { names, rows } = await table(query.replace("$", "lines"));
    expect(rows.map((row) => NAMES.map((name) => row[names.indexOf(name)]))).toEqual(rowsOf(records));
  });

  test.each([
    ["SELECT count(*) FROM (SELECT DISTINCT * EXCLUDE (n) FROM on_disk WHERE n < 50)", 50],
    ["SELECT count(*) FROM (SELECT * EXCLUDE (n) FROM on_disk WHERE n < 50 GROUP BY ALL)", 50],
    ["SELECT #6 FROM on_disk WHERE n = 1", 7],
    ["SELECT f FROM on_disk t(a, b, c, d, e, f) WHERE n = 1", 7],
    ["SELECT f FROM (FROM on_disk) t(a, b, c, d, e, f) WHERE n = 1", 7],
    ["SELECT n FROM (SELECT * FROM on_disk ORDER BY 6 DESC LIMIT 1)", 49],
    ["SELECT len(json_keys(to_json(t))) FROM on_disk t LIMIT 1", 601],
    ["SELECT max(COLUMNS('x1005')) FROM on_disk", 343],
    ["SELECT count(*) FROM (DESCRIBE on_disk)", 601],
  ])("SQL that reads columns without naming them: %s", async (query, value) => {
    expect((await table(query)).rows).toEqual([[value]]);
  });

  describe.each(["borrowing", "columnar", "both", `${hot},cold`].map((name, at) => [at, name]))(
    "a search without a field in source %i",
    (_at, source) => {
      const holds = (record, passes) => Object.values(record).some(passes);
      const having = (...values) => RECORDS.filter((record) => holds(record, (value) => values.includes(value)));
      const [found, numbered] = [having("v,4", "v,103"), having(28)];
      const others = RECORDS.filter((record) => !found.includes(record));
      const starting = RECORDS.filter((record) => holds(record, (value) => String(value).startsWith("v,1")));
      const EITHER = String.raw`KQL("\"v,4\" or \"v,103\"")`;
      const numbers = (records, ...rest) => records.map(({ n }) => [n, ...rest]);
      /** Each term is tested in no more columns than have values. */
      const expectFew = ({ widest, searched }) => {
        expect(widest).toBeLessThan(FEW);
        expect(searched).toBeGreaterThan(0);
        expect(searched).toBeLessThan(2 * FILLED.length);
      };

      test.each([
        [`WHERE ${EITHER} | SORT n DESC | LIMIT 9`, rowsOf(found.toReversed())],
        [`WHERE NOT ${EITHER} | STATS COUNT(*)`, [[others.length]]],
        [`STATS COUNT(*) WHERE ${EITHER}`, [[found.length]]],
        [`WHERE n == 7 OR ${EITHER} | SORT n | KEEP n | LIMIT 9`, [[4], [7], [103]]],
        [`EVAL found = ${EITHER} | WHERE n > 102 | SORT n | KEEP found | LIMIT 2`, [[true], [false]]],
        [`WHERE QSTR("28") | SORT n | KEEP n | LIMIT 9`, numbers(numbered)],
        [`WHERE QSTR("v,1*") | STATS c = COUNT(*) BY k = n < 1000 | KEEP c`, [[starting.length]]],
      ])("%s", async (commands, expected) => {
        for (const pushdown of [true, false]) {
          const answer = await table(`FROM ${source} | ${commands}`, "", { settings: { pushdown } });
          expect(answer.rows).toEqual(expected);
          expectFew(answer);
        }
      });

      test("scores", async () => {
        const answer = await table(
          `FROM ${source} METADATA _score | WHERE QSTR("\\"v,4\\"^3 28") | SORT n | KEEP n, _score | LIMIT 9`,
        );
        expect(answer.rows).toEqual([
          [4, 4],
          [28, 1],
        ]);
        expect(answer.widest).toBeLessThan(FEW);
      });

      test("in SQL", async () => {
        const query = `SELECT * EXCLUDE (score) FROM text_search("${source}", '4') ORDER BY n`;
        const { names, rows, widest } = await table(query);
        expect(rows.map((row) => NAMES.map((name) => row[names.indexOf(name)]))).toEqual(rowsOf([RECORDS[4]]));
        expect(widest).toBeLessThan(FEW);
      });
    },
  );

  test("of many wide rows, the best are found by their keys alone, with their ties and nulls", async () => {
    const folder = scratchFolder();
    const connection = await (await DuckDBInstance.create()).connect();
    const others = Array.from({ length: 40 }, (_, at) => `i + ${at} AS x${at}`);
    await connection.run(`COPY (SELECT i, CASE WHEN i > 1 THEN i // 10 END AS k, ${others} FROM range(20000) t(i))
      TO '${folder}/a.parquet'`);
    connection.closeSync();
    const bucket = await createBucket();
    await putObject(bucket, "a.parquet", readFileSync(`${folder}/a.parquet`));
    await server.register("dataset", "many", { data_source: "lake", resource: `s3://${bucket}/a.parquet` });
    for (const [query, expected, bound] of [
      ["FROM many | SORT k DESC, i | LIMIT 4", [0, 1, 19990, 19991], ">= 1999"],
      ["FROM many | WHERE i % 10 == 3 | SORT k | LIMIT 2", [3, 13], "<= 1"],
      [
        "SELECT * FROM many WHERE i < 15005 ORDER BY k DESC, i DESC LIMIT 6",
        [4, 3, 2, 1, 0, -1].map((n) => 15000 + n),
        ">= 1499",
      ],
    ]) {
      const { names, rows, last } = await table(query);
      expect(rows.map((row) => [row[0], row[names.indexOf("x39")]])).toEqual(expected.map((i) => [i, i + 39]));
      expect(last).toContain(`c1 ${bound}::`);
    }
  });

  test("a misspelled column is told of with the real ones", async () => {
    const { body } = await server.request("POST", "/_sql", { query: 'SELECT "f.y1005" FROM columnar' });
    expect(body.error.reason).toContain("f.x1005");
  });

  const fromArrow = (arrow) => {
    const rows = arrow
      .toArray()
      .map((row) => row.toArray().map((cell) => (typeof cell === "bigint" ? Number(cell) : cell)));
    return [arrow.schema.fields.map(({ name, type }) => `${name} ${type}`), ...rows];
  };
  const typed = (names, rows) => [names.map((name) => `${name} ${COLUMNS[NAMES.indexOf(name)].arrow}`), ...rows];
  const asText = (none) => (names, rows) => [names, ...rows.map((row) => row.map((cell) => String(cell ?? none)))];
  const cut = (text, separator) =>
    text.split("\n").flatMap((line) => (/^[-+]*$/.test(line) ? [] : [line.split(separator)]));
  const FORMATS = {
    csv: [({ text }) => parse(text), asText("")],
    tsv: [({ text }) => cut(text, "\t"), asText("")],
    txt: [({ text }) => cut(text, "|").map((row) => row.map((cell) => cell.trim())), asText("null")],
    ndjson: [
      ({ text }) => cut(text, "\n").map(([line]) => Object.entries(JSON.parse(line))),
      (names, rows) => rows.map((row) => row.map((cell, at) => [names[at], cell])),
    ],
    arrow: [({ bytes }) => fromArrow(tableFromIPC(bytes)), typed],
    parquet: [({ bytes }) => fromArrow(tableFromIPC(readParquet(bytes).intoIPCStream())), typed],
  };

  describe.each([
    ["ES|QL", (count) => `FROM ${index} | SORT n DESC | LIMIT ${count}`],
    ["SQL", (count) => `SELECT * FROM "${index}" ORDER BY n DESC LIMIT ${count}`],
  ])("the formats of %s", (_language, query) => {
    const drops = [false, true];
    test.each(Object.keys(FORMATS).flatMap((format) => drops.map((drop) => [format, drop])))(
      "%s, dropping null columns: %s",
      async (format, drop) => {
        const [read, write] = FORMATS[format];
        const names = drop ? FILLED : NAMES;
        const answer = await ask(query(110), `format=${format}&drop_null_columns=${drop}`);
        expect(read(answer)).toEqual(write(names, rowsOf(latest(110), names)));
        expect(answer.widest).toBeLessThan(FEW);
      },
    );

    test.each([3, 110].flatMap((count) => drops.map((drop) => [count, drop])))(
      "%i rows of columnar JSON, dropping null columns: %s",
      async (count, drop) => {
        const records = latest(count);
        const kept = NAMES.filter((name) => !drop || records.some((record) => name in record));
        const { names, rows, all_columns } = await table(query(count), `drop_null_columns=${drop}`, { columnar: true });
        expect([names, all_columns?.length]).toEqual([kept, drop ? NAMES.length : undefined]);
        expect(rows).toEqual(kept.map((name) => records.map((record) => record[name] ?? null)));
      },
    );

    test("without rows no column is dropped", async () => {
      expect((await table(query(0), "drop_null_columns=true")).names).toEqual(NAMES);
    });
  });

  test("an async result keeps the columns that it does not store", async () => {
    const body = { query: `FROM ${index} | SORT n DESC | LIMIT 3`, keep_on_completion: true };
    const { id } = (await server.request("POST", "/_query/async", { ...body, wait_for_completion_timeout: "1m" })).body;
    expect((await server.request("GET", `/_query/async/${id}`)).body.values).toEqual(rowsOf(latest(3)));
    const bytes = await (await fetch(`${server.url}/_query/async/${id}?format=arrow`)).arrayBuffer();
    expect(fromArrow(tableFromIPC(new Uint8Array(bytes)))).toEqual(typed(NAMES, rowsOf(latest(3))));
  });

  test("DuckDB and Sluice read a Parquet result back", async () => {
    const { bytes } = await ask(`FROM ${index} | SORT n | LIMIT 999`, "format=parquet");
    const connection = await (await DuckDBInstance.create()).connect();
    const read = await connection.runAndReadAll(`FROM '${scratchFolder({ "a.parquet": bytes })}/a.parquet'`);
    const rows = read.getRows().map((row) => row.map((cell) => (typeof cell === "bigint" ? Number(cell) : cell)));
    expect([read.columnNames(), rows]).toEqual([NAMES, rowsOf(RECORDS)]);
    const bucket = await createBucket();
    await putObject(bucket, "a.parquet", bytes);
    await server.register("dataset", "again", { data_source: "lake", resource: `s3://${bucket}/a.parquet` });
    expect((await table("FROM again | SORT n | LIMIT 999")).rows).toEqual(rowsOf(RECORDS));
  });

  test("the cluster is asked for the doc values that documents have, in one search once those are known", async () => {
    const profile = async () =>
      (await table(`FROM ${index} | SORT n DESC | LIMIT 150`, "", { profile: true })).profile.sources[0];
    await profile();
    const { documents, query_dsl } = await profile();
    expect(documents).toBe(150);
    expect(query_dsl.map((body) => [body._source, body.docvalue_fields.toSorted()])).toEqual([[true, FILLED]]);
  });
});
