import type { VNode } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { rangeProblem, type TimeRange } from "../../../catalog/time-range.ts";
import { Button } from "../ui/button.tsx";
import { TextField } from "../ui/fields.tsx";
import { Icon } from "../ui/icon.tsx";
import { offsetsLabel } from "./clock.ts";
import { boundsOf, describeRange, PRESETS, rangeBetween, shownEnd, typedEnd, zoomedOut } from "./time-range.ts";
import { zone } from "./zone.ts";

interface Props {
  readonly range: TimeRange;
  readonly onChange: (range: TimeRange) => void;
  /** No query on the page has `?_tstart` or `?_tend`. */
  readonly isUnused: boolean;
}

export function TimePicker({ range, onChange, isUnused }: Props): VNode {
  const id = useId();
  const popover = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useState(range);
  const typed = { from: typedEnd(draft.from), to: typedEnd(draft.to) };
  const problem = rangeProblem(typed, Date.now(), zone.value);

  function choose(chosen: TimeRange): void {
    popover.current?.hidePopover();
    onChange(chosen);
  }

  function prepare({ currentTarget }: MouseEvent): void {
    const { bottom, right } = (currentTarget as HTMLElement).getBoundingClientRect();
    popover.current?.style.setProperty("inset", `${bottom + 6}px auto auto ${Math.max(8, right - 420)}px`);
    setDraft({ from: shownEnd(range.from), to: shownEnd(range.to) });
  }

  return (
    <div class="joined">
      <button type="button" class="button" popovertarget={id} onClick={prepare} title="Time range">
        <Icon name="clock" /> <span class={isUnused ? "muted" : undefined}>{describeRange(range)}</span>
        <small>{isUnused ? "not used" : offsetsLabel(boundsOf(range, Date.now()), zone.value)}</small>
      </button>
      <form
        id={id}
        ref={popover}
        popover="auto"
        class="time-picker"
        aria-label="Time range"
        onSubmit={(event) => {
          event.preventDefault();
          if (!problem) choose(typed);
        }}
      >
        <div class="presets">
          {PRESETS.map(([from, to, label]) => (
            <Button
              key={from}
              quiet
              pressed={range.from === from && range.to === to}
              onClick={() => choose({ from, to })}
            >
              {label}
            </Button>
          ))}
        </div>
        <div class="stack">
          <TextField label="From" value={draft.from} onChange={(from) => setDraft({ ...draft, from })} />
          <TextField label="To" value={draft.to} onChange={(to) => setDraft({ ...draft, to })} />
          <Button primary submit disabled={problem !== undefined}>
            Apply
          </Button>
          <Button
            label="Turns now and now-1h into the times that they stand for, so that a link shows the same later"
            disabled={problem !== undefined || !`${draft.from}${draft.to}`.includes("now")}
            onClick={() => choose(rangeBetween(...boundsOf(typed, Date.now())))}
          >
            Fix these times
          </Button>
          {problem ? (
            <small class="bad">{problem}</small>
          ) : (
            <small>
              Times are in {zone.value}. A query takes the range as <code>?_tstart</code> and <code>?_tend</code>, or in
              SQL with <code>$</code> for <code>?</code>.
            </small>
          )}
        </div>
      </form>
      <Button icon="zoom_out" label="Zoom out" onClick={() => onChange(zoomedOut(range, Date.now()))} />
    </div>
  );
}
