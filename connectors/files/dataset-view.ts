import type { Settings } from "../../config/settings.ts";
import { SharedLoads } from "../contract/shared-loads.ts";
import type { FileDataset } from "./dataset-definition.ts";
import { DatasetListing, type Sample } from "./discovery/dataset-listing.ts";
import { directoryOf, type Search } from "./discovery/file-finder.ts";
import type { FileSchema } from "./file-format.ts";
import { PartitionLayout } from "./partitions/partition-layout.ts";
import { type BoundSpec, bindSpec } from "./pruning/spec-facts.ts";
import { type DatasetSchema, datasetSchema } from "./schema/dataset-schema.ts";
import { declaredPart, inferSchema, type SchemaReader } from "./schema/infer-schema.ts";

/** A dataset's columns and where each comes from. No filter has any say in it. */
export interface Shape {
  /** The files whose paths gave the layout. */
  readonly sampled: Sample["files"];
  readonly layout: PartitionLayout;
  readonly schema: DatasetSchema;
  readonly spec: BoundSpec;
  readonly warnings: readonly string[];
}

interface Survey {
  readonly sample: Sample;
  readonly inFiles: FileSchema;
}

/** One listing of a dataset with all that follows from it. Queries share it until it expires. */
export class DatasetView {
  readonly listing: DatasetListing;
  readonly #dataset: FileDataset;
  readonly #maxFields: number;
  readonly #loads = new SharedLoads<Survey>();
  #survey: Survey | undefined;
  #latest: { readonly misfits: readonly string[]; readonly shape: Shape } | undefined;

  constructor(dataset: FileDataset, limits: Settings["limits"]) {
    this.listing = new DatasetListing(dataset, limits);
    this.#dataset = dataset;
    this.#maxFields = dataset.settings.schema_max_fields ?? limits.schema_max_fields;
  }

  /** `misfits` are directories that scans have found not to fit an earlier shape. */
  async shape(misfits: readonly string[], search: Search, readSchema: SchemaReader): Promise<Shape> {
    if (this.#survey) search.access.usage.cacheHits++;
    this.#survey ??= await this.#loads.run("", search.access.signal, () => this.#takeSurvey(search, readSchema));
    if (this.#latest?.misfits === misfits) return this.#latest.shape;
    const { sample, inFiles } = this.#survey;
    const layout = new PartitionLayout(this.#dataset, [...sample.files.map(({ key }) => directoryOf(key)), ...misfits]);
    const schema = datasetSchema(this.#dataset, inFiles, layout, this.#maxFields);
    const spec = bindSpec(
      this.#dataset.spec,
      schema.stored.map(({ column }) => column),
      layout,
    );
    const warnings = [...sample.warnings, ...layout.warnings, ...schema.warnings, ...spec.warnings];
    this.#latest = { misfits, shape: { sampled: sample.files, layout, schema, spec, warnings } };
    return this.#latest.shape;
  }

  async #takeSurvey(search: Search, readSchema: SchemaReader): Promise<Survey> {
    const { settings, mappings } = this.#dataset;
    const sample = await this.listing.sample(search);
    if (!mappings.dynamic) return { sample, inFiles: await declaredPart(sample.files, this.#dataset, readSchema) };
    if (settings.schema_resolution === "first_file_wins") {
      return {
        sample,
        inFiles: await inferSchema(await this.listing.candidates(sample, search), settings, readSchema),
      };
    }
    const files = await this.listing.all(search);
    return { sample: { ...sample, files }, inFiles: await inferSchema(files, settings, readSchema) };
  }
}
