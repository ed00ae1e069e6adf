import type { Bucket } from "../../../connectors/contract/table.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { greatestCommonDivisor } from "../../../connectors/support/greatest-common-divisor.ts";
import { fixedOffset, normaliseZone } from "../../../connectors/values/dates/zone.ts";
import type { Planner } from "../planner.ts";
import type { SqlColumn } from "../sources/columns.ts";
import type { Reference } from "../sources/references.ts";
import { type Functions, isAggregate, TABLE_FUNCTIONS } from "../syntax/functions.ts";
import { columnPath, descendants, functionName, isQuery, type Node, operandsOf, ownNodes } from "../syntax/tree.ts";
import { ZONED_TIMESTAMP } from "../types.ts";
import { clockStepOf } from "../zone/edits.ts";
import { type ComputedColumn, computedColumns } from "./computed-columns.ts";
import { readsOnly } from "./from-clause.ts";

/** Columns of which a query sees less than their values, so that rows that differ in them may share a group. */
export interface CoarseKeys {
  /** Instants of which it sees no more than a unit of `BUCKETS`. */
  readonly truncated: ReadonlyMap<SqlColumn, string>;
  /** Instants of which it sees no more than the day in this region. */
  readonly localDays: ReadonlyMap<SqlColumn, string>;
  /** Instants of which it sees no more than a step of the clock in the request's zone. */
  readonly clockSteps: ReadonlyMap<SqlColumn, ClockStep>;
  /** Columns that it sees only through these expressions. One row may stand for all that agree on them. */
  readonly represented: ReadonlyMap<SqlColumn, readonly ComputedColumn[]>;
}

export interface ClockStep {
  /** They divide a day. */
  readonly millis: number;
  readonly zone: string;
}

/** From fine to coarse. */
export const BUCKETS: ReadonlyMap<string, Bucket> = new Map<string, Bucket>([
  ["second", { kind: "fixed", millis: 1000 }],
  ["minute", { kind: "fixed", millis: 60_000 }],
  ["hour", { kind: "fixed", millis: 3_600_000 }],
  ["day", { kind: "fixed", millis: 86_400_000 }],
  ...(["week", "month", "quarter", "year"] as const).map((unit): [string, Bucket] => [
    unit,
    { kind: "calendar", unit, zone: "UTC" },
  ]),
]);

/** Each is computed for every row, which past this many costs more than grouping by the columns themselves. */
const MOST_EXPRESSIONS = 64;

const PARTS_OF_A_DAY = new Set(["date", "dayofweek", "dow", "isodow", "dayofmonth", "dayofyear", "doy", "dayname"]);

export async function coarseKeys(reference: Reference, planner: Planner): Promise<CoarseKeys> {
  const implicit = implicitKeys(reference.query, planner.functions);
  const candidates = reference.columns.filter((column) => mentionsOf(column, implicit).length === 0);
  const truncated = truncatedColumns(candidates, reference);
  // A `time_bucket` of many minutes makes far fewer groups of a batch than its unit does.
  const hasWidths = ownNodes(reference.query).some((node) => functionName(node) === "time_bucket");
  const clockSteps = clockStepColumns(candidates, reference);
  const others = candidates
    .filter((column) => !clockSteps.has(column))
    .filter((column) => !truncated.has(column) || (hasWidths && truncated.get(column) === "minute"));
  const localDays = localDayColumns(others, reference);
  return { truncated, localDays, clockSteps, represented: await representedColumns(others, reference, planner) };
}

/** GROUP BY ALL also groups by each bare column that HAVING reads outside an aggregate, even through an alias. */
export function implicitKeys(query: Node, functions: Functions): Node[] {
  if (query.aggregate_handling !== "FORCE_AGGREGATES" || !query.having) return [];
  const unaggregated = (root: Node): Node[] =>
    isAggregate(root, functions) ? [root] : descendants(root, (node) => !isAggregate(node, functions));
  const reached = new Set(unaggregated(query.having));
  for (const node of reached) {
    const names = columnPath(node).map(folded);
    const aliased = query.select_list?.filter(({ alias = "" }) => names.includes(folded(alias))) ?? [];
    for (const part of aliased.flatMap(unaggregated)) reached.add(part);
  }
  return [...reached];
}

/** Whatever may name the column, in the query or in one within it. */
function mentionsOf({ name }: SqlColumn, nodes: readonly Node[]): Node[] {
  return nodes.filter((node) => namesIn(node).includes(folded(name)));
}

export function namesIn(node: Node): string[] {
  return [...columnPath(node), ...(node.using_columns ?? [])].map(folded);
}

function truncatedColumns(columns: readonly SqlColumn[], { query }: Reference): Map<SqlColumn, string> {
  const nodes = descendants(query);
  const units = new Map(ownNodes(query).map(unitSeenBy));
  const instants = columns.filter(({ type }) => type === "TIMESTAMP" || type === ZONED_TIMESTAMP);
  return new Map(
    instants.flatMap((column): [SqlColumn, string][] => {
      const seen = new Set(mentionsOf(column, nodes).map((node) => units.get(node) ?? ""));
      const finest = [...BUCKETS.keys()].find((unit) => seen.has(unit));
      if (!finest || ![...seen].every((unit) => BUCKETS.has(unit))) return [];
      // A week can lie in two months.
      return [[column, finest === "week" && seen.size > 1 ? "day" : finest]];
    }),
  );
}

function localDayColumns(columns: readonly SqlColumn[], { query }: Reference): Map<SqlColumn, string> {
  const nodes = descendants(query);
  const days = ownNodes(query)
    .map(unitSeenBy)
    .flatMap(([operand, unit]) =>
      operand && (unit === "day" || BUCKETS.get(unit)?.kind === "calendar") ? operand : [],
    )
    .flatMap((operand) => atTimeZone(operand) ?? []);
  return new Map(
    columns.flatMap((column): [SqlColumn, string][] => {
      const zoneOf = (mention: Node): string =>
        days.find(({ operand }) => instantIn(operand, column) === mention)?.zone ?? "";
      const [zone, other] = new Set(mentionsOf(column, nodes).map(zoneOf));
      const isRegion = zone && normaliseZone(zone) === zone && fixedOffset(zone) === undefined;
      return isRegion && other === undefined ? [[column, zone]] : [];
    }),
  );
}

function clockStepColumns(columns: readonly SqlColumn[], { query }: Reference): Map<SqlColumn, ClockStep> {
  const steps = ownNodes(query).flatMap((node) => clockStepOf(node) ?? []);
  const nodes = steps.length > 0 ? descendants(query) : [];
  const instants = columns.filter(({ type }) => type === "TIMESTAMP" || type === ZONED_TIMESTAMP);
  return new Map(
    instants.flatMap((column): [SqlColumn, ClockStep][] => {
      const seen = mentionsOf(column, nodes).map((mention) => steps.find(({ operand }) => operand === mention));
      if (!seen.every((step) => step !== undefined) || !seen[0]) return [];
      return [[column, { zone: seen[0].zone, millis: seen.map(({ millis }) => millis).reduce(greatestCommonDivisor) }]];
    }),
  );
}

/** The parser turns AT TIME ZONE into this call. */
function atTimeZone(node: Node): { zone: string | undefined; operand: Node } | undefined {
  const [zone, operand] = functionName(node) === "timezone" && columnPath(node).length === 0 ? operandsOf(node) : [];
  return operand && { zone: zone?.literal?.text, operand };
}

/** The part that would have to be the column, for the node to be its instant as a TIMESTAMPTZ. */
function instantIn(node: Node, { type }: SqlColumn): Node | undefined {
  if (type !== "TIMESTAMP") return type === ZONED_TIMESTAMP ? node : undefined;
  const cast = node.class === "CAST" ? folded(node.type_expr?.type_name ?? "") : "";
  if (cast === "timestamptz" || cast === folded(ZONED_TIMESTAMP)) return node.child;
  const inner = atTimeZone(node);
  return inner?.zone === "UTC" ? inner.operand : undefined;
}

/** The node's operand, and the unit that it could be cut to unnoticed, if that is one of `BUCKETS`. */
function unitSeenBy(node: Node): [Node | undefined, string] {
  if (node.class === "CAST") return [node.child, folded(node.type_expr?.type_name ?? "") === "date" ? "day" : ""];
  const name = columnPath(node).length === 0 ? (functionName(node) ?? "") : "";
  const [first, second, third] = operandsOf(node);
  if (name === "time_bucket") return [second, first && !third ? unitOfWidth(first) : ""];
  const takesUnit = name === "date_trunc" || name === "date_part";
  const part = takesUnit ? folded(first?.literal?.text ?? "") : second ? "" : name;
  return [takesUnit ? second : first, PARTS_OF_A_DAY.has(part) ? "day" : part];
}

/** Without an origin or an offset, buckets start on 2000-01-01 or, unless they are months, on the Monday after it. */
function unitOfWidth(width: Node): string {
  const isInterval = width.class === "CAST" && folded(width.type_expr?.type_name ?? "") === "interval";
  const spelled = (isInterval ? width.child : width)?.literal?.text ?? "";
  // The parser turns `INTERVAL 6 HOUR` into a call, which takes a whole number for each of these units.
  const called = columnPath(width).length === 0 ? (functionName(width) ?? "") : "";
  const [, unit = ""] = /^to_(\w+)s$/.exec(called) ?? /^\d+ ?([a-z]+?)s?$/.exec(folded(spelled)) ?? [];
  return unit === "second" ? "" : unit;
}

async function representedColumns(
  columns: readonly SqlColumn[],
  reference: Reference,
  planner: Planner,
): Promise<Map<SqlColumn, ComputedColumn[]>> {
  const isWhole = (node: Node): boolean =>
    node.class !== undefined &&
    !node.column_names &&
    !TABLE_FUNCTIONS.has(functionName(node) ?? "") &&
    readsOnly(node, reference) &&
    !descendants(node).some((part) => part.class === "WINDOW" || isAggregate(part, planner.functions));
  const outermost = descendants(reference.query, (node) => !isQuery(node) && !isWhole(node)).filter(isWhole);
  const nodes = descendants(reference.query);
  const namesOutside = (expressions: readonly Node[]): Set<string> => {
    const inside = new Set(expressions.flatMap((each) => descendants(each)));
    return new Set(nodes.filter((node) => !inside.has(node)).flatMap(namesIn));
  };
  const seen = namesOutside(outermost);
  const hidden = new Set(columns.map(({ name }) => folded(name)).filter((name) => !seen.has(name)));
  const wanted = outermost.filter((each) =>
    descendants(each)
      .flatMap(namesIn)
      .some((name) => hidden.has(name)),
  );
  const computed = await computedColumns(wanted.length > MOST_EXPRESSIONS ? [] : wanted, reference, planner);
  const keys = [...new Set(computed.values())];
  const stillSeen = namesOutside([...computed.keys()]);
  return new Map(
    [...new Set(keys.flatMap(({ inputs }) => inputs))]
      .filter((column) => columns.includes(column) && !stillSeen.has(folded(column.name)))
      .map((column) => [column, keys.filter(({ inputs }) => inputs.includes(column))]),
  );
}
