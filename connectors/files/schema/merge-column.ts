import { type ColumnType, type Shaped, typeName } from "../../contract/column.ts";
import { sql } from "../../contract/sql.ts";
import { isText, widerSpelledType, widerType } from "../../values/widen-types.ts";
import { isConvertible } from "../conversion/convert-value.ts";
import type { FileColumn } from "../file-format.ts";

/** What one file showed of a column. */
export interface Sighting extends FileColumn {
  readonly uri: string;
}

/** A column of the same name in another source of a union. */
export interface Counterpart {
  readonly name: string;
  readonly source: string;
  readonly type: ColumnType;
  /** Whether its type was inferred too, and so has no more weight than the files' own. */
  readonly inferred: boolean;
  readonly dateFormat?: string;
}

export interface MergedColumn extends FileColumn {
  /** The file or the source that gave it its type. */
  readonly typedBy?: string;
  /** Set if its type is that of a declared counterpart. */
  readonly yields?: boolean;
  readonly format?: string;
}

export interface MergeRules {
  /** Whether files store types, as Parquet does, or only spell values. */
  readonly storesTypes: boolean;
  /** Whether a conflict makes the column text, as under `union_by_name`. */
  readonly conflictsAreText: boolean;
  /** Whether the dataset's error mode reads on past a bad value. */
  readonly toleratesBadValues: boolean;
}

export interface Evidence {
  /** From the files that every query inspects, in their order. */
  readonly guessed: readonly Sighting[];
  /** From the files that this query has read. */
  readonly found: readonly Sighting[];
  readonly counterpart?: Counterpart;
}

/** The one type for all that is known of a column. A value that conflicts with it is a bad value when it is read. */
export function mergeColumn(name: string, evidence: Evidence, rules: MergeRules): MergedColumn {
  const all = [...evidence.guessed, ...evidence.found].filter(({ type }) => type !== "null");
  const filled = all.filter(({ isEmpty }) => !isEmpty);
  const seen = filled.length > 0 || evidence.counterpart ? filled : all;
  const guessed = seen.filter((each) => evidence.guessed.includes(each));
  const leading = guessed.length > 0 ? guessed : seen.slice(0, 1);
  const list = all.some((each) => each.list) || undefined;
  const { counterpart } = evidence;
  if (counterpart && yieldsTo(counterpart, leading, rules)) {
    const { source: uri, type, inferred, dateFormat } = counterpart;
    const own = widest(name, [{ name, uri, type: isText(type) ? "keyword" : type }, ...seen], rules, true);
    const asDeclared = isText(type) ? { name, type, typedBy: uri, native: sharedNative(seen, "keyword") } : own;
    const format = rules.storesTypes && seen.some(isStoredInstant) ? undefined : dateFormat;
    return { ...asDeclared, list, yields: !inferred, format };
  }
  if (seen.length === 0) return { name, type: "null" };
  const typed = seen.filter(({ type }) => !isText(type));
  if (typed.length === 0) return { ...asText(name, seen), list };
  if (typed.length < seen.length && seen.every(({ native }) => native?.type.startsWith("DECIMAL"))) {
    // A whole decimal past 64 bits is text, and so then are the smaller ones beside it.
    return {
      ...asText(
        name,
        seen.toSorted((a, b) => Number(isText(b.type)) - Number(isText(a.type))),
      ),
      spells: undefined,
      list,
    };
  }
  const merged = widest(name, [...typed, ...seen.filter(({ type }) => isText(type))], rules, false);
  const conflict = seen.find((each) => !fits(each, merged.type, rules));
  if (!conflict || !(rules.conflictsAreText || isMostlyText(leading))) return { ...merged, list };
  const [a, b] = [typed[0] as Sighting, conflict].sort((x, y) => seen.indexOf(x) - seen.indexOf(y)) as [
    Sighting,
    Sighting,
  ];
  const clash = `Column [${name}] is [${typeName(a.type)}] in [${a.uri}] and [${typeName(b.type)}] in [${b.uri}]`;
  return { name, type: "keyword", list, typedBy: b.uri, warning: `${clash}, so it is read as [keyword].` };
}

function isStoredInstant({ type }: Sighting): boolean {
  return widerType(type, "date") !== undefined;
}

/** Words that a sample shows stay words, so that the query can still convert each source from its own type. */
function yieldsTo(counterpart: Counterpart, leading: readonly Sighting[], rules: MergeRules): boolean {
  const { type, inferred, dateFormat } = counterpart;
  if (inferred) return leading.every((each) => each.type !== type && spelledType(each, type, rules) !== undefined);
  if (!leading.every((each) => isConvertible(rules.storesTypes ? each.type : "keyword", type))) return false;
  if (isText(type) || type === "version" || dateFormat !== undefined) return true;
  const isDate = widerType(type, "date") !== undefined;
  const suits = (each: Sighting): boolean =>
    fits(each, type, rules) || (isDate && widerType(each.spells ?? each.type, "long") !== undefined);
  return leading.every((each) => suits(each) || (isText(each.type) && (rules.toleratesBadValues || !!each.unread)));
}

/** The type for `type` and a sighting of text that spells it, or of anything in a file that only spells values. */
function spelledType(sighting: Sighting, type: ColumnType, rules: MergeRules): ColumnType | undefined {
  if (isText(sighting.type)) return sighting.spells && widerSpelledType(type, sighting.spells);
  const asInstant = !rules.storesTypes && sighting.type === "long" && widerType(type, "date");
  return asInstant ? type : undefined;
}

function together(type: ColumnType, sighting: Sighting, rules: MergeRules): ColumnType | undefined {
  if (isText(sighting.type)) return spelledType(sighting, type, rules);
  return (rules.storesTypes ? widerType : widerSpelledType)(type, sighting.type);
}

function fits(sighting: Sighting, type: ColumnType, rules: MergeRules): boolean {
  return together(type, sighting, rules) !== undefined;
}

/** Starts from the first sighting's type, and passes over those that conflict. With `keepsKind` it only gets wider. */
function widest(name: string, sightings: readonly Sighting[], rules: MergeRules, keepsKind: boolean): MergedColumn {
  let { type, uri: typedBy } = sightings[0] as Sighting;
  for (const sighting of sightings) {
    const wider = together(type, sighting, rules) ?? type;
    if (wider !== type && !(keepsKind && widerType(wider, type) !== wider)) [type, typedBy] = [wider, sighting.uri];
  }
  const merged = sightings.filter((each) => fits(each, type, rules));
  const having = (...types: readonly ColumnType[]): Sighting | undefined =>
    merged.find((each) => types.includes(each.spells ?? each.type));
  const farOff = merged.find((each) => each.farOff);
  if (type === "date_nanos" && farOff) {
    const clash = `Column [${name}] has nanoseconds in [${typedBy}] and instants outside 1677 to 2262 in [${farOff.uri}]`;
    const warning = `${clash}. No type holds both, so digits below a microsecond are dropped.`;
    return { name, type: "date_micros", typedBy, warning, rounds: true };
  }
  const stored = keepsKind ? merged.slice(1) : merged;
  const doubt = merged.find((each) => (each.type === type || each.rounds) && each.warning)?.warning;
  const days = merged.some((each) => each.days || each.native?.type === "DATE") ? ("seen" as const) : undefined;
  const column = { name, type, typedBy, native: sharedNative(stored, type), days, warning: doubt };
  // Text that a double would round is noticed when it is read.
  const long = type === "double" && (rules.storesTypes || rules.conflictsAreText) && having("long", "unsigned_long");
  if (!long) return { ...column, rounds: merged.some((each) => each.rounds) };
  const clash = `Column [${name}] is [double] in [${typedBy}] and [${long.spells ?? long.type}] in [${long.uri}]`;
  return {
    ...column,
    rounds: true,
    warning: `${clash}, so it is read as [double], which may round large whole numbers.`,
  };
}

function asText(name: string, sightings: readonly Sighting[]): MergedColumn {
  const [first] = sightings as [Sighting];
  const spells = sightings.reduce<ColumnType | undefined>(
    (type, each) => type && each.spells && widerSpelledType(type, each.spells),
    "null",
  );
  return {
    name,
    type: sightings.some(({ type }) => type === "text") ? "text" : "keyword",
    spells,
    typedBy: first.uri,
    native: sharedNative(sightings, first.type),
    warning: sightings.find(({ warning }) => warning)?.warning,
  };
}

/**
 * Whether the column is text in which some values happen to look like numbers. Where files mark their numbers as such,
 * that takes a majority.
 */
function isMostlyText(leading: readonly Sighting[]): boolean {
  const texts = leading.filter(({ type }) => isText(type)).length;
  const marked = leading.filter((each) => !isText(each.type) && each.marked).length;
  return isText(leading[0]?.type ?? "null") && texts > marked;
}

/** Where native types differ, SQL sees the ordinary type, except that decimals stay exact. */
function sharedNative([first, ...rest]: readonly Sighting[], type: ColumnType): Shaped["native"] {
  const shared = rest.reduce((a: Shaped["native"], { native: b }): Shaped["native"] => {
    if (!a || !b) return undefined;
    if (a.type === b.type) return a.stored ? a : b;
    const scale = Math.max(...[a, b].map((each) => Number(/^DECIMAL\(\d+,(\d+)\)$/.exec(each.type)?.[1])));
    return Number.isNaN(scale) ? undefined : { type: sql`DECIMAL(38,${scale})`, stored: true };
  }, first?.native);
  return first?.type === type || rest.some((each) => each.type === type) ? shared : undefined;
}
