import type { Column } from "../../connectors/contract/column.ts";
import { isJudgedExactly, type Predicate } from "../../connectors/contract/predicate.ts";
import { sql } from "../../connectors/contract/sql.ts";
import type { Batch, Tier } from "../../connectors/contract/table.ts";
import { narrowSqlOf } from "../../connectors/support/omissions.ts";
import { cellsOfBatch } from "../../connectors/values/batch-cells.ts";
import { keepMatching } from "../../connectors/values/predicate-sql.ts";
import { interleave } from "./interleave.ts";
import type { PendingBatches } from "./pending-batch.ts";
import { type KeyFilters, matchesNothing, type Scans } from "./scans.ts";
import type { Session } from "./session.ts";
import type { ScanStep, Step, UnionStep } from "./step.ts";

interface Host {
  readonly session: Session;
  readonly scans: Scans;
  run(step: Step, narrowing: KeyFilters): PendingBatches;
}

/** An input that passes on all the rows of one tier's scan. */
interface TierInput {
  readonly input: Step;
  readonly scan: ScanStep;
  readonly tier: Tier;
}

/** Runs the inputs side by side. The tiers of a view are read only as far as the query needs them. */
export function union({ inputs }: UnionStep, host: Host, narrowing: KeyFilters): PendingBatches {
  const sources: PendingBatches[] = [];
  const views = new Map<object, TierInput[]>();
  for (const input of inputs) {
    const scan = scanBeneath(input);
    const tier = scan?.table.tier;
    if (!scan || !tier) sources.push(host.run(input, narrowing));
    else if (matchesNothing(scan, narrowing)) host.scans.skip(scan);
    else views.set(tier.view, [...(views.get(tier.view) ?? []), { input, scan, tier }]);
  }
  for (const tiers of views.values()) {
    if (wantsLatest(tiers)) sources.push(latestFirst(tiers, host, narrowing));
    else sources.push(...tiers.map(({ input }) => host.run(input, narrowing)));
  }
  // Even without rows there must be a batch.
  return sources.length === 0 ? host.run(inputs[0] as Step, narrowing) : together(sources);
}

/** One source alone can tell which of its batches is the last. */
function together(sources: readonly PendingBatches[]): PendingBatches {
  return sources.length === 1 ? (sources[0] as PendingBatches) : interleave(sources);
}

function scanBeneath(step: Step): ScanStep | undefined {
  if (step.kind === "map" && !step.dropsRows) return scanBeneath(step.input);
  return step.kind === "scan" ? step : undefined;
}

/** Whether the query wants some number of the latest rows, or of any. */
function wantsLatest(tiers: readonly TierInput[]): boolean {
  const limits = tiers.map(({ scan }) => scan.request.limit);
  const field = tiers[0]?.tier.timeField;
  const isByTime = ({ column, descending }: { column: Column; descending: boolean }): boolean =>
    descending && column.role === "data" && column.name === field;
  return (
    limits.every((limit) => limit?.count === limits[0]?.count) &&
    tiers.every(({ scan }) => scan.request.filters.every(isJudgedExactly)) &&
    (limits.every((limit) => limit?.order.length === 0) ||
      limits.every((limit) => limit?.order[0] && isByTime(limit.order[0])))
  );
}

async function* latestFirst(tiers: readonly TierInput[], host: Host, narrowing: KeyFilters): PendingBatches {
  const ranks = [...new Set(tiers.map(({ tier }) => tier.rank))].sort((a, b) => a - b);
  let missing = tiers[0]?.scan.request.limit?.count ?? 0;
  for (const rank of ranks) {
    const own = tiers.filter(({ tier }) => tier.rank === rank);
    const isEarliest = rank === ranks.at(-1);
    if (missing <= 0) {
      for (const { scan } of own) host.scans.skip(scan);
      continue;
    }
    for (const { scan } of isEarliest ? [] : own) {
      host.scans.watch(scan, async (batch) => {
        const count = missing > 0 ? await countLeading(batch, scan, missing, host.session) : 0;
        missing -= count;
      });
    }
    for await (const batch of together(own.map(({ input }) => host.run(input, narrowing))))
      yield { ...batch, last: batch.last && (isEarliest || missing <= 0) };
  }
}

/** How many of the batch's rows, up to `most`, come before every row of an earlier tier. */
async function countLeading(batch: Batch, { request }: ScanStep, most: number, { database }: Session): Promise<number> {
  const [key] = request.limit?.order ?? [];
  const hasTime: Predicate[] = key && !key.nullsFirst ? [{ kind: "null", column: key.column, negated: true }] : [];
  const rows = keepMatching(narrowSqlOf(batch), [...request.filters, ...hasTime], cellsOfBatch(request.columns, batch));
  // A batch that cannot be read fails in the plan too, which can say why.
  const counted = await database
    .rows(sql`SELECT count(*) FROM (SELECT 1 FROM (${rows}) LIMIT ${most})`)
    .catch(() => []);
  return Number(counted[0]?.[0] ?? 0);
}
