import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type Alias, type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { ConfigError } from "./config-error.ts";
import { type Environment, expandReferences, readSecretFile } from "./references.ts";

export type KeyPath = readonly PropertyKey[];

export interface ConfigFile {
  /** Relative paths in the file start here. */
  readonly folder: string;
  /** With its references replaced. */
  readonly content: unknown;
  /** The absolute paths of all that was read for it. */
  readonly files?: readonly string[];
  /** Such as `sluice.yaml, line 3`. */
  locate(path: KeyPath): string;
}

export function readConfigFile(file: string, environment: Environment): ConfigFile {
  const lineCounter = new LineCounter();
  // The parser takes no lone CR for a line break, so a first comment would swallow the whole file.
  const text = readText(file).replace(/\r(?!\n)/g, "\n");
  // A pretty error would quote the line, which may hold a secret.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number): string => `${file}, line ${lineCounter.linePos(offset).line}`;
  const locate = (path: KeyPath): string => at(offsetOf(document, path));
  const folder = dirname(resolve(file));

  const [problem] = [...document.errors, ...document.warnings];
  if (problem)
    throw new ConfigError(`${at(problem.pos[0])}: not valid YAML: ${ADVICE[problem.code] ?? problem.message}`);

  const files = [resolve(file)];
  function readReferred(name: string): string {
    const path = resolve(folder, name);
    files.push(path);
    return readSecretFile(path);
  }

  function expand(value: unknown, path: KeyPath, parents: readonly unknown[]): unknown {
    const inner = (item: unknown, step: PropertyKey): unknown => expand(item, [...path, step], [...parents, value]);
    const mistake = (problem: string): Error => new ConfigError(`${locate(path)}: [${path.join(".")}] ${problem}`);
    if (parents.includes(value)) throw mistake("contains itself");
    if (Array.isArray(value)) return value.map(inner);
    if (typeof value === "object" && value !== null) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]));
    }
    try {
      return typeof value === "string" ? expandReferences(value, environment, readReferred) : value;
    } catch (error) {
      throw mistake((error as Error).message);
    }
  }

  return { folder, content: expand(toData(document, at), [], []), files, locate };
}

const QUOTE_IT = `put quotes around a value that holds \${…} or starts with a sign such as * ! & @ % | or >`;

/** In place of messages that quote the text, or that say too little. */
const ADVICE: Readonly<Record<string, string>> = {
  TAG_RESOLVE_FAILED: QUOTE_IT,
  BAD_SCALAR_START: QUOTE_IT,
  UNEXPECTED_TOKEN: `check the indentation and the brackets, and ${QUOTE_IT}`,
  BAD_DQ_ESCAPE: "a backslash inside double quotes starts an escape; use single quotes",
  MULTIPLE_DOCS: "the file must hold one document",
  MULTILINE_IMPLICIT_KEY: 'write "key: value", with an ordinary space after the colon',
};

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new ConfigError(`Cannot read ${file}: ${(error as Error).message}`);
  }
}

function toData(document: Document, at: (offset: number) => string): unknown {
  visit(document, {
    // A whole number that a double would round, such as a snapshot's id, is kept as its text.
    Scalar(_key, scalar) {
      if (/^-?\d+$/.test(scalar.source ?? "") && !Number.isSafeInteger(scalar.value)) scalar.value = scalar.source;
    },
  });
  try {
    return document.toJS();
  } catch {
    const aliases: Alias[] = [];
    visit(document, { Alias: (_key, alias) => void aliases.push(alias) });
    const culprit = aliases.find((alias) => !alias.resolve(document)) ?? aliases[0];
    throw new ConfigError(
      `${at(culprit?.range?.[0] ?? 0)}: not valid YAML: an alias has no anchor or repeats too often; ${QUOTE_IT}`,
    );
  }
}

/** Where the deepest key of `path` that the file has is written. */
function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = isSeq(node) ? node.items[step as number] : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written)) offset = written.range?.[0] ?? offset;
  }
  return offset;
}
