import { VERSION } from "../../../version.ts";
import { literal } from "../../plan/expression.ts";
import type { CommandOf, Field } from "../../syntax/ast.ts";
import type { Analysis } from "../analysis.ts";
import { resolve } from "../expressions.ts";
import { type NamedColumn, Pipeline } from "../pipeline.ts";
import { INVALID } from "../problems.ts";

export async function row({ fields, span }: CommandOf<"row">, analysis: Analysis): Promise<Pipeline> {
  const pipeline = new Pipeline(analysis, { kind: "row" });
  await evaluate({ fields }, pipeline);
  for (const name of analysis.unmapped.filter((each) => !pipeline.columns.has(each))) {
    pipeline.append(name, pipeline.compute(literal("null", null), name, span));
  }
  return pipeline;
}

export function showInfo({ span }: CommandOf<"show_info">, analysis: Analysis): Pipeline {
  const pipeline = new Pipeline(analysis, { kind: "row" });
  for (const [name, value] of Object.entries({ version: VERSION, date: null, hash: null })) {
    pipeline.append(name, pipeline.compute(literal("keyword", value), name, span));
  }
  return pipeline;
}

export async function evaluate({ fields }: { readonly fields: readonly Field[] }, pipeline: Pipeline): Promise<void> {
  for (const field of fields) pipeline.append(nameOfField(field, pipeline), await computeField(field, pipeline));
}

/** An expression without a name is named by its text. */
export function nameOfField({ name, expression, span }: Field, { analysis }: Pipeline): string {
  if (name) return name.name;
  const isBareName =
    expression.kind === "name" && expression.span.start === span.start && expression.span.end === span.end;
  return isBareName ? expression.name : analysis.textOf(span);
}

export async function computeField(field: Field, pipeline: Pipeline): Promise<NamedColumn> {
  const value = await resolve(field.expression, pipeline);
  return pipeline.compute(value, nameOfField(field, pipeline), field.expression.span);
}

export async function sample({ probability }: CommandOf<"sample">, pipeline: Pipeline): Promise<void> {
  const value = await resolve(probability, pipeline);
  if (typeof value.constant === "number" && value.constant > 0 && value.constant < 1) {
    pipeline.plan = { kind: "sample", input: pipeline.plan, probability: value.constant };
  } else if (value !== INVALID) {
    const written = pipeline.analysis.textOf(probability.span);
    const problem = `invalid value for SAMPLE probability [${written}], expecting a number between 0 and 1, exclusive`;
    pipeline.analysis.problems.add(probability.span, problem);
  }
}

export function expand({ column }: CommandOf<"mv_expand">, pipeline: Pipeline): void {
  const { analysis, order } = pipeline;
  const from = pipeline.columns.get(column.name)?.attribute;
  if (pipeline.read(column) === INVALID || !from) return;
  const to = analysis.attribute(column.name, from.type, from.days);
  const place = { row: analysis.attribute("row", "long"), position: analysis.attribute("position", "long") };
  pipeline.plan = { kind: "expand", input: pipeline.plan, from, to, place };
  pipeline.columns.set(column.name, { attribute: to });
  if (order.length === 0) return;
  const keys = [place.row, place.position].map((attribute) => ({
    attribute,
    descending: false,
    nullsFirst: false,
    breaksTies: true,
  }));
  pipeline.order = [...order, ...keys];
}
