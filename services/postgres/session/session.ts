import { typeNamed } from "../../sql/postgres/types.ts";
import { PostgresError, STATE } from "../errors.ts";
import type { Host } from "../host.ts";
import { COPY_SIGNATURE, copyLines, sizedCells } from "../rows/row-writers.ts";
import { fieldOf, listedRows, type Rows, type RowWriter } from "../rows/rows.ts";
import type { Channel } from "../wire/channel.ts";
import type { Field } from "../wire/output.ts";
import type { Asker } from "./asker.ts";
import type { Command } from "./commands.ts";
import { type Description, Portal, type Statement, textValue } from "./portal.ts";
import { Queries } from "./queries.ts";
import { Registry } from "./registry.ts";
import { SESSION_FUNCTIONS, type SessionCall } from "./session-calls.ts";
import { Transaction } from "./transaction.ts";
import { shownName } from "./variables.ts";

/** Output is sent on whenever it has grown to this. */
export const FLUSH_BYTES = 64 * 1024;
const ALL = Number.POSITIVE_INFINITY;
const TEXT = typeNamed("text");

type Of<Kind extends Command["kind"]> = Command & { readonly kind: Kind };

/** One connection's statements, portals and transaction, and what each command does with them. */
export class Session {
  readonly statements = new Registry<Statement>({
    noun: "prepared statement",
    most: 10_000,
    missing: STATE.noStatement,
    duplicate: STATE.duplicateStatement,
  });
  readonly portals = new Registry<Portal>({
    noun: "cursor",
    most: 100,
    missing: STATE.noCursor,
    duplicate: STATE.duplicateCursor,
  });
  readonly transaction: Transaction;
  readonly #host: Host;
  readonly #channel: Channel;
  readonly #asker: Asker;
  readonly #queries: Queries;

  constructor(host: Host, channel: Channel, asker: Asker) {
    this.#host = host;
    this.#channel = channel;
    this.#asker = asker;
    this.#queries = new Queries(host, asker);
    this.transaction = new Transaction(asker.variables);
  }

  /** In a block that has failed, only what ends the failure may run. */
  checkAllowed({ kind }: Command): void {
    if (kind !== "commit" && kind !== "rollback" && kind !== "rollbackTo" && kind !== "empty")
      this.transaction.checkUsable();
  }

  endTransaction(commits: boolean): void {
    this.transaction.end(commits);
    this.portals.removeAll((portal) => {
      if (commits && portal.hold) portal.hold = "granted";
      return portal.hold !== "granted";
    });
  }

  /** Reads no rows, and changes nothing. */
  async describe({ command, oids }: Statement): Promise<Description> {
    if (command.kind === "query") return this.#queries.describe(command, oids);
    if (command.kind === "declare")
      return { oids: (await this.#queries.describe(command.query, oids)).oids, fields: undefined };
    const taken = (command.kind === "calls" ? command.calls : []).flatMap(({ name, operands }) =>
      operands.map(({ value }, at) => ({ value, type: typeNamed(SESSION_FUNCTIONS[name][at + 1] as string) })),
    );
    const found = oids.map((oid, at) => oid || (taken.find(({ value }) => value === `$${at + 1}`)?.type ?? TEXT).oid);
    return { oids: found, fields: this.#fieldsOf(command) };
  }

  /** A query runs here, since only that tells its columns for certain. */
  async describePortal(portal: Portal): Promise<readonly Field[] | undefined> {
    const { command } = portal.statement;
    return command.kind === "query" ? (await this.#open(portal)).fields : this.#fieldsOf(command);
  }

  /** The formats in which the simple protocol gives a portal's rows. */
  ownFormats(command: Command): readonly number[] {
    return (command.kind === "fetch" && this.portals.find(command.name)?.formats) || [];
  }

  /** Sends at most `most` rows, and then how the command ended. */
  async execute(portal: Portal, most = ALL): Promise<void> {
    const { output } = this.#channel;
    const { command } = portal.statement;
    if (command.kind === "empty") return void output.signal("I");
    if (command.kind !== "query" && command.kind !== "calls" && command.kind !== "show" && command.kind !== "fetch")
      return output.complete(await this.#perform(command, portal));
    const rows = await this.#open(portal);
    const count = await this.#send(rows, sizedCells(output, rows, portal.formats), most);
    if (count === most) output.signal("s");
    else
      output.complete(command.kind === "show" ? "SHOW" : `${command.kind === "fetch" ? "FETCH" : "SELECT"} ${count}`);
  }

  #fieldsOf(command: Command): readonly Field[] | undefined {
    if (command.kind === "calls")
      return command.calls.map(({ name, alias }) => fieldOf(alias, typeNamed(SESSION_FUNCTIONS[name][0])));
    if (command.kind === "fetch") return this.portals.find(command.name)?.rows?.fields;
    if (command.kind !== "show") return undefined;
    return (command.name === undefined ? ["name", "setting"] : [shownName(command.name)]).map((name) =>
      fieldOf(name, TEXT),
    );
  }

  async #open(portal: Portal): Promise<Rows> {
    portal.rows ??= await this.#rowsOf(portal);
    return portal.rows;
  }

  async #rowsOf(portal: Portal): Promise<Rows> {
    const { command } = portal.statement;
    const { variables } = this.#asker;
    const fields = this.#fieldsOf(command) ?? [];
    switch (command.kind) {
      case "query":
        return this.#queries.run(command, portal);
      case "calls":
        return listedRows(fields, [command.calls.map((call) => this.#call(call, portal))]);
      case "show":
        return listedRows(fields, command.name === undefined ? variables.all() : [[variables.get(command.name)]]);
      case "fetch":
        return firstOf(await this.#cursor(command.name), command.count);
      default:
        throw new PostgresError(STATE.notSupported, "This portal gives no rows");
    }
  }

  #cursor(name: string): Promise<Rows> {
    const portal = this.portals.get(name);
    // A FETCH that is itself a portal could be told to fetch from itself.
    if (portal.statement.command.kind === "fetch") throw new PostgresError(STATE.noCursor, `"${name}" is not a cursor`);
    return this.#open(portal);
  }

  async #send(rows: Rows, write: RowWriter, most: number): Promise<number> {
    let count = 0;
    while (count < most) {
      this.#asker.signal.throwIfAborted();
      const more = await rows.next(write, most - count);
      if (more === 0) break;
      count += more;
      if (this.#channel.output.length >= FLUSH_BYTES) await this.#channel.flush(true);
    }
    return count;
  }

  /** Gives the command's tag. */
  async #perform(command: Exclude<Command, Of<"query" | "calls">>, portal: Portal): Promise<string> {
    const { transaction, portals, statements } = this;
    const { variables } = this.#asker;
    switch (command.kind) {
      case "begin":
        if (transaction.status === "T") this.#asker.warn("there is already a transaction in progress");
        transaction.status = "T";
        return command.tag;
      case "commit":
      case "rollback": {
        if (transaction.status === "I") this.#asker.warn("there is no transaction in progress");
        const commits = command.kind === "commit" && transaction.status !== "E";
        this.endTransaction(commits);
        if (command.chains) transaction.status = "T";
        return commits ? "COMMIT" : "ROLLBACK";
      }
      case "savepoint":
        transaction.save(command.name);
        return "SAVEPOINT";
      case "release":
        transaction.release(command.name);
        return "RELEASE";
      case "rollbackTo":
        transaction.rollBackTo(command.name);
        return "ROLLBACK";
      case "set":
        if (command.name === undefined) variables.resetAll();
        else variables.set(command.name, command.value, command.isLocal);
        return command.tag;
      case "discard":
        if (transaction.status !== "I")
          throw new PostgresError(STATE.inTransaction, "DISCARD ALL cannot run inside a transaction block");
        variables.resetAll();
        statements.removeAll();
        portals.removeAll();
        return "DISCARD ALL";
      case "deallocate":
      case "close": {
        const [registry, tag] = command.kind === "close" ? [portals, "CLOSE CURSOR"] : [statements, "DEALLOCATE"];
        if (command.name === undefined) registry.removeAll();
        else if (registry.get(command.name)) registry.remove(command.name);
        return command.name === undefined ? `${tag} ALL` : tag;
      }
      case "declare":
        return this.#declare(command, portal);
      case "move":
        return `MOVE ${await this.#send(await this.#cursor(command.name), () => undefined, command.count)}`;
      case "copy":
        return `COPY ${await this.#copy(command, portal)}`;
      case "refused":
        throw command.error;
      default:
        return "tag" in command ? command.tag : "";
    }
  }

  async #declare({ name, query, isHeld, isBinary }: Of<"declare">, { statement, values }: Portal): Promise<string> {
    if (!isHeld) this.transaction.checkBlock("DECLARE CURSOR");
    const cursor = new Portal(
      { command: query, bytes: statement.bytes, oids: statement.oids },
      values,
      isBinary ? [1] : [],
    );
    cursor.hold = isHeld ? "asked" : undefined;
    this.portals.add(name, cursor);
    await this.#open(cursor).catch((error) => {
      this.portals.remove(name);
      throw error;
    });
    return "DECLARE CURSOR";
  }

  async #copy({ query, options }: Of<"copy">, { values }: Portal): Promise<number> {
    const { output } = this.#channel;
    const format = Number(options.format === "binary");
    const rows = await this.#queries.run(query, new Portal({ command: query, bytes: 0, oids: [] }, values, [format]));
    try {
      const write = format
        ? sizedCells(output, rows, [format], "d", COPY_SIGNATURE)
        : copyLines(output, rows.fields, options);
      output.begin("H").byte(format).int16(rows.fields.length);
      for (const _ of rows.fields) output.int16(format);
      output.end();
      const header = options.header ? [rows.fields.map(({ name }) => name)] : [];
      await listedRows(rows.fields, header).next(copyLines(output, rows.fields, { ...options, quotesAll: false }), 1);
      const count = await this.#send(rows, write, ALL);
      if (format)
        output
          .begin("d")
          .raw(COPY_SIGNATURE.subarray(0, count === 0 ? undefined : 0))
          .int16(-1)
          .end();
      output.signal("c");
      return count;
    } finally {
      rows.close();
    }
  }

  #call({ name, operands }: SessionCall, { values }: Portal): string | null {
    const { variables, caller } = this.#asker;
    const [first, second, third] = operands.map(({ kind, value }) => {
      if (kind !== "parameter") return value;
      const bound = values[Number(value.slice(1)) - 1];
      if (!bound) throw new PostgresError("42P02", `there is no parameter ${value}`);
      return textValue(bound) ?? undefined;
    });
    if (name === "pg_advisory_unlock_all") return "";
    if (first === undefined) return null;
    if (name === "set_config") variables.set(first.toLowerCase(), second, /^(?:t|true|on|1)$/i.test(third ?? ""));
    if (name === "set_config" || name === "current_setting") return variables.get(first.toLowerCase());
    return this.#host.stop(Number(first), caller, name === "pg_cancel_backend" ? "cancel" : "terminate") ? "t" : "f";
  }
}

/** Closing it leaves `rows` open. */
function firstOf(rows: Rows, count: number): Rows {
  let left = count;
  async function next(write: RowWriter, most: number): Promise<number> {
    const taken = left > 0 ? await rows.next(write, Math.min(most, left)) : 0;
    left -= taken;
    return taken;
  }
  return { fields: rows.fields, formats: rows.formats, next, close: () => undefined };
}
