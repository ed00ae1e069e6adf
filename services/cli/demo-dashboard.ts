const WHERE = `FROM access_logs
| WHERE @timestamp >= ?_tstart AND @timestamp < ?_tend
| WHERE ?service IS NULL OR service == ?service`;

const BY_TIME = "time = BUCKET(@timestamp, 100, ?_tstart, ?_tend)";

const PANELS = [
  { title: "Requests", type: "number", place: [0, 0, 3, 2], query: "STATS requests = COUNT(*)" },
  {
    title: "Server errors",
    type: "number",
    unit: "%",
    place: [3, 0, 3, 2],
    query: "STATS error_rate = AVG(CASE(status_code >= 500, 100, 0))",
  },
  {
    title: "Latency, 95th percentile",
    type: "number",
    unit: "ms",
    place: [6, 0, 3, 2],
    query: "STATS p95 = ROUND(PERCENTILE(duration_ms, 95))",
  },
  { title: "Bytes sent", type: "number", unit: "bytes", place: [9, 0, 3, 2], query: "STATS sent = SUM(bytes)" },
  {
    title: "Server errors by service",
    type: "bar",
    place: [0, 2, 6, 5],
    query: `WHERE status_code >= 500\n| STATS errors = COUNT(*) BY ${BY_TIME}, service`,
  },
  {
    title: "Latency",
    type: "line",
    unit: "ms",
    place: [6, 2, 6, 5],
    query: `STATS median = MEDIAN(duration_ms), mean = AVG(duration_ms), p90 = PERCENTILE(duration_ms, 90)\n  BY ${BY_TIME}`,
  },
  {
    title: "Server errors by team",
    type: "pie",
    place: [0, 7, 3, 5],
    query:
      "WHERE status_code >= 500\n| LOOKUP JOIN services ON service\n| STATS errors = COUNT(*) BY team\n| SORT errors DESC",
  },
  {
    title: "Requests by country",
    type: "bar",
    place: [3, 7, 3, 5],
    query: "STATS requests = COUNT(*) BY country\n| SORT requests DESC",
  },
  {
    title: "Slowest requests",
    type: "table",
    place: [6, 7, 6, 5],
    query: "KEEP @timestamp, method, path, status_code, duration_ms\n| SORT duration_ms DESC",
  },
] as const;

export const DEMO_DASHBOARD = {
  title: "Access logs",
  description: "Made-up traffic in Parquet files, joined with a CSV file of teams",
  time: { from: "now-30d", to: "now" },
  variables: [
    {
      name: "service",
      label: "Service",
      query: "FROM services | KEEP service | SORT service | LIMIT 100",
      include_all: true,
    },
  ],
  panels: PANELS.map(({ place: [x, y, w, h], query, ...rest }, at) => ({
    id: at + 1,
    ...rest,
    query: `${WHERE}\n| ${query}\n| LIMIT 1000`,
    x,
    y,
    w,
    h,
  })),
};
