import { SluiceError } from "../../contract/errors.ts";
import { isObject, type Json, type JsonObject } from "../../contract/json.ts";
import { memoized } from "../../support/memoized.ts";
import { matchesWildcard } from "../../support/wildcard.ts";
import { covers, type Field } from "../mapping/field.ts";
import type { Schema } from "../mapping/schema.ts";
import { anyClause, type Clause, MATCH_NONE } from "./clause.ts";
import { withFieldsRenamed } from "./query-string-fields.ts";

/** The options in which each holds further clauses. */
const COMPOUND: ReadonlyMap<string, readonly string[]> = new Map([
  ["bool", ["must", "filter", "should", "must_not"]],
  ["boosting", ["positive", "negative"]],
  ["constant_score", ["filter"]],
  ["dis_max", ["queries"]],
]);
const WITHOUT_FIELD = new Set(["match_all", "match_none", "ids"]);
const COMMON_OPTIONS = ["boost", "_name"];
const GEO_OPTIONS = [...COMMON_OPTIONS, "validation_method", "ignore_unmapped"];
/** These have a field's name as a key, beside the options that are listed. */
const KEYED_BY_FIELD: ReadonlyMap<string, readonly string[]> = new Map<string, readonly string[]>([
  ...["term", "range", "prefix", "wildcard", "regexp", "fuzzy"].map((kind): [string, string[]] => [kind, []]),
  ...["", "_phrase", "_phrase_prefix", "_bool_prefix"].map((kind): [string, string[]] => [`match${kind}`, []]),
  ["terms", COMMON_OPTIONS],
  ["geo_bounding_box", [...GEO_OPTIONS, "type"]],
  ["geo_distance", [...GEO_OPTIONS, "distance", "distance_type"]],
  ["geo_polygon", GEO_OPTIONS],
  ["geo_shape", [...COMMON_OPTIONS, "ignore_unmapped"]],
]);
const OF_SEVERAL_FIELDS = new Set(["multi_match", "combined_fields", "query_string", "simple_query_string"]);
const OPEN_METADATA = new Set(["_id", "_index"]);
/** Stands for an undeclared field where a clause cannot be left out. */
const NO_FIELD = "_no_such_field";

/**
 * A request's filter in terms of the index behind a dataset: a renamed column is its field. With `dynamic: false`, any
 * other field is one that the index lacks, and a clause is refused unless it is known which fields it reads.
 */
export function datasetFilter(clause: JsonObject, schema: Schema): Clause {
  const { declaredOnly, fields } = schema;
  return declaredOnly || renamesAny(fields) ? new Rewriter(schema).clause(clause) : clause;
}

const renamesAny = memoized((fields: Schema["fields"]) => [...fields].some(([column, { name }]) => column !== name));

class Rewriter {
  readonly #columns: ReadonlyMap<string, Field>;
  readonly #declaredOnly: boolean;
  readonly #defaults: readonly string[];

  constructor({ fields, declaredOnly = false, defaultFields }: Schema) {
    this.#defaults = [...new Set(defaultFields.flatMap((each) => each.fields))];
    this.#columns = fields;
    this.#declaredOnly = declaredOnly;
  }

  clause(clause: Json | undefined): Clause {
    const [entry, second] = isObject(clause) ? Object.entries(clause) : [];
    const [kind = "", body] = entry ?? [];
    if (second || !isObject(body)) return this.#unknown(clause, "a clause that is not an object with one key");
    if (WITHOUT_FIELD.has(kind)) return { [kind]: body };
    const inner = COMPOUND.get(kind);
    if (inner) return { [kind]: this.#compound(body, inner) };
    if (KEYED_BY_FIELD.has(kind)) return this.#keyed(kind, body);
    if (OF_SEVERAL_FIELDS.has(kind)) return this.#ofSeveral(kind, body);
    if (kind === "exists")
      return anyClause(this.#matching(String(body.field), true).map((field) => ({ exists: { ...body, field } })));
    if (kind !== "nested") return this.#unknown(clause, `the clause [${kind}]`);
    const path = this.#fieldOf(String(body.path));
    // Inner hits could sort by any field.
    const { inner_hits: _, ...rest } = body;
    return path === undefined ? MATCH_NONE : { nested: { ...this.#compound(rest, ["query"]), path } };
  }

  #compound(body: JsonObject, inner: readonly string[]): JsonObject {
    const entries = Object.entries(body).map(([key, value]) => {
      if (inner.includes(key))
        return [key, Array.isArray(value) ? value.map((each) => this.clause(each)) : this.clause(value)];
      return [key, typeof value === "object" && value !== null ? this.#unknown(value, `the option [${key}]`) : value];
    });
    return Object.fromEntries(entries);
  }

  #keyed(kind: string, body: JsonObject): Clause {
    // An object or a list under an option's name would be taken for a field.
    const isOption = ([key, value]: [string, Json | undefined]): boolean =>
      typeof value !== "object" && KEYED_BY_FIELD.get(kind)?.includes(key) === true;
    const [named, second] = Object.entries(body).filter((entry) => !isOption(entry));
    if (!named || second) return this.#unknown({ [kind]: body }, `a [${kind}] that does not name one field`);
    const [name, test] = named;
    const looksUp = isObject(test) && (kind === "terms" || "indexed_shape" in test);
    if (looksUp && this.#declaredOnly) throw refusal(`a lookup in [${kind}]`);
    const field = this.#fieldOf(name);
    const options = Object.fromEntries(Object.entries(body).filter(isOption));
    return field === undefined ? MATCH_NONE : { [kind]: { ...options, [field]: test } };
  }

  #ofSeveral(kind: string, body: JsonObject): Clause {
    const { fields: listed, default_field, quote_field_suffix: suffix, ...options } = body;
    const given = [listed ?? [], default_field ?? []].flat().map(String);
    if (!this.#declaredOnly && given.length === 0 && kind !== "query_string") return { [kind]: body };
    const fields = (given.length > 0 ? given : this.#defaults).flatMap((written) => {
      const [, pattern = "", boost = ""] = /^([^^]*)(.*)$/s.exec(written) ?? [];
      return this.#matching(pattern, false).map((field) => field + boost);
    });
    const takesAll = given.length === 0 || given.includes("*");
    const isKnownSuffix =
      !this.#declaredOnly || [...this.#columns.values()].some((field) => covers(field, `${field.name}${suffix}`));
    return {
      [kind]: {
        ...(takesAll && kind !== "combined_fields" && { lenient: true }),
        ...options,
        ...(kind === "query_string" && { query: this.#queryString(String(options.query ?? "")) }),
        ...(suffix !== undefined && isKnownSuffix && { quote_field_suffix: suffix }),
        ...((this.#declaredOnly || given.length > 0) && { fields: fields.length > 0 ? fields : [NO_FIELD] }),
      },
    };
  }

  #queryString(text: string): string {
    // A cluster knows this one for all documents, whether or not they have a declared field.
    if (/^\s*\*\s*:\s*\*\s*$/.test(text)) return "*:*";
    try {
      return withFieldsRenamed(text, { fieldOf: (name) => this.#fieldOf(name) ?? NO_FIELD, refuse: refusal });
    } catch (error) {
      if (this.#declaredOnly) throw error;
      return text;
    }
  }

  /** The name in Query DSL, or undefined for a field that is hidden. */
  #fieldOf(name: string): string | undefined {
    for (let end = name.length; end > 0; end = name.lastIndexOf(".", end - 1)) {
      const field = this.#columns.get(name.slice(0, end));
      const own = field && field.name + name.slice(end);
      if (own && covers(field, own)) return this.#declaredOnly ? searchableName(field, own) : own;
    }
    if (!this.#declaredOnly || OPEN_METADATA.has(name)) return name;
    const field = [...this.#columns.values()].find((each) => covers(each, name));
    return field && searchableName(field, name);
  }

  /** The fields that a pattern stands for. With `opensObjects`, an object's name stands for the fields in it. */
  #matching(pattern: string, opensObjects: boolean): string[] {
    const exact = pattern.includes("*") && this.#declaredOnly ? undefined : this.#fieldOf(pattern);
    if (exact !== undefined) return [exact];
    const matches = (name: string): boolean =>
      matchesWildcard(pattern, name) || (opensObjects && matchesWildcard(`${pattern}.*`, name));
    const searchable = [...this.#columns].filter(
      ([, field]) => !field.unmapped && !field.holdsHidden && (opensObjects || isSearchedByValue(field)),
    );
    const names = searchable.flatMap(([column, { name, multiFields = [] }]) =>
      ["", ...multiFields.map((suffix) => `.${suffix}`)].flatMap((suffix) =>
        matches(column + suffix) || matches(name + suffix) ? name + suffix : [],
      ),
    );
    return [...new Set(names)];
  }

  #unknown(clause: Json | undefined, what: string): Clause {
    if (this.#declaredOnly) throw refusal(what);
    return clause as Clause;
  }
}

function isSearchedByValue({ json, type }: Field): boolean {
  return !json && type !== "dense_vector";
}

/** `name` is the field's own, or that of a part of it. Undefined if the index has no such field. */
export function searchableName(field: Field, name: string = field.name): string | undefined {
  if (field.holdsHidden) {
    const reason = `[${field.name}] cannot be searched, as the index copies fields into it that the dataset does not declare`;
    throw new SluiceError("verification_exception", reason);
  }
  return field.unmapped ? undefined : name;
}

function refusal(what: string): SluiceError {
  return new SluiceError(
    "illegal_argument_exception",
    `A [filter] on a dataset with [dynamic] false cannot use ${what}, since that could read undeclared fields`,
  );
}
