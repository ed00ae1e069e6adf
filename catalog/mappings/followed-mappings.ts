import type { Column } from "../../connectors/contract/column.ts";
import { SluiceError } from "../../connectors/contract/errors.ts";
import type { QueryContext } from "../../connectors/contract/query-context.ts";
import { invalidSettings } from "../../connectors/support/check-settings.ts";
import { unlessAborted } from "../../connectors/support/unless-aborted.ts";
import { within } from "../../connectors/support/within.ts";
import { type IndexMapping, indexMapping, mappingOfColumns } from "../../connectors/values/index-mapping.ts";
import { parseMappings } from "../../connectors/values/mappings.ts";
import type { DataSourceDefinition, DatasetDefinition, Definitions } from "../definitions.ts";
import type { Connections } from "../sources/connections.ts";
import type { Indices } from "../sources/source.ts";
import { sourceType } from "../sources/source-types.ts";
import { following } from "./borrowing.ts";
import { parseFollowed } from "./followed-indices.ts";
import type { MappingStore } from "./mapping-store.ts";

/** Milliseconds to wait for a cluster when its last mapping is known. They count from when it was asked. */
export const PATIENCE = 2000;
/** How long a cluster that did not answer is left alone. */
export const PAUSE_AFTER_FAILURE = 5000;

type Sources = Definitions["dataSources"];

/** All that is known of one `from`. */
interface Followed {
  known?: IndexMapping;
  /** The answer that gave `known`, once that is stored. */
  storedAnswer?: readonly (readonly Column[])[];
  loading?: Promise<void>;
  asking?: { readonly began: number; readonly answer: Promise<void> };
  /** When a request last had the mapping read anew. */
  reloaded?: number;
  /** When the cluster last gave no answer, if it has given none since. */
  failed?: number;
}

/** Gives datasets the mappings of the indices that they follow, or the last known ones. */
export class FollowedMappings {
  readonly #connections: Connections;
  readonly #store: MappingStore;
  readonly #followed = new Map<string, Followed>();

  constructor(connections: Connections, store: MappingStore) {
    this.#connections = connections;
    this.#store = store;
  }

  /** The dataset as it is to be opened. Only with `tellsCause` may an error speak of the index. */
  async apply(
    dataset: DatasetDefinition,
    { dataSources }: Definitions,
    { signal, freshness }: QueryContext,
    tellsCause: boolean,
  ): Promise<DatasetDefinition> {
    const { from } = parseMappings(dataset.mappings);
    if (from === undefined) return dataset;
    const followed = this.#followedOf(from);
    if ((followed.reloaded ?? 0) < (freshness.notBefore ?? 0)) {
      followed.reloaded = performance.now();
      this.forget(dataset, dataSources);
    }
    const current = this.#current(from, dataSources).catch((error) => {
      if (!(error instanceof SluiceError)) throw error;
      const problem = `Dataset [${dataset.name}] takes its columns from an index whose mapping has never been read`;
      if (!tellsCause) throw new SluiceError("unavailable_exception", problem);
      throw new SluiceError(error.type, `${problem}: ${error.message}`, { status: error.status });
    });
    return following(dataset, await unlessAborted(current, signal));
  }

  /** For a dataset that is being saved, whose index may be gone before the first query. It need not exist yet. */
  async learn(dataset: DatasetDefinition, { dataSources }: Definitions): Promise<void> {
    const { from } = parseMappings(dataset.mappings);
    if (from === undefined) return;
    // The cluster may have been removed since, and the dataset must stay changeable.
    if (!(await this.#store.load(from, indexMapping))) clusterOf(from, dataSources);
    this.forget(dataset, dataSources);
    await within(PATIENCE, this.#ask(from, dataSources).answer);
  }

  /** Has the dataset's index asked anew. What is known of it stays. */
  forget(dataset: DatasetDefinition, sources: Sources): void {
    const { from } = parseMappings(dataset.mappings);
    if (from === undefined) return;
    for (const source of candidatesOf(from, sources)) this.#connections.to(source).opened?.indices?.forget();
  }

  close(): Promise<void> {
    return this.#store.close();
  }

  #followedOf(from: string): Followed {
    const followed = this.#followed.get(from) ?? {};
    this.#followed.set(from, followed);
    return followed;
  }

  async #current(from: string, sources: Sources): Promise<IndexMapping> {
    const followed = this.#followedOf(from);
    if (!followed.known) {
      followed.loading ??= this.#store.load(from, indexMapping).then((stored) => {
        followed.known ??= stored;
        followed.loading = undefined;
      });
      await followed.loading;
    }
    const { known, failed } = followed;
    if (!known) await this.#ask(from, sources).answer;
    else if (failed === undefined) {
      const { began, answer } = this.#ask(from, sources);
      await within(began + PATIENCE - performance.now(), answer);
    } else if (performance.now() - failed > PAUSE_AFTER_FAILURE) this.#ask(from, sources);
    return followed.known as IndexMapping;
  }

  #ask(from: string, sources: Sources): NonNullable<Followed["asking"]> {
    const followed = this.#followedOf(from);
    if (followed.asking) return followed.asking;
    const asking = { began: performance.now(), answer: this.#read(from, sources) };
    const end = (hasAnswered: boolean): void => {
      followed.failed = hasAnswered ? undefined : performance.now();
      followed.asking = undefined;
    };
    asking.answer.then(
      () => end(true),
      // A cluster says at once that an index is missing, so it is noticed as soon as it is back.
      (error) => end(error instanceof SluiceError && error.type === "verification_exception"),
    );
    followed.asking = asking;
    return asking;
  }

  async #read(from: string, sources: Sources): Promise<void> {
    const source = clusterOf(from, sources);
    if (!source.enabled) throw new SluiceError("verification_exception", `data source [${source.name}] is disabled`);
    const { expressions } = parseFollowed(from);
    const answer = await this.#connections.to(source).use(({ indices }) => (indices as Indices).columns(expressions));
    const followed = this.#followedOf(from);
    if (answer === followed.storedAnswer) return;
    if (answer.length === 0) throw new SluiceError("verification_exception", `[${from}] is closed`);
    const mapping = mappingOfColumns(answer);
    const isNew = JSON.stringify(mapping) !== JSON.stringify(followed.known);
    const isStored = !isNew && followed.storedAnswer !== undefined;
    if (isNew) followed.known = mapping;
    followed.storedAnswer = isStored || (await this.#store.save(from, mapping)) ? answer : undefined;
  }
}

function candidatesOf(from: string, sources: Sources): DataSourceDefinition[] {
  const { source } = parseFollowed(from);
  return [...sources.values()].filter(({ name, type }) => sourceType(type).hasIndices && name === (source ?? name));
}

function clusterOf(from: string, sources: Sources): DataSourceDefinition {
  const [only, second] = candidatesOf(from, sources);
  if (only && !second) return only;
  throw invalidSettings([
    only
      ? `[mappings.from] must say which data source it means, as in [${only.name}:${from}]`
      : `[mappings.from] is [${from}], but there is no such data source of type [elasticsearch]`,
  ]);
}
