import type { Namespace, QueryView } from "../../../catalog/namespace.ts";
import type { Column } from "../../../connectors/contract/column.ts";
import { SluiceError, SourceChangedError } from "../../../connectors/contract/errors.ts";
import { ReplanError } from "../../../connectors/contract/findings.ts";
import type { Capability, OpenSchema, Scan, ScanRequest, Table } from "../../../connectors/contract/table.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { withOwnFindings } from "../../engine/own-findings.ts";
import type { Session } from "../../engine/session.ts";
import { isFileScan } from "../../engine/size.ts";
import { type Step, scansOf } from "../../engine/step.ts";
import { handOnHints } from "../../engine/view-hints.ts";
import { failingAs, heldScan, profileOf, type ViewSteps, viewScan } from "../../engine/view-scan.ts";
import type { Compilation, SqlRequest } from "../compilation.ts";
import { type CompiledSql, compile, describeStatement } from "../compile.ts";
import { failureOf } from "../run-sql.ts";
import { parseStatement } from "../syntax/parse.ts";
import type { Node } from "../syntax/tree.ts";
import { type ViewColumn, viewColumn } from "./view-columns.ts";
import { viewQuery } from "./view-request.ts";
import { merge, shapeOf, wrap } from "./view-shape.ts";

export type SqlViewOptions = Pick<SqlRequest, "filter" | "pushdown" | "wildcardsMatchDatasets">;

/**
 * A view in SQL as a source for either language. Each scan compiles the view's statement with the request around it,
 * so whatever SQL can push to a source passes through. `namespace` is called for each compilation.
 */
export async function sqlViewTable(
  view: QueryView,
  session: Session,
  namespace: () => Namespace,
  options: SqlViewOptions,
): Promise<Table> {
  const inView = (error: unknown): never => {
    throw toldOf(view, error);
  };
  const request = { ...options, query: view.query, params: new Map(), engine: session.engine };
  const {
    bound,
    columns: described,
    compilation: { planner },
  } = await describeStatement(forStatement(session, view.name), namespace(), request).catch(inView);
  const names = described.map(({ name }) => name);
  if (new Set(names.map(folded)).size < names.length) {
    const twice = names.find((name, at) => names.findIndex((other) => folded(other) === folded(name)) < at);
    inView(new SluiceError("verification_exception", `two columns are named [${twice}]. Give one another name`));
  }
  const shape = shapeOf(bound, names, planner);
  const columns = new Map(
    shape.outputs.map((output, at) => [
      names[at],
      viewColumn(described[at] as (typeof described)[number], output, at, shape.collates),
    ]),
  );
  const find = ({ name }: Column): ViewColumn => columns.get(name) as ViewColumn;
  const read = bound.references.flatMap(({ tables }) => tables);
  const sources = new Set<Table>();
  // Keys may differ from one attempt to the next, and what a failed statement found out must reach the same one again.
  const state = session.findings.of(`view keys ${view.name}`, () => ({ takesKeys: true }));

  function scan(asked: ScanRequest): Scan {
    const keyFilters = state.takesKeys ? asked.keyFilters : [];
    const query = viewQuery({ ...asked, keyFilters }, find, options.pushdown && !shape.collates);
    const own = forStatement(session, [view.name, query.select, query.where, query.rest].join(" "));
    async function parse(compilation: Compilation): Promise<Node> {
      const root = await parseStatement(compilation);
      const { planner } = compilation;
      return shape.merges && !query.isWhole ? merge(root, names, query, planner) : wrap(root, query, planner);
    }
    let compiled: CompiledSql | undefined;
    async function plan(): Promise<ViewSteps> {
      compiled = await compile(own, namespace(), { ...request, parse });
      for (const { table } of scansOf(compiled.steps)) sources.add(table);
      if (options.pushdown && shape.streams && !shape.collates) {
        handOnHints(compiled.steps, asked.filters, (column, { request: { columns } }) => {
          const origins = [...(find(column).source?.origins.values() ?? [])];
          return columns.find(({ name, role }) => origins.some((each) => each.name === name && each.role === role));
        });
      }
      const steps = shape.streams && query.rest === "" && !asked.aggregate ? streamed(compiled.steps) : compiled.steps;
      return { steps, deliver: query.deliver };
    }
    // Held, since an error in a batch that the query around it reads could not be told from that query's own.
    return failingAs(heldScan(viewScan(plan, session), session), async (error) => {
      const failure = compiled ? await failureOf(error, compiled, own).catch((replan) => replan) : error;
      if (failure !== error && failure instanceof ReplanError) state.takesKeys = false;
      return inView(failure);
    });
  }

  const table: Table = {
    name: view.name,
    class: "view",
    columns: [...columns.values()].map(({ column }) => column),
    open: shape.hasStar ? openSchemaOf(() => table, read, names) : undefined,
    metadata: new Set(),
    capabilities: capabilitiesOf(read, shape.volatile),
    volatile: shape.volatile,
    scan,
    profile: () => profileOf(sources),
  };
  return table;
}

/** A session in which what SQL finds out about "the statement" is kept apart from the query's other statements. */
function forStatement(session: Session, statement: string): Session {
  return withOwnFindings(session, statement, (key) => key.startsWith("sql "));
}

/** A problem's place is one in the view's text, so it is told only in words. Other errors say what the engine must do. */
function toldOf({ name }: QueryView, error: unknown): unknown {
  if (!(error instanceof SluiceError) || error instanceof SourceChangedError) return error;
  if (error.problems.length === 0 && error.type !== "verification_exception") return error;
  return new SluiceError(error.type, `In view [${name}], ${error.message}`, { status: error.status });
}

/** The statement over each batch of its one table, in place of over all of them. */
function streamed(steps: Step): Step {
  const [input, second] = steps.kind === "join" ? steps.inputs : [];
  if (steps.kind !== "join" || !input || second) return steps;
  return { kind: "map", description: steps.description, input, dropsRows: true, apply: (rows) => steps.apply([rows]) };
}

function capabilitiesOf(tables: readonly Table[], volatile: boolean): Set<Capability> {
  const capabilities = new Set<Capability>(["enforced_types"]);
  const isOverFiles = (table: Table): boolean => isFileScan({ table }) || table.capabilities.has("over_files");
  if (tables.some((table) => table.capabilities.has("aggregation"))) capabilities.add("aggregation");
  if (!volatile && tables.every(isOverFiles)) capabilities.add("over_files");
  return capabilities;
}

/** A star passes on whatever its sources turn out to have. */
function openSchemaOf(view: () => Table, tables: readonly Table[], shown: readonly string[]): OpenSchema | undefined {
  const schemas = tables.flatMap(({ open }) => open ?? []);
  if (schemas.length === 0) return undefined;
  const inSources = new Set(tables.flatMap(({ columns }) => columns.map(({ name }) => name)));
  const made = new Set(shown.filter((name) => !inSources.has(name)));
  return {
    mayHide: (name) => !made.has(name) && schemas.some((open) => open.mayHide(name)),
    beside: view,
    ignoringCase: view,
    watch(names) {
      for (const open of schemas) open.watch(names);
    },
    async lookFor(search) {
      let hint: string | undefined;
      // The filters are about the view's columns, which need not be its sources'.
      for (const open of schemas) hint = (await open.lookFor({ ...search, filters: [] })) ?? hint;
      return hint;
    },
  };
}
