import { viewBody } from "../../catalog/definitions.ts";
import { parseView } from "../esql/analysis/views.ts";
import type { Sluice } from "../sluice.ts";
import { visibleCatalog } from "./access/visible-catalog.ts";
import { definitionRoutes } from "./definition-routes.ts";
import type { Route } from "./route.ts";

export function viewRoutes({ catalog }: Sluice): Route[] {
  return definitionRoutes("/_query/view", {
    kind: "view",
    body: viewBody,
    readBy: "reader",
    get: (patterns, caller) => ({ views: visibleCatalog(catalog, caller).views(patterns) }),
    put: (name, body) => catalog.edit.putView(name, body, parseView),
    delete: (names) => catalog.edit.deleteViews(names),
  });
}
