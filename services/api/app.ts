import express, { type Express } from "express";
import type { Logger } from "pino";
import { Observer } from "../runtime/observability/observer.ts";
import { QueryRunner } from "../runtime/running/query-runner.ts";
import type { Sluice } from "../sluice.ts";
import { identifyCaller, requireKey } from "./access/gate.ts";
import { securityRoutes } from "./access/security-routes.ts";
import { asyncRoutes } from "./async-routes.ts";
import { cacheRoutes } from "./cache-routes.ts";
import { consoleFiles } from "./console-files.ts";
import { consoleRoutes } from "./console-routes.ts";
import { dashboardRoutes } from "./dashboard-routes.ts";
import { dataSourceRoutes } from "./data-source-routes.ts";
import { datasetRoutes } from "./dataset-routes.ts";
import { discoveryRoutes } from "./discovery-routes.ts";
import { errorHandler } from "./error-response.ts";
import { infoRoutes } from "./info-routes.ts";
import { mcpRoutes } from "./mcp/routes.ts";
import { observeRequests, withAudit } from "./observe-requests.ts";
import { withOpenApi } from "./openapi.ts";
import { queryRoutes } from "./query-routes.ts";
import { readBodies } from "./read-bodies.ts";
import { withFreshCatalog } from "./replicas/fresh-catalog.ts";
import { sharedStoreRoutes } from "./replicas/store-status.ts";
import { type Route, routerOf } from "./route.ts";
import { Shutdown } from "./shutdown.ts";
import { endStalledDownloads } from "./stalled-downloads.ts";
import { transferRoutes } from "./transfer-routes.ts";
import { viewRoutes } from "./view-routes.ts";

/** Aborting `closing` cancels the queries that no request waits for. */
export function createApp(
  sluice: Sluice,
  log: Logger,
  closing: AbortSignal,
  shutdown = new Shutdown(),
  observer = new Observer(sluice, log),
  runner = new QueryRunner(sluice, observer),
): Express {
  const app = express();
  app.disable("x-powered-by").disable("etag");
  app.use(observeRequests(observer));
  app.use((_request, response, next) => {
    // Elastic's clients refuse an answer without this.
    response.setHeader("X-Elastic-Product", "Elasticsearch");
    next();
  });
  const routes = allRoutes(sluice, log, closing, shutdown, observer, runner);
  app.use(identifyCaller(sluice.settings));
  app.use(consoleFiles());
  app.use(requireKey(routes));
  app.use(shutdown.gate);
  app.use(readBodies(sluice.settings.limits.request_body, sluice.requestMemory));
  app.use(endStalledDownloads(sluice.settings.limits.download_stall_time));
  app.use(routerOf(routes));
  app.use(errorHandler(log));
  return app;
}

export function allRoutes(
  sluice: Sluice,
  log: Logger,
  closing: AbortSignal,
  shutdown = new Shutdown(),
  observer = new Observer(sluice, log),
  runner = new QueryRunner(sluice, observer),
): Route[] {
  return withOpenApi([
    ...queryRoutes(sluice, runner, closing),
    ...mcpRoutes(sluice, runner, log),
    ...asyncRoutes(sluice, runner, log, closing, shutdown),
    ...withFreshCatalog(sluice, [
      ...withAudit(observer, [
        ...dataSourceRoutes(sluice),
        ...datasetRoutes(sluice),
        ...viewRoutes(sluice),
        ...dashboardRoutes(sluice),
        ...transferRoutes(sluice),
        ...securityRoutes(sluice),
      ]),
    ]),
    ...withAudit(observer, cacheRoutes(sluice)),
    ...sharedStoreRoutes(sluice, log),
    ...consoleRoutes(sluice),
    ...infoRoutes(sluice.catalog, shutdown, observer.metrics),
    ...discoveryRoutes(sluice),
  ]);
}
