import { identifier, type Sql, sql } from "../sql.ts";

let variables = 0;

/** A column, a variable or a whole number: no dearer to repeat than a name for it would be. */
const SIMPLE = /^(?:[\w.]+|"\w+"|\(-\d+\))$/;

/** Computes `value` once and gives `use` a name for it. Works anywhere, inside lambdas and CASE branches too. */
export function letSql(value: Sql, use: (name: Sql) => Sql): Sql {
  if (SIMPLE.test(value)) return use(value);
  const name = identifier(`let${variables++}`);
  return sql`list_transform([${value}], lambda ${name}: ${use(name)})[1]`;
}
