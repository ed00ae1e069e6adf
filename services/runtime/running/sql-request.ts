import { z } from "zod";
import { checkBody, fields, textField } from "../../../catalog/check-body.ts";
import type { Settings } from "../../../config/settings.ts";
import type { Json } from "../../../connectors/contract/json.ts";
import { flag } from "../../../connectors/support/check-settings.ts";
import type { SqlRequest } from "../../sql/run-sql.ts";
import { readSqlParameters } from "../../sql/syntax/parameters.ts";
import { engineField, type ResultOptions, readZone, requiredQuery } from "./query-request.ts";

export const sqlBody = fields({
  query: textField.nullish(),
  params: z.unknown().optional(),
  filter: z.unknown().optional(),
  time_zone: textField.nullish(),
  profile: flag.nullish(),
  annotate: flag.nullish(),
  columnar: flag.nullish(),
  // Ignored: every row comes in the one answer, which to a client is the last page.
  fetch_size: z.unknown().optional(),
  settings: fields({
    time_zone: textField.nullish(),
    wildcards_match_datasets: flag.nullish(),
    pushdown: flag.nullish(),
    engine: engineField,
  }).nullish(),
});

/** Whole numbers in `body` are `bigint`. */
export function readSqlRequest(body: unknown, server: Settings): SqlRequest & ResultOptions {
  const { query, params, filter, time_zone, profile, annotate, columnar, settings } = checkBody(
    sqlBody,
    body,
    "sql/query",
  );
  return {
    query: requiredQuery(query),
    params: readSqlParameters(params),
    filter: (filter ?? undefined) as Json | undefined,
    timeZone: readZone(settings?.time_zone ?? time_zone),
    pushdown: settings?.pushdown ?? true,
    engine: settings?.engine ?? undefined,
    wildcardsMatchDatasets: settings?.wildcards_match_datasets ?? server.query.wildcards_match_datasets,
    profile: profile ?? false,
    annotate: annotate ?? false,
    columnar: columnar ?? false,
  };
}
