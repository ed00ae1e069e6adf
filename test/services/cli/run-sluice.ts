import { EventEmitter } from "node:events";
import { PassThrough, Writable } from "node:stream";
import { run } from "../../../services/cli/program.ts";

interface Options {
  /** Without it, standard input stays open. */
  readonly input?: string;
  /** The terminal's width. Without it, the streams are pipes. */
  readonly columns?: number;
  readonly env?: Record<string, string>;
}

/** Starts the `sluice` command in this process. */
export function startCommand(args: string[], { input, columns, env }: Options = {}) {
  const isTTY = columns !== undefined;
  const output = () => {
    const chunks: Buffer[] = [];
    const stream = new Writable({
      write(chunk, _encoding, done) {
        chunks.push(chunk);
        done();
      },
    });
    return Object.assign(stream, { isTTY, columns, bytes: () => Buffer.concat(chunks) });
  };
  const terminal = Object.assign(new EventEmitter(), {
    stdin: Object.assign(new PassThrough(), { isTTY }),
    stdout: output(),
    stderr: output(),
    env: { NO_COLOR: "1", SLUICE_HISTORY: "", ...env },
  });
  if (input !== undefined) terminal.stdin.end(input);
  const printed = () => ({ stdout: String(terminal.stdout.bytes()), stderr: String(terminal.stderr.bytes()) });
  return { terminal, printed, done: run(args, terminal).then((status) => ({ status, ...printed() })) };
}

export function runSluice(args: string[], options?: Options) {
  return startCommand(args, options).done;
}
