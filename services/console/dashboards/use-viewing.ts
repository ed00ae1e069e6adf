import { useEffect, useMemo, useState } from "preact/hooks";
import type { Dashboard } from "../../../catalog/dashboard.ts";
import type { TimeRange } from "../../../catalog/time-range.ts";
import type { Question } from "../api/queries.ts";
import { linkTo, remember } from "../route.ts";
import { boundsOf, rangeInLink, timeParameters } from "../time/time-range.ts";
import { useLoad } from "../ui/use-action.ts";
import { type Choices, type Resolved, resolveVariables, withVariables } from "./variables.tsx";

/** What the viewer has chosen. It is kept in the address, so a link shows the same. */
interface Selection {
  readonly range: TimeRange;
  readonly refreshSeconds: number;
  readonly choices: Choices;
}

/** What all panels are asked with. They share one `now`, so they agree with each other. */
interface Moment {
  readonly now: number;
  readonly bounds: readonly [number, number];
  readonly parameters: Question["parameters"];
  readonly variables: readonly Resolved[];
}

export interface Viewing extends Selection {
  readonly moment: Moment | undefined;
  /** The panels that are loading. An automatic refresh waits for them. */
  readonly loading: Set<number>;
  /** Also refreshes. */
  select(changes?: Partial<Selection>): void;
}

const VARIABLE_PREFIX = "var-";
export const REFRESH_SECONDS = [0, 5, 10, 30, 60, 300, 900];

export function useViewing({ name, time, refresh_seconds, variables }: Dashboard, link: URLSearchParams): Viewing {
  const [selection, setSelection] = useState(() => ({
    range: rangeInLink(link) ?? time,
    refreshSeconds: REFRESH_SECONDS.find((seconds) => `${seconds}` === link.get("refresh")) ?? refresh_seconds,
    choices: new Map(
      [...link].flatMap(([key, text]) =>
        key.startsWith(VARIABLE_PREFIX) ? [[key.slice(VARIABLE_PREFIX.length), text]] : [],
      ),
    ) as Choices,
    now: Date.now(),
  }));
  const { range, refreshSeconds, choices, now } = selection;
  const loading = useMemo(() => new Set<number>(), []);

  const { value: moment, isBusy } = useLoad(
    async (signal) => {
      const bounds = timeParameters(range, now);
      const resolved = await resolveVariables(variables, choices, bounds, signal);
      return { now, bounds: boundsOf(range, now), parameters: withVariables(bounds, resolved), variables: resolved };
    },
    [selection, JSON.stringify(variables)],
  );

  useEffect(() => {
    if (refreshSeconds === 0 || isBusy) return;
    const timer = setInterval(() => {
      if (!document.hidden && loading.size === 0) setSelection((last) => ({ ...last, now: Date.now() }));
    }, refreshSeconds * 1000);
    return () => clearInterval(timer);
  }, [refreshSeconds, isBusy, loading]);

  function select(changes: Partial<Selection> = {}): void {
    const next = { ...selection, ...changes, now: Date.now() };
    const chosen = [...next.choices].map(([variable, text]) => [VARIABLE_PREFIX + variable, text]);
    remember(
      linkTo(["dashboards", name], { ...next.range, refresh: `${next.refreshSeconds}`, ...Object.fromEntries(chosen) }),
    );
    setSelection(next);
  }

  return { range, refreshSeconds, choices, moment, loading, select };
}
