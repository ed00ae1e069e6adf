import { SluiceError } from "../../connectors/contract/errors.ts";
import { ReplanError } from "../../connectors/contract/findings.ts";
import type { QueryContext } from "../../connectors/contract/query-context.ts";
import type { Table } from "../../connectors/contract/table.ts";
import { INDEX_CAPABILITIES } from "../../connectors/elasticsearch/index-table.ts";
import { INDEX_METADATA } from "../../connectors/elasticsearch/mapping/schema.ts";
import { changedTable } from "../../connectors/support/changed-table.ts";
import { emptyScan } from "../../connectors/support/empty-scan.ts";
import { within } from "../../connectors/support/within.ts";
import { PATIENCE, PAUSE_AFTER_FAILURE } from "../mappings/followed-mappings.ts";
import type { KnownTier, TierMemory } from "../mappings/known-tiers.ts";
import { UnknownSourceError } from "../namespace.ts";

/**
 * The tables of one tier of a view. If its indices are gone or do not answer, tables with their last known columns take
 * their place, so that a query which needs only the other tier is answered. One that needs their rows fails.
 */
export async function tierOrLastKnown(
  tier: string,
  resolving: Promise<readonly Table[]>,
  memory: TierMemory,
  { findings, signal }: QueryContext,
): Promise<readonly Table[]> {
  const need = findings.of(`missing tier ${tier}`, () => ({ waits: false }));

  /** What the cluster says in time, or else what `instead` can make of what is known. */
  async function askOr<Answer>(
    asking: Promise<Answer>,
    instead: (known: KnownTier, hasFailed: boolean) => Answer | undefined,
  ): Promise<Answer> {
    const outcome = asking.then(
      (answer) => ({ answer }),
      (error: unknown) => ({ error }),
    );
    const hasStalled = performance.now() - memory.stalled < PAUSE_AFTER_FAILURE;
    const inTime = await (need.waits ? outcome : within(hasStalled ? 0 : PATIENCE, outcome));
    if (inTime && "answer" in inTime) return inTime.answer;
    signal.throwIfAborted();
    if (inTime && !isOfSource(inTime.error)) throw inTime.error;
    const known = instead(await memory.known(), inTime !== undefined);
    if (known === undefined) return asking;
    if (!inTime && !hasStalled) memory.stalled = performance.now();
    return known;
  }

  const remembered = (table: Table): Table =>
    changedTable(table, {
      sampleLists() {
        const sampling = Promise.resolve(table.sampleLists?.()).then((lists = new Set()) => {
          memory.noteLists(lists);
          return lists;
        });
        return askOr(sampling, ({ lists }, hasFailed) => (lists || hasFailed ? new Set(lists) : undefined));
      },
    });
  const opening = resolving.then((tables) => {
    const areIndices = tables.every((table) => table.class === "index" && !table.tier);
    memory.noteTables(areIndices ? tables : []);
    return areIndices ? tables.map(remembered) : tables;
  });

  async function replanOrFail(): Promise<never> {
    await opening.catch((error) => {
      signal.throwIfAborted();
      throw isOfSource(error) ? neededButMissing(tier, error) : error;
    });
    need.waits = true;
    throw new ReplanError();
  }
  return askOr(opening, ({ tables, lists }) =>
    tables.length === 0 ? undefined : tables.map((table) => standIn(table, lists, replanOrFail)),
  );
}

function isOfSource(error: unknown): error is SluiceError | UnknownSourceError {
  return error instanceof SluiceError || error instanceof UnknownSourceError;
}

function neededButMissing(tier: string, cause: SluiceError | UnknownSourceError): SluiceError {
  const reason = `The query's time range needs the tier [${tier}] of a view, which cannot be read: ${cause.message}`;
  return cause instanceof SluiceError
    ? new SluiceError(cause.type, reason, { status: cause.status })
    : new SluiceError("verification_exception", reason);
}

function standIn(
  { name, columns }: KnownTier["tables"][number],
  lists: KnownTier["lists"],
  replanOrFail: () => Promise<never>,
): Table {
  const names = new Set(columns.map((column) => column.name));
  const table: Table = {
    name,
    class: "index",
    columns,
    metadata: INDEX_METADATA,
    capabilities: INDEX_CAPABILITIES,
    // The indices may have gained a field, so a filter on another column must not rule them out unseen.
    open: {
      mayHide: (column) => !names.has(column),
      beside: () => table,
      ignoringCase: () => table,
      watch: () => undefined,
      lookFor: ({ lastResort }) =>
        replanOrFail().catch((error) =>
          lastResort && error instanceof SluiceError ? undefined : Promise.reject(error),
        ),
    },
    sampleLists: async () => new Set(lists),
    scan: ({ limit }) =>
      limit?.count === 0
        ? emptyScan("the query wants no rows")
        : {
            estimate: replanOrFail,
            explain: replanOrFail,
            async *batches() {
              yield await replanOrFail();
            },
          },
    profile: () => ({ requests: 0, bytes: 0, cache_hits: 0 }),
  };
  return table;
}
