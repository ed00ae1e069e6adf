import { is, type Token } from "../../sql/syntax/tokens.ts";
import type { TokenCursor } from "./token-cursor.ts";

/** The types of each function's result and parameters. */
export const SESSION_FUNCTIONS = {
  set_config: ["text", "text", "text", "bool"],
  current_setting: ["text", "text"],
  pg_cancel_backend: ["bool", "int4"],
  pg_terminate_backend: ["bool", "int4"],
  pg_advisory_unlock_all: ["text"],
} as const;

/** A call that the connection answers itself, since it changes or reads the connection. */
export interface SessionCall {
  readonly name: keyof typeof SESSION_FUNCTIONS;
  readonly operands: readonly Token[];
  readonly alias: string;
}

/** Undefined unless the whole statement is a SELECT of such calls, with constants or parameters. */
export function readSessionCalls(cursor: TokenCursor): SessionCall[] | undefined {
  const calls: SessionCall[] = [];
  if (!cursor.accept("select")) return undefined;
  do {
    cursor.accept("pg_catalog", ".");
    const name = cursor.acceptOne(...Object.keys(SESSION_FUNCTIONS)) as SessionCall["name"] | undefined;
    if (!name || !is(cursor.peek(), "(")) return undefined;
    let operands = cursor.enclosed().filter((token) => !is(token, ","));
    // This is how Superset stops a query.
    if (is(operands[0], "pid") && cursor.accept("from", "pg_stat_activity", "where", "pid", "="))
      operands = [cursor.next()];
    const isPlain = (token: Token): boolean =>
      /^(?:string|number|parameter)$/.test(token.kind) || is(token, "true", "false");
    if (operands.length !== SESSION_FUNCTIONS[name].length - 1 || !operands.every(isPlain)) return undefined;
    calls.push({ name, operands, alias: cursor.accept("as") ? cursor.name() : name });
  } while (cursor.accept(","));
  return cursor.peek() ? undefined : calls;
}
