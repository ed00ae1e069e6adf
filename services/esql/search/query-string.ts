import { type ColumnType, typeName } from "../../../connectors/contract/column.ts";
import { SluiceError } from "../../../connectors/contract/errors.ts";
import type { SearchOptions } from "../../../connectors/contract/search.ts";
import { matchesWildcard } from "../../../connectors/support/wildcard.ts";
import { formatIsoInstant } from "../../../connectors/values/dates/iso.ts";
import { CallProblem } from "../../language/call-problem.ts";
import { boundsOf, instantOf, rangeTest } from "../../language/filter/value-tests.ts";
import { parseLuceneRegex } from "../../language/patterns/lucene-regex.ts";
import { requiredWords } from "../../language/search/word-rules.ts";
import type { QueryEnvironment } from "../functions/definition.ts";
import { valueTest } from "../functions/full-text/match-value.ts";
import { matchNested, matchTerms } from "../functions/full-text.ts";
import { atLeast, bestScore, scored, scoreIf } from "../functions/scoring.ts";
import { call, type Expression, literal, type Site } from "../plan/expression.ts";
import { type Constant, INSTANT, isOneOf, STRING } from "../types.ts";
import { type Bounds, type Clause, type Group, type Leaf, literalPattern, type Nested } from "./clause.ts";
import { junctionOf, NO_SCORE, named, scoresIn, sumOf } from "./conditions.ts";
import { nestedSearch } from "./nested-search.ts";

export interface QueryStringScope {
  readonly fields: ReadonlyMap<string, Expression>;
  /** Names or patterns, each perhaps with a boost, as in `title^2`. */
  readonly defaultFields: readonly string[];
  /** These are searched only by name, or asking for them would change which rows match. */
  readonly metadata: ReadonlySet<string>;
  /** Set if the query gives no default fields: the columns that their sources leave out of a search without a field. */
  readonly outsideDefault?: ReadonlySet<string>;
  readonly options: SearchOptions;
  readonly environment: QueryEnvironment;
  readonly site: Site;
  /** What a date's text stands for when it is compared with that column. */
  besideColumn(text: string, column: Expression): string;
  /** Told of a name that no source has. Such a field matches nothing. */
  unknown(name: string): void;
}

interface Scored {
  readonly verdict: Expression;
  readonly score: Expression;
}

type Options = Readonly<Record<string, string | number | boolean | undefined>>;

const MOST_TERMS = 1024;
/** Each term is a test of every field that it may stand in. A query may have as many as either of these allows. */
const MOST_TESTS = 20_000;
const MOST_TESTS_OF_FIELD = 50;

/** A query string as a condition made of searches of single fields, which a cluster and a scan can both judge. */
export function conditionOf(clause: Clause, scope: QueryStringScope): Expression {
  const { verdict, score } = new Translation(scope).translate(clause, Number(scope.options.boost ?? 1), true);
  return call(scored, "boolean", [verdict, score], scope.site);
}

class Translation {
  readonly #scope: QueryStringScope;
  #leaves = 0;
  #tests = 0;

  constructor(scope: QueryStringScope) {
    this.#scope = scope;
  }

  translate(clause: Clause, outerBoost: number, isWhole = false): Scored {
    const boost = outerBoost * (clause.boost ?? 1);
    const least = isWhole ? this.#scope.options.minimum_should_match : undefined;
    if (clause.kind === "nested") return this.#nested(clause, boost);
    return clause.kind === "group" ? this.#group(clause, boost, least) : this.#leaf(clause, boost, least);
  }

  #group(group: Group, boost: number, rule: Options[string]): Scored {
    const { site } = this.#scope;
    const each = (clauses: readonly Clause[]): Scored[] => clauses.map((clause) => this.translate(clause, boost));
    const [must, should, mustNot] = [each(group.must), each(group.should), each(group.mustNot)];
    const isOptional = must.length > 0 || (should.length === 0 && mustNot.length > 0);
    const byRule = rule !== undefined && should.length > 0;
    const least = byRule ? requiredWords({ minimum_should_match: rule }, should.length) : Number(!isOptional);
    const choices = should.map(({ verdict }) => verdict);
    const enough =
      least > 1
        ? call(atLeast, "boolean", [literal("integer", BigInt(least)), ...choices], site)
        : junctionOf("OR", choices, site);
    const conditions = [
      ...must.map(({ verdict }) => verdict),
      ...mustNot.map(({ verdict }) => named("NOT", "boolean", [verdict], site)),
      ...(least > 0 ? [enough] : []),
    ];
    const verdict = junctionOf("AND", conditions, site);
    const total = sumOf(
      [...must, ...should].map(({ score }) => score),
      site,
    );
    const isImplied =
      total === NO_SCORE || (conditions.length === 1 && least <= 1 && (least === 1 || should.length === 0));
    return { verdict, score: isImplied ? total : call(scoreIf, "double", [verdict, total], site) };
  }

  #nested({ field: name, clause }: Nested, boost: number): Scored {
    const { site, fields, options, unknown } = this.#scope;
    const field = fields.get(name);
    const inner = [...fields.keys()].find((each) => each.startsWith(`${name}.`));
    if (inner !== undefined || (field && !isOneOf(field.type, STRING))) {
      const remedy = inner === undefined ? "" : `. Search its fields by their full names, such as [${inner}]`;
      throw new CallProblem(`[${name}] holds no nested objects${remedy}`);
    }
    const instants = (bounds: Bounds): Bounds => this.#instants(bounds);
    const search = nestedSearch(clause, { ignoresCase: options.case_insensitive === true, instants });
    if (!field) {
      unknown(name);
      return { verdict: literal("boolean", false), score: NO_SCORE };
    }
    const verdict = call(
      matchNested,
      "boolean",
      [field, literal("keyword", JSON.stringify(search)), mapOf({ boost })],
      site,
    );
    return { verdict, score: sumOf(scoresIn(verdict, false), site) };
  }

  /** Among several fields, the best one gives the score. */
  #leaf(leaf: Leaf, boost: number, least: Options[string]): Scored {
    const { site, fields, defaultFields, metadata, options, unknown } = this.#scope;
    const outside = leaf.field === undefined ? this.#scope.outsideDefault : undefined;
    const patterns = leaf.field === undefined ? defaultFields : [leaf.field];
    if (leaf.kind === "exists" && patterns.includes("*"))
      return { verdict: literal("boolean", true), score: literal("double", boost) };
    if (leaf.kind === "wildcard" && options.allow_leading_wildcard === false && /^[*?]/.test(leaf.text)) {
      throw new CallProblem(`[${leaf.text}] starts with a wildcard, which [allow_leading_wildcard] forbids`);
    }
    if (leaf.kind === "regexp") parseLuceneRegex(leaf.text);
    const tests = patterns.flatMap((written) => {
      const [, pattern = written, weight = "1"] = /^(.*)\^(\d+(?:\.\d+)?)$/s.exec(written) ?? [];
      const isLenient = options.lenient ?? pattern.includes("*");
      // An object exists if one of its fields does.
      const isObject = leaf.kind === "exists" && !fields.has(pattern);
      const matching = [...fields].filter(
        ([name]) =>
          !outside?.has(name) &&
          (name === pattern || !metadata.has(name)) &&
          (matchesWildcard(pattern, name) || (isObject && matchesWildcard(`${pattern}.*`, name))),
      );
      if (!pattern.includes("*") && matching.length === 0) unknown(pattern);
      const chosen: Site = {
        ...site,
        fieldChosenBy: outside ? "default" : pattern.includes("*") ? "pattern" : undefined,
      };
      return matching.flatMap(([name, field]) => {
        const testOf = (each: Expression): Expression | undefined => {
          const test = this.#test(leaf, each, boost * Number(weight), least);
          return test?.kind === "call" ? { ...test, site: chosen } : test;
        };
        const exact =
          leaf.kind === "phrase" && options.quote_field_suffix && fields.get(name + options.quote_field_suffix);
        const test = exact ? this.#preferring(exact, field, testOf) : testOf(field);
        if (test || isLenient) return test ?? [];
        const what = "text" in leaf ? `${leaf.kind === "words" ? "value" : leaf.kind} [${leaf.text}]` : "range";
        throw new CallProblem(`the ${typeName(field.type)} field [${name}] cannot be searched for the ${what}`);
      });
    });
    if (++this.#leaves > MOST_TERMS) throw new CallProblem(`the query has more than ${MOST_TERMS} terms`);
    this.#tests += tests.length;
    if (this.#tests > Math.max(MOST_TESTS, MOST_TESTS_OF_FIELD * fields.size)) {
      throw new CallProblem(
        `the query looks for more than ${MOST_TESTS_OF_FIELD} terms in each of ${fields.size} fields. Name the fields, or set [default_field]`,
      );
    }
    const scores = tests.flatMap((test) => scoresIn(test, false));
    const score = scores.length > 1 ? call(bestScore, "double", scores, site) : sumOf(scores, site);
    return { verdict: junctionOf("OR", tests, site), score };
  }

  /** Another source of the same FROM may lack the preferred field. */
  #preferring(
    preferred: Expression,
    field: Expression,
    testOf: (field: Expression) => Expression | undefined,
  ): Expression | undefined {
    const { site } = this.#scope;
    const [first, second] = [testOf(preferred), testOf(field)];
    if (!first || !second) return first;
    const isAbsent = named("NOT", "boolean", [this.#terms(preferred, "exists", "", {})], site);
    return junctionOf("OR", [first, junctionOf("AND", [isAbsent, second], site)], site);
  }

  /** Undefined if the field's type cannot hold what is looked for. */
  #test(leaf: Leaf, field: Expression, boost: number, least: Options[string]): Expression | undefined {
    const { options, environment } = this.#scope;
    const isString = isOneOf(field.type, STRING);
    if (leaf.kind === "exists") return this.#terms(field, "exists", "", { boost });
    if (leaf.kind === "range") return this.#range(field, leaf.bounds, boost);
    const { text } = leaf;
    if (leaf.kind === "wildcard" && field.type === "text" && (options.allow_wildcard || options.analyze_wildcard)) {
      const { analyzer, default_operator, rewrite } = options;
      return this.#terms(field, "wildcard", text, {
        boost,
        analyzer,
        default_operator,
        rewrite,
        analyze_wildcard: true,
      });
    }
    if (leaf.kind === "wildcard" || leaf.kind === "regexp") {
      const ignoresCase = leaf.kind === "wildcard" && (field.type === "text" || options.case_insensitive);
      const own = { boost, rewrite: options.rewrite, case_insensitive: ignoresCase || undefined };
      const states = leaf.kind === "regexp" ? options.max_determinized_states : undefined;
      return isString ? this.#terms(field, leaf.kind, text, { ...own, max_determinized_states: states }) : undefined;
    }
    if (isOneOf(field.type, INSTANT)) return this.#range(field, { gte: text, lte: text }, boost);
    if (!isString && !valueTest(field.type as ColumnType, literal("keyword", text), environment.timeZone))
      return undefined;
    if (field.type === "keyword" && options.case_insensitive) {
      return this.#terms(field, "wildcard", literalPattern(text), { boost, case_insensitive: true });
    }
    if (leaf.kind === "phrase" && field.type === "text") {
      const analyzer = options.quote_analyzer ?? options.analyzer;
      const slop = leaf.slop ?? options.phrase_slop;
      if (options.enable_position_increments !== false)
        return this.#match("MATCH_PHRASE", field, text, { boost, analyzer, slop });
      return this.#terms(field, "match_phrase", text, {
        boost,
        analyzer,
        phrase_slop: slop,
        enable_position_increments: false,
      });
    }
    const fuzziness =
      leaf.kind === "words" && leaf.fuzziness === "default"
        ? (options.fuzziness ?? "AUTO")
        : "fuzziness" in leaf
          ? leaf.fuzziness
          : undefined;
    if (!isString) return fuzziness === undefined ? this.#match("MATCH", field, text, { boost }) : undefined;
    return this.#match("MATCH", field, text, {
      boost,
      fuzziness,
      minimum_should_match: least,
      analyzer: options.analyzer,
      operator: options.default_operator,
      max_expansions: options.fuzzy_max_expansions,
      prefix_length: options.fuzzy_prefix_length,
      fuzzy_transpositions: options.fuzzy_transpositions,
      auto_generate_synonyms_phrase_query: options.auto_generate_synonyms_phrase_query,
    });
  }

  /** Dates are worked out here, so that `now` is one instant for every source and every page. */
  #instants(written: Bounds, field?: Expression): Bounds {
    const { options, environment } = this.#scope;
    const zone = { time_zone: options.time_zone ?? environment.timeZone };
    const read = Object.entries(written).map(([key, value]) => [
      key,
      field && typeof value === "string" && !options.time_zone ? this.#scope.besideColumn(value, field) : value,
    ]);
    return Object.fromEntries(
      boundsOf(Object.fromEntries(read)).map((bound) => [
        bound.key,
        formatIsoInstant(instantOf(bound, zone, environment.now), "date_nanos"),
      ]),
    );
  }

  #range(field: Expression, written: Bounds, boost: number): Expression | undefined {
    const { environment } = this.#scope;
    try {
      const bounds = isOneOf(field.type, INSTANT)
        ? { ...this.#instants(written, field), format: "strict_date_optional_time_nanos" }
        : written;
      rangeTest({ role: "data", name: "field", type: field.type as ColumnType }, bounds, environment.now);
      return this.#terms(field, "range", "", { ...bounds, boost });
    } catch (error) {
      if (error instanceof SluiceError) return undefined;
      throw error;
    }
  }

  #match(name: "MATCH" | "MATCH_PHRASE", field: Expression, text: string, options: Options): Expression {
    return named(name, "boolean", [field, literal("keyword", text), mapOf(options)], this.#scope.site);
  }

  #terms(field: Expression, kind: string, text: string, options: Options): Expression {
    const args = [field, literal("keyword", text), mapOf(options), literal("keyword", kind)];
    return call(matchTerms, "boolean", args, this.#scope.site);
  }
}

function mapOf(options: Options): Expression {
  return literal(
    "map",
    new Map(Object.entries(options).filter(([, value]) => value !== undefined) as [string, Constant][]),
  );
}
