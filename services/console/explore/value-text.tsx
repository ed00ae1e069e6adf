import type { VNode } from "preact";
import type { Cell } from "../api/queries.ts";
import { exactText } from "../ui/format.ts";

/** In quotes if it is empty or has space at an end, which could not be seen otherwise. */
export function visibleText(text: string): string {
  return text === "" || text !== text.trim() ? JSON.stringify(text) : text;
}

/** With the words that were searched for marked. */
export function Marked({ text, words }: { readonly text: string; readonly words: RegExp | undefined }): VNode {
  return (
    <>{words ? text.split(words).map((part, at) => (at % 2 === 1 ? <mark key={at}>{part}</mark> : part)) : text}</>
  );
}

/** Whether a field, such as `user.name.text`, only indexes another one's value in a second way. */
export function isRepeated(row: ReadonlyMap<string, Cell>, field: string): boolean {
  const parent = field.replace(/\.[^.]*$/, "");
  return parent !== field && row.has(parent) && exactText(row.get(parent)) === exactText(row.get(field));
}
