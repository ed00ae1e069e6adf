import type { Compilation } from "../compilation.ts";
import type { BoundStatement } from "../sources/references.ts";
import { FromColumns } from "./from-columns.ts";
import { checkNames } from "./name-checks.ts";
import { putSharedColumnsFirst } from "./stars.ts";

/** Makes names and stars mean PostgreSQL's columns. Gives the names of the result, if they can be told. */
export async function settleNames(statement: BoundStatement, compilation: Compilation): Promise<string[] | undefined> {
  const columns = new FromColumns(statement);
  checkNames(statement.root, columns, compilation.text);
  const names = columns.ofQuery(statement.root)?.map(({ name }) => name);
  await putSharedColumnsFirst(statement.root, columns, compilation);
  return names;
}
