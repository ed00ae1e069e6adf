import { sql } from "../../../connectors/contract/sql.ts";
import { ANY_VALUE } from "../types.ts";
import { defineFunction, type ScalarFunction } from "./definition.ts";

const traits = { group: "internal", inline: true, examples: [] } as const;

export const singleValue: ScalarFunction = defineFunction({
  ...traits,
  name: "$SINGLE",
  summary: "A join key: the value itself, or null and a warning for a multi-value.",
  parameters: [{ name: "key", accepts: ANY_VALUE }],
  returns: ([key]) => key?.type ?? "null",
  toSql: ([key]) => key.sql,
});

export const isTrue: ScalarFunction = defineFunction({
  ...traits,
  name: "$IS_TRUE",
  summary: "Turns null into false.",
  parameters: [{ name: "condition", accepts: ["boolean"] }],
  returns: "boolean",
  handlesNull: true,
  toSql: ([condition]) => sql`${condition.sql} IS TRUE`,
});
