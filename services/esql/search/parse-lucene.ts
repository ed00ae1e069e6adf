import {
  type Bounds,
  boundOf,
  type Clause,
  END,
  group,
  QUOTED,
  Reader,
  type Test,
  testOfValue,
  unescaped,
} from "./clause.ts";

type Occurrence = "must" | "should" | "mustNot";

const TERM_SOURCE = String.raw`(?:\\.|[^\s+\-!():^[\]"{}~\\/])(?:\\.|[^\s!():^[\]"{}~\\/])*`;
const WORD_ENDS = String.raw`(?=[\s!():^[\]"{}~/]|$)`;
const TERM = new RegExp(`(?!(?:AND|OR|NOT|&&|\\|\\|)${WORD_ENDS})${TERM_SOURCE}`, "sy");
const FIELD = new RegExp(String.raw`(${TERM_SOURCE})\s*:`, "sy");
const AND = new RegExp(`(?:AND|&&)${WORD_ENDS}`, "y");
const OR = new RegExp(String.raw`(?:OR|\|\|)${WORD_ENDS}`, "y");
const NOT = new RegExp(`NOT${WORD_ENDS}|[!-]`, "y");
/** A word with no operator, wildcard or field to it. */
const PLAIN_WORD = new RegExp(
  String.raw`(?![<>])(?=(?:\\.|[^\s*?\\])*(?:\s|$))${TERM.source}(?=[\s)]|$)(?!\s*(?:[:^~]|(?:AND|OR|&&|\|\|)${WORD_ENDS}))`,
  "sy",
);
const CLOSE = /(?=\))|$/y;

/** Lucene's query syntax. Its operators have no precedence: each marks its neighbours as required or optional. */
export function parseLucene(query: string, defaultOperator: "AND" | "OR"): Clause {
  const reader = new Reader(query);

  function clauses(field: string | undefined): Clause {
    const items: { occurrence: Occurrence; clause: Clause }[] = [];
    do {
      const previous = items.at(-1);
      const joiner = previous && ((reader.take(AND) && "AND") || (reader.take(OR) && "OR") || undefined);
      if (joiner && previous.occurrence !== "mustNot" && joiner !== defaultOperator) {
        previous.occurrence = joiner === "AND" ? "must" : "should";
      }
      const sign = (reader.take(NOT) && "mustNot") || (reader.take(/\+/y) && "must") || undefined;
      const isRequired = (joiner ?? defaultOperator) === "AND";
      const occurrence =
        sign && !(sign === "must" && joiner === "OR" && defaultOperator === "AND")
          ? sign
          : isRequired
            ? "must"
            : "should";
      items.push({ occurrence, clause: (joiner || sign ? undefined : plainWords(field)) ?? clause(field) });
    } while (!reader.sees(CLOSE));
    const those = (wanted: Occurrence): Clause[] =>
      items.filter(({ occurrence }) => occurrence === wanted).map((item) => item.clause);
    const [only, second] = items;
    if (only && !second && only.occurrence !== "mustNot") return only.clause;
    return group({ must: those("must"), should: those("should"), mustNot: those("mustNot") });
  }

  /** Neighbouring words go to a field's analyzer together, so that `New York` can match a keyword. */
  function plainWords(field: string | undefined): Clause | undefined {
    const words: string[] = [];
    for (let word = reader.take(PLAIN_WORD); word; word = reader.take(PLAIN_WORD)) words.push(unescaped(word[0]));
    if (words.length === 0) return undefined;
    if (field === "_exists_") return group({ should: words.map((name) => ({ kind: "exists", field: name })) });
    return { kind: "words", text: words.join(" "), field };
  }

  function clause(outer: string | undefined): Clause {
    const named = reader.take(FIELD)?.[1];
    const field = named === undefined ? outer : unescaped(named);
    const inner = reader.take(/\(/y) ? parenthesised(field) : leaf(field);
    const boost = reader.take(/\^(\d+(?:\.\d+)?)/y)?.[1];
    return boost === undefined ? inner : { ...inner, boost: Number(boost) * (inner.boost ?? 1) };
  }

  function parenthesised(field: string | undefined): Clause {
    const inner = reader.nested(() => clauses(field));
    reader.expect(/\)/y, "[)]");
    return inner;
  }

  function leaf(field: string | undefined): Clause {
    const found = test();
    return field === "_exists_" && "text" in found ? { kind: "exists", field: found.text } : { ...found, field };
  }

  function test(): Test {
    const phrase = reader.take(QUOTED)?.[1];
    if (phrase !== undefined) {
      const slop = reader.take(/~(\d{1,9})/y)?.[1];
      return { kind: "phrase", text: unescaped(phrase), slop: slop === undefined ? undefined : Number(slop) };
    }
    const regexp = reader.take(/\/((?:\\.|[^/\\])*)\//sy)?.[1];
    if (regexp !== undefined) return { kind: "regexp", text: regexp };
    const opening = reader.take(/[[{]/y)?.[0];
    if (opening) return range(opening);
    const comparison = reader.take(/[<>]=?/y)?.[0];
    if (comparison) return { kind: "range", bounds: boundOf(comparison, limit(/(?:\\.|[^\s()^"\\])+/sy)) };
    const value = testOfValue(reader.expect(TERM, "a word, a phrase or [(]")[0], "*?");
    const fuzzy = value.kind === "words" && reader.take(/~([012])?(?![\d.])/y);
    return fuzzy ? { ...value, fuzziness: fuzzy[1] ?? "default" } : value;
  }

  function range(opening: string): Test {
    const from = limit(/[^\s\]}"]+/y);
    reader.expect(/TO\b/y, "TO");
    const to = limit(/[^\s\]}"]+/y);
    const [closing] = reader.expect(/[\]}]/y, "the end of the range");
    const side = (comparison: string, value: string): Bounds => (value === "*" ? {} : boundOf(comparison, value));
    if (from === "*" && to === "*") return { kind: "exists" };
    return {
      kind: "range",
      bounds: { ...side(opening === "[" ? ">=" : ">", from), ...side(closing === "]" ? "<=" : "<", to) },
    };
  }

  function limit(unquoted: RegExp): string {
    return unescaped(reader.take(QUOTED)?.[1] ?? reader.expect(unquoted, "a bound")[0]);
  }

  if (reader.sees(END)) return group({});
  const whole = clauses(undefined);
  reader.expect(END, "no [)] without its [(]");
  return whole;
}
