import { folded } from "../../support/folded.ts";
import { memoized } from "../../support/memoized.ts";
import type { FileDataset } from "../dataset-definition.ts";
import type { DatasetFindings } from "./dataset-findings.ts";
import { type MergedColumn, type MergeRules, mergeColumn, type Sighting } from "./merge-column.ts";
import type { SchemaGuess } from "./schema-guess.ts";

export interface KnownColumn extends MergedColumn {
  /** Its other spellings in the files. */
  readonly aliases?: readonly string[];
}

const declaredPaths = memoized(({ columns }: FileDataset["mappings"]) => new Set(columns.map(({ path }) => path)));

/** The columns in a dataset's files, as a guess and one query's findings give them. */
export class KnownColumns {
  readonly #guess: SchemaGuess;
  readonly #findings: DatasetFindings;
  readonly #rules: MergeRules;
  readonly #declared: ReadonlySet<string>;
  /** Whether the guess is the schema, even if it came from a file that turns out to be damaged. */
  readonly #isFixed: boolean;

  constructor({ settings, mappings }: FileDataset, guess: SchemaGuess, findings: DatasetFindings) {
    this.#guess = guess;
    this.#findings = findings;
    this.#declared = declaredPaths(mappings);
    this.#isFixed = settings.schema_resolution !== undefined;
    this.#rules = {
      storesTypes: settings.format === "parquet",
      // Each day of an archive has the types of its indices, so no value in it is a mistake.
      conflictsAreText: settings.schema_resolution === "union_by_name" || guess.archivedBy.length > 0,
      toleratesBadValues: settings.error_mode !== "fail_fast",
    };
  }

  /** In the order first met. */
  all(): KnownColumn[] {
    const keys = new Set([...this.#guess.sightings.keys(), ...this.#findings.sightings.keys()]);
    const columns = new Map([...keys].flatMap((key) => this.#spelledAlike(key, [])).map((each) => [each.first, each]));
    const found = [...this.#findings.sightings.values()].flat().map(({ name }) => name);
    return [...new Set([...this.#guess.names, ...found])].flatMap((name) => columns.get(name)?.column ?? []);
  }

  /** Those of one file's sightings that would give a query other columns or types. */
  news(sightings: readonly Sighting[]): Sighting[] {
    const byKey = new Map<string, Sighting[]>();
    for (const each of sightings) byKey.set(folded(each.name), [...(byKey.get(folded(each.name)) ?? []), each]);
    const outcome = (key: string, added: readonly Sighting[]): string =>
      JSON.stringify(this.#spelledAlike(key, added).map(({ column }) => plannedPart(column)));
    return [...byKey].flatMap(([key, added]) => (outcome(key, added) === outcome(key, []) ? [] : added));
  }

  /** The columns whose names differ only in case. Where case is ignored they are one, unless a file has two of them. */
  #spelledAlike(key: string, added: readonly Sighting[]): { first: string; column: KnownColumn }[] {
    const { sightings, counterparts, ignoresCase, valueless, skipped } = this.#findings;
    const counts = ({ uri }: Sighting): boolean => !skipped.has(uri);
    const guessed = (this.#guess.sightings.get(key) ?? []).filter((each) => this.#isFixed || counts(each));
    const found = [...(sightings.get(key) ?? []), ...added].filter(counts);
    const all = [...guessed, ...found];
    const names = [...new Set(all.map(({ name }) => name))];
    const isOne =
      ignoresCase &&
      !names.some((name) => this.#declared.has(name)) &&
      !all.some((a) => all.some((b) => a.uri === b.uri && a.name !== b.name));
    return (isOne ? [names] : names.map((name) => [name])).flatMap((spellings) => {
      const [first] = spellings;
      if (first === undefined) return [];
      const isOwn = ({ name }: { readonly name: string }): boolean => spellings.includes(name);
      const others = this.#declared.has(first) ? [] : (counterparts.get(key) ?? []);
      const counterpart = others.find(isOwn) ?? (isOne ? others[0] : undefined);
      const name = counterpart?.name ?? first;
      const evidence = { guessed: guessed.filter(isOwn), found: found.filter(isOwn), counterpart };
      const merged = mergeColumn(name, evidence, this.#rules);
      const aliases = spellings.filter((each) => each !== name);
      const isUntyped = merged.type === "null" && !valueless.has(name);
      const column = isUntyped ? { name, type: "keyword" as const } : merged;
      return { first, column: aliases.length > 0 ? { ...column, aliases } : column };
    });
  }
}

/** What a plan or a reader depends on. */
export function plannedPart({
  name,
  type,
  native,
  list,
  rounds,
  format,
  yields,
  aliases,
  typedBy,
}: KnownColumn): unknown {
  return [name, type, native?.type, !!native?.stored, !!list, !!rounds, format, !!yields, aliases, !typedBy];
}
