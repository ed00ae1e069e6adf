import { createHash } from "node:crypto";
import { join } from "node:path";
import pLimit from "p-limit";
import type { z } from "zod";
import type { Settings } from "../../config/settings.ts";
import type { S3Folder } from "../../connectors/storage/s3-folder.ts";
import { readIfPresent, writePrivateFile } from "../store/catalog-store.ts";
import { sharedFolderOf } from "../store/shared-folder.ts";

/** The last known mapping of each `mappings.from` and tier, in `data_dir` and, for replicas, in their shared store too. */
export class MappingStore {
  readonly #settings: Settings;
  readonly #mayWrite: boolean;
  readonly #oneAtATime = pLimit(1);
  #shared: S3Folder | undefined;

  constructor(settings: Settings, mayWrite: boolean) {
    this.#settings = settings;
    this.#mayWrite = mayWrite;
  }

  /** A copy that cannot be read counts as none. The shared one comes first, as another replica may have seen more. */
  async load<Fields>(from: string, schema: z.ZodType<Fields>): Promise<Fields | undefined> {
    const name = nameOf(from);
    const readShared = async (): Promise<string | undefined> =>
      (await this.#sharedFolder()?.read(name))?.bytes.toString();
    for (const read of [readShared, () => readIfPresent(join(this.#settings.data_dir, name))]) {
      const mapping = await read()
        .then((text) => (text === undefined ? undefined : schema.parse(JSON.parse(text).fields)))
        .catch(() => undefined);
      if (mapping) return mapping;
    }
    return undefined;
  }

  /** Whether every copy was written. */
  async save(from: string, fields: object): Promise<boolean> {
    if (!this.#mayWrite) return true;
    const [name, text] = [nameOf(from), JSON.stringify({ from, fields })];
    const outcomes = await this.#oneAtATime(() =>
      Promise.allSettled([
        writePrivateFile(join(this.#settings.data_dir, name), text),
        this.#sharedFolder()?.write(name, Buffer.from(text)),
      ]),
    );
    return outcomes.every(({ status }) => status === "fulfilled");
  }

  async close(): Promise<void> {
    await this.#oneAtATime(() => this.#shared?.close());
  }

  #sharedFolder(): S3Folder | undefined {
    this.#shared ??= sharedFolderOf(this.#settings);
    return this.#shared;
  }
}

function nameOf(from: string): string {
  return `mappings/${createHash("sha256").update(from).digest("hex").slice(0, 32)}.json`;
}
