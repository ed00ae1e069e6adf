import type { Namespace } from "../../catalog/namespace.ts";
import { learnZones } from "../../connectors/values/dates/zone-offsets.ts";
import type { Session } from "../engine/session.ts";
import type { Step } from "../engine/step.ts";
import { chooseEngine } from "../language/choose-engine.ts";
import { checkColumnCount, checkQueryLength } from "../language/query-limits.ts";
import type { Role } from "../language/roles.ts";
import type { Compilation, SqlRequest } from "./compilation.ts";
import { surveyLists } from "./emit/list-survey.ts";
import { finalStatement, weighedStatement } from "./emit/statement.ts";
import { toSteps } from "./emit/steps.ts";
import { type DescribedColumn, Planner } from "./planner.ts";
import { withRepeatedNames } from "./postgres/stars.ts";
import { type Division, divide, undivided } from "./pushdown/fetches.ts";
import { fileSizes, joinedInPlace } from "./pushdown/in-place.ts";
import type { Operator } from "./pushdown/plan.ts";
import { bind, type Translated } from "./sources/bind.ts";
import { InternalNames } from "./sources/internal-names.ts";
import { LateLists } from "./sources/late-lists.ts";
import { replanAsLists } from "./sources/list-arguments.ts";
import { warnOfMixedTypes } from "./sources/mixed-types.ts";
import { afterLastResort, settleSchemas } from "./sources/open-schemas.ts";
import type { BoundStatement } from "./sources/references.ts";
import { type WidenedResult, widenResult, withStandIns } from "./sources/stand-ins.ts";
import { StatementErrors } from "./statement-errors.ts";
import { type Functions, isAggregate } from "./syntax/functions.ts";
import { keepListsAfter } from "./syntax/long-lists.ts";
import { rolesOf } from "./syntax/roles.ts";
import { type Node, writtenLimit } from "./syntax/tree.ts";
import { refuseDatesJoinedInUtc } from "./zone/join-keys.ts";

export interface CompiledSql {
  readonly steps: Step;
  readonly columns: readonly DescribedColumn[];
  readonly errors: StatementErrors;
  readonly maxRows: number | undefined;
  /** Such a result need not go through a file. */
  readonly isOneRow: boolean;
  readonly parameterOids?: readonly number[];
  roles(): Role[];
}

interface Planned extends Pick<WidenedResult, "described" | "outputs"> {
  readonly whole: Division;
  readonly errors: StatementErrors;
}

interface DescribedStatement extends Omit<Planned, "described"> {
  readonly compilation: Compilation;
  readonly bound: BoundStatement & Translated;
  readonly columns: readonly DescribedColumn[];
}

/** The stages that tell a statement's columns. */
export async function describeStatement(
  session: Session,
  namespace: Namespace,
  request: SqlRequest,
): Promise<DescribedStatement> {
  const { query: text, filter, pushdown } = request;
  const zone = request.timeZone === "UTC" ? undefined : request.timeZone;
  checkQueryLength(text, session.settings.limits);
  chooseEngine(session, request.engine);
  session.pushdown = pushdown;
  await learnZones({ filter, time_zone: zone }, session.database);
  const compilation = { text, zone, session, planner: await Planner.open(session), names: new InternalNames(text) };
  const bound = await bind(request, namespace, compilation);
  const { whole, described, outputs, errors } =
    (await planNarrow(bound, compilation)) ?? (await plan(bound, compilation));
  if (bound.refusal) throw bound.refusal;
  checkColumnCount(described.length, session.settings.limits);
  const columns = withRepeatedNames(described, bound.resultNames).map(({ name, typeName, type }) => ({
    name: compilation.names.hideIn(name),
    typeName,
    type,
  }));
  return { compilation, bound, columns, whole, outputs, errors };
}

/** text → tree over placeholders → DuckDB's plan → fetches → the engine's steps. No stage changes what it is given. */
export async function compile(session: Session, namespace: Namespace, request: SqlRequest): Promise<CompiledSql> {
  const { pushdown } = request;
  const { compilation, bound, columns, whole, outputs, errors } = await describeStatement(session, namespace, request);
  const lists = LateLists.of(session.findings);
  if (lists.wantsSurvey) await surveyLists(await divide(whole, compilation), session, pushdown);
  const options = { outputs, pushdown, skipsSeveral: lists.areOfNoUse };
  const asWritten = whole.fetches.length > 1 && pushdown ? toSteps(whole, options) : undefined;
  const sizes = asWritten && (await fileSizes(whole, asWritten));
  const early = sizes && joinedInPlace(whole, sizes, compilation);
  const division = pushdown ? await divide(whole, compilation, early, sizes?.rowsOf) : whole;
  await settleSchemas(bound, division);
  warnOfMixedTypes(division, session);
  const statement = await finalStatement(division, pushdown, compilation);
  const weighed = await weighedStatement(division, compilation);
  const isAsWritten = division === whole && statement === whole.statement;
  const steps = (isAsWritten && asWritten) || toSteps({ ...division, statement }, { ...options, weighed });
  const roles = (): Role[] =>
    rolesOf(
      bound.root,
      columns.map(({ name }) => name),
      compilation.planner.functions,
    );
  const { root, parameterOids } = bound;
  const isOneRow = onlyAggregates(root, compilation.planner.functions);
  return { steps, columns, errors, roles, maxRows: writtenLimit(root), isOneRow, parameterOids };
}

function onlyAggregates({ select_list = [], group_expressions = [] }: Node, functions: Functions): boolean {
  const areAggregates = select_list.length > 0 && select_list.every((entry) => isAggregate(entry, functions));
  return areAggregates && group_expressions.length === 0;
}

/** Has DuckDB bind and plan the statement as it was written. */
async function plan(bound: BoundStatement, compilation: Compilation): Promise<Planned> {
  const { planner, session } = compilation;
  for (const { placeholder, columns } of bound.references) planner.defineTable(placeholder, columns);
  const { statement, plans } = await planner.printAndPlan(bound.root);
  const errors = new StatementErrors(bound, statement, compilation);
  async function refuse(message: string, problem: () => Promise<unknown>): Promise<never> {
    keepListsAfter(message, session.findings);
    replanAsLists(message, bound, LateLists.of(session.findings));
    throw await afterLastResort(await problem(), bound, planner);
  }
  if ("error" in plans && plans.position !== undefined) {
    const { error_message: message, position } = plans;
    await refuse(message, () => errors.problem(message, Number(position), "verification_exception"));
  }
  const described = await planner
    .describe(statement, "error" in plans ? undefined : bound.root)
    .catch((error) => refuse(String(error), () => errors.explain(error, "verification_exception")));
  if (!("error" in plans)) refuseDatesJoinedInUtc(bound.root, plans[0] as Operator, compilation);
  // A statement that binds may still have a plan that DuckDB cannot serialize. It then gets no pushdown.
  const whole = undivided(bound, statement, "error" in plans ? undefined : plans[0]);
  return { whole, described, outputs: described.map(() => undefined), errors };
}

/** The same over stand-ins. Undefined if that fails, so that every error is told of the real columns. */
async function planNarrow(bound: BoundStatement, compilation: Compilation): Promise<Planned | undefined> {
  const { planner, names } = compilation;
  const narrow = withStandIns(bound, names);
  if (!narrow) return undefined;
  for (const { placeholder, columns } of narrow.references) planner.defineTable(placeholder, columns);
  const { statement, plans } = await planner.printAndPlan(narrow.root);
  if ("error" in plans) return undefined;
  refuseDatesJoinedInUtc(narrow.root, plans[0] as Operator, compilation);
  const given = await planner.describe(statement, narrow.root).catch(() => undefined);
  const result = given && (await widenResult(narrow, given, compilation));
  if (!result) return undefined;
  const errors = new StatementErrors(bound, statement, compilation);
  return { ...result, whole: undivided(result.statement, statement, plans[0]), errors };
}
