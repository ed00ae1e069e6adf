import type { Socket } from "node:net";
import { type SecureContext, TLSSocket } from "node:tls";
import { FatalError, STATE } from "../errors.ts";
import { MessageReader, type RawMessage } from "./message-reader.ts";
import { Output } from "./output.ts";

/** So much may come ahead of the message in hand. Reading on is how a client that has gone is noticed. */
const READ_AHEAD = 64 * 1024;
/** Milliseconds for the last message to leave. */
const LAST_WORDS = 1000;

/** A socket as messages, with back-pressure in both directions. */
export class Channel {
  readonly output = new Output();
  readonly #reader = new MessageReader();
  readonly #closing = new AbortController();
  readonly #stallTime: number;
  #socket: Socket;
  #wake: (() => void) | undefined;

  /** A client that takes no byte for `stallTime` is cut off. 0 is no limit. */
  constructor(socket: Socket, stallTime: number) {
    this.#socket = socket;
    this.#stallTime = stallTime;
    this.#attach();
  }

  /** Aborted once the client has gone, or was sent away. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  /** Undefined once the channel is closed. `onGrowth` hears how many bytes of an unfinished message are held. */
  async read(
    hasType: boolean,
    longest: number,
    limit: string,
    onGrowth?: (bytes: number) => void,
  ): Promise<RawMessage | undefined> {
    while (!this.signal.aborted) {
      const message = this.#reader.next(hasType, longest, limit);
      if (message) return message;
      onGrowth?.(this.#reader.length);
      this.#socket.resume();
      await this.#change();
    }
    return undefined;
  }

  /** Ends when the socket has room for more. */
  async flush(isMoreComing = false): Promise<void> {
    if (this.output.length === 0) return;
    const bytes = this.output.take();
    await this.#write(bytes);
    if (isMoreComing && !this.signal.aborted && this.#socket.writableLength === 0) this.output.reuse(bytes);
  }

  async #write(bytes: Buffer): Promise<void> {
    if (this.signal.aborted || this.#socket.write(bytes)) return;
    // The socket's timer starts again whenever some of a write has left.
    this.#socket.setTimeout(this.#stallTime);
    while (this.#socket.writableNeedDrain && !this.signal.aborted) await this.#change();
    this.#socket.setTimeout(0);
  }

  secure(secureContext: SecureContext): void {
    // Bytes that came in the clear must not pass for encrypted ones.
    if (this.#reader.length > 0)
      throw new FatalError(STATE.protocolViolation, "received unencrypted data after SSL request");
    this.#socket.removeAllListeners("data").write("S");
    this.#socket = new TLSSocket(this.#socket, { isServer: true, secureContext });
    this.#attach();
  }

  /** Sends what is left, with `reason` as the last message. */
  close(reason?: FatalError): void {
    if (this.signal.aborted) return;
    if (reason) this.output.report("FATAL", reason);
    this.#ended();
    // Closing with input unread would reset the connection, and the client could lose the message.
    this.#socket.end(this.output.take()).resume();
    const cutOff = setTimeout(() => this.#socket.destroy(), LAST_WORDS).unref();
    this.#socket.once("close", () => clearTimeout(cutOff));
  }

  #attach(): void {
    const socket = this.#socket;
    socket.on("data", (chunk: Buffer) => {
      if (this.signal.aborted) return;
      this.#reader.push(chunk);
      if (this.#reader.length > this.#reader.wanted + READ_AHEAD) socket.pause();
      this.#wake?.();
    });
    socket.on("drain", () => this.#wake?.());
    socket.on("timeout", () => socket.destroy());
    socket.on("error", () => socket.destroy());
    socket.on("close", () => this.#ended());
  }

  #ended(): void {
    this.#closing.abort();
    this.#wake?.();
  }

  #change(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}
