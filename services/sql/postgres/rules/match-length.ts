import { type Pattern, type Preference, patternsIn } from "./regex-tree.ts";

/** A longer count is judged as this one. */
const MOST_REPEATS = 12;
/** Past either, the answer is no. */
const [MOST_STATES, MOST_STEPS] = [3000, 1_000_000];
/** With a pattern's own characters, these stand for all. */
const SAMPLES = `${String.fromCharCode(...Array(128).keys())}éÉ٣€`;
const NAMED_CLASSES: Readonly<Record<string, string>> = {
  "[:digit:]": "\\d",
  "[:space:]": "\\s",
  "[:blank:]": " \\t",
  "[:xdigit:]": "\\da-fA-F",
  "[:punct:]": "!-/:-@\\[-`{-~",
};

interface State {
  /** Whether it takes each sample. Without this it takes no character. */
  readonly takes?: readonly boolean[];
  readonly edge?: string;
  /** In the order in which RE2 tries them. */
  readonly next: number[];
}

const MATCHED = 0;

/**
 * Of the matches that start at one place, PostgreSQL takes the longest, or the shortest if the first quantifier is lazy. RE2
 * takes the first that it comes to. Tells whether that is the same one in every text, for the whole and for each group.
 */
export function matchesAlike(written: string, ignoresCase: boolean, judgesGroups: boolean): boolean {
  const samples = [...new Set(SAMPLES + written)];
  const known = new Map<string, boolean[]>();
  function takenBy(character: string): boolean[] {
    const test = known.has(character) ? undefined : testOf(character, ignoresCase);
    if (test) known.set(character, samples.map(test));
    return known.get(character) as boolean[];
  }
  const budget = { steps: MOST_STEPS };
  return patternsIn(written)
    .slice(0, judgesGroups ? undefined : 1)
    .every((pattern) => {
      const preference = preferenceOf(pattern);
      if (!preference) return true;
      const states: State[] = [{ next: [] }];
      const start = build(pattern, MATCHED, states, takenBy);
      return states.length < MOST_STATES && agrees(states, start, preference, budget);
    });
}

function testOf(character: string, ignoresCase: boolean): (sample: string) => boolean {
  const spelled = character.replace(/\[:\w+:\]|\\[pP]\w|\\x\{|\\[\W_]|^[\]{}]$/gu, (piece) => {
    if (piece.startsWith("[:")) return NAMED_CLASSES[piece] ?? "\\s\\S";
    if (/^\\p/i.test(piece)) return `${piece.slice(0, 2)}{${piece[2]}}`;
    return piece === "\\x{" ? "\\u{" : `\\u{${piece.replace("\\", "").codePointAt(0)?.toString(16)}}`;
  });
  try {
    const regex = new RegExp(spelled, ignoresCase ? "isu" : "su");
    return (sample) => regex.test(sample);
  } catch {
    return () => true;
  }
}

function preferenceOf(pattern: Pattern): Preference | undefined {
  if (pattern.kind === "repeat") return pattern.prefers ?? preferenceOf(pattern.part);
  if (pattern.kind === "sequence") return pattern.parts.map(preferenceOf).find(Boolean);
  return pattern.kind === "choice" ? "longest" : undefined;
}

/** Gives the state from which `pattern` leads to `next`. */
function build(pattern: Pattern, next: number, states: State[], takenBy: (character: string) => boolean[]): number {
  const add = (state: State): number => states.push(state) - 1;
  const before = (later: number, part: Pattern): number => build(part, later, states, takenBy);
  if (states.length >= MOST_STATES) return next;
  switch (pattern.kind) {
    case "character":
      return add({ takes: takenBy(pattern.written), next: [next] });
    case "edge":
      return add({ edge: pattern.edge, next: [next] });
    case "sequence":
      return pattern.parts.reduceRight(before, next);
    case "choice":
      return add({ next: pattern.parts.map((part) => before(next, part)) });
    case "repeat": {
      const { part, least, most, prefers } = pattern;
      const either = (more: number): number[] => (prefers === "shortest" ? [next, more] : [more, next]);
      let start = next;
      if (most === Number.POSITIVE_INFINITY) {
        start = add({ next: [] });
        states[start]?.next.push(...either(before(start, part)));
      } else
        for (let left = Math.min(most - least, MOST_REPEATS); left > 0; left--)
          start = add({ next: either(before(start, part)) });
      for (let left = Math.min(least, MOST_REPEATS); left > 0; left--) start = before(start, part);
      return start;
    }
  }
}

/** Follows, through every text, the states that RE2 still tries and all that PostgreSQL does. */
function agrees(states: readonly State[], start: number, preference: Preference, budget: { steps: number }): boolean {
  const tests = [...new Set(states.map(({ takes }) => takes))].filter((takes) => takes !== undefined);
  const samples = [...new Map(tests[0]?.map((_, at) => [tests.map((takes) => takes[at]).join(), at])).values()];
  function reached(from: readonly number[], edges: readonly string[]): number[] {
    const seen = new Set<number>();
    for (const pending = from.toReversed(); pending.length > 0; budget.steps--) {
      const at = pending.pop() as number;
      const { takes, edge, next } = states[at] as State;
      if (!seen.has(at) && !takes && (!edge || edge === "other" || edges.includes(edge)))
        pending.push(...next.toReversed());
      seen.add(at);
    }
    return [...seen];
  }
  function after(from: readonly number[], sample: number): number[] {
    budget.steps -= from.length;
    return from.flatMap((at) => (states[at]?.takes?.[sample] ? states[at].next : []));
  }

  const places = [["start"], []].map((edges) => ({ tried: [start], all: [start], edges, hasMatched: false }));
  const seen = new Set<string>();
  for (const place of places) {
    const differs = (tried: readonly number[], all: readonly number[]): boolean =>
      preference === "longest"
        ? all.includes(MATCHED) && !tried.includes(MATCHED)
        : place.hasMatched && tried.includes(MATCHED);
    const atEnd = [...place.edges, "end"];
    const [tried, all] = [reached(place.tried, place.edges), reached(place.all, place.edges)];
    if (budget.steps < 0 || differs(tried, all) || differs(reached(place.tried, atEnd), reached(place.all, atEnd)))
      return false;
    const matchAt = tried.indexOf(MATCHED);
    const hasMatched = place.hasMatched || matchAt >= 0;
    for (const sample of samples) {
      const next = {
        tried: after(matchAt < 0 ? tried : tried.slice(0, matchAt), sample),
        all: after(all, sample).sort(),
        edges: [],
        hasMatched,
      };
      if (next.all.length > 0 && seen.size < seen.add(JSON.stringify(next)).size) places.push(next);
    }
  }
  return true;
}
