import type { Settings } from "../../config/settings.ts";
import type { QueryContext } from "../contract/query-context.ts";
import type { JsonObject, Table } from "../contract/table.ts";
import type { ObjectStore } from "../storage/object-store.ts";
import type { FileDataset } from "./dataset-definition.ts";
import type { Shape } from "./dataset-view.ts";
import { describeFiles } from "./describe-files.ts";
import type { FileFormat } from "./file-format.ts";
import { FileTable } from "./file-table.ts";
import type { FormatName } from "./format-name.ts";
import { MetadataCaches } from "./metadata-caches.ts";
import { inDataset, OpenDataset } from "./open-dataset.ts";

/** Turns datasets of files into tables. One serves every data source, and holds their listings and schemas. */
export class FileConnector {
  readonly #formats: Readonly<Record<FormatName, FileFormat>>;
  readonly #caches: MetadataCaches;

  constructor(settings: Settings, formats: Readonly<Record<FormatName, FileFormat>>) {
    this.#formats = formats;
    this.#caches = new MetadataCaches(settings);
  }

  /** Lists only as much as the schema needs. */
  open(dataset: FileDataset, store: ObjectStore, context: QueryContext): Promise<Table> {
    return this.#use(dataset, store, context, (source, shape) => new FileTable(source, shape));
  }

  describeFiles(dataset: FileDataset, store: ObjectStore, context: QueryContext): Promise<JsonObject> {
    return this.#use(dataset, store, context, describeFiles);
  }

  /** Drops all that is cached about a dataset. */
  forget(datasetName: string): void {
    this.#caches.forget(datasetName);
  }

  async #use<Result>(
    dataset: FileDataset,
    store: ObjectStore,
    context: QueryContext,
    work: (source: OpenDataset, shape: Shape) => Result | Promise<Result>,
  ): Promise<Result> {
    let source: OpenDataset | undefined;
    try {
      source = new OpenDataset(dataset, store, context, this.#formats[dataset.settings.format], this.#caches);
      return await work(source, await source.shape());
    } catch (error) {
      throw source ? source.failure(error) : inDataset(error, dataset.name);
    }
  }
}
