import { dashboardBody } from "../../catalog/dashboard.ts";
import type { Sluice } from "../sluice.ts";
import { ACKNOWLEDGED } from "./definition-routes.ts";
import { jsonBody } from "./json-body.ts";
import type { Route } from "./route.ts";

const BASE = "/_dashboard";

export function dashboardRoutes({ catalog }: Sluice): Route[] {
  return [
    {
      method: "get",
      path: `${BASE}{/:name}`,
      summary: "Reads dashboards",
      handle: ({ name, names }) => ({ dashboards: catalog.dashboards(name ? names : ["*"]) }),
    },
    {
      method: "put",
      summary: "Saves a dashboard",
      body: dashboardBody,
      path: `${BASE}/:name`,
      handle: async ({ name, request }) => ({
        ...ACKNOWLEDGED,
        version: await catalog.putDashboard(name, jsonBody(request)),
      }),
    },
    {
      method: "delete",
      summary: "Deletes dashboards",
      path: `${BASE}/:name`,
      handle: ({ names }) => catalog.deleteDashboards(names).then(() => ACKNOWLEDGED),
    },
  ];
}
