import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Axes } from "../../../catalog/dashboard.ts";
import type { Rows } from "../api/queries.ts";
import { exactText, withUnit } from "../ui/format.ts";
import { lazyModule } from "../ui/lazy-module.ts";
import { Busy, Empty, Problem } from "../ui/states.tsx";
import { theme } from "../ui/theme.ts";
import { chartData, type Display, isAmount, isChart } from "./chart-data.ts";
import type { Canvas, Drawing } from "./draw-chart.ts";
import type { Order } from "./sort-rows.ts";
import { Table } from "./table.tsx";

export const DISPLAYS = [
  ["table", "Table"],
  ["number", "Number"],
  ["line", "Line"],
  ["bar", "Bar"],
  ["pie", "Pie"],
] as const;

/** A page that will show a chart can load this while it waits for the rows. */
export const useChartLibrary = lazyModule(() => import("./draw-chart.ts"));

interface Props extends Pick<Drawing, "unit" | "bounds" | "onZoom"> {
  readonly display: Display;
  readonly result: Rows;
  readonly axes?: Axes;
  readonly onOrder?: (order: Order | undefined) => void;
}

/** A result as a table, as numbers or as a chart. */
export function Visual({ display, result, axes, onOrder, ...rest }: Props): VNode {
  const needsData = isChart(display);
  const data = useMemo(() => (needsData ? chartData(result, axes) : ""), [needsData, result, axes]);
  if (result.rows.length === 0) {
    return (
      <Empty icon="index" title="No rows">
        <p>Try a wider time range or a looser filter.</p>
      </Empty>
    );
  }
  if (display === "table") return <Table columns={result.columns} rows={result.rows} onOrder={onOrder} />;
  if (display === "number") return <Numbers {...result} unit={rest.unit} />;
  if (typeof data === "string") return <Unfit reason={data} />;
  if (display === "pie" && data.series.some(({ values }) => [...values.values()].some((amount) => amount < 0))) {
    return <Unfit reason="A pie cannot show negative numbers. Try bars." />;
  }
  return <Chart type={display} data={data} {...rest} />;
}

function Unfit({ reason }: { readonly reason: string }): VNode {
  return (
    <Empty icon="chart" title="These rows do not fit this display">
      <p>{reason}</p>
    </Empty>
  );
}

function Numbers({ columns, rows, unit }: Rows & { readonly unit?: string }): VNode {
  if (rows.length > 1) return <Unfit reason={`A number needs one row, and there are ${rows.length}.`} />;
  return (
    <div class="numbers">
      {rows[0]?.map((cell, at) => {
        const text = isAmount(cell) ? withUnit(cell, unit) : exactText(cell ?? "–");
        return (
          <div key={at} title={exactText(cell)}>
            <output class={isAmount(cell) ? "amount" : undefined} style={{ "--length": text.length }}>
              {text}
            </output>
            {columns.length > 1 && <small>{columns[at]?.name}</small>}
          </div>
        );
      })}
    </div>
  );
}

function Chart({ type, data, unit, bounds, onZoom }: Drawing): VNode {
  const element = useRef<HTMLDivElement>(null);
  const zoom = useRef(onZoom);
  zoom.current = onZoom;
  const [canvas, setCanvas] = useState<Canvas>();
  const { value: library, error } = useChartLibrary();

  useLayoutEffect(() => {
    const created = library?.createCanvas(element.current as HTMLElement);
    setCanvas(created);
    return () => created?.dispose();
  }, [library]);

  useLayoutEffect(() => {
    canvas?.draw({ type, data, unit, bounds, onZoom: zoom.current && ((from, to) => zoom.current?.(from, to)) });
  }, [canvas, type, data, unit, bounds, theme.value]);

  if (error) return <Problem title="The chart could not be loaded. Reload the page." error={error} />;
  const label = `${type} chart of ${data.series.map(({ name }) => name).join(", ")}`;
  return (
    <>
      {!canvas && <Busy />}
      <div class="chart" ref={element} role="img" aria-label={label} />
    </>
  );
}
