import { type Column, indexOfColumn, isInferred, storedTypeOf } from "../../contract/column.ts";
import { holdsComputed, type Predicate } from "../../contract/predicate.ts";
import type { AggregateRequest, Group, Measure, ScanRequest } from "../../contract/table.ts";
import { digestOf } from "../../storage/cache/made-files.ts";
import { isInstant } from "../../values/dates/instant.ts";
import { conjunctsOf } from "../../values/predicate-sql.ts";
import type { ColumnOrigin, FileScan, FileSource, StoredColumn } from "../file-format.ts";
import type { ColumnFacts } from "../pruning/column-facts.ts";
import { judge, type Verdict } from "../pruning/judge.ts";
import { factsOf, originOf, type Split, splitId } from "../splits/split.ts";
import { grainOf } from "./grain.ts";

/** Each split keeps this many rows for a sorted limit. */
const MOST_TOP_ROWS = 2000;

/** A result is the partials or the top rows of whole splits. A copy has a split's rows, for a range that ends in it. */
export type Form = "result" | "copy";

type Bound = Extract<Predicate, { kind: "compare" }>;

/**
 * What a scan asks of each split, in a form that is the same for both languages and for every time range. Its columns,
 * groups and measures are sorted. A topic names all that an answer depends on but the split, and a key the rest.
 */
export class Question {
  readonly scan: FileScan;
  readonly topics: Readonly<Record<Form, string>>;
  readonly columns: readonly Column[];
  readonly aggregate: AggregateRequest | undefined;
  /** The column that the filters confine to a range. Rows without a value there are left out of all that is kept. */
  readonly time: Column | undefined;
  /** The filters, less that range. Join keys are no part of them, since rows that fail those may be delivered. */
  readonly filters: readonly Predicate[];
  /** Those of `filters` that a reading may apply. The others would hide rows with multi-values, which are a flaw. */
  readonly earlyFilters: readonly Predicate[];
  /** The group of `aggregate` that a finer fixed bucket serves too, and the milliseconds that such a one must divide. */
  readonly bucketed: { readonly at: number; readonly grain: number } | undefined;
  /** The comparisons of `time`. */
  readonly range: readonly Bound[];
  readonly #leaves = new Map<Predicate, string>();

  private constructor(source: FileSource, scan: FileScan) {
    const { columns, aggregate, limit } = scan.request;
    const given = new Set(scan.request.filters.filter((filter) => !holdsComputed(filter)).flatMap(conjunctsOf));
    const filters = [...new Set([...given, ...scan.openFilters.flatMap(whenSingle).flatMap(conjunctsOf)])];
    const isStored = (column: Column): boolean => originOf(scan, column).kind === "stored";
    const bounds = filters.filter(isBound).filter(({ column }) => isInstant(column.type) && isStored(column));
    const [time] = sorted(bounds.map(({ column }) => column));
    const range = bounds.filter(({ column }) => column.name === time?.name);
    this.scan = scan;
    this.columns = sorted(columns);
    this.time = time;
    this.filters = filters.filter((filter) => !range.includes(filter as Bound));
    this.earlyFilters = this.filters.filter((filter) => given.has(filter));
    this.range = range;
    this.aggregate = aggregate && { groups: sorted(aggregate.groups), measures: sorted(aggregate.measures) };
    const grains = this.aggregate?.groups.map(({ bucket }) => bucket && grainOf(bucket)) ?? [];
    const at = grains.findIndex(Boolean);
    this.bucketed = at < 0 ? undefined : { at, grain: grains[at] as number };

    // The literals that may drop out for a split are in its key instead.
    const outline = (filter: Predicate): unknown => {
      if ("operands" in filter) return [filter.kind, filter.operands.map(outline)];
      return filter.kind === "computed" || isBound(filter) || !isStored(filter.column) ? "" : this.#textOf(filter);
    };
    const late = this.filters.flatMap((filter, nth) => (given.has(filter) ? [] : `late ${nth}`));
    const outlines = [...this.filters.map(outline).filter(Boolean), ...late];
    const rows = textOf([readingOf(source, scan, this.columns), time, outlines]);
    const groups = this.aggregate?.groups.map((group, nth) => (nth === at ? [group.column] : coarsest(group)));
    const result = textOf([groups, this.aggregate?.measures, limit]);
    this.topics = { result: digestOf(`result ${rows} ${result}`), copy: digestOf(`copy ${rows}`) };
  }

  /** Undefined for a scan that must see the rows themselves. */
  static of(source: FileSource, scan: FileScan): Question | undefined {
    const { request, openFilters } = scan;
    const isAsked = request.aggregate ? request.aggregate.measures.length > 0 : asksForTopRows(request);
    const isPlain = !request.assumed?.length && request.expectedRows === undefined && request.columns.every(isKeepable);
    const isJudged = openFilters.every((filter) => !holdsComputed(filter) || whenSingle(filter).length > 0);
    return isAsked && isPlain && isJudged ? new Question(source, scan) : undefined;
  }

  /** `reading` is what the format says of how it reads the split. */
  keyOf(split: Split, reading: string): string {
    const left = judge({ kind: "and", operands: this.filters }, (column) => factsOf(this.scan, split, column));
    let constants = "";
    for (const column of split.constants.length > 0 ? this.columns : []) {
      const origin = originOf(this.scan, column);
      if (origin.kind === "constant") constants += textOf(split.constants[origin.index]);
    }
    return `${this.#textOf(left)} ${reading} ${constants.length} ${constants} ${split.object.size} ${splitId(split)}`;
  }

  /** What the range leaves of rows with these facts of `time`. */
  place(facts: ColumnFacts): "inside" | "outside" | "across" {
    const verdict = judge({ kind: "and", operands: this.range }, () => ({ ...facts, nulls: facts.nulls ?? "none" }));
    return verdict === "all" ? "inside" : verdict === "none" ? "outside" : "across";
  }

  /** Where each column of a batch of the scan lies in one of this question. */
  placesOf(form: Form): number[] {
    const { columns, aggregate } = this.scan.request;
    if (form === "copy" || !aggregate) return columns.map((column) => indexOfColumn(this.columns, column));
    const own = [...(this.aggregate?.groups ?? []), ...(this.aggregate?.measures ?? [])].map(textOf);
    return [...aggregate.groups, ...aggregate.measures].map((each) => own.indexOf(textOf(each)));
  }

  #textOf(verdict: Verdict): string {
    if (typeof verdict === "string") return verdict;
    if ("operands" in verdict) return `${verdict.kind}(${verdict.operands.map((each) => this.#textOf(each))})`;
    const text = this.#leaves.get(verdict) ?? digestOf(textOf(verdict));
    this.#leaves.set(verdict, text);
    return text;
  }
}

/** Nothing is kept of a split with multi-values, so this may stand for the filter. */
function whenSingle(filter: Predicate): Predicate[] {
  return filter.kind === "computed" && filter.whenSingle ? [filter.whenSingle] : [];
}

function asksForTopRows({ limit, keyFilters }: ScanRequest): boolean {
  return !!limit && limit.order.length > 0 && limit.count <= MOST_TOP_ROWS && keyFilters.length === 0;
}

/** Each language has its own rules for multi-values, and a stored type may not survive being written. */
function isKeepable(column: Column): boolean {
  return !(column.role === "data" && column.list) && !storedTypeOf(column) && column.type !== "dense_vector";
}

function isBound(filter: Predicate): filter is Bound {
  return filter.kind === "compare" && filter.comparison !== "=" && filter.comparison !== "!=";
}

/** Partials are cut into days whatever the calendar unit, so all units of one zone share them. */
function coarsest({ column, bucket }: Group): Group {
  return { column, bucket: bucket?.kind === "calendar" ? { ...bucket, unit: "day" } : bucket };
}

/** All that decides which values the columns have, and whether reading them gives a warning or a new plan. */
function readingOf({ store, settings, mappings }: FileSource, scan: FileScan, columns: readonly Column[]): unknown {
  const read = columns.map((column) => [column, conversionOf(originOf(scan, column))]);
  const checked = settings.error_mode === "skip_row" ? scan.schema.map(conversionOf) : [];
  const common = [store.id, settings, mappings, scan.declaredOnly, read, checked];
  // A footer is compared with the schema by every scan. Text is compared only when it is read.
  if (settings.format === "parquet") return common;
  const { known, ...sought } = scan.drift.sought;
  const isOpen = sought.names.some((pieces) => pieces.length > 1);
  const shapes = columns.map((column) => column.role === "data" && [column.asWritten, isInferred(column)]);
  return [common, shapes, sought, isOpen && [...known].sort(), scan.schema.map(({ path }) => path)];
}

export function conversionOf(origin: ColumnOrigin): Partial<Record<keyof StoredColumn, unknown>> {
  if (origin.kind === "constant") return {};
  const { inference } = origin;
  // Which file gave the type matters only to messages.
  return { ...origin, inference: inference && { ...inference, typedBy: inference.typedBy !== undefined } };
}

/** Without repeats. */
function sorted<Item extends Column | Group | Measure>(items: readonly Item[]): Item[] {
  const byText = new Map(items.map((item) => [textOf(item), item]));
  return [...byText.keys()].sort().map((text) => byText.get(text) as Item);
}

/** The same for equal values, whatever the order of their keys. A column is known by its role, name and type. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (Symbol.iterator in value) return `[${Array.from(value as Iterable<unknown>, textOf)}]`;
  if ("role" in value) return textOf([value.role, (value as Column).name, (value as Column).type]);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([key, each]) => `${JSON.stringify(key)}:${textOf(each)}`).sort()}}`;
}
