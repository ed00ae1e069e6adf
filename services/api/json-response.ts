import type { Response } from "express";
import { stringify } from "lossless-json";

export function wantsPretty({ req: request }: Response): boolean {
  return request.query.pretty !== undefined && request.query.pretty !== "false";
}

/** Unlike express's own `json`, this prints a bigint. */
export function sendJson(response: Response, body: unknown): void {
  response.type("json").send(wantsPretty(response) ? `${stringify(body, undefined, 2)}\n` : stringify(body));
}
