import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readContainer } from "../../../connectors/iceberg/avro/container.ts";
import { readRecords } from "../../../connectors/iceberg/avro/records.ts";
import { LocalStore } from "../../../connectors/storage/local-store.ts";
import { localLake } from "../../support/local-lake.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { DeltaWriter } from "../../tools/tables/delta-writer.ts";
import { avroFile } from "../../tools/tables/iceberg-avro.ts";
import { IcebergWriter } from "../../tools/tables/iceberg-writer.ts";
import { duckFile, times } from "../parquet/files.ts";

// What particular writers leave in a table's folder.

const { server } = await localLake();
const ONE_ROW = await duckFile("SELECT 1::BIGINT AS id");
let tables = 0;

async function table() {
  const [name, folder] = [`table_${tables++}`, scratchFolder()];
  const put = async (path, bytes) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  };
  await server.register("dataset", name, { data_source: "disk", resource: `file://${folder}/` });
  const layout = { root: `file://${folder}`, columns: { id: "BIGINT" }, partitionedBy: [], put } as const;
  /** `t` stands for the table. */
  async function rows(text) {
    const query = text.replace(/\bt\b/, name);
    const path = query.startsWith("FROM") ? "/_query" : "/_sql";
    const { body } = await server.request("POST", path, { query }, { "cache-control": "no-cache" });
    if (body.error) throw new Error(`${body.status} ${body.error.reason}`);
    return body.values ?? body.rows;
  }
  return { folder, put, layout, rows, count: async () => (await rows("SELECT count(*) FROM t"))[0][0] };
}

const PAGE = 20;

/** A local folder is listed all at once, so this cuts it into pages as S3 does. Gives the prefixes that are asked for. */
function listInPages(): string[] {
  const { list } = LocalStore.prototype;
  const prefixes: string[] = [];
  const spy = vi.spyOn(LocalStore.prototype, "list").mockImplementation(async function (request, ...rest) {
    prefixes.push(request.prefix);
    const { entries } = await list.call(this, request, ...rest);
    return { entries: entries.slice(0, PAGE), truncated: entries.length > PAGE };
  });
  onTestFinished(() => spy.mockRestore());
  return prefixes;
}

describe("Iceberg", () => {
  async function iceberg() {
    const made = await table();
    const { folder, put } = made;
    let files = 0;
    const pathOf = (pattern) =>
      `metadata/${readdirSync(join(folder, "metadata")).findLast((name) => pattern.test(name))}`;
    const read = (path) => readFileSync(join(folder, path));

    /** Commits a row, and takes the metadata file out of the folder. */
    async function append(writer) {
      const path = `data/${files++}.parquet`;
      await put(path, ONE_ROW);
      const id = await writer.commit({ add: [{ path, size: ONE_ROW.length, rows: 1, partition: {}, bounds: {} }] });
      const own = pathOf(new RegExp(`^${id.padStart(5, "0")}-[\\w-]{36}\\.metadata`));
      const metadata = JSON.parse(read(own).toString());
      rmSync(join(folder, own));
      return metadata;
    }

    /** Both the file and what it says are of that second. */
    async function save(name, metadata, second = 0) {
      await put(`metadata/${name}.metadata.json`, JSON.stringify({ ...metadata, "last-updated-ms": second * 1000 }));
      utimesSync(join(folder, `metadata/${name}.metadata.json`), second, second);
    }
    return { ...made, writer: new IcebergWriter(made.layout), append, save, pathOf, read };
  }

  test("a named type may be defined twice, as PyIceberg does for two partitions of one decimal type", async () => {
    const fixed = (name, id) => ({ name, "field-id": id, type: { type: "fixed", name: `decimal_${name}`, size: 1 } });
    const schema = { type: "record", name: "r102", fields: [fixed("a", 1000), fixed("b", 1001)] };
    const file = avroFile(schema, [{ a: Buffer.of(1), b: Buffer.of(2) }]);
    file.write("decimal_a", file.indexOf("decimal_b"));
    const [{ record }] = readRecords(await readContainer(file));
    expect(record).toEqual({ f1000: Buffer.of(1), f1001: Buffer.of(2) });
  });

  test("totals that a writer got wrong do not make a whole table a damaged one", async () => {
    const { writer, append, save, count } = await iceberg();
    const metadata = await append(writer);
    Object.assign(metadata.snapshots[0].summary, { "total-data-files": "3", "total-records": "9", merged: true });
    await save("v1", metadata);
    expect(await count()).toBe(1);
  });

  test("a manifest list that is cut between two blocks is an error", async () => {
    const { writer, append, save, count, pathOf, read, put } = await iceberg();
    for (let commit = 0; commit < 100; commit++) await append(writer);
    const metadata = await append(writer);
    await save("v1", metadata);
    const path = pathOf(new RegExp(`^${metadata.snapshots.at(-1)["manifest-list"].split("/").at(-1)}$`));
    const bytes = read(path);
    await put(path, bytes.subarray(0, bytes.lastIndexOf(bytes.subarray(-16), -17) + 16));
    await expect(count()).rejects.toThrow("names fewer files and rows than its snapshot counts");
  });

  test("a table that was dropped is not read in place of the one that has its folder now", async () => {
    const { writer, layout, append, save, count } = await iceberg();
    await append(writer);
    await save("00002-old", await append(writer), 10);
    const anew = await append(new IcebergWriter(layout));
    await save("00000-refused", { ...anew, snapshots: [], "current-snapshot-id": -1 }, 20);
    expect(await count()).toBe(2);
    await save("00001-new", anew, 30);
    await expect(count()).rejects.toThrow(/00002-old.* or .*00001-new.* is the table's current/);
    await save("00003-new", anew, 40);
    expect(await count()).toBe(1);
  });

  test("a late commit that failed is passed over, but not a move to another catalog", async () => {
    const { writer, append, save, count } = await iceberg();
    const first = await append(writer);
    await save("v5", await append(writer), 10);
    await save("v4", first, 20);
    expect(await count()).toBe(2);
    await save("00000-moved", await append(writer), 30);
    await expect(count()).rejects.toThrow("Only a catalog knows");
  });

  test("the hint settles a tie, and a UUID's digits are no number", async () => {
    const { writer, append, save, count, put } = await iceberg();
    const [first, second] = [await append(writer), await append(writer)];
    await save("12345678-90ab-4def-8000-000000000000", first);
    await save("v00002-a", first);
    await save("v00002-b", second);
    await expect(count()).rejects.toThrow("Only a catalog knows");
    await put("metadata/version-hint.text", "00002-b\n");
    expect(await count()).toBe(2);
  });

  test.each([
    ["v1701803553322000000", "v1701803999001000000", true],
    ["v1701803553", "v1701803999", true],
    ["v00009-a", "v00010-b", false],
    ["00009-a", "00010-b", false],
    ["v9", "v10", false],
  ])("in a folder of many pages, %s is followed by %s", async (older, newer, listsAll) => {
    const prefixes = listInPages();
    const { writer, append, save, count, put } = await iceberg();
    await save(older, await append(writer));
    await Promise.all(times(PAGE, (at) => put(`metadata/${at}.stats`, "")));
    expect(await count()).toBe(1);
    await save(newer, await append(writer), 10);
    prefixes.length = 0;
    expect(await count()).toBe(2);
    expect(prefixes.some((prefix) => prefix.endsWith("/metadata/"))).toBe(listsAll);
  });

  test.each([
    ["00500-old", "00001-new"],
    ["00500-old", "00120-new"],
    ["00500-old", "v2"],
    ["v500", "00001-new"],
  ])("in a folder of many pages, %s is not read once %s has begun another table", async (older, newer) => {
    listInPages();
    const { writer, layout, append, save, count, put } = await iceberg();
    await append(writer);
    await save(older, await append(writer), 10);
    await Promise.all(times(PAGE, (at) => put(`metadata/snap-${at}.stats`, "")));
    expect(await count()).toBe(2);
    await save(newer, await append(new IcebergWriter(layout)), 20);
    await expect(count()).rejects.toThrow(new RegExp(`${older}.* or .*${newer}.* is the table's current`));
  });
});

describe("Delta", () => {
  const struct = (types) => ({
    type: "struct",
    fields: Object.entries(types).map(([name, type]) => ({ name, type, nullable: true, metadata: {} })),
  });
  const array = (elementType) => ({ type: "array", elementType, containsNull: true });

  /** Each file is its bytes, its partition values and its statistics. */
  async function delta(types, files, readerFeatures = []) {
    const made = await table();
    const writer = new DeltaWriter(made.layout);
    await Promise.all(files.map(([bytes], at) => made.put(`${at}.parquet`, bytes)));
    const partitionColumns = Object.keys(files[0][1] ?? {});
    await writer.log([
      { protocol: { minReaderVersion: 3, readerFeatures } },
      { metaData: { id: "a", schemaString: JSON.stringify(struct(types)), partitionColumns } },
      ...files.map(([bytes, partitionValues, stats], at) => ({
        add: { path: `${at}.parquet`, size: bytes.length, partitionValues, stats },
      })),
    ]);
    return { ...made, writer };
  }

  test.each([
    ["decimal(38,10)", ["-9999999999999999999999999999.9999999999", "0.0000000001", "12.5000000000"]],
    ["decimal(38,0)", ["-7", "99999999999999999999999999999999999999"]],
    ["decimal(4,2)", ["-0.01", "99.99"]],
  ])("a partition of %s keeps every digit", async (type, values) => {
    const files = [...values, "__HIVE_DEFAULT_PARTITION__"].map((p) => [ONE_ROW, { p }]);
    const { rows } = await delta({ id: "long", p: type }, files);
    expect((await rows("SELECT p::VARCHAR FROM t ORDER BY p")).flat()).toEqual([...values, null]);
  });

  test("a file without partition values is an error, and not a partition of nulls", async () => {
    const { rows } = await delta({ id: "long", p: "long" }, [[ONE_ROW, { p: "1" }], [ONE_ROW]]);
    await expect(rows("FROM t")).rejects.toThrow("gives [1.parquet] no [partitionValues]");
  });

  describe("whole decimals beyond a long", () => {
    const BIG = 10n ** 30n;
    const END = 2n ** 63n;
    /** As delta-rs writes a bound. */
    const stopped = (value) => (value < -END ? -END : value < END ? value : END - 1n);

    async function decimals(files, bound = (value) => value) {
      const fileOf = async (values) => [
        await duckFile(`SELECT unnest([${values}]::DECIMAL(38, 0)[]) AS x`),
        {},
        `{"numRecords":${values.length},"nullCount":{"x":0},"minValues":{"x":${bound(values[0])}},"maxValues":{"x":${bound(values.at(-1))}}}`,
      ];
      return delta({ x: "decimal(38,0)" }, await Promise.all(files.map(fileOf)));
    }

    async function expectFilters({ rows }, values) {
      const tests = { "=": (a, b) => a === b, ">": (a, b) => a > b, "<=": (a, b) => a <= b };
      for (const constant of values) {
        for (const [operator, passes] of Object.entries(tests)) {
          const query = `SELECT x::VARCHAR FROM t WHERE x ${operator} ${constant} ORDER BY x`;
          const expected = values.filter((value) => passes(value, constant)).map(String);
          expect((await rows(query)).flat(), query).toEqual(expected);
        }
      }
    }

    test.each([
      ["exact bounds", [[-BIG], [5n], [BIG]], undefined],
      ["bounds that stop at its range", [[-BIG, 5n], [BIG]], stopped],
      ["negative numbers beside unsigned ones", [[-1n], [END + 1n]], undefined],
    ])("are found in SQL with %s", async (_, files, bound) => {
      await expectFilters(await decimals(files, bound), files.flat());
    });

    test("are found in SQL as partitions", async () => {
      const values = [-BIG, 5n, BIG];
      const files = values.map((x) => [ONE_ROW, { x: String(x) }]);
      await expectFilters(await delta({ id: "long", x: "decimal(38,0)" }, files), values);
    });

    test.each([undefined, stopped])("are found in ES|QL", async (bound) => {
      const { rows } = await decimals([[5n], [END + 1n]], bound);
      expect(await rows(`FROM t | WHERE x > ${END - 1n} | EVAL x = x::keyword`)).toEqual([[String(END + 1n)]]);
    });
  });

  test("a variant is JSON, whether its file marks it as one or not", async () => {
    // {"a": 5} in the encoding of Parquet's specification.
    const parts = String.raw`{value: '\x02\x01\x00\x00\x02\x0C\x05'::BLOB, metadata: '\x01\x01\x00\x01a'::BLOB}`;
    const part = (name) => ({ name, type: "BYTE_ARRAY", repetition_type: "REQUIRED" }) as const;
    const markedAsSparkDoes = Buffer.from(
      parquetWriteBuffer({
        schema: [
          { name: "root", num_children: 2 },
          { name: "id", type: "INT32", repetition_type: "REQUIRED" },
          { name: "v", num_children: 2, repetition_type: "OPTIONAL", logical_type: { type: "VARIANT" } },
          part("value"),
          part("metadata"),
        ],
        columnData: [
          { name: "id", data: [4] },
          { name: "v", data: [{ a: "z" }] },
        ],
      }),
    );
    const files = [
      [await duckFile(`FROM (VALUES (1, ${parts}, [${parts}]), (2, NULL, NULL)) AS f(id, v, l)`)],
      [await duckFile("SELECT 3 AS id, {b: ['x']}::VARIANT AS v")],
      [markedAsSparkDoes],
    ];
    const types = { id: "integer", v: "variant", l: array("variant") };
    const { rows } = await delta(types, files, ["variantType-preview", "variantShredding"]);
    expect(await rows("FROM t | SORT id | KEEP id, v, l")).toEqual([
      [1, '{"a":5}', '[{"a":5}]'],
      [2, null, null],
      [3, '{"b":["x"]}', null],
      [4, '{"a":"z"}', null],
    ]);
    expect(await rows("SELECT id, v->>'a', l[1]->>'a' FROM t WHERE v IS NOT NULL ORDER BY id")).toEqual([
      [1, "5", "5"],
      [3, null, null],
      [4, "z", null],
    ]);
  });

  test("a shredded variant that is not marked is refused", async () => {
    const file = await duckFile("SELECT {metadata: ''::BLOB, value: NULL::BLOB, typed_value: 1} AS v");
    const { rows } = await delta({ v: "variant" }, [[file]], ["variantType"]);
    await expect(rows("FROM t")).rejects.toThrow("is a shredded variant");
  });

  test("members of a struct in a list may differ only in case", async () => {
    const file = await duckFile("SELECT 1 AS id, [{qq1: 1, qq2: 2}] AS l");
    const bytes = Buffer.from(Buffer.from(file).toString("latin1").replaceAll("qq2", "QQ1"), "latin1");
    const { rows } = await delta({ id: "integer", l: array(struct({ qq1: "integer", QQ1: "integer" })) }, [[bytes]]);
    expect(await rows("SELECT id, l[1].qq1, l[1].QQ1_2 FROM t")).toEqual([[1, 1, 2]]);
    expect(await rows("FROM t | KEEP l")).toEqual([['[{"qq1":1,"QQ1_2":2}]']]);
  });

  test("an empty checkpoint is passed over, as are the structs of nulls in a real one", async () => {
    const { put, count } = await delta({ id: "long" }, [[ONE_ROW]]);
    await put(`_delta_log/${"0".repeat(20)}.checkpoint.parquet`, "");
    expect(await count()).toBe(1);
    const schema = JSON.stringify(struct({ id: "long" }));
    const checkpoint = await duckFile(`SELECT
      {minReaderVersion: if(i = 0, 1, NULL)} AS protocol,
      {id: if(i = 1, 'a', NULL), schemaString: if(i = 1, '${schema}', NULL)} AS metaData,
      {path: if(i = 2, '0.parquet', NULL), size: if(i = 2, ${ONE_ROW.length}, NULL)} AS add FROM range(3) AS r(i)`);
    await put(`_delta_log/${"5".padStart(20, "0")}.checkpoint.parquet`, checkpoint);
    expect(await count()).toBe(1);
  });

  test.each([[null], [{ add: {} }], [{ remove: { path: "%FF" } }]])("the action %j is damage", async (action) => {
    const { writer, count } = await delta({ id: "long" }, [[ONE_ROW]]);
    await writer.log([action]);
    await expect(count()).rejects.toThrow(/^400 .*1\.json\] is damaged/);
  });
});
