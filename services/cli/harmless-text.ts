/** Controls, and the marks that break a line or turn its direction. */
const HARMFUL = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const SHORT_FORMS: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function spelledOut(character: string): string {
  return SHORT_FORMS[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Spells control characters out, so that data can neither break a row nor drive the terminal. */
export function harmlessText(text: string): string {
  return text.replace(HARMFUL, spelledOut);
}

/** The same, but line breaks and tabs stay. */
export function harmlessLines(text: string): string {
  return text.replace(HARMFUL, (character) => ("\n\t".includes(character) ? character : spelledOut(character)));
}
