import { FACT_NAMES } from "../../sql/postgres/dialect.ts";
import { is, isName, type Token, tokensOf } from "../../sql/syntax/tokens.ts";
import { type CatalogNeeds, catalogNeeds } from "../catalog/needs.ts";
import { type Place, PostgresError, STATE } from "../errors.ts";
import type { CopyOptions } from "../rows/row-writers.ts";
import { readCopyOptions } from "./copy-options.ts";
import { readSessionCalls, type SessionCall } from "./session-calls.ts";
import { TokenCursor } from "./token-cursor.ts";

/** A statement for the engine, or for the catalog if it has `needs`. */
export interface Query extends Place {
  readonly kind: "query";
  readonly text: string;
  readonly needs?: CatalogNeeds;
  readonly isExplained?: boolean;
  /** Whether it may ask for such as `current_user`. Otherwise connections can share its run. */
  readonly usesFacts: boolean;
}

/** A name that is undefined stands for ALL. */
export type Command =
  | Query
  | { readonly kind: "calls"; readonly calls: readonly SessionCall[] }
  | { readonly kind: "show" | "deallocate" | "close"; readonly name: string | undefined }
  | {
      readonly kind: "set";
      readonly name: string | undefined;
      readonly value?: string;
      readonly isLocal?: boolean;
      readonly tag: string;
    }
  | { readonly kind: "begin" | "nothing"; readonly tag: string }
  | { readonly kind: "commit" | "rollback"; readonly chains: boolean }
  | { readonly kind: "savepoint" | "release" | "rollbackTo"; readonly name: string }
  | {
      readonly kind: "declare";
      readonly name: string;
      readonly query: Query;
      readonly isHeld: boolean;
      readonly isBinary: boolean;
    }
  | { readonly kind: "fetch" | "move"; readonly name: string; readonly count: number }
  | { readonly kind: "copy"; readonly query: Query; readonly options: CopyOptions }
  | { readonly kind: "discard" | "empty" }
  | { readonly kind: "refused"; readonly error: PostgresError };

export interface ReadCommand {
  readonly command: Command;
  /** The greatest `$n` in it. */
  readonly parameterCount: number;
}

const STARTS_A_QUERY = ["select", "with", "values", "table", "(", "from", "describe", "summarize"];
const WRITES = new Set(
  "insert update delete merge create alter drop truncate grant revoke comment refresh reindex vacuum analyze cluster lock import reassign security".split(
    " ",
  ),
);
const OTHERS = new Set("prepare execute listen notify call do load checkpoint".split(" "));
const SPELLED_OUT: readonly [string[], string][] = [
  [["time", "zone"], "timezone"],
  [["transaction", "isolation", "level"], "transaction_isolation"],
  [["session", "authorization"], "session_authorization"],
];

/** The statements in a text. One that is refused says so only in its turn. */
export function readCommands(source: string): ReadCommand[] {
  const statements: Token[][] = [[]];
  for (const token of tokensOf(source)) is(token, ";") ? statements.push([]) : statements.at(-1)?.push(token);
  return statements
    .filter(({ length }) => length > 0)
    .map((tokens) => {
      const parameterCount = tokens.reduce(
        (most, { kind, value }) => (kind === "parameter" ? Math.max(most, Number(value.slice(1))) : most),
        0,
      );
      try {
        return { command: readCommand(new TokenCursor(source, tokens)), parameterCount };
      } catch (error) {
        if (!(error instanceof PostgresError) || error.code === STATE.syntax) throw error;
        return { command: { kind: "refused", error }, parameterCount };
      }
    });
}

function readCommand(cursor: TokenCursor): Command {
  const first = cursor.peek() as Token;
  if (is(first, ...STARTS_A_QUERY)) {
    const tokens = cursor.rest();
    const calls = readSessionCalls(new TokenCursor(cursor.source, tokens));
    return calls ? { kind: "calls", calls } : readQuery(cursor.source, tokens);
  }
  if (first.kind === "word" && WRITES.has(first.value)) throw readOnly(first.value.toUpperCase());
  if (first.kind === "word" && OTHERS.has(first.value))
    throw cursor.error(STATE.notSupported, `${first.value.toUpperCase()} is not supported`);
  const read = (first.kind === "word" && READERS.get(first.value)) || cursor.fail();
  cursor.next();
  return cursor.end(read(cursor));
}

function readQuery(source: string, tokens: readonly Token[]): Query {
  const cursor = new TokenCursor(source, tokens);
  const [first = cursor.fail(), last = first] = [tokens[0], tokens.at(-1)];
  if (!is(first, ...STARTS_A_QUERY))
    throw WRITES.has(first.value) ? readOnly(first.value.toUpperCase()) : cursor.fail();
  for (const [at, token] of tokens.entries()) {
    if (is(token, "into") && !is(tokens[at - 1], "as", ".")) throw readOnly("SELECT INTO");
    if (is(token, "for") && is(tokens[at + 1], "update", "share")) throw readOnly("SELECT FOR UPDATE");
  }
  return {
    kind: "query",
    source,
    offset: first.start,
    text: source.slice(first.start, last.end),
    needs: catalogNeeds(tokens),
    usesFacts: tokens.some((token) => isName(token) && FACT_NAMES.has(token.value)),
  };
}

function readOnly(what: string): PostgresError {
  return new PostgresError(STATE.readOnly, `cannot execute ${what}: Sluice only reads`);
}

/** Each statement sees its sources as they are when it starts, which is READ COMMITTED. */
export function checkIsolation(level: string): void {
  if (/^read (?:un)?committed$/i.test(level)) return;
  throw new PostgresError(
    STATE.notSupported,
    `The isolation level ${level.toUpperCase()} is not supported. Use READ COMMITTED`,
  );
}

function readModes(cursor: TokenCursor): void {
  while (cursor.peek()) {
    if (cursor.accept("isolation", "level"))
      checkIsolation(cursor.acceptOne("serializable") ?? `${cursor.name()} ${cursor.name()}`);
    else if (
      !["read only", "read write", "not deferrable", "deferrable", ","].some((mode) =>
        cursor.accept(...mode.split(" ")),
      )
    )
      cursor.fail();
  }
}

function readBegin(cursor: TokenCursor, tag: string): Command {
  cursor.acceptOne("work", "transaction");
  readModes(cursor);
  return { kind: "begin", tag };
}

function readEnding(cursor: TokenCursor, kind: "commit" | "rollback"): Command {
  cursor.acceptOne("work", "transaction");
  if (kind === "rollback" && cursor.accept("to")) return { kind: "rollbackTo", name: savepointName(cursor) };
  return { kind, chains: !cursor.accept("and", "no", "chain") && cursor.accept("and", "chain") };
}

function savepointName(cursor: TokenCursor): string {
  if (cursor.peek(1)) cursor.accept("savepoint");
  return cursor.name();
}

function nameOrAll(cursor: TokenCursor): string | undefined {
  return cursor.accept("all") ? undefined : cursor.name();
}

function variableName(cursor: TokenCursor): string | undefined {
  let name = SPELLED_OUT.find(([words]) => cursor.accept(...words))?.[1] ?? nameOrAll(cursor);
  while (cursor.accept(".")) name += `.${cursor.name()}`;
  return name?.toLowerCase();
}

function readSet(cursor: TokenCursor): Command {
  if (cursor.accept("transaction") || cursor.accept("session", "characteristics", "as", "transaction")) {
    readModes(cursor);
    return { kind: "nothing", tag: "SET" };
  }
  const isLocal = !is(cursor.peek(1), "authorization") && cursor.acceptOne("local", "session") === "local";
  const alias = cursor.accept("names") ? "client_encoding" : cursor.accept("schema") ? "search_path" : undefined;
  const name = alias ?? variableName(cursor) ?? cursor.fail();
  cursor.acceptOne("to", "=");
  if (cursor.acceptOne("default", "local")) return { kind: "set", name, isLocal, tag: "SET" };
  const items: string[] = [];
  do {
    const sign = cursor.acceptOne("-", "+") ?? "";
    const { value } = cursor.next();
    items.push(name === "search_path" && !/^[a-z_]\w*$/.test(value) ? `"${value}"` : sign + value);
  } while (cursor.accept(","));
  return { kind: "set", name, value: items.join(", "), isLocal, tag: "SET" };
}

function readDeclare(cursor: TokenCursor): Command {
  const name = cursor.name();
  let isBinary = false;
  while (!cursor.accept("cursor")) {
    const option = cursor.acceptOne("binary", "asensitive", "insensitive", "no", "scroll") ?? cursor.fail();
    isBinary ||= option === "binary";
  }
  const isHeld = !cursor.accept("without", "hold") && cursor.accept("with", "hold");
  cursor.expect("for");
  const tokens = cursor.rest();
  const endsReadOnly = ["for", "read", "only"].every((word, at) => is(tokens.at(at - 3), word));
  return {
    kind: "declare",
    name,
    isHeld,
    isBinary,
    query: readQuery(cursor.source, endsReadOnly ? tokens.slice(0, -3) : tokens),
  };
}

function readFetch(cursor: TokenCursor, kind: "fetch" | "move"): Command {
  if (cursor.peek(1)) cursor.acceptOne("next", "forward");
  const count = cursor.accept("all")
    ? Number.POSITIVE_INFINITY
    : cursor.peek()?.kind === "number"
      ? Number(cursor.next().value)
      : 1;
  if (
    count === 0 ||
    (cursor.peek(1) && is(cursor.peek(), "prior", "first", "last", "absolute", "relative", "backward", "-"))
  )
    throw cursor.error(STATE.notSupported, "A cursor can only move forward");
  if (count !== Math.floor(count)) cursor.fail();
  cursor.acceptOne("from", "in");
  return { kind, count, name: cursor.name() };
}

function readCopy(cursor: TokenCursor): Command {
  const { source } = cursor;
  const written = (tokens: readonly Token[]): string => source.slice(tokens[0]?.start, tokens.at(-1)?.end);
  let query: Query;
  if (is(cursor.peek(), "(")) query = readQuery(source, cursor.enclosed());
  else {
    const table = [cursor.next()];
    while (cursor.accept(".")) table.push(cursor.next());
    const columns = is(cursor.peek(), "(") ? cursor.enclosed() : [];
    const text = `SELECT ${columns.length > 0 ? written(columns) : "*"} FROM ${written(table)}`;
    query = { ...readQuery(text, tokensOf(text)), source: "" };
  }
  if (cursor.accept("from")) throw readOnly("COPY FROM");
  cursor.expect("to");
  if (!cursor.accept("stdout"))
    throw cursor.error(STATE.readOnly, "COPY can only write to STDOUT. In psql, use \\copy");
  return { kind: "copy", query, options: readCopyOptions(cursor) };
}

function readExplain(cursor: TokenCursor): Command {
  const query = is(cursor.peek(), "select", "with", "values", "table", "from")
    ? readQuery(cursor.source, cursor.rest())
    : undefined;
  if (!query || query.needs)
    throw cursor.error(STATE.notSupported, "EXPLAIN is supported only for a query of data, without options");
  return { ...query, isExplained: true };
}

const READERS = new Map<string, (cursor: TokenCursor) => Command>(
  Object.entries({
    begin: (cursor) => readBegin(cursor, "BEGIN"),
    start: (cursor) => readBegin(cursor, "START TRANSACTION"),
    commit: (cursor) => readEnding(cursor, "commit"),
    end: (cursor) => readEnding(cursor, "commit"),
    rollback: (cursor) => readEnding(cursor, "rollback"),
    abort: (cursor) => readEnding(cursor, "rollback"),
    savepoint: (cursor) => ({ kind: "savepoint", name: cursor.name() }),
    release: (cursor) => ({ kind: "release", name: savepointName(cursor) }),
    set: readSet,
    reset: (cursor) => ({ kind: "set", name: variableName(cursor), tag: "RESET" }),
    show: (cursor) =>
      cursor.accept("tables")
        ? { ...readQuery("FROM (SHOW TABLES)", tokensOf("FROM (SHOW TABLES)")), source: "" }
        : { kind: "show", name: variableName(cursor) },
    discard: (cursor) =>
      cursor.accept("all") ? { kind: "discard" } : { kind: "nothing", tag: `DISCARD ${cursor.name().toUpperCase()}` },
    deallocate(cursor) {
      if (cursor.peek(1)) cursor.accept("prepare");
      return { kind: "deallocate", name: nameOrAll(cursor) };
    },
    unlisten(cursor) {
      cursor.next();
      return { kind: "nothing", tag: "UNLISTEN" };
    },
    declare: readDeclare,
    fetch: (cursor) => readFetch(cursor, "fetch"),
    move: (cursor) => readFetch(cursor, "move"),
    close: (cursor) => ({ kind: "close", name: nameOrAll(cursor) }),
    copy: readCopy,
    explain: readExplain,
  } satisfies Record<string, (cursor: TokenCursor) => Command>),
);
