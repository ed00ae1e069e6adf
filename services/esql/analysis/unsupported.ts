const TIME_SERIES = "it works on Elasticsearch's time-series indices. Use FROM and STATS … BY BUCKET(@timestamp, …)";
const INFERENCE = "it needs an Elasticsearch inference endpoint";
const SPATIAL = "it has no spatial types. Spatial fields are read as JSON text";
const HISTOGRAM = "it has no histogram types";
const RANGE = "it has no range types. Compare with the two bounds instead";

const COMMAND_REASONS = new Map([
  ...["TS", "PROMQL", "METRICS_INFO", "TS_INFO", "TS_COLLAPSE"].map((name) => [name, TIME_SERIES] as const),
  ...["COMPLETION", "RERANK"].map((name) => [name, INFERENCE] as const),
  ["ENRICH", "it has no enrich policies. LOOKUP JOIN works against any index or dataset"],
  ["LOOKUP", "it takes no inline tables. Use LOOKUP JOIN"],
  ["EXTERNAL", "files are read through datasets. Register one with PUT /_query/dataset/NAME"],
  ["EXPLAIN", "plans have their own route. Send the query to POST /_query/explain"],
  ["CHANGE_POINT", "it needs Elasticsearch's machine learning"],
  ["USER_AGENT", "it has no table of user agents. GROK or DISSECT can pick one apart"],
  ["REGISTERED_DOMAIN", "it has no list of public suffixes. URI_PARTS gives the domain"],
  ["IP_LOCATION", "it has no geo-IP database. LOOKUP JOIN can match address ranges in a dataset"],
]);

const FUNCTION_REASONS: readonly (readonly [RegExp, string])[] = [
  [/_OVER_TIME$|^(I?RATE|INCREASE|I?DELTA|DERIV|TSTEP|WITHOUT|TO_COUNTER|TO_GAUGE)$/, TIME_SERIES],
  [/^ST_|^TO_(GEO|CARTESIAN)/, SPATIAL],
  [/^TO_(AGGREGATE_METRIC_DOUBLE|AGGREGATEMETRICDOUBLE|EXPONENTIAL_HISTOGRAM|TDIGEST)$/, HISTOGRAM],
  [/^RANGE_(MIN|MAX|CONTAINS|WITHIN|INTERSECTS)$|^TO_(DATE_|DOUBLE_)?RANGE$/, RANGE],
  [/^FIELD_EXTRACT$/, "flattened fields are read as JSON text. Use JSON_EXTRACT"],
  [/^((TEXT_)?EMBEDDING|CHUNK|TOP_SNIPPETS)$/, INFERENCE],
  [/^CATEGORIZE$/, "it needs Elasticsearch's machine learning. Group by the parts that GROK or DISSECT extract"],
];

export function unsupportedCommand(name: string): string {
  const reason = COMMAND_REASONS.get(name);
  return `Sluice does not support the command [${name}]${reason ? `: ${reason}` : ""}`;
}

/** Undefined for a name that Elastic does not have either. */
export function unsupportedFunction(name: string): string | undefined {
  const reason = FUNCTION_REASONS.find(([names]) => names.test(name))?.[1];
  return reason && `Sluice does not support the function [${name}]: ${reason}`;
}

export function unsupportedType(name: string): string | undefined {
  return /^(geo|cartesian)/.test(name) ? `Sluice does not support the type [${name}]: ${SPATIAL}` : undefined;
}
