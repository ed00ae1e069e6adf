/** A regular expression, with the order in which its choices are tried. */
export type Pattern =
  | { readonly kind: "character"; readonly written: string }
  /** `other` is one such as a word's edge. */
  | { readonly kind: "edge"; readonly edge: "start" | "end" | "other" }
  | { readonly kind: "sequence" | "choice"; readonly parts: readonly Pattern[] }
  | {
      readonly kind: "repeat";
      readonly part: Pattern;
      readonly least: number;
      readonly most: number;
      /** `{3}` has none of its own. */
      readonly prefers: Preference | undefined;
    };

export type Preference = "longest" | "shortest";

const PIECE =
  /\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|\\[pPx]\{\w+\}|\\[pP]\w|\\x\w\w|\\.|\((?:\?i?:|\?i\))?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gsu;
const REPEAT = /^(?:([*+?])|\{(\d+)(,(\d*))?\})(\?)?$/;
const EDGES: Readonly<Record<string, "start" | "end" | "other">> = {
  "^": "start",
  "\\A": "start",
  $: "end",
  "\\z": "end",
  "\\b": "other",
  "\\B": "other",
  "(?i)": "other",
};

/** Reads RE2's syntax, and gives the whole first and then each group. What is malformed is left for RE2 to refuse. */
export function patternsIn(written: string): Pattern[] {
  const groups: Pattern[] = [];
  const open: Pattern[][][] = [[[]]];
  function close(): Pattern {
    const parts = (open.pop() ?? []).map((each): Pattern => ({ kind: "sequence", parts: each }));
    groups.unshift(parts.length === 1 ? (parts[0] as Pattern) : { kind: "choice", parts });
    return groups[0] as Pattern;
  }
  const add = (part: Pattern): unknown => open.at(-1)?.at(-1)?.push(part);
  for (const [piece] of written.matchAll(PIECE)) {
    const [isRepeat, sign, least, range, most, lazy] = REPEAT.exec(piece) ?? [];
    const [edge, part] = [EDGES[piece], isRepeat && open.at(-1)?.at(-1)?.pop()];
    if (part) {
      add({
        kind: "repeat",
        part,
        least: Number(least ?? sign === "+"),
        most: sign === "?" ? 1 : Number((range ? most : least) || Number.POSITIVE_INFINITY),
        prefers: least && !range ? undefined : lazy ? "shortest" : "longest",
      });
    } else if (edge) add({ kind: "edge", edge });
    else if (piece.startsWith("(")) open.push([[]]);
    else if (piece === ")" && open.length > 1) add(close());
    else if (piece === "|") open.at(-1)?.push([]);
    else add({ kind: "character", written: piece });
  }
  while (open.length > 0) close();
  return groups;
}
