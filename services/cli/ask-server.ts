import { request } from "undici";
import { ConfigError } from "../../config/config-error.ts";
import { type ErrorType, SluiceError } from "../../connectors/contract/errors.ts";
import { decodeWarnings } from "../decode-warnings.ts";
import type { Question } from "./question.ts";

type ErrorBody = { readonly error?: { readonly type?: ErrorType; readonly reason?: string } } | undefined;

export async function askServer({ text, explain, signal, onReply }: Question, url: string): Promise<void> {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new ConfigError("--url is written like http://127.0.0.1:9280");
  const endpoint = new URL(explain ? "_query/explain" : "_query", url.replace(/\/*$/, "/"));
  try {
    const { statusCode, headers, body } = await request(endpoint, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ query: text }),
      // The headers come only once the query has finished.
      headersTimeout: 0,
      signal,
    });
    if (statusCode === 200) return await onReply({ json: body, warnings: decodeWarnings(String(headers.warning)) });
    const { error } = ((await body.json().catch(() => undefined)) as ErrorBody) ?? {};
    throw new SluiceError(
      error?.type ?? "unavailable_exception",
      error?.reason ?? `${endpoint.origin} answered with status ${statusCode}`,
    );
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (error instanceof SluiceError || code === "EPIPE") throw error;
    throw new SluiceError("unavailable_exception", `No complete answer from ${endpoint.origin}: ${message || code}`);
  }
}
