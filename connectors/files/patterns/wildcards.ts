/** A piece of a glob or of a LIKE pattern. */
export type Token =
  | { readonly kind: "literal"; readonly text: string }
  /** One character for which the test holds. */
  | { readonly kind: "character"; readonly accepts: (codePoint: number) => boolean }
  /** Any run of characters up to the next slash. */
  | { readonly kind: "run" }
  /** Any run of characters at all. */
  | { readonly kind: "anything" }
  /** Zero or more whole folders, each with its slash. */
  | { readonly kind: "folders" }
  | { readonly kind: "alternatives"; readonly options: readonly (readonly Token[])[] };

export function matches(tokens: readonly Token[], text: string): boolean {
  return advance(tokens, text, [0], false).at(-1) === text.length;
}

/** False only if nothing that starts with `prefix` matches. */
export function mayMatchBeyond(tokens: readonly Token[], prefix: string): boolean {
  return advance(tokens, prefix, [0], true).at(-1) === prefix.length;
}

/**
 * Where the tokens can end when begun at any of `starts`, ascending. Unlike a regular expression it never backtracks,
 * so no pattern is slow. With `open`, the text goes on in some unknown way.
 */
function advance(tokens: readonly Token[], text: string, starts: readonly number[], open: boolean): readonly number[] {
  let positions = starts;
  for (const token of tokens) {
    if (positions.length === 0 || (open && positions.at(-1) === text.length)) break;
    positions = step(token, text, positions, open);
  }
  return positions;
}

function step(token: Token, text: string, starts: readonly number[], open: boolean): readonly number[] {
  const ends: number[] = [];
  switch (token.kind) {
    case "literal":
      for (const at of starts) {
        if (text.startsWith(token.text, at)) ends.push(at + token.text.length);
        else if (open && token.text.startsWith(text.slice(at))) return [text.length];
      }
      return ends;
    case "character":
      for (const at of starts) {
        const codePoint = text.codePointAt(at);
        if (codePoint !== undefined && token.accepts(codePoint)) ends.push(after(text, at));
      }
      return ends;
    case "run":
    case "anything":
      for (const start of starts) {
        if (start <= (ends.at(-1) ?? -1)) continue;
        const slash = token.kind === "run" ? text.indexOf("/", start) : -1;
        for (let at = start; at <= (slash < 0 ? text.length : slash); at = after(text, at)) ends.push(at);
      }
      return ends;
    case "folders":
      for (let at = text.indexOf("/", starts[0]); at >= 0; at = text.indexOf("/", at + 1)) ends.push(at + 1);
      return starts.length === 1 ? [...starts, ...ends] : ascending([...starts, ...ends]);
    case "alternatives":
      return ascending(token.options.flatMap((option) => advance(option, text, starts, open)));
  }
}

function after(text: string, at: number): number {
  return at + ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
}

function ascending(positions: readonly number[]): number[] {
  return [...new Set(positions)].sort((a, b) => a - b);
}
