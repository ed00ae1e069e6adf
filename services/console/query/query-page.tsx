import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { TimeRange } from "../../../catalog/time-range.ts";
import { explainQuery, type Question } from "../api/queries.ts";
import { Editor, LANGUAGES } from "../editor/editor.tsx";
import { PlanView } from "../plan/plan-view.tsx";
import { remember } from "../route.ts";
import { TimePicker } from "../time/time-picker.tsx";
import { usesTime } from "../time/time-range.ts";
import { zone } from "../time/zone.ts";
import { Button, Choice } from "../ui/button.tsx";
import { copyAddress } from "../ui/share.ts";
import { Empty, Warnings } from "../ui/states.tsx";
import { useLoad } from "../ui/use-action.ts";
import { AnswerView, type Look } from "./answer-view.tsx";
import { changeDraft, currentDraft, linkOf, type QueryState, questionOf, replaceDraft, stateInLink } from "./draft.ts";
import { addToHistory, History } from "./history.tsx";
import { RunStatus } from "./run-status.tsx";
import { firstRowsQuery, Starters } from "./starters.tsx";
import { useRun } from "./use-run.ts";

const TABS = [
  ["results", "Results"],
  ["plan", "Plan"],
] as const;

/** A reload or Back runs a query again only if it was answered in this many milliseconds. */
const QUICK = 2000;

export function QueryPage({ parameters }: { readonly parameters: URLSearchParams }): VNode {
  const draft = currentDraft();
  const { language, query, range } = draft;
  const { run, failure, start, cancel } = useRun();
  /** The one whose outcome is shown. The editor may have moved on. */
  const [shown, setShown] = useState<QueryState>();
  const [linkWarnings, setLinkWarnings] = useState<readonly string[]>([]);
  const [tab, setTab] = useState<"results" | "plan">("results");
  const [explained, setExplained] = useState<Question>();
  const [showsHistory, setShowsHistory] = useState(false);

  const planned = tab === "plan" ? (explained ?? (run?.answer && run.question)) : undefined;
  const plan = useLoad(async (signal) => planned && explainQuery(planned, signal), [planned, zone.value]);

  useLayoutEffect(() => {
    const linked = stateInLink(parameters);
    if (!linked) return;
    const { state, warnings } = linked;
    const note: { readonly isQuick?: boolean } | null = history.state;
    if (note && draft.isTyped) changeDraft({ range: state.range });
    else replaceDraft(state);
    if (!note || note.isQuick) ask(state);
    else setShown(state);
    setLinkWarnings(warnings);
  }, []);

  const isQuick = (run?.answer?.milliseconds ?? Infinity) < QUICK;
  useLayoutEffect(() => shown && remember(linkOf(shown), { note: { isQuick } }), [shown, isQuick]);

  // What is shown must not stay in a zone that is no longer named anywhere on the page.
  useLayoutEffect(() => {
    if (shown && (run?.answer || run?.state === "running")) ask(shown);
  }, [zone.value]);

  function ask(state: QueryState): void {
    if (!state.query.trim()) return;
    addToHistory(state);
    setShown(state);
    setExplained(undefined);
    setLinkWarnings([]);
    start(questionOf(state));
  }

  function execute(changes: Partial<QueryState> = {}): void {
    replaceDraft(changes);
    // A look that was chosen for one query may not suit the next.
    const { display, axes } = shown?.query === currentDraft().query ? shown : ({} as Look);
    ask({ ...currentDraft(), display, axes });
  }

  /** It is the query that was shown that runs again, and never a half-written one. */
  function moveTo(range: TimeRange): void {
    changeDraft({ range });
    if (!shown || !usesTime(shown.query)) return;
    remember(linkOf({ ...shown, range }), { isStep: true, note: {} });
    ask({ ...shown, range });
  }

  function explain(): void {
    setExplained(questionOf(draft));
    setTab("plan");
  }

  function copyLink(): void {
    if (shown?.query !== query) remember(linkOf({ language, query, range }), { note: {} });
    copyAddress();
  }

  function outcome(): VNode {
    if (planned) return <PlanView plan={plan} profile={explained ? undefined : run?.answer?.profile} />;
    if (!shown) {
      return (
        <Starters
          title="Write a query, or start from a table"
          onChoose={(table) => execute({ query: firstRowsQuery(language, table) })}
        >
          <p>
            <kbd>Ctrl</kbd> <kbd>Enter</kbd> runs it, and <kbd>Tab</kbd> takes a completion.
          </p>
        </Starters>
      );
    }
    if (!run) {
      return (
        <Empty icon="run" title="This query was not run again">
          <p>It was slow, or did not finish. Press Run when you want it.</p>
        </Empty>
      );
    }
    if (!run.answer) return <RunStatus {...run} />;
    return (
      <AnswerView
        question={run.question}
        answer={run.answer}
        range={shown.range}
        display={shown.display}
        axes={shown.axes}
        onLook={(look) => setShown({ ...shown, ...look })}
        onZoom={moveTo}
      />
    );
  }

  const isRunning = run?.state === "running";
  const isBlank = !query.trim();
  return (
    <div class="page query-page">
      <div class="toolbar">
        <h1>Query</h1>
        <Choice
          label="Language"
          value={language}
          options={LANGUAGES}
          onChange={(language) => changeDraft({ language })}
        />
        <span class="spacer" />
        <Button quiet icon="history" pressed={showsHistory} onClick={() => setShowsHistory(!showsHistory)}>
          History
        </Button>
        <Button quiet icon="link" disabled={isBlank} onClick={copyLink}>
          Copy link
        </Button>
        <TimePicker range={range} isUnused={!usesTime(query)} onChange={moveTo} />
        <Button icon="plan" label="Show the plan without reading any rows" disabled={isBlank} onClick={explain}>
          Explain
        </Button>
        <Button
          primary
          icon={isRunning ? "stop" : "run"}
          disabled={isBlank && !isRunning}
          // The second click of a double one would land on Cancel.
          onClick={({ detail }) => detail < 2 && (isRunning ? cancel() : execute())}
        >
          {isRunning ? "Cancel" : "Run"}
        </Button>
      </div>
      <Warnings warnings={linkWarnings} />
      <div class="columns">
        <div class="fill spaced">
          <Editor
            {...questionOf(draft)}
            takesFocus
            failure={explained && plan.error ? { question: explained, error: plan.error } : failure}
            onChange={(text) => text !== currentDraft().query && changeDraft({ query: text, isTyped: true })}
            onRun={execute}
          />
          <section class="card fill outcome" aria-label="Outcome">
            <div class="tabs">
              <Choice label="Outcome" value={tab} options={TABS} onChange={setTab} />
            </div>
            <div class="fill">{outcome()}</div>
          </section>
        </div>
        {showsHistory && <History onChoose={({ range: own = range, ...asked }) => execute({ ...asked, range: own })} />}
      </div>
    </div>
  );
}
