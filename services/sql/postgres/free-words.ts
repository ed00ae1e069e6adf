import { SluiceError } from "../../../connectors/contract/errors.ts";
import type { Compilation } from "../compilation.ts";
import { parseStatement } from "../syntax/parse.ts";
import { is, type Token, tokensOf } from "../syntax/tokens.ts";
import { descendants, type Node } from "../syntax/tree.ts";

const WORDS =
  `anti asof at by columns describe generated glob lambda map pivot pivot_longer pivot_wider positional qualify
  semi show struct summarize try_cast unpack unpivot`.split(/\s+/);
const TAKES_ARGUMENTS = /^(?:at|columns|map|(?:un)?pivot|struct|try_cast|unpack)$/;
/** A letter that no name is likely to have, in two bytes. */
const FIRST_MARK = 0x7ca;

/** Quotes would move every later offset, so each word has a stand-in of as many bytes. */
const STAND_INS = new Map(WORDS.map((word, at) => [word, String.fromCodePoint(FIRST_MARK + at) + word.slice(2)]));
const WORDS_BY_STAND_IN = new Map([...STAND_INS].map(([word, standIn]) => [standIn, word]));

/**
 * DuckDB reserves words that are plain names in PostgreSQL, and that tools therefore do not quote, such as `at`. A
 * statement that does not parse is read again with them as names.
 */
export async function parseWithFreeWords(compilation: Compilation, spelled: string): Promise<Node> {
  try {
    return await parseStatement(compilation, spelled);
  } catch (error) {
    const masked = error instanceof SluiceError ? withStandIns(spelled) : spelled;
    if (masked === spelled) throw error;
    const root = await parseStatement(compilation, masked).catch((second: Error) => {
      throw [...WORDS_BY_STAND_IN.keys()].some((standIn) => second.message.includes(standIn)) ? error : second;
    });
    for (const node of descendants(root) as Record<string, unknown>[])
      for (const [key, value] of Object.entries(node))
        node[key] = Array.isArray(value) ? value.map(restored) : restored(value);
    return root;
  }
}

function restored(value: unknown): unknown {
  return WORDS_BY_STAND_IN.get(value as string) ?? value;
}

function withStandIns(spelled: string): string {
  const tokens = tokensOf(spelled);
  if (tokens.some(({ value }) => WORDS_BY_STAND_IN.has(value))) return spelled;
  let [masked, done] = ["", 0];
  for (const [at, token] of tokens.entries()) {
    const standIn =
      token.kind === "word" && !isKeyword(token, tokens[at - 1], tokens[at + 1]) && STAND_INS.get(token.value);
    if (!standIn) continue;
    masked += spelled.slice(done, token.start) + standIn;
    done = token.end;
  }
  return masked + spelled.slice(done);
}

function isKeyword({ value }: Token, previous: Token | undefined, next: Token | undefined): boolean {
  if (value === "by") return is(previous, "group", "order", "partition");
  return (is(next, "(") && TAKES_ARGUMENTS.test(value)) || (value === "at" && is(next, "time"));
}
