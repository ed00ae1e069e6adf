import { text } from "node:stream/consumers";
import { parse, stringify } from "lossless-json";
import { SluiceError } from "../../connectors/contract/errors.ts";
import type { Answer } from "../language/answer.ts";

export interface Result {
  readonly answer: Answer;
  /** What goes beside the columns and rows, such as `took`, where the format has room for it. */
  readonly about: object;
  readonly pretty: boolean;
}

export interface ResultFormat {
  readonly name: string;
  /** What `Accept` may call it. The first is the response's type. */
  readonly mediaTypes: readonly [string, ...string[]];
  write(result: Result): AsyncIterable<string | Uint8Array>;
}

/** Indenting holds the whole result in memory, and nobody reads more rows than this by eye. */
const MAX_PRETTY_ROWS = 10_000;

export const JSON_FORMAT: ResultFormat = {
  name: "json",
  mediaTypes: ["application/json", "application/vnd.elasticsearch+json"],
  async *write(result) {
    if (!result.pretty || result.answer.rowCount > MAX_PRETTY_ROWS) yield* compactJson(result);
    else yield `${stringify(parse(await text(compactJson(result))), undefined, 2)}\n`;
  },
};

const FORMATS: readonly ResultFormat[] = [JSON_FORMAT];

async function* compactJson({ answer, about }: Result): AsyncIterable<string | Uint8Array> {
  const withoutRows = stringify({ ...about, columns: answer.columns, values: [] }) as string;
  yield withoutRows.slice(0, -"]}".length);
  yield* answer.jsonRows();
  yield "]}";
}

/** The `format` parameter wins, since Elastic's clients send the same `Accept` whatever they ask for. */
export function chooseFormat(name: string | undefined, accept = "*/*"): ResultFormat {
  const accepted = accept.split(",").map((range) => range.replace(/;.*/, "").trim().toLowerCase() || "*/*");
  const serves = (range: string, type: string): boolean => [type, type.replace(/\/.*/, "/*"), "*/*"].includes(range);
  const [format] =
    name === undefined
      ? accepted.flatMap((range) => FORMATS.filter(({ mediaTypes }) => mediaTypes.some((type) => serves(range, type))))
      : FORMATS.filter((each) => each.name === name.toLowerCase());
  if (format) return format;
  const known = FORMATS.map((each) => each.name).join(", ");
  throw new SluiceError(
    "illegal_argument_exception",
    `The format [${name ?? accept}] is not supported; the formats are [${known}]`,
  );
}

/** `started` is from `performance.now()`. */
export function aboutAnswer(answer: Answer, started: number, withProfile: boolean): object {
  const took = Math.round(performance.now() - started);
  return { took, is_partial: false, profile: withProfile ? answer.profile() : undefined };
}
