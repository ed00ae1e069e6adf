import { useEffect, useMemo, useState } from "preact/hooks";
import type { Dashboard } from "../../../catalog/dashboard.ts";
import type { TimeRange } from "../../../catalog/time-range.ts";
import { linkTo, remember } from "../route.ts";
import { boundsOf, rangeInLink } from "../time/time-range.ts";
import { zone } from "../time/zone.ts";
import { copyAddress } from "../ui/share.ts";
import type { Inputs } from "./inputs.ts";
import type { Refreshed } from "./use-refreshed.ts";
import { type Choices, type Resolved, resolveVariables } from "./variables.ts";

/** What the viewer has chosen. It is kept in the address, so a link shows the same. */
interface Selection {
  readonly range: TimeRange;
  readonly refreshSeconds: number;
  readonly choices: Choices;
}

export interface Viewing extends Selection {
  readonly inputs: Inputs;
  readonly variables: readonly Resolved[];
  /** About the link that opened it. */
  readonly warnings: readonly string[];
  select(changes: Partial<Selection>): void;
  refresh(): void;
  copyLink(): void;
  onLoad(variable: string, load: Refreshed): void;
}

const VARIABLE_PREFIX = "var-";
export const REFRESH_SECONDS = [0, 5, 10, 30, 60, 300, 900];

export function useViewing(dashboard: Dashboard, link: URLSearchParams): Viewing {
  const [state, setState] = useState(() => {
    const linked = rangeInLink(link);
    return {
      range: typeof linked === "object" ? linked : dashboard.time,
      warnings: typeof linked === "string" ? [linked] : [],
      refreshSeconds:
        REFRESH_SECONDS.find((seconds) => `${seconds}` === link.get("refresh")) ?? dashboard.refresh_seconds,
      choices: new Map(
        [...link].flatMap(([key, text]) =>
          key.startsWith(VARIABLE_PREFIX) ? [[key.slice(VARIABLE_PREFIX.length), text]] : [],
        ),
      ) as Choices,
      now: Date.now(),
      presses: 0,
    };
  });
  const { range, refreshSeconds, choices, now, presses, warnings } = state;
  const [loads, setLoads] = useState<ReadonlyMap<string, Refreshed>>(new Map());

  const { variables, inputs } = useMemo(() => {
    const time = { range, now, presses, bounds: boundsOf(range, now) };
    const variables = resolveVariables(dashboard.variables, choices, loads, time);
    const values = new Map(variables.map(({ variable, value }) => [variable.name, value]));
    return { variables, inputs: { ...time, values } };
  }, [state, loads, dashboard.variables, zone.value]);

  useEffect(() => {
    if (refreshSeconds === 0) return;
    const tick = (): unknown => document.hidden || setState((last) => ({ ...last, now: Date.now() }));
    const timer = setInterval(tick, refreshSeconds * 1000);
    return () => clearInterval(timer);
  }, [refreshSeconds, range, choices, presses]);

  function putInAddress(selection: Selection, isStep: boolean): void {
    const chosen = [...selection.choices].map(([variable, text]) => [VARIABLE_PREFIX + variable, text]);
    // The range comes last, so that a link that was cut short shows it.
    const parameters = { refresh: `${selection.refreshSeconds}`, ...Object.fromEntries(chosen), ...selection.range };
    remember(linkTo(["dashboards", dashboard.name], parameters), { isStep });
  }

  return {
    range,
    refreshSeconds,
    choices,
    inputs,
    variables,
    warnings,
    select(changes) {
      const next = { ...state, ...changes, now: changes.range ? Date.now() : now, warnings: [] };
      putInAddress(next, changes.refreshSeconds === undefined);
      setState(next);
    },
    refresh: () => setState({ ...state, now: Date.now(), presses: presses + 1 }),
    copyLink() {
      putInAddress(state, false);
      copyAddress();
    },
    onLoad: (variable, load) => setLoads((last) => new Map(last).set(variable, load)),
  };
}
