import { type Sql, sql } from "../../../../connectors/contract/sql.ts";
import { refuse } from "../dialect.ts";
import { itemTypeOf, postgresTypeOf } from "../types.ts";
import { ANY_NUMBER, failsIf, type Operand, printed, type Rule, type Rules, renamedTo, rule } from "./rule.ts";
import { joinedArrays } from "./strings.ts";

/** An empty array has no dimension, and none here has a second. */
function bound(value: (array: Sql) => Sql): Rule {
  const rewrite: Rule["rewrite"] = ([array, dimension]) =>
    sql`CASE WHEN ${dimension?.sql ?? sql`1`} = 1 AND len(${flat(array)}) > 0 THEN ${value(array.sql)}::INTEGER END`;
  return rule([1, 2], rewrite, { takes: ["_text", "int4"] });
}

function flat({ sql: value, kind }: Operand): Sql {
  return kind === "json" ? refuse("Arrays of more than one dimension are not supported here") : value;
}

/** A NULL item is in no array. */
function containment(isReversed: boolean): Rule {
  return rule(2, (operands) => {
    if (operands.some(({ kind }) => kind === "json"))
      refuse("@> and <@ are not supported for JSON. Compare what ->> gives");
    const [outer, inner] = (isReversed ? operands.toReversed() : operands).map((each) => each.sql) as [Sql, Sql];
    return sql`CASE WHEN ${outer} IS NOT NULL THEN list_has_all(${outer}, ${inner}) AND list_count(${inner}) = len(${inner}) END`;
  });
}

function splitSql([value, separator, nullText]: readonly Operand[]): Sql {
  const [whole, by] = [value?.sql, separator?.sql] as [Sql, Sql];
  const parts = sql`CASE WHEN ${whole} = '' THEN []::VARCHAR[] WHEN ${by} = '' AND ${whole} IS NOT NULL THEN [${whole}]
    ELSE string_split(${whole}, coalesce(${by}, '')) END`;
  return nullText ? sql`list_transform(${parts}, lambda item: nullif(item, ${nullText.sql}))` : parts;
}

export const COLLECTION_RULES: Rules = {
  // PostgreSQL has nothing before the first item, where DuckDB counts from the end.
  ARRAY_EXTRACT: rule(2, ([array, place], { self }) =>
    array.kind !== "array" || Number(place.constant) >= 0
      ? undefined
      : sql`CASE WHEN ${place.sql} > 0 THEN ${self} END`,
  ),
  ARRAY_SLICE: rule([3, 4], ([array, first, last]) => {
    const limit = (place: Operand, open: Sql): Sql =>
      place.kind === "whole"
        ? sql`CASE WHEN ${place.sql} < 0 THEN 0 ELSE ${place.sql} END`
        : place.kind === "null"
          ? place.sql
          : open;
    return array.kind === "array"
      ? sql`list_slice(${array.sql}, ${limit(first, sql`1`)}, ${limit(last, sql`-1`)})`
      : undefined;
  }),
  array_length: bound((array) => sql`len(${array})`),
  array_upper: bound((array) => sql`len(${array})`),
  array_lower: bound(() => sql`1`),
  array_ndims: bound(() => sql`1`),
  cardinality: rule(1, ([array]) => (array.type.startsWith("MAP") ? undefined : sql`len(${flat(array)})::INTEGER`)),
  array_cat: rule(2, ([first, second]) => joinedArrays(first.sql, second.sql)),
  array_remove: rule(
    2,
    ([array, item]) => sql`list_filter(${array.sql}, lambda item: item IS DISTINCT FROM ${item.sql})`,
  ),
  array_to_string: rule([2, 3], ([array, separator, nullText]) => {
    const type = itemTypeOf(array.type) ?? "VARCHAR";
    const item = printed({ sql: sql`item`, type, kind: postgresTypeOf(type).kind });
    const texts = sql`list_transform(${flat(array)}, lambda item: ${nullText ? sql`coalesce(${item}, ${nullText.sql})` : item})`;
    return sql`CASE WHEN ${array.sql} IS NOT NULL AND ${separator.sql} IS NOT NULL THEN coalesce(array_to_string(${texts}, ${separator.sql}), '') END`;
  }),
  string_to_array: rule([2, 3], splitSql),
  string_to_table: rule([2, 3], (operands) => sql`unnest(${splitSql(operands)})`),
  "@>": containment(false),
  "<@": containment(true),
  "&&": renamedTo("&&"),
  unnest: rule([1, ANY_NUMBER[1]], ([array]) => (/\]\[\d*\]$/.test(array.type) ? flat(array) : undefined)),
  generate_series: rule([2, 3], (operands) => sql`unnest(${seriesSql(operands)})`),
};

/** The list of its values, in the type that PostgreSQL gives them. */
function seriesSql(operands: readonly Operand[]): Sql {
  const has = (kind: string): boolean => operands.some((operand) => operand.kind === kind);
  if (has("numeric") || has("float")) refuse("generate_series is supported for whole numbers and timestamps");
  const values = operands.map((operand) => operand.sql);
  if (!has("interval")) {
    const step = values[2] ? failsIf(sql`${values[2]} = 0`, "step size cannot equal zero", values[2]) : sql`1`;
    const series = sql`generate_series(${values.slice(0, 2)}, ${step})`;
    return operands.some(({ type }) => type === "BIGINT") ? series : sql`${series}::INTEGER[]`;
  }
  const series = sql`generate_series(${values.slice(0, 2).map((value) => sql`${value}::TIMESTAMP`)}, ${values.slice(2)})`;
  return has("timestamp") && !has("timestamptz") ? series : sql`${series}::TIMESTAMPTZ[]`;
}
