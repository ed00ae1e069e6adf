import { type Sql, sql } from "../../../../connectors/contract/sql.ts";
import { defineFunction, type Example, type ScalarFunction } from "../definition.ts";
import { integerParameter, stringParameter } from "./parameters.ts";

function size(name: string, summary: string, measure: (string: Sql) => Sql, result: number): ScalarFunction {
  return defineFunction({
    name,
    group: "string",
    summary,
    parameters: [stringParameter("string")],
    returns: "integer",
    inline: true,
    toSql: ([string]) => sql`TRY_CAST(${measure(string.sql)} AS INTEGER)`,
    examples: [{ call: `${name}("café")`, result }],
  });
}

function textTest(name: string, part: string, summary: string, test: Sql, example: Example): ScalarFunction {
  return defineFunction({
    name,
    group: "string",
    summary,
    parameters: [stringParameter("string"), stringParameter(part)],
    returns: "boolean",
    inline: true,
    toSql: ([string, wanted]) => sql`${test}(${string.sql}, ${wanted.sql})`,
    examples: [example],
  });
}

const locate = defineFunction({
  name: "LOCATE",
  group: "string",
  summary: "The position of a substring, counted from 1, or 0 if it is absent. The search begins at `start`.",
  parameters: [stringParameter("string"), stringParameter("substring"), integerParameter("start", { optional: true })],
  returns: "integer",
  toSql: (args, { bind }) => {
    const [string, substring, start] = args;
    if (args.length === 2) return sql`strpos(${string.sql}, ${substring.sql})::INTEGER`;
    const skip = sql`CASE WHEN ${start.sql} IS NOT NULL THEN least(greatest(${start.sql}, 1) - 1, length(${string.sql})) END`;
    return bind(skip, (skipped) => {
      const found = sql`strpos(substring(${string.sql}, ${skipped} + 1), ${substring.sql})`;
      return bind(found, (at) => sql`(CASE WHEN ${at} = 0 THEN 0 ELSE ${at} + ${skipped} END)::INTEGER`);
    });
  },
  examples: [
    { call: 'LOCATE("eu-west-1", "-")', result: 3 },
    { call: 'LOCATE("eu-west-1", "-", 4)', result: 8 },
  ],
});

export const inspectingFunctions: readonly ScalarFunction[] = [
  size("BIT_LENGTH", "The size of a string in bits, as UTF-8.", (string) => sql`strlen(${string}) * 8`, 40),
  size("BYTE_LENGTH", "The size of a string in bytes, as UTF-8.", (string) => sql`strlen(${string})`, 5),
  size("LENGTH", "The number of characters (code points) in a string.", (string) => sql`length(${string})`, 4),
  textTest("CONTAINS", "substring", "Whether a string holds another. Case matters.", sql`contains`, {
    call: 'CONTAINS("read timeout", "time")',
    result: true,
  }),
  textTest("STARTS_WITH", "prefix", "Whether a string begins with another. Case matters.", sql`prefix`, {
    call: 'STARTS_WITH("/api/orders", "/api/")',
    result: true,
  }),
  textTest("ENDS_WITH", "suffix", "Whether a string ends with another. Case matters.", sql`suffix`, {
    call: 'ENDS_WITH("logo.PNG", ".png")',
    result: false,
  }),
  locate,
];
