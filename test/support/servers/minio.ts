import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { CACHE_FOLDER, installFromCondaForge } from "./conda.ts";
import { freePort, type RunningServer, startServerProcess } from "./server-process.ts";

export const MINIO_KEYS = { accessKey: "sluice-test", secretKey: "sluice-test-secret" };

export async function startMinio(): Promise<RunningServer> {
  const prefix = await installFromCondaForge("minio-server=2025.01.20");
  const folder = await mkdtemp(join(CACHE_FOLDER, "minio-data-"));
  const address = `127.0.0.1:${await freePort()}`;
  return startServerProcess(join(prefix, "bin/minio"), ["server", folder, "--address", address], {
    url: `http://${address}`,
    readyPath: "/minio/health/cluster",
    folder,
    env: {
      MINIO_ROOT_USER: MINIO_KEYS.accessKey,
      MINIO_ROOT_PASSWORD: MINIO_KEYS.secretKey,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
    },
  });
}
