import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Column } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { exactText } from "../ui/format.ts";
import { Busy, Problem, Warnings } from "../ui/states.tsx";
import { useLoad } from "../ui/use-action.ts";
import { type Exploring, type Fields, fieldsOfRows, warningsWithoutPlaces } from "./exploring.ts";
import { RowTable } from "./row-table.tsx";

const FIRST_ROWS = 10;

interface Props {
  readonly exploring: Exploring;
  readonly row: Fields;
  readonly time: Column;
  readonly onOpen: (row: Fields) => void;
}

export function RowsAround({ exploring, row, time, onOpen }: Props): VNode {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const { value, error, isBusy } = useLoad(
    async (signal) => {
      const instant = exactText([row.get(time.name)].flat()[0]);
      const answers = await Promise.all(
        exploring.queries
          .around(time, instant, limit)
          .map((query) => exploring.ask(query, { signal, dropsNullColumns: true })),
      );
      const [after = [], upTo = []] = answers.map(fieldsOfRows);
      // Among many rows of one instant it may not have come again.
      const own = upTo.findIndex((other) => exactText([...other]) === exactText([...row]));
      return {
        rows: [...after.toReversed(), row, ...upTo.filter((_, at) => at !== own)],
        marked: after.length,
        hasMore: after.length === limit || upTo.length > limit,
        warnings: warningsWithoutPlaces(...answers),
      };
    },
    [row, limit],
  );
  return (
    <>
      <div class="row">
        <small>
          These are its neighbours in time in {exploring.search.source}, whatever the search and the filters say.
        </small>
        <span class="spacer" />
        {value?.hasMore && (
          <Button disabled={isBusy} onClick={() => setLimit(limit * 3)}>
            More on both sides
          </Button>
        )}
      </div>
      <Warnings warnings={value?.warnings ?? []} />
      <div class="card preview tall">
        {isBusy && <Busy />}
        {error && <Problem error={error} />}
        {value && <RowTable exploring={exploring} rows={value.rows} marked={value.marked} onOpen={onOpen} />}
      </div>
    </>
  );
}
