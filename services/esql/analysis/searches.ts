import type { SearchOptions } from "../../../connectors/contract/search.ts";
import { normaliseZone } from "../../../connectors/values/dates/zone.ts";
import { CallProblem } from "../../language/call-problem.ts";
import { suggestion } from "../../language/closest-names.ts";
import type { FunctionDefinition } from "../functions/definition.ts";
import { knnOptions, kqlOptions, queryStringOptions } from "../functions/full-text/match-options.ts";
import { nearness, scored, scoreIf } from "../functions/scoring.ts";
import { FUNCTIONS_BY_NAME } from "../functions/table.ts";
import { call, type Expression, literal, reference } from "../plan/expression.ts";
import { junctionOf, named, scoresIn, sumOf } from "../search/conditions.ts";
import { parseKql } from "../search/parse-kql.ts";
import { parseLucene } from "../search/parse-lucene.ts";
import { conditionOf } from "../search/query-string.ts";
import type * as ast from "../syntax/ast.ts";
import type { OptionMap } from "../types.ts";
import { fitArguments } from "./arguments.ts";
import { Calls } from "./calls.ts";
import { besideColumn } from "./day-constants.ts";
import type { Pipeline } from "./pipeline.ts";
import { INVALID } from "./problems.ts";
import { outsideDefault, searchedColumns } from "./searched-columns.ts";

type ResolveAll = (nodes: readonly ast.Expression[]) => Promise<Expression[]>;

const DEFAULT_K = 1000;

/** Calls that mean more than a value worked out from their arguments. */
export const SEARCH_FORMS: ReadonlySet<string> = new Set(["QSTR", "KQL", "KNN", "SCORE"]);

/** With `isRequired`, rows that fail the call are about to be dropped. */
export async function resolveSearch(
  node: ast.Call,
  pipeline: Pipeline,
  resolveAll: ResolveAll,
  isRequired = false,
): Promise<Expression> {
  const { analysis } = pipeline;
  const [first, ...rest] = node.args;
  // Sources may hold vectors as `dense_vector` or as lists of numbers, and KNN reads both.
  const variants =
    node.name === "KNN" && first?.kind === "name" ? pipeline.columns.get(first.name)?.variants : undefined;
  const fields = variants?.map(({ attribute }) => reference(attribute)) ?? (await resolveAll(first ? [first] : []));
  const others = await resolveAll(rest);
  if ([...fields, ...others].includes(INVALID)) return INVALID;
  try {
    let args: Expression[] = [];
    for (const leading of fields.length > 0 ? fields.map((field) => [field]) : [[]])
      args = await fitted(node, [...leading, ...others], pipeline);
    if (args.includes(INVALID)) return INVALID;
    if (node.name === "SCORE") return sumOf(scoresIn(args[0] as Expression, false), analysis.siteOf(node.span));
    return node.name === "KNN" ? knn(node, fields, args, pipeline, isRequired) : queryString(node, args, pipeline);
  } catch (error) {
    if (error instanceof CallProblem) return analysis.problems.add(node.span, error.message);
    throw error;
  }
}

function fitted(node: ast.Call, args: readonly Expression[], { analysis }: Pipeline): Promise<Expression[]> {
  const written = {
    definition: FUNCTIONS_BY_NAME.get(node.name) as FunctionDefinition,
    args,
    text: analysis.textOf(node.span),
    argumentTexts: node.args.map(({ span }) => analysis.textOf(span)),
    timeZone: analysis.input.settings.timeZone,
  };
  return fitArguments(written, (argument, type) => new Calls(analysis, node.span).convert(argument, type));
}

function queryString(node: ast.Call, [query, given]: readonly Expression[], pipeline: Pipeline): Expression {
  const { analysis, sourceRows } = pipeline;
  if (typeof query?.constant !== "string")
    throw new CallProblem("the query of a search must be one value, and not null");
  if (pipeline.hasUnknownColumns) return INVALID;
  if (!sourceRows)
    throw new CallProblem(`[${node.name}] searches the columns of FROM, so it cannot follow STATS or FORK. Use MATCH`);
  const map = (given?.constant ?? new Map()) as OptionMap;
  const options = withZone(node.name === "KQL" ? kqlOptions(map) : queryStringOptions(map));
  const clause =
    node.name === "KQL"
      ? parseKql(query.constant)
      : parseLucene(query.constant, options.default_operator === "AND" ? "AND" : "OR");
  const defaultFields = String(options.fields ?? options.default_field ?? "*").split(/\s*,\s*/);
  const fields = searchedColumns(clause, defaultFields, sourceRows, pipeline, node.span);
  if (!fields) return INVALID;
  return conditionOf(clause, {
    fields,
    defaultFields,
    metadata: sourceRows.metadata,
    outsideDefault:
      (options.fields ?? options.default_field) === undefined ? outsideDefault(sourceRows, pipeline) : undefined,
    options,
    environment: analysis.input.emitter.environment,
    site: analysis.siteOf(node.span),
    besideColumn: (text, column) => besideColumn(text, column, node.span, analysis),
    unknown: (name) =>
      analysis.warn(
        node.span,
        `There is no column [${name}] to search, so it matches nothing${suggestion(name, fields.keys())}`,
      ),
  });
}

function withZone(options: SearchOptions): SearchOptions {
  if (options.time_zone === undefined || normaliseZone(String(options.time_zone))) return options;
  throw new CallProblem(`Invalid option [time_zone]: [${options.time_zone}] is not a time zone`);
}

/** Puts the rows in order of nearness. If the others are to be dropped that is a limit, which a cluster can take. */
function knn(
  node: ast.Call,
  fields: readonly Expression[],
  args: readonly Expression[],
  pipeline: Pipeline,
  isRequired: boolean,
): Expression {
  const { analysis } = pipeline;
  const [, vector, given = literal("map", new Map())] = args as [Expression, Expression, Expression?];
  if (!(vector.constant instanceof Float32Array))
    throw new CallProblem("the query of KNN must be a vector, and not null");
  const { k = pipeline.rowsWanted ?? defaultK(node, pipeline), boost = 1 } = knnOptions(given.constant as OptionMap);

  const site = analysis.siteOf(node.span);
  const near = pipeline.compute(
    call(nearness, "double", [vector, given, ...fields], site),
    "nearness",
    node.span,
  ).attribute;
  const order = [{ attribute: near, descending: true, nullsFirst: false }];
  const conditions = [named("IS NOT NULL", "boolean", [reference(near)], site)];
  if (isRequired) pipeline.plan = { kind: "limit", input: pipeline.plan, count: Number(k), order, isSearch: true };
  else {
    const rank = analysis.attribute("rank", "long");
    pipeline.plan = { kind: "rank", input: pipeline.plan, attribute: rank, order };
    conditions.push(named("<=", "boolean", [reference(rank), literal("long", BigInt(k))], site));
  }
  const verdict = junctionOf("AND", conditions, site);
  const score =
    boost === 1 ? reference(near) : named("*", "double", [reference(near), literal("double", Number(boost))], site);
  return call(scored, "boolean", [verdict, call(scoreIf, "double", [verdict, score], site)], site);
}

function defaultK({ span }: ast.Call, { analysis }: Pipeline): number {
  analysis.warn(
    span,
    `KNN finds the nearest [${DEFAULT_K}] rows, as it has no option [k] and no LIMIT to take it from`,
  );
  return DEFAULT_K;
}
