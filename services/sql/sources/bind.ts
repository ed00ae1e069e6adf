import type { Namespace } from "../../../catalog/namespace.ts";
import { queryTime } from "../../../connectors/contract/findings.ts";
import { folded } from "../../../connectors/support/folded.ts";
import { athenaFor, athenaForColumns } from "../athena/needed.ts";
import type { Compilation, SqlRequest } from "../compilation.ts";
import { prepare } from "../postgres/prepare.ts";
import { RULES } from "../postgres/rules/table.ts";
import { settleNames } from "../postgres/settle-names.ts";
import { translate } from "../postgres/translate.ts";
import { expandSearches } from "../search/search-functions.ts";
import { stopClock } from "../syntax/clock.ts";
import { spellOutDateLists } from "../syntax/date-lists.ts";
import { defineOwnFunctions } from "../syntax/define-functions.ts";
import { shortenLists } from "../syntax/long-lists.ts";
import { bindParameters } from "../syntax/parameters.ts";
import { parseStatement } from "../syntax/parse.ts";
import { problemAt } from "../syntax/problems.ts";
import { checkStatement } from "../syntax/sandbox.ts";
import { descendants } from "../syntax/tree.ts";
import { applyZone } from "../zone/apply-zone.ts";
import { catalogOf } from "./catalog.ts";
import { joinDottedNames } from "./column-names.ts";
import { warnOfSeenDays } from "./day-columns.ts";
import { expandEsqlCalls } from "./esql-calls.ts";
import { addMetadata } from "./metadata.ts";
import { moveOffsetsToUtc } from "./offset-instants.ts";
import { type BoundStatement, bindReferences } from "./references.ts";
import { takeMoments } from "./time-travel.ts";

/** What a statement from the PostgreSQL listener leaves for after it is planned. */
export interface Translated {
  /** To throw if the statement binds. */
  readonly refusal?: Error;
  readonly resultNames?: readonly string[];
  readonly parameterOids?: readonly number[];
}

/** Makes the text into a tree that DuckDB can bind over empty tables. Only this stage changes that tree. */
export async function bind(
  request: SqlRequest,
  namespace: Namespace,
  compilation: Compilation,
): Promise<BoundStatement & Translated> {
  const { text, zone, planner, session } = compilation;
  const prepared = request.postgres && (await prepare(request.postgres, compilation));
  const root = prepared?.root ?? (await (request.parse ?? parseStatement)(compilation));
  if (!prepared) await bindParameters(root, request.params, compilation);
  // A table function that reads a source becomes a reference here, ahead of the check that would refuse it.
  const searches = await expandSearches(root, compilation);
  const pipelines = await expandEsqlCalls(root, compilation);
  const athena = prepared ? undefined : await athenaFor(root, planner.functions);
  checkStatement(root, compilation, prepared ? RULES : athena?.FUNCTIONS);
  await defineOwnFunctions(root, compilation);
  const moments = await takeMoments(root, compilation);
  if (!prepared) await spellOutDateLists(root, planner);
  if (!prepared && !zone) await shortenLists(root, compilation);
  const wantsEveryColumn = descendants(root).some(
    ({ type, schema_name = "" }) => type === "SHOW_REF" || folded(schema_name) === "information_schema",
  );
  const catalog = catalogOf(namespace, session, { ...request, wantsEveryColumn });
  const references = await bindReferences(root, catalog, { searches, moments, pipelines }, compilation);
  const bound = { root, references };
  joinDottedNames(bound);
  const resultNames = prepared && (await settleNames(bound, compilation));
  if (!prepared) moveOffsetsToUtc(bound);
  for (const reference of references) await addMetadata(reference, bound, compilation);
  const bare = references.find(({ columns }) => columns.length === 0);
  if (bare) throw problemAt(text, bare.node, `[${bare.name}] has no columns`);
  const refusal = prepared && (await translate(bound, prepared, compilation));
  const inAthena = prepared ? undefined : (athena ?? (await athenaForColumns(bound)));
  const clockUses = await inAthena?.rewriteAthena(bound, compilation);
  if (zone) for (const { columns } of references) warnOfSeenDays(root, columns, zone, compilation);
  if (zone) await applyZone(bound, zone, compilation, clockUses);
  // The translation turns arrays into lists of literals, and gives literals their types. A zone moves them.
  if (prepared || zone) await shortenLists(root, compilation);
  await stopClock(root, queryTime(session.findings), planner, session.database);
  return { ...bound, refusal, resultNames, parameterOids: prepared?.parameterOids() };
}
