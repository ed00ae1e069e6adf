import type { Column } from "../../../connectors/contract/column.ts";
import type { Comparison } from "../../../connectors/contract/predicate.ts";
import type { AggregateRequest, Table } from "../../../connectors/contract/table.ts";
import type { AggregateFunction } from "../functions/definition.ts";
import type { Attribute, Expression, Site } from "./expression.ts";

/** Attributes flow up through every node but `aggregate`, `union` and `project`. Rows have no order between nodes. */
export type Plan =
  | Scan
  | Row
  | Eval
  | Filter
  | Sample
  | Project
  | Limit
  | LimitBy
  | Rank
  | Expand
  | Aggregate
  | Union
  | Join
  | Share
  | Reuse;

export interface Scan {
  readonly kind: "scan";
  readonly table: Table;
  readonly columns: ReadonlyMap<Attribute, Column>;
  readonly conditions: readonly Expression[];
  readonly demand?: Demand;
  readonly summary?: PartialAggregates;
  /** Date columns that become date_nanos on the way up. `demand` and `summary` hold only if that nulls none of them. */
  readonly widenedDates?: readonly Attribute[];
  /** What a rule could not offer to the source, for the explained plan. */
  readonly withheld?: readonly { readonly what: string; readonly why: string }[];
}

/** How many rows the rest of the query wants. */
export type Demand =
  | { readonly kind: "first"; readonly count: number; readonly order: readonly OrderKey[] }
  /** It stops at `count`, but may discard rows on the way there. */
  | { readonly kind: "about"; readonly count: number };

/** Partial aggregates that a scan may deliver in place of rows. */
export interface PartialAggregates {
  readonly request: AggregateRequest;
  /** One for each of the request's groups. */
  readonly groups: readonly Attribute[];
  /** An aggregate that has none here is worked out from the groups, and weighed. */
  readonly states: readonly PartialState[];
  /** Whether an aggregate needs to know for how many rows each of them stands. */
  readonly isWeighed?: boolean;
}

export interface PartialState {
  readonly call: AggregateCall;
  /** Where it comes from: a measure of the request, or nowhere if it has no input here. */
  readonly measure: number | undefined;
  /** Set if the argument is a multiple of the measured column. `failing` measures a value on which it overflows. */
  readonly scaled?: { readonly argument: Expression; readonly factor: bigint; readonly failing: number };
}

export interface OrderKey {
  readonly attribute: Attribute;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
  /** Only settles what the query leaves open, so a source need not follow it. */
  readonly breaksTies?: boolean;
  /** It is a date that becomes date_nanos before it is sorted. */
  readonly widened?: boolean;
}

/** One row with no columns. */
export interface Row {
  readonly kind: "row";
}

export interface Field {
  readonly attribute: Attribute;
  readonly expression: Expression;
}

/** Each field may read those before it. */
export interface Eval {
  readonly kind: "eval";
  readonly input: Plan;
  readonly fields: readonly Field[];
}

export interface Filter {
  readonly kind: "filter";
  readonly input: Plan;
  readonly conditions: readonly Expression[];
}

export interface Sample {
  readonly kind: "sample";
  readonly input: Plan;
  readonly probability: number;
}

/** Stands where rows are about to be held, so that only what is needed is. */
export interface Project {
  readonly kind: "project";
  readonly input: Plan;
  readonly attributes: readonly Attribute[];
  /** The rows are held here, batch by batch, so that no statement gets too deep. */
  readonly endsStatement?: boolean;
}

export interface Limit {
  readonly kind: "limit";
  readonly input: Plan;
  readonly count: number;
  readonly order: readonly OrderKey[];
  /** It finds the nearest rows, which a cluster may do approximately. */
  readonly isSearch?: boolean;
}

export interface LimitBy {
  readonly kind: "limit_by";
  readonly input: Plan;
  readonly count: number;
  readonly keys: readonly Attribute[];
  readonly order: readonly OrderKey[];
  /** What the rest of the query reads, once that is known. */
  readonly needed?: ReadonlySet<Attribute>;
}

/** Numbers the rows in an order, so that the order survives a union. */
export interface Rank {
  readonly kind: "rank";
  readonly input: Plan;
  readonly attribute: Attribute;
  readonly order: readonly OrderKey[];
  /** The numbers start again for each of their values. */
  readonly keys?: readonly Attribute[];
}

export interface Expand {
  readonly kind: "expand";
  readonly input: Plan;
  readonly from: Attribute;
  readonly to: Attribute;
  /** Together they keep the values of one row side by side and in order. */
  readonly place?: { readonly row: Attribute; readonly position: Attribute };
}

export interface AggregateCall {
  readonly attribute: Attribute;
  readonly definition: AggregateFunction;
  readonly args: readonly Expression[];
  readonly filter: Expression | undefined;
  readonly site: Site;
}

export interface Aggregate {
  readonly kind: "aggregate";
  readonly input: Plan;
  /** `to` holds one value of `from`. */
  readonly keys: readonly { readonly from: Attribute; readonly to: Attribute }[];
  readonly calls: readonly AggregateCall[];
  /** Some of its batches may be partial aggregates, and others rows. */
  readonly takesPartials?: boolean;
}

export interface Branch {
  readonly plan: Plan;
  /** One for each of the union's attributes. */
  readonly attributes: readonly Attribute[];
}

export interface Union {
  readonly kind: "union";
  readonly attributes: readonly Attribute[];
  readonly branches: readonly Branch[];
}

/** Both attributes have one type. Except in `attach`, neither holds multi-values. */
export interface JoinCondition {
  readonly left: Attribute;
  /** With `in block` the left is an address and the right a `$BLOCK`. `has address` is the reverse. */
  readonly comparison: Comparison | "in block" | "has address";
  readonly right: Attribute;
}

export interface Join {
  readonly kind: "join";
  /**
   * `semi` keeps the left rows that have a match. `mark` adds `mark`, the three-valued result of IN. `attach` gives each
   * left row the one right row of its group, null keys included, or a multi-value if its key has several values.
   */
  readonly type: "left" | "inner" | "semi" | "mark" | "attach";
  readonly left: Plan;
  readonly right: Plan;
  readonly on: readonly JoinCondition[];
  /** What it takes from the right side. */
  readonly added: readonly Attribute[];
  readonly mark?: Attribute;
  readonly expectedRows?: number;
}

/** Computes `input` once, for the `reuse` nodes with this id in `body`. */
export interface Share {
  readonly kind: "share";
  readonly id: number;
  readonly input: Plan;
  readonly body: Plan;
}

export interface Reuse {
  readonly kind: "reuse";
  readonly id: number;
  readonly attributes: readonly Attribute[];
}
