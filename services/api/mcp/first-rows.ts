import { unlessAborted } from "../../../connectors/support/unless-aborted.ts";
import type { NamedColumn } from "../../language/answer.ts";
import { readBody } from "../../runtime/results/encode-table.ts";
import { PLAIN_JSON } from "../../runtime/results/formats.ts";
import type { BodyPart } from "../../runtime/results/result-format.ts";
import { packRequest } from "../../runtime/running/check-request.ts";
import type { Language } from "../../runtime/running/languages.ts";
import type { QueryRunner } from "../../runtime/running/query-runner.ts";
import type { Sluice } from "../../sluice.ts";
import { questionOf } from "../read-question.ts";
import type { Call } from "../route.ts";
import { LARGEST_ANSWER } from "./answers.ts";

export interface Asker {
  readonly sluice: Sluice;
  readonly runner: QueryRunner;
  readonly call: Call;
}

export interface FirstRows {
  readonly columns: readonly NamedColumn[];
  /** Each is a JSON array. If they exceed any answer, the last may be cut off. */
  readonly rows: readonly string[];
  readonly hasMore: boolean;
  readonly warnings: readonly string[];
}

/** Runs a query as any other of the caller's, and reads only the start of its result. */
export async function firstRows(
  { sluice, runner, call }: Asker,
  language: Language,
  query: string,
  count: number,
  time_zone?: string,
): Promise<FirstRows> {
  const started = performance.now();
  // Only the annotations tell whether the default limit of ES|QL left rows out.
  const checked = packRequest(language, { query, time_zone, annotate: language.name === "esql" }, sluice.settings);
  const question = questionOf(call, language, { ...checked, digest: `${checked.digest} first ${count}` }, started);
  // One more tells whether any were left out.
  const ticket = runner.encode(question, { ...checked.packed, wantedRows: count + 1 }, PLAIN_JSON);
  try {
    const { value, warnings } = await unlessAborted(ticket.outcome, call.signal);
    const rows = (await firstLines(value.parts)).slice(0, count).map((line) => line.replace(/^,/, ""));
    const hasMore = (value.rowCount ?? 0) > rows.length || value.annotations?.rows_left_out === true;
    return { columns: value.columns, rows, hasMore, warnings };
  } finally {
    ticket.leave();
  }
}

async function firstLines(parts: readonly BodyPart[]): Promise<string[]> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of readBody(parts)) {
    chunks.push(Buffer.from(chunk));
    bytes += Buffer.byteLength(chunk);
    if (bytes > LARGEST_ANSWER) break;
  }
  return Buffer.concat(chunks).toString().split("\n").filter(Boolean);
}
