import { folded } from "../../../connectors/support/folded.ts";

/** A type, taken apart. A list has one member, and a map has its key and its value. */
export interface Shape {
  /** Set on a member of a struct. */
  readonly name?: string;
  /** For a nested type only its kind: LIST, STRUCT, TUPLE or MAP. */
  readonly type: string;
  readonly members: readonly Shape[];
}

const TOKENS = /"(?:[^"]|"")*"|'(?:[^']|'')*'|\[\d*\]|[(),]|[^\s(),"'[]+/g;

/** Reads a type as DuckDB prints it. */
export function shapeOf(printed: string): Shape {
  const tokens: string[] = printed.match(TOKENS) ?? [];
  let at = 0;
  function member(isNamed: boolean): Shape {
    const name = isNamed ? tokens[at++]?.replace(/^"(.*)"$/s, "$1").replaceAll('""', '"') : undefined;
    const words: string[] = [];
    while (at < tokens.length && !/^[(),[]/.test(tokens[at] as string)) words.push(tokens[at++] as string);
    const type = words.join(" ");
    const members: Shape[] = [];
    if (tokens[at] === "(") {
      while (at < tokens.length && tokens[at++] !== ")") members.push(member(type === "STRUCT" || type === "UNION"));
    }
    let shape: Shape = { type, members: /^(?:STRUCT|TUPLE|MAP)$/.test(type) ? members : [] };
    for (; tokens[at]?.startsWith("["); at++) shape = listOf(shape);
    return { ...shape, name };
  }
  return member(false);
}

export const listOf = (item: Shape): Shape => ({ type: "LIST", members: [item] });

export const isNested = ({ members }: Shape): boolean => members.length > 0;

export function holds(shape: Shape, test: (type: string) => boolean): boolean {
  return test(shape.type) || shape.members.some((member) => holds(member, test));
}

/** The member of `other` that DuckDB pairs with that of `shape`: by name between structs, and else by place. */
export function counterpart(shape: Shape, at: number, other: Shape): Shape | undefined {
  if (shape.type !== "STRUCT" || other.type !== "STRUCT") return other.members[at];
  const wanted = folded(shape.members[at]?.name ?? "");
  return other.members.find(({ name = "" }) => folded(name) === wanted);
}
