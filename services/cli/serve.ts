import { pino } from "pino";
import { type Config, loadConfig } from "../../config/load-config.ts";
import { type RunningServer, startServer } from "../api/server.ts";

/** How long running queries get to finish once the server is told to stop. */
const GRACE = 10_000;

interface ServeOptions {
  readonly config?: string;
  readonly dataDir?: string;
  readonly host?: string;
  readonly port?: string;
}

export async function serve({ config: file, dataDir, host, port }: ServeOptions): Promise<void> {
  const config = loadConfig({ file, environment: process.env, flags: { data_dir: dataDir, host, port } });
  await serveUntilStopped(config, ({ url }) => console.log(`Sluice is listening on ${url}`));
}

/** Stops at SIGINT or SIGTERM. A second signal ends the process at once. */
export async function serveUntilStopped(config: Config, ready: (server: RunningServer) => unknown): Promise<void> {
  const log = pino({ level: config.settings.log_level }, process.stderr);
  const server = await startServer(config, log);
  // One query's stray failure must not take the others down.
  process.on("unhandledRejection", (error) => log.error({ stack: (error as Error)?.stack }, "Unhandled rejection"));
  const stopped = new Promise<void>((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
  try {
    await ready(server);
    await stopped;
  } finally {
    await server.close(GRACE);
  }
}
