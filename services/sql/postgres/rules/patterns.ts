import { type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import { refuse } from "../dialect.ts";
import { matchesAlike } from "./match-length.ts";
import { constantOf, isText, type Operand, type Rule, type Rules, rule } from "./rule.ts";

/** PostgreSQL's classes know all of Unicode, and RE2's only ASCII. */
const CLASSES: Readonly<Record<string, string>> = {
  "\\w": "\\pL\\p{Nd}_",
  "[:alpha:]": "\\pL",
  "[:alnum:]": "\\pL\\p{Nd}",
  "[:upper:]": "\\p{Lu}",
  "[:lower:]": "\\p{Ll}",
  "[:word:]": "\\pL\\p{Nd}_",
};
const ESCAPES: Readonly<Record<string, string>> = {
  "\\W": "[^\\pL\\p{Nd}_]",
  "\\y": "\\b",
  "\\Y": "\\B",
  "\\Z": "\\z",
  "\\b": "\\x08",
  "\\B": "\\\\",
};
const PIECE = /\\u[\da-fA-F]{4}|\\[\s\S]|\[:\w+:\]|\[\^?\]?|[\s\S]/gu;

/** Whether it matters only that there is a match, or also where it ends, or also where its groups do. */
type Use = "test" | "match" | "groups";

interface Regex {
  readonly pattern: Sql;
  readonly groups: number;
}

/** Of alternatives that match at one place PostgreSQL takes the longest, and RE2 the first. Plain words can be sorted. */
function longestFirst(written: string): string {
  return written.replace(
    /\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|\\.|(?<=^|\((?:\?:)?)[\w ]+(?:\|[\w ]+)+(?=\)|$)/gs,
    (part) =>
      /^[[\\]/.test(part)
        ? part
        : part
            .split("|")
            .sort((a, b) => b.length - a.length)
            .join("|"),
  );
}

/** One of PostgreSQL's regular expressions for RE2, which refuses back references and lookarounds itself. */
function regexOf(written: string, flags = "", use: Use = "test"): Regex {
  const unknown = /[^gic]/.exec(flags)?.[0];
  if (unknown) refuse(`The flag [${unknown}] of a regular expression is not supported`);
  if (/^\(\?[a-z]*[a-hj-z]/.test(written)) refuse("Of the options in a regular expression, only (?i) is supported");
  let [isInClass, hasDot, groups] = [false, false, 0];
  const pattern = longestFirst(written).replace(PIECE, (piece, at: number, whole: string) => {
    if (piece === "\\m" || piece === "\\M") refuse(`${piece} is not supported in a regular expression. Use \\y`);
    if (piece.startsWith("\\u")) return `\\x{${piece.slice(2)}}`;
    const members = CLASSES[piece];
    if (members) return isInClass ? members : `[${members}]`;
    if (isInClass) {
      isInClass = !/^(?:\[\^?)?\]$/.test(piece);
      return piece === "\\b" || piece === "\\B" ? (ESCAPES[piece] as string) : piece;
    }
    if (/^\[(?!:)/.test(piece)) isInClass = true;
    if (piece === ".") hasDot = true;
    if (piece === "(" && whole[at + 1] !== "?") groups++;
    return ESCAPES[piece] ?? piece;
  });
  // There a dot matches a line break too.
  const options = `${flags.lastIndexOf("i") > flags.lastIndexOf("c") ? "i" : ""}${hasDot ? "s" : ""}`;
  if (
    use !== "test" &&
    !matchesAlike(pattern, options.includes("i") || pattern.startsWith("(?i)"), use === "groups" && groups > 0)
  )
    refuse(
      "A regular expression that can match at one place in several lengths is not supported here. Put longer alternatives first, and write [^x]* for .*?",
    );
  return { pattern: text(options ? `(?${options})${pattern}` : pattern), groups };
}

function constantRegex(pattern: Operand, flags?: Operand, use: Use = "groups"): Regex {
  return regexOf(constantOf(pattern, "This regular expression"), flags && constantOf(flags, "A flag"), use);
}

/** A pattern from a column cannot be translated, so one that would read differently fails. */
function anyRegex(pattern: Operand, flags?: Operand, use: Use = "match"): Sql {
  if (pattern.constant !== undefined) return constantRegex(pattern, flags, use).pattern;
  const choices = use === "test" ? "" : String.raw`|\||[*+?}]\?|\)[*+?{]`;
  const differs = sql`regexp_matches(${pattern.sql}, ${text(String.raw`\\[bBwW]|\[:${choices}`)})`;
  const problem = text(
    "\\b, \\w, named classes and choices of length are supported only in a constant regular expression",
  );
  return sql`CASE WHEN ${differs} THEN error(${problem}) ELSE ${regexOf("(?:.){0}", flags && constantOf(flags, "A flag")).pattern} || ${pattern.sql} END`;
}

function similarRegex(written: string, escapeCharacter: string): string {
  let [regex, isEscaped, isInClass] = ["", false, false];
  for (const character of written) {
    if (isEscaped) regex += `\\${character}`;
    else if (character === escapeCharacter) regex += "";
    else if (isInClass) regex += character === "\\" ? "\\\\" : character;
    else
      regex +=
        { "%": ".*", _: ".", "(": "(?:" }[character] ?? (".^$\\".includes(character) ? `\\${character}` : character);
    if (!isEscaped) isInClass = isInClass ? character !== "]" : character === "[";
    isEscaped = !isEscaped && character === escapeCharacter;
  }
  return regex;
}

function like(escaped: Sql): Rule {
  return rule(2, ([value, pattern]) =>
    pattern.constant?.includes("\\") === false ? undefined : sql`${escaped}(${value.sql}, ${pattern.sql}, '\')`,
  );
}

/** `LIKE ANY (array)`, or with `decides` false `LIKE ALL (array)`. */
function likeEach(escaped: Sql, decides: Sql): Rule {
  const rewrite: Rule["rewrite"] = ([value, patterns]) => {
    const tests = sql`list_transform(${patterns.sql}, lambda pattern: ${escaped}(${value.sql}, pattern, '\'))`;
    return sql`CASE WHEN list_contains(${tests}, ${decides}) THEN ${decides} WHEN list_count(${tests}) = len(${tests}) THEN NOT ${decides} END`;
  };
  return rule(2, rewrite, { takes: ["text", "_text"] });
}

const LIKES = {
  "~~": sql`like_escape`,
  "!~~": sql`not_like_escape`,
  "~~*": sql`ilike_escape`,
  "!~~*": sql`not_ilike_escape`,
};

/** The groups of a match, or the match itself. DuckDB gives a group that took no part as NULL only from this function. */
function groupsOf(value: Sql, { pattern, groups }: Regex, pick: Sql): Sql {
  const numbers = groups === 0 ? [0] : Array.from({ length: groups }, (_, at) => at + 1);
  return sql`[${numbers.map((number) => sql`regexp_extract_all(${value}, ${pattern}, ${number})[${pick}]`)}]`;
}

export function substringMatching(value: Operand, pattern: Operand): Sql {
  const regex = constantRegex(pattern);
  return sql`regexp_extract_all(${value.sql}, ${regex.pattern}, ${Math.min(regex.groups, 1)})[1]`;
}

function split(value: Operand, pattern: Operand, flags: Operand | undefined): Sql {
  return sql`regexp_split_to_array(${value.sql}, ${anyRegex(pattern, flags)})`;
}

export const PATTERN_RULES: Rules = {
  ...Object.fromEntries(
    Object.entries(LIKES).flatMap(([operator, escaped]) => [
      [operator, like(escaped)],
      [`${operator} any`, likeEach(escaped, sql`true`)],
      [`${operator} all`, likeEach(escaped, sql`false`)],
    ]),
  ),
  regexp_like: rule(
    [2, 3],
    ([value, pattern, flags]) => sql`regexp_matches(${value.sql}, ${anyRegex(pattern, flags, "test")})`,
  ),
  // The parser makes this of `~` too.
  regexp_matches: rule([2, 3], ([value, pattern, flags], { written }) => {
    if (written === undefined) return sql`regexp_matches(${value.sql}, ${anyRegex(pattern, flags, "test")})`;
    const regex = constantRegex(pattern, flags);
    const count = sql`len(regexp_extract_all(${value.sql}, ${regex.pattern}))`;
    const last = flags?.constant?.includes("g") ? count : sql`least(coalesce(${count}, 0), 1)`;
    return sql`unnest(list_transform(range(1, ${last} + 1), lambda place: ${groupsOf(value.sql, regex, sql`place`)}), max_depth := 1)`;
  }),
  // And this of SIMILAR TO.
  regexp_full_match: rule([2, 3], ([value, pattern, escaping], { written }) => {
    if (written !== undefined) return undefined;
    const regex = similarRegex(
      constantOf(pattern, "The pattern of SIMILAR TO"),
      escaping ? constantOf(escaping, "ESCAPE") : "\\",
    );
    return sql`regexp_full_match(${value.sql}, ${regexOf(regex).pattern})`;
  }),
  regexp_match: rule([2, 3], ([value, pattern, flags]) => {
    const regex = constantRegex(pattern, flags);
    return sql`CASE WHEN regexp_matches(${value.sql}, ${regex.pattern}) THEN ${groupsOf(value.sql, regex, sql`1`)} END`;
  }),
  regexp_substr: rule(2, ([value, pattern]) => sql`regexp_extract_all(${value.sql}, ${anyRegex(pattern)})[1]`),
  regexp_count: rule(
    2,
    ([value, pattern]) => sql`len(regexp_extract_all(${value.sql}, ${anyRegex(pattern)}))::INTEGER`,
  ),
  regexp_replace: rule([3, 4], ([value, pattern, replacement, flags]) => {
    if (flags && !isText(flags)) refuse("A start position for regexp_replace is not supported");
    const spelled = replacement.constant?.replace(/\\([\s\S]?)/g, (escaped, next: string) =>
      next === "&" ? "\\0" : /[1-9\\]/.test(next) ? escaped : `\\${escaped}`,
    );
    const written = spelled === undefined ? sql`replace(${replacement.sql}, '\&', '\0')` : text(spelled);
    const use = /\\[1-9]/.test(spelled ?? "\\1") ? "groups" : "match";
    return sql`regexp_replace(${value.sql}, ${anyRegex(pattern, flags, use)}, ${written}, ${text(flags?.constant?.includes("g") ? "g" : "")})`;
  }),
  regexp_split_to_array: rule([2, 3], ([value, pattern, flags]) => split(value, pattern, flags)),
  regexp_split_to_table: rule([2, 3], ([value, pattern, flags]) => sql`unnest(${split(value, pattern, flags)})`),
};
