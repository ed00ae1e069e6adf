import { parse } from "lossless-json";
import { SluiceError } from "../../connectors/contract/errors.ts";

export interface Column {
  readonly name: string;
  readonly type: string;
}

export type Row = readonly unknown[];

export interface Page {
  readonly columns: readonly Column[];
  /** Only if there were too many for the headers. */
  readonly warnings?: readonly string[];
  /** Numbers keep the digits that they came with. */
  readonly rows: readonly Row[];
}

const PAGE_ROWS = 1000;
const PAGE_LENGTH = 4_000_000;
const ROWS_KEY = /"(?:values|rows)":\[$/;
/** Within the result's object and its list of rows. */
const ROWS_DEPTH = 2;

/** Reads a JSON result a page at a time, so that its size does not matter. An empty result gives one empty page. */
export async function* resultPages(json: AsyncIterable<Uint8Array>): AsyncIterable<Page> {
  const decoder = new TextDecoder();
  let head: Omit<Page, "rows"> | undefined;
  let [unread, at, depth, rowCount, isInString, isFirst] = ["", 0, 0, 0, false, true];
  const take = (): string => {
    const taken = unread.slice(0, at);
    [unread, at, rowCount] = [unread.slice(at), 0, 0];
    return taken.replace(/^\s*,/, "");
  };

  for await (const chunk of json) {
    unread += decoder.decode(chunk, { stream: true });
    while (at < unread.length) {
      const character = unread[at++];
      if (isInString && character === "\\") at++;
      else if (character === '"') isInString = !isInString;
      else if (isInString) continue;
      else if (character === "[" || character === "{") {
        if (++depth === ROWS_DEPTH && !head && ROWS_KEY.test(unread.slice(0, at))) head = JSON.parse(`${take()}]}`);
      } else if (character === "]" || character === "}") {
        depth--;
        if (!head || depth > ROWS_DEPTH || depth === 0) continue;
        const isLast = depth < ROWS_DEPTH;
        if (!isLast && ++rowCount < PAGE_ROWS && at < PAGE_LENGTH) continue;
        const rows = parse(`[${take()}${isLast ? "" : "]"}`) as Row[];
        if (isFirst || rows.length > 0) yield { ...head, rows };
        isFirst = false;
        if (isLast) return;
      }
    }
  }
  throw new SluiceError("unavailable_exception", "The answer is not a whole result. Does --url name a Sluice server?");
}
