import { type Column, type ColumnType, indexOfColumn } from "../../connectors/contract/column.ts";
import { ReplanError } from "../../connectors/contract/findings.ts";
import { ALWAYS, type Cell, columnsOf, type Predicate } from "../../connectors/contract/predicate.ts";
import type { BestSearch, FieldSearch } from "../../connectors/contract/search.ts";
import { sql } from "../../connectors/contract/sql.ts";
import type { AggregateRequest, ScanRequest } from "../../connectors/contract/table.ts";
import { requiredBy } from "../../connectors/support/omissions.ts";
import { batchOf, cellOf, select } from "../engine/relation.ts";
import { type Step, scansOf } from "../engine/step.ts";
import { handOnHints } from "../engine/view-hints.ts";
import type { ViewSteps } from "../engine/view-scan.ts";
import { Calls } from "./analysis/calls.ts";
import type { Pipeline } from "./analysis/pipeline.ts";
import { stateNameOf } from "./emit/aggregate-sql.ts";
import { nameOf } from "./emit/emitter.ts";
import { toSteps } from "./emit/steps.ts";
import type { AggregateFunction } from "./functions/definition.ts";
import { bestScore } from "./functions/scoring.ts";
import { FUNCTIONS_BY_NAME } from "./functions/table.ts";
import { type Attribute, call, conjunctsOf, type Expression, literal, reference } from "./plan/expression.ts";
import { type Origin, originsOf } from "./plan/origins.ts";
import type { AggregateCall, Plan } from "./plan/plan.ts";
import { inputsOf, withConditions } from "./plan/traversal.ts";
import { fromPredicate } from "./pushdown/from-predicate.ts";
import { withUses } from "./pushdown/groups.ts";
import { singleValuedIn } from "./pushdown/single-valued.ts";
import { optimize } from "./rules/optimize.ts";
import { pushAggregates } from "./rules/push-aggregates.ts";
import { junctionOf, scoresIn } from "./search/conditions.ts";
import type { Span } from "./syntax/ast.ts";

type AttributeOf = (column: Column) => Attribute;

/**
 * Puts a request on top of a view's plan, from where the rules take it to the view's sources. `multiValued` has the
 * names of the columns in which a filter has met several values.
 */
export async function viewSteps(
  request: ScanRequest,
  view: Pipeline,
  span: Span,
  pushdown: boolean,
  multiValued: Set<string>,
): Promise<ViewSteps> {
  const { analysis } = view;
  const { emitter } = analysis.input;
  const calls = new Calls(analysis, span);
  const { plan: searched, attributeOf } = await withSearches(view, request.columns, span);
  const filters = new ViewFilters(searched, attributeOf, singleValuedIn(searched, emitter), multiValued, calls);
  const conditions = await filters.conditionsOf(request.filters);
  const takesAll = filters.areExact && pushdown && !request.assumed?.length;
  const limit = takesAll ? request.limit : undefined;
  const measures =
    takesAll && request.aggregate ? await callsOf(request.aggregate, filters, attributeOf, view, span) : [];
  const aggregate = filters.areExact && measures.length > 0 ? request.aggregate : undefined;
  // Beneath a limit, keys would change which rows come first.
  const keys = limit ? [] : await filters.conditionsOf(request.keyFilters);

  const input = withConditions(searched, [...conditions, ...keys]);
  const order =
    limit?.order.map(({ column, ...direction }) => ({ ...direction, attribute: attributeOf(column) })) ?? [];
  const plan: Plan = limit ? { kind: "limit", input, count: limit.count, order } : input;
  const columns = request.columns.map((column) => ({ name: column.name, attribute: attributeOf(column) }));
  let optimized = optimize({ plan, columns, order: [] }, emitter, pushdown);
  if (aggregate) {
    const groups = withUses(
      new Map(),
      aggregate.groups.map(({ column, ...use }) => [attributeOf(column), use] as const),
    );
    const wanted = measures.map((call) => ({ call, argument: call.args[0], filter: call.filter }));
    optimized = pushAggregates(optimized, emitter, { groups, wanted });
  }
  const required = (requiredBy(request) ?? request.columns).map(attributeOf);
  const steps = toSteps(optimized, emitter, pushdown, required);
  filters.watch(steps);
  if (pushdown && isRowByRow(searched)) {
    handOnHints(steps, request.filters, (column, { table }) => {
      const isOnce = scansOf(steps).filter((scan) => scan.table === table).length === 1;
      const [origin, second] = originsOf(attributeOf(column), searched).filter((each) => each.table === table);
      return isOnce && !second ? origin?.column : undefined;
    });
  }
  return {
    steps,
    deliver(relation) {
      const cellFor = (column: Column): Cell => cellOf(relation, nameOf(attributeOf(column)));
      const isPartial = aggregate && relation.columns.has(stateNameOf(measures[0] as AggregateCall));
      if (!isPartial) return batchOf(relation, request.columns.map(attributeOf).map(nameOf));
      const cells = [...aggregate.groups.map(({ column }) => cellFor(column)), ...measures.map(stateOf)];
      const rows = select(new Map(cells.map((cell, at) => [sql`c${at}`, cell])), sql`FROM (${relation.sql})`);
      return { kind: "partials", sql: rows.sql, lists: cells.map(({ list }) => list) };
    },
  };
}

function isRowByRow(plan: Plan): boolean {
  return ["scan", "eval", "filter", "project", "union"].includes(plan.kind) && inputsOf(plan).every(isRowByRow);
}

/** The view's plan with a column for each search that is asked for. MATCH has a cluster judge its own fields. */
async function withSearches(
  view: Pipeline,
  columns: readonly Column[],
  span: Span,
): Promise<{ plan: Plan; attributeOf: AttributeOf }> {
  const searches = columns.filter((column) => column.role === "search");
  const pipeline = searches.length > 0 ? view.branch(view.plan) : view;
  const calls = new Calls(view.analysis, span);
  const named = (name: string): Attribute => view.columns.get(name)?.attribute as Attribute;
  const outcomes = new Map<string, Attribute>();
  for (const { name, type, search } of searches) {
    const matches = await Promise.all(
      ((search as BestSearch).searches as FieldSearch[]).map(({ field, query, options }) =>
        calls.named(
          "MATCH",
          reference(named(field)),
          literal("keyword", query),
          literal("map", new Map(Object.entries(options))),
        ),
      ),
    );
    const scores = matches.flatMap((match) => scoresIn(match, false));
    const outcome =
      type === "boolean"
        ? junctionOf("OR", matches, view.analysis.siteOf(span))
        : scores.length > 1
          ? call(bestScore, "double", scores, view.analysis.siteOf(span))
          : (scores[0] ?? literal("double", 0));
    outcomes.set(name, pipeline.compute(outcome, name, span).attribute);
  }
  return {
    plan: pipeline.plan,
    attributeOf: ({ role, name }) => (role === "search" ? (outcomes.get(name) as Attribute) : named(name)),
  };
}

async function callsOf(
  { measures }: AggregateRequest,
  filters: ViewFilters,
  attributeOf: AttributeOf,
  { analysis }: Pipeline,
  span: Span,
): Promise<AggregateCall[]> {
  const site = analysis.siteOf(span);
  const calls: AggregateCall[] = [];
  for (const { function: name, column, filter } of measures) {
    const conditions = filter ? await filters.conditionsOf([filter]) : [];
    const type: ColumnType = name === "count" || !column ? "long" : column.type;
    calls.push({
      attribute: analysis.attribute(name, type),
      definition: FUNCTIONS_BY_NAME.get(name.toUpperCase()) as AggregateFunction,
      args: column ? [reference(attributeOf(column))] : [],
      filter: conditions.length > 0 ? junctionOf("AND", conditions, site) : undefined,
      site,
    });
  }
  return calls;
}

/** A source that lacks the column gives no count of it. */
function stateOf(call: AggregateCall): Cell {
  const state = stateNameOf(call);
  return { sql: call.definition.measure === "count" ? sql`coalesce(${state}, 0)` : state, list: false };
}

/**
 * A test of a value drops a row that has several, which SQL must get to see. So it is passed on only for a column that
 * cannot have several, or whose sources can be watched for them.
 */
class ViewFilters {
  /** Whether the conditions so far hold exactly where their predicates do. */
  areExact = true;
  readonly #plan: Plan;
  readonly #attributeOf: AttributeOf;
  readonly #single: ReadonlySet<Attribute>;
  readonly #multiValued: Set<string>;
  readonly #calls: Calls;
  readonly #watched = new Set<Column>();

  constructor(
    plan: Plan,
    attributeOf: AttributeOf,
    single: ReadonlySet<Attribute>,
    multiValued: Set<string>,
    calls: Calls,
  ) {
    this.#plan = plan;
    this.#attributeOf = attributeOf;
    this.#single = single;
    this.#multiValued = multiValued;
    this.#calls = calls;
  }

  async conditionsOf(predicates: readonly Predicate[]): Promise<Expression[]> {
    const operands = await Promise.all(predicates.map((each) => this.#passedOn(each)));
    const condition = await this.#translated({ kind: "and", operands });
    return condition ? conjunctsOf(condition) : [];
  }

  /** Has the query planned again before a batch is read in which a tested column is a list. */
  watch(steps: Step): void {
    for (const column of this.#watched) {
      watch(steps, originsOf(this.#attributeOf(column), this.#plan), () => {
        this.#multiValued.add(column.name);
        throw new ReplanError();
      });
    }
  }

  #translated(predicate: Predicate): Promise<Expression | undefined> {
    return fromPredicate(predicate, (column) => reference(this.#attributeOf(column)), this.#calls);
  }

  async #passedOn(predicate: Predicate): Promise<Predicate> {
    if ("operands" in predicate)
      return { ...predicate, operands: await Promise.all(predicate.operands.map((each) => this.#passedOn(each))) };
    const leaf = "anyValue" in predicate ? { ...predicate, anyValue: undefined } : predicate;
    // Which tests can be said does not depend on how many values they list.
    const sample = leaf.kind === "in" ? { ...leaf, values: leaf.values.slice(0, 1) } : leaf;
    const canBeSaid = (await this.#translated(sample)) !== undefined;
    const seesLists = leaf.kind === "null" || (leaf.kind === "computed" && leaf.test?.anyValue);
    if (canBeSaid && (seesLists || columnsOf(leaf).every((column) => this.#mayTest(column)))) return leaf;
    this.areExact = false;
    return ALWAYS;
  }

  #mayTest(column: Column): boolean {
    const attribute = this.#attributeOf(column);
    if (this.#single.has(attribute) || column.role === "search") return true;
    const isComputed = originsOf(attribute, this.#plan).length === 0;
    if (this.#multiValued.has(column.name) || isComputed) return false;
    this.#watched.add(column);
    return true;
  }
}

function watch(steps: Step, origins: readonly Origin[], onList: () => never): void {
  for (const scan of scansOf(steps)) {
    const { read, table, request } = scan;
    const positions = origins.flatMap((each) =>
      each.table === table ? indexOfColumn(request.columns, each.column) : [],
    );
    scan.read = (batch) => (batch.kind === "rows" && positions.some((at) => batch.lists[at]) ? onList() : read(batch));
  }
}
