import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, linter, setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Language, Question } from "../api/queries.ts";
import { completionSource } from "./completion.ts";
import { completionKeys } from "./completion-keys.ts";
import { HIGHLIGHTING } from "./highlighting.ts";
import { syntaxErrorOf, underlinesOf } from "./problems.ts";

/** The server's refusal, which is underlined while the text and the language are the ones refused. */
export interface Failure {
  readonly question: Question;
  readonly error: Error;
}

export interface EditorProps extends Question {
  readonly onChange: (query: string) => void;
  readonly onRun: () => void;
  readonly failure: Failure | undefined;
  readonly takesFocus?: boolean;
}

const EXAMPLES: Readonly<Record<Language, string>> = {
  esql: "FROM logs | WHERE status >= 500 | STATS errors = COUNT(*) BY service",
  sql: "SELECT service, COUNT(*) AS errors FROM logs WHERE status >= 500 GROUP BY service",
};

// The editor writes a style sheet of its own, which the content security policy admits only with this.
const STYLE_NONCE = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";

export function CodeEditor(props: EditorProps): VNode {
  const { language, query, failure, takesFocus } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const created = createView(parent.current as HTMLElement, language, () => latest.current);
    view.current = created;
    if (takesFocus) created.focus();
    return () => created.destroy();
  }, [language, takesFocus]);

  useLayoutEffect(() => {
    const { state, dispatch } = view.current as EditorView;
    if (state.doc.toString() !== query) dispatch({ changes: { from: 0, to: state.doc.length, insert: query } });
  }, [query]);

  useLayoutEffect(() => {
    const { state, dispatch } = view.current as EditorView;
    if (failure?.error) dispatch(setDiagnostics(state, diagnose(state.doc.toString(), latest.current)));
  }, [failure?.error]);

  return <div class="editor" ref={parent} />;
}

function diagnose(text: string, { language, parameters, failure }: EditorProps): Diagnostic[] {
  const refusal =
    failure?.question.query === text && failure.question.language === language ? failure.error : undefined;
  const error = refusal ?? (language === "esql" ? syntaxErrorOf(text, parameters) : undefined);
  return underlinesOf(error).map((underline) => ({ ...underline, severity: "error" }));
}

function createView(parent: HTMLElement, language: Language, props: () => EditorProps): EditorView {
  const run = (): boolean => {
    props().onRun();
    return true;
  };
  const view = new EditorView({
    parent,
    doc: props().query,
    extensions: [
      EditorView.cspNonce.of(STYLE_NONCE),
      EditorView.contentAttributes.of({ "aria-label": "Query" }),
      EditorView.lineWrapping,
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && props().onChange(state.doc.toString())),
      completionKeys(),
      keymap.of([{ key: "Mod-Enter", run }, ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
      lineNumbers(),
      history(),
      closeBrackets(),
      bracketMatching(),
      placeholder(EXAMPLES[language]),
      HIGHLIGHTING[language],
      autocompletion({
        override: [completionSource(language, () => props().parameters)],
        icons: false,
        defaultKeymap: false,
      }),
      linter(({ state }) => diagnose(state.doc.toString(), props())),
    ],
  });
  view.dispatch({ selection: { anchor: view.state.doc.length } });
  return view;
}
