import { expect, test } from "vitest";
import { kqlName, kqlPrefix, kqlString } from "../../../services/completion/quote-name.ts";
import { wantedAt } from "../../../services/console/explore/kql-completion.ts";
import { searchedWords } from "../../../services/console/explore/searched-words.ts";
import { parseKql } from "../../../services/esql/search/parse-kql.ts";

test.each([
  ["ser", { start: 0, typed: "ser" }],
  ["a: 1 and (not ho", { start: 14, typed: "ho" }],
  ["host.name: ", { start: 11, typed: "", field: "host.name" }],
  ['"a \\"b": "x: y', { start: 9, typed: "x: y", field: 'a "b' }],
  ['a: "done"', undefined],
  ["a: 1 ", undefined],
  ["a: 1 or", undefined],
  ["a >= 5", undefined],
])("after [%s], the word to complete is %j", (before, wanted) => {
  expect(wantedAt(before)).toEqual(wanted);
});

test.each(["plain", "or", 'a "b" \\ c', "x: (y) <z>", "line\nbreak", "日本"])("KQL reads back %j", (text) => {
  const leafOf = (kql: string) => (parseKql(kql) as { should: { must: object[] }[] }).should[0].must[0];
  expect(leafOf(`${kqlName(text)}: ${kqlString(text)}`)).toEqual({ kind: "phrase", field: text, text });
  expect(leafOf(`a: ${kqlPrefix(text)}`)).toEqual({
    kind: "wildcard",
    field: "a",
    text: `${text.replace("\\", "\\\\")}*`,
  });
});

test.each([
  ["disk", "Disk full, diskette", ["Disk"]],
  ["message: disk* and not full", "Disk full, diskette", ["Disk", "diskette"]],
  ['"a (b" or other: c', "a (b c", ["a (b"]],
  ["message: (", "(", []],
])("the search [%s] marks in [%s] the words %j", (kql, text, marked) => {
  const words = searchedWords(kql)("message");
  expect(words ? text.split(words).filter((_, at) => at % 2 === 1) : []).toEqual(marked);
});
