import type { Signal } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { TimeRange } from "../../../catalog/time-range.ts";
import { SluiceError } from "../../../connectors/contract/errors.ts";
import type { Column } from "../api/queries.ts";
import { Visual } from "../results/visual.tsx";
import { rangeBetween } from "../time/time-range.ts";
import { Button } from "../ui/button.tsx";
import { counted, exactText, formatMoment, formatNumber } from "../ui/format.ts";
import { Busy, Empty, Problem, Warnings } from "../ui/states.tsx";
import { useAction, useLoad } from "../ui/use-action.ts";
import { type Exploring, type Fields, fieldsOfRows, warningsWithoutPlaces } from "./exploring.ts";
import { FieldList } from "./field-list.tsx";
import { RowDialog } from "./row-dialog.tsx";
import { RowTable } from "./row-table.tsx";
import type { Sort } from "./search.ts";

const FIRST_ROWS = 100;
const DAY = 86_400_000;

interface Props {
  readonly exploring: Exploring;
  readonly bounds: readonly [number, number];
  /** Gets the fields that the loaded rows fill. */
  readonly filled: Signal<ReadonlySet<string>>;
  readonly onRange: (range: TimeRange) => void;
}

/** The fields, the histogram and the rows. The last two load side by side, and neither waits for the other. */
export function Findings({ exploring, bounds, filled, onRange }: Props): VNode {
  const { search, queries, ask, isFresh } = exploring;
  const histogramQuery = queries.histogram();
  const [more, setMore] = useState({ of: "", limit: FIRST_ROWS });
  const limit = more.of === histogramQuery ? more.limit : FIRST_ROWS;
  const [opened, setOpened] = useState<Fields>();

  const histogram = useLoad(
    async (signal) => ({ answer: await ask(histogramQuery, { signal, isFresh }), bounds }),
    [histogramQuery, ask],
  );
  const newest = useLoad(
    (signal) => ask(queries.rows(limit), { signal, isFresh, dropsNullColumns: true }),
    [queries.rows(limit), ask],
  );
  const rows = useMemo(() => (newest.value ? fieldsOfRows(newest.value) : []), [newest.value]);
  useLayoutEffect(() => {
    filled.value = new Set(newest.value?.columns.map(({ name }) => name));
  }, [newest.value]);
  const counts = histogram.isBusy ? undefined : histogram.value?.answer;
  const total = counts?.rows.reduce((sum, [count]) => sum + Number(count), 0);
  const error = newest.error ?? histogram.error;
  const isGrowing = limit > FIRST_ROWS;
  return (
    <div class="columns">
      <FieldList exploring={exploring} rows={newest.value && rows} />
      <section class="card fill findings" aria-label="Findings" aria-busy={newest.isBusy || histogram.isBusy}>
        {(newest.isBusy || histogram.isBusy) && <Busy />}
        <div class="bar">
          <strong role="status">{total === undefined ? !error && "Counting…" : counted(total, "row")}</strong>
          {counts && <span class="muted">as of {formatMoment(counts.asOf)}</span>}
          <span class="spacer" />
          {rows.length < (total ?? 0) && rows.length > 0 && (
            <span class="muted">The {whichRows(search.sort, queries.time, formatNumber(rows.length))} are shown</span>
          )}
          {!newest.isBusy && rows.length === limit && rows.length !== total && (
            <Button onClick={() => setMore({ of: histogramQuery, limit: limit * 2 })}>Show more rows</Button>
          )}
        </div>
        {error && <Problem title="The search failed" error={withoutPlaces(error)} />}
        <Warnings warnings={warningsWithoutPlaces(newest.value, counts)} />
        {queries.time && histogram.value && histogram.value.answer.rows.length > 0 && (
          <div class={histogram.isBusy ? "histogram outdated" : "histogram"}>
            <Visual
              display="bar"
              result={histogram.value.answer}
              bounds={histogram.value.bounds}
              onZoom={(from, to) => onRange(rangeBetween(from, to))}
            />
          </div>
        )}
        {rows.length > 0 && (
          <div class={newest.isBusy && !isGrowing ? "fill outdated" : "fill"}>
            <RowTable exploring={exploring} rows={rows} onOpen={setOpened} />
          </div>
        )}
        {!newest.isBusy && newest.value?.rows.length === 0 && <NothingFound exploring={exploring} onRange={onRange} />}
      </section>
      {opened && <RowDialog exploring={exploring} rows={rows} row={opened} onOpen={setOpened} />}
    </div>
  );
}

function whichRows(sort: Sort | undefined, time: Column | undefined, count: string): string {
  if (!sort) return `${time ? "newest" : "first"} ${count}`;
  if (sort.field === time?.name) return `${sort.isDescending ? "newest" : "oldest"} ${count}`;
  return `${count} with the ${sort.isDescending ? "highest" : "lowest"} ${sort.field}`;
}

/** Lines and columns are those of a query that the user does not see. */
function withoutPlaces(error: Error): Error {
  const problems = error instanceof SluiceError ? error.problems : [];
  return problems.length > 0 ? new Error(problems.map(({ message }) => message).join("\n")) : error;
}

function NothingFound({ exploring: { queries, ask }, onRange }: Pick<Props, "exploring" | "onRange">): VNode {
  const { time } = queries;
  const seek = useAction(async () => {
    const latest = time && (await ask(queries.latest(time))).rows[0]?.[0];
    if (!latest) throw new Error("No row matches at any time.");
    const instant = Date.parse(exactText([latest].flat().at(-1)));
    onRange(rangeBetween(instant - DAY, instant + 1000));
  });
  return (
    <Empty icon="index" title={time ? "No rows in this time range" : "No rows"}>
      {time && (
        <Button disabled={seek.isBusy} onClick={() => seek.start()}>
          Go to the newest that match
        </Button>
      )}
      {seek.error && <p role="alert">{seek.error.message}</p>}
    </Empty>
  );
}
