import {
  BIGINT,
  type DuckDBConnection,
  type DuckDBDataChunk,
  DuckDBScalarFunction,
  type DuckDBVector,
  VARCHAR,
} from "@duckdb/node-api";
import { type Sql, sql } from "../../connectors/contract/sql.ts";

export type Script = (values: readonly (string | null)[]) => string | null;

/** Hears one message per row, and answers whether it wants more. */
export type Listener = (message: string) => boolean;

export interface Registration {
  readonly call: Sql;
  remove(): void;
}

/**
 * Lets SQL call JavaScript. DuckDB's functions belong to the whole instance and cannot be dropped, so there are just
 * two, and their first argument says whose callback is meant.
 */
export class Callbacks {
  readonly #scripts = new Map<bigint, Script>();
  readonly #listeners = new Map<bigint, Listener>();
  #lastId = 0n;

  constructor(connection: DuckDBConnection) {
    const traits = {
      parameterTypes: [BIGINT],
      varArgsType: VARCHAR,
      returnType: VARCHAR,
      specialHandling: true,
      volatile: true,
    };
    connection.registerScalarFunction(
      DuckDBScalarFunction.create({
        ...traits,
        name: "sluice_script",
        mainFunction: (_info, input, output) => this.#runScript(input, output),
      }),
    );
    connection.registerScalarFunction(
      DuckDBScalarFunction.create({
        ...traits,
        name: "sluice_report",
        mainFunction: (_info, input, output) => this.#report(input, output),
      }),
    );
  }

  /** A VARCHAR expression. */
  script(script: Script, operands: readonly Sql[]): Registration {
    const id = ++this.#lastId;
    this.#scripts.set(id, script);
    return {
      call: sql`sluice_script(${[sql`${id}`, ...operands]})`,
      remove: () => this.#scripts.delete(id),
    };
  }

  /** A VARCHAR that is always NULL, and tells `listener` of each row that reaches it. */
  report(listener: Listener, message: Sql): Registration {
    const id = ++this.#lastId;
    this.#listeners.set(id, listener);
    return { call: sql`sluice_report(${id}, ${message})`, remove: () => this.#listeners.delete(id) };
  }

  #runScript(input: DuckDBDataChunk, output: DuckDBVector): void {
    const { rowCount, columnCount } = input;
    if (rowCount === 0) return;
    const script = this.#scripts.get(input.getColumnVector(0).getItem(0) as bigint);
    if (!script) throw new Error("The query has ended");
    const operands = Array.from({ length: columnCount - 1 }, (_, at) => input.getColumnVector(at + 1));
    for (let row = 0; row < rowCount; row++) {
      output.setItem(row, script(operands.map((operand) => operand.getItem(row) as string | null)));
    }
    output.flush();
  }

  #report(input: DuckDBDataChunk, output: DuckDBVector): void {
    const { rowCount } = input;
    if (rowCount === 0) return;
    const listener = this.#listeners.get(input.getColumnVector(0).getItem(0) as bigint);
    const messages = input.getColumnVector(1);
    for (let row = 0; row < rowCount; row++) {
      if (!listener?.(String(messages.getItem(row)))) break;
    }
    for (let row = 0; row < rowCount; row++) output.setItem(row, null);
    output.flush();
  }
}
