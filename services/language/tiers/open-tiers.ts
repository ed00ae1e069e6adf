import {
  type Namespace,
  type QueryView,
  type TieredView,
  UnknownSourceError,
  type View,
} from "../../../catalog/namespace.ts";
import { typeName } from "../../../connectors/contract/column.ts";
import { SluiceError } from "../../../connectors/contract/errors.ts";
import { queryTime } from "../../../connectors/contract/findings.ts";
import type { Table } from "../../../connectors/contract/table.ts";
import { within } from "../../../connectors/support/within.ts";
import { isInstant } from "../../../connectors/values/dates/instant.ts";
import type { Session } from "../../engine/session.ts";
import { suggestion } from "../closest-names.ts";
import type { RequestFilter } from "../filter/request-filter.ts";
import { type Nesting, obstacleTo } from "../view-nesting.ts";
import { Reach } from "./reach.ts";
import { type TierUse, tierTable, timeColumnOf } from "./tier-table.ts";
import { boundedBy, cutoverOf, overlapOf } from "./time-range.ts";

const DEFAULT_TIME_FIELD = "@timestamp";
/** Milliseconds for which saving a view waits for its first tier. */
const PATIENCE = 2000;

/** What a tiered view needs of the query that reads it. */
export interface TierHost {
  readonly session: Session;
  readonly namespace: Namespace;
  /** The caller applies it to each table that is not itself a view. */
  readonly filter: RequestFilter | undefined;
  readonly pushdown: boolean;
  readonly wantsEveryColumn: boolean;
  viewTable(view: QueryView, nesting: Nesting, isFiltered: boolean): Promise<Table>;
}

/**
 * The tables of both tiers, each cut to its side of the cutover. A front end reads them as it does any union, so all
 * that it can push to a source reaches them. `after` has the tables whose types even the first tier takes.
 */
export async function openTiers(
  view: TieredView,
  host: TierHost,
  outer: Nesting,
  after?: readonly Table[],
): Promise<readonly Table[]> {
  const { session, filter, pushdown } = host;
  const nesting = { views: [...(outer.views ?? []), view.name], expansions: outer.expansions };
  const obstacle = obstacleTo(nesting.views, ++nesting.expansions.count);
  if (obstacle) throw problemIn(view, obstacle);
  const first = await openTier(view, 0, host, nesting, after);
  const second = await openTier(view, 1, host, nesting, first);

  const timeField = timeFieldOf(view);
  const cutover = cutoverOf(view, queryTime(session.findings));
  // Inside a view with a query, the request's filter is about the fields of its sources.
  const isFilteredInside = filter !== undefined && [...first, ...second].some((table) => table.class === "view");
  const bounds = isFilteredInside ? [] : (filter?.boundsOn(timeField) ?? []);
  const shared = {
    view: {},
    name: `tier_${nesting.views.length}`,
    timeField,
    cutover,
    requested: overlapOf(bounds.map(({ comparison, nanos }) => boundedBy(comparison, nanos))),
    pushdown,
    found: session.findings.of(`tiers ${view.name}`, () => ({ hasSeveralTimes: false })),
  };
  const cut = (tables: readonly Table[], isFirst: boolean, leastRank: number): Table[] => {
    const reach = isFilteredInside ? undefined : new Reach(view, { isFirst, cutover }, timeField, tables, session);
    const use: TierUse = { ...shared, isFirst, checkReach: async (range, scan) => reach?.check(range, scan) };
    const keepsRanks = tables.every(
      ({ tier }) => tier?.view === tables[0]?.tier?.view && tier?.timeField === timeField,
    );
    return tables.map((table) => tierTable(table, use, leastRank + (keepsRanks ? (table.tier?.rank ?? 0) : 0)));
  };
  const recent = cut(first, true, 0);
  return [...recent, ...cut(second, false, 1 + Math.max(...recent.map(({ tier }) => tier?.rank ?? 0)))];
}

/** Has the columns of a new view's first tier noted, as its index may be gone before the first query. It need not exist yet. */
export async function learnFirstTier({ tiers }: TieredView, namespace: Namespace): Promise<void> {
  const options = { wildcardsMatchDatasets: false, asTier: { wantsEveryColumn: false } };
  await within(PATIENCE, namespace.resolve(namesIn(tiers[0]), options));
}

function namesIn(tier: string): string[] {
  return tier.split(",").map((each) => each.trim());
}

async function openTier(
  view: TieredView,
  at: 0 | 1,
  host: TierHost,
  nesting: Nesting,
  after: readonly Table[] | undefined,
): Promise<readonly Table[]> {
  const tier = view.tiers[at];
  const openView = async (inner: View): Promise<readonly Table[]> =>
    inner.tiers ? openTiers(inner, host, nesting, after) : [await host.viewTable(inner, nesting, !!host.filter)];
  const viewUse = { ...nesting, filter: host.filter?.clause, pushdown: host.pushdown };
  const tables = await host.namespace
    .resolve(namesIn(tier), {
      wildcardsMatchDatasets: false,
      openView,
      viewUse,
      asTier: { after, wantsEveryColumn: host.wantsEveryColumn },
    })
    .catch((error) => {
      if (!(error instanceof UnknownSourceError)) throw error;
      const { message, pattern, known, hint } = error;
      const near = suggestion(
        pattern,
        known.filter((name) => name !== view.name),
      );
      throw problemIn(view, `${message}${near}${hint ? `${near ? "" : "."} ${hint}` : ""}`);
    });
  await checkTimeField(view, tier, tables);
  return tables;
}

async function checkTimeField(view: TieredView, tier: string, tables: readonly Table[]): Promise<void> {
  const field = timeFieldOf(view);
  const times = tables.flatMap((table) => timeColumnOf(table, field) ?? []);
  const misfit = times.find(({ type }) => !isInstant(type));
  if (misfit)
    throw problemIn(view, `the time field [${field}] of [${tier}] is [${typeName(misfit.type)}], and must be a date`);
  // An index that has had no document yet has no fields.
  if (times.length > 0 || tables.every(({ columns, open }) => columns.length === 0 && !open)) return;
  for (const { open } of tables) await open?.lookFor({ names: [[field]], filters: [], lastResort: true });
  const names = tables.flatMap(({ columns }) => columns.map(({ name }) => name));
  throw problemIn(view, `[${tier}] lacks the time field [${field}]${suggestion(field, names)}`);
}

function timeFieldOf({ time_field = DEFAULT_TIME_FIELD }: TieredView): string {
  return time_field;
}

function problemIn({ name }: TieredView, problem: string): SluiceError {
  return new SluiceError("verification_exception", `In view [${name}], ${problem}`);
}
