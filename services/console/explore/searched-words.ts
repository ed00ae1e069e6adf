import type { Clause, Leaf } from "../../esql/search/clause.ts";
import { parseKql } from "../../esql/search/parse-kql.ts";

const IN_WORD = String.raw`[\p{L}\p{N}_]`;

/** For each field, a pattern with one group that finds the words which the search looks for there. */
export function searchedWords(kql: string): (field: string) => RegExp | undefined {
  const leaves = wantedIn(kql);
  return (field) => {
    const texts = leaves.filter((leaf) => leaf.field === undefined || leaf.field === field).flatMap(patternsOf);
    return texts.length > 0 ? new RegExp(`(?<!${IN_WORD})(${texts.join("|")})(?!${IN_WORD})`, "iu") : undefined;
  };
}

/** None for a search with a mistake, which the server reports. */
function wantedIn(kql: string): Leaf[] {
  function leavesOf(clause: Clause): Leaf[] {
    if (clause.kind === "group") return [...clause.must, ...clause.should].flatMap(leavesOf);
    return clause.kind === "nested" ? [] : [clause];
  }
  try {
    return leavesOf(parseKql(kql));
  } catch {
    return [];
  }
}

function patternsOf(leaf: Leaf): string[] {
  if (!("text" in leaf)) return [];
  const texts = leaf.kind === "words" ? leaf.text.split(/\s+/) : [leaf.text];
  // Only a wildcard at the end is followed, since several could take very long on a long value.
  const [written, tail] =
    leaf.kind === "wildcard" ? [texts.map((text) => text.replace(/\*$/, "")), `${IN_WORD}*`] : [texts, ""];
  return written.filter(Boolean).map((text) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") + tail);
}
