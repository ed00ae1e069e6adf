import { z } from "zod";
import type { ColumnType } from "../contract/column.ts";
import { compileDateFormat } from "../contract/dates/date-format.ts";
import { checkRules, checkSettings, flag, nonEmptyText, oneOf } from "../storage/check-settings.ts";

export interface DeclaredColumn {
  readonly type: ColumnType;
  /** The index's field. */
  readonly path: string;
  readonly format?: string;
}

export interface IndexMappings {
  /** Whether the index's other fields are columns too. */
  readonly dynamic: boolean;
  readonly properties: ReadonlyMap<string, DeclaredColumn>;
}

/** A dataset that gives indices a name, and perhaps mappings, of its own. */
export interface IndexDataset {
  readonly expressions: readonly string[];
  readonly mappings?: IndexMappings;
}

const TYPES = [
  "keyword",
  "text",
  "integer",
  "long",
  "unsigned_long",
  "double",
  "boolean",
  "date",
  "date_nanos",
  "ip",
  "version",
] as const;

const declaration = z.strictObject({
  type: oneOf(TYPES),
  path: nonEmptyText.optional(),
  format: nonEmptyText.optional(),
});
const definition = z.object({
  mappings: z
    .strictObject({ dynamic: flag.default(true), properties: z.record(z.string(), declaration).default({}) })
    .optional(),
});

export function parseIndexDataset(dataset: { resource: string; settings?: unknown; mappings?: unknown }): IndexDataset {
  checkSettings(z.strictObject({}), dataset.settings);
  const { mappings } = checkSettings(definition, { mappings: dataset.mappings });
  const expressions = dataset.resource.split(",").map((expression) => expression.trim());
  const columns = Object.entries(mappings?.properties ?? {}).map(([name, each]) => ({
    name,
    ...each,
    path: each.path ?? name,
  }));
  checkRules([
    !expressions.every(isIndexExpression) &&
      `[resource] must name indices, aliases or data streams, as in [logs-*,-logs-old], but is [${dataset.resource}]`,
    mappings?.dynamic === false &&
      columns.length === 0 &&
      "[mappings.dynamic] is false, so [mappings.properties] needs a column",
    ...columns.flatMap(({ name, type, path, format }, at) => [
      format !== undefined &&
        !type.startsWith("date") &&
        `[format] of column [${name}] needs the type date or date_nanos`,
      columns.findIndex((other) => other.path === path) < at && `field [${path}] is the path of more than one column`,
    ]),
  ]);
  for (const { format } of columns) if (format !== undefined) compileDateFormat(format);
  const properties = new Map(columns.map(({ name, ...column }) => [name, column]));
  return { expressions, mappings: mappings && { dynamic: mappings.dynamic, properties } };
}

/** Anything else would be another route, or another cluster, once it is part of a URL. */
export function isIndexExpression(expression: string): boolean {
  return /^[^_\\/?"<>|\s,#:][^\\/?"<>|\s,#:]*$/.test(expression) && !/^\.\.?$/.test(expression);
}
