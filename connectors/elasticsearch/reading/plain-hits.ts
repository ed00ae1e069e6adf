import { scalarSql } from "../../contract/scalar.ts";
import { identifier, type Sql, sql, text } from "../../contract/sql.ts";
import { isText } from "../mapping/field.ts";
import type { Reading } from "./reading.ts";
import { type Decoding, wireTypeOf } from "./spool-batch.ts";

/**
 * Hits that DuckDB can read as the cluster sent them: no cell has several values, and `_source` holds only strings in
 * plain objects. One regular expression checks that, which is several times quicker than parsing them.
 */
export interface PlainHits {
  /** One hit a line. */
  readonly lines: Buffer;
  readonly count: number;
  readonly lastSort: readonly bigint[];
  /** The rest of the response. */
  readonly envelope: string;
}

export interface PlainForm {
  readonly hit: RegExp;
  readonly decoding: Decoding;
}

/** Field names below `_source`. A leaf has none below it. */
type Tree = Map<string, Tree>;

/** Half of a surrogate pair does not pass, since DuckDB's parser refuses it. */
const ESCAPE = String.raw`\\(?:[^u]|u(?![dD][89a-fA-F])|u[dD][89abAB]..\\u[dD][c-fC-F])`;
const STRING = String.raw`"[^"\\]*(?:${ESCAPE}[^"\\]*)*"`;
const HITS_START = '"hits":[';
const NEWLINE = 10;

/** Undefined if some column always needs work in JavaScript. */
export function plainFormOf(readings: readonly Reading[]): PlainForm | undefined {
  if (!readings.every(canStayPlain)) return undefined;
  const tree: Tree = new Map();
  const docValues = new Map<string, Sql>();
  const paths = readings.flatMap((reading) => (reading.from === "source" ? reading.path : []));
  for (const path of paths) path.split(".").reduce(branchOf, tree);
  for (const reading of readings) {
    if (reading.from === "doc_values") docValues.set(reading.field.name, wireTypeOf(reading.type));
  }
  const nested = paths.some((path) => paths.some((other) => other.startsWith(`${path}.`)));
  if (nested || !areDistinctKeys([...docValues.keys()]) || !hasDistinctKeys(tree)) return undefined;

  const members = [
    `"_(?:index|id|routing)":${STRING}`,
    '"_score":null',
    `"_source":${objectPattern(tree)}`,
    String.raw`"fields":\{(?:"[^"\\]*":\[(?:[^,\]"]+|${STRING})\],?)*\}`,
    String.raw`"_version":\d+`,
    String.raw`"_ignored":\[(?:${STRING},?)*\]`,
  ];
  const hit = new RegExp(String.raw`\{(?:(?:${members.join("|")}),)*"sort":\[[\d,]*\]\}`, "y");
  const fieldTypes = [...docValues].map(([name, type]) => sql`${identifier(name)} ${type}[]`);
  const keys = new Map<string, Sql>([["_score", sql`DOUBLE`]]);
  if (tree.size > 0) keys.set("_source", structType(tree));
  if (docValues.size > 0) keys.set("fields", sql`STRUCT(${fieldTypes})`);
  for (const reading of readings) if (reading.from === "hit") keys.set(reading.key, wireTypeOf(reading.type));
  return { hit, decoding: { keys, cells: readings.map(cellOf) } };
}

/** Undefined unless every hit is plain. If they are, `response` is changed. */
export function splitPlainHits(response: Buffer, hit: RegExp): PlainHits | undefined {
  // One character a byte, so that positions hold for both.
  const characters = response.toString("latin1");
  const start = characters.indexOf(HITS_START) + HITS_START.length;
  if (start < HITS_START.length) return undefined;
  const ends: number[] = [];
  for (hit.lastIndex = start; hit.test(characters); hit.lastIndex++) {
    ends.push(hit.lastIndex);
    if (characters[hit.lastIndex] !== ",") break;
  }
  const end = ends.at(-1);
  if (end === undefined || characters[end] !== "]") return undefined;
  const envelope = response.toString("utf8", 0, start) + response.toString("utf8", end);
  const lastSort = characters
    .slice(characters.lastIndexOf("[", end) + 1, end - 2)
    .split(",")
    .map(BigInt);
  for (const position of ends) response[position] = NEWLINE;
  return { lines: response.subarray(start, end + 1), count: ends.length, lastSort, envelope };
}

function canStayPlain(reading: Reading): boolean {
  switch (reading.from) {
    case "constant":
      return true;
    case "search":
    case "score":
      return false;
    case "hit":
      return reading.key !== "_source" && reading.key !== "_ignored";
    case "doc_values":
      return !reading.field.ignoreMalformed;
    case "source":
      return isText(reading.type) && !reading.field.json;
  }
}

function branchOf(tree: Tree, key: string): Tree {
  const branch = tree.get(key) ?? new Map();
  tree.set(key, branch);
  return branch;
}

/** DuckDB's names ignore case, and the pattern spells names as JSON does only if they need no escapes. */
function areDistinctKeys(keys: readonly string[]): boolean {
  return (
    keys.every((key) => /^[\w @$.#:-]+$/.test(key)) &&
    new Set(keys.map((key) => key.toLowerCase())).size === keys.length
  );
}

function hasDistinctKeys(tree: Tree): boolean {
  return areDistinctKeys([...tree.keys()]) && [...tree.values()].every(hasDistinctKeys);
}

function objectPattern(tree: Tree): string {
  const members = [...tree].map(
    ([key, branch]) => `"${key.replaceAll("$", "\\$")}":(?:${branch.size > 0 ? objectPattern(branch) : STRING}|null)`,
  );
  return members.length === 0 ? String.raw`\{\}` : String.raw`\{(?:(?:${members.join("|")}),?)*\}`;
}

function structType(tree: Tree): Sql {
  if (tree.size === 0) return sql`VARCHAR`;
  return sql`STRUCT(${[...tree].map(([key, branch]) => sql`${identifier(key)} ${structType(branch)}`)})`;
}

function cellOf(reading: Reading): Sql {
  switch (reading.from) {
    case "hit":
      return identifier(reading.key);
    case "doc_values": {
      const value = sql`fields[${text(reading.field.name)}][1]`;
      const factor = reading.field.scalingFactor && scalarSql(reading.field.scalingFactor, "double");
      return factor ? sql`(round(${value} * ${factor}) / ${factor})` : value;
    }
    case "source":
      return reading.path.split(".").reduce<Sql>((object, key) => sql`${object}[${text(key)}]`, sql`_source`);
    case "constant":
      return reading.value === null ? sql`NULL` : text(String(reading.value));
    case "search":
    case "score":
      throw new Error("A search column is never plain");
  }
}
