import { type Expression, reference } from "../plan/expression.ts";
import type { JoinCondition } from "../plan/plan.ts";
import type * as ast from "../syntax/ast.ts";
import { joinCondition } from "./join-keys.ts";
import { Pipeline } from "./pipeline.ts";
import { INVALID } from "./problems.ts";

/** Adds a join that marks each row with the result of the test, and gives that mark. */
export async function inSubquery(
  node: Extract<ast.Expression, { kind: "in_subquery" }>,
  tested: readonly Expression[],
  pipeline: Pipeline,
): Promise<Expression> {
  const { analysis } = pipeline;
  const inner = await Pipeline.ofSubquery(node.query, analysis);
  const names = [...inner.columns.keys()];
  if (inner.hasUnknownColumns) return INVALID;
  if (names.length !== tested.length) {
    const expected = tested.length === 1 ? "exactly one column" : `exactly ${tested.length} columns`;
    return analysis.problems.add(
      node.query.span,
      `IN subquery must return ${expected}, found [${names.join(", ")}]. Add a KEEP`,
    );
  }
  const on: JoinCondition[] = [];
  for (const [at, value] of tested.entries()) {
    const item = inner.read({ name: names[at] as string, span: node.query.span });
    on.push(
      await joinCondition(
        { pipeline, value },
        "=",
        { pipeline: inner, value: item },
        { span: node.span, command: "IN subquery" },
      ),
    );
  }
  const mark = analysis.attribute(analysis.textOf(node.span), "boolean");
  pipeline.plan = { kind: "join", type: "mark", left: pipeline.plan, right: inner.plan, on, added: [], mark };
  return reference(mark);
}
