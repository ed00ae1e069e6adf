import { randomUUID } from "node:crypto";
import { ConfigError, SettingError } from "../../config/config-error.ts";
import type { Settings } from "../../config/settings.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import { ABSENT, S3Folder } from "../../connectors/storage/s3-folder.ts";
import { parseS3Settings } from "../../connectors/storage/s3-settings.ts";

const CONNECTION_KEYS = ["endpoint", "addressing_style", "auth", "access_key", "secret_key", "role_arn"] as const;

/** Where replicas keep what they share, or undefined if the settings name no such place. Does no I/O. */
export function sharedFolderOf(settings: Settings): S3Folder | undefined {
  const { location, region, timeout, poll_interval, replica_timeout } = settings.shared_store;
  const given = CONNECTION_KEYS.map((key) => [key, settings.shared_store[key]]).filter(([, value]) => value !== "");
  if (location === "") {
    if (given.length === 0) return undefined;
    const setting = `shared_store.${given[0]?.[0]}`;
    throw new SettingError(setting, `[${setting}] is set, so [shared_store.location] must be too`);
  }
  if (replica_timeout < 3 * poll_interval) {
    throw new SettingError(
      "shared_store",
      "[shared_store.replica_timeout] must be at least three times [shared_store.poll_interval]",
    );
  }
  const [bucket = "", ...folders] = location.slice("s3://".length).split("/").filter(Boolean);
  const address = { bucket, prefix: folders.map((folder) => `${folder}/`).join(""), region: region || undefined };
  try {
    return new S3Folder(address, parseS3Settings(Object.fromEntries(given)), settings, timeout);
  } catch (error) {
    throw error instanceof SluiceError ? new SettingError("shared_store", `[shared_store]: ${error.message}`) : error;
  }
}

/** Some stores and proxies drop the conditions of a write and answer 200, which would silently lose changes. */
export async function checkConditionalWrites(folder: S3Folder): Promise<void> {
  const name = `probes/${randomUUID()}`;
  // Judged by what is stored, since a write that was sent twice is refused the second time.
  async function attempt(version: string, text: string, condition: string, shouldTake: boolean): Promise<string> {
    await folder.replace(name, version, Buffer.from(text));
    const stored = await folder.read(name);
    if (stored && (String(stored.bytes) === text) === shouldTake) return stored.version;
    throw new ConfigError(
      `${folder.location} does not honour [${condition}] on writes, so replicas would lose each other's changes. ` +
        "Use a store that supports conditional writes, and no proxy that drops those headers",
    );
  }
  try {
    const first = await attempt(ABSENT, "first", "If-None-Match", true);
    await attempt(ABSENT, "not first", "If-None-Match", false);
    await attempt(first, "second", "If-Match", true);
    await attempt(first, "stale", "If-Match", false);
  } catch (error) {
    if (error instanceof ConfigError) await folder.delete(name);
    throw error;
  }
  await folder.delete(name);
}
