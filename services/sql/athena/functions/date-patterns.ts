import { joinSql, type Sql, sql, text } from "../../../../connectors/contract/sql.ts";
import { once } from "../../../../connectors/values/once.ts";
import { Objection } from "../definition.ts";
import {
  type Field,
  type Fields,
  fittingSql,
  instantSql,
  millisSql,
  OFFSET,
  offsetSql,
  wholeSql,
  withGroups,
} from "./date-fields.ts";

/** A part of a pattern, be that MySQL's or Joda's. A string stands for itself. */
export type Part = string | FieldPart;

interface FieldPart {
  readonly field: Field;
  /** A format of `strftime`, or else SQL. */
  readonly write: string | ((instant: Sql) => Sql);
  readonly regex: string;
  read(written: Sql): Sql;
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const DAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");

function number(field: Field, write: FieldPart["write"], digits = 2, read = wholeSql): FieldPart {
  return { field, write, regex: String.raw`\d{1,${digits}}`, read };
}

function named(field: Field, write: string, names: readonly string[]): FieldPart {
  const short = names.map((name) => name.slice(0, 3));
  const read = (written: Sql): Sql => sql`list_position([${short.map(text)}], lower(left(${written}, 3)))`;
  return { field, write, regex: [...names, ...short].join("|"), read };
}

/** An hour that counts from 1 to `last`, which is its 0. */
function clockHour(field: Field, write: FieldPart["write"], last: number): FieldPart {
  const read = (written: Sql): Sql =>
    sql`CASE ${wholeSql(written)} WHEN ${last} THEN 0 WHEN 0 THEN -1 ELSE ${wholeSql(written)} END`;
  return number(field, write, 2, read);
}

/** Two digits are a year of the century from `first` on. */
function shortYear(field: Field, write: FieldPart["write"], first: number, digits: number): FieldPart {
  const read = (written: Sql): Sql => sql`CASE WHEN length(${written}) = 2
    THEN ${first} + (${wholeSql(written)} + ${100 - (first % 100)}) % 100 ELSE ${wholeSql(written)} END`;
  return { field, write, regex: digits === 2 ? String.raw`\d\d` : String.raw`\d{1,${digits}}`, read };
}

const HALF: FieldPart = {
  field: "half",
  write: "%p",
  regex: "[ap]m",
  read: (half) => sql`(${half} ILIKE 'pm')::INTEGER`,
};

const MYSQL: Readonly<Record<string, FieldPart>> = {
  a: named("weekday", "%a", DAYS),
  W: named("weekday", "%A", DAYS),
  b: named("month", "%b", MONTHS),
  M: named("month", "%B", MONTHS),
  c: number("month", "%-m"),
  m: number("month", "%m"),
  d: number("day", "%d"),
  e: number("day", "%-d"),
  j: number("dayOfYear", "%j", 3),
  H: number("hour", "%H"),
  k: number("hour", "%-H"),
  h: clockHour("hourOfHalf", "%I", 12),
  I: clockHour("hourOfHalf", "%I", 12),
  l: clockHour("hourOfHalf", "%-I", 12),
  p: HALF,
  i: number("minute", "%M"),
  S: number("second", "%S"),
  s: number("second", "%S"),
  f: number("millis", "%g000", 9, millisSql),
  v: number("week", "%V"),
  x: number("weekYear", "%G", 4),
  Y: number("year", "%Y", 4),
  y: shortYear("year", "%y", 1970, 2),
};

export function mysqlParts(pattern: string): Part[] {
  return [...pattern.matchAll(/%(.?)|[^%]+/gsu)].flatMap(([whole, letter]): Part | Part[] => {
    if (letter === undefined) return whole;
    if (letter === "T" || letter === "r") return mysqlParts(letter === "T" ? "%H:%i:%s" : "%h:%i:%s %p");
    if (/[DUuVwX]/.test(letter)) throw new Objection(`[${whole}] is not supported, nor is it in Athena`);
    return MYSQL[letter] ?? letter;
  });
}

export function jodaParts(pattern: string): Part[] {
  const tokens = [...pattern.matchAll(/([a-zA-Z])\1*|((?:'(?:[^']|'')*'?|[^a-zA-Z'])+)/g)];
  return tokens.map(([whole, letter], at) => {
    if (letter === undefined) return whole.replace(/''|'/g, (quotes) => quotes.slice(1));
    const part = jodaPart(letter, whole.length, /^(?:[yYxwedDHhKkmsS]|MM?$)/.test(tokens[at + 1]?.[0] ?? ""));
    if (!part)
      throw new Objection(`the pattern's [${whole}] is not supported. Put letters that stand for themselves in quotes`);
    return part;
  });
}

function jodaPart(letter: string, count: number, isBeforeNumber: boolean): FieldPart | undefined {
  const padded =
    (value: (instant: Sql) => Sql): FieldPart["write"] =>
    (instant) =>
      sql`printf(${text(`%0${count}d`)}, ${value(instant)})`;
  /** As the specifier, whose own width is `width`, but with as many digits as there are letters. */
  const digits = (specifier: string, width = 2): FieldPart["write"] =>
    count === width
      ? `%${specifier}`
      : padded((instant) => sql`strftime(${instant}, ${text(`%${specifier}`)})::INTEGER`);
  switch (letter) {
    case "y":
    case "Y":
    case "x": {
      const [field, specifier] = letter === "x" ? (["weekYear", "G"] as const) : (["year", "Y"] as const);
      if (count !== 2) return number(field, digits(specifier, 4), isBeforeNumber ? count : 6);
      const write = letter === "x" ? padded((instant) => sql`isoyear(${instant}) % 100`) : "%y";
      return shortYear(field, write, new Date().getUTCFullYear() - 80, isBeforeNumber ? 2 : 6);
    }
    case "M":
      return count > 2 ? named("month", count > 3 ? "%B" : "%b", MONTHS) : number("month", digits("m"));
    case "E":
      return named("weekday", count > 3 ? "%A" : "%a", DAYS);
    case "e":
      return number("weekday", digits("u", 1), 1);
    case "w":
      return number("week", digits("V"));
    case "d":
      return number("day", digits("d"));
    case "D":
      return number("dayOfYear", digits("j", 3), 3);
    case "a":
      return HALF;
    case "H":
      return number("hour", digits("H"));
    case "h":
      return clockHour("hourOfHalf", digits("I"), 12);
    case "K":
      return number(
        "hourOfHalf",
        padded((instant) => sql`hour(${instant}) % 12`),
      );
    case "k":
      return clockHour(
        "hour",
        padded((instant) => sql`(hour(${instant}) + 23) % 24 + 1`),
        24,
      );
    case "m":
      return number("minute", digits("M"));
    case "s":
      return number("second", digits("S"));
    case "S": {
      const short = (instant: Sql): Sql => sql`left(strftime(${instant}, '%g'), ${count})`;
      return number("millis", count < 3 ? short : "%g".padEnd(count - 1, "0"), Math.min(count, 18), millisSql);
    }
    case "Z":
      if (count < 3) return { field: "offset", write: count > 1 ? "+00:00" : "+0000", regex: OFFSET, read: offsetSql };
      return { field: "zone", write: "UTC", regex: String.raw`[a-z][\w/+-]*`, read: (name) => name };
    case "z":
      return count < 4 ? { field: "offset", write: "UTC", regex: "UTC|GMT|UT", read: () => sql`0` } : undefined;
    default:
      return undefined;
  }
}

/** One `strftime` where that will do, since a filter on it can be pushed down. */
export function formatSql(value: Sql, parts: readonly Part[]): Sql {
  const pieces: FieldPart["write"][] = [];
  for (const part of parts) {
    const [piece, last] = [typeof part === "string" ? part.replaceAll("%", "%%") : part.write, pieces.at(-1)];
    if (typeof piece === "string" && typeof last === "string") pieces[pieces.length - 1] = last + piece;
    else pieces.push(piece);
  }
  if (pieces.every((piece) => piece === "")) throw new Objection("the pattern is empty");
  const instant = sql`CAST(${value} AS TIMESTAMP)`;
  const written = pieces.map((piece) =>
    typeof piece === "string" ? sql`strftime(${instant}, ${text(piece)})` : piece(instant),
  );
  return joinSql(written, sql`||`);
}

/** A TIMESTAMP in UTC. */
export function parseSql(value: Sql, parts: readonly Part[], pattern: string): Sql {
  const fieldParts = parts.filter((part) => typeof part !== "string");
  const pieces = parts.map((part) =>
    typeof part === "string" ? part.replace(/[!-/:-@[-`{-~]/g, "\\$&") : `(${part.regex})`,
  );
  const regex = `(?i)^${pieces.join("")}$`;
  return once(value, (written) => {
    const read = withGroups(written, regex, fieldParts.length, (group) => {
      const fields: Fields = Object.fromEntries(fieldParts.map((part, at) => [part.field, part.read(group(at))]));
      return instantSql(fields, written);
    });
    return fittingSql(written, regex, `does not fit the pattern [${pattern}]`, read);
  });
}

export function namesZone(parts: readonly Part[]): boolean {
  return parts.some((part) => typeof part !== "string" && (part.field === "offset" || part.field === "zone"));
}

/** Whether the pattern reads a date and a time down to the second, as a dataset has already done for an instant. */
export function readsWholeInstant(parts: readonly Part[]): boolean {
  const fields = parts.flatMap((part) => (typeof part === "string" ? [] : part.field));
  return /^year,month,day,hour,minute,second(,millis)?(,offset)?$/.test(fields.join());
}
