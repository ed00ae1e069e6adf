import type { UnsupportedCommand } from "./ast.ts";
import type { Cursor } from "./cursor.ts";

/** Passes over the rest of a command, up to the pipe or parenthesis that ends it. */
export function skipUnsupportedCommand(cursor: Cursor, start: number, name: string): UnsupportedCommand {
  let open = 0;
  while (cursor.peek().kind !== "end" && (open > 0 || (cursor.key !== "|" && cursor.key !== ")"))) {
    open += Number(cursor.key === "(") - Number(cursor.key === ")");
    const token = cursor.peek();
    // PromQL has single-quoted strings, and they may hold a pipe.
    const closingQuote = cursor.key === "'" ? cursor.text.indexOf("'", token.end) : -1;
    cursor.take(closingQuote < 0 ? token : { ...token, end: closingQuote + 1 });
  }
  return { kind: "unsupported", name, span: cursor.spanFrom(start) };
}
