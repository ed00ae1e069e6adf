import { identifier, sql } from "../../../connectors/contract/sql.ts";
import { folded } from "../../../connectors/support/folded.ts";
import type { Planner } from "../planner.ts";
import { columnNamed } from "../sources/column-names.ts";
import type { BoundStatement } from "../sources/references.ts";
import { descendants, type Node, replace } from "../syntax/tree.ts";
import { fill, slot } from "./templates.ts";

/** An expression whose translation depends on the type of one of its operands. */
export interface Question {
  readonly node: Node;
  readonly operand: Node;
  /** The type is empty if DuckDB never got to the operand. */
  settle(type: string): Promise<void>;
}

const ANSWER = /'chr\(STRUCT\(sluice_question_(\d+) INTEGER\), (.*)\)'\. You might/s;

/**
 * Only DuckDB's binder knows a type inside a lambda, a subquery or an aggregate, and it tells one only in an error. So
 * each node stands as a call that cannot bind, until the error about it has named its operand's type.
 */
export async function settleByTypes(questions: Question[], bound: BoundStatement, planner: Planner): Promise<void> {
  const given = givenNames(bound.root);
  const open = new Map<number, Question & { readonly written: Node }>();
  for (const [at, question] of questions.entries()) {
    const { node, operand } = question;
    const type = evidentType(operand, bound, given);
    if (type !== undefined) {
      await question.settle(type);
      continue;
    }
    open.set(at, { ...question, written: { ...node } });
    replace(node, await probeOf(at, operand, node, planner));
  }
  if (open.size === 0) return;

  async function settle(at: number, type: string): Promise<void> {
    const question = open.get(at);
    open.delete(at);
    if (question) replace(question.node, question.written);
    await question?.settle(type);
  }
  for (const { placeholder, columns } of bound.references) planner.defineTable(placeholder, columns);
  while (open.size > 0) {
    const { plans } = await planner.printAndPlan(bound.root);
    const answer = "error" in plans ? probedType(plans.error_message) : undefined;
    if (!answer || !open.has(answer.at)) break;
    await settle(answer.at, answer.type);
  }
  // What else kept the statement from binding will do so again, and is told then.
  for (const at of [...open.keys()]) await settle(at, "");
}

/** A call that cannot bind, and whose error names the operand's type. */
export function probeOf(at: number, operand: Node, place: Node, planner: Planner): Promise<Node> {
  return fill(
    sql`chr(struct_pack(${identifier(`sluice_question_${at}`)} := 1), ${slot(0)})`,
    [operand],
    place,
    planner,
  );
}

export function probedType(message: string): { at: number; type: string } | undefined {
  const [, at, type] = ANSWER.exec(message) ?? [];
  const named = type?.replace(/^STRING_LITERAL$/, "VARCHAR").replace(/^INTEGER_LITERAL$/, "BIGINT");
  return named === undefined ? undefined : { at: Number(at), type: named };
}

/** The names that the statement itself gives to columns, tables and a lambda's parameters. */
export function givenNames(root: Node): Set<string> {
  const names = descendants(root).flatMap(({ alias = "", column_name_alias = [], aliases = [], lhs }) => [
    alias,
    ...column_name_alias,
    ...aliases,
    ...(lhs ? descendants(lhs).flatMap(({ column_names = [] }) => column_names) : []),
  ]);
  return new Set(names.map(folded));
}

/** That of a string, or of a name that can only mean a source's column. */
function evidentType(operand: Node, { root, references }: BoundStatement, given: Set<string>): string | undefined {
  if (operand.literal?.kind === "STRING") return "VARCHAR";
  const [name, more] = operand.column_names ?? [];
  if (name === undefined || more !== undefined || given.has(folded(name))) return undefined;
  const [only, second] = references;
  return only?.query === root && !second && root.from_table === only.node ? columnNamed(only, name)?.type : undefined;
}
