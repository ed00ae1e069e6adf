/** Words that need backticks to be a name in an expression. */
export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  "AND ASC BY DESC FALSE FIRST IN IS LAST LIKE NOT NULL NULLS ON OR RLIKE TRUE WHERE WITH".split(" "),
);

export const SOURCE_COMMANDS = ["FROM", "ROW", "SHOW"] as const;

/** The first word of each command that may follow a pipe. */
export const PROCESSING_COMMANDS = [
  "DEDUP",
  "DISSECT",
  "DROP",
  "EVAL",
  "FORK",
  "FUSE",
  "GROK",
  "INLINE",
  "INLINESTATS",
  "INNER",
  "KEEP",
  "LEFT",
  "LIMIT",
  "LOOKUP",
  "MV_EXPAND",
  "RENAME",
  "SAMPLE",
  "SORT",
  "STATS",
  "URI_PARTS",
  "WHERE",
] as const;

export type ProcessingCommandName = (typeof PROCESSING_COMMANDS)[number];

/** Elastic has these. They parse, so that the refusal can name them. */
export const UNSUPPORTED_SOURCE_COMMANDS: readonly string[] = ["EXPLAIN", "EXTERNAL", "PROMQL", "TS"];

export const UNSUPPORTED_PROCESSING_COMMANDS: readonly string[] = [
  "CHANGE_POINT",
  "COMPLETION",
  "ENRICH",
  "HIGHLIGHT",
  "IP_LOCATION",
  "METRICS_INFO",
  "MMR",
  "REGISTERED_DOMAIN",
  "RERANK",
  "TS_COLLAPSE",
  "TS_INFO",
  "USER_AGENT",
];

export function isProcessingCommand(word: string): word is ProcessingCommandName {
  return (PROCESSING_COMMANDS as readonly string[]).includes(word);
}
