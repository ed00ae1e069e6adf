import type { ColumnType } from "../../../connectors/contract/column.ts";
import { isInstant } from "../../../connectors/values/dates/instant.ts";
import { sharedDays } from "../../language/days.ts";
import { mixedInstants } from "../../language/mixed-instants.ts";
import { type Attribute, type Expression, literal, reference } from "../plan/expression.ts";
import type { Span } from "../syntax/ast.ts";
import { commonType, isOneOf, STRING } from "../types.ts";
import type { Analysis } from "./analysis.ts";
import { Calls } from "./calls.ts";
import { expressionOf, type NamedColumn, Pipeline, type Variant } from "./pipeline.ts";

export interface StackedPart {
  /** For messages. */
  readonly source: string;
  readonly pipeline: Pipeline;
}

/** Builds a union. Columns are matched by name, and are null where a part lacks them. */
export class Stack {
  readonly #analysis: Analysis;
  readonly #parts: readonly StackedPart[];
  readonly #span: Span;
  readonly #attributes: Attribute[] = [];
  readonly #branches: Attribute[][];

  constructor(analysis: Analysis, parts: readonly StackedPart[], span: Span) {
    this.#analysis = analysis;
    this.#parts = parts;
    this.#span = span;
    this.#branches = parts.map(() => []);
  }

  /** A column of the union with a value for each part, or null where there is none. */
  async add(label: string, wanted: ColumnType, values: readonly (Expression | undefined)[]): Promise<Attribute> {
    const calls = new Calls(this.#analysis, this.#span);
    const isMixed = values.some((value) => value && isInstant(value.type) && value.type !== wanted);
    const type = wanted === "date_nanos" && isMixed ? mixedInstants(label, this.#analysis.input.session).type : wanted;
    for (const [at, { pipeline }] of this.#parts.entries()) {
      const given = values[at] ?? literal(type, null);
      const value = await (isMixed ? calls.widen(given, type, label) : calls.convert(given, type));
      this.#branches[at]?.push(pipeline.compute(value, label, this.#span).attribute);
    }
    const filled = values.filter((value) => value && value.constant !== null);
    const days = sharedDays(filled.map((value) => (value?.kind === "reference" ? value.attribute.days : undefined)));
    const attribute = this.#analysis.attribute(label, type, isInstant(type) ? days : undefined);
    this.#attributes.push(attribute);
    return attribute;
  }

  /** Types widen where they can. Where they cannot, the column is unsupported until the query converts it. */
  async column(name: string): Promise<NamedColumn> {
    const columns = this.#parts.map(({ pipeline }) => pipeline.columns.get(name));
    const forms = columns.map((column, at) => formsOf(column, this.#parts[at]?.source ?? ""));
    const types = [...new Set(forms.flat().map(({ attribute }) => attribute.type))];
    const type = widest(types);
    const values = columns.map((column) => (column && type !== "unsupported" ? expressionOf(column) : undefined));
    const attribute = await this.add(name, type, values);
    if (types.length < 2) return { attribute };

    const variants: Variant[] = [];
    for (const each of types) {
      const own = forms.map((list) => list.find((form) => form.attribute.type === each));
      const values = own.map((form) => form && reference(form.attribute));
      variants.push({
        attribute: await this.add(name, each, values),
        sources: own.flatMap((form) => form?.sources ?? []),
      });
    }
    return { attribute, variants };
  }

  /** For a column that every part has in one type, as thousands may be where sources share a mapping. */
  #alike(name: string): NamedColumn | undefined {
    const columns = this.#parts.map(({ pipeline }) => pipeline.columns.get(name));
    const type = columns[0]?.attribute.type ?? "null";
    const isPlain = (column: NamedColumn | undefined): column is NamedColumn =>
      column?.attribute.type === type && !column.constant && !column.variants;
    if (type === "null" || type === "unsupported" || !columns.every(isPlain)) return undefined;
    for (const [at, column] of columns.entries()) this.#branches[at]?.push(column.attribute);
    const attribute = this.#analysis.attribute(name, type, sharedDays(columns.map((column) => column.attribute.days)));
    this.#attributes.push(attribute);
    return { attribute };
  }

  async finish(names: Iterable<string>): Promise<Pipeline> {
    const columns = new Map<string, NamedColumn>();
    for (const name of names) columns.set(name, this.#alike(name) ?? (await this.column(name)));
    const branches = this.#parts.map(({ pipeline }, at) => ({
      plan: pipeline.plan,
      attributes: this.#branches[at] ?? [],
    }));
    const stacked = new Pipeline(this.#analysis, { kind: "union", attributes: this.#attributes, branches });
    stacked.columns = columns;
    stacked.hasUnknownColumns = this.#parts.some(({ pipeline }) => pipeline.hasUnknownColumns);
    return stacked;
  }
}

/** In order of first sighting. */
export function namesIn(parts: readonly StackedPart[]): Set<string> {
  const names = new Set<string>();
  for (const { pipeline } of parts) for (const name of pipeline.columns.keys()) names.add(name);
  return names;
}

function formsOf(column: NamedColumn | undefined, source: string): readonly Variant[] {
  if (!column || column.attribute.type === "null") return [];
  return column.variants ?? [{ attribute: column.attribute, sources: [source] }];
}

function widest(types: readonly ColumnType[]): ColumnType {
  // A column that is text anywhere is analysed everywhere.
  if (types.includes("text") && types.every((type) => isOneOf(type, STRING))) return "text";
  return types.reduce((wide: ColumnType, type) => (commonType(wide, type) as ColumnType) ?? "unsupported", "null");
}
