import { isInteger, isSafeNumber, LosslessNumber, parse, stringify } from "lossless-json";
import { SluiceError } from "../../../connectors/contract/errors.ts";
import { decodeWarnings } from "../../decode-warnings.ts";
import { apiKey, needsKey } from "./api-key.ts";

export interface Options {
  /** Sent as JSON, unless it is a `Blob`. */
  readonly body?: unknown;
  readonly signal?: AbortSignal;
  readonly headers?: Readonly<Record<string, string>>;
  /** It is sent even if the page is closing. */
  readonly outlivesPage?: boolean;
}

export interface Reply<Body> {
  readonly body: Body;
  readonly warnings: readonly string[];
  /** In epoch milliseconds. What has changed at the sources since then may be missing. */
  readonly asOf: number;
}

function apiUrl(path: string): string {
  return new URL(`..${path}`, location.href).href;
}

/** Throws the server's own reason when it refuses. */
export async function send(method: string, path: string, options: Options = {}): Promise<Response> {
  const { body, signal, headers, outlivesPage } = options;
  const keyAtStart = apiKey.value;
  const key: Options["headers"] = keyAtStart ? { authorization: `ApiKey ${keyAtStart}` } : {};
  const response = await fetch(apiUrl(path), {
    method,
    signal,
    keepalive: outlivesPage,
    headers: { accept: "application/json", "content-type": "application/json", ...key, ...headers },
    body: body instanceof Blob ? body : stringify(body),
  }).catch((error) => {
    throw signal?.aborted
      ? error
      : new Error("Sluice did not answer. Check that the server is running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    // A refusal that arrives after a sign-in says nothing of the new key.
    if (apiKey.value === keyAtStart) needsKey.value = true;
    throw new Error("The server does not accept this API key.");
  }
  const refusal = (await response.json().catch(() => undefined))?.error;
  if (!refusal?.reason) throw new Error(`The server answered ${response.status} ${response.statusText}`);
  throw new SluiceError(refusal.type, refusal.reason, { status: response.status, problems: refusal.problems });
}

/** A number that a double cannot hold keeps its digits. */
export function exactNumber(digits: string): number | bigint | LosslessNumber {
  if (isSafeNumber(digits)) return Number(digits);
  return isInteger(digits) ? BigInt(digits) : new LosslessNumber(digits);
}

/** Also matches in some strings, which only costs time. */
const MAY_LOSE_DIGITS = /[[,:]\s*-?(?:[\d.]{16}|[\d.]+e)/i;

/** The browser's own parser is many times as fast. */
export function parseExactly(text: string): unknown {
  return MAY_LOSE_DIGITS.test(text) ? parse(text, undefined, exactNumber) : JSON.parse(text);
}

/** Every screen asks through this. A refusal is a `SluiceError`, with the spans of its problems. */
export async function request<Body>(method: string, path: string, options?: Options): Promise<Reply<Body>> {
  const askedAt = Date.now();
  return readReply(await send(method, path, options), askedAt);
}

export async function readReply<Body>(response: Response, askedAt: number): Promise<Reply<Body>> {
  const text = await response.text().catch(() => {
    throw new Error("The answer broke off before its end. Try again.");
  });
  const body = parseExactly(text) as Body & { readonly warnings?: readonly string[] };
  return {
    body,
    warnings: body.warnings ?? decodeWarnings(response.headers.get("warning") ?? ""),
    asOf: askedAt - 1000 * Number(response.headers.get("age")),
  };
}
