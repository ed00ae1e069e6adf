import { refuse } from "../dialect.ts";
import { QUANTIFIED } from "../source-text.ts";
import { COLLECTION_RULES } from "./collections.ts";
import { DATE_RULES } from "./dates.ts";
import { JSON_RULES } from "./json.ts";
import { NUMBER_RULES } from "./numbers.ts";
import { PATTERN_RULES } from "./patterns.ts";
import { ANY_NUMBER, type Rule, rule } from "./rule.ts";
import { STRING_RULES } from "./strings.ts";

/** DuckDB lacks these, or has the name for something else. */
const DIFFERENT = [
  QUANTIFIED,
  "bit_count",
  "get_bit",
  "set_bit",
  "json_object",
  "json_strip_nulls",
  "justify_days",
  "justify_hours",
  "justify_interval",
  "enum_first",
  "enum_last",
  "enum_range",
];

/** By the name of a function or an operator. Any other means the same in both systems, or exists in only one. */
export const RULES: ReadonlyMap<string | undefined, Rule> = new Map([
  ...Object.entries({
    ...NUMBER_RULES,
    ...STRING_RULES,
    ...PATTERN_RULES,
    ...DATE_RULES,
    ...COLLECTION_RULES,
    ...JSON_RULES,
  }),
  ...DIFFERENT.map((name): [string, Rule] => [
    name,
    rule(ANY_NUMBER, () => refuse(`The function [${name}] is not supported`)),
  ]),
]);

/** These give rows, and may stand in FROM too. */
export const GIVES_ROWS =
  /^(?:generate_series|regexp_matches|regexp_split_to_table|string_to_table|jsonb?_(?:array_elements(?:_text)?|object_keys))$/;
