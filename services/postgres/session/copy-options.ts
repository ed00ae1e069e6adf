import { is } from "../../sql/syntax/tokens.ts";
import { STATE } from "../errors.ts";
import type { CopyOptions } from "../rows/row-writers.ts";
import type { TokenCursor } from "./token-cursor.ts";

/** Reads both `(FORMAT csv, HEADER)` and the older `CSV HEADER`. */
export function readCopyOptions(cursor: TokenCursor): CopyOptions {
  const given = new Map<string, string>();
  cursor.accept("with");
  const isListed = cursor.accept("(");
  while (cursor.peek() && !is(cursor.peek(), ")")) {
    const name = !isListed && cursor.accept("force", "quote") ? "force_quote" : cursor.name();
    if (!isListed && (name === "csv" || name === "binary")) given.set("format", name);
    else if (name === "header" && (!isListed || is(cursor.peek(), ",", ")"))) given.set(name, "true");
    else {
      cursor.accept("as");
      if (name.startsWith("force_") && !is(cursor.peek(), "*"))
        throw cursor.error(STATE.notSupported, `A list of columns is not supported for the option [${name}] of COPY`);
      given.set(name, cursor.next().value);
    }
    if (isListed && !is(cursor.peek(), ")")) cursor.expect(",");
  }
  if (isListed) cursor.expect(")");

  function take(name: string, otherwise: string, allowed: RegExp): string {
    const value = given.get(name) ?? otherwise;
    given.delete(name);
    if (!allowed.test(value))
      throw cursor.error(STATE.notSupported, `[${value}] is not supported for the option [${name}] of COPY`);
    return value;
  }
  const oneByte = /^[\t -~]$/;
  const format = take("format", "text", /^(?:text|csv|binary)$/) as CopyOptions["format"];
  const isCsv = format === "csv";
  const quote = take("quote", '"', oneByte);
  take("encoding", "utf8", /^utf-?8$/i);
  const options = {
    format,
    quote,
    header: /^(?:true|on|1)$/i.test(
      take("header", "false", format === "binary" ? /^(?:false|off|0)$/i : /^(?:true|on|1|false|off|0)$/i),
    ),
    delimiter: take("delimiter", isCsv ? "," : "\t", isCsv ? oneByte : /^(?![\\.a-z\d])[\t -~]$/),
    null: take("null", isCsv ? "" : "\\N", /^[^\r\n]*$/),
    escape: take("escape", quote, oneByte),
    quotesAll: take("force_quote", "", /^\*?$/) === "*",
  };
  const [other] = given.keys();
  if (other !== undefined) throw cursor.error(STATE.notSupported, `The option [${other}] of COPY is not supported`);
  return options;
}
