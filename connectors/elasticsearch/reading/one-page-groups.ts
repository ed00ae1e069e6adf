import { randomUUID } from "node:crypto";
import { numberOf, type ReceivedObject } from "../client/json.ts";
import { type Clause, MATCH_ALL } from "../dsl/clause.ts";
import { type Doubt, Probes, resultOf } from "../dsl/doubt.ts";
import type { Aggregation } from "../dsl/translate-aggregate.ts";
import type { Answer, SearchBody } from "./searcher.ts";

/** Some groups, in the form that a composite aggregation gives them. */
export interface Page {
  readonly buckets: readonly ReceivedObject[];
  /** Set if more groups may follow. */
  readonly after?: ReceivedObject;
}

/** Unlike the total, this counts a document as often as its `_doc_count` says. */
export const COUNTED = { counted: { filter: MATCH_ALL } };

/** The key of the documents without a value. Being random, it is in no index. */
const NO_VALUE = `no value ${randomUUID()}`;

export function countsEveryMatch({ aggregations, total }: Answer): boolean {
  return resultOf(aggregations, "counted", "doc_count") === total;
}

export function compositeOf({ sources, metrics }: Aggregation, size: number, after?: ReceivedObject): SearchBody {
  return { groups: { composite: { size, sources, after }, aggs: unlessEmpty(metrics) } };
}

export function compositePage({ aggregations }: Answer, size: number): Page {
  const { buckets, after_key } = aggregations.groups as { buckets: ReceivedObject[]; after_key?: ReceivedObject };
  return { buckets, after: buckets.length < size ? undefined : after_key };
}

export function unlessEmpty(aggregations: SearchBody): SearchBody | undefined {
  return Object.keys(aggregations).length > 0 ? aggregations : undefined;
}

/**
 * The cheapest request for groups that fit one page. Every match counts in one group or more, so if the counts add up to
 * the total, none has a `_doc_count` or several values in a keyword that is grouped by. That saves those probes, each
 * of which visits every match.
 */
export class OnePageGroups {
  readonly probes: Probes<Doubt>;
  readonly #aggregation: Aggregation;
  readonly #size: number;

  constructor(aggregation: Aggregation, doubts: readonly Doubt[], size: number) {
    const isVouchedFor = (doubt: Doubt): boolean =>
      doubt.kind === "several" && aggregation.keywordGroups.includes(doubt.field);
    this.probes = new Probes(doubts.filter((doubt) => !isVouchedFor(doubt)));
    this.#aggregation = aggregation;
    this.#size = size;
  }

  body(query: Clause): SearchBody {
    const { termsGroup, metrics, spreads } = this.#aggregation;
    const aggs = unlessEmpty(metrics);
    // `terms` takes half the time of a composite aggregation. Counting the documents without a value apart doubles it
    // again, so they are given a key wherever one is free and `addsUp` would notice their loss.
    const missing = termsGroup?.isKeyword && !spreads ? NO_VALUE : undefined;
    const groups = termsGroup
      ? {
          present: { terms: { field: termsGroup.field, size: this.#size, order: { _key: "asc" }, missing }, aggs },
          ...(!missing && { absent: { missing: { field: termsGroup.field }, aggs } }),
        }
      : compositeOf(this.#aggregation, this.#size);
    return {
      size: 0,
      track_total_hits: true,
      query,
      aggs: { ...groups, ...this.probes.aggregations, ...(spreads && COUNTED) },
    };
  }

  addsUp(buckets: readonly ReceivedObject[], answer: Answer): boolean {
    if (this.#aggregation.spreads) return countsEveryMatch(answer);
    return buckets.reduce((sum, { doc_count }) => sum + numberOf(doc_count), 0) === answer.total;
  }

  /** Undefined if there may be more groups. */
  buckets(answer: Answer): readonly ReceivedObject[] | undefined {
    const { termsGroup } = this.#aggregation;
    if (!termsGroup) {
      const { buckets, after } = compositePage(answer, this.#size);
      return after ? undefined : buckets;
    }
    const present = answer.aggregations.present as { buckets: ReceivedObject[]; sum_other_doc_count: number };
    const absent = answer.aggregations.absent as ReceivedObject | undefined;
    if (present.sum_other_doc_count !== 0) return undefined;
    return [...(absent && absent.doc_count !== 0 ? [absent] : []), ...present.buckets].map((bucket) => ({
      ...bucket,
      key: { [termsGroup.name]: bucket.key === NO_VALUE ? null : (bucket.key ?? null) },
    }));
  }
}
