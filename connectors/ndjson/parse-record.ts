/** One value of a record. The members of an array are values of the array's own path. */
export interface JsonField {
  /** Keys joined by dots, so a nested key and a flat one are the same. */
  readonly path: string;
  readonly kind: "string" | "number" | "boolean" | "null" | "object";
  /** As written, so that no digit is lost. */
  readonly json: string;
}

export interface JsonRecord {
  /** In the order written, but an object comes after its members. */
  readonly fields: readonly JsonField[];
  /** The paths whose key one object has twice. */
  readonly repeated: readonly string[];
  /** The paths that hold an array, of any length. */
  readonly arrays: readonly string[];
}

export class MalformedJson extends Error {}

const MAX_DEPTH = 1000;
// These accept what DuckDB's parser does: NaN, infinities and trailing commas, but no lone surrogate.
const NUMBER = /-?(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?|nan|inf(?:inity)?)/iy;
const WORD = /true|false|null/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in strings.
const PLAIN_TEXT = /[^"\\\x00-\x1f]*/y;
const ESCAPE =
  /\\(?:["\\/bfnrt]|u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}|u(?![dD][89a-fA-F])[\da-fA-F]{4})/y;

/** The objects on one line, which is usually one. Throws `MalformedJson` on reaching anything else. */
export function* parseRecords(line: string): Generator<JsonRecord> {
  const parser = new RecordParser(line);
  while (parser.peek() !== undefined) yield parser.record();
}

export function stringOf(json: string): string {
  return json.includes("\\") ? JSON.parse(json) : json.slice(1, -1);
}

class RecordParser {
  readonly #text: string;
  #at = 0;
  #fields: JsonField[] = [];
  #repeated: string[] = [];
  #arrays: string[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  /** The next character that is not white space. */
  peek(): string | undefined {
    for (; ; this.#at++) {
      const next = this.#text[this.#at];
      if (next !== " " && next !== "\t" && next !== "\r" && next !== "\n") return next;
    }
  }

  record(): JsonRecord {
    this.#fields = [];
    this.#repeated = [];
    this.#arrays = [];
    if (this.peek() !== "{") throw this.#expected("an object");
    this.#members("", 0);
    return { fields: this.#fields, repeated: this.#repeated, arrays: this.#arrays };
  }

  #members(prefix: string, depth: number): void {
    const keys = new Set<string>();
    for (this.#at++; !this.#skip("}"); this.#separator("}")) {
      if (this.peek() !== '"') throw this.#expected("a key");
      const key = stringOf(this.#string());
      if (keys.has(key)) this.#repeated.push(prefix + key);
      keys.add(key);
      if (!this.#skip(":")) throw this.#expected("[:]");
      this.#value(prefix + key, depth + 1);
    }
  }

  #value(path: string, depth: number): void {
    if (depth > MAX_DEPTH) throw new MalformedJson(`it is nested more than ${MAX_DEPTH} deep`);
    const first = this.peek();
    const start = this.#at;
    if (first === "[") {
      this.#arrays.push(path);
      for (this.#at++; !this.#skip("]"); this.#separator("]")) this.#value(path, depth + 1);
      return;
    }
    let kind: JsonField["kind"];
    if (first === "{") {
      this.#members(`${path}.`, depth);
      kind = "object";
    } else if (first === '"') {
      this.#string();
      kind = "string";
    } else if (this.#match(NUMBER)) kind = "number";
    else if (this.#match(WORD)) kind = first === "n" ? "null" : "boolean";
    else throw this.#expected("a value");
    this.#fields.push({ path, kind, json: this.#text.slice(start, this.#at) });
  }

  #string(): string {
    const start = this.#at++;
    do this.#match(PLAIN_TEXT);
    while (this.#text[this.#at] === "\\" && this.#match(ESCAPE));
    if (this.#text[this.#at] !== '"') throw this.#expected("text, a valid escape or a closing quote");
    return this.#text.slice(start, ++this.#at);
  }

  #separator(closer: string): void {
    if (!this.#skip(",") && this.peek() !== closer) throw this.#expected(`a comma or [${closer}]`);
  }

  #skip(character: string): boolean {
    if (this.peek() !== character) return false;
    this.#at++;
    return true;
  }

  #match(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    if (!pattern.test(this.#text)) return false;
    this.#at = pattern.lastIndex;
    return true;
  }

  #expected(what: string): MalformedJson {
    const found = this.#text.slice(this.#at, this.#at + 20).trim();
    return new MalformedJson(`expected ${what} but found ${found === "" ? "the end" : `[${found}]`}`);
  }
}
