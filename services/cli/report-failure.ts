import { ConfigError } from "../../config/config-error.ts";
import { type ErrorType, SluiceError } from "../../connectors/contract/errors.ts";
import { harmlessLines } from "./harmless-text.ts";
import { Interruption } from "./interruption.ts";
import { painter, type Terminal } from "./terminal.ts";

export const EXIT = { done: 0, refused: 1, misused: 2, unavailable: 3, failed: 4 } as const;

const EXIT_OF_TYPE: Partial<Record<ErrorType, number>> = {
  unavailable_exception: EXIT.unavailable,
  external_unavailable_exception: EXIT.unavailable,
  external_client_exception: EXIT.failed,
  external_server_exception: EXIT.failed,
  circuit_breaking_exception: EXIT.failed,
  task_cancelled_exception: EXIT.failed,
};

/** Prints the failure, and gives the exit status for it. Only a bug in Sluice shows a stack. */
export function reportFailure(error: unknown, { stderr, env }: Terminal): number {
  const { code, syscall, message, stack } = error as NodeJS.ErrnoException;
  const report = (text: string, status: number): number => {
    stderr.write(`${painter(stderr, env)("red", "Error:")} ${harmlessLines(text)}\n`);
    return status;
  };
  // The reader, such as `head`, has all it wants.
  if (code === "EPIPE") return EXIT.done;
  if (error instanceof Interruption) {
    if (stderr.isTTY) stderr.write(`${message}\n`);
    return error.status;
  }
  if (error instanceof ConfigError) return report(message, EXIT.misused);
  if (error instanceof SluiceError) return report(message, EXIT_OF_TYPE[error.type] ?? EXIT.refused);
  return report(syscall ? message : (stack ?? String(error)), EXIT.failed);
}
