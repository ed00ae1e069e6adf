import { type QueryView, UnknownSourceError, type View } from "../../../../catalog/namespace.ts";
import { type Column, METADATA_TYPES } from "../../../../connectors/contract/column.ts";
import { ReplanError } from "../../../../connectors/contract/findings.ts";
import type { Table } from "../../../../connectors/contract/table.ts";
import { memoized } from "../../../../connectors/support/memoized.ts";
import { compareScalars } from "../../../../connectors/values/scalar.ts";
import { suggestion } from "../../../language/closest-names.ts";
import { daysIn } from "../../../language/days.ts";
import type { RequestFilter } from "../../../language/filter/request-filter.ts";
import { openTiers } from "../../../language/tiers/open-tiers.ts";
import { uniteTables } from "../../../language/unite-tables.ts";
import { type Attribute, literal } from "../../plan/expression.ts";
import { NO_SCORE } from "../../search/conditions.ts";
import type { CommandOf, Name, SourcePattern, Span } from "../../syntax/ast.ts";
import type { Analysis } from "../analysis.ts";
import { type NamedColumn, Pipeline, unknownSource } from "../pipeline.ts";
import { SourceFlow, uniteFlow } from "../source-flow.ts";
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
  const views: QueryView[] = [];
  const tables = patterns.length === 0 ? [] : await findTables(patterns, views, filter, analysis);
  const united = uniteTables(tables ?? []);
  const loads = !isLookedUp && analysis.input.settings.unmappedFields === "load";
  const keywords = loads ? keywordsOf(united).filter((name) => !wanted.has(name)) : [];
  const parts: StackedPart[] = united.map((table) => {
    const loaded = loads ? [...unmapped, ...(table.capabilities.has("unmapped_fields") ? keywords : [])] : [];
    const filtered = filter && table.class !== "view" ? filter.apply(table) : table;
    return { source: table.name, pipeline: scan(filtered, wanted, new Set(loaded), span, analysis) };
  });
  const fields = sortedNames(united, loads ? namesIn(parts) : undefined).filter((name) => !wanted.has(name));
  if (!tables) parts.push({ source: "", pipeline: unknownSource(analysis) });
  for (const view of views) parts.push({ source: view.name, pipeline: await inlineView(view, span, analysis, filter) });
  for (const source of sources) {
    if (source.kind === "subquery")
      parts.push({ source: "a subquery", pipeline: await Pipeline.ofSubquery(source.query, analysis) });
  }
  const tableNames = tables?.length === 0 ? [] : [...fields, ...wanted.keys()];
  const hasOnlyTables = parts.length === tables?.length;
  const names = hasOnlyTables ? tableNames : [...new Set([...tableNames, ...namesIn(parts), ...wanted.keys()])];

  const flows = parts.flatMap((part) => part.pipeline.flows);
  if (!hasOnlyTables) uniteParts(parts);
  filter?.refuseConflicts(flows.map(({ use }) => use.table));
  const [only, second] = parts;
  const pipeline = only && !second ? only.pipeline : await new Stack(analysis, parts, span).finish(namesIn(parts));
  // The columns are only put in order here, which hides none of them.
  pipeline.flows = [];
  const unordered = pipeline.columns;
  pipeline.columns = new Map();
  for (const name of names) {
    const column = unordered.get(name) ?? pipeline.compute(literal(wanted.get(name)?.type ?? "null", null), name, span);
    pipeline.columns.set(name, column);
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
  pipeline.flows = flows;
  for (const flow of flows) for (const name of wanted.keys()) flow.hide(name);
  return pipeline;
}

const sortedNamesOf = memoized((columns: Table["columns"]) =>
  [...new Set(columns.map(({ name }) => name))].sort(compareScalars),
);

/** Those of the tables' columns, or else `all`. A wide mapping's are sorted once, and a second tier seldom adds to them. */
function sortedNames([first, ...others]: readonly Table[], all: ReadonlySet<string> | undefined): readonly string[] {
  if (all || !first) return [...(all ?? [])].sort(compareScalars);
  const known = nameSetOf(first.columns);
  const added = new Set(others.flatMap(({ columns }) => sortedNamesOf(columns).filter((name) => !known.has(name))));
  const sorted = sortedNamesOf(first.columns);
  return added.size === 0 ? sorted : [...sorted, ...added].sort(compareScalars);
}

const nameSetOf = memoized((columns: Table["columns"]) => new Set(sortedNamesOf(columns)));

/** The names that are a keyword in every table that has them. An index that lacks one may have it in `_source`. */
function keywordsOf(tables: readonly Table[]): string[] {
  const columns = tables.flatMap((table) => table.columns);
  const others = new Set(columns.flatMap(({ name, type }) => (type === "keyword" ? [] : name)));
  return columns.map(({ name }) => name).filter((name) => !others.has(name));
}

/** As `uniteTables`, for tables inside subqueries and views. Those are analysed already, so a change starts it anew. */
function uniteParts(parts: readonly StackedPart[]): void {
  const shown = (flow: SourceFlow): Pick<Table, "name" | "columns"> => ({
    name: flow.use.table.name,
    columns: flow.use.table.columns.filter(({ name }) => flow.passes(name)),
  });
  const outdated = parts.flatMap((part) => {
    const open = part.pipeline.flows.filter(({ use }) => use.table.open);
    const others =
      open.length === 0 ? [] : parts.flatMap((other) => (other === part ? [] : other.pipeline.flows.map(shown)));
    return others.length === 0 ? [] : open.filter((flow) => uniteFlow(flow, others));
  });
  if (outdated.length > 0) throw new ReplanError();
}

/** Views with a query are added to `views` instead, to become part of the plan. */
async function findTables(
  patterns: readonly SourcePattern[],
  views: QueryView[],
  filter: RequestFilter | undefined,
  analysis: Analysis,
): Promise<readonly Table[] | undefined> {
  const { namespace, settings, pushdown, views: outer, expansions } = analysis.input;
  const viewUse = { filter: filter?.clause, pushdown, views: outer, expansions };
  const openView = async (view: View): Promise<readonly Table[]> => {
    if (view.tiers) return openTiers(view, { ...analysis.input, filter, wantsEveryColumn: false }, analysis.input);
    views.push(view);
    return [];
  };
  try {
    return await namespace.resolve(
      patterns.map(({ pattern }) => pattern),
      { wildcardsMatchDatasets: settings.wildcardsMatchDatasets, openView, viewUse },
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
  loadable: ReadonlySet<string>,
  span: Span,
  analysis: Analysis,
): Pipeline {
  for (const { name } of table.columns.filter((column) => metadata.has(column.name))) {
    analysis.warn(span, `The column [${name}] of [${table.name}] is hidden by the metadata column of that name`);
  }
  const own = new Set(loadable.size === 0 ? [] : table.columns.map(({ name }) => name));
  const loaded = [...loadable].filter((name) => !own.has(name));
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
      const attribute = analysis.attribute(name, type, daysIn(column));
      scanned.set(attribute, column);
      pipeline.append(name, { attribute });
    } else pipeline.append(name, pipeline.compute(literal(type, name === "_score" ? 0 : null), name, span));
  }
  pipeline.flows = [new SourceFlow({ table, number: analysis.input.questions.nextUse(), columns: scanned })];
  return pipeline;
}

function supplies(table: Table, { role, name, type }: Column): boolean {
  if (role === "metadata") return table.metadata.has(name);
  return role === "unmapped" ? table.capabilities.has("unmapped_fields") : type !== "unsupported" && type !== "null";
}
