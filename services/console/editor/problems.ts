import { readToken } from "../../esql/syntax/lexer.ts";
import { readParameters } from "../../esql/syntax/parameters.ts";
import { parse } from "../../esql/syntax/parse.ts";
import type { Scalar } from "../api/queries.ts";

export interface PlacedProblem {
  readonly from: number;
  readonly to: number;
  readonly message: string;
}

/** Finds the text that each `line L:C: …` of a reason is about. */
export function placeProblems(reason: string, query: string): PlacedProblem[] {
  const lines = query.split("\n");
  return [...reason.matchAll(/\bline (\d+):(\d+): (.*)$/gm)].flatMap(([, line, column, message = ""]) => {
    const text = lines[Number(line) - 1];
    if (text === undefined) return [];
    // A column counts characters, and an offset UTF-16 units.
    const before = [...lines.slice(0, Number(line) - 1), [...text].slice(0, Number(column) - 1).join("")];
    const from = before.join("\n").length;
    const quoted = [...message.matchAll(/\[([^\]]+)\]/g)].find(([, part = ""]) => query.startsWith(part, from))?.[1];
    const to = quoted ? from + quoted.length : readToken(query, from).end;
    return { from: to > from ? from : Math.max(from - 1, 0), to, message };
  });
}

/** Why the server would refuse to parse this ES|QL, if it would. */
export function syntaxProblem(query: string, parameters: ReadonlyMap<string, Scalar>): string | undefined {
  if (!query.trim()) return undefined;
  const exact = (value: Scalar): Scalar => (Number.isInteger(value) ? BigInt(value as number) : value);
  try {
    parse(query, readParameters([...parameters].map(([name, value]) => ({ [name]: exact(value) }))));
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}
