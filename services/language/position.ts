import { SluiceError } from "../../connectors/contract/errors.ts";

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** Both count from 1. A column counts characters, so an emoji is one. */
export function positionOf(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: [...(lines.at(-1) ?? "")].length + 1 };
}

export function syntaxError(text: string, offset: number, problem: string): SluiceError {
  const { line, column } = positionOf(text, offset);
  return new SluiceError("parsing_exception", `line ${line}:${column}: ${problem}`);
}
