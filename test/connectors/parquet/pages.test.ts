import { expect, test } from "vitest";
import { editFooter, noise, pagedFile, times } from "./files.ts";
import { among, is, isNull, joined } from "./filters.ts";
import { describeS3Lake } from "./lake.ts";

const ROWS = 40_000;
const shuffled = (at: number) => (at * 7919) % ROWS;

/** One row group, with pages that break at different rows in each column. */
const file = pagedFile({
  rowGroupSize: ROWS,
  pageSize: 4096,
  schema: [
    { name: "root", num_children: 8 },
    { name: "id", type: "INT64", repetition_type: "REQUIRED" },
    { name: "key", type: "INT32", repetition_type: "REQUIRED" },
    { name: "text", type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "REQUIRED" },
    { name: "flag", type: "BOOLEAN", repetition_type: "REQUIRED" },
    { name: "rare", type: "DOUBLE", repetition_type: "OPTIONAL" },
    { name: "word", type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "OPTIONAL" },
    { name: "tags", converted_type: "LIST", repetition_type: "OPTIONAL", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    { name: "element", type: "INT32", repetition_type: "REQUIRED" },
    { name: "user", repetition_type: "OPTIONAL", num_children: 2 },
    { name: "age", type: "INT32", repetition_type: "REQUIRED" },
    { name: "name", type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "OPTIONAL" },
  ],
  columnData: Object.entries({
    id: BigInt,
    key: shuffled,
    text: noise,
    flag: (at: number) => at % 3 === 0,
    rare: (at: number) => (at === 30_000 ? null : at / 2),
    word: (at: number) => `word ${at % 7}`,
    tags: (at: number) => times(at % 4, (nth) => at + nth),
    user: (at: number) => (at % 5 === 0 ? null : { age: at, name: noise(at, 12) }),
  }).map(([name, make]) => ({ name, data: times<unknown>(ROWS, make), columnIndex: true })),
});

function row(at: number) {
  const tags = times(at % 4, (nth) => BigInt(at + nth));
  return [
    BigInt(at),
    BigInt(shuffled(at)),
    noise(at),
    at % 3 === 0,
    at === 30_000 ? null : at / 2,
    `word ${at % 7}`,
    tags.length > 1 ? tags : (tags[0] ?? null),
    ...(at % 5 === 0 ? [null, null] : [BigInt(at), noise(at, 12)]),
  ];
}

describeS3Lake((lake) => {
  test.each([
    ["the first row", is("id", "=", 0n), [0]],
    ["a middle row", is("id", "=", 20_003n), [20_003]],
    ["the last row", is("id", ">=", 39_999n), [39_999]],
    ["rows far apart", among("id", [7n, 39_002n]), [7, 39_002]],
    ["a null", isNull("rare"), [30_000]],
    ["either of two columns", joined("or", is("id", "<", 2n), is("user.age", "=", 25_001n)), [0, 1, 25_001]],
  ])("%s costs a few pages of each column", async (_, where, expected) => {
    await lake.scan(file, { where });
    const { rows, bytes, profile } = await lake.scan(file, { where });
    expect(rows).toEqual(expected.map(row));
    expect(bytes).toBeLessThan(file.length / 20);
    expect(profile.pages_skipped).toBeGreaterThan(500);
  });

  test("pages that rule each other out skip the row group", async () => {
    const { profile } = await lake.scan(file, { where: joined("and", is("id", "<", 5n), is("rare", ">=", 15_000)) });
    expect(profile.row_groups).toEqual({ kept: 0, total: 1 });
  });

  test("a lookup in an unordered column reads that column, and a few pages of the rest", async () => {
    const { rows, bytes } = await lake.scanWarm(file, { where: is("key", "=", BigInt(shuffled(12_345))) });
    expect(rows).toEqual([row(12_345)]);
    expect(bytes).toBeLessThan(ROWS * 4 + file.length / 20);
  });

  test("a limit reads the first pages", async () => {
    const { rows, bytes } = await lake.scanWarm(file, { limit: 10 });
    expect(rows).toEqual(times(10, row));
    expect(bytes).toBeLessThan(file.length / 20);
  });

  test("a row group larger than the spool is read in parts", async () => {
    const { rows, batches } = await lake.scan(file, { server: { limits: { spool: 2 ** 21 } } });
    expect(file.length).toBeGreaterThan(2 ** 21);
    expect(batches).toBeGreaterThan(8);
    expect(rows.map(String)).toEqual(times(ROWS, row).map(String));
  });

  test("a bad value is placed by its row in the file", async () => {
    const reading = lake.scan(file, { declare: { word: "long" }, where: is("id", "=", 20_000n) });
    await expect(reading).rejects.toThrow(/row (19\d{3}|2000[01]):/);
  });

  test("indexes that make no sense are ignored", async () => {
    const misplaced = editFooter(file, (footer) => {
      for (const chunk of footer.structs(4).flatMap((group) => group.structs(1).slice(0, 3))) {
        chunk.values[4] = (chunk.number(4) as number) + 3;
      }
    });
    expect((await lake.scan(misplaced, { where: is("id", "=", 20_003n) })).rows).toEqual([row(20_003)]);
  });

  test("the keys and values of a map stay in step", async () => {
    const entries = (at: number) => Object.fromEntries(times(at % 3, (nth) => [noise(at + nth, 20), at]));
    const maps = pagedFile({
      rowGroupSize: 20_000,
      pageSize: 4096,
      schema: [
        { name: "root", num_children: 2 },
        { name: "id", type: "INT32", repetition_type: "REQUIRED" },
        { name: "map", converted_type: "MAP", repetition_type: "OPTIONAL", num_children: 1 },
        { name: "key_value", repetition_type: "REPEATED", num_children: 2 },
        { name: "key", type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "REQUIRED" },
        { name: "value", type: "INT32", repetition_type: "OPTIONAL" },
      ],
      columnData: [
        { name: "id", data: times(20_000, Number), columnIndex: true },
        { name: "map", data: times(20_000, entries) },
      ],
    });
    const { rows } = await lake.scan(maps, { columns: ["map"], where: among("id", [5n, 12_002n]) });
    expect(rows.flat()).toEqual([5, 12_002].map((at) => JSON.stringify(entries(at))));
  });
});
