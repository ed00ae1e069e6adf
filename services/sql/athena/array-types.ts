import { is, tokensOf } from "../syntax/tokens.ts";

/**
 * Spells `AS ARRAY(T)` and `AS ARRAY<T>` as DuckDB does, `T[]`. The text keeps its length, so that an error keeps its
 * place. This is only for a statement that DuckDB cannot parse as it is.
 */
export function withListTypes(text: string): string {
  const tokens = tokensOf(text);
  const spellings = new Map<number, string>();
  const isArray: boolean[] = [];
  for (const [at, token] of tokens.entries()) {
    const startsType = is(tokens[at - 2], "as") && is(tokens[at - 1], "array", "map", "row");
    if (is(token, "(", "<") && (isArray.length > 0 || startsType)) {
      isArray.push(is(tokens[at - 1], "array"));
      spellings.set(at, isArray.at(-1) ? "" : "(");
      if (isArray.at(-1)) spellings.set(at - 1, " ".repeat("array".length));
    } else if (is(token, ")", ">") && isArray.length > 0) spellings.set(at, isArray.pop() ? "[]" : ")");
  }
  if (isArray.length > 0) return text;
  const pieces = tokens.map(
    ({ start, end }, at) => text.slice(tokens[at - 1]?.end ?? 0, start) + (spellings.get(at) ?? text.slice(start, end)),
  );
  return pieces.join("") + text.slice(tokens.at(-1)?.end ?? 0);
}
