import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { ConfigError } from "../../config/config-error.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import { readIfPresent, writePrivateFile } from "./catalog-store.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const MIN_KEY_LENGTH = 32;
const VARIABLE = "SLUICE_ENCRYPTION_KEY";

type Secrets = Readonly<Record<string, string>>;

/** Encrypts data sources' secrets. Each is bound to its source and setting, so it cannot be moved to another. */
export class SecretBox {
  readonly #keyFile: string;
  readonly #keyOrigin: string;
  #key: Buffer | undefined;

  private constructor(keyFile: string, keyOrigin: string, keyText: string | undefined) {
    this.#keyFile = keyFile;
    this.#keyOrigin = keyOrigin;
    if (keyText !== undefined) this.#key = deriveKey(keyText, keyOrigin);
  }

  static async open(dataFolder: string, keyFromEnvironment: string | undefined): Promise<SecretBox> {
    const keyFile = join(dataFolder, "secret.key");
    return keyFromEnvironment === undefined
      ? new SecretBox(keyFile, keyFile, await readKeyFile(keyFile))
      : new SecretBox(keyFile, VARIABLE, keyFromEnvironment);
  }

  /** Makes the key file on first use. Check first that the secrets already stored can be unsealed. */
  async seal(source: string, secrets: Secrets): Promise<Secrets> {
    this.#key ??= await this.#createKey();
    const key = this.#key;
    return mapValues(secrets, (secret, setting) => {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(`${source}:${setting}`));
      return Buffer.concat([nonce, cipher.update(secret, "utf8"), cipher.final(), cipher.getAuthTag()]).toString(
        "base64",
      );
    });
  }

  unseal(source: string, secrets: Secrets): Secrets {
    return mapValues(secrets, (sealed, setting) => {
      if (!this.#key) throw locked(source, `${VARIABLE} is not set and ${this.#keyFile} is missing`);
      try {
        const bytes = Buffer.from(sealed, "base64");
        const decipher = createDecipheriv(CIPHER, this.#key, bytes.subarray(0, NONCE_BYTES), {
          authTagLength: TAG_BYTES,
        })
          .setAAD(Buffer.from(`${source}:${setting}`))
          .setAuthTag(bytes.subarray(-TAG_BYTES));
        return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
      } catch {
        throw locked(source, `they were not encrypted with the key in ${this.#keyOrigin}`);
      }
    });
  }

  async #createKey(): Promise<Buffer> {
    const keyText = randomBytes(32).toString("base64");
    await writePrivateFile(this.#keyFile, `${keyText}\n`);
    return deriveKey(keyText, this.#keyFile);
  }
}

function locked(source: string, cause: string): SluiceError {
  return new SluiceError(
    "unavailable_exception",
    `The secrets of data source [${source}] cannot be decrypted: ${cause}. Restart Sluice with the right key`,
  );
}

async function readKeyFile(path: string): Promise<string | undefined> {
  const keyText = await readIfPresent(path);
  if (keyText !== undefined && ((await stat(path)).mode & 0o077) !== 0) {
    throw new ConfigError(`${path} is open to other users. Run: chmod 600 ${path}`);
  }
  return keyText;
}

function deriveKey(keyText: string, origin: string): Buffer {
  if (keyText.trim().length < MIN_KEY_LENGTH) {
    throw new ConfigError(
      `${origin} must hold at least ${MIN_KEY_LENGTH} random characters, as from: openssl rand -base64 32`,
    );
  }
  return Buffer.from(hkdfSync("sha256", keyText.trim(), "", "sluice catalog secrets", 32));
}

function mapValues(secrets: Secrets, change: (value: string, key: string) => string): Secrets {
  return Object.fromEntries(Object.entries(secrets).map(([key, value]) => [key, change(value, key)]));
}
