import type { Language } from "../completion/wanted-at.ts";

/** No ES|QL query starts like this, alone or after the shell's `\explain`. */
const SURELY_SQL = /^\s*(?:\\explain\s+)?(?:--|\(|(?:SELECT|WITH|VALUES|DESCRIBE|SHOW\s+TABLES)\b)/i;

/** Quoted text, a comment, space, or one character. A quote or comment that is still open runs to the end. */
const PIECE: Readonly<Record<Language, RegExp>> = {
  esql: /""".*?(?:"{3,5}|$)|"(?:[^"\\\n]|\\.)*"?|`[^`]*`?|(?<comment>\/\/[^\n]*|\/\*.*?(?:\*\/|$))|\s+|./gs,
  sql: /\b[eE]'(?:[^'\\]|\\.)*'?|'[^']*'?|"[^"]*"?|\$(?<tag>[a-zA-Z_]*)\$.*?(?:\$\k<tag>\$|$)|(?<comment>--[^\n]*|\/\*.*?(?:\*\/|$))|\s+|./gs,
};

export function languageOf(text: string, usual: Language): Language {
  return SURELY_SQL.test(text) ? "sql" : usual;
}

/** The first statement, less its `;`, and what follows. Nothing if it has not ended. ES|QL's `SET …;` ends none. */
export function firstStatement(text: string, usual: Language): [statement: string, rest: string] | undefined {
  const language = languageOf(text, usual);
  let start = 0;
  for (const { 0: piece, index } of text.matchAll(PIECE[language])) {
    if (piece !== ";") continue;
    const isSetting = language === "esql" && /^SET\b/i.test(onOneLine(text.slice(start, index), language));
    if (!isSetting) return [text.slice(0, index), text.slice(index + 1)];
    start = index + 1;
  }
  return undefined;
}

/** The same query without its comments and line breaks. Quoted text is untouched. */
export function onOneLine(text: string, usual: Language): string {
  let line = "";
  for (const { 0: piece, groups } of text.matchAll(PIECE[languageOf(text, usual)])) {
    if (groups?.comment === undefined && piece.trim()) line += piece;
    else if (!line.endsWith(" ")) line += " ";
  }
  return line.trim();
}
