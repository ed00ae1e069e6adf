import type { ColumnType } from "../../../connectors/contract/column.ts";
import { sql } from "../../../connectors/contract/sql.ts";
import { isInstant } from "../../../connectors/values/dates/instant.ts";
import { CallProblem } from "../../language/call-problem.ts";
import { IN_MICROS, mixedInstants } from "../../language/mixed-instants.ts";
import { stateOfRows } from "../emit/aggregate-sql.ts";
import { ExpressionSql } from "../emit/expression-sql.ts";
import type {
  AggregateFunction,
  DerivedAggregate,
  FunctionDefinition,
  ScalarFunction,
} from "../functions/definition.ts";
import { SCORE_FUNCTIONS } from "../functions/full-text.ts";
import { sharedInstant } from "../functions/internal.ts";
import { parametersOf } from "../functions/parameters.ts";
import { FUNCTIONS_BY_NAME } from "../functions/table.ts";
import { type Call, call, type Expression, literal, reference } from "../plan/expression.ts";
import type { AggregateCall } from "../plan/plan.ts";
import type { Span } from "../syntax/ast.ts";
import { type EsqlType, isColumnType } from "../types.ts";
import type { Analysis } from "./analysis.ts";
import { fitArguments, resultTypeOf, typeNulls } from "./arguments.ts";
import { CASTS } from "./conversions.ts";
import { withDayConstants } from "./day-constants.ts";
import { fold } from "./fold.ts";
import { INVALID } from "./problems.ts";

/** What an aggregate call needs from the STATS around it. */
export interface Aggregation {
  column(name: string, span: Span): Expression;
  /** Adds the call to the command, and gives its result. */
  add(call: Omit<AggregateCall, "filter">): Expression;
  restrict(aggregated: Expression, condition: Expression): Promise<Expression>;
}

/** Builds typed calls that stand for the text at one place in the query. */
export class Calls {
  readonly #analysis: Analysis;
  readonly #span: Span;
  readonly #aggregation: Aggregation | undefined;

  constructor(analysis: Analysis, span: Span, aggregation?: Aggregation) {
    this.#analysis = analysis;
    this.#span = span;
    this.#aggregation = aggregation;
  }

  /** Gives a literal if the arguments are, and `INVALID` after reporting a problem. */
  async make(
    definition: FunctionDefinition,
    args: readonly Expression[],
    argumentTexts: readonly string[] = [],
  ): Promise<Expression> {
    if (args.includes(INVALID)) return INVALID;
    const { problems, input } = this.#analysis;
    const text = this.#analysis.textOf(this.#span);
    try {
      const given = withDayConstants(definition, args, this.#span, this.#analysis);
      const written = { definition, args: given, text, argumentTexts, timeZone: input.settings.timeZone };
      const fitted = await fitArguments(written, (argument, type) => this.widen(argument, type, text));
      if (fitted.includes(INVALID)) return INVALID;
      const type = resultTypeOf(definition, fitted);
      if (definition.kind === "scalar") return await this.#scalarOnRows(definition, fitted, type);
      if (!this.#aggregation) throw new CallProblem(`aggregate function [${text}] not allowed outside STATS command`);
      if (definition.kind === "derived") return await this.#expand(definition, fitted, this.#aggregation);
      return this.#aggregation.add(this.#aggregate(definition, fitted, type as ColumnType));
    } catch (error) {
      if (error instanceof CallProblem) return problems.add(this.#span, error.message);
      throw error;
    }
  }

  named(name: string, ...args: readonly Expression[]): Promise<Expression> {
    const definition = FUNCTIONS_BY_NAME.get(name);
    if (!definition) throw new Error(`The function table has no ${name}`);
    return this.make(definition, args);
  }

  async convert(value: Expression, type: EsqlType): Promise<Expression> {
    if (value.type === type || value === INVALID) return value;
    if (value.constant === null || value.type === "null") return literal(type, null);
    return this.make(CASTS.get(type) as FunctionDefinition, [value]);
  }

  /** Converts to the `commonType` of `subject`. In place of `date_nanos`, it may give `date_micros`. */
  async widen(value: Expression, type: EsqlType, subject: string): Promise<Expression> {
    if (type !== "date_micros" && type !== "date_nanos") return this.convert(value, type);
    const mixed = type === "date_nanos" ? mixedInstants(subject, this.#analysis.input.session) : IN_MICROS;
    const isConverted = isInstant(value.type) && value.type !== mixed.type;
    return isConverted ? this.make(sharedInstant(mixed), [value]) : this.convert(value, mixed.type);
  }

  /** A bad value fails the query only if it is written in the call. In a column, constant or not, it fails its rows. */
  async #scalarOnRows(definition: ScalarFunction, args: readonly Expression[], type: EsqlType): Promise<Expression> {
    try {
      return await this.#scalar(definition, args, type);
    } catch (error) {
      const parameters = parametersOf(definition, args);
      const columns = args.map((each, at) =>
        each.kind === "literal" && each.column && !parameters[at]?.constant ? reference(each.column) : each,
      );
      if (!(error instanceof CallProblem) || columns.every((each, at) => each === args[at])) throw error;
      return this.#scalar(definition, columns, type).catch(() => Promise.reject(error));
    }
  }

  async #scalar(definition: ScalarFunction, args: readonly Expression[], type: EsqlType): Promise<Expression> {
    const { input } = this.#analysis;
    const isNull = definition.handlesNull ? type === "null" : args.some(({ constant }) => constant === null);
    if (isNull) return literal(type, null);
    const isConstant = args.every((argument) => argument.kind === "literal");
    const known = isConstant ? definition.fold?.(args, input.emitter.environment) : undefined;
    if (known !== undefined) return literal(type, known);

    const made = call(definition, type, typeNulls(definition, args), this.#analysis.siteOf(this.#span));
    // A search that became a literal would lose its score.
    const folds = isConstant && !SCORE_FUNCTIONS.has(definition.name);
    if (folds && isColumnType(type) && type !== "unsupported") return fold(made, type, input);
    this.#rehearsal().cell({ ...made, args: this.#standIns(made.args) });
    return made;
  }

  #aggregate(
    definition: AggregateFunction,
    args: readonly Expression[],
    type: ColumnType,
  ): Omit<AggregateCall, "filter"> {
    const site = this.#analysis.siteOf(this.#span);
    const made = {
      definition,
      args: typeNulls(definition, args),
      site,
      attribute: this.#analysis.attribute(site.text, type),
    };
    stateOfRows({ ...made, args: this.#standIns(made.args), filter: undefined }, this.#rehearsal());
    return made;
  }

  #expand(definition: DerivedAggregate, args: readonly Expression[], aggregation: Aggregation): Promise<Expression> {
    return definition.expand<Expression>(args, {
      call: async (name, ...terms) => this.named(name, ...(await Promise.all(terms))),
      literal,
      environment: this.#analysis.input.emitter.environment,
      restrict: async (aggregated, condition) => aggregation.restrict(aggregated, await condition),
      column: (name) => aggregation.column(name, this.#span),
    });
  }

  /** Writing a call's SQL once, to be thrown away, is how its definition gets to refuse a constant. */
  #rehearsal(): ExpressionSql {
    const environment = { ...this.#analysis.input.emitter.environment, rehearsal: true };
    const emitter = { ...this.#analysis.input.emitter, environment, report: undefined, script: () => sql`NULL` };
    return new ExpressionSql(emitter, () => ({ sql: sql`cell`, list: false }));
  }

  /** Inner calls have had their own rehearsal. */
  #standIns(args: Call["args"]): Expression[] {
    return args.map((each) =>
      each.kind === "call" ? reference({ id: 0, label: "", type: each.type as ColumnType }) : each,
    );
  }
}
