import { LosslessNumber, parse } from "lossless-json";

/** JSON from a cluster. A number that JavaScript would print differently may be a `LosslessNumber`. */
export type Received = null | boolean | number | string | LosslessNumber | readonly Received[] | ReceivedObject;
export type ReceivedObject = { readonly [key: string]: Received };

/** Long whole numbers and negative zero, which do not survive `JSON.parse` and `JSON.stringify`. */
const FRAGILE_NUMBER = /[:,[]\s*(?:-?\d{16}|-0\.0\b)/;

/** Every digit is kept. With `verbatim` the spelling is too, as in `1.50`, at several times the cost. */
export function parseJson<Shape>(json: string, verbatim = false): Shape {
  if (!verbatim && !FRAGILE_NUMBER.test(json)) return JSON.parse(json);
  return parse(json, null, (token) =>
    String(Number(token)) === token ? Number(token) : new LosslessNumber(token),
  ) as Shape;
}

export function isObject(value: Received | undefined): value is ReceivedObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}

/** The nearest double to a number or to its text. */
export function numberOf(value: Received | undefined): number {
  return typeof value === "number" ? value : Number(String(value));
}
