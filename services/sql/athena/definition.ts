import type { Json } from "../../../connectors/contract/json.ts";
import type { Sql } from "../../../connectors/contract/sql.ts";

/** One entry gives the translation, the row in the docs and the tests of a function. */
export interface AthenaFunction {
  readonly name: string;
  readonly aliases?: readonly string[];
  /** A name that ends in `?` is optional, and one that starts with `x ->` is a lambda. */
  readonly parameters: readonly string[];
  readonly summary: string;
  /** Trino gives the same. */
  readonly examples: readonly (readonly [call: string, result: Json])[];
  /** The position of the argument whose type `toSql` needs. */
  readonly typeAt?: number;
  /** A column that is its first argument is read as a list. */
  readonly takesList?: boolean;
  /** The first aggregate of its SQL takes over the call's DISTINCT, FILTER, ORDER BY and OVER. */
  readonly isAggregate?: boolean;
  /** Set where the request's time zone must keep out of its SQL. It says what the zone does around it, if anything. */
  clock?(call: Call): ClockUse | undefined;
  /** Undefined leaves the call to DuckDB. With a lambda or an aggregate, no argument may stand in it twice. */
  toSql(operands: Operands, call: Call): Sql | undefined;
}

/** It `reads` the clock of its first argument, `gives` a clock, or `keeps` to one that is written in the call. */
export type ClockUse = "reads" | "gives" | "keeps";

/** Those past the last one that is written are undefined. */
export type Operands = readonly [Sql, Sql, Sql, Sql];

export interface Call {
  /** Of the argument at `typeAt`, as DuckDB prints it. */
  readonly type: string;
  /** Of its arguments. */
  readonly count: number;
  /** The request's. Undefined for UTC. */
  readonly zone: string | undefined;
  /** The string that is written at this position, if one is. */
  literal(at: number): string | undefined;
  /** The same, where nothing else will do. */
  constant(at: number): string;
}

export function usageOf({ parameters }: AthenaFunction): string {
  return parameters.map((each) => each.replace(/(.*)\?$/, "[$1]")).join(", ");
}

/** What is wrong with a call, which is told at its place. */
export class Objection extends Error {}
