import type { Scalar } from "../../contract/column.ts";
import { type Column, type ColumnType, METADATA_TYPES, typeName } from "../../contract/column.ts";
import { SluiceError } from "../../contract/errors.ts";
import { isInstant } from "../../values/dates/instant.ts";
import type { DeclaredColumn } from "../../values/mappings.ts";
import type { FileDataset } from "../dataset-definition.ts";
import { fitsInferred, inferPartitionType, namesDay, partitionValue } from "./partition-values.ts";
import { hiveKeys, NO_KEYS, type PathKeys, type PathValues, templateKeysAt } from "./path-keys.ts";

export interface PartitionColumn {
  readonly key: string;
  readonly column: Column;
  readonly declared: DeclaredColumn | undefined;
  /** Whether its type comes from the folders' names alone. */
  readonly isInferred: boolean;
  /** It only serves to skip folders, and queries do not see it. */
  readonly isHidden?: boolean;
}

/** What a directory's path says. */
export interface Partition {
  readonly texts: PathValues;
  /** One for each of the layout's columns. Undefined where the key is absent, or its text is not of the column's type. */
  readonly values: readonly (Scalar | null | undefined)[];
  /** Why files here would have led to another layout, had the sample held them. */
  readonly misfit: string | undefined;
  /** Why files here cannot be read with the declared types. */
  readonly fault: string | undefined;
}

/** A dataset's partition columns, as inferred from some of its directories. */
export class PartitionLayout {
  readonly columns: readonly PartitionColumn[];
  readonly warnings: string[] = [];
  /** What the directories that it was inferred from say. */
  readonly examples: readonly PathValues[];
  readonly #keys: PathKeys;
  readonly #partitions = new Map<string, Partition>();

  /** A key has its type from `preferred` if all its values are of that type. */
  constructor(
    dataset: FileDataset,
    directories: readonly string[],
    preferred: ReadonlyMap<string, ColumnType>,
    hiddenKeys: readonly string[] = [],
  ) {
    const distinct = [...new Set(directories)];
    this.#keys = this.#chooseKeys(dataset, distinct);
    this.examples = distinct.map((directory) => this.#keys.read(directory));
    const keys = new Set(this.examples.flatMap((values) => [...values.keys()]));
    // An index's field of the key's name is a column in the files, and says nothing of the folders.
    const isHidden = (key: string): boolean =>
      hiddenKeys.includes(key) && !dataset.mappings.columns.some(({ path, borrowed }) => path === key && !borrowed);
    this.columns = [...keys].flatMap((key) =>
      isHidden(key) ? hiddenColumn(key) : (this.#columnFor(key, dataset, preferred.get(key)) ?? []),
    );
  }

  partitionOf(directory: string): Partition {
    let partition = this.#partitions.get(directory);
    if (partition === undefined) {
      partition = this.#read(directory);
      this.#partitions.set(directory, partition);
    }
    return partition;
  }

  #chooseKeys(dataset: FileDataset, directories: readonly string[]): PathKeys {
    const { template, settings } = dataset;
    if (settings.partition_detection === "none") return NO_KEYS;
    const hive = hiveKeys(dataset);
    const hasHiveKeys = (): boolean => directories.some((directory) => hive.read(directory).size > 0);
    if (template === undefined || (settings.partition_detection === "auto" && hasHiveKeys())) return hive;
    const keys = templateKeysAt(template, directories[0] ?? "", dataset);
    const objection = directories.map(keys.objection).find((each) => each !== undefined);
    if (objection === undefined) return keys;
    this.warnings.push(`[partition_path] gives no columns, because ${objection}.`);
    return NO_KEYS;
  }

  #columnFor(key: string, { mappings }: FileDataset, preferred: ColumnType | undefined): PartitionColumn | undefined {
    const texts = this.examples.map((values) => values.get(key));
    // A name that merely ends in `=`, as base64 does.
    if (texts.includes(undefined) && texts.every((text) => text === undefined || text === "")) return undefined;
    const declared = mappings.columns.find(({ path }) => path === key);
    const values = [...new Set(texts.filter((text) => typeof text === "string"))];
    if (declared)
      return {
        key,
        declared,
        isInferred: false,
        column: columnOf(declared.name, declared.type, values, declared.format),
      };
    const isTaken = METADATA_TYPES.has(key) || mappings.columns.some(({ name }) => name === key);
    const name = isTaken ? `_partition.${key}` : key;
    if (isTaken)
      this.warnings.push(`The partition key [${key}] has the name of another column, so it is shown as [${name}].`);
    const isInferred = !preferred || values.some((text) => partitionValue(text, preferred) === undefined);
    return {
      key,
      declared,
      isInferred,
      column: columnOf(name, isInferred ? inferPartitionType(values) : preferred, values),
    };
  }

  #read(directory: string): Partition {
    const texts = this.#keys.read(directory);
    const [newKey] =
      [...texts].find(([key, text]) => text !== "" && !this.columns.some((each) => each.key === key)) ?? [];
    let misfit = this.#keys.objection(directory) ?? (newKey && `[${directory}] has the partition key [${newKey}]`);
    let fault: string | undefined;
    const values = this.columns.map(({ key, column, declared, isInferred }) => {
      const { type } = column;
      const text = texts.get(key);
      if (typeof text !== "string") return text;
      const value = !isInferred || fitsInferred(text, type) ? partitionValue(text, type, declared?.format) : undefined;
      if (value !== undefined && holdsDays(column) && !namesDay(text, declared?.format)) {
        misfit ??= `the partition value [${text}] of [${key}] in [${directory}] has a time`;
        return undefined;
      }
      if (value !== undefined) return value;
      const problem = `the partition value [${text}] of [${key}] in [${directory}] is not of type [${typeName(type)}]`;
      if (declared) fault ??= problem;
      else misfit ??= problem;
      return undefined;
    });
    return { texts, values, misfit, fault };
  }
}

function hiddenColumn(key: string): PartitionColumn {
  return {
    key,
    declared: undefined,
    isInferred: false,
    isHidden: true,
    column: columnOf(`_partition.${key}`, "keyword"),
  };
}

function columnOf(name: string, type: ColumnType, texts: readonly string[] = [], dateFormat?: string): Column {
  const areDays = isInstant(type) && texts.length > 0 && texts.every((text) => namesDay(text, dateFormat));
  return { role: "data", name, type, singleValued: true, days: areDays ? "known" : undefined };
}

export function holdsDays(column: Column): boolean {
  return column.role === "data" && column.days === "known";
}

export function partitionFault(fault: string): SluiceError {
  return new SluiceError(
    "external_client_exception",
    `Cannot apply [mappings]: ${fault}. Change the column's [type] or [format], set [partition_null_value], or leave the folder out with [file_exclusions]`,
  );
}
