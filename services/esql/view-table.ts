import type { Namespace, QueryView, View } from "../../catalog/namespace.ts";
import { columnsOf } from "../../connectors/contract/predicate.ts";
import type { Capability, ScanRequest, Table } from "../../connectors/contract/table.ts";
import type { Session } from "../engine/session.ts";
import { isFileScan } from "../engine/size.ts";
import { scansOf } from "../engine/step.ts";
import { profileOf, type ViewSteps, viewScan } from "../engine/view-scan.ts";
import { openTiers } from "../language/tiers/open-tiers.ts";
import type { Nesting } from "../language/view-nesting.ts";
import { analyzeQuery } from "./analysis/analyze.ts";
import type { Pipeline } from "./analysis/pipeline.ts";
import { settle } from "./analysis/settle.ts";
import { inlineView } from "./analysis/views.ts";
import { analysisInput, type ViewOptions } from "./analysis-input.ts";
import { originsOf } from "./plan/origins.ts";
import type { Plan } from "./plan/plan.ts";
import { inputsOf } from "./plan/traversal.ts";
import { viewSchema } from "./view-schema.ts";
import { viewSteps } from "./view-steps.ts";

/** A view of either kind as sources for another language. With `wantsEveryColumn`, no tier waits to be opened. */
export async function viewTables(
  view: View,
  session: Session,
  namespace: Namespace,
  options: ViewOptions & { readonly wantsEveryColumn: boolean },
): Promise<readonly Table[]> {
  if (!view.tiers) return [await viewTable(view, session, namespace, options, { expansions: { count: 0 } })];
  const input = analysisInput(session, namespace, { ...options, query: view.name }, [], viewTable);
  return openTiers(view, { ...input, wantsEveryColumn: options.wantsEveryColumn }, input);
}

/** A view as a source for another language. What a scan is asked passes on to the view's own sources. */
export async function viewTable(
  view: QueryView,
  session: Session,
  namespace: Namespace,
  options: ViewOptions,
  { views, expansions }: Nesting,
): Promise<Table> {
  const span = { start: 0, end: view.name.length };
  const input = { ...analysisInput(session, namespace, { ...options, query: view.name }, [], viewTable), views };
  const pipeline = await settle(input, analyzeQuery, (each) => inlineView(view, span, each, input.filter));
  expansions.count += input.expansions.count;
  const { analysis } = pipeline;
  for (const warning of analysis.warnings) session.warn(warning);

  const sources = new Set<Table>();
  async function plan(request: ScanRequest): Promise<ViewSteps> {
    const multiValued = session.findings.of(`view lists ${view.name}`, () => new Set<string>());
    const planned = await viewSteps(request, pipeline, span, options.pushdown, multiValued);
    for (const { table } of scansOf(planned.steps)) sources.add(table);
    return planned;
  }
  const table: Table = {
    name: view.name,
    class: "view",
    columns: [...pipeline.columns].map(([name, { attribute }]) => ({
      role: "data",
      name,
      type: attribute.type,
      days: attribute.days,
      reordered:
        attribute.type === "double" && originsOf(attribute, pipeline.plan).some(({ table }) => table.class === "index"),
    })),
    open: viewSchema(
      () => table,
      pipeline.flows,
      async (filters) =>
        (await plan({ columns: columnsOf({ kind: "and", operands: filters }), filters, keyFilters: [] })).steps,
    ),
    metadata: new Set(),
    capabilities: capabilitiesOf(pipeline.plan),
    volatile: isVolatile(pipeline.plan),
    sampleLists: () => listsOf(pipeline),
    scan: (request) => viewScan(() => plan(request), session),
    profile: () => profileOf(sources),
  };
  return table;
}

function capabilitiesOf(plan: Plan): Set<Capability> {
  const some = (capability: Capability, part = plan): boolean =>
    part.kind === "scan"
      ? part.table.capabilities.has(capability)
      : inputsOf(part).some((input) => some(capability, input));
  return new Set([
    ...(["aggregation", "multi_valued_measures", "remembered_partials"] as const).filter((capability) =>
      some(capability),
    ),
    ...(some("search") ? (["text_search"] as const) : []),
    ...(readsOnlyFiles(plan) && !isVolatile(plan) ? (["over_files"] as const) : []),
  ]);
}

function readsOnlyFiles(plan: Plan): boolean {
  return plan.kind === "scan" ? isFileScan(plan) : inputsOf(plan).every(readsOnlyFiles);
}

/** Even a sorted limit is, since it may break ties either way. */
function isVolatile(plan: Plan): boolean {
  return ["sample", "limit", "limit_by", "rank"].includes(plan.kind) || inputsOf(plan).some(isVolatile);
}

/** The columns that pass unchanged from one that is a list in its source. */
async function listsOf({ columns, plan }: Pipeline): Promise<Set<string>> {
  const passed = [...columns].flatMap(([name, { attribute }]) =>
    originsOf(attribute, plan).flatMap(({ table, column }) => (column.role === "data" ? { name, table, column } : [])),
  );
  const tables = [...new Set(passed.map(({ table }) => table))];
  const samples = new Map(
    await Promise.all(tables.map(async (table) => [table, await table.sampleLists?.()] as const)),
  );
  const lists = passed.filter(({ table, column }) => column.list ?? samples.get(table)?.has(column.name));
  return new Set(lists.map(({ name }) => name));
}
