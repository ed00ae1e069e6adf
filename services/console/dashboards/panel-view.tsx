import type { ComponentChildren, VNode } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import type { Panel } from "../../../catalog/dashboard.ts";
import { mentions, type Question, runQuery } from "../api/queries.ts";
import type { Drawing } from "../results/draw-chart.ts";
import { Visual } from "../results/visual.tsx";
import { usesTime } from "../time/time-range.ts";
import { exactText } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Busy, Problem } from "../ui/states.tsx";
import { useLoad } from "../ui/use-action.ts";

interface Props extends Pick<Drawing, "bounds" | "onZoom"> {
  readonly panel: Panel;
  /** Undefined while the variables are being loaded. */
  readonly parameters: Question["parameters"] | undefined;
  /** Changes with each refresh. */
  readonly now: number;
  /** Holds the panels that are loading. */
  readonly loading: Set<number>;
  readonly children: ComponentChildren;
}

/** Each panel runs its own query, so one that fails or is slow leaves the others alone. */
export function PanelView({ panel, parameters, now, loading, bounds, onZoom, children }: Props): VNode {
  const { id, title, type, language, query, unit } = panel;
  const used = parameters && exactText([...parameters].filter(([name]) => mentions(query, name)));
  const { value, error, isBusy } = useLoad(
    async (signal) => parameters && { answer: await runQuery({ language, query, parameters }, signal), bounds },
    [language, query, used, now],
  );
  const [crash, recover] = useErrorBoundary();
  useEffect(recover, [value]);
  useEffect(() => {
    if (isBusy) loading.add(id);
    return () => void loading.delete(id);
  }, [isBusy, id, loading]);

  const failure = error ?? crash;
  const warnings = value?.answer.warnings.join("\n");
  return (
    <section class="card panel" aria-label={title} aria-busy={isBusy || !parameters}>
      {(isBusy || !parameters) && <Busy />}
      <header class="panel-heading">
        <h2 title={title}>{title}</h2>
        {warnings && (
          <span class="caution" role="img" aria-label={warnings} title={warnings}>
            <Icon name="warning" />
          </span>
        )}
        <span class="actions">{children}</span>
      </header>
      {failure && <Problem error={failure} />}
      {!failure && value && (
        <Visual
          display={type}
          result={value.answer}
          language={language}
          unit={unit}
          {...(usesTime(query) && { bounds: value.bounds, onZoom })}
        />
      )}
    </section>
  );
}
