import { join } from "node:path";

/** Where the key that encrypts secrets is kept, unless the environment gives it. */
export function keyFileIn(dataFolder: string): string {
  return join(dataFolder, "secret.key");
}
