import { createHash } from "node:crypto";
import { identifier, type Sql, sql } from "../../../connectors/contract/sql.ts";
import type { Compilation } from "../compilation.ts";
import type { BoundStatement } from "../sources/references.ts";
import { isAggregate } from "../syntax/functions.ts";
import { problemAt } from "../syntax/problems.ts";
import { columnPath, descendants, functionName, type Node, operandsOf, replace } from "../syntax/tree.ts";
import { rewriteAddresses } from "./addresses.ts";
import { type AthenaFunction, type Call, type ClockUse, Objection, type Operands, usageOf } from "./definition.ts";
import { FUNCTIONS } from "./functions/table.ts";
import { SHARED_NAMES } from "./marks.ts";
import { gatherObjects } from "./object-lists.ts";
import { type Question, settleByTypes } from "./operand-types.ts";
import { rowCastQuestions } from "./row-casts.ts";
import { filled, slot } from "./templates.ts";
import { timeTextQuestions } from "./time-texts.ts";
import { unnestQuestions } from "./unnest.ts";
import { writtenTimeQuestions } from "./written-times.ts";

export { FUNCTIONS };

/** The time that DuckDB takes to bind them grows steeply with their depth. */
const DEEPEST_CALLS = 16;

/**
 * Turns what the statement has of Athena's SQL into DuckDB's. What DuckDB would take as it is keeps its meaning. Gives
 * the calls that use a clock.
 */
export async function rewriteAthena(bound: BoundStatement, compilation: Compilation): Promise<Map<Node, ClockUse>> {
  const { planner } = compilation;
  const clockUses = new Map<Node, ClockUse>();
  // Inner calls come first, so that the type of an operand is that of its translation.
  const calls = descendants(bound.root)
    .flatMap((node) => {
      const definition = definitionOf(node, compilation);
      return definition ? [{ node, definition }] : [];
    })
    .toReversed();
  checkNesting(
    calls.map(({ node }) => node),
    compilation,
  );
  await planner.keepNames(
    bound.root,
    calls.map(({ node }) => node),
  );
  const lists = calls.flatMap(({ node, definition }) => (definition.takesList ? operandsOf(node).slice(0, 1) : []));
  await gatherObjects(lists, bound, compilation);
  await rewriteAddresses(bound.root, compilation);
  const questions: Question[] = writtenTimeQuestions(bound.root, planner);
  for (const { node, definition } of calls) {
    const settle = (type: string): Promise<void> => translate(node, definition, type, compilation, clockUses);
    const operand = operandsOf(node)[definition.typeAt ?? -1];
    if (operand) questions.push({ node, operand, settle });
    else await settle("");
  }
  questions.unshift(...(await timeTextQuestions(bound, planner)));
  questions.push(...(await rowCastQuestions(bound.root, compilation)));
  questions.push(...(await unnestQuestions(bound.root, planner)));
  await settleByTypes(questions, bound, planner);
  return clockUses;
}

/** `calls` has the inner ones first. */
function checkNesting(calls: readonly Node[], { text }: Compilation): void {
  const depths = new Map<Node, number>();
  for (const call of calls) {
    const inner = descendants(call, (node) => !depths.has(node));
    const depth = inner.reduce((most, node) => Math.max(most, depths.get(node) ?? 0), 0) + 1;
    if (depth > DEEPEST_CALLS)
      throw problemAt(
        text,
        call,
        `More than ${DEEPEST_CALLS} of Athena's functions are nested here. Name a part in a subquery or a WITH`,
      );
    depths.set(call, depth);
  }
}

function definitionOf(node: Node, { text }: Compilation): AthenaFunction | undefined {
  const name = functionName(node);
  const definition = FUNCTIONS.get(name ?? "");
  if (!definition) return undefined;
  const objection = objectionTo(node, definition);
  if (objection === undefined) return definition;
  if (SHARED_NAMES.has(name)) return undefined;
  throw problemAt(text, node, `[${name}] ${objection}. Write ${name}(${usageOf(definition)})`);
}

function objectionTo(node: Node, { parameters, isAggregate }: AthenaFunction): string | undefined {
  const operands = operandsOf(node);
  const least = parameters.filter((each) => !each.endsWith("?")).length;
  if (columnPath(node).length > 0) return "is no method";
  if (operands.length < least || operands.length > parameters.length)
    return `does not take ${operands.length} argument${operands.length === 1 ? "" : "s"}`;
  if (node.arguments?.some(({ name }) => name)) return "takes its arguments by position";
  if (operands.some((operand, at) => isLambda(parameters[at]) && operand.class !== "LAMBDA")) return "takes a lambda";
  const isModified = node.class === "WINDOW" || node.distinct || node.filter || node.order_bys?.orders.length;
  return isModified && !isAggregate ? "is no aggregate" : undefined;
}

function isLambda(parameter = ""): boolean {
  return parameter.includes("->");
}

async function translate(
  node: Node,
  definition: AthenaFunction,
  type: string,
  compilation: Compilation,
  clockUses: Map<Node, ClockUse>,
): Promise<void> {
  const { planner, text, zone } = compilation;
  const operands = operandsOf(node);
  const literal: Call["literal"] = (at) =>
    operands[at]?.literal?.kind === "STRING" ? operands[at].literal.text : undefined;
  function constant(at: number): string {
    const written = literal(at);
    if (written !== undefined) return written;
    throw new Objection(`its ${definition.parameters[at]} must be a string that is written in the call`);
  }
  const call = { type, zone, count: operands.length, literal, constant };
  let body: Sql | undefined;
  try {
    body = definition.toSql(operands.map((_, at) => slot(at)) as unknown as Operands, call);
  } catch (error) {
    throw error instanceof Objection ? problemAt(text, node, `In [${functionName(node)}], ${error.message}`) : error;
  }
  if (body === undefined) return;

  const lambdas = operands.filter((_, at) => isLambda(definition.parameters[at]));
  for (const lambda of lambdas) Object.assign(lambda, { syntax_type: "LAMBDA_KEYWORD" });
  const isPlain = !body.includes("lambda ") && operands.every((_, at) => body.split(slot(at)).length <= 2);
  const use = zone && definition.clock?.(call);
  if (use) clockUses.set(node, use);
  const isInline = (isPlain && !(zone && definition.clock)) || lambdas.length > 0 || definition.isAggregate;
  const [tree = {}] = await planner.expressions([
    isInline ? body : await macroCall(definition, computedOnce(body, operands), operands.length, compilation),
  ]);
  const aggregate = definition.isAggregate && descendants(tree).find((each) => isAggregate(each, planner.functions));
  filled(tree, operands, node);
  if (aggregate) {
    const { function_name, qualified_name, arguments: given, distinct } = aggregate;
    const alike = { function_name, qualified_name, arguments: given, distinct: distinct || node.distinct };
    replace(aggregate, { ...node, ...alike });
  }
  replace(node, tree);
}

/** A macro's operand is bound and computed anew at each place where it stands. */
function computedOnce(body: Sql, operands: readonly Node[]): Sql {
  return operands.reduce((inner: Sql, operand, at) => {
    const places = inner.split(slot(at));
    const parts = descendants(operand);
    // A constant such as `'a' || 'b'` stays one, so that a pattern is compiled once.
    const isCostly = parts.some((node) => node.class === "SUBQUERY" || (functionName(node) ?? "||") !== "||");
    if (places.length <= 2 || !isCostly) return inner;
    const name = identifier(`sluice_value_${at}`);
    return sql`invoke(lambda ${name}: ${places.join(name) as Sql}, ${slot(at)})`;
  }, body);
}

/**
 * A macro keeps each operand in the tree once, and hides the lambdas that would keep a condition from moving to its
 * source. Its name follows from its body, since results are remembered by the text of their SQL.
 */
async function macroCall(
  { name, takesList }: AthenaFunction,
  body: Sql,
  count: number,
  { planner, session }: Compilation,
): Promise<Sql> {
  const digest = createHash("sha256").update(body).digest("hex").slice(0, 16);
  const macro = identifier(`${takesList ? "list_" : ""}${name}_${digest}`);
  const call = sql`${macro}(${Array.from({ length: count }, (_, at) => slot(at))})`;
  const statement = sql`CREATE OR REPLACE TEMP MACRO ${call} AS ${body}`;
  if (planner.defineFunction(macro, statement)) await session.database.run(statement);
  return call;
}
