import { startTestServers } from "./servers/test-servers.ts";

export default async function setUp() {
  const servers = await startTestServers({ required: process.env.CI === "true" });
  Object.assign(process.env, servers.environment);
  return servers.stop;
}
