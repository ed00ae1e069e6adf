import { joinSql, type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import { refuse } from "../dialect.ts";
import { postgresTypeOf } from "../types.ts";
import { substringMatching } from "./patterns.ts";
import {
  ANY_NUMBER,
  asText,
  constantOf,
  failsIf,
  isText,
  type Operand,
  printed,
  type Rule,
  type Rules,
  renamedTo,
  rule,
} from "./rule.ts";

const TEXT_AND_COUNTS = { takes: ["text", "int4", "int4"] };

/** DuckDB's is a BIGINT, whose sum would not divide as a whole number. */
const givesInteger = rule([1, 2], (_, { self }) => sql`${self}::INTEGER`);

const length = rule(
  1,
  ([{ sql: value, kind }], { self }) => sql`${kind === "bytes" ? sql`octet_length(${value})` : self}::INTEGER`,
);

/** Places before the first count, but hold nothing. DuckDB would count them from the end. */
const substring: Rule["rewrite"] = ([value, start, count]) => {
  if (isText(start) && start.kind !== "null") {
    return count
      ? refuse("substring with an SQL regular expression is not supported")
      : substringMatching(value, start);
  }
  if (Number(start.constant) >= 1 && (!count || Number(count.constant) >= 0)) return undefined;
  const first = sql`CASE WHEN ${start.sql} < 1 THEN 1 ELSE ${start.sql} END`;
  if (!count) return sql`substring(${value.sql}, ${first})`;
  const left = sql`(${start.sql}::BIGINT + ${count.sql} - ${first})`;
  const cut = sql`substring(${value.sql}, ${first}, CASE WHEN ${left} < 0 THEN 0 ELSE ${left} END)`;
  return failsIf(sql`${count.sql} < 0`, "negative substring length not allowed", cut);
};

function padding(name: Sql): Rule {
  const rewrite: Rule["rewrite"] = ([value, count, fill]) => {
    const width = sql`CASE WHEN ${count.sql} < 0 THEN 0 ELSE ${count.sql}::INTEGER END`;
    const padded = sql`${name}(${value.sql}, ${width}, ${fill?.sql ?? sql`' '`})`;
    return !fill || fill.constant
      ? padded
      : sql`CASE WHEN ${fill.sql} = '' THEN left(${value.sql}, ${width}) ELSE ${padded} END`;
  };
  return rule([2, 3], rewrite, { takes: ["text", "int4", "text"] });
}

/** DuckDB would make ß a capital. */
function upperSql(value: Sql): Sql {
  const parts = sql`list_transform(string_split(${value}, 'ß'), lambda part: upper(part))`;
  return sql`CASE WHEN contains(${value}, 'ß') THEN array_to_string(${parts}, 'ß') ELSE upper(${value}) END`;
}

function quotedLiteral(value: Sql): Sql {
  const quoted = sql`'''' || replace(replace(${value}, '''', ''''''), '\', '\\') || ''''`;
  return sql`CASE WHEN contains(${value}, '\') THEN 'E' ELSE '' END || ${quoted}`;
}

function formatSql([format, ...values]: readonly Operand[]): Sql {
  let next = 0;
  const pieces = constantOf(format as Operand, "The format of format()")
    .split(/(%(?:\d+\$)?.?)/s)
    .map((piece, at) => {
      if (at % 2 === 0 || piece === "%%") return text(at % 2 === 0 ? piece : "%");
      const [, position, style] =
        /^%(?:(\d+)\$)?([sL])$/.exec(piece) ?? refuse(`[${piece}] is not supported in format(), which takes %s and %L`);
      next = position ? Number(position) : next + 1;
      const value = printed(values[next - 1] ?? refuse("too few arguments for format()"));
      return style === "s" ? value : sql`coalesce(${quotedLiteral(value)}, 'NULL')`;
    });
  return sql`concat(${pieces})`;
}

function concatenation(left: Operand, right: Operand): Sql | undefined {
  if (left.kind === "array" || right.kind === "array") {
    const [first, second] = [left, right].map(({ sql: value, kind }) =>
      kind === "array" || kind === "null" ? value : sql`[${value}]`,
    );
    return joinedArrays(first as Sql, second as Sql);
  }
  if (left.kind === "bytes" && right.kind === "bytes") return undefined;
  if ([left, right].every(({ kind }) => kind === "json" || kind === "unknown") && left.kind !== right.kind)
    refuse("|| is not supported for JSON");
  if (left.kind === "json" && right.kind === "json") refuse("|| is not supported for JSON");
  if (left.kind === "null" || right.kind === "null") return sql`NULL::VARCHAR`;
  return isText(left) && isText(right)
    ? undefined
    : joinSql(
        [left, right].map((each) => sql`(${asText(each)})`),
        sql`||`,
      );
}

/** A NULL array counts as empty, unless both are. */
export function joinedArrays(first: Sql, second: Sql): Sql {
  return sql`CASE WHEN ${first} IS NOT NULL OR ${second} IS NOT NULL THEN list_concat(${first}, ${second}) END`;
}

function joining(name: Sql): Rule {
  return rule(ANY_NUMBER, (operands) => (operands.every(isText) ? undefined : sql`${name}(${operands.map(printed)})`));
}

function coding(hex: (value: Sql) => Sql, base64: (value: Sql) => Sql, takes: string): Rule {
  const rewrite: Rule["rewrite"] = ([value, format]) => {
    const name = constantOf(format, "An encoding").toLowerCase();
    return name === "hex"
      ? hex(value.sql)
      : name === "base64"
        ? base64(value.sql)
        : refuse(`The encoding [${name}] is not supported`);
  };
  return rule(2, rewrite, { takes: [takes] });
}

function inUtf8(convert: Sql, takes: string): Rule {
  const rewrite: Rule["rewrite"] = ([value, encoding]) =>
    /^utf-?8$/i.test(constantOf(encoding, "An encoding"))
      ? sql`${convert}(${value.sql})`
      : refuse("Only UTF8 is supported");
  return rule(2, rewrite, { takes: [takes] });
}

const SIZE_UNITS = ["kB", "MB", "GB", "TB", "PB"];

/** A unit serves until the size would round to 10,240 of it. */
function prettySize(size: Operand): Sql {
  const steps = SIZE_UNITS.map((unit, at) => {
    const halves = sql`(abs(trunc(${size.sql})::HUGEINT) >> ${10 * at + 9})`;
    const rounded = sql`sign(${size.sql}) * ((${halves} + 1) // 2)`;
    const fits = at === SIZE_UNITS.length - 1 ? sql`true` : sql`${halves} < 20479`;
    return sql`WHEN ${fits} THEN (${rounded})::VARCHAR || ${text(` ${unit}`)}`;
  });
  return sql`CASE WHEN abs(${size.sql}) < 10240 THEN ${printed(size)} || ' bytes' ${joinSql(steps, sql` `)} END`;
}

export const STRING_RULES: Rules = {
  "||": rule(2, ([left, right]) => concatenation(left, right)),
  concat: joining(sql`concat`),
  concat_ws: joining(sql`concat_ws`),
  format: rule([1, ANY_NUMBER[1]], formatSql),
  length,
  char_length: length,
  character_length: length,
  octet_length: rule(
    1,
    ([{ sql: value, kind }]) => sql`${kind === "bytes" ? sql`octet_length` : sql`strlen`}(${value})::INTEGER`,
  ),
  bit_length: givesInteger,
  strpos: givesInteger,
  position: givesInteger,
  substring: rule([2, 3], substring),
  substr: rule([2, 3], substring, TEXT_AND_COUNTS),
  left: renamedTo("left", TEXT_AND_COUNTS.takes),
  right: renamedTo("right", TEXT_AND_COUNTS.takes),
  repeat: renamedTo("repeat", TEXT_AND_COUNTS.takes),
  chr: rule(
    1,
    ([code]) => failsIf(sql`${code.sql} = 0`, "null character not permitted", sql`chr(${code.sql}::INTEGER)`),
    { takes: ["int4"] },
  ),
  lpad: padding(sql`lpad`),
  rpad: padding(sql`rpad`),
  // Without characters DuckDB's would take away all of Unicode's blanks.
  ...Object.fromEntries(
    Object.entries({ btrim: sql`trim`, trim: sql`trim`, ltrim: sql`ltrim`, rtrim: sql`rtrim` }).map(([name, own]) => [
      name,
      rule([1, 2], ([value, characters]) => sql`${own}(${value.sql}, ${characters?.sql ?? sql`' '`})`),
    ]),
  ),
  reverse: rule(
    1,
    ([{ sql: value }]) =>
      sql`CASE WHEN ${value} <> '' THEN array_to_string(list_reverse(string_split(${value}, '')), '') ELSE ${value} END`,
  ),
  upper: rule(1, ([value], { compared }) => {
    const telling = compared?.isOrdered ? /[ß-ẞ]/ : /[ßẞ]/;
    return compared?.texts.some((each) => telling.test(each)) === false ? undefined : upperSql(value.sql);
  }),
  initcap: rule(1, ([{ sql: value }]) => {
    const words = sql`regexp_extract_all(${value}, '[\pL\p{Nd}]+|[^\pL\p{Nd}]+')`;
    return sql`CASE WHEN ${value} <> '' THEN array_to_string(list_transform(${words}, lambda word: ${upperSql(sql`word[1]`)} || lower(word[2:])), '') ELSE ${value} END`;
  }),
  split_part: rule(
    3,
    ([value, separator, place], { self }) => {
      const whole = sql`CASE WHEN abs(${place.sql}) = 1 THEN ${value.sql} ELSE left(${value.sql}, 0) END`;
      const part = separator.constant ? self : sql`CASE WHEN ${separator.sql} = '' THEN ${whole} ELSE ${self} END`;
      return Number(place.constant) ? part : failsIf(sql`${place.sql} = 0`, "field position must not be zero", part);
    },
    { takes: ["text", "text", "int4"] },
  ),
  quote_literal: rule(1, ([value]) => quotedLiteral(asText(value))),
  quote_nullable: rule(1, ([value]) => sql`coalesce(${quotedLiteral(asText(value))}, 'NULL')`),
  encode: coding(
    (value) => sql`lower(hex(${value}))`,
    (value) => sql`regexp_replace(base64(${value}), '.{76}', '\0' || chr(10), 'g')`,
    "bytea",
  ),
  decode: coding(
    (value) =>
      failsIf(sql`length(${value}) % 2 = 1`, "invalid hexadecimal data: odd number of digits", sql`unhex(${value})`),
    (value) => sql`from_base64(replace(${value}, chr(10), ''))`,
    "text",
  ),
  convert_to: inUtf8(sql`encode`, "text"),
  convert_from: inUtf8(sql`decode`, "bytea"),
  sha256: rule(1, (_, { self }) => sql`unhex(${self})`, { takes: ["bytea"] }),
  pg_size_pretty: rule(1, ([size]) => prettySize(size), { takes: ["int8"] }),
  pg_typeof: rule(1, ([{ kind, type }]) =>
    text(kind === "unknown" || kind === "null" ? "unknown" : kind === "numeric" ? kind : postgresTypeOf(type).title),
  ),
};
