import { parseNumberAndBigInt } from "lossless-json";
import { explainEsql, runEsql } from "../esql/run-esql.ts";
import type { Sluice } from "../sluice.ts";
import { jsonBody } from "./json-body.ts";
import { type QueryRequest, readQueryRequest, refuseIfAsked } from "./query-request.ts";
import { aboutAnswer, chooseFormat } from "./result-formats.ts";
import type { Call, Route } from "./route.ts";
import { sendResult, setWarnings } from "./send-result.ts";

export function queryRoutes({ catalog, engine, settings }: Sluice): Route[] {
  const read = ({ request }: Call): QueryRequest => readQueryRequest(jsonBody(request, parseNumberAndBigInt), settings);

  function query(call: Call): Promise<undefined> {
    const started = performance.now();
    const { parameters } = call;
    const format = chooseFormat(parameters.get("format"), call.request.get("accept"));
    refuseIfAsked("drop_null_columns", (parameters.get("drop_null_columns") ?? "false") !== "false", "leave it out");
    const request = read(call);
    return engine.query(call.signal, async (session) => {
      const answer = await runEsql(session, catalog.namespace(session), request);
      const about = aboutAnswer(answer, started, request.profile);
      return sendResult(call.response, format, { answer, about }, session.warnings);
    });
  }

  function explain(call: Call): Promise<object> {
    const request = read(call);
    return engine.query(call.signal, async (session) => ({
      ...(await explainEsql(session, catalog.namespace(session), request)),
      ...setWarnings(call.response, session.warnings),
    }));
  }

  // Results are never partial, whichever way `allow_partial_results` is set.
  const parameters = ["format", "drop_null_columns", "allow_partial_results"];
  return [
    { method: "post", path: "/_query", parameters, handle: query },
    { method: "post", path: "/_query/explain", handle: explain },
  ];
}
