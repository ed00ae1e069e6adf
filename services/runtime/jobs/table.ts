import type { TieredView } from "../../../catalog/namespace.ts";
import { learnFirstTier } from "../../language/tiers/open-tiers.ts";
import { checkSqlView } from "../../sql/views/check-view.ts";
import { indent } from "../results/indent.ts";
import { checkRequest } from "../running/check-request.ts";
import { datasetSchema, previewDataset } from "./dataset-jobs.ts";
import { checkExists, fieldCaps, listNames, mappings, resolveNames } from "./discovery-jobs.ts";
import type { JobContext } from "./job.ts";
import { describeStatement, explainStatement, listCatalog, runStatement } from "./postgres-jobs.ts";
import { encodeResult, explainQuery, holdQuery, runQuery } from "./query-jobs.ts";
import { sqlFunctions } from "./sql-functions.ts";

/**
 * All the work whose cost a caller decides. Inputs and outputs are plain data, since they pass between processes. The
 * files in an output's `parts` outlive the job.
 */
export const JOBS = {
  runQuery,
  holdQuery,
  explainQuery,
  encodeResult,
  fieldCaps,
  mappings,
  resolveNames,
  listNames,
  checkExists,
  datasetSchema,
  previewDataset,
  sqlFunctions,
  runStatement,
  describeStatement,
  explainStatement,
  listCatalog,
  checkSqlView: (query: string, { session }: JobContext) => checkSqlView(query, session),
  learnFirstTier: (view: TieredView, { namespace }: JobContext) => learnFirstTier(view, namespace),
  checkRequest: async (input: Parameters<typeof checkRequest>[0], { session }: JobContext) =>
    checkRequest(input, session.settings),
  indent,
  clearCache: async (_: undefined, { dataCache }: JobContext) => (await dataCache?.clear()) ?? 0,
};

export type JobKind = keyof typeof JOBS;
export type JobInput<Kind extends JobKind> = Parameters<(typeof JOBS)[Kind]>[0];
export type JobOutput<Kind extends JobKind> = Awaited<ReturnType<(typeof JOBS)[Kind]>>;

export interface Job<Kind extends JobKind = JobKind> {
  readonly kind: Kind;
  readonly input: JobInput<Kind>;
  /** The name patterns that its caller may read. Without them it may read everything. */
  readonly names?: readonly string[];
  /** Whether it must see all that was stored before it started. */
  readonly fresh?: boolean;
}
