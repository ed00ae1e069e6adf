import { allOf, anyOf, sql } from "../../../connectors/contract/sql.ts";
import { ANY_VALUE } from "../types.ts";
import { defineFunction, type Parameter, type ScalarFunction } from "./definition.ts";

const CONDITIONS: readonly Parameter[] = [
  { name: "left", accepts: ["boolean"] },
  { name: "right", accepts: ["boolean"], repeats: true },
];

const TESTED: readonly Parameter[] = [{ name: "value", accepts: [...ANY_VALUE, "_source"], values: "any" }];

const traits = { group: "operator", returns: "boolean", handlesNull: true, inline: true } as const;

export const logicalOperators: readonly ScalarFunction[] = [
  defineFunction({
    ...traits,
    name: "AND",
    summary: "False if either side is false; otherwise null if either is null.",
    parameters: CONDITIONS,
    toSql: (args) => allOf(args.map((condition) => condition.sql)),
    examples: [{ call: "null AND false", result: false }],
  }),
  defineFunction({
    ...traits,
    name: "OR",
    summary: "True if either side is true; otherwise null if either is null.",
    parameters: CONDITIONS,
    toSql: (args) => anyOf(args.map((condition) => condition.sql)),
    examples: [{ call: "null OR false", result: null }],
  }),
  defineFunction({
    ...traits,
    name: "NOT",
    summary: "Turns true into false and false into true. Null stays null.",
    parameters: [{ name: "value", accepts: ["boolean"] }],
    handlesNull: false,
    toSql: ([value]) => sql`NOT ${value.sql}`,
    examples: [{ call: "NOT 1 == 2", result: true }],
  }),
  defineFunction({
    ...traits,
    name: "IS NULL",
    summary: "Whether a cell has no value. Never null itself.",
    parameters: TESTED,
    fold: ([value]) => value?.constant === null,
    toSql: ([value]) => sql`${value.sql} IS NULL`,
    examples: [{ call: "[1, 2] IS NULL", result: false }],
  }),
  defineFunction({
    ...traits,
    name: "IS NOT NULL",
    summary: "Whether a cell has one or more values. Never null itself.",
    parameters: TESTED,
    fold: ([value]) => value?.constant !== null,
    toSql: ([value]) => sql`${value.sql} IS NOT NULL`,
    examples: [{ call: "null IS NOT NULL", result: false }],
  }),
];
