import { useEffect, useRef, useState } from "preact/hooks";
import { type Answer, type Progress, type Question, runQuery } from "../api/queries.ts";
import type { Failure } from "../editor/code-editor.tsx";

export interface Run {
  readonly startedAt: number;
  readonly question: Question;
  readonly state: "running" | "answered" | "failed" | "cancelled";
  readonly progress?: Progress;
  readonly answer?: Answer;
  readonly error?: Error;
}

export interface Runner {
  readonly run: Run | undefined;
  readonly failure: Failure | undefined;
  start(question: Question): void;
  cancel(): void;
}

/** One query at a time: starting another, or leaving the page, cancels the one that runs. */
export function useRun(): Runner {
  const [run, setRun] = useState<Run>();
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  return {
    run,
    failure: run?.error && { question: run.question, error: run.error },
    start(question) {
      running.current?.abort();
      running.current = new AbortController();
      const { signal } = running.current;
      const startedAt = Date.now();
      const report = (news: Omit<Run, "question" | "startedAt">): unknown =>
        signal.aborted || setRun({ question, startedAt, ...news });
      report({ state: "running" });
      runQuery(question, { signal, watch: (progress) => report({ state: "running", progress }) }).then(
        (answer) => report({ state: "answered", answer }),
        (error) => report({ state: "failed", error }),
      );
    },
    cancel() {
      running.current?.abort();
      setRun((last) => last && { ...last, state: "cancelled" });
    },
  };
}
