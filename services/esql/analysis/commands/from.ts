import { UnknownSourceError, type View } from "../../../../catalog/namespace.ts";
import { type Column, METADATA_TYPES } from "../../../../connectors/contract/column.ts";
import { compareScalars } from "../../../../connectors/contract/scalar.ts";
import type { Table } from "../../../../connectors/contract/table.ts";
import { suggestion } from "../../../language/closest-names.ts";
import { type Attribute, literal } from "../../plan/expression.ts";
import { NO_SCORE } from "../../search/conditions.ts";
import type { CommandOf, Name, SourcePattern, Span } from "../../syntax/ast.ts";
import type { Analysis } from "../analysis.ts";
import { type NamedColumn, Pipeline, unknownSource } from "../pipeline.ts";
import { namesIn, Stack, type StackedPart } from "../stack.ts";
import { inlineView } from "../views.ts";

/** The request's filter and `unmapped_fields` do not apply to the source that a join looks rows up in. */
export async function from(
  { sources, metadata, span }: Omit<CommandOf<"from">, "kind">,
  analysis: Analysis,
  isLookedUp = false,
): Promise<Pipeline> {
  const unmapped = isLookedUp ? [] : analysis.unmapped;
  const filter = isLookedUp ? undefined : analysis.input.filter;
  const wanted = metadataColumns(metadata, analysis);
  const patterns = sources.filter((source) => source.kind === "pattern");
  const views: View[] = [];
  const tables = patterns.length === 0 ? [] : await findTables(patterns, views, analysis);
  const parts: StackedPart[] = (tables ?? []).map((table) => ({
    source: table.name,
    pipeline: scan(filter?.apply(table) ?? table, wanted, unmapped, span, analysis),
  }));
  const fields = [...namesIn(parts)].filter((name) => !wanted.has(name)).sort(compareScalars);
  if (!tables) parts.push({ source: "", pipeline: unknownSource(analysis) });
  for (const view of views) parts.push({ source: view.name, pipeline: await inlineView(view, span, analysis, filter) });
  for (const source of sources) {
    if (source.kind === "subquery")
      parts.push({ source: "a subquery", pipeline: await Pipeline.ofSubquery(source.query, analysis) });
  }
  const tableNames = tables?.length === 0 ? [] : [...fields, ...wanted.keys()];
  const names = new Set([...tableNames, ...namesIn(parts), ...wanted.keys()]);

  const [only, second] = parts;
  const pipeline = only && !second ? only.pipeline : await new Stack(analysis, parts, span).finish(namesIn(parts));
  for (const name of names) {
    pipeline.append(
      name,
      pipeline.columns.get(name) ?? pipeline.compute(literal(wanted.get(name)?.type ?? "null", null), name, span),
    );
  }
  if (wanted.has("_score")) {
    const isScored = parts.slice(tables?.length).some((part) => part.pipeline.columns.has("_score"));
    const score = isScored
      ? (pipeline.columns.get("_score") as NamedColumn)
      : pipeline.compute(NO_SCORE, "_score", span);
    pipeline.columns.set("_score", { ...score, scoring: { parts: [] } });
  }
  // Names that no source has come last.
  for (const name of unmapped) {
    const column = pipeline.columns.get(name);
    const isMapped = tables?.some((table) => table.columns.some((each) => each.name === name));
    if (!isMapped) pipeline.append(name, column ?? pipeline.compute(literal("null", null), name, span));
  }
  return pipeline;
}

/** Views are added to `views` instead, to become part of the plan. */
async function findTables(
  patterns: readonly SourcePattern[],
  views: View[],
  analysis: Analysis,
): Promise<readonly Table[] | undefined> {
  const { namespace, settings } = analysis.input;
  const openView = async (view: View): Promise<Table[]> => {
    views.push(view);
    return [];
  };
  try {
    return await namespace.resolve(
      patterns.map(({ pattern }) => pattern),
      { wildcardsMatchDatasets: settings.wildcardsMatchDatasets, openView },
    );
  } catch (error) {
    if (!(error instanceof UnknownSourceError)) throw error;
    const { span } = patterns.find(({ pattern }) => pattern === error.pattern) ?? (patterns[0] as SourcePattern);
    const near = suggestion(error.pattern, error.known);
    const hint = error.hint ? `${near ? "" : "."} ${error.hint}` : "";
    analysis.problems.add(span, `${error.message}${near}${hint}`);
    return undefined;
  }
}

function metadataColumns(names: readonly Name[], { problems }: Analysis): Map<string, Column> {
  const columns = new Map<string, Column>();
  for (const { name, span } of names) {
    const type = METADATA_TYPES.get(name);
    if (!type) problems.add(span, `unsupported metadata field [${name}]${suggestion(name, METADATA_TYPES.keys())}`);
    else if (columns.has(name)) problems.add(span, `metadata field [${name}] already declared`);
    else columns.set(name, { role: "metadata", name, type, singleValued: name !== "_ignored" });
  }
  return columns;
}

function scan(
  table: Table,
  metadata: ReadonlyMap<string, Column>,
  unmapped: readonly string[],
  span: Span,
  analysis: Analysis,
): Pipeline {
  for (const { name } of table.columns.filter((column) => metadata.has(column.name))) {
    analysis.warn(span, `The column [${name}] of [${table.name}] is hidden by the metadata column of that name`);
  }
  const loadsUnmapped = analysis.input.settings.unmappedFields === "load";
  const loaded = loadsUnmapped ? unmapped.filter((name) => !table.columns.some((each) => each.name === name)) : [];
  const columns: Column[] = [
    ...table.columns.filter(({ name }) => !metadata.has(name)),
    ...metadata.values(),
    ...loaded.map((name): Column => ({ role: "unmapped", name, type: "keyword" })),
  ];
  const scanned = new Map<Attribute, Column>();
  const pipeline = new Pipeline(analysis, { kind: "scan", table, columns: scanned, conditions: [] });
  for (const column of columns) {
    const { name, type } = column;
    if (supplies(table, column)) {
      const attribute = analysis.attribute(name, type);
      scanned.set(attribute, column);
      pipeline.append(name, { attribute });
    } else pipeline.append(name, pipeline.compute(literal(type, name === "_score" ? 0 : null), name, span));
  }
  return pipeline;
}

function supplies(table: Table, { role, name, type }: Column): boolean {
  if (role === "metadata") return table.metadata.has(name);
  return role === "unmapped" ? table.searchable : type !== "unsupported" && type !== "null";
}
