import { sourceType } from "../../catalog/sources/source-types.ts";
import { ConfigError } from "../../config/config-error.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import { printWarnings } from "./ask.ts";
import type { Client } from "./client.ts";
import {
  type AddOptions,
  fetchDefinitions,
  isReplacing,
  notSaved,
  pathOf,
  type ShowOptions,
  show,
  stateOf,
  tableOf,
} from "./definitions.ts";
import { readSettings } from "./pairs.ts";
import { readSecrets } from "./read-secrets.ts";
import type { Target } from "./target.ts";
import { type Terminal, write } from "./terminal.ts";
import { withClient } from "./with-client.ts";

type Outcome = { readonly status: string; readonly error?: string; readonly message?: string };

export function listSources(pattern: string | undefined, options: ShowOptions, terminal: Terminal): Promise<void> {
  return withClient(options, terminal, async ({ client }) => {
    const sources = await fetchDefinitions(client, "data_source", pattern);
    const rows = sources.map((each) => [
      each.name,
      each.type,
      each.settings?.endpoint,
      each.description,
      stateOf(each),
    ]);
    const table = tableOf(["name", "type", "endpoint", "description", "state"], rows, terminal);
    const text = rows.length > 0 ? table : "No data sources. `sluice source add` adds one.\n";
    await show({ data_sources: sources }, text, options, terminal);
  });
}

export async function addSource(
  name: string,
  type: string,
  options: AddOptions & { readonly secret?: readonly string[] },
  terminal: Terminal,
): Promise<void> {
  const { secretKeys } = sourceType(type);
  const settings = readSettings("--set", options.set ?? []);
  const exposed = secretKeys.find((key) => Object.hasOwn(settings, key));
  if (exposed) {
    throw new ConfigError(
      `[${exposed}] is a secret, and others can read a command line. Give it with --secret ${exposed}, which asks for it`,
    );
  }
  const secrets = await readSecrets(options.secret ?? [], secretKeys, terminal);
  const body = { type, description: options.description, settings: { ...settings, ...secrets } };

  await withClient({ ...options, changesCatalog: true }, terminal, async ({ client }) => {
    const exists = await isReplacing(client, "data_source", name, options);
    // Under its name, a source is tried with the stored secrets that this command leaves out.
    const failure = options.check && (await tryOut(client, exists ? [name] : [], body, terminal));
    if (failure) throw notSaved(failure);
    await client.json("PUT", pathOf("data_source", name), body);
    await write(terminal.stdout, `${exists ? "Replaced" : "Added"} data source ${name}\n`);
  });
}

export function testSource(name: string, target: Target, terminal: Terminal): Promise<void> {
  return withClient(target, terminal, async ({ client }) => {
    const failure = await tryOut(client, [name], undefined, terminal);
    if (failure) throw failure;
    await write(terminal.stdout, `No fault found in data source ${name}\n`);
  });
}

async function tryOut(
  client: Client,
  saved: readonly string[],
  body: object | undefined,
  terminal: Terminal,
): Promise<SluiceError | undefined> {
  const path = `${pathOf("data_source", ...saved).replace(/\/$/, "")}/_test`;
  const { status, error = "The test failed", message } = await client.json<Outcome>("POST", path, body);
  if (status === "untestable" && message) printWarnings([message], terminal);
  return status === "failure" ? new SluiceError("external_client_exception", error) : undefined;
}
