import { ConfigError } from "../../config/config-error.ts";
import { Client } from "./client.ts";
import { untilInterrupted } from "./interruption.ts";
import type { Connection, Target } from "./target.ts";
import type { Terminal } from "./terminal.ts";

export function withClient(
  target: Target,
  terminal: Terminal,
  work: (connection: Connection) => Promise<void>,
): Promise<void> {
  if (target.datasetSetting && !target.dataset) throw new ConfigError("--dataset-setting needs --dataset");
  const isLocal = (target.config ?? target.dataDir ?? target.dataset) !== undefined;
  const url = target.url ?? (isLocal ? undefined : terminal.env.SLUICE_URL || undefined);
  return untilInterrupted(terminal, async (signal) => {
    if (url !== undefined) return work({ client: new Client(baseOf(url), { signal, agent: false }), signal });
    return (await import("./in-process.ts")).inProcess(target, terminal, signal, work);
  });
}

function baseOf(url: string): URL {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url.replace(/\/*$/, "/"));
  throw new ConfigError("--url and SLUICE_URL are written like http://127.0.0.1:9280");
}
