import { unlessAborted } from "../../connectors/support/unless-aborted.ts";
import { ESQL, type Language, SQL } from "../runtime/running/languages.ts";
import type { QueryRunner } from "../runtime/running/query-runner.ts";
import type { Sluice } from "../sluice.ts";
import { chooseEncoding, FORMAT_PARAMETERS } from "./choose-format.ts";
import { sendPrinted } from "./engine-jobs.ts";
import { styleOf } from "./json-response.ts";
import { PendingAnswers } from "./pending-answers.ts";
import { readQuestion } from "./read-question.ts";
import type { Call, Route } from "./route.ts";
import { sendResult } from "./send-result.ts";

/** A source that fails always fails the query, whichever way `allow_partial_results` is set. */
export const QUERY_PARAMETERS = [...FORMAT_PARAMETERS, "allow_partial_results"];

export function queryRoutes(sluice: Sluice, runner: QueryRunner, closing: AbortSignal): Route[] {
  const { running } = runner;
  const pending = new PendingAnswers(closing);
  return [
    ...languageRoutes("/_query", ESQL, sluice, runner, pending),
    ...languageRoutes("/_sql", SQL, sluice, runner, pending),
    ...pending.routes(),
    {
      method: "get",
      path: "/_query/queries",
      access: "reader",
      summary: "The running queries",
      handle: async ({ caller }) => ({ queries: await running.describeAll(caller) }),
    },
    {
      method: "get",
      path: "/_query/queries/:name",
      access: "reader",
      summary: "One running query",
      handle: ({ name, caller }) => running.describeOne(name, caller),
    },
  ];
}

function languageRoutes(
  path: string,
  language: Language,
  sluice: Sluice,
  runner: QueryRunner,
  pending: PendingAnswers,
): Route[] {
  const { engine } = sluice;

  async function query(call: Call): Promise<undefined> {
    const { question, request } = await readQuestion(call, language, sluice);
    const encoding = chooseEncoding(call.parameters, call.request.get("accept"), question.columnar);
    const ticket = runner.encode(question, request, encoding);
    async function send(asking: Call): Promise<undefined> {
      const { value, warnings, listed } = await unlessAborted(ticket.outcome, asking.signal);
      const took = Math.round(performance.now() - question.started);
      const about = { took, is_partial: false, profile: value.profile, annotations: value.annotations };
      return sendResult(engine, asking, encoding, value, { about, rowsKey: language.rowsKey, warnings, listed });
    }
    return pending.answer(call, { outcome: ticket.outcome, send, leave: () => ticket.leave() });
  }

  async function explain(call: Call): Promise<undefined> {
    const { request } = await readQuestion(call, language, sluice);
    return sendPrinted(engine, call, { kind: "explainQuery", input: { request, style: styleOf(call.response) } });
  }

  return [
    {
      method: "post",
      path,
      access: "reader",
      summary: "Runs a query",
      body: language.body,
      parameters: QUERY_PARAMETERS,
      handle: query,
    },
    {
      method: "post",
      path: `${path}/explain`,
      access: "reader",
      summary: "Plans a query, and reads no rows",
      body: language.body,
      handle: explain,
    },
  ];
}
