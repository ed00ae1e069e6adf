import type { ColumnType } from "../../contract/column.ts";
import type { AggregateRequest, Bucket, Group, Measure } from "../../contract/table.ts";
import { isObject, numberOf, type Received, type ReceivedObject } from "../client/json.ts";
import { type Field, WITHOUT_REPEATS } from "../mapping/field.ts";
import { nearestStep } from "../mapping/narrow-number.ts";
import { originOf, type Schema } from "../mapping/schema.ts";
import { type Clause, MATCH_ALL } from "./clause.ts";
import type { Doubt } from "./doubt.ts";
import { hiddenDoubts, indexedFormOf, skippedDoubts, whyNotColumnar } from "./indexed-form.ts";
import { foundBy } from "./source-check.ts";
import { translateFilter } from "./translate-filter.ts";

/** One column of the partial rows. */
export interface PartialColumn {
  readonly type: ColumnType | "whole_sum";
  /** A value, a list of them or null. */
  read(bucket: ReceivedObject): Received;
}

export interface Aggregation {
  /** The sources of a composite aggregation. Without any, all matches form one bucket. */
  readonly sources: readonly Clause[];
  /** The only source, if a `terms` aggregation gives the same keys. */
  readonly termsGroup?: { readonly name: string; readonly field: string; readonly isKeyword: boolean };
  /** The keyword fields among the sources. Unlike a number, a keyword never has the same value twice. */
  readonly keywordGroups: readonly string[];
  /** Some documents may count in several groups. */
  readonly spreads: boolean;
  /** The metrics that list the values of a field, and may have cut that list. */
  readonly gathered: readonly { readonly name: string; readonly field: string }[];
  /** Groups that are constant need no source. */
  readonly isGrouped: boolean;
  /** What each bucket holds. */
  readonly metrics: Readonly<Record<string, Clause>>;
  readonly columns: readonly PartialColumn[];
  readonly doubts: readonly Doubt[];
  /** Each says why a bucket's doubles may be rounded, if they may. What holds for all matches holds for every part. */
  readonly checks: readonly ((bucket: ReceivedObject) => string | undefined)[];
}

const EXACT_WHOLE = 2 ** 53;
const WHOLE_TYPES: ReadonlySet<ColumnType> = new Set(["integer", "long", "unsigned_long"]);
const TERMS_TYPES: ReadonlySet<ColumnType> = new Set(["keyword", "integer", "long"]);

const GATHERED_TYPES: ReadonlySet<ColumnType> = new Set([...TERMS_TYPES, "ip"]);
/** A cluster gives 65,535 buckets in one answer. */
const MOST_GATHERED = 60_000;

class Declined extends Error {}

/** Gives the reason instead if the cluster cannot compute it. */
export function translateAggregate({ groups, measures }: AggregateRequest, schema: Schema): Aggregation | string {
  const builder = new AggregationBuilder(schema);
  try {
    const columns = [...groups.map((group) => builder.group(group)), ...measures.map((each) => builder.measure(each))];
    const { sources, metrics, doubts, checks, wholeValueGroups, spreads, gathered } = builder;
    const [only] = sources.length === 1 ? wholeValueGroups : [];
    const termsGroup =
      only && TERMS_TYPES.has(only.type)
        ? { name: sourceName(0), field: only.name, isKeyword: only.mapped === "keyword" }
        : undefined;
    const keywordGroups = wholeValueGroups.flatMap(({ type, name }) => (type === "keyword" && !spreads ? name : []));
    return {
      sources,
      termsGroup,
      keywordGroups,
      spreads,
      gathered,
      metrics,
      doubts,
      checks,
      columns,
      isGrouped: groups.length > 0,
    };
  } catch (error) {
    if (error instanceof Declined) return error.message;
    throw error;
  }
}

type Reader = (bucket: ReceivedObject) => ReceivedObject;

class AggregationBuilder {
  readonly sources: Clause[] = [];
  /** The fields that are grouped by without a bucket. */
  readonly wholeValueGroups: Field[] = [];
  readonly metrics: Record<string, Clause> = {};
  readonly doubts: Doubt[] = [];
  readonly checks: Aggregation["checks"][number][] = [];
  readonly gathered: Aggregation["gathered"][number][] = [];
  spreads = false;
  readonly #schema: Schema;
  readonly #names = new Map<string, string>();

  constructor(schema: Schema) {
    this.#schema = schema;
  }

  group({ column, bucket, several }: Group): PartialColumn {
    const { type } = column;
    const origin = originOf(column, this.#schema);
    if (origin.from === "constant") return { type, read: () => origin.value };
    if (origin.from === "hit" && origin.key === "_index")
      return { type, read: this.#source({ terms: { field: "_index" } }) };
    const field = this.#columnar(column, { counts: several !== "all" });
    if (several === "all" && GATHERED_TYPES.has(field.type) && !this.#schema.hasManyValues)
      return this.#valuesOf(field, type);
    if (field.type === "date_nanos" && !bucket) throw new Declined(`the cluster cuts [${field.name}] to milliseconds`);
    this.#allowForSeveral(field, several === "each" && !bucket && field.type !== "double");
    // The cluster's own idea of a scaled value can lie in another bucket, so each value is a group.
    if (field.scalingFactor) {
      const key = this.#source(sourceFor(field, undefined));
      return { type, read: (group) => doubleOf(key(group), field) };
    }
    if (!bucket) this.wholeValueGroups.push(field);
    const read = this.#source(sourceFor(field, bucket));
    // A histogram's key is a rounded product, which can lie in the bucket before. The least value cannot.
    return bucket?.kind === "number" ? this.#statistic("min", field, MATCH_ALL) : { type, read };
  }

  measure({ function: name, column, filter }: Measure): PartialColumn {
    const { clause = MATCH_ALL, loose, doubts = [] } = filter ? translateFilter(filter, this.#schema) : {};
    if (loose) throw new Declined(loose);
    this.doubts.push(...doubts);
    if (!column) {
      const scope =
        clause === MATCH_ALL ? (bucket: ReceivedObject) => bucket : this.#metric({ filter: clause }, MATCH_ALL);
      return { type: "long", read: (bucket) => scope(bucket).doc_count ?? null };
    }
    const field = this.#columnar(column, { counts: name === "count" });
    if (field.type === "date_nanos" && name !== "count")
      throw new Declined(`the cluster cuts [${field.name}] to milliseconds`);
    if (field.type !== "keyword" && field.type !== "text" && field.type !== "ip")
      return this.#statistic(name, field, clause);
    if (name === "count") {
      const count = this.#metric({ value_count: { field: field.name } }, clause);
      return { type: "long", read: (bucket) => count(bucket).value ?? null };
    }
    const first = this.#metric(
      { terms: { field: field.name, size: 1, order: { _key: name === "min" ? "asc" : "desc" } } },
      clause,
    );
    return { type: column.type, read: (bucket) => (first(bucket).buckets as ReceivedObject[])[0]?.key ?? null };
  }

  #valuesOf({ name: field }: Field, type: ColumnType): PartialColumn {
    const name = `values${this.gathered.length}`;
    this.gathered.push({ name, field });
    this.metrics[name] = { terms: { field, size: MOST_GATHERED, order: { _key: "asc" } } };
    const bucketsIn = (group: ReceivedObject): ReceivedObject[] =>
      (group[name] as ReceivedObject).buckets as ReceivedObject[];
    return { type, read: (group) => bucketsIn(group).map(({ key }) => key ?? null) };
  }

  /** The cluster counts a document in the group of each of its values, and may count it twice for a repeated number. */
  #allowForSeveral({ name: field, type }: Field, maySpread: boolean): void {
    if (!this.#schema.multiValued?.has(field)) {
      this.doubts.push({ kind: "several", field });
      return;
    }
    this.spreads ||= maySpread;
    if (maySpread && WITHOUT_REPEATS.has(type)) return;
    const clause = foundBy({ finds: maySpread ? "repeated" : "several", field, path: "" });
    this.doubts.push({
      kind: "documents",
      clause,
      what: `hold ${maySpread ? "repeated" : "several"} values in [${field}]`,
    });
  }

  #statistic(name: Measure["function"], field: Field, filter: Clause): PartialColumn {
    const stats = this.#metric({ stats: { field: field.name } }, filter);
    if (name === "count") return { type: "long", read: (bucket) => stats(bucket).count ?? null };
    const whole = WHOLE_TYPES.has(field.type);
    this.checks.push((bucket) =>
      isExact(name, stats(bucket), whole)
        ? undefined
        : `the ${name} of [${field.name}] is too large for the cluster's doubles`,
    );
    return {
      type: name === "sum" && whole ? "whole_sum" : field.type,
      read(bucket) {
        const { count, [name]: value } = stats(bucket);
        if (count === 0) return null;
        return field.type === "boolean"
          ? numberOf(value) === 1
          : field.type === "double"
            ? doubleOf(value ?? null, field)
            : numberOf(value);
      },
    };
  }

  #columnar(column: Group["column"], use: { readonly counts: boolean }): Field {
    const origin = originOf(column, this.#schema);
    if (origin.from !== "field") throw new Declined(`the cluster cannot aggregate [${column.name}]`);
    const form = indexedFormOf(origin.field, this.#schema);
    const obstacle = whyNotColumnar(form.field);
    if (obstacle) throw new Declined(obstacle);
    // A list in SQL has its repeats, whether or not a dataset declared it.
    const undeclared = origin.field.list ? { ...origin.field, list: undefined } : origin.field;
    this.doubts.push(...skippedDoubts(form), ...hiddenDoubts(undeclared, this.#schema, use));
    return form.field;
  }

  #source(source: Clause): PartialColumn["read"] {
    const name = sourceName(this.sources.length);
    this.sources.push({ [name]: source });
    return ({ key }) => (isObject(key) ? (key[name] ?? null) : null);
  }

  /** Measures that need the same metric, as the sum and count of an average do, share it. */
  #metric(metric: Clause, filter: Clause): Reader {
    const aggregation = filter === MATCH_ALL ? metric : { filter, aggs: { kept: metric } };
    const key = JSON.stringify(aggregation);
    const name = this.#names.get(key) ?? `metric${this.#names.size}`;
    this.#names.set(key, name);
    this.metrics[name] = aggregation;
    return (bucket) => {
      const result = bucket[name] as ReceivedObject;
      return filter === MATCH_ALL ? result : (result.kept as ReceivedObject);
    };
  }
}

function sourceName(index: number): string {
  return `group${index}`;
}

function doubleOf(value: Received, { scalingFactor }: Field): Received {
  return scalingFactor && value !== null ? nearestStep(numberOf(value), scalingFactor) : value;
}

function sourceFor({ name }: Field, bucket: Bucket | undefined): Clause {
  const common = { field: name, missing_bucket: true };
  switch (bucket?.kind) {
    case undefined:
      return { terms: common };
    case "number":
      return { histogram: { ...common, interval: bucket.width } };
    case "fixed":
      return { date_histogram: { ...common, fixed_interval: `${bucket.millis}ms` } };
    case "calendar":
      return { date_histogram: { ...common, calendar_interval: bucket.unit, time_zone: bucket.zone } };
  }
}

function isExact(name: Measure["function"], stats: ReceivedObject, whole: boolean): boolean {
  if (stats.count === 0) return true;
  const [count, min, max, sum] = [numberOf(stats.count), numberOf(stats.min), numberOf(stats.max), numberOf(stats.sum)];
  const largest = Math.max(Math.abs(min), Math.abs(max));
  // Where all values have one sign, no sum on the way exceeds the last.
  const reach = name !== "sum" ? largest : min >= 0 || max <= 0 ? Math.abs(sum) : count * largest;
  return whole ? reach < EXACT_WHOLE : Number.isFinite(reach);
}
