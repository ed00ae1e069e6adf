import { checkBody } from "../../catalog/check-body.ts";
import { parseDuration } from "../../config/units.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import type { Sluice } from "../sluice.ts";
import { ACKNOWLEDGED } from "./definition-routes.ts";
import { ESQL } from "./languages.ts";
import { asyncQueryBody } from "./query-request.ts";
import { QUERY_PARAMETERS } from "./query-routes.ts";
import { queryBodyOf, readQuestion } from "./question.ts";
import { chooseEncoding, type Encoding, FORMAT_PARAMETERS } from "./results/choose-format.ts";
import { encodeHeld } from "./results/encode-table.ts";
import type { Call, Route } from "./route.ts";
import { AsyncQueries, type AsyncQuery } from "./running/async-queries.ts";
import type { QueryRunner } from "./running/query-runner.ts";
import { newQueryId } from "./running/running-queries.ts";
import { sendResult } from "./send-result.ts";

const BASE = "/_query/async";
const WAIT = "wait_for_completion_timeout";
const KEEP_ALIVE = "keep_alive";
/** Within the range of a timer. */
const LONGEST = "24d";

/** Aborting `closing` cancels the queries that still run. */
export function asyncRoutes({ engine, settings }: Sluice, runner: QueryRunner, closing: AbortSignal): Route[] {
  const queries = new AsyncQueries(settings.limits.results);
  closing.addEventListener("abort", () => queries.discardAll());

  async function submit(call: Call): Promise<undefined> {
    const given = checkBody(asyncQueryBody, queryBodyOf(call), "esql/async_query");
    const { wait_for_completion_timeout, keep_alive, keep_on_completion, ...body } = given;
    const question = readQuestion(call, ESQL, settings, body);
    const encoding = chooseEncoding(call.parameters, call.request.get("accept"), question.columnar);
    const wait = duration(WAIT, wait_for_completion_timeout ?? "1s");
    const id = newQueryId();
    const query = queries.start(id, question, lifetime(keep_alive ?? "5d"), () => runner.hold(id, question));
    await query.wait(wait, call.signal);
    return query.reading(() => {
      const { kind } = query.state;
      // A client that has left, or that gets an error, never learns the id.
      const isKept = !call.signal.aborted && kind !== "failed" && (kind === "running" || keep_on_completion);
      if (!isKept) queries.discard(id);
      return send(call, query, encoding);
    });
  }

  async function get(call: Call): Promise<undefined> {
    const query = queries.find(call.name);
    const encoding = encodingOf(call, query);
    const wait = duration(WAIT, call.parameters.get(WAIT) ?? "0");
    const keepAlive = call.parameters.get(KEEP_ALIVE);
    if (keepAlive !== undefined) queries.renew(query.id, lifetime(keepAlive));
    await query.wait(wait, call.signal);
    return queries.find(query.id).reading(() => send(call, query, encoding));
  }

  function stop(call: Call): Promise<undefined> {
    const query = queries.find(call.name);
    const encoding = encodingOf(call, query);
    query.end({ kind: "stopped", ended: performance.now() });
    return query.reading(() => send(call, query, encoding));
  }

  function remove({ name }: Call): object {
    queries.discard(queries.find(name).id);
    return ACKNOWLEDGED;
  }

  function send({ response, signal }: Call, query: AsyncQuery, encoding: Encoding): Promise<undefined> {
    const { state, question } = query;
    if (state.kind === "failed") throw state.error;
    const expires = queries.expiryOf(query.id);
    const ended = state.kind === "running" ? undefined : state.ended;
    const about = {
      id: expires === undefined ? undefined : query.id,
      is_running: state.kind === "running",
      is_partial: state.kind !== "finished",
      took: Math.round((ended ?? performance.now()) - question.started),
      start_time_in_millis: Math.round(performance.timeOrigin + question.started),
      completion_time_in_millis: ended && Math.round(performance.timeOrigin + ended),
      expiration_time_in_millis: expires,
      progress: state.kind === "running" ? query.progress() : undefined,
      profile: state.kind === "finished" && question.profile ? state.outcome.profile : undefined,
    };
    if (about.id) response.setHeader("X-Elasticsearch-Async-Id", about.id);
    response.setHeader("X-Elasticsearch-Async-Is-Running", about.is_running ? "?1" : "?0");
    response.setHeader("X-Elasticsearch-Async-Is-Partial", about.is_partial ? "?1" : "?0");
    const wrapping = { about, rowsKey: question.language.rowsKey };
    if (state.kind !== "finished") {
      // The rows so far may be half-made sums or the wrong top ten, so none are given.
      const warnings = state.kind === "stopped" ? ["The query was stopped before it finished, so it has no rows"] : [];
      return sendResult(response, encoding, { columns: [], parts: [] }, { ...wrapping, warnings });
    }
    const { value, warnings } = state.outcome;
    return engine.query(signal, async (session) =>
      sendResult(response, encoding, await encodeHeld(session, value, encoding), { ...wrapping, warnings }),
    );
  }

  return [
    {
      method: "post",
      path: BASE,
      summary: "Starts a query that goes on without its client",
      body: asyncQueryBody,
      parameters: QUERY_PARAMETERS,
      handle: submit,
    },
    {
      method: "get",
      path: `${BASE}/:name`,
      summary: "The progress or result of an async query",
      parameters: [...FORMAT_PARAMETERS, WAIT, KEEP_ALIVE],
      handle: get,
    },
    {
      method: "post",
      path: `${BASE}/:name/stop`,
      summary: "Stops an async query",
      parameters: FORMAT_PARAMETERS,
      handle: stop,
    },
    {
      method: "delete",
      path: `${BASE}/:name`,
      summary: "Cancels an async query, or deletes its result",
      handle: remove,
    },
  ];
}

/** `columnar` was asked for with the query, and holds for the formats that have such a layout. */
function encodingOf({ parameters, request }: Call, { question }: AsyncQuery): Encoding {
  const { format, options } = chooseEncoding(parameters, request.get("accept"));
  return { format, options: { ...options, columnar: question.columnar } };
}

function duration(name: string, given: string): number {
  const milliseconds = parseDuration(given);
  if (milliseconds !== undefined && milliseconds <= (parseDuration(LONGEST) as number)) return milliseconds;
  const reason = `[${name}] must be a time such as [500ms] or [5m], and at most [${LONGEST}], not [${given}]`;
  throw new SluiceError("illegal_argument_exception", reason);
}

function lifetime(given: string): number {
  const milliseconds = duration(KEEP_ALIVE, given);
  if (milliseconds > 0) return milliseconds;
  throw new SluiceError("illegal_argument_exception", `[${KEEP_ALIVE}] must be more than 0`);
}
