import type { Readable, Writable } from "node:stream";
import { styleText } from "node:util";
import type { Environment } from "../../config/references.ts";

export type Output = Writable & { readonly isTTY?: boolean; readonly columns?: number };

/** What a command needs of `process`. */
export interface Terminal {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: Output;
  readonly stderr: Output;
  readonly env: Environment;
  on(signal: NodeJS.Signals, listener: () => void): unknown;
  off(signal: NodeJS.Signals, listener: () => void): unknown;
}

export type Paint = (style: "bold" | "dim" | "red" | "yellow", text: string) => string;

/** Whether the cursor can be moved and text coloured. */
export function isCapable(output: Output, env: Environment): boolean {
  return output.isTTY === true && env.TERM !== "dumb";
}

export function painter(output: Output, env: Environment): Paint {
  if (!isCapable(output, env) || env.NO_COLOR) return (_style, text) => text;
  return (style, text) => styleText(style, text, { validateStream: false });
}

/** Waits for a slow reader, and fails if it has gone. */
export function write(output: Writable, data: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => output.write(data, (error) => (error ? reject(error) : resolve())));
}
