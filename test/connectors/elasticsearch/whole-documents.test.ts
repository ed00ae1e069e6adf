import { isIPv4 } from "node:net";
import { expect, test } from "vitest";
import { DocumentReader, type ValueSink } from "../../../connectors/elasticsearch/documents/document-reader.ts";
import {
  isPlainAddress,
  plainDecimal,
  plainInstant,
} from "../../../connectors/elasticsearch/documents/plain-values.ts";
import { RawLayout, type RawPage } from "../../../connectors/elasticsearch/documents/raw-hits.ts";
import { Random } from "../../tools/random.ts";

const random = new Random(7);
const PIECES = [
  "a",
  "}",
  "{",
  '"',
  "\\",
  "\\\\",
  '\\"',
  "é",
  "😀",
  "\n",
  " ",
  '},"sort":[1]},{"_index":',
  "x".repeat(15),
];
const KEYS = ["a", "b", "a.b", "ä", 'q"', "{", "fields", "sort", "a long key of many bytes"];
const times = <Item>(count: number, make: (at: number) => Item) => Array.from({ length: count }, (_, at) => make(at));

function objectOf(depth: number): object {
  return Object.fromEntries(times(random.below(5), () => [random.pick(KEYS), anyValue(depth + 1)]));
}
function anyValue(depth: number): unknown {
  const kind = random.below(depth > 3 ? 4 : 6);
  if (kind < 3) return times(random.below(6), () => random.pick(PIECES)).join("");
  if (kind === 3) return random.pick([null, true, false, 0, -1.5, 1e21]);
  return kind === 4 ? objectOf(depth) : times(random.below(3), () => anyValue(depth + 1));
}

function leavesOf(value: unknown, path = "", inArray = false): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, path, true));
  if (value === null) return [];
  if (typeof value !== "object") return [...(inArray ? [[path]] : []), [path, String(value)]];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, path ? `${path}.${key}` : key, inArray));
}

const compact = (source: object) => JSON.stringify(source);
const spaced = (source: object) => JSON.stringify(source, null, 1).replaceAll("\n", " ");
const indented = (source: object) => JSON.stringify(source, null, 1);

test.each<[string, object[], (source: object) => string]>([
  ["compact", times(3000, () => objectOf(0)), compact],
  ["with blanks", times(500, () => objectOf(0)), spaced],
  ["on several lines", times(200, () => objectOf(0)), indented],
  ["of any size", [1, 400_000, 400_000, 600_000, 4_000_000, 1].map((size) => ({ a: "}".repeat(size) })), compact],
  ["deep", times(2, () => JSON.parse(`${'{"a":['.repeat(50)}1${"]}".repeat(50)}`)), compact],
  ["with ids for keys", times(600, (n) => Object.fromEntries(times(100, (k) => [`id${n % 550}-${k}`, k]))), compact],
])("documents are found in their page and give their leaves: %s", (_, sources, write) => {
  const hits = sources.map(
    (source, n) => `{"_index":"i","_id":"${n}","_source":${write(source)},"fields":{"t":["${n}"]},"sort":[${n}]}`,
  );
  const found = new RawLayout({}, "t").extract(Buffer.from(`{"took":1,"hits":{"hits":[${hits}]}}`));
  expect(found).toMatchObject({ count: sources.length, envelope: '{"took":1,"hits":{"hits":[]}}' });
  const [page] = (found?.chunks ?? []) as [RawPage];

  let given: unknown[] = [];
  const sinkOf = (name: string): ValueSink => ({
    addBytes: (bytes, start, end) => given.push([name, bytes.toString("utf8", start, end)]),
    add: (value) => given.push([name, value]),
    noteArray: () => given.push([name]),
  });
  const ofColumn = ({ name }: { name: string }) => sinkOf(name);
  const reader = new DocumentReader([], 0, { of: ofColumn, ofUnmapped: ofColumn, ofMetadata: sinkOf });
  for (const [n, { start, end, time }] of page.hits.entries()) {
    given = [];
    reader.read(page.bytes, start, end);
    const source = sources[n] as object;
    const expected = [["_index", "i"], ["_id", `${n}`], ...leavesOf(source), ["_source", compact(source)]];
    expect(JSON.stringify([time, given])).toBe(JSON.stringify([`${n}`, expected]));
  }
});

const readWith = <Value>(read: (bytes: Buffer, start: number, end: number) => Value, written: string) =>
  read(Buffer.from(`1${written}1`), 1, written.length + 1);
const digits = (most: number) => times(1 + random.below(most), () => random.below(10)).join("");

test("plain decimals are the doubles that JavaScript reads", () => {
  const written = times(5000, () => `${random.pick(["", "-"])}${digits(7)}${random.pick(["", `.${digits(7)}`])}`);
  expect(written.map((each) => readWith(plainDecimal, each))).toEqual(written.map(Number));
  for (const other of ["", "-", ".5", "1e3", "1.2.3", " 1", "true", "0.1234567890123456"])
    expect(readWith(plainDecimal, other)).toBeNaN();
});

test("plain instants are those that JavaScript reads", () => {
  const millis = times(5000, () => (random.below(2 ** 31) - 2 ** 30) * 20_011);
  const written = millis.map((each) => new Date(each).toISOString()).filter((each) => !each.includes("-02-29"));
  expect(written.map((each) => readWith(plainInstant, each))).toEqual(written.map(Date.parse));
  expect(readWith(plainInstant, "2025-03-31T23:59:59Z")).toBe(Date.UTC(2025, 2, 31, 23, 59, 59));
  const others = ["02-29T00:00:00Z", "04-31T00:00:00Z", "13-01T00:00:00Z", "01-00T00:00:00Z", "01-01T24:00:00Z"];
  for (const other of [...others, "01-01T00:60:00Z", "01-01T00:00:60Z", "01-01T00:00:00.1xyZ", "01-01T00:00:00+01"])
    expect(readWith(plainInstant, `2025-${other}`)).toBeNaN();
});

test("plain addresses are those that Node takes for IPv4", () => {
  const part = () => random.pick(["0", "7", "99", "255", "10", "1", "256", "01", "", "a", "1000"]);
  const written = times(5000, () => times(3 + random.below(3), part).join("."));
  expect(written.filter((each) => readWith(isPlainAddress, each))).toEqual(written.filter(isIPv4));
});
