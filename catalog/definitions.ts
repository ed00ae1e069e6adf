import { z } from "zod";
import { checkBody, fields, objectField, textField } from "./check-body.ts";
import type { Dashboard } from "./dashboard.ts";

export type Fields = Readonly<Record<string, unknown>>;

const description = textField.max(1000, "must not be longer than 1000 characters");

/** A field that is null is one left out. */
function optional<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return schema
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();
}

export const dataSourceBody = fields({
  type: textField,
  description: optional(description),
  settings: optional(objectField),
});

export const datasetBody = fields({
  data_source: textField,
  resource: textField,
  description: optional(description),
  settings: optional(objectField),
  mappings: optional(objectField),
});

export const viewBody = fields({
  query: textField.max(10_000, "must not be longer than 10000 characters"),
  description: optional(description),
});

export function checkViewBody(body: unknown): z.output<typeof viewBody> {
  return checkBody(viewBody, body, "view");
}

export type DataSourceBody = z.output<typeof dataSourceBody>;
export type DatasetBody = z.output<typeof datasetBody>;

export function checkDataSourceBody(body: unknown): DataSourceBody {
  return checkBody(dataSourceBody, body, "data_source");
}

export function checkDatasetBody(body: unknown): DatasetBody {
  return checkBody(datasetBody, body, "dataset");
}

const state = { name: z.string(), enabled: z.boolean() };

export const dataSourceDefinition = dataSourceBody.extend({
  ...state,
  /** Holds no secret. */
  settings: objectField,
  /** Encrypted, unless the definition comes from the configuration file. */
  secrets: z.record(z.string(), z.string()),
});

export const datasetDefinition = datasetBody.extend(state);

export const viewDefinition = viewBody.extend({ name: z.string() });

export type ViewDefinition = Readonly<z.output<typeof viewDefinition>>;

interface Origin {
  /** Where in the configuration it is defined. Such a definition is never stored, and the API cannot change it. */
  readonly origin?: string;
}

export type DataSourceDefinition = Readonly<z.output<typeof dataSourceDefinition>> & Origin;
export type DatasetDefinition = Readonly<z.output<typeof datasetDefinition>> & Origin;

/** The whole catalog at one moment. A change makes a new one. */
export interface Definitions {
  readonly dataSources: ReadonlyMap<string, DataSourceDefinition>;
  readonly datasets: ReadonlyMap<string, DatasetDefinition>;
  readonly views: ReadonlyMap<string, ViewDefinition>;
  readonly dashboards: ReadonlyMap<string, Dashboard>;
}

export function byName<T extends { readonly name: string }>(definitions: Iterable<T>): Map<string, T> {
  return new Map([...definitions].map((definition) => [definition.name, definition]));
}
