import type { TimeRange } from "../../../catalog/time-range.ts";
import { type Language, mentions, type Question, type Scalar } from "../api/queries.ts";
import { timeParameters, usesTime } from "../time/time-range.ts";
import { zone } from "../time/zone.ts";
import { exactText } from "../ui/format.ts";

/** A variable's value. Null is All, and undefined is one that is not known yet. */
export type Value = Scalar | Error | undefined;

/** What the queries of a dashboard are asked with. They share one `now`, so they agree with each other. */
export interface Inputs {
  readonly range: TimeRange;
  readonly now: number;
  readonly bounds: readonly [number, number];
  /** Of the Refresh button. */
  readonly presses: number;
  readonly values: ReadonlyMap<string, Value>;
}

export interface Asking {
  /** The same from one refresh to the next, and another when the user has chosen something that the query uses. */
  readonly key: string;
  /** Undefined while a variable that it uses has no value. */
  readonly question?: Question;
  /** Why that variable will have none. */
  readonly error?: Error;
}

export function parametersOf({ range, now, values }: Inputs): Question["parameters"] {
  const known = [...values].filter((entry): entry is [string, Scalar] => isKnown(entry[1]));
  return new Map([...timeParameters(range, now), ...known]);
}

export function askingOf(language: Language, query: string, inputs: Inputs): Asking {
  const used = [...inputs.values].flatMap(([name, value]) => (mentions(query, name) ? [value] : []));
  const key = exactText([
    language,
    query,
    zone.value,
    usesTime(query) && inputs.range,
    used.map((each) => isKnown(each) && [each]),
  ]);
  if (used.every(isKnown)) return { key, question: { language, query, parameters: parametersOf(inputs) } };
  return { key, error: used.find((value) => value instanceof Error) };
}

function isKnown(value: Value): value is Scalar {
  return value !== undefined && !(value instanceof Error);
}
