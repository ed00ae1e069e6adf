import { type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import { memberOf, membersOf, partsOf, textOf } from "./json-text.ts";
import { jsonItems, jsonValue } from "./json-values.ts";
import { ANY_NUMBER, failsIf, isText, type Operand, printed, type Rule, type Rules, rule } from "./rule.ts";

/** Makes a result of the text of a part of `json`. */
type Finish = (part: Sql, json: Operand) => Sql;

const asJson: Finish = (part) => sql`${part}::JSON`;
const asText: Finish = (part, { isRespelled }) => textOf(part, isRespelled);

/** A struct or a nested list is JSON to the client, so it takes JSON's operators. */
function jsonOf({ sql: value, kind, type }: Operand): Sql {
  return type === "JSON" ? value : kind === "json" || kind === "array" ? sql`to_json(${value})` : sql`${value}::JSON`;
}

function finished(part: Sql, finish: Finish, json: Operand): Sql {
  return finish === asJson ? finish(part, json) : sql`invoke(lambda found: ${finish(sql`found`, json)}, ${part})`;
}

function member(finish: Finish): Rule {
  return rule(2, ([json, key]) => {
    const step = key.constant === undefined ? sql`step` : key.sql;
    const part = isText(key) ? memberOf(sql`whole`, step, undefined) : memberOf(sql`whole`, undefined, step);
    const exact = finished(part, finish, json);
    const result = finish === asText && isText(key) ? withShortcut(key.constant, exact) : exact;
    const whole = sql`${jsonOf(json)}::VARCHAR`;
    return step === key.sql
      ? sql`invoke(lambda whole: ${result}, ${whole})`
      : sql`invoke(lambda whole, step: ${result}, ${whole}, ${key.sql})`;
  });
}

/** DuckDB's own function is several times as quick, and right for a string or a whole number under a key that occurs once. */
function withShortcut(key: string | undefined, exact: Sql): Sql {
  if (!/^[a-z_][\w -]*$/i.test(key ?? "")) return exact;
  const path = text(`/${key}`);
  const mayDiffer = sql`json_type(whole, ${path}) IN ('DOUBLE', 'OBJECT', 'ARRAY')
    OR regexp_matches(whole, ${text(String.raw`(?s)"${key}".*"${key}"|\\u00[2-7]|-0[\s,}]`)})`;
  return sql`CASE WHEN ${mayDiffer} THEN ${exact} ELSE json_extract_string(whole, ${path}) END`;
}

function alongPath(json: Operand, steps: Sql, finish: Finish): Sql {
  const index = sql`TRY_CAST(nullif(regexp_extract(step, '^\s*[+-]?\d+$'), '') AS INTEGER)`;
  const start = sql`regexp_replace(${jsonOf(json)}::VARCHAR, '^\s+([\[{"n])|\s+$', '\1', 'g')`;
  const part = sql`list_reduce(${steps}::VARCHAR[], lambda whole, step: ${memberOf(sql`whole`, sql`step`, index)}, ${start})`;
  return finished(part, finish, json);
}

function atPath(finish: Finish): Rule {
  return rule(2, ([json, path]) => alongPath(json, path.sql, finish), { takes: ["text", "_text"] });
}

function atSteps(finish: Finish): Rule {
  return rule([2, ANY_NUMBER[1]], ([json, ...steps]) =>
    alongPath(json, sql`[${steps.map((step) => step.sql)}]`, finish),
  );
}

function checked(json: Operand, sort: "array" | "object", use: (whole: Sql) => Sql): Sql {
  const isOther = sql`json_type(whole) <> ${text(sort.toUpperCase())}`;
  const result = failsIf(isOther, `The JSON value is not an ${sort}`, use(sql`whole`));
  return sql`invoke(lambda whole: ${result}, ${jsonOf(json)}::VARCHAR)`;
}

function elements(finish: Finish): Rule {
  return rule(1, ([json]) => {
    const items = (whole: Sql): Sql => sql`list_transform(${partsOf(whole)}, lambda part: ${finish(sql`part`, json)})`;
    return sql`unnest(${checked(json, "array", items)})`;
  });
}

function rulesOf(isBinary: boolean): Rules {
  const members = (json: Operand, finish: Finish): Sql =>
    checked(json, "object", (whole) => membersOf(whole, isBinary, (part) => finish(part, json)));
  const each = (finish: Finish): Rule => rule(1, ([json]) => sql`unnest(${members(json, finish)}, max_depth := 2)`);
  return {
    extract_path: atSteps(asJson),
    extract_path_text: atSteps(asText),
    array_length: rule(1, ([json]) => checked(json, "array", (whole) => sql`json_array_length(${whole})::INTEGER`)),
    array_elements: elements(asJson),
    array_elements_text: elements(asText),
    "each in from": each(asJson),
    "each_text in from": each(asText),
    object_keys: rule(
      1,
      ([json]) =>
        sql`unnest(list_transform(${members(json, (part) => part)}, lambda entry: struct_extract(entry, 'key')))`,
    ),
    typeof: rule(
      1,
      ([json]) =>
        sql`regexp_replace(replace(lower(json_type(${jsonOf(json)})), 'varchar', 'string'), 'u?bigint|double', 'number')`,
    ),
    build_object: rule(
      ANY_NUMBER,
      (operands) => sql`json_object(${operands.map((each, at) => (at % 2 === 0 ? printed(each) : jsonValue(each)))})`,
    ),
    build_array: rule(ANY_NUMBER, (operands) => sql`json_array(${operands.map(jsonValue)})`),
    agg: rule(1, ([{ type }], { self }) => sql`to_json(${jsonItems(self, type)})`, { renamed: "array_agg" }),
  };
}

const toJson = rule(1, ([value]) => sql`to_json(${jsonValue(value)})`);

export const JSON_RULES: Rules = {
  "->": member(asJson),
  "->>": member(asText),
  "#>": atPath(asJson),
  "#>>": atPath(asText),
  ...Object.fromEntries(
    ["json", "jsonb"].flatMap((type) =>
      Object.entries(rulesOf(type === "jsonb")).map(([name, each]) => [`${type}_${name}`, each]),
    ),
  ),
  to_json: toJson,
  to_jsonb: toJson,
  row_to_json: toJson,
  array_to_json: toJson,
};
