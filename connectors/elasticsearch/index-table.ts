import type { Column } from "../contract/column.ts";
import type { Capability, Scan, ScanRequest, SourceProfile, Table } from "../contract/table.ts";
import { memoized } from "../support/memoized.ts";
import { IndexDocuments } from "./documents/index-documents.ts";
import { IndexScan } from "./index-scan.ts";
import { boostIn } from "./mapping/default-fields.ts";
import { type Field, hasFaithfulDocValues, isSearchable } from "./mapping/field.ts";
import { nativeTypeOf } from "./mapping/field-shape.ts";
import { INDEX_METADATA, type Schema } from "./mapping/schema.ts";
import { NearestScan } from "./nearest-scan.ts";
import { Searcher, type SearcherParts } from "./reading/searcher.ts";

export const INDEX_CAPABILITIES: ReadonlySet<Capability> = new Set<Capability>([
  "search",
  "unmapped_fields",
  "aggregation",
  "cell_tests",
  "multi_valued_measures",
  "enforced_types",
]);

/** Some indices with one schema, as one query sees them. */
export class IndexTable implements Table {
  readonly name: string;
  readonly class = "index";
  readonly columns: readonly Column[];
  readonly metadata = INDEX_METADATA;
  readonly capabilities = INDEX_CAPABILITIES;
  readonly #searcher: Searcher;
  readonly #fields: ReadonlyMap<string, Field>;
  readonly #arrayPaths: () => Promise<ReadonlySet<string>>;
  #scans = 0;

  constructor(name: string, parts: SearcherParts, arrayPaths: () => Promise<ReadonlySet<string>>) {
    this.#fields = parts.schema.fields;
    this.#arrayPaths = arrayPaths;
    this.name = name;
    this.columns = searchedColumns(parts.schema.fields)(parts.schema.defaultFields);
    this.#searcher = new Searcher(name, parts);
  }

  scan(request: ScanRequest): Scan {
    const mayBeRepeated = request.keyFilters.length > 0 || (request.expectedRows !== undefined && !request.limit);
    if (++this.#scans > 1 || mayBeRepeated) this.#searcher.shared = true;
    const seeksNearest = request.columns.some(({ role }) => role === "nearness");
    return seeksNearest ? new NearestScan(request, this.#searcher) : new IndexScan(request, this.#searcher);
  }

  /** For copying whole documents. */
  documents(timeField: string): IndexDocuments {
    return new IndexDocuments(this.#searcher, timeField);
  }

  async sampleLists(): Promise<ReadonlySet<string>> {
    return listsAmong(this.#fields)(await this.#arrayPaths());
  }

  profile(): SourceProfile {
    return this.#searcher.profile();
  }
}

// A mapping may have thousands of fields, so what follows from it is not worked out again for each query.
const searchedColumns = memoized((fields: Schema["fields"]) =>
  memoized((defaultFields: Schema["defaultFields"]): readonly Column[] => {
    const defaults = defaultFields.flatMap((each) => each.fields);
    const columns = columnsOfFields(fields);
    const isDefault = ({ name }: Column): boolean => {
      const field = fields.get(name) as Field;
      return isSearchable(field) && boostIn(defaults, field.name) !== undefined;
    };
    return defaults.includes("*") ? columns : columns.map((each) => ({ ...each, searchedByDefault: isDefault(each) }));
  }),
);

const listsAmong = memoized((fields: Schema["fields"]) =>
  memoized((paths: ReadonlySet<string>): ReadonlySet<string> => {
    const isList = ({ sourcePath = "", json, type }: Field): boolean =>
      paths.has(sourcePath) && !json && type !== "dense_vector";
    return new Set([...fields].filter(([, field]) => isList(field)).map(([name]) => name));
  }),
);

export const columnsOfFields = memoized((fields: Schema["fields"]): readonly Column[] => {
  const repeated = multiFieldsOf(fields);
  return [...fields].map(([column, field]) => ({
    role: "data",
    name: column,
    type: field.type,
    native: nativeTypeOf(field),
    list: field.list,
    multiFieldOf: repeated.get(column),
    dateFormat: field.dateFormat,
    indexedAsWritten: field.indexed && hasFaithfulDocValues(field),
  }));
});

/** The name of each multi-field and alias, with that of the column which it repeats. */
function multiFieldsOf(fields: ReadonlyMap<string, Field>): Map<string, string> {
  return new Map(
    [...fields].flatMap(([column, field]): [string, string][] => {
      const { name, multiFields = [], parent } = field;
      if (column === name) return multiFields.map((suffix) => [`${name}.${suffix}`, column]);
      return fields.get(name)?.name === name && !field.declared ? [[column, parent?.name ?? name]] : [];
    }),
  );
}
