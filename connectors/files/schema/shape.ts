import type { ColumnType } from "../../contract/column.ts";
import { folded } from "../../support/folded.ts";
import { isText } from "../../values/widen-types.ts";
import { dayKeyOf } from "../archive-layout.ts";
import type { FileDataset } from "../dataset-definition.ts";
import type { Sample } from "../discovery/dataset-listing.ts";
import { directoryOf } from "../discovery/file-finder.ts";
import type { StoredColumn } from "../file-format.ts";
import { holdsDays, PartitionLayout } from "../partitions/partition-layout.ts";
import type { FactSource } from "../pruning/path-facts.ts";
import { type BoundSpec, bindSpec } from "../pruning/spec-facts.ts";
import { archivedDays, archivedMetadata } from "./archived.ts";
import { DatasetFindings } from "./dataset-findings.ts";
import { type DatasetSchema, datasetSchema } from "./dataset-schema.ts";
import { type KnownColumn, KnownColumns, plannedPart } from "./known-columns.ts";
import type { SchemaGuess } from "./schema-guess.ts";

/** A dataset's columns and where each comes from. */
export interface Shape {
  /** The files whose paths gave the layout. */
  readonly sampled: Sample["files"];
  readonly guess: SchemaGuess;
  readonly layout: PartitionLayout;
  readonly schema: DatasetSchema;
  /** The metadata columns that come from inside the files. */
  readonly metadata: ReadonlyMap<string, StoredColumn>;
  /** Of a table: the columns whose value in each file its metadata gives, by name. They are not in `schema.stored`. */
  readonly constants?: ReadonlyMap<string, FactSource>;
  readonly spec: BoundSpec;
  readonly warnings: readonly string[];
  /** Equal for shapes of one survey that give the same plan. */
  readonly key: string;
}

const LAYOUTS_KEPT = 8;

/** What every query knows of a dataset before it reads: a sample of its paths, and a guess at its files' columns. */
export class Survey {
  readonly #dataset: FileDataset;
  readonly #sample: Sample;
  readonly #guess: SchemaGuess;
  readonly #maxFields: number;
  readonly #directories: readonly string[];
  readonly #layouts = new Map<string, PartitionLayout>();
  /** Without findings, for a language that heeds case and for one that does not. */
  readonly #plain = new Map<boolean, Shape>();

  constructor(dataset: FileDataset, sample: Sample, guess: SchemaGuess, maxFields: number) {
    this.#dataset = dataset;
    this.#sample = sample;
    this.#guess = guess;
    this.#maxFields = maxFields;
    this.#directories = sample.files.map(({ key }) => directoryOf(key));
  }

  shape(findings: DatasetFindings): Shape {
    const { ignoresCase, revision, counterparts } = findings;
    if (revision > 0 || counterparts.size > 0) return this.#shape(findings);
    const plain = this.#plain.get(ignoresCase) ?? this.#shape(Object.assign(new DatasetFindings(), { ignoresCase }));
    this.#plain.set(ignoresCase, plain);
    return plain;
  }

  #shape(findings: DatasetFindings): Shape {
    const [dataset, guess, sample] = [this.#dataset, this.#guess, this.#sample];
    const inFiles = new KnownColumns(dataset, guess, findings).all();
    const misfits = [...findings.misfits];
    const keys = this.#layout(misfits, []).columns.map(({ key }) => key);
    const layout = this.#layout(
      misfits,
      keys.flatMap((key) => this.#typeOfKey(key, inFiles, findings)),
    );
    const schema = datasetSchema(dataset, inFiles, layout, findings, this.#maxFields);
    const stored = schema.stored.map(({ column }) => column);
    const spec =
      dataset.spec.length > 0 ? bindSpec(dataset.spec, stored, layout) : archivedDays(guess, schema.stored, layout);
    const metadata = archivedMetadata(guess, dataset.mappings.dynamic);
    const warnings = [...sample.warnings, ...layout.warnings, ...guess.warnings, ...schema.warnings, ...spec.warnings];
    const types = schema.columns.map((column) => [
      column.name,
      holdsDays(column) ? `${column.type} of days` : column.type,
    ]);
    const key = JSON.stringify([inFiles.map(plannedPart), types]);
    return { sampled: sample.files, guess, layout, schema, metadata, spec, warnings, key };
  }

  /** A folder's name has no type, so one that the files or another source give the same column comes first. */
  #typeOfKey(key: string, inFiles: readonly KnownColumn[], findings: DatasetFindings): [string, ColumnType][] {
    const declared = findings.counterparts.get(folded(key))?.find(({ name, inferred }) => name === key && !inferred);
    const own = inFiles.find(({ name, typedBy }) => name === key && typedBy !== undefined);
    const isCertain = own && (isText(own.type) || this.#dataset.settings.format === "parquet");
    const type = isCertain ? own.type : declared?.type;
    return type ? [[key, type]] : [];
  }

  #layout(misfits: readonly string[], types: readonly [string, ColumnType][]): PartitionLayout {
    const key = JSON.stringify([misfits, types]);
    const hiddenKeys = this.#guess.archivedBy.map(dayKeyOf);
    const layout =
      this.#layouts.get(key) ??
      new PartitionLayout(this.#dataset, [...this.#directories, ...misfits], new Map(types), hiddenKeys);
    if (this.#layouts.size >= LAYOUTS_KEPT) this.#layouts.clear();
    this.#layouts.set(key, layout);
    return layout;
  }
}
