import type { Dashboard, DashboardBody } from "../../../catalog/dashboard.ts";
import { request } from "./client.ts";

const pathOf = (name: string): string => `/_dashboard/${encodeURIComponent(name)}`;

export async function listDashboards(): Promise<Dashboard[]> {
  return (await request<{ dashboards: Dashboard[] }>("GET", "/_dashboard")).dashboards;
}

export async function getDashboard(name: string, signal?: AbortSignal): Promise<Dashboard> {
  const [found] = (await request<{ dashboards: Dashboard[] }>("GET", pathOf(name), { signal })).dashboards;
  if (!found) throw new Error(`dashboard [${name}] not found`);
  return found;
}

/** Refused if the saved one is no longer at `version`. Gives it with its new version. */
export async function saveDashboard({ name, ...body }: Dashboard): Promise<Dashboard> {
  const { version } = await request<{ version: number }>("PUT", pathOf(name), { body });
  return { name, ...body, version };
}

/** Names it after its title. */
export async function createDashboard(title: string, panels: DashboardBody["panels"] = []): Promise<Dashboard> {
  const stem =
    title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 50)
      .replace(/\p{Cs}/u, "") ?? "dashboard";
  const taken = new Set((await listDashboards()).map(({ name }) => name));
  let name = stem;
  for (let count = 2; taken.has(name); count++) name = `${stem}-${count}`;
  const time = { from: "now-24h", to: "now" };
  return saveDashboard({ name, version: 0, title, time, refresh_seconds: 0, variables: [], panels });
}

export function deleteDashboard(name: string): Promise<unknown> {
  return request("DELETE", pathOf(name));
}
