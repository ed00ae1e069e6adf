import { pipeline } from "node:stream/promises";
import type { Response } from "express";
import { wantsPretty } from "./json-response.ts";
import type { Result, ResultFormat } from "./result-formats.ts";
import { warningHeaders } from "./warning-headers.ts";

/** Sets the headers, and gives what the body must add: the warnings, if the headers cannot hold them all. */
export function setWarnings(response: Response, warnings: readonly string[]): { warnings?: readonly string[] } {
  const { values, complete } = warningHeaders(warnings);
  if (values.length > 0) response.setHeader("Warning", values);
  return complete ? {} : { warnings };
}

/** Streams at the client's pace. */
export async function sendResult(
  response: Response,
  format: ResultFormat,
  { answer, about }: Omit<Result, "pretty">,
  warnings: readonly string[],
): Promise<undefined> {
  const result = { answer, about: { ...about, ...setWarnings(response, warnings) }, pretty: wantsPretty(response) };
  await pipeline(format.write(result), response.type(format.mediaTypes[0]));
}
