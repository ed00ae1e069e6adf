import { type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import { refuse } from "../dialect.ts";
import { textSql } from "../text-sql.ts";
import type { Kind } from "../types.ts";

/** An expression that is already translated. */
export interface Operand {
  /** Stands for it in a rule's SQL. */
  readonly sql: Sql;
  readonly kind: Kind;
  /** DuckDB's. */
  readonly type: string;
  /** The text of a literal. */
  readonly constant?: string;
  /** Of a named argument. */
  readonly name?: string;
  /** If it is JSON, PostgreSQL may print it in a way of its own. */
  readonly isRespelled?: boolean;
  /** A numeric that has no digits beyond those of its DOUBLE, as one that was cast from a float. */
  readonly isComplete?: boolean;
}

/** `numeric` says that a DOUBLE result stands for a numeric. Undefined leaves the call as it is. */
export type Rewrite = Sql | { readonly numeric: Sql } | undefined;

/** A rule is given at least the operands that it `needs`. */
export type Operands = readonly [Operand, Operand, Operand, ...Operand[]];

export interface Call {
  /** The call itself, with its DISTINCT, ORDER BY, FILTER and OVER. */
  readonly self: Sql;
  /** The name that it was written with. */
  readonly written: string | undefined;
  readonly isInWhere: boolean;
  /** Set if its value is only compared with these literals. A call that is left as it is there keeps its pushdown. */
  readonly compared?: { readonly texts: readonly string[]; readonly isOrdered: boolean };
}

/** How a function or an operator of PostgreSQL is said in DuckDB's SQL. */
export interface Rule {
  /** The least and the most operands. */
  readonly needs: readonly [number, number];
  /** The types that string literals and parameters take, by position. */
  readonly takes?: readonly string[];
  /** DuckDB's name for `self`. */
  readonly renamed?: string;
  rewrite(operands: Operands, call: Call): Rewrite;
}

export type Rules = Readonly<Record<string, Rule>>;

export function rule(
  needs: number | Rule["needs"],
  rewrite: Rule["rewrite"],
  more?: Pick<Rule, "takes" | "renamed">,
): Rule {
  return { needs: typeof needs === "number" ? [needs, needs] : needs, rewrite, ...more };
}

export const ANY_NUMBER = [0, Number.POSITIVE_INFINITY] as const;

export function renamedTo(renamed: string, takes?: readonly string[]): Rule {
  return rule(ANY_NUMBER, (_, { self }) => self, { renamed, takes });
}

export function constantOf({ constant }: Operand, what: string): string {
  return constant ?? refuse(`${what} is supported only as a constant`);
}

export function failsIf(condition: Sql, message: string, value: Sql): Sql {
  return sql`CASE WHEN ${condition} THEN error(${text(message)}) ELSE ${value} END`;
}

/** Whether it is a numeric that a DOUBLE holds. */
export function isInexact({ kind, type }: Operand): boolean {
  return kind === "numeric" && type === "DOUBLE";
}

export function isText({ kind }: Operand): boolean {
  return kind === "text" || kind === "unknown" || kind === "null";
}

/** The digits that a float is sure of, which are those that PostgreSQL keeps when it makes one a numeric. */
export function digitsSql(value: Sql, type = "DOUBLE"): Sql {
  return type === "FLOAT" ? sql`printf('%.6g', ${value})` : sql`printf('%.15g', ${value})`;
}

/** Drops the noise of binary arithmetic, so that `29 / 100.0 * 100` is 29. */
export function denoised(value: Sql): Rewrite {
  return { numeric: sql`${digitsSql(value)}::DOUBLE` };
}

/** The text of JSON, unless PostgreSQL may have sorted, spaced or spelled it otherwise. */
export function spelledAlike(json: Sql, isRespelled: boolean | undefined): Sql {
  const differs = sql`regexp_matches(${json}, '(?s)^\s|\s$|^\{[^}]|^\[.*[\s,{\\eE]|^".*\\[u/]|^-0[.0]*$|^[\d.-]+[eE]')`;
  const problem =
    "The text of an object, an array or an exponent is not supported in a statement that uses jsonb or builds JSON. Keep it as JSON, or use json";
  return isRespelled ? failsIf(differs, problem, json) : json;
}

/** For a numeric that a DOUBLE holds, and that is about to be shown with exactly so many decimal places. */
export function sureTo(places: number, operand: Operand): Sql {
  if (!isInexact(operand) || operand.isComplete) return operand.sql;
  const problem =
    "More than 15 digits of a quotient or an average are not supported. Ask for fewer, or cast it to float8";
  return sql`invoke(lambda number: ${failsIf(sql`abs(number) >= ${text(`1e${15 - places}`)}::DOUBLE`, problem, sql`number`)}, ${operand.sql})`;
}

/** As the type's output function prints it. */
export function printed(operand: Operand): Sql {
  if (isText(operand)) return operand.sql;
  if (operand.kind === "json") {
    const json = operand.type === "JSON" ? operand.sql : sql`to_json(${operand.sql})`;
    return operand.isRespelled
      ? sql`invoke(lambda json: ${spelledAlike(sql`json`, true)}, ${json}::VARCHAR)`
      : sql`${json}::VARCHAR`;
  }
  if (!isInexact(operand)) return textSql(operand.sql, operand.type);
  return sql`rtrim(rtrim(${digitsSql(operand.sql)}::DECIMAL(38, 18)::VARCHAR, '0'), '.')`;
}

/** As a cast to text gives it. */
export function asText(operand: Operand): Sql {
  return operand.kind === "boolean" ? sql`${operand.sql}::VARCHAR` : printed(operand);
}
