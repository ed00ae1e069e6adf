import { expect, test } from "vitest";
import { overColumn } from "../../../support/column-query.ts";

const TEXTS = ["Disk FULL on web-01", "diskette full", ["no disk", "Full stop"], "Größe überschritten", null];

async function hits(call: string, cells: readonly unknown[], type) {
  const { values, warnings } = await overColumn(`EVAL hit = ${call}`, cells, { type });
  expect(warnings).toEqual([]);
  expect(values).not.toContain(null);
  return values.flatMap((hit, at) => (hit ? [at] : []));
}

test.each([
  ['s : "disk"', [0, 2]],
  ['NOT s : "disk"', [1, 3, 4]],
  ['MATCH(s, "WEB größe")', [0, 3]],
  ['MATCH(s, "full disk", {"operator": "and"})', [0, 2]],
  ['MATCH(s, "full disk stop", {"minimum_should_match": 2})', [0, 2]],
  ['MATCH(s, "full disk stop", {"minimum_should_match": "-25%"})', [2]],
  ['MATCH(s, "full disk", {"minimum_should_match": "2<50%"})', [0, 2]],
  ['MATCH(s, "dsik", {"fuzziness": "AUTO"})', [0, 2]],
  ['MATCH(s, "dsik", {"fuzziness": 1, "fuzzy_transpositions": false})', []],
  ['MATCH(s, "risk", {"fuzziness": 1, "prefix_length": 1})', []],
  ['MATCH(s, "große", {"fuzziness": 1})', [3]],
  ['MATCH(s, "web-01", {"analyzer": "whitespace"})', []],
  ['MATCH(s, "...")', []],
  ['MATCH(s, "...", {"zero_terms_query": "all"})', [0, 1, 2, 3, 4]],
])("on text, %s", async (call, expected) => {
  expect(await hits(call, TEXTS, "text")).toEqual(expected);
});

test.each([
  ["keyword", 's : "no disk"', TEXTS, [2]],
  ["keyword", 's : "disk"', ["Disk", "disk", "disk full", null], [1]],
  ["keyword", 'MATCH(s, "disc", {"fuzziness": 1})', ["Disk", "disk", null], [1]],
  ["integer", 's : "7"', [7, [1, 7], 8, null], [0, 1]],
  ["integer", "s : 7.5", [7, 8], []],
  ["integer", "s : 3000000000", [7], []],
  ["integer", 'MATCH(s, "seven", {"lenient": true})', [7], []],
  ["long", 's : "9007199254740993"', [9007199254740992n, 9007199254740993n], [1]],
  ["double", "s : 2", [2, 2.5], [0]],
  ["boolean", 's : "true"', [true, false, null], [0]],
  ["ip", 's : "10.0.0.0/8"', ["10.1.2.3", "11.0.0.1"], [0]],
  ["version", 's : "1.2.0"', ["1.2.0", "1.2"], [0]],
  ["date", 's : "2024-03-15"', ["2024-03-15T23:59:59.999Z", "2024-03-16T00:00:00Z"], [0]],
  ["date_nanos", 'MATCH(s, "2024-03-15"::date)', ["2024-03-15T00:00:00Z", "2024-03-15T00:00:01Z"], [0]],
])("on %s, %s", async (type, call, cells, expected) => {
  expect(await hits(call, cells, type)).toEqual(expected);
});

test.each([
  ["text", 'MATCH(s, "a", {"slop": 1})', "Invalid option [slop]"],
  ["text", 'MATCH(s, "a", {"operator": "xor"})', "expected AND or OR, found [xor]"],
  ["text", 'MATCH(s, "a", {"analyzer": "english"})', "works only on a field of an index"],
  ["text", "MATCH(s, 1)", "cannot be searched with a query of type [integer]"],
  ["text", "MATCH(s, null)", "not null"],
  ["integer", 's : "seven"', "Cannot convert string [seven] to [INTEGER]"],
])("on %s, %s is refused", async (type, call, message) => {
  await expect(hits(call, [null], type)).rejects.toThrow(message);
});
