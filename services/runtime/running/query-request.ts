import { z } from "zod";
import { checkBody, fields, textField } from "../../../catalog/check-body.ts";
import type { Settings } from "../../../config/settings.ts";
import { SluiceError } from "../../../connectors/contract/errors.ts";
import type { Json } from "../../../connectors/contract/json.ts";
import { ENGINE_CHOICES } from "../../../connectors/contract/query-context.ts";
import { flag } from "../../../connectors/support/check-settings.ts";
import { normaliseLocale } from "../../../connectors/values/dates/locale.ts";
import { normaliseZone } from "../../../connectors/values/dates/zone.ts";
import type { EsqlRequest } from "../../esql/run-esql.ts";
import { readParameters } from "../../esql/syntax/parameters.ts";

export interface ResultOptions {
  readonly profile: boolean;
  readonly annotate: boolean;
  readonly columnar: boolean;
}

const anything = z.unknown().optional();

export const engineField = z.enum(ENGINE_CHOICES, { error: 'must be "auto", "local" or "trino"' }).nullish();

export const queryBody = fields({
  query: textField.nullish(),
  params: anything,
  locale: textField.nullish(),
  time_zone: textField.nullish(),
  profile: flag.nullish(),
  annotate: flag.nullish(),
  settings: fields({
    time_zone: textField.nullish(),
    wildcards_match_datasets: flag.nullish(),
    pushdown: flag.nullish(),
    engine: engineField,
    column_metadata: flag.nullish(),
    approximation: anything,
    project_routing: anything,
  }).nullish(),
  filter: anything,
  columnar: flag.nullish(),
  tables: anything,
  // These change no row: they tune or route within Elastic's own service, or ask for its metadata.
  approximation: anything,
  include_ccs_metadata: flag.nullish(),
  include_execution_metadata: flag.nullish(),
  project_routing: anything,
  pragma: anything,
  accept_pragma_risks: anything,
});

const asyncOptions = z.object({
  wait_for_completion_timeout: textField.nullish(),
  keep_alive: textField.nullish(),
  keep_on_completion: flag.nullish(),
});

export type AsyncOptions = z.output<typeof asyncOptions>;

const { annotate: _, ...keptFields } = queryBody.shape;

export const asyncQueryBody = fields({ ...keptFields, ...asyncOptions.shape });

/** Whole numbers in `body` are `bigint`. */
export function readQueryRequest(body: unknown, server: Settings): EsqlRequest & ResultOptions {
  const given = checkBody(queryBody, body, "esql/query");
  const { settings } = given;
  const query = requiredQuery(given.query);
  if (given.tables) {
    throw new SluiceError(
      "illegal_argument_exception",
      "[tables] is not supported; use LOOKUP JOIN with a dataset or an index",
    );
  }
  return {
    query,
    params: readParameters(given.params),
    filter: (given.filter ?? undefined) as Json | undefined,
    timeZone: readZone(settings?.time_zone ?? given.time_zone),
    locale: normalised("locale", given.locale, normaliseLocale, "en-US"),
    pushdown: settings?.pushdown ?? true,
    engine: settings?.engine ?? undefined,
    wildcardsMatchDatasets: settings?.wildcards_match_datasets ?? server.query.wildcards_match_datasets,
    profile: given.profile ?? false,
    annotate: given.annotate ?? false,
    columnar: given.columnar ?? false,
  };
}

export function requiredQuery(query: string | null | undefined): string {
  if (query?.trim()) return query;
  throw new SluiceError("action_request_validation_exception", "Validation Failed: 1: [query] is required;");
}

export function readZone(given: string | null | undefined): string | undefined {
  return normalised("time_zone", given, normaliseZone, "Europe/Paris");
}

function normalised(
  field: string,
  given: string | null | undefined,
  normalise: (text: string) => string | undefined,
  example: string,
): string | undefined {
  if (given === undefined || given === null) return undefined;
  const value = normalise(given);
  if (value !== undefined) return value;
  throw new SluiceError("illegal_argument_exception", `Invalid [${field}] [${given}]; it is written like [${example}]`);
}
