// Interceptors that make the real OpenSearch behind a proxy behave as services that the tests cannot install.
import { matchesWildcard } from "../../../connectors/support/wildcard.ts";
import type { Fault, Interceptor, ProxiedRequest } from "../../support/proxy.ts";
import { searchRequest } from "../../support/services.ts";

const ROUTES: [route: RegExp, action: string][] = [
  [/^GET \/$/, "cluster:monitor/main"],
  [/^GET \/_resolve\/index\/(.+)$/, "indices:admin/resolve/index"],
  [/^GET \/([^/_][^/]*)$/, "indices:admin/get"],
  [/^GET \/([^/]+)\/_settings\/.+$/, "indices:monitor/settings/get"],
  [/^GET \/([^/]+)\/_mapping\/field\/.+$/, "indices:admin/mappings/fields/get"],
  [/^GET \/([^/]+)\/_field_caps$/, "indices:data/read/field_caps"],
  [/^POST \/_search\/scroll$/, "indices:data/read/scroll"],
  [/^DELETE \/_search\/scroll$/, "indices:data/read/scroll/clear"],
  [/^POST \/([^/]+)\/(?:_pit|_search\/point_in_time)$/, "indices:data/read/point_in_time/create"],
  [/^DELETE \/(?:_pit|_search\/point_in_time)$/, "indices:data/read/point_in_time/delete"],
  [/^POST (?:\/([^/]+))?\/_search$/, "indices:data/read/search"],
];

/** What a request does, and to which names. A point in time knows only the indices that its names led to. */
function actionOf({ method, url, body }: ProxiedRequest) {
  const route = `${method} ${url.split("?")[0]}`;
  const [pattern, action = "unknown"] = ROUTES.find(([pattern]) => pattern.test(route)) ?? [];
  const { pit, pit_id: [closed] = [], id = closed ?? pit?.id } = JSON.parse(body || "{}");
  const pinned = id && `${Buffer.from(id, "base64url")}`.match(/(\.ds-)?gate-[0-9a-f]{12}-[a-z]+(-?\d{6})?/g);
  const names: string[] = pinned ?? pattern?.exec(route)?.[1]?.split(",").map(decodeURIComponent) ?? [];
  return { action, names: names.filter((name) => !name.startsWith("-")) };
}

const anyMatches = (patterns: readonly string[], name: string) => patterns.some((each) => matchesWildcard(each, name));
const forbidden = (reason: string, headers?: Record<string, string>): Fault => ({
  respond: { status: 403, headers, body: { error: { type: "security_exception", reason }, status: 403 } },
});

export interface Role {
  readonly cluster: readonly string[];
  /** The actions that are allowed on each pattern. */
  readonly indices: Readonly<Record<string, readonly string[]>>;
}

/** The security plugin's action group of that name. */
export const READ = ["indices:data/read*", "indices:admin/mappings/fields/get*", "indices:admin/resolve/index"];

/** OpenSearch's security plugin. It expands wildcards first, and refuses a request that reaches any forbidden index. */
export function securityPlugin(role: Role): Interceptor {
  return async (request) => {
    const { action, names } = actionOf(request);
    const refusal = forbidden(`no permissions for [${action}] and User [name=app, backend_roles=[]]`);
    if (/^cluster:|scroll/.test(action)) return anyMatches(role.cluster, action) ? undefined : refusal;
    const granted = Object.keys(role.indices).filter((pattern) => anyMatches(role.indices[pattern] ?? [], action));
    const hidden = request.url.includes("expand_wildcards=all") ? "all" : "open";
    const reached = await Promise.all(
      names.map(async (name) => {
        if (name === "*" || !name.includes("*")) return name;
        const found = await searchRequest("GET", `/_resolve/index/${name}?expand_wildcards=${hidden}`);
        return Object.values<{ name: string }[]>(found).flatMap((entries) => entries.map((entry) => entry.name));
      }),
    );
    return action !== "unknown" && reached.flat().every((name) => anyMatches(granted, name)) ? undefined : refusal;
  };
}

/**
 * Elasticsearch, for a user with `read` and `view_index_metadata` on `pattern` and no cluster privilege. Wildcards
 * leave out what is forbidden, and a data stream's privileges hold for its backing indices.
 */
export function elasticsearchSecurity(pattern: string): Interceptor {
  return (request) => {
    const { action, names } = actionOf(request);
    const { url, body } = request;
    const isAllowed = (name: string) => name.includes("*") || anyMatches([pattern, `.ds-${pattern}`], name);
    if (!action.startsWith("indices:") || url.includes("point_in_time") || !names.every(isAllowed))
      return forbidden(`action [${action}] is unauthorized for user [app]`, { "x-elastic-product": "Elasticsearch" });
    if (url === "/_pit")
      return { forward: { url: "/_search/point_in_time", body: JSON.stringify({ pit_id: [JSON.parse(body).id] }) } };
    return { forward: { url: url.replace("/_pit", "/_search/point_in_time").replace(/\/\*\?/, `/${pattern}?`), body } };
  };
}

/** Amazon OpenSearch Serverless: no greeting, no scrolls, no slices, and, as in OpenSearch 2, no `_shard_doc`. */
export const serverless: Interceptor = ({ url, body }) => {
  if (/^\/(\?|$)|scroll/.test(url)) return { respond: { status: 404 } };
  const error = { type: "illegal_argument_exception", reason: "not supported" };
  return /"slice"|_shard_doc/.test(body) ? { respond: { status: 400, body: { error } } } : undefined;
};

/** Amazon OpenSearch Service in its compatibility mode. */
export const compatibilityMode: Interceptor = ({ url }) => {
  const greeting = { version: { number: "7.10.2" }, tagline: "The OpenSearch Project: https://opensearch.org/" };
  if (/^\/(\?|$)/.test(url)) return { respond: { status: 200, body: greeting } };
  const body = { Message: "Your request: '/_pit' is not allowed." };
  return url.includes("/_pit") ? { respond: { status: 401, body } } : undefined;
};
