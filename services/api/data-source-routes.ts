import { type DataSourceDefinition, dataSourceBody } from "../../catalog/definitions.ts";
import { redactedSettings } from "../../catalog/secret-rules.ts";
import type { Sluice } from "../sluice.ts";
import { definitionRoutes, shownState } from "./definition-routes.ts";
import { jsonBody } from "./json-body.ts";
import type { Route } from "./route.ts";

const BASE = "/_query/data_source";

export function dataSourceRoutes({ catalog }: Sluice): Route[] {
  return [
    {
      method: "post",
      path: `${BASE}{/:name}/_test`,
      summary: "Tests a data source, saved or not",
      body: dataSourceBody.optional(),
      handle: ({ name, request, signal }) =>
        catalog.inspect.testDataSource(name || undefined, jsonBody(request), signal),
    },
    ...definitionRoutes(BASE, {
      kind: "data source",
      body: dataSourceBody,
      readBy: "admin",
      get: (patterns) => ({ data_sources: catalog.dataSources(patterns).map(show) }),
      put: (name, body) => catalog.edit.putDataSource(name, body),
      delete: (names) => catalog.edit.deleteDataSources(names),
      enable: (patterns, enabled) => catalog.edit.enableDataSources(patterns, enabled),
    }),
  ];
}

function show(source: DataSourceDefinition): object {
  const { name, type, description } = source;
  return { name, type, description, settings: redactedSettings(source), ...shownState(source) };
}
