import { beforeAll, describe, expect, test } from "vitest";
import { PlainForm } from "../../../connectors/elasticsearch/reading/plain-hits.ts";
import { column, readRows } from "../../support/scan.ts";
import { addDocuments, createIndex, describeSearch, searchRequest } from "../../support/services.ts";
import { aggregated, isOpenSearch, where, withTable } from "./support.ts";

const upTo = (length: number) => Array.from({ length }, (_, at) => at);

describe("plain hits", () => {
  const form = PlainForm.of([
    { from: "doc_values", field: { name: "n" }, name: "n", type: "long" },
    { from: "source", field: {}, path: "a.b", name: "a.b", type: "text" },
  ]);
  const response = (hits: string[]) =>
    Buffer.from(`{"hits":{"hits":[${hits.map((hit, at) => `{${hit},"sort":[${at}]}`)}]},"pit_id":"x"}`);

  test("a page larger than the kernel's input is read in parts, and cut at the end of its range", () => {
    const page = response(upTo(50).map(() => `"_source":{"a":{"b":"${"é".repeat(50_000)}"}}`));
    const { chunks, count, lastSort, envelope } = form.extract(page, () => 44);
    expect([chunks.map(({ rows }) => rows), count, lastSort]).toEqual([[31, 14], 50, 49n]);
    expect(JSON.parse(envelope)).toEqual({ hits: { hits: [] }, pit_id: "x" });
  });

  test.each([
    '"fields":{"n":[1,2]}',
    '"fields":{"n":[]}',
    '"_source":{"a":{"b":1.50}}',
    '"_source":{"a":{"b":[true]}}',
    '"_source":{"a":[{"b":"x"}]}',
    '"_source":{"a":{"b":"x"},"a.b":"y"}',
    '"_source":{"a.b":"\\ud800"}',
  ])("%s leaves its page to JavaScript", (hit) => {
    const plain = '"fields":{"n":[1]},"_source":{"a.b":["x"]}';
    expect(form.extract(response([plain, plain]))?.count).toBe(2);
    expect(form.extract(response([plain, hit, plain]))).toBeUndefined();
  });
});

describeSearch("an index of one shard", () => {
  let index: string;
  const isDeleted = (n: number) => n % 7 === 3;
  const tags = (n: number) => (n % 50 === 0 ? ["x", "y"] : "x");

  beforeAll(async () => {
    const documents = upTo(300).map((n) => ({ _id: `${n}`, n, third: n % 3, tags: tags(n) }));
    index = await createIndex({
      settings: { number_of_shards: 1, max_result_window: 6 },
      mappings: { properties: { tags: { type: "keyword" } } },
      documents: documents.slice(0, 100),
    });
    // Several segments, with gaps in their numbers.
    for (const start of [100, 200]) await addDocuments(index, documents.slice(start, start + 100));
    const query = { ids: { values: upTo(300).filter(isDeleted) } };
    await searchRequest("POST", `/${index}/_delete_by_query?refresh&scroll_size=6`, { query });
  }, 120_000);

  test.each([
    ["all", ["n"], [0, 1, 2]],
    ["a third", ["n"], [1]],
    ["pages with multi-values", ["n", "tags"], [0, 2]],
  ])("is read in ranges, each document once: %s", (_, columns, thirds) =>
    withTable(index, async (table, context) => {
      const rows = await readRows(table, context, { columns, filters: [where(table, "third", "in", thirds)] });
      const wanted = upTo(300).filter((n) => !isDeleted(n) && thirds.includes(n % 3));
      expect(rows.toSorted(([a], [b]) => Number(a - b))).toEqual(
        wanted.map((n) => [BigInt(n), tags(n)].slice(0, columns.length)),
      );
      if (await isOpenSearch()) expect(JSON.stringify(table.profile().query_dsl)).toContain('{"_doc":"desc"}');
    }),
  );
});

describeSearch("groups that fit one page", () => {
  const counts = async (documents: object[], names: string[]) => {
    const mappings = { properties: { k: { type: "keyword" }, n: { type: "long" } } };
    const index = await createIndex({ settings: { number_of_shards: 2 }, mappings, documents });
    return withTable(index, async (table, context) => {
      const before = table.profile().requests;
      const groups = names.map((name) => ({ column: column(table, name) }));
      const rows = await aggregated(table, context, { groups, measures: [{ function: "count" }] });
      return { rows, ...table.profile(), requests: table.profile().requests - before };
    });
  };
  const documents = [{ k: "a", n: 1 }, { k: "a", n: 1 }, { n: 2 }];

  test("tell a missing keyword from an empty one", async () => {
    const { rows, requests } = await counts([{ k: "" }, { k: "" }, { k: null }], ["k"]);
    expect(new Map(rows as [unknown, unknown][])).toEqual(
      new Map([
        ["", 2n],
        [null, 1n],
      ]),
    );
    expect(requests).toBe(1);
  });

  test.each([
    [
      ["k"],
      [
        ["a", 2n],
        [null, 1n],
      ],
    ],
    [
      ["k", "n"],
      [
        ["a", 1n, 2n],
        [null, 2n, 1n],
      ],
    ],
  ])("by %j take one request, with no probe of the keyword", async (names, rows) => {
    const found = await counts(documents, names);
    expect([found.rows, found.requests, found.documents]).toEqual([rows, 1, 0]);
    expect(JSON.stringify(found.query_dsl)).not.toMatch(/counted|"value_count":\{"field":"k"/);
  });

  test.each([
    ["several keywords", { k: ["a", "b"] }, "k", "several values in [k]", 1],
    ["the same number twice", { n: [1, 1] }, "n", "several values in [n]", 1],
    ["a _doc_count", { k: "a", _doc_count: 5 }, "k", "[_doc_count]", 4],
    ["a _doc_count without the field", { n: 1, _doc_count: 5 }, "k", "[_doc_count]", 4],
  ])("are not trusted with %s", async (_, odd, name, why, fetched) => {
    const found = await counts([...documents, odd], [name]);
    expect([found.documents, found.notes.join()]).toEqual([fetched, expect.stringContaining(why)]);
  });
});
