import { PostgreSQL } from "@codemirror/lang-sql";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { esqlPieces } from "../../completion/esql-tokens.ts";
import type { Language } from "../api/queries.ts";

const esql: Extension = [
  EditorView.decorations.compute(["doc"], ({ doc }) =>
    Decoration.set(
      esqlPieces(doc.toString()).flatMap(({ role, start, end }) =>
        role ? Decoration.mark({ class: `token-${role}` }).range(start, end) : [],
      ),
    ),
  ),
  EditorState.languageData.of(() => [{ commentTokens: { line: "//" }, closeBrackets: { brackets: ["(", "[", '"'] } }]),
];

const sql: Extension = [
  PostgreSQL.language,
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.bool, tags.null], class: "token-command" },
      { tag: [tags.typeName, tags.standard(tags.name)], class: "token-function" },
      { tag: tags.special(tags.string), class: "token-source" },
      { tag: tags.string, class: "token-string" },
      { tag: tags.number, class: "token-number" },
      { tag: tags.comment, class: "token-comment" },
    ]),
  ),
];

export const HIGHLIGHTING: Readonly<Record<Language, Extension>> = { esql, sql };
