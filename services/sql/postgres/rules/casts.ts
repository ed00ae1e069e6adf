import { type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import type { Node } from "../../syntax/tree.ts";
import { refuse } from "../dialect.ts";
import { literalSql } from "../literals.ts";
import type { SourceText } from "../source-text.ts";
import { arrayOf, itemTypeOf, knownType, type PostgresType, postgresTypeOf, typeNamed } from "../types.ts";
import { asText, digitsSql, failsIf, isInexact, type Operand, type Rewrite, sureTo } from "./rule.ts";

export interface CastTarget {
  readonly type: PostgresType;
  /** Such as a numeric's precision and scale. */
  readonly modifiers: readonly number[];
}

/** The digits of fraction that DuckDB's parser turned into these. */
const PRECISIONS: Readonly<Record<string, number>> = { TIMESTAMP_S: 0, TIMESTAMP_MS: 3 };
const MICROS_TO_2000 = 946_684_800_000_000n;
const OWN_TO_DUCKDB = /^(?:u\w+int|uinteger|tinyint|hugeint|bignum|time\w*_ns|struct|map|union|variant|tuple)$/i;

/** Undefined for a type that only DuckDB has, or neither. */
export function castTarget({ type_expr }: Node, source: SourceText): CastTarget | undefined {
  function read(node: Node | undefined): CastTarget | undefined {
    const name = node?.type_name ?? "";
    if (!node || OWN_TO_DUCKDB.test(name)) return undefined;
    if (name === "list") {
      const item = read(node.children?.[0]);
      return item && !item.type.element ? { ...item, type: arrayOf(item.type) } : undefined;
    }
    const word = source.wordAt(node);
    const given = (node.children ?? []).map(({ literal }) => Number(literal?.text));
    const modifiers = PRECISIONS[name] === undefined ? given : [PRECISIONS[name]];
    if (word === "float") return { type: typeNamed((modifiers[0] ?? 53) > 24 ? "float8" : "float4"), modifiers: [] };
    const type = source.isFixedLength(node) ? typeNamed("bpchar") : knownType(name);
    return type && { type, modifiers };
  }
  return read(type_expr);
}

export function castSql(from: Operand, { type, modifiers }: CastTarget): Rewrite {
  const value = from.sql;
  const literal = from.kind === "unknown" ? from.constant : undefined;
  const [size, scale = 0] = modifiers;
  if (type.name === "bpchar") refuse("char(n), which pads with blanks, is not supported. Cast to varchar or text");
  if (type.kind === "text")
    return size === undefined ? sql`${asText(from)}::VARCHAR` : sql`left(${asText(from)}, ${size})`;
  if (type.kind === "numeric") {
    if (size === undefined) return literal === undefined ? unbounded(from) : literalSql(literal, type);
    const digits = from.kind === "float" || isInexact(from) ? digitsSql(sureTo(scale, from), from.type) : value;
    return sql`${digits}::DECIMAL(${Math.min(size, 38)}, ${scale})`;
  }
  const plain = literal === undefined ? convertedSql(from, type) : literalSql(literal, type);
  if (type.kind === "whole") return sql`${plain}::${type.stored}`;
  if (size === undefined || size >= 6 || type.element) return plain;
  if (type.kind !== "timestamp" && type.kind !== "timestamptz") refuse(`${type.name}(${size}) is not supported`);
  const tick = 10 ** (6 - size);
  // PostgreSQL rounds a half away from the year 2000.
  const ticks = sql`round((epoch_us(${plain}) - ${MICROS_TO_2000}) / ${tick})::BIGINT`;
  return sql`make_timestamp(${ticks} * ${tick} + ${MICROS_TO_2000})::${type.stored}`;
}

function convertedSql(from: Operand, type: PostgresType): Sql {
  const { sql: value, kind } = from;
  if (type.kind === "whole" && isInexact(from)) return sql`round(${sureTo(0, from)})`;
  if (type.kind === "whole" && kind === "text")
    return failsIf(sql`regexp_matches(${value}, '[^\s\d+-]')`, `invalid input syntax for type ${type.title}`, value);
  if (type.kind === "boolean" && kind === "text")
    return sql`CASE lower(trim(${value})) WHEN 'on' THEN true WHEN 'off' THEN false ELSE trim(${value})::BOOLEAN END`;
  if (type.kind === "bytes" && kind === "text")
    return sql`CASE WHEN starts_with(${value}, '\x') THEN unhex(${value}[3:])
      ELSE ${failsIf(sql`contains(${value}, '\')`, "Escapes in text that is cast to bytea are not supported", sql`encode(${value})`)} END`;
  if (type.kind === "timestamptz" && from.type === "TIMESTAMP_NS") return sql`${value}::TIMESTAMP::TIMESTAMPTZ`;
  if (!type.element || kind === "null") return sql`${value}::${type.stored}`;
  const itemType =
    itemTypeOf(from.type) ?? refuse(`A cast of ${postgresTypeOf(from.type).title} to an array is not supported`);
  const item = castSql(
    { sql: sql`item`, type: itemType, kind: postgresTypeOf(itemType).kind },
    { type: type.element, modifiers: [] },
  );
  return sql`list_transform(${value}, lambda item: ${typeof item === "object" ? item.numeric : (item ?? sql`item`)})`;
}

function unbounded({ sql: value, kind, type }: Operand): Rewrite {
  if (kind === "numeric") return type === "DOUBLE" ? { numeric: value } : value;
  if (kind === "whole" || kind === "null") return sql`${value}::DECIMAL(19, 0)`;
  if (kind === "float") return { numeric: sql`${digitsSql(value, type)}::DOUBLE` };
  const digits = sql`trim(regexp_replace(${value}::VARCHAR, '[eE].*|\D', '', 'g'), '0')`;
  const problem = text(
    "Text with more than 15 digits is not supported in a cast to numeric. Give a precision, as in numeric(38, 10)",
  );
  return { numeric: sql`CASE WHEN length(${digits}) > 15 THEN error(${problem}) ELSE ${value}::DOUBLE END` };
}
