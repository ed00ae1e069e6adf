import { SluiceError } from "../../connectors/contract/errors.ts";

export interface Column {
  readonly name: string;
  readonly type: string;
}

/** Each value is its JSON text, so that numbers keep every digit and objects every key. */
export type Row = readonly string[];

export interface Page {
  readonly columns: readonly Column[];
  /** Only if there were too many for the headers. */
  readonly warnings?: readonly string[];
  readonly rows: readonly Row[];
}

const PAGE_ROWS = 1000;
const PAGE_LENGTH = 4_000_000;
const ROWS_KEY = /"(?:values|rows)":$/;
/** How many brackets are open. */
const DEPTH = { inResult: 1, inRows: 2, inRow: 3 };

/** Reads a JSON result a page at a time, so that its size does not matter. An empty result gives one empty page. */
export async function* resultPages(json: AsyncIterable<Uint8Array>): AsyncIterable<Page> {
  const splitter = new JsonSplitter();
  let head: Omit<Page, "rows"> | undefined;
  let headText = "";
  let rows: Row[] = [];
  let row: string[] = [];
  let length = 0;
  let isFirst = true;

  for await (const chunk of json) {
    for (const { before, mark, depth } of splitter.split(chunk)) {
      if (!head) {
        headText += before;
        if (mark === "[" && depth === DEPTH.inResult && ROWS_KEY.test(headText)) head = JSON.parse(`${headText}[]}`);
        else headText += mark;
      } else if (depth === DEPTH.inRow) {
        if (before) row.push(before);
        length += before.length;
        if (mark !== "]") continue;
        rows.push(row);
        row = [];
        if (rows.length < PAGE_ROWS && length < PAGE_LENGTH) continue;
        yield { ...head, rows };
        [rows, length, isFirst] = [[], 0, false];
      } else if (depth === DEPTH.inRows && mark === "]") {
        if (isFirst || rows.length > 0) yield { ...head, rows };
        return;
      }
    }
  }
  throw new SluiceError("unavailable_exception", "The answer is not a whole result. Does --url name a Sluice server?");
}

/** Finds the brackets and commas of JSON that comes in chunks, down to those of a row. */
class JsonSplitter {
  readonly #decoder = new TextDecoder();
  #carried = "";
  #depth = 0;
  #isInString = false;
  #isEscaped = false;

  /** `before` is the text since the last mark, and `depth` is that of this text. */
  *split(chunk: Uint8Array): Iterable<{ before: string; mark: string; depth: number }> {
    const text = this.#decoder.decode(chunk, { stream: true });
    let start = 0;
    for (let at = 0; at < text.length; at++) {
      const mark = text.charAt(at);
      if (this.#isEscaped) this.#isEscaped = false;
      else if (mark === "\\") this.#isEscaped = true;
      else if (mark === '"') this.#isInString = !this.#isInString;
      else if (!this.#isInString && "[]{},".includes(mark)) {
        const depth = this.#depth;
        if (mark !== ",") this.#depth += "[{".includes(mark) ? 1 : -1;
        if (Math.max(depth, this.#depth) > DEPTH.inRow) continue;
        yield { before: (this.#carried + text.slice(start, at)).trim(), mark, depth };
        [this.#carried, start] = ["", at + 1];
      }
    }
    this.#carried += text.slice(start);
  }
}
