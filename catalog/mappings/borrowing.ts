import type { Column } from "../../connectors/contract/column.ts";
import type { Table } from "../../connectors/contract/table.ts";
import { type IndexMapping, mappingOfColumns } from "../../connectors/values/index-mapping.ts";
import { type Mappings, parseMappings } from "../../connectors/values/mappings.ts";
import type { DatasetDefinition } from "../definitions.ts";

/** For how many first tiers one dataset is kept ready. */
const MOST_TIERS = 8;

/** A dataset with the types of a view's first tier. */
export interface SecondTier {
  readonly dataset: DatasetDefinition;
  readonly mappings: Mappings;
  /** Differs with those types. */
  readonly key: number;
  /** The first tier's. */
  readonly columns: readonly Column[];
}

// A source parses each definition once, so the same mapping must give the same copy.
const followers = new WeakMap<DatasetDefinition, DatasetDefinition>();
const secondTiers = new WeakMap<DatasetDefinition, SecondTier[]>();
let lastKey = 0;

/** The dataset with the mapping of its `from`. */
export function following(dataset: DatasetDefinition, followed: IndexMapping): DatasetDefinition {
  const last = followers.get(dataset);
  const copy = last?.borrowed?.followed === followed ? last : { ...dataset, borrowed: { followed } };
  followers.set(dataset, copy);
  return copy;
}

export function asSecondTier(dataset: DatasetDefinition, first: readonly Table[]): SecondTier {
  const columns = first.length === 1 ? (first[0] as Table).columns : first.flatMap((table) => table.columns);
  const known = secondTiers.get(dataset) ?? [];
  const same = known.find((tier) => tier.columns === columns || areAlike(tier.columns, columns));
  if (same) return same;
  const borrowed = { ...dataset.borrowed, firstTier: mappingOfColumns([columns]) };
  const mappings = parseMappings(dataset.mappings, borrowed);
  const tier = { dataset: { ...dataset, borrowed }, mappings, key: ++lastKey, columns };
  secondTiers.set(dataset, [tier, ...known].slice(0, MOST_TIERS));
  return tier;
}

function areAlike(some: readonly Column[], others: readonly Column[]): boolean {
  const isAlike = (a: Column, b: Column | undefined): boolean =>
    a.role === "data" &&
    b?.role === "data" &&
    a.name === b.name &&
    a.type === b.type &&
    a.dateFormat === b.dateFormat &&
    a.multiFieldOf === b.multiFieldOf;
  return some.length === others.length && some.every((column, at) => isAlike(column, others[at]));
}

/** The first tier's fields that the indices of a second tier have in another type. */
export function unlikeFields(first: readonly Table[], second: readonly Table[]): IndexMapping {
  const fields = mappingOfColumns(first.map(({ columns }) => columns));
  const types = new Map(fields.map(({ name, type }) => [name, type]));
  const own = second.flatMap(({ columns }) => columns);
  const unlike = new Set(own.filter(({ name, type }) => types.get(name) !== type).map(({ name }) => name));
  return fields.filter(({ name }) => unlike.has(name));
}
