import { identifier, type Sql } from "../../../connectors/contract/sql.ts";
import { type Relation, select } from "../../engine/relation.ts";
import type { SqlColumn } from "../sources/columns.ts";

/** `SELECT value AS name, … rest`. To the engine no column is a multi-value: SQL's lists are values like any other. */
export function relationOf<Named extends SqlColumn>(
  columns: readonly Named[],
  value: (column: Named) => Sql,
  rest: Sql,
): Relation {
  return select(new Map(columns.map((column) => [identifier(column.name), { sql: value(column), list: false }])), rest);
}
