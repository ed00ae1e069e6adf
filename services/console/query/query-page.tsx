import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { TimeRange } from "../../../catalog/time-range.ts";
import type { Question } from "../api/queries.ts";
import { Editor, LANGUAGES } from "../editor/editor.tsx";
import { PlanView } from "../plan/plan-view.tsx";
import type { Display } from "../results/chart-data.ts";
import { DISPLAYS } from "../results/visual.tsx";
import { linkTo, remember } from "../route.ts";
import { TimePicker } from "../time/time-picker.tsx";
import { rangeInLink, timeParameters, usesTime } from "../time/time-range.ts";
import { Button, Choice } from "../ui/button.tsx";
import { copyAddress } from "../ui/share.ts";
import { stored } from "../ui/stored.ts";
import { AnswerView } from "./answer-view.tsx";
import { addToHistory, type Draft, History } from "./history.tsx";
import { RunStatus } from "./run-status.tsx";
import { Starters } from "./starters.tsx";
import { useRun } from "./use-run.ts";

interface State extends Draft {
  readonly range: TimeRange;
  readonly display?: Display;
}

const TABS = [
  ["results", "Results"],
  ["plan", "Plan"],
] as const;

/** Kept, so that a visit to the catalog loses no half-written query. */
const state = stored<State>("query", { language: "esql", query: "", range: { from: "now-24h", to: "now" } });

function change(changes: Partial<State>): void {
  state.value = { ...state.value, ...changes };
}

function question(): Question {
  const { language, query, range } = state.value;
  return { language, query, parameters: timeParameters(range, Date.now()) };
}

function putInAddress(): void {
  const { language, query, range, display } = state.value;
  remember(linkTo(["query"], { [language]: query, ...(usesTime(query) && range), ...(display && { display }) }));
}

export function QueryPage({ parameters }: { readonly parameters: URLSearchParams }): VNode {
  const { language, query, range, display } = state.value;
  const { run, failure, start, cancel } = useRun();
  const [tab, setTab] = useState<"results" | "plan">("results");
  const [explained, setExplained] = useState<Question>();
  const [showsHistory, setShowsHistory] = useState(false);
  const lastRun = useRef("");

  function execute(changes: Partial<State> = {}): void {
    change(changes);
    if (!state.value.query.trim()) return;
    // A display that was chosen for one query may not suit the next.
    if (lastRun.current && lastRun.current !== state.value.query) change({ display: undefined });
    lastRun.current = state.value.query;
    addToHistory(state.value);
    putInAddress();
    setExplained(undefined);
    start(question());
  }

  useEffect(() => {
    const [linked] = LANGUAGES.find(([name]) => parameters.has(name)) ?? [];
    const display = DISPLAYS.find(([name]) => name === parameters.get("display"))?.[0];
    if (!linked) return change({ display });
    execute({
      language: linked,
      query: parameters.get(linked) ?? "",
      range: rangeInLink(parameters) ?? range,
      display,
    });
  }, []);

  function explain(): void {
    setExplained(question());
    setTab("plan");
  }

  function copyLink(): void {
    putInAddress();
    copyAddress();
  }

  function chooseDisplay(display: Display): void {
    change({ display });
    putInAddress();
  }

  function outcome(): VNode {
    if (tab === "plan" && explained) return <PlanView question={explained} />;
    if (!run) return <Starters language={language} onChoose={(query) => execute({ query })} />;
    if (!run.answer) return <RunStatus {...run} />;
    if (tab === "plan") return <PlanView question={run.question} profile={run.answer.profile} />;
    return (
      <AnswerView
        question={run.question}
        answer={run.answer}
        display={display}
        onDisplay={chooseDisplay}
        onZoom={(range) => execute({ range })}
      />
    );
  }

  const isRunning = run?.state === "running";
  const isBlank = !query.trim();
  return (
    <div class="page query-page">
      <div class="toolbar">
        <h1>Query</h1>
        <Choice label="Language" value={language} options={LANGUAGES} onChange={(language) => change({ language })} />
        <span class="spacer" />
        <Button quiet icon="history" pressed={showsHistory} onClick={() => setShowsHistory(!showsHistory)}>
          History
        </Button>
        <Button quiet icon="link" disabled={isBlank} onClick={copyLink}>
          Copy link
        </Button>
        <TimePicker
          range={range}
          isUnused={!usesTime(query)}
          onChange={(range) => (usesTime(query) ? execute : change)({ range })}
        />
        <Button icon="plan" label="Show the plan without reading any rows" disabled={isBlank} onClick={explain}>
          Explain
        </Button>
        <Button
          primary
          icon={isRunning ? "stop" : "run"}
          disabled={isBlank && !isRunning}
          onClick={isRunning ? cancel : () => execute()}
        >
          {isRunning ? "Cancel" : "Run"}
        </Button>
      </div>
      <div class="columns">
        <div class="fill spaced">
          <Editor
            {...question()}
            takesFocus
            failure={failure}
            onChange={(query) => change({ query })}
            onRun={execute}
          />
          <section class="card fill" aria-label="Outcome">
            <div class="tabs">
              <Choice label="Outcome" value={tab} options={TABS} onChange={setTab} />
            </div>
            <div class="fill">{outcome()}</div>
          </section>
        </div>
        {showsHistory && <History onChoose={execute} />}
      </div>
    </div>
  );
}
