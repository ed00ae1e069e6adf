import { VERSION } from "../version.ts";
import type { Route } from "./route.ts";

/** The version of Elasticsearch whose protocol Sluice speaks. Clients choose features by it. */
export const PROTOCOL_VERSION = "9.4.0";

const INFO = {
  name: "sluice",
  cluster_name: "sluice",
  cluster_uuid: "_na_",
  version: { number: PROTOCOL_VERSION, build_flavor: "default", sluice: VERSION },
  tagline: "You Know, for Search",
};

export function infoRoutes(): Route[] {
  return [
    { method: "get", path: "/", handle: () => INFO },
    { method: "get", path: "/health", handle: () => ({ status: "ok" }) },
  ];
}
