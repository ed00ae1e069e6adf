import { closestNames } from "../../language/closest-names.ts";
import type { Command, CommandOf, SortItem } from "./ast.ts";
import { parseLiteral, parseMap, parseText } from "./constants.ts";
import type { Cursor } from "./cursor.ts";
import { parseExpression, parsePrimary } from "./expressions.ts";
import { parseAggregateField, parseFields } from "./fields.ts";
import { hintFor } from "./hints.ts";
import {
  isProcessingCommand,
  PROCESSING_COMMANDS,
  type ProcessingCommandName,
  SOURCE_COMMANDS,
  UNSUPPORTED_PROCESSING_COMMANDS,
} from "./keywords.ts";
import { parseExactName, parseName, parseNamePattern } from "./names.ts";
import { parseSources } from "./sources.ts";
import { skipUnsupportedCommand } from "./unsupported-command.ts";

type WithoutSpan<Node> = Node extends unknown ? Omit<Node, "span"> : never;
type Body = WithoutSpan<Command>;

/** Each parser starts after the command's first word. */
const PARSERS: Readonly<Record<ProcessingCommandName, (cursor: Cursor) => Body>> = {
  DEDUP: () => ({ kind: "dedup" }),
  DISSECT: parseDissect,
  DROP: (cursor) => ({ kind: "drop", patterns: cursor.separatedBy(",", parseNamePattern) }),
  EVAL: (cursor) => ({ kind: "eval", fields: parseFields(cursor) }),
  FORK: parseFork,
  FUSE: parseFuse,
  GROK: parseGrok,
  INLINE: (cursor) => {
    cursor.expect("STATS", "STATS after INLINE");
    return parseStats(cursor, "inline_stats");
  },
  INLINESTATS: (cursor) => parseStats(cursor, "inline_stats"),
  INNER: (cursor) => parseJoin(cursor, "inner"),
  KEEP: (cursor) => ({ kind: "keep", patterns: cursor.separatedBy(",", parseNamePattern) }),
  LEFT: (cursor) => {
    cursor.accept("OUTER");
    return parseJoin(cursor, "left");
  },
  LIMIT: parseLimit,
  LOOKUP: (cursor) => parseJoin(cursor, "lookup"),
  MV_EXPAND: (cursor) => ({ kind: "mv_expand", column: parseExactName(cursor, "MV_EXPAND") }),
  RENAME: (cursor) => ({ kind: "rename", renames: cursor.separatedBy(",", parseRename) }),
  SAMPLE: (cursor) => ({ kind: "sample", probability: parseLiteral(cursor, "a probability between 0 and 1") }),
  SORT: parseSort,
  STATS: (cursor) => parseStats(cursor, "stats"),
  URI_PARTS: parseUriParts,
  WHERE: (cursor) => ({ kind: "where", condition: parseExpression(cursor) }),
};

export function parseCommand(cursor: Cursor): Command {
  const { start, key } = cursor;
  if (isProcessingCommand(key)) {
    cursor.take();
    return { ...PARSERS[key](cursor), span: cursor.spanFrom(start) };
  }
  if (UNSUPPORTED_PROCESSING_COMMANDS.includes(key)) return skipUnsupportedCommand(cursor, start, key);
  if (SOURCE_COMMANDS.some((name) => name === key)) cursor.unexpected("a command", `${key} can only start a query`);
  return unknownCommand(cursor, "a command such as WHERE, EVAL, STATS, SORT, KEEP or LIMIT", PROCESSING_COMMANDS);
}

export function unknownCommand(cursor: Cursor, expected: string, known: readonly string[]): never {
  const near = closestNames(cursor.key, known);
  const suggestion = near.length > 0 ? `Did you mean ${near.join(" or ")}?` : undefined;
  return cursor.unexpected(expected, hintFor(cursor.text, cursor.peek(), undefined) ?? suggestion);
}

function parseStats(cursor: Cursor, kind: "stats" | "inline_stats"): Body {
  const onlyKeys = kind === "stats" && cursor.key === "BY";
  if (!onlyKeys && cursor.key === "BY") cursor.fail(cursor.start, "INLINE STATS needs an aggregate before BY");
  const aggregates = onlyKeys ? [] : cursor.separatedBy(",", parseAggregateField);
  return { kind, aggregates, keys: cursor.accept("BY") ? parseFields(cursor) : [] };
}

function parseLimit(cursor: Cursor): Body {
  const count = parseLiteral(cursor, "a number of rows");
  return { kind: "limit", count, by: cursor.accept("BY") ? cursor.separatedBy(",", parseExpression) : [] };
}

function parseSort(cursor: Cursor): Body {
  if (cursor.key === "BY") cursor.unexpected("an expression", "SORT takes no BY");
  return { kind: "sort", items: cursor.separatedBy(",", parseSortItem) };
}

function parseSortItem(cursor: Cursor): SortItem {
  const expression = parseExpression(cursor);
  const descending = !cursor.accept("ASC") && cursor.accept("DESC");
  if (!cursor.accept("NULLS")) return { expression, descending, nulls: undefined };
  if (cursor.accept("FIRST")) return { expression, descending, nulls: "first" };
  cursor.expect("LAST", "FIRST or LAST");
  return { expression, descending, nulls: "last" };
}

function parseRename(cursor: Cursor): CommandOf<"rename">["renames"][number] {
  const first = parseExactName(cursor, "RENAME");
  if (cursor.accept("=")) return { from: parseExactName(cursor, "RENAME"), to: first };
  cursor.expect("AS", "[old AS new] or [new = old]");
  return { from: first, to: parseExactName(cursor, "RENAME") };
}

function parseDissect(cursor: Cursor): Body {
  const input = parsePrimary(cursor);
  const pattern = parseText(cursor, "a pattern in double quotes");
  if (!cursor.accept("APPEND_SEPARATOR")) return { kind: "dissect", input, pattern, appendSeparator: "" };
  cursor.expect("=");
  return { kind: "dissect", input, pattern, appendSeparator: parseText(cursor, "a separator in double quotes").value };
}

function parseGrok(cursor: Cursor): Body {
  const input = parsePrimary(cursor);
  const patterns = cursor.separatedBy(",", () => parseText(cursor, "a pattern in double quotes"));
  return { kind: "grok", input, patterns };
}

function parseUriParts(cursor: Cursor): Body {
  const prefix = parseName(cursor, "a prefix for the new columns");
  cursor.expect("=", "[prefix = expression]");
  return { kind: "uri_parts", prefix, input: parsePrimary(cursor) };
}

function parseFork(cursor: Cursor): Body {
  const branches: Command[][] = [];
  do {
    cursor.expect("(", "a branch in parentheses");
    branches.push(cursor.nested(() => cursor.separatedBy("|", parseCommand)));
    cursor.expect(")", "[|] or the [)] that ends the branch");
  } while (cursor.key === "(");
  if (cursor.key === ",") cursor.unexpected("another branch or [|]", "No comma stands between branches");
  return { kind: "fork", branches };
}

function parseFuse(cursor: Cursor): Body {
  const method = !cursor.accept("RRF") && cursor.accept("LINEAR") ? "linear" : "rrf";
  let body: WithoutSpan<CommandOf<"fuse">> = { kind: "fuse", method };
  const by = (word: string): boolean => {
    if (!cursor.accept(word)) return false;
    cursor.expect("BY", `BY after ${word}`);
    return true;
  };
  for (;;) {
    if (!body.score && by("SCORE")) body = { ...body, score: parseName(cursor) };
    else if (!body.group && by("GROUP")) body = { ...body, group: parseName(cursor) };
    else if (!body.keys && by("KEY")) body = { ...body, keys: cursor.separatedBy(",", () => parseName(cursor)) };
    else if (!body.options && cursor.accept("WITH")) body = { ...body, options: cursor.nested(parseMap) };
    else return body;
  }
}

function parseJoin(cursor: Cursor, type: CommandOf<"join">["type"]): Body {
  cursor.expect("JOIN", "JOIN");
  const { start } = cursor;
  const [right, ...others] = parseSources(cursor);
  if (!right || others.length > 0 || cursor.key === ",") return cursor.fail(start, "a join takes one source");
  cursor.expect("ON", "ON and the join's keys");
  return { kind: "join", type, right, on: cursor.separatedBy(",", parseExpression) };
}
