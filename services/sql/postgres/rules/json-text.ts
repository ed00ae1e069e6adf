import { type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import { failsIf, spelledAlike } from "./rule.ts";

// DuckDB's functions print what they extract afresh, and take the first of a repeated key. PostgreSQL gives the text as it
// was written, and takes the last. So these functions cut up the text. Their `json` is a name that stands for valid JSON.

const DEEPEST = 32;
const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const NESTED = Array.from({ length: DEEPEST }).reduce<string>(
  (inner) => String.raw`[\[{](?:${STRING}|[^"\[\]{}]${inner && `|${inner}`})*[\]}]`,
  "",
);
const VALUE = String.raw`${STRING}|${NESTED}|[^\s,:"\[\]{}]+`;

/** The items of an array, or an object's keys and values in turn. */
export function partsOf(json: Sql): Sql {
  const isTooDeep = sql`strlen(${json}) > ${2 * DEEPEST} AND NOT regexp_full_match(${json}, ${text(String.raw`\s*${NESTED}\s*`)})`;
  const parts = sql`regexp_extract_all(regexp_replace(${json}, '^\s*.', ''), ${text(VALUE)})`;
  return failsIf(isTooDeep, `JSON of more than ${DEEPEST} levels is not supported`, parts);
}

/** The text of an object's member `key`, or of an array's item at `index`. */
export function memberOf(json: Sql, key: Sql | undefined, index: Sql | undefined): Sql {
  const isWanted = sql`place % 2 = 0 AND ${unquoted(sql`parts[place - 1]`)} = ${key ?? sql`NULL`}`;
  const byKey = key ? sql`list_filter(parts, lambda part, place: ${isWanted})[-1]` : sql`NULL`;
  const byIndex = index ? sql`parts[${index}::BIGINT + (${index} >= 0)::BIGINT]` : sql`NULL`;
  const found = sql`CASE WHEN regexp_matches(${json}, '^\s*\{') THEN ${byKey} ELSE ${byIndex} END`;
  return sql`CASE WHEN regexp_matches(${json}, '^\s*[\[{]') THEN invoke(lambda parts: ${found}, ${partsOf(json)}) END`;
}

/** An object's members as structs. `jsonb` has each key once, and the shorter ones first. */
export function membersOf(json: Sql, isBinary: boolean, finish: (part: Sql) => Sql): Sql {
  const keys = sql`list_transform(range(1, len(parts), 2), lambda place: ${unquoted(sql`parts[place]`)})`;
  const sorted = sql`list_sort(list_transform(list_distinct(names), lambda name: struct_pack(size := strlen(name), name := name)))`;
  const places = isBinary
    ? sql`list_transform(${sorted}, lambda entry: len(names) + 1 - list_position(list_reverse(names), struct_extract(entry, 'name')))`
    : sql`range(1, len(names) + 1)`;
  const members = sql`list_transform(${places}, lambda place: struct_pack(key := names[place], value := ${finish(sql`parts[2 * place]`)}))`;
  return sql`invoke(lambda parts: invoke(lambda names: ${members}, ${keys}), ${partsOf(json)})`;
}

/** As `->>` gives a part. */
export function textOf(part: Sql, isRespelled: boolean | undefined): Sql {
  return sql`CASE WHEN starts_with(${part}, '"') THEN ${unquoted(part)} WHEN ${part} <> 'null' THEN ${spelledAlike(part, isRespelled)} END`;
}

function unquoted(part: Sql): Sql {
  return sql`json_extract_string(${part}, '$')`;
}
