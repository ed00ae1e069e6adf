import type { CommandOf } from "../../syntax/ast.ts";
import type { Pipeline } from "../pipeline.ts";
import { reuse } from "../reuse.ts";
import { aggregate, computeKeys } from "./stats.ts";

export async function inlineStats(command: CommandOf<"inline_stats">, pipeline: Pipeline): Promise<void> {
  const keys = await computeKeys(command.keys, pipeline);
  const { rows, around } = reuse(pipeline.plan, pipeline.analysis);
  const groups = await aggregate(command.aggregates, keys, pipeline.branch(rows));
  const results = [...groups.columns].filter(([name]) => !keys.has(name));
  pipeline.plan = around({
    kind: "join",
    type: "attach",
    left: rows,
    right: groups.plan,
    on: [...keys.values()].map(({ from, to }) => ({ left: from.attribute, comparison: "=", right: to.attribute })),
    added: results.map(([, { attribute }]) => attribute),
  });
  for (const [name, { attribute }] of results) pipeline.append(name, { attribute });
  for (const [name, { from }] of keys) pipeline.append(name, from);
}
