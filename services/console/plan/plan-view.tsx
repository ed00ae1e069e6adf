import type { VNode } from "preact";
import { explainQuery, type PlannedSource, type PlanStep, type Profile, type Question } from "../api/queries.ts";
import { Icon } from "../ui/icon.tsx";
import { Busy, Problem } from "../ui/states.tsx";
import { useLoad } from "../ui/use-action.ts";
import { SourceCard } from "./source-card.tsx";

/** The steps from the result down to the sources, and beside them what each source was asked and what it skipped. */
export function PlanView({ question, profile }: { readonly question: Question; readonly profile?: Profile }): VNode {
  const { value, error, isBusy } = useLoad((signal) => explainQuery(question, signal), [question]);
  if (error) return <Problem title="The query cannot be planned" error={error} />;
  if (isBusy || !value) return <Busy />;
  const { plan, sources } = value;
  return (
    <div class="plan">
      <div class="stack">
        <h2>Steps</h2>
        <ul class="steps">
          <Step step={plan} sources={sources} />
        </ul>
        {profile?.joins.map((sentence) => (
          <p key={sentence} class="muted">
            {sentence}
          </p>
        ))}
      </div>
      <div class="stack">
        <h2>{profile ? "What each source did" : "What each source would be asked"}</h2>
        {sources.length === 0 && <p class="muted">This query reads no source.</p>}
        {[...new Set(sources.map(({ name }) => name))].map((name) => (
          <SourceCard
            key={name}
            name={name}
            scans={sources.filter((scan) => scan.name === name)}
            profiles={profile?.sources.filter((source) => source.name === name)}
          />
        ))}
      </div>
    </div>
  );
}

function Step({ step, sources }: { readonly step: PlanStep; readonly sources: readonly PlannedSource[] }): VNode {
  const source = sources[step.source ?? -1];
  const [, verb, rest] = /^([A-Z_]+(?: JOIN| STATS)?\b)?(.*)$/s.exec(step.step) ?? [];
  return (
    <li>
      <div class={source ? "step scan" : "step"}>
        <code>
          {source && <Icon name={source.class === "dataset" ? "dataset" : "index"} />}
          <b>{verb}</b>
          {rest}
        </code>
        {step.order && <small>{step.order}</small>}
      </div>
      {step.inputs && (
        <ul class={step.inputs.length > 1 ? "branches" : "chain"}>
          {step.inputs.map((input, at) => (
            <Step key={at} step={input} sources={sources} />
          ))}
        </ul>
      )}
    </li>
  );
}
