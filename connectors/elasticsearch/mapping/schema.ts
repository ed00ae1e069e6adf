import type { Column } from "../../contract/column.ts";
import type { Search } from "../../contract/search.ts";
import { memoized } from "../../support/memoized.ts";
import type { Mappings } from "../../values/mappings.ts";
import { type Field, isText, sourceOnlyField } from "./field.ts";
import type { IndexGroup } from "./index-group.ts";

/** A table's view of a group of indices. Its `fields` are keyed by column name. */
export interface Schema extends IndexGroup {
  /** Whether `_ignored` lists the strings that `ignore_above` left out. */
  readonly recordsLongStrings: boolean;
  /** Whether values are those of the documents, or those that the index made of them. */
  readonly values: "written" | "indexed";
  /** Set for a dataset with `dynamic: false`, which must give away nothing of the other fields. */
  readonly declaredOnly?: boolean;
  /** The indices that its names match too, but that cannot be read. */
  readonly closed?: readonly string[];
  /** As in the request of the scan that is being planned. */
  readonly wantsLists?: boolean;
  /** The cluster has refused a request of that scan which had wildcards or regular expressions. */
  readonly refusesPatterns?: boolean;
  /** The fields that are known to have several values in some of its matches. */
  readonly multiValued?: ReadonlySet<string>;
  /** The different values that it wants of a column are known not to fit one answer. */
  readonly hasManyValues?: boolean;
}

/** Where the values of a column come from. */
export type Origin =
  | { readonly from: "constant"; readonly value: string | number | null }
  | { readonly from: "hit"; readonly key: HitKey }
  | { readonly from: "field"; readonly field: Field }
  | { readonly from: "search"; readonly column: Extract<Column, { role: "search" }> }
  /** Without `search`, that of the kNN search. */
  | { readonly from: "score"; readonly search?: Search };

const HIT_KEYS = ["_index", "_id", "_version", "_source", "_ignored"] as const;

export type HitKey = (typeof HIT_KEYS)[number];

export const INDEX_METADATA: ReadonlySet<string> = new Set([...HIT_KEYS, "_name", "_class", "_index_mode", "_score"]);

export function originOf(column: Column, schema: Schema): Origin {
  switch (column.role) {
    case "search":
      return column.type === "double" ? { from: "score", search: column.search } : { from: "search", column };
    case "nearness":
      return { from: "score" };
    case "unmapped":
      if (schema.declaredOnly) return { from: "constant", value: null };
      return { from: "field", field: sourceOnlyField(column.name, "keyword") };
    case "metadata":
      return metadataOrigin(column.name, schema);
    case "data": {
      const field = schema.fields.get(column.name);
      // Only `_source` has an array of numbers in its order.
      if (field && column.type === "dense_vector" && field.type !== column.type) {
        return { from: "field", field: { ...sourceOnlyField(field.name, column.type), sourcePath: field.sourcePath } };
      }
      if (!field || field.constant !== undefined) return { from: "constant", value: field?.constant ?? null };
      const asWritten = isAsWritten(column, schema) && field.sourcePath !== undefined;
      return { from: "field", field: asWritten ? { ...field, docValues: false } : (field.readAs ?? field) };
    }
  }
}

/** Whether the column's arrays are to keep their order and their repeats. */
export function isAsWritten(column: Column, { values }: Schema): boolean {
  return column.role === "data" && column.asWritten === true && values === "written";
}

function metadataOrigin(name: string, schema: Schema): Origin {
  if (name === "_class") return { from: "constant", value: "index" };
  if (name === "_index_mode") return { from: "constant", value: schema.mode };
  if (name === "_score") return { from: "constant", value: 0 };
  const key = name === "_name" ? "_index" : HIT_KEYS.find((candidate) => candidate === name);
  return key ? { from: "hit", key } : { from: "constant", value: null };
}

/** The columns of a dataset over an index. A declared type that is not the mapped one is read from `_source`. */
export function declareFields(mapped: ReadonlyMap<string, Field>, mappings: Mappings): ReadonlyMap<string, Field> {
  const declaresNothing = mappings.dynamic && mappings.columns.length === 0 && !mappings.multiFields?.length;
  return declaresNothing ? mapped : declared(mapped)(mappings);
}

const declared = memoized((mapped: ReadonlyMap<string, Field>) =>
  memoized((mappings: Mappings) => withDeclarations(mapped, mappings)),
);

function withDeclarations(mapped: ReadonlyMap<string, Field>, mappings: Mappings): Map<string, Field> {
  const fields = new Map(mappings.dynamic ? mapped : []);
  const paths = new Set(mappings.columns.map(({ path }) => path));
  for (const path of paths) fields.delete(path);
  for (const { name, type, path, format: written, list, borrowed } of mappings.columns) {
    const field = mapped.get(path);
    const format = borrowed && field?.type === type ? undefined : written;
    const holdsHidden = !mappings.dynamic && field?.copiedFrom?.some((source) => !paths.has(source));
    if (
      field &&
      !holdsHidden &&
      format === undefined &&
      (field.type === type || (isText(field.type) && isText(type)))
    ) {
      fields.set(name, { ...field, type, list });
    } else {
      const sourcePath = field ? field.sourcePath : path;
      fields.set(name, {
        ...sourceOnlyField(path, type),
        sourcePath,
        declared: true,
        holdsHidden,
        unmapped: !field || field.json,
        multiFields: field?.multiFields,
        list,
        dateFormat: format ?? field?.dateFormat,
      });
    }
  }
  for (const { name, type, of = "" } of mappings.multiFields ?? []) {
    const base = fields.get(of);
    if (base && !fields.has(name) && (base.type === type || (isText(base.type) && isText(type))))
      fields.set(name, {
        ...sourceOnlyField(base.name, type),
        sourcePath: base.sourcePath,
        holdsHidden: base.holdsHidden,
      });
  }
  return fields;
}
