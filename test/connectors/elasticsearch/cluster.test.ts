import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Table } from "../../../connectors/contract/table.ts";
import type { Cluster } from "../../../connectors/elasticsearch/cluster.ts";
import { parseIndexDataset } from "../../../connectors/elasticsearch/index-dataset.ts";
import { startProxy } from "../../support/proxy.ts";
import { column, readRows, withContext } from "../../support/scan.ts";
import { createIndex, describeSearch, search, searchRequest, uniqueName } from "../../support/services.ts";
import { aggregated, connect, firstRows, where, withTable } from "./support.ts";

describeSearch("a cluster's names and mappings", () => {
  let cluster: Cluster;
  beforeAll(() => {
    cluster = connect();
  });

  /** For each table: the type of the column, and its values. */
  const read = (expressions: string[], name: string, filtersOf = (_: Table) => [] as ReturnType<typeof where>[]) =>
    withContext(async (context) => {
      const tables = await cluster.open(expressions, context);
      const values = (table: Table) => readRows(table, context, { columns: [name], filters: filtersOf(table) });
      return Promise.all(
        tables.map(async (table) => [column(table, name).type, ...(await values(table)).flat().sort()]),
      );
    });

  /** Indices `<alias>-0`, `<alias>-1`, … behind one alias, each with a field `v`. */
  async function createFamily(members: [mapping: object, values: unknown[]][], aliasSettings = {}) {
    const alias = uniqueName("sluice");
    for (const [at, [v, values]] of members.entries()) {
      const documents = values.map((value, n) => ({ v: value, n }));
      await createIndex({
        name: `${alias}-${at}`,
        mappings: { properties: { v } },
        aliases: { [alias]: aliasSettings },
        documents,
      });
    }
    return alias;
  }

  test("names are cached until fresh ones are asked for", async () => {
    const own = connect();
    await own.names();
    const [alias, hidden] = [uniqueName("sluice"), uniqueName("sluice")];
    const index = await createIndex({ aliases: { [alias]: {} } });
    await createIndex({ name: hidden, settings: { hidden: true } });
    expect((await own.names()).map(({ name }) => name)).not.toContain(index);
    expect(await own.names({ fresh: true })).toEqual(
      expect.arrayContaining([
        { name: index, kind: "index", hidden: false },
        { name: alias, kind: "alias", hidden: false, members: [index] },
        { name: hidden, kind: "index", hidden: true },
      ]),
    );
  });

  test("a cluster that is down is an error that is remembered briefly", async () => {
    const proxy = await startProxy(search.endpoint);
    proxy.intercept(() => ({ reset: true }));
    const down = connect({ endpoint: proxy.url });
    await expect(down.names()).rejects.toMatchObject({
      status: 503,
      message: expect.stringContaining(`[search] failed to list its indices: cannot reach [${proxy.url}]`),
    });
    proxy.reset();
    await expect(down.names()).rejects.toThrow("cannot reach");
    expect(proxy.requests).toEqual([]);
    await proxy.close();
  });

  test.each(["sluice-nowhere", "sluice-nowhere-*", "_nodes"])("[%s] is unknown", (name) =>
    expect(read([name], "v")).rejects.toThrow(`Unknown index [${name}] in data source [search]`),
  );

  test("indices that agree are one table, and an index matched twice is read once", async () => {
    const alias = await createFamily([
      [{ type: "long" }, [1]],
      [{ type: "long" }, [2]],
    ]);
    expect(await read([alias, `${alias}-0`, `${alias}-*`], "v")).toEqual([["long", 1n, 2n]]);
    expect(await read([`${alias}-*`, `-${alias}-0`], "v")).toEqual([["long", 2n]]);
  });

  test("an excluded index need not exist, and is never read as it comes and goes", async () => {
    const alias = await createFamily([
      [{ type: "long" }, [1]],
      [{ type: "long" }, [2]],
    ]);
    const expressions = [`${alias}-*`, `-${alias}-0`, `-${alias}-test`];
    expect(await read(expressions, "v")).toEqual([["long", 2n]]);
    await createIndex({ name: `${alias}-test`, documents: [{ v: 3 }] });
    expect(await read(expressions, "v")).toEqual([["long", 2n]]);
    cluster.forget();
    expect(await read(expressions, "v")).toEqual([["long", 2n]]);
    await searchRequest("DELETE", `/${alias}-test`);
    expect(await read(expressions, "v")).toEqual([["long", 2n]]);

    await expect(read([`-${alias}-test`], "v")).rejects.toThrow("Unknown index");
    await expect(read([`${alias}-nowhere`, ...expressions], "v")).rejects.toThrow("Unknown index");
  });

  test("a field that one index lacks is null there, in sorts and groups too", async () => {
    const names = `${await createIndex({ documents: [{ v: 1.5, t: "a" }] })},${await createIndex({ documents: [{ other: 1 }] })}`;
    await withTable(names, async (table, context) => {
      const [v, t] = [column(table, "v"), column(table, "t")];
      expect(await firstRows(table, context, [{ column: v, descending: true, nullsFirst: false }], 2)).toEqual([
        [1.5],
        [null],
      ]);
      expect(
        await aggregated(table, context, {
          groups: [{ column: t }, { column: v }],
          measures: [{ function: "sum", column: v }],
        }),
      ).toEqual([
        ["a", 1.5, 1.5],
        [null, null, null],
      ]);
    });
  });

  test("a field that an index stores without mapping it is not read from that index", async () => {
    const mapped = await createIndex({ documents: [{ t: "a" }] });
    const lax = await createIndex({ mappings: { dynamic: false }, documents: [{ t: "b" }] });
    const columns = await withContext(async (context) =>
      (await cluster.open([mapped, lax], context)).map((table) => [table.name, table.columns.length]),
    );
    expect(new Map(columns as [string, number][])).toEqual(
      new Map([
        [mapped, 2],
        [lax, 0],
      ]),
    );
  });

  test.each<[string, [object, unknown[]][], unknown[][]]>([
    [
      "long and keyword",
      [
        [{ type: "long" }, [1]],
        [{ type: "keyword" }, ["abc"]],
        [{ type: "long" }, [2]],
      ],
      [
        ["long", 1n, 2n],
        ["keyword", "abc"],
      ],
    ],
    [
      "date and date_nanos",
      [
        [{ type: "date" }, ["1970-01-01T00:00:01Z"]],
        [{ type: "date_nanos" }, ["1970-01-01T00:00:01Z"]],
      ],
      [
        ["date", 1000n],
        ["date_nanos", 1_000_000_000n],
      ],
    ],
    [
      "two constants",
      [
        [{ type: "constant_keyword", value: "a" }, ["a"]],
        [{ type: "constant_keyword", value: "b" }, ["b"]],
      ],
      [
        ["keyword", "a"],
        ["keyword", "b"],
      ],
    ],
  ])("%s come as separate tables", async (_, members, tables) => {
    expect(await read([await createFamily(members)], "v")).toEqual(tables);
  });

  test("keyword and text are each filtered their own way, under the alias's own filter", async () => {
    const cities = ["New York", "Paris", "New York"];
    const alias = await createFamily(
      [
        [{ type: "keyword" }, cities],
        [{ type: "text" }, cities],
      ],
      { filter: { range: { n: { lt: 2 } } } },
    );
    const newYork = (table: Table) => [where(table, "v", "=", "New York")];
    expect(await read([alias], "v", newYork)).toEqual([
      ["keyword", "New York"],
      ["text", "New York"],
    ]);
    expect(await read([alias, `${alias}-1`], "v", newYork)).toEqual([
      ["keyword", "New York"],
      ["text", "New York", "New York"],
    ]);
  });

  test("an alias with routing over indices that differ is refused", async () => {
    const alias = await createFamily(
      [
        [{ type: "long" }, []],
        [{ type: "ip" }, []],
      ],
      { search_routing: "1" },
    );
    await expect(read([alias], "v")).rejects.toThrow("an alias with routing");
  });

  test("a closed index is a warning under a pattern, and an error by name", async () => {
    const alias = await createFamily([
      [{ type: "long" }, [1]],
      [{ type: "long" }, [2]],
    ]);
    await searchRequest("POST", `/${alias}-1/_close`);
    await withTable(`${alias}-*`, async (table, context) => {
      expect(await readRows(table, context, { columns: ["v"] })).toEqual([[1n]]);
      expect(context.warnings).toEqual([
        `[${alias}-*] was read without some indices: data source [search] has closed [${alias}-1]`,
      ]);
    });
    await expect(read([`${alias}-1`], "v")).rejects.toThrow(`has closed [${alias}-1]`);
  });

  test("an index that joins a pattern, or is made anew, is read with its own mapping at once", async () => {
    const alias = await createFamily([[{ type: "long" }, [1]]]);
    expect(await read([`${alias}-*`], "v")).toEqual([["long", 1n]]);
    await createIndex({ name: `${alias}-1`, documents: [{ v: true }] });
    expect(await read([`${alias}-*`], "v")).toEqual([
      ["long", 1n],
      ["boolean", true],
    ]);

    expect(await read([`${alias}-0`], "v")).toEqual([["long", 1n]]);
    await searchRequest("DELETE", `/${alias}-0`);
    await expect(read([`${alias}-0`], "v")).rejects.toThrow("Unknown index");
  });

  describe("a data stream", () => {
    const stream = uniqueName("sluice");
    afterAll(async () => {
      await searchRequest("DELETE", `/_data_stream/${stream}`);
      await searchRequest("DELETE", `/_index_template/${stream}`);
    });

    test("merges its backing indices, also after a rollover", async () => {
      await searchRequest("PUT", `/_index_template/${stream}`, {
        index_patterns: [stream],
        data_stream: {},
        template: { settings: { number_of_replicas: 0 } },
      });
      const add = (v: unknown) =>
        searchRequest("POST", `/${stream}/_doc?refresh=true`, { "@timestamp": "2024-01-01", v });
      await add(1);
      expect(await cluster.names({ fresh: true })).toContainEqual({
        name: stream,
        kind: "data_stream",
        hidden: false,
        members: [expect.stringContaining(stream)],
      });
      expect(await read([stream], "v")).toEqual([["long", 1n]]);
      await searchRequest("POST", `/${stream}/_rollover`);
      await add(2);
      expect(await read([stream], "v")).toEqual([["long", 1n, 2n]]);
      await searchRequest("POST", `/${stream}/_rollover`);
      await add("three");
      expect(await read([`${stream}*`], "v")).toEqual([
        ["long", 1n, 2n],
        ["text", "three"],
      ]);
    });
  });

  test("a dataset renames, retypes and hides an index's fields", async () => {
    const resource = await createIndex({
      documents: [
        { name: "a", day: "15.03.2024", count: "7", hidden: 1 },
        { name: "b", count: "1.9" },
      ],
    });
    const properties = {
      label: { type: "keyword", path: "name" },
      day: { type: "date", format: "dd.MM.yyyy" },
      count: { type: "long" },
    };
    const { expressions, mappings } = parseIndexDataset({ resource, mappings: { dynamic: false, properties } });
    await withContext(async (context) => {
      const [table] = (await cluster.open(expressions, context, { name: "things", mappings })) as [Table];
      expect([table.name, ...table.columns.map(({ name, type }) => `${name} ${type}`)]).toEqual([
        "things",
        "label keyword",
        "day date",
        "count long",
      ]);
      expect(await readRows(table, context, { filters: [where(table, "label", "=", "a")] })).toEqual([
        ["a", 1710460800000n, 7n],
      ]);
      expect(table.profile().documents).toBe(1);
      expect(await readRows(table, context, { filters: [where(table, "count", "is null")] })).toEqual([
        ["b", null, null],
      ]);
      expect(context.warnings).toEqual([
        expect.stringContaining("Field [count] in data source [search] holds values that are not of type [long]"),
      ]);
    });
  });
});
