import type { Column } from "../../../connectors/contract/column.ts";
import type { Cell, Need } from "../../../connectors/contract/predicate.ts";
import type { Metric, Search } from "../../../connectors/contract/search.ts";
import { type Sql, sql } from "../../../connectors/contract/sql.ts";
import { once } from "../../../connectors/values/once.ts";
import type { Session } from "../../engine/session.ts";
import { wordsFoundSql } from "../../language/search/match-words.ts";
import { nearnessSql } from "../../language/search/nearness-sql.ts";
import { matchNeed } from "../../language/search/word-needs.ts";

export type Query =
  | { readonly kind: "text"; readonly words: string; readonly operator: "and" | "or" }
  | { readonly kind: "vector"; readonly vector: Float32Array; readonly metric: Metric };

/** The two ways to score one table's rows. */
export interface Scoring {
  readonly fields: readonly Column[];
  /** For a cluster to fill. */
  readonly delegated: Column;
  /** Of a search for words: what `fields` hold in every row that is found. */
  readonly need?: Need;
  /** Null for a row that is not found. */
  scoreSql(cellOf: (field: Column) => Cell): Sql;
}

const SCORE = { name: "score", type: "double", singleValued: true } as const;

/** A search for a vector has exactly one field. */
export function scoringOf(query: Query, fields: readonly Column[], session: Session): Scoring {
  if (query.kind === "text") {
    const options = { operator: query.operator.toUpperCase() };
    const searches = fields.map(({ name }): Search => ({ kind: "match", field: name, query: query.words, options }));
    // Strings in files are keywords, and are searched for words all the same.
    const count = (cell: Cell): Sql => wordsFoundSql({ ...cell, type: "text" }, query.words, options, once);
    return {
      fields,
      delegated: { ...SCORE, role: "search", search: { kind: "best", searches } },
      need: { least: 1, of: fields.map((_, at) => matchNeed(at, "text", query.words, options)) },
      scoreSql(cellOf) {
        const filled = fields.map(cellOf).filter(({ isEmpty }) => !isEmpty);
        return filled.length > 0 ? sql`greatest(${filled.map(count)})::DOUBLE` : sql`NULL::DOUBLE`;
      },
    };
  }
  const field = fields[0] as Column;
  const nearness = { field: field.name, vector: query.vector, metric: query.metric };
  const warn = (why: string): boolean => {
    session.warn(`Rows are left out of a search, as ${why}`);
    return true;
  };
  const fail = (why: Sql): Sql => sql`${session.database.report(warn, why)}::DOUBLE`;
  return {
    fields,
    delegated: { ...SCORE, role: "nearness", nearness },
    scoreSql: (cellOf) => nearnessSql([{ ...cellOf(field), type: field.type }], nearness, fail),
  };
}
