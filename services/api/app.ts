import express, { type Express } from "express";
import type { Logger } from "pino";
import type { Sluice } from "../sluice.ts";
import { dataSourceRoutes } from "./data-source-routes.ts";
import { datasetRoutes } from "./dataset-routes.ts";
import { errorHandler } from "./error-response.ts";
import { infoRoutes } from "./info-routes.ts";
import { readBodies } from "./json-body.ts";
import { queryRoutes } from "./query-routes.ts";
import { routerOf } from "./route.ts";

export function createApp(sluice: Sluice, log: Logger): Express {
  const app = express();
  app.disable("x-powered-by").disable("etag");
  app.use((_request, response, next) => {
    // Elastic's clients refuse an answer without this.
    response.setHeader("X-Elastic-Product", "Elasticsearch");
    next();
  });
  app.use(readBodies(sluice.settings.limits.request_body));
  app.use(routerOf([...queryRoutes(sluice), ...dataSourceRoutes(sluice), ...datasetRoutes(sluice), ...infoRoutes()]));
  app.use(errorHandler(log));
  return app;
}
