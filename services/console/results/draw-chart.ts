import { BarChart, LineChart, PieChart } from "echarts/charts";
import { BrushComponent, GridComponent, LegendScrollComponent, TooltipComponent } from "echarts/components";
import { type EChartsCoreOption, init, use } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import { DAY } from "../../../connectors/values/dates/instant.ts";
import { instantOfCell } from "../time/clock.ts";
import { zone } from "../time/zone.ts";
import { formatCompact, withUnit } from "../ui/format.ts";
import type { ChartData } from "./chart-data.ts";
import { timeTicks } from "./time-ticks.ts";

use([
  BarChart,
  LineChart,
  PieChart,
  BrushComponent,
  GridComponent,
  LegendScrollComponent,
  TooltipComponent,
  CanvasRenderer,
]);

export interface Drawing {
  readonly type: "line" | "bar" | "pie";
  readonly data: ChartData;
  readonly unit?: string;
  /** The time picker's range, in epoch milliseconds. */
  readonly bounds?: readonly [number, number];
  readonly onZoom?: (from: number, to: number) => void;
}

export interface Canvas {
  draw(drawing: Drawing): void;
  dispose(): void;
}

type Colours = Readonly<Record<"text" | "muted" | "line" | "surface", string>>;

const PALETTE = [
  "#3b82f6",
  "#f59e0b",
  "#10b981",
  "#ef5b6b",
  "#8b6cf6",
  "#14b8d4",
  "#e879b9",
  "#84b818",
  "#b0835a",
  "#7c8aa5",
];
const TOOLTIP_LINES = 15;

export function createCanvas(element: HTMLElement): Canvas {
  const chart = init(element);
  const observer = new ResizeObserver(() => {
    // It also reports the first size, and a resize draws everything again.
    if (element.clientWidth !== chart.getWidth() || element.clientHeight !== chart.getHeight()) chart.resize();
  });
  observer.observe(element);
  let selected = {};
  chart.on("legendselectchanged", (event) => {
    selected = { ...selected, ...(event as { selected: object }).selected };
  });
  return {
    draw(drawing) {
      const style = getComputedStyle(element);
      const colour = (name: string): string => style.getPropertyValue(`--${name}`);
      const colours = {
        text: colour("text"),
        muted: colour("muted"),
        line: colour("line"),
        surface: colour("surface"),
      };
      const own = drawing.type === "pie" ? pieOption(drawing, colours) : axesOption(drawing, colours);
      chart.setOption(
        { animation: false, useUTC: true, color: PALETTE, textStyle: { fontFamily: style.fontFamily }, ...own },
        true,
      );
      if (Object.keys(selected).length > 0) chart.setOption({ legend: { selected } });
      chart.off("brushEnd");
      if (!own.brush) return;
      chart.dispatchAction({ type: "takeGlobalCursor", key: "brush", brushOption: { brushType: "lineX" } });
      chart.on("brushEnd", (event) => {
        const [from = 0, to = 0] = (event as { areas: { coordRange?: number[] }[] }).areas[0]?.coordRange ?? [];
        chart.dispatchAction({ type: "brush", areas: [] });
        if (from < to) drawing.onZoom?.(from, to);
      });
    },
    dispose() {
      observer.disconnect();
      chart.dispose();
    },
  };
}

function legend({ muted, line }: Colours, placement: object): object {
  const paging = {
    pageTextStyle: { color: muted },
    pageIconColor: muted,
    pageIconInactiveColor: line,
    pageIconSize: 10,
  };
  return {
    type: "scroll",
    icon: "circle",
    itemWidth: 9,
    itemHeight: 9,
    itemGap: 14,
    textStyle: { color: muted },
    inactiveColor: line,
    ...paging,
    ...placement,
  };
}

interface Point {
  readonly color: string;
  readonly name: string;
  readonly seriesIndex: number;
  readonly dataIndex: number;
  readonly percent?: number;
}

type TooltipLine = readonly [colour: string, name: string, value: string];

/** ECharts would read a string as HTML, so the tooltip is built of elements, with the data as their text. */
function tooltip(colours: Colours, trigger: string, content: (points: Point[]) => [string, TooltipLine[]]): object {
  const element = (tag: string, ...children: (string | Node)[]): HTMLElement => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };
  function formatter(points: Point | Point[]): HTMLElement {
    const [heading, lines] = content([points].flat());
    const rows = lines.slice(0, TOOLTIP_LINES).map(([colour, name, value]) => {
      const dot = element("i");
      dot.style.background = colour;
      return element("div", dot, element("span", name), element("b", value));
    });
    const rest = lines.length > TOOLTIP_LINES ? `and ${lines.length - TOOLTIP_LINES} more` : "";
    return element("div", element("strong", heading), ...rows, rest);
  }
  const look = {
    backgroundColor: colours.surface,
    borderColor: colours.line,
    textStyle: { color: colours.text, fontSize: 12 },
  };
  return { trigger, formatter, className: "chart-tooltip", confine: true, transitionDuration: 0, ...look };
}

function pieOption({ data: { places, series }, unit }: Drawing, colours: Colours): EChartsCoreOption {
  const slices = series.flatMap(({ name, values }) =>
    places.flatMap((place) => {
      const amount = values.get(place);
      return amount === undefined ? [] : { name: series.length > 1 ? `${place} · ${name}` : place, amount };
    }),
  );
  return {
    legend: legend(colours, { orient: "vertical", left: "66%", top: "middle" }),
    tooltip: tooltip(colours, "item", (points) => [
      "",
      points.map(({ color, name, dataIndex, percent }) => [
        color,
        name,
        `${withUnit(slices[dataIndex]?.amount ?? 0, unit)} (${percent}%)`,
      ]),
    ]),
    series: {
      type: "pie",
      right: "34%",
      radius: ["52%", "84%"],
      label: { show: false },
      itemStyle: { borderColor: colours.surface, borderWidth: 2, borderRadius: 3 },
      data: slices.map(({ name, amount }) => ({ name, value: Number(amount) })),
    },
  };
}

function axesOption({ type, data, unit, bounds, onZoom }: Drawing, colours: Colours): EChartsCoreOption {
  const { isOverTime, isBucketed, places, series, isSplit } = data;
  const axisLabel = { color: colours.muted, fontSize: 11, hideOverlap: true };
  const placeAxis = { axisLabel, axisTick: { show: false }, axisLine: { lineStyle: { color: colours.line } } };
  const amountAxis = {
    type: "value",
    splitNumber: 4,
    minInterval: series.every(({ values }) => [...values.values()].every((amount) => Number(amount) % 1 === 0)) ? 1 : 0,
    axisLabel: { ...axisLabel, formatter: (value: number) => (unit ? withUnit(value, unit) : formatCompact(value)) },
    splitLine: { lineStyle: { color: colours.line, opacity: 0.6 } },
  };
  const xAxis = isOverTime
    ? { ...placeAxis, ...timeAxis(places, bounds, axisLabel) }
    : { ...placeAxis, type: "category", data: places };
  const isSideways = type === "bar" && !isOverTime && places.length <= 12;
  const sidewaysAxis = { ...xAxis, inverse: true, axisLabel: { ...axisLabel, width: 160, overflow: "truncate" } };
  const look =
    type === "line"
      ? {
          // A value between two gaps has no line to show it.
          showSymbol: places.length < 20 || (isBucketed && series.some(({ values }) => values.size < places.length)),
          symbol: "circle",
          symbolSize: places.length < 20 ? 5 : 3,
          connectNulls: !isBucketed,
          lineStyle: { width: 1.6 },
          areaStyle: { opacity: series.length > 2 ? 0 : 0.12 },
        }
      : { barMaxWidth: 36, stack: isSplit ? "all" : undefined };
  return {
    grid: {
      left: 8,
      right: 16,
      top: 12,
      bottom: series.length > 1 ? 30 : 6,
      outerBoundsMode: "same",
      outerBoundsContain: "axisLabel",
    },
    legend: legend(colours, { show: series.length > 1, bottom: 0, left: 4 }),
    ...(isSideways ? { xAxis: amountAxis, yAxis: sidewaysAxis } : { xAxis, yAxis: amountAxis }),
    ...(isOverTime &&
      onZoom && {
        brush: { xAxisIndex: 0, outOfBrush: { colorAlpha: 1 }, brushStyle: { color: "#3b82f633", borderWidth: 0 } },
      }),
    tooltip: tooltip(colours, "axis", (points) => {
      const place = places[points[0]?.dataIndex ?? 0] ?? "";
      const lines = points.flatMap(({ color, seriesIndex }): TooltipLine[] => {
        const amount = series[seriesIndex]?.values.get(place);
        return amount === undefined ? [] : [[color, series[seriesIndex]?.name ?? "", withUnit(amount, unit)]];
      });
      return [place, lines];
    }),
    series: series.map(({ name, values }) => ({
      type,
      name,
      ...look,
      data: places.map((place) => {
        const amount = values.has(place) ? Number(values.get(place)) : null;
        return isOverTime ? [instantOfCell(place, zone.value), amount] : amount;
      }),
    })),
  };
}

function timeAxis(places: readonly string[], bounds: readonly number[] = [], axisLabel: object): object {
  // The first bucket usually starts before the picker's range does.
  const ends = [...[places[0], places.at(-1)].map((place = "") => instantOfCell(place, zone.value)), ...bounds];
  const [first, last] = [Math.min(...ends), Math.max(...ends)];
  const [min, max] = first < last ? [first, last] : [first - DAY, last + DAY];
  const ticks = timeTicks(min, max, zone.value);
  const formatter = (instant: number): string => ticks.get(instant) ?? "";
  return { type: "time", min, max, axisLabel: { ...axisLabel, customValues: [...ticks.keys()], formatter } };
}
